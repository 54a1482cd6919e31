"""Betti numbers, clDice and breaks, against geometry, SciPy and scikit-image."""

import math
from itertools import permutations

import numpy as np
import pytest
import SimpleITK as sitk
from manifold3d import CrossSection, Manifold
from scipy import ndimage

import SegQualityLib as sq
from SegQualityLib.geometry.contours import contours_of
from SegQualityLib.geometry.segmentation import Pair, Segment, Segmentation, Source
from SegQualityLib.measure.pair import SegmentPair
from SegQualityLib.measure.topology.breaks import centreline
from SegQualityLib.runtime.threads import Workers
from Testing.support import peers, solids
from Testing.support.real_data import REAL_PAIRS
from Testing.support.vessels import BRIDGE, TREE, tubes

X, Y, Z = np.indices((41, 41, 41)) - 20
RADII = np.sqrt(X**2 + Y**2 + Z**2)
TORUS = (np.hypot(X, Y) - 13) ** 2 + Z**2 < 10


def compared(reference, candidate, **options):
    inputs = (
        sq.Labelmap(np.atleast_3d(side), np.eye(4)) if isinstance(side, np.ndarray) else side
        for side in (reference, candidate)
    )
    return sq.compare(*inputs, metrics="topology", **options)


def betti(row, side):
    return tuple(row[name] for n in range(3) if (name := f"betti{n}_{side}") in row)


def place(row):
    return [row[f"{axis}_mm"] for axis in "ras"]


def kinds(result):
    return [note.kind for note in result.notes]


def torus_mesh():
    return solids.surface_of(Manifold.revolve(CrossSection.circle(3, 24).translate((13, 0)), 48))


def test_a_torus_has_a_loop_and_a_hollow_ball_a_cavity():
    row = compared(TORUS, (RADII < 15) & (RADII > 8)).rows[0]
    assert (betti(row, "reference"), betti(row, "candidate")) == ((1, 1, 0), (1, 0, 1))
    assert betti(row, "error") == (0, 1, 1)
    assert row["topology_lattice"] == "shared, 1 x 1 x 1 mm"


@pytest.mark.parametrize("form", [lambda mesh: mesh, solids.unwelded, solids.inside_out])
def test_a_mesh_has_the_betti_numbers_of_its_surface(form):
    # The walls are far thinner than the lattice, which would be full of holes.
    hollow = solids.surface_of(Manifold.sphere(5, 32) - Manifold.sphere(4.99, 32))
    result = compared(form(torus_mesh()), form(solids.joined(hollow, solids.ball(1, (9, 0, 0)))))
    (row,) = result.rows
    assert (betti(row, "reference"), betti(row, "candidate")) == ((1, 1, 0), (2, 0, 1))
    assert row["topology_lattice"] == "RAS, 0.25 x 0.25 x 0.25 mm"


def test_shells_that_overlap_are_counted_as_their_union():
    bar = solids.box((-13, -1, -1), (13, 1, 1))
    result = compared(torus_mesh(), solids.joined(torus_mesh(), bar))
    assert betti(result.rows[0], "candidate") == (1, 2, 0)
    assert "betti_on_lattice" in kinds(result)
    (join,) = result.breaks
    assert (join["kind"], join["separates"]) == ("join", False)
    assert place(join) == pytest.approx([0, 0, 0], abs=0.5)


@pytest.mark.parametrize(
    ("hollow", "numbers"), [((), (1, 0, 0)), ((2, 3), (1, 0, 1)), (range(6), (1, 1, 0))]
)
def test_contours_have_the_betti_numbers_of_their_slabs(hollow, numbers):
    # Drawn rings are jagged, which leaves specks in the skin that distances use.
    random, turns = np.random.default_rng(0), np.exp(2j * np.pi * np.arange(200) / 200)
    rings = [
        np.column_stack([points.real, points.imag, np.full(200, 3.0 * plane)])
        for plane in range(6)
        for radius in (30, 10)[: 1 + (plane in hollow)]
        for points in [turns * radius * random.uniform(0.98, 1.02, 200)]
    ]
    shape = Segmentation(Source("rings"), (Segment("organ", contours_of(rings)),))
    assert betti(compared(shape, shape).rows[0], "reference") == numbers


def test_a_planning_systems_organs_are_each_one_piece(data):
    path = data / "slicerrt_prostate/EclipseProstate_Structures.seg.vtm"
    rows = compared(path, path, segments=["Bladder", "Rectum"]).rows
    assert [betti(row, "reference") for row in rows] == [(1, 0, 0)] * 2


