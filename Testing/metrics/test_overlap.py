import math

import numpy as np
import pytest
from manifold3d import Manifold
from pytest import approx

import SegQualityLib as sq
from SegQualityLib.geometry.mesh.raygrid import RayGrid
from SegQualityLib.measure import volumes
from SegQualityLib.runtime.threads import Workers
from Testing.support import solids
from Testing.support.printed_method import printed_volumes
from Testing.support.solids import ball, box, exact_ratios, inside_out, joined, ratios, shift, tube


def overlap(reference, candidate, **options):
    return solids.measured(reference, candidate, metrics="overlap", **options)


def assert_ratios(row, expected):
    assert row["q_error"] <= 1e-4
    assert ratios(row) == approx(expected, abs=row["q_error"] + 1e-12)


def counted(reference, candidate):
    parts = [(reference & candidate), (candidate & ~reference), (reference & ~candidate)]
    return np.sum(parts, axis=(1, 2, 3)) / np.sum(reference | candidate)


@pytest.mark.parametrize("seed", range(4))
def test_one_grid_gives_the_voxel_count(seed):
    first, second = solids.cloudy_pair(np.random.default_rng(seed), labels=3)
    rows = sq.compare(first, second, spacing=(0.7, 1.1, 3), metrics="overlap").rows
    for label, row in enumerate(rows, 1):
        r, s = first == label, second == label
        assert ratios(row) == approx(counted(r, s), abs=1e-12)
        assert row["dice"] == approx(2 * np.sum(r & s) / (r.sum() + s.sum()), abs=1e-12)
        assert row["precision"] == approx(np.sum(r & s) / s.sum(), abs=1e-12)
        assert row["false_negative_mm3"] == approx(np.sum(r & ~s) * 0.7 * 1.1 * 3)
        assert row["q_error"] == 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("start", [0.5, 1.0], ids=["through diagonals", "through vertices"])
def test_rays_through_meshed_voxel_faces_give_the_voxel_count(seed, start):
    first, second = np.random.default_rng(seed).random((2, 9, 8, 7)) < 0.5
    meshes = [sq.Labelmap(array, np.eye(4)).masks()[1].solid() for array in (first, second)]
    bounds = np.array([[-start - 1, -start - 1, -1], [9, 9, 9]])
    sums = RayGrid.over(bounds, np.eye(3), (1, 1)).sweep(meshes, Workers()).sums
    expected = [np.sum(first & second), np.sum(first & ~second), np.sum(second & ~first), 0, 0]
    assert sums == approx(expected, rel=1e-12)


def test_rays_through_an_octahedrons_edges_and_tips_cross_once():
    octahedron = ball(1, segments=4)
    row = overlap(octahedron, octahedron.moved(shift(0, 0, 5)), cells=5)
    x, y = np.meshgrid(*[np.linspace(-0.8, 0.8, 5)] * 2)
    expected = np.sum(2 * (1 - abs(x) - abs(y)).clip(0)) * 0.4**2
    assert row["reference_volume_mm3"] == approx(expected, rel=1e-7)
    assert row["q"] == 0


def test_header_noise_leaves_two_grids_one():
    first, second = solids.cloudy_pair(np.random.default_rng(0))
    noisy = shift(2e-3, -1e-3, 0) @ np.diag([1.0001, 1, 0.9999, 1])
    row = solids.measured(sq.Labelmap(first, np.eye(4)), sq.Labelmap(second, noisy))
    clean = solids.measured(sq.Labelmap(first, np.eye(4)), sq.Labelmap(second, np.eye(4)))
    assert row == clean


def test_two_grids_are_compared_without_resampling():
    random = np.random.default_rng(1)
    coarse, fine = (
        solids.cloudy_pair(random, (8, 9, 7))[0],
        solids.cloudy_pair(random, (16, 18, 21))[0],
    )
    fine_affine = np.diag([0.5, 0.5, 1 / 3, 1]) @ shift(-0.5, -0.5, -1)
    row = overlap(sq.Labelmap(coarse, np.eye(4)), sq.Labelmap(fine, fine_affine))
    assert_ratios(row, counted(np.kron(coarse, np.ones((2, 2, 3))) > 0, fine > 0))


