"""A broken file gets one message: no crash, no printing, and never a believable result."""

import gzip
import struct
import subprocess
import sys
from contextlib import suppress

import numpy as np
import psutil
import pytest

import SegQualityLib as sq
from SegQualityLib.files import SUFFIXES, isolation, without_suffix
from SegQualityLib.files.suffixes import FORMATS
from SegQualityLib.runtime import child
from Testing.support.inputs import (
    MESH_NAMES,
    OTHER_NAMES,
    VOLUME_NAMES,
    assert_holds,
    labels,
    read,
    write_sample,
)
from Testing.support.picture_files import write_bmp

NRRD = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: {}\nencoding: raw\nspace: LPS\n{}\n\n12345678"
META = "NDims = 3\nDimSize = {}\nElementSpacing = {}\nElementType = MET_UCHAR\n"
META += "ElementDataFile = LOCAL\n12345678"
AXES = "space directions: (1,0,0) (0,1,0) (0,0,{})"


@pytest.fixture(autouse=True)
def silently(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def refusal(path, **options):
    with pytest.raises(sq.InputError) as caught:
        read(path, **options)
    assert str(caught.value).startswith(f"Reference {path}: ")
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("name", VOLUME_NAMES + MESH_NAMES + OTHER_NAMES)
def test_a_file_cut_anywhere_in_its_data_is_refused(tmp_path, name):
    path = write_sample(tmp_path / name)
    data = next((file for file in tmp_path.iterdir() if file != path), path)
    whole = data.read_bytes()
    # These formats end in optional parts, such as normals and tags, that no result depends on.
    needed = {".vtk": 0.6, ".tif": 0.45}.get(path.suffix, 0.9)
    for length in np.linspace(0, needed * len(whole), 12).astype(int):
        data.write_bytes(whole[:length].rstrip(b"\n/ "))
        assert ("is empty" in refusal(path)) == (length == 0)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_mislabelled_file_is_refused(tmp_path, suffix):
    other = write_sample(tmp_path / ("a.nrrd" if FORMATS[suffix] == "pictures" else "a.png"))
    for content in (
        other.read_bytes(),
        b"<html>Please sign in</html>\n" * 40,
        bytes(1000)[1:] + b"1",
    ):
        (tmp_path / f"b{suffix}").write_bytes(content)
        assert suffix in refusal(tmp_path / f"b{suffix}").partition(": ")[2]


@pytest.mark.parametrize("name", ["a.nrrd", "a.mha", "a.nii.gz", "a.mgz"])
def test_corrupted_compressed_voxels_are_never_measured(tmp_path, name):
    path = write_sample(tmp_path / name)
    whole, refused = path.read_bytes(), 0
    for place in range(len(whole) - 60, len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        refused += 1
        with suppress(sq.InputError):
            assert_holds(read(path), labels())
            refused -= 1
    assert refused > 50


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.nrrd", NRRD.format("9000 9000 9000", AXES.format(1)), "limit is 4,000,000,000"),
        ("a.mha", META.format("9000 9000 9000", "1 1 1"), "limit is 4,000,000,000"),
        (
            "a.vtk",
            "# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 2000000000 float\n",
            "limit",
        ),
        ("a.ply", "ply\nformat ascii 1.0\nelement vertex 2000000000\nend_header\n", "limit"),
        (
            "a.vtk",
            "# vtk DataFile Version 3.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\n",
            "not a surface",
        ),
        ("a.mha", META.format("2 2 2", "1 0 1"), "zero spacing"),
        ("a.nrrd", NRRD.format("2 2 2", AXES.format(0)), "zero spacing"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv nan 1 0\nf 1 2 3\n", "not finite"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "damaged|outside"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\n", "no faces"),
        ("a.xcf", "any", "known format"),
    ],
    ids=lambda text: text[:12].strip(),
)
def test_the_message_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(sq.InputError, match=cause):
        read(tmp_path / name)