def test_a_cut_tree_lists_each_break_with_the_voxels_that_it_lacks():
    cut = tubes(TREE)
    cut[:, :, 10:14] = cut[30:, :, 44:46] = 0
    result = compared(tubes(TREE), cut)
    assert betti(result.rows[0], "candidate") == (3, 0, 0)
    trunk, branch = result.breaks
    assert [(r["kind"], r["number"], r["separates"]) for r in result.breaks] == [
        ("break", 1, True),
        ("break", 2, True),
    ]
    assert place(trunk) == pytest.approx([24, 10, 11.5], abs=0.5)
    assert place(branch) == pytest.approx([33.7, 10, 44.5], abs=1)
    assert trunk["length_mm"] == 4
    assert result.breaks.pair_of(0).reference.shape.count == tubes(TREE)[:, :, 10:14].sum()


def test_cl_dice_ranks_where_topology_is_the_only_family():
    speck, stump = tubes(TREE), tubes(TREE[:1])
    speck[0, 0, 0] = True
    ranking = sq.rank(tubes(TREE), {"stump": stump, "speck": speck}, spacing=1, metrics="topology")
    assert [row["candidate"] for row in ranking.rows] == ["speck", "stump"]


def test_a_bridge_is_a_join_that_closes_a_loop():
    result = compared(tubes(TREE), tubes([*TREE, BRIDGE]))
    (join,) = result.breaks
    assert (join["kind"], join["separates"], result.rows[0]["betti1_error"]) == ("join", False, 1)
    assert place(join) == pytest.approx([24, 10, 48], abs=1)
    assert result.breaks.pair_of(0).reference is None


def test_a_short_branch_or_a_thin_copy_beside_the_centreline_is_no_break():
    assert compared(tubes(TREE), tubes(TREE) & (np.arange(64) < 45)).breaks == []
    whole = tubes([((9, 10, 5), (9, 10, 55))], 4)
    grooved = whole.copy()
    grooved[:11, :, 25:35] = 0
    result = compared(whole, grooved)
    assert result.rows[0]["centreline_recall"] < 0.85
    assert result.breaks == []


def test_the_centreline_is_recalled_by_length_and_not_by_voxel():
    lines = np.zeros((30, 5, 30), bool)
    lines[5:16, 1, 1] = lines[1, 3, 5:16] = True
    candidate = lines & (np.arange(5) == 1)[:, None]
    maps = (sq.Labelmap(array, np.diag([1, 1, 3, 1])) for array in (lines, candidate))
    row = compared(*maps).rows[0]
    assert (row["centreline_recall"], row["cl_dice"]) == pytest.approx((10 / 40, 2 / 3))


def test_a_bar_that_the_usual_thinning_erases_still_scores():
    bar = np.zeros((6, 6, 30), bool)
    bar[1:5, 1:5, 1:29] = True
    result = compared(bar, bar)
    assert (result.rows[0]["cl_dice"], result.rows[0]["centreline_recall"]) == (1, 1)
    assert "empty_skeleton" in kinds(result)


def test_a_missed_or_spurious_bar_scores_nothing_and_needs_no_note_on_its_skeleton():
    bar = np.pad(np.ones((4, 4, 28), np.uint8), 1)
    result = compared(bar, 2 * bar)
    missed, spurious = result.rows
    assert (missed["cl_dice"], missed["centreline_recall"], spurious["cl_dice"]) == (0, 0, 0)
    assert (betti(missed, "reference"), betti(spurious, "candidate")) == ((1, 0, 0), (1, 0, 0))
    assert "empty_skeleton" not in kinds(result)


def test_polylines_run_from_ends_to_forks_and_round_rings():
    def lines_of(array):
        pair = compared(array, array).pairs[0]
        return centreline(SegmentPair(pair, sq.Options(), Workers()))

    lengths = [
        np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines_of(tubes(TREE))
    ]
    assert sorted(lengths) == pytest.approx([math.dist(*ends) for ends in TREE], rel=0.15)
    (ring,) = lines_of(TORUS)
    assert ring[0].tolist() == ring[-1].tolist()
    assert np.linalg.norm(ring - 20, axis=1) == pytest.approx(13, abs=1)
    assert centreline(SegmentPair(Pair(Segment("1", None), None), sq.Options(), Workers())) == []


def clouds(seed, shape):
    noise = np.random.default_rng(seed).normal(size=(2, *shape))
    blur = (0, 0.7, 1.5)[seed % 3]
    return [ndimage.gaussian_filter(n, blur) > 0 for n in (noise[0], noise[0] + noise[1] / 2)]


