"""Planar contours as 3D shapes."""

from functools import reduce

import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation

import SegQualityLib as sq
from SegQualityLib.geometry.contours import contours_of
from SegQualityLib.geometry.segmentation import Segment, Segmentation, Source
from SegQualityLib.kernels.planar import fields
from SegQualityLib.measure.distances.nearest import distances_mm
from SegQualityLib.runtime.threads import Workers
from Testing.support.inputs import circle, read
from Testing.support.outlines import star


def limits(heights, gap_mm=None):
    planes = contours_of([circle(5, z) for z in heights], gap_mm).planes
    return [(plane.low, plane.high) for plane in planes]


def test_slabs_meet_halfway_across_uneven_gaps():
    assert limits([0, 1, 2, 5, 8]) == [(-0.5, 0.5), (0.5, 1.5), (1.5, 3.5), (3.5, 6.5), (6.5, 9.5)]
    assert limits([0, 2, 7, 9]) == [(-1, 1), (1, 4.5), (4.5, 8), (8, 10)]


def test_skipped_slices_stay_empty():
    assert limits([0, 2, 6, 8]) == [(-1, 1), (1, 3), (5, 7), (7, 9)]
    assert limits([0, 40, 80], gap_mm=2) == [(-1, 1), (39, 41), (79, 81)]


def test_one_plane_needs_the_scans_slice_distance():
    assert limits([3], gap_mm=2) == [(2, 4)]
    with pytest.raises(sq.InputError, match="thickness is unknown"):
        contours_of([circle(5)]).solid()


def test_rings_that_are_not_parallel_or_finite_are_refused():
    with pytest.raises(sq.InputError, match="parallel planes"):
        contours_of([circle(5), circle(5)[:, ::-1]])
    with pytest.raises(sq.InputError, match="not finite"):
        contours_of([circle(5), circle(5, np.nan)])


def test_a_keyhole_is_a_hole_and_a_repeated_ring_is_one():
    outer, inner = circle(10), circle(4)[::-1]
    keyhole = np.concatenate([outer, outer[:1], inner[-1:], inner])
    (plane,) = contours_of([keyhole, keyhole.copy()], 1).planes
    areas = sorted(shapely.Polygon(ring).area for ring in plane.rings)
    assert areas == pytest.approx([shapely.Polygon(ring).area for ring in (inner, outer)])


@pytest.mark.parametrize("seed", range(6))
def test_the_volume_is_each_planes_area_times_its_slab_in_any_orientation(seed):
    random = np.random.default_rng(seed)
    stack = [
        [circle(random.uniform(2, 9), z, random.uniform(-9, 9, 2), 12) for _ in range(3)]
        for z in (0, 2, 4, 7, 10)
    ]
    areas = [
        (shapely.Polygon(a) ^ shapely.Polygon(b) ^ shapely.Polygon(c)).area for a, b, c in stack
    ]
    turn = Rotation.from_rotvec(random.normal(size=3)).as_matrix()
    shape = contours_of([ring @ turn + 300 for rings in stack for ring in rings])
    assert shape.solid().volume_mm3 == pytest.approx(np.dot(areas, [2, 2, 2.5, 3, 3]), rel=2e-3)
    assert shape.surface().survey().closed


@pytest.mark.parametrize("seed", range(4))
def test_the_misplaced_volume_is_what_shapely_finds_between_the_rings_and_the_mesh(seed):
    random, heights = np.random.default_rng(seed), (0, 2, 4, 10)
    stack = [[star(random, 30), star(random, 5, 1.5)] for _ in heights]
    rings = [np.insert(r, 2, z, axis=1) for z, own in zip(heights, stack, strict=True) for r in own]
    shape = contours_of(rings).moved(np.diag([2, -2, 1, 1]))
    solid = shape.solid()
    between = 0
    for z, (outer, inner) in zip(heights, stack, strict=True):
        cut = sq.compare_slices(
            *[sq.Surface(solid.vertices, solid.triangles)] * 2, through=(0, 0, z), metrics="overlap"
        )
        outline = cut.stacks[0].sections(0)[0].outline
        meshed = [
            shapely.Polygon(outline[n].view(float).reshape(-1, 2)) for n in range(len(outline))
        ]
        drawn = [shapely.Polygon(ring * (2, -2)) for ring in (outer, inner)]
        between += 2 * reduce(shapely.symmetric_difference, meshed + drawn).area
    assert between <= shape.misplaced_mm3() <= between + 5e-5 * solid.volume_mm3