def test_a_nifti_that_claims_gigabytes_costs_no_memory(tmp_path):
    stored = bytearray(write_sample(tmp_path / "a.nii").read_bytes())
    struct.pack_into("3h", stored, 42, 1500, 1500, 1500)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(stored))
    assert "cut short" in refusal(tmp_path / "a.nii.gz")
    assert psutil.Process(isolation.readers.idle[-1].process.pid).memory_info().rss < 2**30


def test_a_file_that_crashes_its_reader_leaves_the_next_one_readable(tmp_path):
    path = write_sample(tmp_path / "a.ply")
    path.write_bytes(path.read_bytes().replace(b"vertex_indices", b"vertex_indicez"))
    assert "damaged" in refusal(path)
    assert_holds(read(write_sample(tmp_path / "a.nrrd")), labels())


def test_a_reader_that_died_while_idle_is_replaced(tmp_path):
    read(write_sample(tmp_path / "a.nrrd"))
    isolation.readers.idle[-1].process.kill()
    isolation.readers.idle[-1].process.wait()
    assert_holds(read(tmp_path / "a.nrrd"), labels())


def test_a_reader_that_cannot_start_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation.readers, "idle", [])
    monkeypatch.setattr(child, "_START", "import a_missing_library")
    assert "a_missing_library" in refusal(write_sample(tmp_path / "a.nrrd"))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux shows another process's limits.")
def test_a_reader_that_crashes_leaves_no_core_file_of_the_voxels(tmp_path):
    read(write_sample(tmp_path / "a.nrrd"))
    reader = psutil.Process(isolation.readers.idle[-1].process.pid)
    assert reader.rlimit(psutil.RLIMIT_CORE) == (0, 0)


def test_too_many_labels_are_refused():
    with pytest.raises(sq.InputError, match="more than 100,000"):
        read(np.arange(160_000).reshape(400, 400))


def test_a_missing_file_gets_its_nearest_neighbour(tmp_path):
    write_sample(tmp_path / "a.nii.gz")
    assert "no such file. Did you mean a.nii.gz?" in refusal(tmp_path / "a.ni.gz")


def test_endings_are_stripped_whole():
    names = ("a.b.seg.nrrd", "Case 1.NII.GZ", "x.seg.vtm", "notes.txt")
    assert [without_suffix(name) for name in names] == ["a.b", "Case 1", "x", "notes.txt"]


def test_reading_a_label_map_imports_no_heavy_library(tmp_path):
    script = (
        "import sys; from SegQualityLib import files, Options, pairing, diagnosis;"
        "files.load(sys.argv[1], 'reference', Options());"
        "print({'vtkmodules', 'scipy.ndimage', 'scipy.optimize', 'pydicom'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, write_sample(tmp_path / "a.nii.gz")]
    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_an_mgz_is_judged_by_its_header_before_it_is_unpacked(tmp_path):
    stored = bytearray(write_sample(tmp_path / "a.mgh").read_bytes() + bytes(2**21))
    struct.pack_into(">3i", stored, 4, 9000, 9000, 9000)
    (tmp_path / "a.mgz").write_bytes(gzip.compress(stored)[:-9])
    assert "limit is 4,000,000,000" in refusal(tmp_path / "a.mgz")


@pytest.mark.parametrize(
    ("name", "content", "feature"),
    [
        ("a.nrrd", NRRD.format("2 2 2", AXES.format(1)).replace("raw", "bzip2"), "encoding bzip2"),
        ("a.nrrd", NRRD.format("2 4", "space directions: (1,0,0) (0,1,0)"), "fewer axes"),
        ("a.nrrd", NRRD.format("2 2 2", "spacings: 1 1 2"), "space without directions"),
        ("a.png", "RIFF", "is a WebP file"),
    ],
    ids=lambda text: text[:12].strip(),
)
def test_a_feature_that_is_not_read_is_named(tmp_path, name, content, feature):
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    assert feature in refusal(tmp_path / name)


def test_a_bmp_that_wraps_another_format_is_not_called_damaged(tmp_path):
    path = write_bmp(tmp_path / "a.bmp", labels()[4], 8, range(3), compression=5)
    assert "BMP compression (5), which is not supported" in refusal(path)