@pytest.mark.parametrize("shape", [(17, 21, 13), (45, 70)])
@pytest.mark.parametrize("seed", range(6))
def test_random_shapes_have_scikit_images_values(seed, shape):
    masks = clouds(seed, shape)
    theirs = peers.topology(*masks)
    row = compared(*masks).rows[0]
    assert {name: row[name] for name in theirs} == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_storage_order_changes_nothing(order):
    masks = clouds(2, (17, 21, 13))
    affine = np.eye(4)[:, [*order, 3]] @ np.diag([-1, 1, -1, 1])
    stored = (sq.Labelmap(m.transpose(order)[::-1, :, ::-1].copy(), affine) for m in masks)
    assert compared(*stored).rows == compared(*masks).rows


@pytest.mark.parametrize("plane", ["sagittal", "coronal", "axial"])
def test_each_slice_is_thinned_in_ras_order_and_a_segment_sums_them(plane):
    masks, axis = clouds(1, (14, 15, 16)), ["sagittal", "coronal", "axial"].index(plane)
    maps = (sq.Labelmap(mask, np.eye(4)) for mask in masks)
    result = sq.compare_slices(*maps, metrics="topology", plane=plane)
    for row in result.rows:
        theirs = peers.topology(*(mask.take(row["slice"], axis) for mask in masks))
        assert {name: row[name] for name in theirs} == pytest.approx(theirs)
    assert result.summary[0]["betti0_error"] == sum(row["betti0_error"] for row in result.rows)


def test_a_cut_ring_in_an_image_is_a_break_in_a_loop():
    result = compared(TORUS[:, :, 20], (TORUS & ((abs(Y) > 1) | (X < 0)))[:, :, 20])
    assert (betti(result.rows[0], "reference"), betti(result.rows[0], "error")) == ((1, 1), (0, 1))
    (row,) = result.breaks
    assert not row["separates"]
    assert place(row) == pytest.approx([33, 20, 0], abs=1)


def test_another_lattice_is_taken_to_the_references_and_recorded():
    fine = TORUS.repeat(2, 0).repeat(2, 1)
    affine = np.diag([0.5, 0.5, 1, 1])
    affine[:2, 3] = -0.25
    cut = TORUS & (abs(Y) > 1)
    row, same = compared(cut, sq.Labelmap(fine, affine)).rows[0], compared(cut, TORUS).rows[0]
    assert row == same | {"topology_lattice": "reference, 1 x 1 x 1 mm"}


def test_the_limit_cuts_a_torus_open():
    for torus, middle in (TORUS, 20), (torus_mesh(), 0):
        row = compared(torus, torus, within=(middle + 0.2, -99, -99, 99, 99, 99)).rows[0]
        assert betti(row, "reference") == (1, 0, 0)


def test_an_open_sheet_has_no_topology_and_a_note():
    result = compared(torus_mesh(), sq.Surface([[0, 0, 0], [9, 0, 0], [0, 9, 0]], [[0, 1, 2]]))
    assert result.rows[0]["betti0_error"] is None
    assert "no_topology" in kinds(result)


def test_real_organs_have_scikit_images_values(data):
    images = [sitk.ReadImage(data / path) for path in REAL_PAIRS["ct_many_labels"]]
    masks = peers.cropped_masks(*(sitk.DICOMOrient(image, "RAS") for image in images))
    rows = {row["segment"]: row for row in compared(*images).rows}
    for label, pair in masks.items():
        theirs = peers.topology(*(mask.T for mask in pair))
        assert {name: rows[str(label)][name] for name in theirs} == pytest.approx(theirs)


def test_a_carotid_cut_in_two_has_its_break_there(data):
    atlas = sitk.ReadImage(data / "carotid_atlas/labels.nrrd") == 101
    array = sitk.GetArrayFromImage(atlas)
    k = int(np.median(np.nonzero(array)[0]))
    lost = np.argwhere(array[k : k + 3]).mean(axis=0) + np.array([k, 0, 0])
    array[k : k + 3] = 0
    cut = sitk.GetImageFromArray(array)
    cut.CopyInformation(atlas)
    (row,) = compared(atlas, cut).breaks
    lps = atlas.TransformContinuousIndexToPhysicalPoint(lost[::-1].tolist())
    assert (row["kind"], row["separates"]) == ("break", True)
    assert math.dist(place(row), np.multiply(lps, (-1, -1, 1))) < 1.5