def random_solid(random):
    kind = random.integers(5)
    if kind == 0:
        return box((0, 0, 0), random.uniform(2, 20, 3))
    if kind == 1:
        return tube(random.uniform(0.5, 6), random.uniform(10, 40), random.integers(3, 24))
    if kind == 2:
        return ball(random.uniform(4, 12), segments=4 * random.integers(1, 12))
    return solids.blob(random, random.uniform(5, 12))


def random_pair(seed):
    random = np.random.default_rng(seed)
    reference = random_solid(random)
    if seed % 2:  # A near copy, as a good segmentation is.
        nudge = np.eye(4) + np.pad(random.normal(0, 0.03, (3, 4)), ((0, 1), (0, 0)))
        return reference, reference.moved(nudge)
    return reference, random_solid(random).moved(solids.rigid_motion(random))


def boxes(seed, fine=True):
    """A box and a near copy. Their long straight edges can fall in step with rays."""
    random = np.random.default_rng(seed)
    size, cuts = random.uniform(1, 30, 3), int(random.integers(30, 70))
    box = solids.box((0, 0, 0), size, cuts if fine else 1)
    nudge = np.eye(4) + np.pad(random.normal(0, 0.05, (3, 4)), ((0, 1), (0, 0)))
    motion = solids.rigid_motion(random)
    return box.moved(motion), box.moved(motion @ nudge)


@pytest.mark.parametrize("seed", [24, 104, 126, 178, 331, 425])
def test_q_error_holds_where_a_face_runs_nearly_along_the_rays(seed):
    pair = boxes(seed)
    assert_ratios(overlap(*pair), exact_ratios(*pair))


@pytest.mark.parametrize("seed", [331, 1920, 2800, 4263, 4283, 6491])
def test_q_error_holds_where_an_edge_runs_in_step_with_the_rays(seed):
    pair = boxes(seed, fine=False)
    assert_ratios(overlap(*pair), exact_ratios(*pair))


def test_q_error_bounds_the_true_error_of_random_pairs():
    errors, bounds = [], []
    for seed in range(100):
        pair = random_pair(seed)
        row = overlap(*pair)
        assert ratios(row).sum() == approx(1, abs=1e-14) and ratios(row).min() >= 0
        errors.append(np.abs(ratios(row) - exact_ratios(*pair)).max())
        bounds.append(row["q_error"])
    assert max(errors) <= 1e-4 and max(bounds) <= 1e-4
    assert np.sum(np.array(errors) <= np.array(bounds) + 1e-12) >= 99


@pytest.mark.parametrize("seed", range(3))
def test_rough_surfaces_take_no_more_rays_than_their_area_calls_for(seed, monkeypatch):
    """Moved by half a voxel, two label maps still have an exact answer, on a finer lattice."""
    first, second = solids.cloudy_pair(np.random.default_rng(seed), (80, 80, 80))
    meshes = [
        sq.Labelmap(array, shift(move, 0, 0)).masks()[1].solid()
        for array, move in ((first, 0), (second, 0.5))
    ]
    grids, sweep = [], RayGrid.sweep
    monkeypatch.setattr(RayGrid, "sweep", lambda *all: grids.append(all[0]) or sweep(*all))
    parts = volumes.refined_parts(meshes, None, Workers())
    halves = [
        np.pad(array.repeat(2, axis=0), [ends, (0, 0), (0, 0)]) > 0
        for array, ends in ((first, (0, 1)), (second, (1, 0)))
    ]
    assert parts.shared / parts.union == approx(counted(*halves)[0], abs=parts.q_error)
    assert len(grids) <= 2 and parts.q_error <= 1e-4
    assert 1 / np.linalg.norm(grids[-1].frame[0, :3]) > 0.25  # The rays' own scatter asks for 0.2.


@pytest.mark.parametrize("seed", range(6))
def test_swapping_the_inputs_swaps_q_plus_and_q_minus(seed):
    first, second = random_pair(seed)
    assert ratios(overlap(first, second)) == approx(ratios(overlap(second, first))[[0, 2, 1]])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("reach", [5, 1e5])
