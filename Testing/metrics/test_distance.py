import csv
import itertools
import math

import numpy as np
import pytest
import SimpleITK as sitk
from pytest import approx
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

import SegQualityLib as sq
from SegQualityLib.geometry.mesh.polydata import to_polydata
from SegQualityLib.measure.distances.nearest import distances_mm, signed_distances_mm
from SegQualityLib.measure.distances.samples import Samples
from SegQualityLib.runtime.threads import Workers
from Testing.support import solids
from Testing.support.peers import mesh_metrics
from Testing.support.solids import ball, box, measured, shift

SHARED = "hd95_mm", "assd_mm", "masd_mm", "surface_dice_1mm", "surface_dice_2mm"


@pytest.mark.parametrize("seed", range(3))
def test_signed_distances_agree_with_vtk(seed):
    random = np.random.default_rng(seed)
    mesh, points = solids.blob(random), random.normal(0, 12, (600, 3))
    oracle = vtkImplicitPolyDataDistance()
    oracle.SetInput(to_polydata(mesh))
    expected = [oracle.EvaluateFunction(point) for point in points]
    for given in mesh, solids.inside_out(mesh):
        assert signed_distances_mm(points, given, Workers()) == approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "corners",
    [
        [[0, 0, 0], [4, 0, 0], [1, 0, 0]],
        [[0, 0, 0], [4, 0, 0], [4, 0, 0]],
        [[0, 0, 0], [4, 0, 0], [2, 1e-9, 0]],
    ],
)
def test_a_collapsed_triangle_is_its_line(corners):
    points = np.random.default_rng(0).normal(0, 5, (200, 3))
    points[::2, 1] = 0
    expected = np.linalg.norm(points - points.clip([0, 0, 0], [4, 0, 0]), axis=1)
    assert distances_mm(points, sq.Surface(corners, [[0, 1, 2]]), Workers()) == approx(expected)


@pytest.mark.parametrize("gap", [0, 1e-14, 1e-10, 1e-7])
def test_a_triangle_with_two_corners_in_one_place_is_its_line_in_any_direction(gap):
    random = np.random.default_rng(0)
    for _ in range(100):
        (start, end), points = random.normal(0, 10, (2, 3)), random.normal(0, 20, (50, 3))
        corners = random.permutation([start, end, end + random.normal(0, gap, 3)])
        shares = ((points - start) @ (end - start) / np.sum((end - start) ** 2)).clip(0, 1)
        expected = np.linalg.norm(points - start - np.outer(shares, end - start), axis=1)
        found = distances_mm(points, sq.Surface(corners, [[0, 1, 2]]), Workers())
        assert found == approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_overlapping_shells_have_no_distance_from_their_union(seed):
    random = np.random.default_rng(seed)
    shells = box((-50,) * 3, (50,) * 3), ball(20, (*random.uniform(-45, 45, 2), 55), 24)
    union = solids.surface_of(solids.manifold_of(shells[0]) + solids.manifold_of(shells[1]))
    assert measured(union, solids.joined(*shells), metrics="distance")["hd_mm"] < 0.01


def test_a_masks_inside_is_its_surfaces_inside():
    random = np.random.default_rng(0)
    affine = solids.rigid_motion(random) @ np.diag([1, -2, 0.7, 1])
    mask = sq.Labelmap(random.random((7, 8, 9)) < 0.5, affine).masks()[1]
    points = random.uniform(*mask.bounds(), (20000, 3))
    inside = mask.contains(points, Workers())
    assert inside.any() and (inside == mask.surface().contains(points, Workers())).all()


@pytest.mark.parametrize(
    ("seed", "spacing"), [(0, (1, 1, 1)), (1, (0.6, 0.6, 3.3)), (2, (3, 3, 3))]
)
def test_label_maps_agree_with_mesh_metrics(seed, spacing):
    images = [sitk.GetImageFromArray(a) for a in solids.cloudy_pair(np.random.default_rng(seed))]
    for image in images:
        image.SetSpacing(spacing)
    row, expected = measured(*images), mesh_metrics(*images)[1]
    assert [row[name] for name in SHARED] == approx([expected[name] for name in SHARED], abs=1e-5)
    assert row["hd_mm"] >= expected["hd_mm"] - 1e-6


def test_real_pairs_have_the_expected_values(data):
    with (data / "expected_3d.csv").open() as file:
        table = list(csv.DictReader(file))
    for paths, rows in itertools.groupby(table, lambda row: (row["reference"], row["candidate"])):
        found = {row["segment"]: row for row in sq.compare(*(data / path for path in paths)).rows}
        for expected in rows:
            row = found.pop(expected["label"])
            parts = ("shared", "candidate_only", "reference_only")
            counts = np.array([int(expected[f"{part}_voxels"]) for part in parts])
            assert solids.ratios(row) == approx(counts / counts.sum(), abs=1e-12)
            assert [row[n] for n in SHARED] == approx(
                [float(expected[n]) for n in SHARED], abs=1e-4
            )
            assert row["hd_mm"] >= float(expected["centroid_hd_mm"]) - 1e-6
        assert not found