@pytest.mark.parametrize("seed", range(4))
def test_q_error_covers_the_corners_that_the_lattice_cuts(seed):
    random = np.random.default_rng(seed)
    rings = star(random, 60), star(random, 5)
    shapes = [contours_of([np.insert(ring, 2, z, axis=1) for z in (0, 2)]) for ring in rings]
    inputs = [Segmentation(Source("rings"), (Segment("star", shape),)) for shape in shapes]
    (row,) = sq.compare(*inputs, metrics="overlap", within=(-99, -99, 0.5, 99, 99, 99)).rows
    a, b = map(shapely.Polygon, rings)
    assert abs(row["q"] - (a & b).area / (a | b).area) <= row["q_error"] < 0.02
    assert abs(row["q_minus"] - (a - b).area / (a | b).area) <= row["q_error"]


@pytest.mark.parametrize("seed", range(6))
def test_stacks_on_parallel_planes_have_the_volumes_of_their_polygons(seed):
    """One has slabs of 2 mm and skips one. The other has slabs of 3 mm, and lies upside down."""
    random = np.random.default_rng(seed)
    ours, theirs = ({z: star(random, 30) for z in zs} for zs in ((1, 3, 5, 9), (2.5, 5.5, 8.5)))
    motion = np.eye(4)
    motion[:3] = np.c_[Rotation.random(None, seed).as_matrix(), random.normal(size=3) * 99]
    shapes = (
        contours_of([np.insert(ring, 2, z, axis=1) for z, ring in ours.items()], 2).moved(motion),
        contours_of(
            [np.insert(ring * (1, -1), 2, -z, axis=1) for z, ring in theirs.items()], 3
        ).moved(motion @ np.diag([1, -1, -1, 1])),
    )
    inputs = [Segmentation(Source("rings"), (Segment("star", shape),)) for shape in shapes]
    (row,) = sq.compare(*inputs, metrics="overlap").rows
    expected = np.zeros(3)
    for height in np.arange(0.5, 10):
        a, b = (
            shapely.Polygon(next((r for z, r in side.items() if abs(z - height) < half), None))
            for side, half in ((ours, 1), (theirs, 1.5))
        )
        expected += a.area, (a - b).area, (b - a).area
    columns = "reference_volume_mm3", "false_negative_mm3", "false_positive_mm3"
    assert [row[column] for column in columns] == pytest.approx(expected, rel=1e-9)
    assert row["q_error"] == 0


def test_stacks_that_lean_against_each_other_are_measured_as_solids():
    square = np.array([(-5, -5), (5, -5), (5, 5), (-5, 5)], float)
    cube = contours_of([np.insert(square, 2, z, axis=1) for z in range(-4, 5, 2)])
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_euler("x", 45, degrees=True).as_matrix()
    inputs = [Segmentation(Source(""), (Segment("cube", s),)) for s in (cube, cube.moved(turn))]
    (row,) = sq.compare(*inputs, metrics="overlap").rows
    assert abs(row["q"] - 0.5**0.5) <= row["q_error"] < 1e-3  # They share an octagon.


@pytest.mark.parametrize("seed", range(3))
def test_a_field_has_shapelys_distances_where_they_are_wanted(seed):
    random = np.random.default_rng(seed)
    ring = star(random, 40) * 3 + 50
    edges, field = np.hstack([ring, np.roll(ring, -1, axis=0)]), np.empty((101, 107), np.float32)
    wanted = random.random(field.shape) < 0.02
    fields.signed_distances(edges, field)
    fields.extend(edges, wanted & (abs(field) >= fields.NEAR), 25.0, field)
    nodes, polygon = shapely.points(*np.indices(field.shape)[::-1]), shapely.Polygon(ring)
    distances = shapely.distance(nodes, polygon.exterior).clip(0, np.where(wanted, 25, fields.NEAR))
    assert field == pytest.approx(np.where(polygon.contains(nodes), 1, -1) * distances, abs=1e-3)


def test_a_tube_has_no_faces_between_its_slices():
    tube = contours_of([circle(r, z, points=400) for z in range(0, 20, 2) for r in (10, 6)])
    area = 2 * np.pi * 16 * 20 + 2 * np.pi * 64
    assert tube.surface().area_mm2 == pytest.approx(area, rel=1e-3)
    assert tube.solid().area_mm2 == pytest.approx(area, rel=1e-3)


