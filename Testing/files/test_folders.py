"""Folders of slices, and the exports of planning systems."""

import shutil

import numpy as np
import pytest
from PIL import Image

import SegQualityLib as sq
from Testing.support.inputs import assert_holds, labels, read, write_sample
from Testing.support.more_formats import write_scan


def write_slices(folder, name="p2_{}.png", first=0):
    for number, pixels in enumerate(labels(), first):
        Image.fromarray(pixels).save(folder / name.format(number))


@pytest.mark.parametrize(("name", "first"), [("p2_{}.png", 0), ("{:03}.tif", 95), ("z{}.gif", 1)])
def test_slices_are_stacked_by_their_numbers(tmp_path, name, first):
    write_slices(tmp_path, name, first)
    loaded = read(tmp_path, spacing=(3, 1, 2))
    assert_holds(loaded, labels(), np.diag([3.0, 1, 2, 1]))
    assert len(loaded.source.files) == len(labels())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p2_5.png", None, "p2_6.png follows p2_4.png"),
        ("p2_05.png", labels()[0], "not numbered evenly"),
        ("scan.png", labels()[0], "differ in one number"),
        ("p2_5.png", labels()[0, 1:], r"p2_5.png \(10, 9\)"),
        ("p2_5.png", b"\x89PNG", "slice p2_5.png: The file is cut short"),
    ],
    ids=["gap", "twice", "stray", "size", "cut"],
)
def test_a_stack_in_doubt_is_refused(tmp_path, name, content, cause):
    write_slices(tmp_path)
    if content is None:
        (tmp_path / name).unlink()
    elif isinstance(content, bytes):
        (tmp_path / name).write_bytes(content)
    else:
        Image.fromarray(content).save(tmp_path / name)
    with pytest.raises(sq.InputError, match=cause):
        read(tmp_path, spacing=1)


def test_pictures_and_arrays_beside_label_maps_are_left_out(tmp_path):
    write_slices(tmp_path)
    np.save(tmp_path / "scores.npy", labels())
    write_sample(tmp_path / "a.stl")
    assert [segment.name for segment in read(tmp_path).segments] == ["a"]


@pytest.mark.parametrize("ending", [".dcm", ""])
def test_an_export_is_its_structure_set(tmp_path, ending):
    for name, modality in (("CT.1", "CT"), ("CT.2", "CT"), ("RD.1", "RTDOSE"), ("RP.1", "RTPLAN")):
        write_scan(tmp_path / (name + ending), modality)
    with pytest.raises(sq.InputError, match="no SEG or RTSTRUCT"):
        read(tmp_path)
    structures = write_sample(tmp_path / "rt.dcm").rename(tmp_path / f"RS.1{ending}")
    loaded = read(tmp_path)
    assert [segment.name for segment in loaded.segments] == ["Body"]
    assert loaded.source.sha256 == read(structures).source.sha256
    shutil.copy(structures, tmp_path / f"RS.2{ending}")
    with pytest.raises(sq.InputError, match=r"several segmentations: RS\.1"):
        read(tmp_path)