def test_the_worst_point_may_lie_inside_a_triangle():
    """Above three specks it is over their circumcentre, far from any corner or centroid."""
    angles = np.radians([10, 140, 250])
    centres = np.column_stack([3 + 400 * np.cos(angles), 400 * np.sin(angles) - 2, np.zeros(3)])
    specks = solids.joined(*(ball(1e-4, centre, 4) for centre in centres))
    sheet = sq.Surface([[-30, -20, 5], [50, -10, 5], [0, 40, 5]], [[0, 1, 2]])
    row = measured(sheet, specks, metrics="distance")
    assert row["hd_reference_mm"] == approx(math.hypot(400, 5), abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_hausdorff_distance_is_what_dense_sampling_tends_to(seed):
    random = np.random.default_rng(seed)
    if seed % 2:
        first, second = solids.blob(random, 4, 12), solids.blob(random, 4, 16)
        pair = first, second
    else:
        pair = [sq.Labelmap(a, np.eye(4)) for a in solids.cloudy_pair(random, (7, 7, 7))]
        first, second = (labelmap.masks()[1].surface() for labelmap in pair)
    steps = [(i, j, 40 - i - j) for i in range(41) for j in range(41 - i)]
    points = (np.array(steps) / 40 @ first.vertices[first.triangles]).reshape(-1, 3)
    dense = distances_mm(points, second, Workers()).max()
    row = measured(*pair, metrics="distance")
    assert dense - 0.005 <= row["hd_reference_mm"] <= dense + 0.05
    worst = np.array([[row["worst_r_mm"], row["worst_a_mm"], row["worst_s_mm"]]])
    gaps = sorted(distances_mm(worst, mesh, Workers())[0] for mesh in (first, second))
    assert gaps == approx([0, row["hd_mm"]], abs=1e-5)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("depth", [3, 20])
def test_a_narrow_pit_under_a_large_triangle_sets_the_hausdorff_distance(seed, depth):
    """Over a pit or a shaft, the farthest point is above the middle, as far as from its rim."""
    random = np.random.default_rng(seed)
    motion, half = solids.rigid_motion(random), 0.4
    x, y = random.uniform(-6, 6, 2)
    pit = solids.manifold_of(box((x - half, y - half, -depth), (x + half, y + half, 1)))
    slab = solids.manifold_of(box((-30, -30, -5), (30, 30, 0))) - pit
    fine = solids.surface_of(slab.refine_to_length(0.7)).moved(motion)
    sheet = sq.Surface([[-25, -15, 1], [25, -15, 1], [0, 28, 1]], [[0, 1, 2]]).moved(motion)
    row = measured(sheet, fine, metrics="distance")
    assert row["hd_reference_mm"] == approx(math.hypot(1, half), abs=0.005)


def test_a_cube_in_a_cube_has_the_distances_of_geometry():
    row = measured(box((-10,) * 3, (10,) * 3), box((-12,) * 3, (12,) * 3), tolerances=(1, 2))
    assert row["hd_mm"] == approx(2 * math.sqrt(3))
    assert [row["hd_reference_mm"], row["mean_reference_mm"]] == approx([2, 2])
    assert row["signed_mean_mm"] == approx(row["assd_mm"])
    assert row["surface_dice_1mm"] == approx(0)
    assert row["surface_dice_2mm"] == approx(2 * 20**2 / (20**2 + 24**2), abs=0.005)


def test_a_cube_of_12_triangles_measures_as_one_of_120000():
    other = ball(11, (1, 2, 0.5), 64)
    coarse, fine = (measured(box((-10,) * 3, (10,) * 3, cuts), other) for cuts in (1, 100))
    for name in "hd_mm", "signed_mean_mm", *SHARED:
        assert coarse[name] == approx(fine[name], rel=0.01)


def test_one_surface_in_two_triangulations_has_no_distance():
    motion = solids.rigid_motion(np.random.default_rng(0))
    row = measured(*(box((0, 0, 0), (30, 20, 10), cuts).moved(motion) for cuts in (3, 40)))
    assert row["hd_mm"] == row["assd_mm"] == 0


def test_a_smaller_candidate_has_a_negative_signed_mean():
    row = measured(ball(10, segments=96), solids.inside_out(ball(9, segments=96)))
    assert row["signed_mean_mm"] == approx(-1, abs=0.002)


@pytest.mark.parametrize("scale", [1e-4, 1e3])
def test_distances_scale_with_the_data(scale):
    pair = solids.cloudy_pair(np.random.default_rng(3))
    usual, scaled = (measured(*pair, spacing=(s, s, s), tolerances=()) for s in (1, scale))
    for name in "hd_mm", "hd95_mm", "assd_mm":
        assert scaled[name] / scale == approx(usual[name], abs=0.01 if name == "hd_mm" else 1e-6)


def test_far_from_the_origin_distances_keep_their_digits():
    pair = solids.blob(np.random.default_rng(0)), solids.blob(np.random.default_rng(1))
    near, far = measured(*pair), measured(*(mesh.moved(shift(1e5, -1e5, 1e5)) for mesh in pair))
    assert [far[name] for name in SHARED] == approx([near[name] for name in SHARED], abs=1e-6)


def test_finer_sampling_tends_to_the_meshes_own_values():
    labelmaps = [
        sq.Labelmap(a, np.diag([3, 3, 3, 1]))
        for a in solids.cloudy_pair(np.random.default_rng(0), (9, 9, 9))
    ]
    meshes = [
        solids.surface_of(solids.manifold_of(m.masks()[1].surface()).refine(29)) for m in labelmaps
    ]
    fine, expected = measured(*labelmaps, sample_mm=0.1), measured(*meshes)
    assert [fine[name] for name in SHARED] == approx([expected[name] for name in SHARED], rel=0.005)


def test_tolerances_by_name_add_one_column():
    first, second = solids.cloudy_pair(np.random.default_rng(0), labels=2)
    result = sq.compare(first, second, spacing=(1, 1, 1), tolerances={1: 0.5})
    plain = sq.compare(first, second, spacing=(1, 1, 1), tolerances=0.5).rows
    assert result.rows[0]["surface_dice"] == plain[0]["surface_dice_0.5mm"]
    assert result.rows[0]["tolerance_mm"] == 0.5 and math.isnan(result.rows[1]["surface_dice"])
    assert any("No tolerance is given for 2," in note for note in result.notes)


@pytest.mark.parametrize("count", [20, 5000])
@pytest.mark.parametrize("percent", [0.1, 50, 95, 100])
def test_a_weighted_percentile_is_that_of_repeated_values(count, percent):
    random = np.random.default_rng(count)
    distances, weights = random.exponential(size=count).round(2), random.integers(1, 5, count)
    expected = np.percentile(distances.repeat(weights), percent, method="inverted_cdf")
    assert Samples(distances, weights.astype(float)).percentile(percent) == expected


def test_tolerances_take_a_segment_as_other_options_do():
    pair, names = solids.cloudy_pair(np.random.default_rng(0), labels=2), {1: "left lung", 2: "b"}
    result = sq.compare(
        *pair, spacing=1, label_names=names, tolerances={"Left_Lung": 2, 2: 1, "bb": 4}
    )
    assert [row["tolerance_mm"] for row in result.rows] == [2, 1]
    assert any("names bb" in note and "Did you mean b?" in note for note in result.notes)


def test_the_search_for_the_worst_point_ends_on_needle_shaped_voxels():
    voxel, affine = np.pad(np.ones((1, 1, 1), int), 1), np.diag([1e-3, 1, 1e3, 1])
    row = measured(sq.Labelmap(voxel, affine), sq.Labelmap(np.roll(voxel, 1, 2), affine))
    assert row["hd_mm"] == approx(1000)


@pytest.mark.parametrize("seed", range(20))
def test_rounding_does_not_choose_among_equally_bad_places(seed):
    random = np.random.default_rng(seed)
    arrays, places = random.random((2, 9, 9, 9)) < 0.6, []
    for origin in random.normal(0, 100, (3, 3)):
        affine = np.diag([0.7, 0.7, 1.3, 1])
        affine[:3, 3] = origin
        row = sq.compare(*(sq.Labelmap(array, affine) for array in arrays)).rows[0]
        places.append([row[f"worst_{axis}_mm"] for axis in "ras"] - origin)
    assert np.ptp(places, axis=0).max() < 0.02


@pytest.mark.parametrize("sample_mm", [0.25, 0.5, 1.0])
def test_rounding_does_not_choose_how_triangles_are_cut(sample_mm):
    random, rows = np.random.default_rng(0), []
    arrays = solids.cloudy_pair(random)
    for _ in range(3):
        affine = solids.shift(*random.normal(0, 100, 3))
        rows.append(solids.measured(*(sq.Labelmap(a, affine) for a in arrays), sample_mm=sample_mm))
    for name in "assd_mm", "hd95_mm", "surface_dice_1mm":
        assert np.ptp([row[name] for row in rows]) < 1e-6
