from functools import reduce
from operator import add

import numpy as np
import pytest
from pytest import approx

import SegQualityLib as sq
from Testing.support import solids
from Testing.support.solids import ball, box, joined

NAMES = "q", "reference_volume_mm3", "hd_mm", "hd95_mm", "assd_mm", "signed_mean_mm"


def values(reference, candidate):
    result = sq.compare(reference, candidate)
    assert not result.notes
    return [result.rows[0][name] for name in NAMES]


def unwelded(mesh):
    return sq.Surface.of_pieces(mesh.vertices[mesh.triangles])


@pytest.mark.parametrize("store", [lambda mesh: mesh, unwelded])
@pytest.mark.parametrize("turned", [0, 0.5, 1])
@pytest.mark.parametrize("part", ["some", "patch", "shell", "all"])
def test_repeated_faces_change_nothing(part, turned, store):
    random = np.random.default_rng(0)
    mesh = joined(ball(10), solids.inside_out(ball(3)), ball(4, (0, 0, 20)))
    heights = mesh.vertices[mesh.triangles].mean(axis=1)[:, 2]
    chosen = {
        "some": random.random(len(heights)) < 0.3,
        "patch": heights < -1,
        "shell": heights < 12,
        "all": heights < 99,
    }[part]
    again = mesh.triangles[chosen]
    again = np.where(random.random((len(again), 1)) < turned, again[:, ::-1], again)
    repeated = store(sq.Surface(mesh.vertices, np.vstack([mesh.triangles, again])))
    other = ball(9, (3, 1, 0.5))
    assert values(repeated, other) == approx(values(mesh, other), rel=2e-3)


@pytest.mark.parametrize(
    "shells",
    [
        (ball(10), ball(8, (7, 1, 0))),
        (ball(10), ball(2, (1, 0, 0))),
        (box((0, 0, 0), (9, 9, 9)), box((5, 2, 2), (14, 6, 6))),
        (box((0, 0, 0), (9, 9, 9)), box((9, 0, 0), (14, 9, 9))),
        (box((0, 0, 0), (9, 9, 9)), box((9, 2, 2), (14, 6, 6))),
    ],
)
def test_shells_that_overlap_or_touch_measure_as_their_union(shells):
    union = solids.surface_of(solids.manifold_of(shells[0]) + solids.manifold_of(shells[1]))
    other = ball(11, (2, 1, 1))
    assert values(joined(*shells), other) == approx(values(union, other), rel=5e-3, abs=5e-3)


@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("order", [[3, 2, 1, 0], [1, 2, 3, 0]])
def test_a_quadrilateral_may_be_repeated_along_its_other_diagonal(order, count):
    corners = 9.0 * np.indices((2, 2, 2)).reshape(3, 8).T
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    quads = np.vstack([quads, quads[:count, order]])
    mesh = sq.Surface(corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
    other = ball(7, (3, 3, 3))
    assert values(mesh, other) == approx(values(box((0, 0, 0), (9, 9, 9)), other), rel=2e-3)


def test_copies_may_differ_by_a_files_rounding():
    mesh, other = ball(10), ball(7, (3, 3, 3))
    pieces = mesh.vertices[np.vstack([mesh.triangles, mesh.triangles[::3]])]
    pieces += np.random.default_rng(0).normal(0, 3e-7, pieces.shape)
    assert values(sq.Surface.of_pieces(pieces), other) == approx(values(mesh, other), rel=2e-3)


def test_one_shell_that_passes_through_itself_measures_as_its_union():
    first, second = box((0, 0, 0), (9, 9, 9)), box((0, 0, 0), (4, 4, 4))
    mesh = joined(first, second)
    vertices, numbers = np.unique(mesh.vertices, axis=0, return_inverse=True)
    vertices[(vertices < 5).all(axis=1) & vertices.any(axis=1)] += 1  # Joined at the origin only.
    other = ball(7, (3, 3, 3))
    welded = sq.Surface(vertices, numbers.ravel()[mesh.triangles])
    assert values(welded, other) == approx(values(first, other), rel=5e-3)


def test_repeats_are_found_where_vertex_numbers_are_too_large_for_one_key():
    mesh = box((0, 0, 0), (9, 9, 9))
    unused = np.arange(3 * 70_000).reshape(-1, 3) + 100.0
    triangles = np.vstack([mesh.triangles, mesh.triangles[:2]]) + len(unused)
    padded = sq.Surface(np.vstack([unused, mesh.vertices]), triangles)
    assert padded.surface().area_mm2 == approx(6 * 81)


@pytest.mark.parametrize("store", [lambda mesh: mesh, unwelded, solids.inside_out])
@pytest.mark.parametrize("start", [(4, 0, 0), (4.3, 2.1, 0)])
def test_faces_of_overlapping_shells_that_share_a_plane_count_once(start, store):
    motion = solids.rigid_motion(np.random.default_rng(0))
    shells = box((0, 0, 0), (9, 9, 9)), box(start, np.add(start, (10, 9, 9)))
    union = solids.surface_of(solids.manifold_of(shells[0]) + solids.manifold_of(shells[1]))
    mesh, union, other = store(joined(*shells).moved(motion)), union.moved(motion), ball(11)
    assert mesh.surface().area_mm2 == approx(union.area_mm2, rel=1e-4)
    assert values(mesh, other) == approx(values(union, other), rel=5e-3, abs=5e-3)


def test_crossing_tubes_of_slivers_are_their_union_in_few_pieces():
    across = np.array([[0, 0, 1, -100], [0, 1, 0, 1], [-1, 0, 0, 100], [0, 0, 0, 1.0]])
    shells = solids.tube(5, 200), solids.tube(5, 200).moved(across)
    union = solids.surface_of(solids.manifold_of(shells[0]) + solids.manifold_of(shells[1]))
    mesh = joined(*shells)
    assert len(mesh.surface().triangles) < 200_000
    assert mesh.surface().area_mm2 == approx(union.area_mm2, rel=1e-5)
    assert solids.measured(union, mesh, metrics="distance")["hd_mm"] < 0.01


@pytest.mark.parametrize("seed", range(6))
def test_shells_still_touch_in_single_precision_far_from_the_origin(seed):
    motion = solids.shift(200, -300, 1500) @ solids.rigid_motion(np.random.default_rng(seed))
    mesh = joined(box((0, 0, 0), (10, 10, 10)), box((10, 2, 3), (15, 8, 7))).moved(motion)
    stored = mesh.with_vertices(mesh.vertices.astype(np.float32).astype(float))
    assert stored.surface().area_mm2 == approx(600 + 5 * 20, rel=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_boxes_that_share_planes_and_corners_have_the_area_of_their_union(seed):
    """As an STL file holds them: welding joins the shells, and the faces come in any order."""
    random = np.random.default_rng(seed)
    lows = random.integers(0, 2, (random.integers(2, 5), 3)) * 4 * (seed % 2)
    shells = [box(low, low + 5 * random.integers(1, 4, 3), random.integers(1, 3)) for low in lows]
    union = solids.surface_of(reduce(add, map(solids.manifold_of, shells)))
    mesh = joined(*shells).moved(solids.rigid_motion(random) if seed % 3 else np.eye(4))
    stored = sq.Surface.of_pieces(mesh.vertices[random.permutation(mesh.triangles)])
    assert stored.surface().area_mm2 == approx(union.area_mm2, rel=2e-4)
