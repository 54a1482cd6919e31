"""Files that differ from a clean one in ways that must not matter."""

import nibabel
import numpy as np
import pytest
from PIL import Image
from pytest import approx

import SegQualityLib as sq
from SegQualityLib.files.values.grey_levels import is_speckled


def scores(*inputs, **options):
    return {row["segment"]: row["q"] for row in sq.compare(*inputs, **options).rows}


@pytest.mark.parametrize(("mode", "names"), [("P", ("1", "2")), ("RGB", ("255", "#ff0000"))])
def test_a_pictures_labels_do_not_depend_on_which_colours_occur(tmp_path, mode, names):
    indices = np.repeat(np.arange(3, dtype=np.uint8), 4)[None].repeat(5, axis=0)
    for name, array in ("all.png", indices), ("white.png", indices % 2):
        picture = Image.fromarray(array)
        picture.putpalette([0, 0, 0, 255, 255, 255, 255, 0, 0])
        picture.convert(mode).save(tmp_path / name)
    assert scores(tmp_path / "all.png", tmp_path / "white.png") == dict(
        zip(names, (1, 0), strict=True)
    )


@pytest.mark.parametrize("most", [2, 7, 59])
def test_labels_that_nibabel_scaled_into_bytes_come_back(tmp_path, most):
    labels = np.arange(most + 1.0).repeat(27).reshape(-1, 3, 3).T
    image = nibabel.Nifti1Image(labels, np.eye(4), dtype="u1")
    nibabel.save(image, tmp_path / "x.nii")
    assert nibabel.load(tmp_path / "x.nii").dataobj.slope != 1
    expected = dict.fromkeys(map(str, range(1, most + 1)), 1)
    assert scores(tmp_path / "x.nii", sq.Labelmap(labels.astype(int), np.eye(4))) == expected


@pytest.mark.parametrize("heights", [(0, 4, 20), (0, 2, 5), (0, 10, 20)])
def test_a_sparse_seg_without_a_slice_distance_keeps_its_volume(data, tmp_path, heights):
    pydicom = pytest.importorskip("pydicom", "3")
    dataset = pydicom.dcmread(data / "dicom/liver.dcm")
    del dataset.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].SpacingBetweenSlices
    for frame, height in zip(dataset.PerFrameFunctionalGroupsSequence, heights, strict=True):
        frame.PlanePositionSequence[0].ImagePositionPatient[2] = height
    dataset.save_as(tmp_path / "x.dcm")
    result = sq.compare(data / "dicom/liver.dcm", tmp_path / "x.dcm", metrics="overlap")
    assert result.rows[0]["candidate_volume_mm3"] == approx(result.rows[0]["reference_volume_mm3"])
    assert any("no slice distance" in note for note in result.notes)


def test_rings_that_cross_get_a_note_and_nested_ones_do_not():
    square = np.array([(0, 0), (10, 0), (10, 10), (0, 10)])
    for other, crosses in (square + 5, True), (square / 2 + 1, False), (square + 20, False):
        notes = sq.compare([square, other], [square]).notes
        assert any("rings cross" in note for note in notes) == crosses


def test_spacing_on_an_object_with_its_own_gets_a_note():
    labels = sq.Labelmap(np.ones((2, 2, 2), int), np.eye(4))
    result = sq.compare(labels, labels, spacing=5)
    assert result.rows[0]["reference_volume_mm3"] == 8 and "not applied" in result.notes[0]


@pytest.mark.parametrize("name", ["spine_mri/semantic_ref", "ct_many_labels/compare_fast_model"])
def test_no_plane_of_a_real_label_map_is_taken_for_speckle(data, name):
    labels = np.asarray(nibabel.load(data / f"{name}.nii.gz").dataobj).astype("u1")
    for axis in range(3):
        assert not any(is_speckled(plane[..., None]) for plane in np.moveaxis(labels, axis, 0))
