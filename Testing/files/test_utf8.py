"""Folders and files whose names are not ASCII, which ITK by itself cannot open on Windows."""

import pytest

import SegQualityLib as sq
from SegQualityLib.files import isolation, load
from SegQualityLib.files.scans import read_scan
from SegQualityLib.files.writing import write_segmentation
from Testing.support.cohorts import write_boxes
from Testing.support.inputs import read
from Testing.support.more_formats import NAMES, write_other

NAME = "Müller 肝臓"


@pytest.mark.parametrize("suffix", [".nrrd", ".mhd", ".nii.gz"])
def test_a_label_map_is_read_and_written_under_any_name(tmp_path, suffix):
    write_boxes(tmp_path / f"plain/a{suffix}")
    folder = (tmp_path / "plain").rename(tmp_path / NAME)
    write_segmentation(load(folder / f"a{suffix}", "a", sq.Options()), folder / f"{NAME}.seg.nrrd")
    again = load(folder / f"{NAME}.seg.nrrd", "a", sq.Options())
    assert [segment.shape.count for segment in again.segments] == [4 * 4 * 8] * 2
    assert read_scan(folder / f"a{suffix}", None)[0].shape == (20, 16, 8)


@pytest.mark.parametrize("name", NAMES.split())
def test_every_other_format_is_read_under_any_name(tmp_path, name):
    (tmp_path / "plain").mkdir()
    options = {"spacing": 1, "threshold": 128 if name == "a.jpg" else None}
    plain = read(write_other(tmp_path / "plain" / name), **options)
    again = read((tmp_path / "plain").rename(tmp_path / NAME) / name, **options)
    assert [s.shape.bounds().tolist() for s in again.segments] == [
        s.shape.bounds().tolist() for s in plain.segments
    ]


def test_the_temporary_folder_may_have_any_name(tmp_path, monkeypatch):
    write_boxes(tmp_path / "a.nii")
    (tmp_path / NAME).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / NAME))
    isolation.readers.end_idle()
    assert len(load(tmp_path / "a.nii", "a", sq.Options()).segments) == 2
    isolation.readers.end_idle()
