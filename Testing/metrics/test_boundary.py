"""Boundary IoU and 2D surface Dice, against geometry and MeshMetrics."""

import math

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

import SegQualityLib as sq
from Testing.support import peers, solids
from Testing.support.real_data import REAL_PAIRS

METRICS = "distance", "boundary"


def cloudy_images(seed, shape, spacing):
    noise = np.random.default_rng(seed).normal(size=(2, *shape))
    fields = (ndimage.gaussian_filter(n, 3) for n in (noise[0], noise[0] + noise[1] / 2))
    images = [sitk.GetImageFromArray((field > 0).astype(np.uint8)) for field in fields]
    for image in images:
        image.SetSpacing(spacing)
        if len(shape) == 3:
            image.SetDirection((-1, 0, 0, 0, -1, 0, 0, 0, 1))  # RAS order.
    return images


def assert_as_mesh_metrics(images, tolerances, within):
    row = sq.compare(*images, metrics=METRICS, tolerances=tolerances).segment_rows[0]
    theirs = peers.mesh_metrics_at(*images, tolerances)
    assert {name: row[name] for name in theirs} == pytest.approx(theirs, abs=within)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.8, 0.6, 2.5), (2, 2, 2), (1, 1), (0.3, 0.5)])
def test_random_shapes_have_mesh_metrics_values(spacing):
    images = cloudy_images(0, (20, 25, 31) if len(spacing) == 3 else (70, 90), spacing)
    assert_as_mesh_metrics(images, (1, 2, 4.5), 1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_a_limit_that_cuts_nothing_changes_no_band_on_a_slanted_lattice(seed):
    # Without a limit the bands are stamped from a table, and with one they are searched for.
    rng = np.random.default_rng(seed)
    affine = np.eye(4)
    affine[:3, :3] = np.diag(rng.permutation([0.36, 0.8, 1.3])) + rng.normal(0, 0.02, (3, 3))
    arrays = ndimage.gaussian_filter(rng.normal(size=(2, 19, 17, 15)), (1, *[seed / 2] * 3)) > 0
    maps = [sq.Labelmap(array, affine) for array in arrays]
    stamped, searched = (
        sq.compare(*maps, metrics="boundary", tolerances=(0.5, 1, 2), within=within).rows
        for within in (None, (-99, -99, -99, 99, 99, 99))
    )
    assert stamped == searched


def test_real_shapes_have_mesh_metrics_values(data):
    images = [sitk.ReadImage(data / path) for path in REAL_PAIRS["ct_many_labels"]]
    livers = [sitk.DICOMOrient(image, "RAS") == 5 for image in images]
    assert_as_mesh_metrics(livers, (2, 5), 1e-4)
    middle = int(np.median(np.nonzero(sitk.GetArrayFromImage(livers[0]))[0]))
    assert_as_mesh_metrics([liver[:, :, middle] for liver in livers], (2, 5), 1e-4)


def test_concentric_spheres_share_the_shell_between_their_bands():
    balls = solids.ball(10, segments=128), solids.ball(11, segments=128)
    row = sq.compare(*balls, metrics="boundary", tolerances=(0.9, 2, 50)).rows[0]
    assert row["boundary_iou_0.9mm"] == 0
    assert row["boundary_iou_2mm"] == pytest.approx((10**3 - 9**3) / (11**3 - 8**3), abs=2e-3)
    assert row["boundary_iou_50mm"] == pytest.approx(10**3 / 11**3, abs=2e-3)
    assert row["boundary_lattice"] == "RAS, 0.25 x 0.25 x 0.25 mm"


def test_the_slices_of_tubes_pool_their_annuli():
    tubes = solids.tube(10, 3.5, 256), solids.tube(11, 3.5, 256)
    (row,) = sq.compare_slices(*tubes, metrics=METRICS, tolerances=(0.9, 2)).summary
    assert row["boundary_iou_2mm"] == pytest.approx((10**2 - 9**2) / (11**2 - 8**2), abs=2e-3)
    assert (row["surface_dice_0.9mm"], row["surface_dice_2mm"]) == pytest.approx((0, 1))


def bars(*spans, spacing=1.0):
    arrays = np.zeros((len(spans), 12, 12, 30), np.uint8)
    for array, (first, stop) in zip(arrays, spans, strict=True):
        array[1:11, 1:11, first:stop] = 1
    return [sq.Labelmap(array, np.diag([spacing] * 3 + [1])) for array in arrays]


def test_a_slice_that_one_side_lacks_counts_by_its_size():
    (row,) = sq.compare_slices(*bars((2, 12), (2, 7)), metrics=METRICS, tolerances={"1": 1}).summary
    assert (row["surface_dice"], row["boundary_iou"]) == pytest.approx((2 / 3, 1 / 2))
    assert row["tolerance_mm"] == 1


def test_a_band_of_any_width_is_at_most_the_whole():
    (row,) = sq.compare(*bars((2, 12), (2, 7)), metrics="boundary", tolerances=1e30).rows
    assert row["boundary_iou_1e+30mm"] == 0.5


def test_the_cut_of_a_limit_has_no_band():
    pair, limit = bars((2, 28), (9, 21)), (-9, -9, 9.5, 99, 99, 19.5)
    assert sq.compare(*pair, metrics="boundary", within=limit).rows[0]["boundary_iou_2mm"] == 1


@pytest.mark.parametrize("compare", [sq.compare, sq.compare_slices])
def test_a_band_that_holds_no_centre_is_undefined_with_a_note(compare):
    (bar,) = bars((2, 12), spacing=4.0)
    bar.array[:, :, 7:] *= 2  # Two segments, which share the note.
    result = compare(bar, bar, metrics="boundary", tolerances=(1, 3))
    row = result.segment_rows[0]
    assert math.isnan(row["boundary_iou_1mm"])
    assert row["boundary_iou_3mm"] == 1
    assert [note.kind for note in result.notes] == ["no_band"]


def test_small_and_large_slices_of_a_mesh_count_by_their_area():
    def steps(inset):
        large = solids.box((0, 0, 0.5), (400, 400, 1.5))
        return solids.joined(large, solids.box((inset, inset, 2.5), (20 - inset, 20 - inset, 3.5)))

    (row,) = sq.compare_slices(steps(0), steps(2), metrics="boundary", tolerances=1).summary
    large = 400**2 - 398**2
    assert row["boundary_iou_1mm"] == pytest.approx(large / (large + 76 + 60))
    assert row["boundary_lattice"] == "plane, 0.25 x 0.25 mm; plane, 0.125 x 0.125 mm"