def test_the_skin_of_a_cone_follows_it_between_uneven_planes():
    heights = [0, 2, 4, 7, 10, 13]
    x, y, z = contours_of([circle(20 - z, z, points=400) for z in heights]).surface().vertices.T
    between = (z >= 0) & (z <= 13)
    assert np.abs(np.hypot(x, y) - (20 - z))[between].max() < 0.01
    assert (z.min(), z.max()) == pytest.approx((-1, 14.5), abs=1e-3)


def test_a_branch_that_ends_keeps_its_half_slice():
    rings = [circle(5, z) for z in range(0, 10, 2)] + [circle(3, z, (20, 0)) for z in (2, 4)]
    skin = contours_of(rings).surface()
    assert skin.solid().volume_mm3 == pytest.approx(np.pi * (25 * 10 + 9 * 4), rel=3e-3)


@pytest.mark.parametrize(
    ("other", "published"), [("expanded", 0.542084), ("moved", 0.700964), ("itself", 1)]
)
def test_slicerrts_published_dice_is_met(data, other, published):
    folder = data / "slicerrt_prostate"
    rectum = read(folder / "EclipseProstate_Rectum.seg.vtm")
    shift = np.eye(4)
    shift[0, 3] = 5
    moved = Segment("Rectum", rectum.segments[0].shape.moved(shift), named=True)
    candidate = {
        "expanded": folder / "EclipseProstate_Expanded_5_5_5_Rectum.seg.nrrd",
        "moved": Segmentation(Source("moved"), (moved,)),
        "itself": rectum,
    }[other]
    (row,) = sq.compare(rectum, candidate, match="order", metrics="overlap").rows
    assert row["dice"] == pytest.approx(published, abs=0.02)


def worst_miss_mm(shape, points):
    return distances_mm(points, shape, Workers()).max()


@pytest.mark.parametrize("seed", range(4))
def test_the_skin_passes_through_every_stored_point(seed):
    random = np.random.default_rng(seed)
    rings = [np.insert(star(random, 60), 2, z, axis=1) for z in (0, 2, 4)]
    rings += [circle(0.05, 2, random.uniform(-90, 90, 2), 5) for _ in range(6)]
    rings += [np.array([[95.0, 0, 4]]), np.array([[0.0, 95, 6], [3, 99, 6]])]
    shape = contours_of(rings)
    assert worst_miss_mm(shape, np.concatenate(rings)) < 0.025
    assert shape.surface().survey().closed


@pytest.mark.parametrize("width", [0, 0.02, 0.4])
def test_a_spike_counts_in_distances_however_thin(width):
    def stack(spike):
        ring = [(0, 0), (100, 0), *spike, (200, 0), (200, 40), (0, 40)]
        shape = contours_of([np.insert(np.array(ring, float), 2, z, axis=1) for z in (0, 2, 4)])
        return Segmentation(Source("rings"), (Segment("a", shape),))

    (row,) = sq.compare(stack([]), stack([(100, -30), (100 + width, 0)]), metrics="distance").rows
    assert row["hd_mm"] == pytest.approx(30, abs=0.01)


def test_slits_and_shared_edges_are_no_surface():
    outer, inner = circle(10), circle(4)[::-1]
    slit = (outer[:1] + inner[-1:]) / 2
    keyhole = np.concatenate([outer, outer[:1], slit, inner[-1:], inner, slit])
    assert worst_miss_mm(contours_of([keyhole], 8), slit) == pytest.approx(3, abs=0.02)
    half = np.array([(0, -5, 0), (0, 0, 0), (0, 5, 0), (9, 5, 0), (9, -5, 0)], float)
    halves = contours_of([half, half * (-1, 1, 1)], 8)
    assert worst_miss_mm(halves, half[1:2]) == pytest.approx(4, abs=0.02)


def test_the_breast_cases_skins_pass_through_their_rings(data):
    for segment in read(data / "dicom/breast_rtstruct.dcm").segments[1:]:
        if shape := segment.shape:
            rings = [ring for plane in shape.planes for ring in shape.rings_ras(plane)]
            assert worst_miss_mm(shape, np.concatenate(rings)) < 0.025