def test_a_rigid_motion_of_both_stays_within_the_stated_error(seed, reach):
    pair, motion = random_pair(seed), solids.rigid_motion(np.random.default_rng(seed), reach)
    assert_ratios(overlap(*(mesh.moved(motion) for mesh in pair)), exact_ratios(*pair))


def test_coincident_faces_count_once():
    assert_ratios(
        overlap(box((0, 0, 0), (4, 2, 2)), box((1, 0, 0), (6, 2, 2), 3)), [3 / 6, 2 / 6, 1 / 6]
    )
    assert_ratios(overlap(box((0, 0, 0), (2, 2, 2)), box((0, 0, 0), (2, 2, 2), 7)), [1, 0, 0])


def test_nested_and_disjoint_shapes_are_exact():
    nested = overlap(ball(10), ball(5, (1, 2, 0)))
    assert ratios(nested) == approx([1 / 8, 0, 7 / 8], abs=1e-14)
    assert nested["q_error"] > 0  # A sliver could hide between the rays.
    apart = overlap(ball(10), ball(5, (100, 0, 0)))
    assert ratios(apart) == approx([0, 1 / 9, 8 / 9], abs=1e-14)
    assert apart["q_error"] == 0


HOLLOW = joined(ball(10), inside_out(ball(6, (1, 0, 0))))
PROBE = ball(7, (4, 3, 2))


def scrambled(surface, share):
    turn = np.random.default_rng(0).random((len(surface.triangles), 1)) < share
    return sq.Surface(
        surface.vertices, np.where(turn, surface.triangles[:, ::-1], surface.triangles)
    )


def cracked(surface):
    soup = solids.unwelded(surface)
    noise = np.random.default_rng(0).uniform(-5e-7, 5e-7, soup.vertices.shape)
    return soup.with_vertices(soup.vertices + noise)


@pytest.mark.parametrize(
    "damage",
    [
        lambda mesh: mesh,
        inside_out,
        solids.unwelded,
        cracked,
        lambda mesh: scrambled(mesh, 0.3),
        lambda mesh: solids.unwelded(scrambled(mesh, 0.7)),
        lambda mesh: sq.Surface(mesh.vertices, np.vstack([mesh.triangles, mesh.triangles[:3]])),
        lambda mesh: sq.Surface(mesh.vertices, np.vstack([mesh.triangles, [[0, 0, 5], [7, 7, 7]]])),
        lambda mesh: sq.Surface(np.vstack([mesh.vertices, [[1e6, 0, 0]]]), mesh.triangles),
    ],
    ids=[
        "clean",
        "inside-out",
        "unwelded",
        "cracked",
        "scrambled",
        "all",
        "duplicates",
        "degenerate",
        "unused",
    ],
)
def test_a_damaged_hollow_ball_is_still_hollow(damage):
    assert_ratios(overlap(damage(HOLLOW), PROBE), exact_ratios(HOLLOW, PROBE))


def test_an_island_in_a_cavity_is_solid_however_it_is_wound():
    island = ball(3, (1, 0, 0))
    expected = exact_ratios(joined(HOLLOW, island), PROBE)
    for wound in island, inside_out(island):
        assert_ratios(overlap(joined(HOLLOW, wound), PROBE), expected)


@pytest.mark.parametrize("centre", [(6, 0, 0), (1, 0, 0), (18, 0, 0)])
def test_overlapping_shells_are_their_union(centre):
    first, second = ball(10), ball(7, centre)
    union = solids.surface_of(solids.manifold_of(first) + solids.manifold_of(second))
    assert_ratios(overlap(joined(first, second), PROBE), exact_ratios(union, PROBE))
    if centre != (1, 0, 0):  # Wholly held, it would be a cavity.
        assert_ratios(overlap(joined(first, inside_out(second)), PROBE), exact_ratios(union, PROBE))
    alone = overlap(joined(first, second), joined(first, second))
    assert alone["reference_volume_mm3"] == approx(solids.manifold_of(union).volume(), rel=1e-4)


def without_ends(surface):
    heights = surface.vertices[surface.triangles, 2]
    return sq.Surface(surface.vertices, surface.triangles[np.ptp(heights, axis=1) > 0])


