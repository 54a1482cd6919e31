"""Shifts, biases and margins of shapes whose answers follow from geometry."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import SegQualityLib as sq
from SegQualityLib.files import load
from Testing.support.solids import ball

SIDES = "right", "left", "anterior", "posterior", "superior", "inferior"
SPACING = np.diag([1.0, 0.5, 2.5, 1])


def row_of(reference, candidate, **options):
    return sq.compare(reference, candidate, metrics="direction", **options).rows[0]


def biases(row):
    return [row[f"bias_{side}_mm"] for side in SIDES]


def shifts(row):
    return [row[f"shift_{axis}_mm"] for axis in "ras"]


def box(*spans, affine=SPACING):
    array = np.zeros((20, 20, 20), np.uint8)
    array[tuple(slice(*span) for span in spans)] = 1
    return sq.Labelmap(array, affine)


def ellipsoid(radii, centre=(0, 0, 0)):
    unit = ball(1.0, segments=96)
    return sq.Surface(unit.vertices * radii + centre, unit.triangles)


def test_a_box_has_the_bias_of_each_of_its_faces():
    row = row_of(box((5, 12), (5, 12), (5, 12)), box((4, 14), (5, 15), (7, 12)))
    assert biases(row) == pytest.approx([2, 1, 1.5, 0, 0, -5])
    assert shifts(row) == pytest.approx([0.5, 0.75, 2.5])
    assert row["shift_mm"] == pytest.approx(math.hypot(0.5, 0.75, 2.5))


def test_boxes_on_different_lattices_are_exact_too():
    other = np.diag([0.7, 0.7, 0.7, 1])
    row = row_of(box((5, 12), (5, 12), (2, 4)), box((5, 15), (2, 10), (4, 14), affine=other))
    assert biases(row) == pytest.approx([-1.35, 1.35, 0.9, 1.2, 0.7, 1.3])


def test_a_shifted_ellipsoid_gains_on_one_side_what_it_loses_on_the_other():
    row = row_of(ellipsoid((10, 14, 20)), ellipsoid((10, 14, 20), (0, 0, 3)))
    assert shifts(row) == pytest.approx([0, 0, 3], abs=2e-3)
    assert biases(row) == pytest.approx([0, 0, 0, 0, 3, -3], abs=5e-3)
    assert row["least_margin_mm"] == pytest.approx(-3, abs=0.02)


def test_a_grown_ellipsoid_has_the_mean_bias_of_its_caps():
    radii, growth = np.array([10, 14, 20]), 1.2
    row = row_of(ellipsoid(radii), ellipsoid(radii * growth))
    # The mean of sqrt(g² - r²) - sqrt(1 - r²) over the unit disc.
    mean = 2 / 3 * (growth**3 - (growth**2 - 1) ** 1.5 - 1)
    assert biases(row) == pytest.approx(radii.repeat(2) * mean, rel=5e-3)
    assert row["least_margin_mm"] == pytest.approx(2, abs=0.02)


def test_the_margin_is_that_of_the_nearest_face():
    inner = box((6, 12), (6, 12), (6, 12))
    assert row_of(inner, box((3, 15), (1, 15), (4, 14)))["least_margin_mm"] == pytest.approx(1.5)
    assert row_of(inner, box((8, 15), (1, 15), (4, 14)))["least_margin_mm"] == pytest.approx(-2)
    assert row_of(inner, inner)["least_margin_mm"] == 0


def test_a_hole_inside_the_reference_makes_the_margin_negative():
    holed = box((1, 19), (1, 19), (1, 19), affine=np.eye(4))
    holed.array[8:11, 8:11, 8:11] = 0
    row = row_of(box((4, 16), (4, 16), (4, 16), affine=np.eye(4)), holed)
    assert row["least_margin_mm"] == pytest.approx(-1.5)


@pytest.mark.parametrize("seed", range(3))
def test_counting_voxels_agrees_with_rays_through_their_faces(seed):
    maps = [
        sq.Labelmap(array, SPACING)
        for array in np.random.default_rng(seed).random((2, 6, 7, 5)) < 0.3
    ]
    solids = (load(m, "input", sq.Options()).segments[0].shape.solid() for m in maps)
    turned = np.eye(4)
    turned[:3, :3] = Rotation.from_rotvec([0.004, 0.004, 0.004]).as_matrix()
    counted = row_of(*maps)
    cast = row_of(*(sq.Surface(solid.vertices, solid.triangles) for solid in solids))
    assert biases(cast) + shifts(cast) == pytest.approx(
        biases(counted) + shifts(counted), abs=0.003
    )
    oblique = row_of(*(sq.Labelmap(m.array, turned @ SPACING) for m in maps))
    assert shifts(oblique) == pytest.approx(turned[:3, :3] @ shifts(counted), abs=0.01)


@pytest.mark.parametrize("top", [23.75, 24.3])
def test_nothing_outside_the_limit_counts(top):
    pair = box((5, 12), (5, 12), (5, 12)), box((4, 13), (3, 14), (4, 18))
    row = row_of(*pair, within=(-9, -9, -9, 99, 99, top))
    assert biases(row) == pytest.approx([1, 1, 1, 1, 0, 2.5], abs=1e-3)
    assert row["least_margin_mm"] == pytest.approx(1)


def test_sides_that_no_ray_gives_are_undefined_with_a_note():
    result = sq.compare(
        box((1, 4), (1, 4), (1, 4)), box((9, 12), (1, 4), (1, 4)), metrics="direction"
    )
    np.testing.assert_allclose(biases(result.rows[0]), [8, -8, *[np.nan] * 4])
    assert "no_bias" in [note.kind for note in result.notes]


def test_an_open_sheet_has_no_direction_and_a_note():
    sheet = sq.Surface([[0, 0, 0], [9, 0, 0], [0, 9, 0]], [[0, 1, 2]])
    result = sq.compare(ball(5.0), sheet, metrics="direction")
    assert math.isnan(result.rows[0]["least_margin_mm"])
    assert "no_direction" in [note.kind for note in result.notes]


def test_an_image_has_four_sides():
    images = (
        sq.Labelmap(b.array[:, :, 5:6], SPACING)
        for b in (box((5, 9), (5, 9)), box((4, 11), (2, 13)))
    )
    result = sq.compare(*images, metrics="direction")
    (row,) = result.rows
    assert [note.kind for note in result.notes] == ["four_sides"]
    np.testing.assert_allclose(biases(row), [2, 1, 2, 1.5, np.nan, np.nan])
    assert row["least_margin_mm"] == pytest.approx(1)


def test_rings_have_four_sides_and_a_margin_in_their_plane():
    square = np.array([[0, 0], [10, 0], [10, 10], [0, 10]])
    row = row_of([square], [square * 1.5 - (4, 3)])  # x runs left, and y posterior.
    np.testing.assert_allclose(biases(row), [4, 1, 3, 2, np.nan, np.nan], atol=1e-3)
    assert row["least_margin_mm"] == pytest.approx(1)