def test_an_open_vessel_is_capped_and_a_note_gives_the_area():
    vessel, other = tube(2, 40), tube(2.5, 30).moved(shift(1, 0, 15))
    result = sq.compare(without_ends(vessel), without_ends(other))
    assert_ratios(result.rows[0], exact_ratios(vessel, other))
    caps = 2 * 16 * 2**2 * math.sin(math.pi / 16)
    assert any("reference is open" in note and f"{caps:.4g} mm²" in note for note in result.notes)


def test_an_open_pipe_keeps_its_lumen():
    pipe = joined(without_ends(tube(3, 60)), inside_out(without_ends(tube(2, 60))))
    assert overlap(tube(3, 60), pipe)["q"] == approx(1 - 4 / 9, abs=1e-4)


def test_a_sheet_has_distances_but_no_volumes():
    sheet = sq.Surface([[0, 0, 0], [9, 0, 0], [9, 9, 0], [0, 9, 0]], [[0, 1, 2], [0, 2, 3]])
    result = sq.compare(sheet, sheet.moved(shift(0, 0, 2)))
    assert math.isnan(result.rows[0]["q"]) and math.isnan(result.rows[0]["signed_mean_mm"])
    assert result.rows[0]["assd_mm"] == approx(2)
    assert any("too open" in note for note in result.notes)


def test_specks_far_apart_are_resolved():
    places = [(0, 0, 0), (300, 0, 0), (0, 300, 20), (170, 170, 170)]
    first = joined(*(ball(0.5, place, 12) for place in places))
    second = first.moved(shift(0.2, 0.1, 0))
    assert_ratios(overlap(first, second), exact_ratios(first, second))


def test_thin_vessels_are_resolved():
    ring = solids.surface_of(Manifold.sphere(0.3, 16).translate((60, 0, 0)).slice(0).revolve(200))
    other = ring.moved(shift(0.1, 0, 0.2))
    assert_ratios(overlap(ring, other), exact_ratios(ring, other))


@pytest.mark.parametrize("cells", [7, 30, 60])
@pytest.mark.parametrize("seed", [0, 3, 4])
def test_cells_gives_what_the_printed_method_gives(seed, cells):
    motion = solids.rigid_motion(np.random.default_rng(seed))
    pair = [mesh.moved(motion) for mesh in random_pair(seed)]
    shared, reference_only, candidate_only = printed_volumes(*pair, cells)
    row = overlap(*pair, cells=cells)
    assert row["false_negative_mm3"] == approx(reference_only, rel=1e-5, abs=1e-5)
    assert row["false_positive_mm3"] == approx(candidate_only, rel=1e-5, abs=1e-5)
    assert row["reference_volume_mm3"] == approx(shared + reference_only, rel=1e-5)


def test_overlapping_shells_need_no_note():
    assert not sq.compare(joined(ball(5), PROBE), PROBE).notes
    assert not sq.compare(HOLLOW, PROBE).notes


def test_a_mesh_with_each_face_in_both_windings_is_its_solid():
    both = sq.Surface(PROBE.vertices, np.vstack([PROBE.triangles, PROBE.triangles[:, ::-1]]))
    for mesh in both, joined(PROBE, inside_out(PROBE)):
        assert_ratios(overlap(mesh, ball(9)), exact_ratios(PROBE, ball(9)))
    assert math.isnan(overlap(sq.Surface(np.eye(3), [[0, 1, 2], [2, 1, 0]]), PROBE)["q"])


def test_the_volume_difference_is_signed_and_relative_to_the_reference():
    reference, candidate = np.zeros((2, 4, 4, 10), np.uint8)
    reference[0, 0, :8], candidate[0, 0, 3:9], reference[1, 1, 0], candidate[2, 2, 0] = 1, 1, 2, 3
    maps = (sq.Labelmap(array, np.eye(4)) for array in (reference, candidate))
    rows = sq.compare(*maps, segments=[1, 2, 3, 4]).rows
    np.testing.assert_equal(
        [r["volume_difference_percent"] for r in rows], [-25, -100, np.inf, np.nan]
    )
