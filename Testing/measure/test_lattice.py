"""Distances on the cells of one lattice, against those between the same surfaces as triangles."""

from unittest import mock

import numpy as np
import pytest
from pytest import approx
from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

import SegQualityLib as sq
from SegQualityLib.geometry.mask import mask_of
from SegQualityLib.geometry.mesh.polydata import to_polydata
from SegQualityLib.measure.distances import lattice
from SegQualityLib.measure.distances.nearest import signed_distances_mm
from SegQualityLib.runtime.threads import Workers
from Testing.support import solids

EXACT = "hd95_mm", "assd_mm", "masd_mm", "signed_mean_mm", "surface_dice_1mm", "surface_dice_2mm"
LARGEST = "hd_reference_mm", "hd_candidate_mm"


def any_lattice(random):
    """Turned, mirrored or not, with voxels of many shapes, and at times sheared."""
    affine = solids.rigid_motion(random) @ np.diag([*random.choice([0.5, 1, -1.3, 3], 3), 1])
    affine[:3, :3] += random.normal(0, 0.08, (3, 3)) * random.integers(2)
    return affine


def any_pair(random):
    """Clouds, noise with every case of a cell, or specks far from a cloud."""
    shape = tuple(random.integers(6, 30, 3))
    first, second = (array > 0 for array in solids.cloudy_pair(random, shape))
    kind = random.integers(3)
    if kind == 1:
        first = random.random(shape) < np.linspace(0, 0.7, shape[2])
    elif kind == 2:
        first, second = np.pad(first, (0, 25)), random.random(np.add(shape, 25)) < 0.001
    return first, second


def stored_otherwise(array, random):
    axes, flips = random.permutation(3), tuple(np.flatnonzero(random.integers(2, size=3)))
    stored = np.flip(array, flips).transpose(axes).copy()
    return np.flip(stored.transpose(np.argsort(axes)), flips)


def many_labels(random, kind=np.uint8):
    """Two maps of ragged blocks, in rows of any length, with a label that one of them lacks."""
    shape, values = tuple(random.permutation([9, 21, 75])), np.array([0, 0, 1, 2, 3, 4, 5, 250])
    coarse = random.choice(values * (np.iinfo(kind).max // 255), (4, 4, 4)).astype(kind)
    first = coarse[np.ix_(*(np.arange(n) * 4 // n for n in shape))]
    second = np.roll(first, random.integers(-2, 3, 3), (0, 1, 2))
    second[(random.random(shape) < 0.02) | (second == second.max())] = 0
    return first, second


def assert_as_on_triangles(*inputs, **keywords):
    ours = solids.measured(*inputs, **keywords)
    with mock.patch("SegQualityLib.measure.pair.on_one_lattice", return_value=None):
        meshed = solids.measured(*inputs, **keywords)
    assert [ours[name] for name in EXACT] == approx([meshed[name] for name in EXACT], abs=1e-6)
    assert [ours[name] for name in LARGEST] == approx([meshed[n] for n in LARGEST], abs=0.005)


@pytest.mark.parametrize("seed", range(24))
def test_cells_give_the_distances_of_their_triangles(seed):
    random = np.random.default_rng(seed)
    affine = any_lattice(random)
    assert_as_on_triangles(*(sq.Labelmap(array, affine) for array in any_pair(random)))


@pytest.mark.parametrize("seed", range(8))
def test_so_they_do_inside_a_ragged_limit(seed):
    random = np.random.default_rng(seed)
    affine, pair = any_lattice(random), any_pair(random)
    within = sq.Labelmap(random.random(pair[0].shape) < 0.7, affine)
    assert_as_on_triangles(*(sq.Labelmap(array, affine) for array in pair), within=within)


def test_so_they_do_from_the_middle_of_a_hollow_where_all_walls_are_as_near():
    radii = np.linalg.norm(np.indices((61, 61, 61)) - 30, axis=0)
    assert_as_on_triangles(radii < 1.5, radii > 28, spacing=(1, 1, 1))


def test_so_they_do_in_many_tasks_whatever_the_threads(monkeypatch):
    monkeypatch.setattr(lattice, "_BLOCKS_IN_TASK", 7)
    pair = solids.cloudy_pair(np.random.default_rng(0))
    assert_as_on_triangles(*pair, spacing=(1, 1, 2))
    one, three = (solids.measured(*pair, spacing=(1, 1, 2), threads=n) for n in (1, 3))
    assert one == three


@pytest.mark.parametrize("seed", range(6))
def test_how_voxels_lie_in_memory_changes_no_digit(seed):
    random = np.random.default_rng(seed)

    pair, spacing = any_pair(random), (0.5, 1, 2)
    expected = solids.measured(*pair, spacing=spacing)
    assert (
        solids.measured(*(stored_otherwise(a, random) for a in pair), spacing=spacing) == expected
    )


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
@pytest.mark.parametrize("seed", range(6))
def test_voxels_are_counted_as_numpy_counts_them_however_they_are_stored(seed, kind):
    random = np.random.default_rng(seed)
    first, second = many_labels(random, kind)
    stored = [stored_otherwise(array, random) for array in (first, second)]
    rows = sq.compare(*stored, spacing=(1, 1, 1), metrics="overlap").rows
    assert [int(row["segment"]) for row in rows] == np.unique(first[first > 0]).tolist()
    for row in rows:
        ours, theirs = (array == int(row["segment"]) for array in (first, second))
        counts = [ours.sum(), (ours > theirs).sum(), (ours < theirs).sum()]
        names = "reference_volume_mm3", "false_negative_mm3", "false_positive_mm3"
        assert [row[name] for name in names] == counts


@pytest.mark.parametrize("convention", ["surface", "deepmind", "medpy"])
@pytest.mark.parametrize("seed", range(3))
def test_pairs_in_one_batch_have_the_digits_that_they_have_alone(seed, convention):
    random = np.random.default_rng(seed)
    affine = any_lattice(random)
    maps = [sq.Labelmap(stored_otherwise(array, random), affine) for array in many_labels(random)]
    rows = sq.compare(*maps, convention=convention).rows
    alone = [sq.compare(*maps, convention=convention, segments=row["segment"]) for row in rows]
    assert len(rows) > 3 and str(list(rows)) == str([result.rows[0] for result in alone])


@pytest.mark.parametrize("seed", range(3))
def test_points_on_and_off_the_lattice_have_the_distances_that_vtk_finds(seed):
    random = np.random.default_rng(seed)
    affine = any_lattice(random)
    target, source = (mask_of(array, affine) for array in any_pair(random))
    mesh = source.surface()
    centres = random.integers(-5, 30, (200, 3)) @ affine[:3, :3].T + affine[:3, 3]
    points = np.vstack([mesh.vertices[:500], mesh.vertices[mesh.triangles[:500]].mean(1), centres])
    points = np.vstack([points, points + random.normal(0, 1e-3, points.shape)])
    oracle = vtkImplicitPolyDataDistance()
    oracle.SetInput(to_polydata(target.surface()))
    expected = np.abs([oracle.EvaluateFunction(point) for point in points])
    found, clear = signed_distances_mm(points, target, Workers()), expected > 1e-4
    assert abs(found) == approx(expected, abs=2e-5)
    assert ((found < 0) == target.surface().solid().contains(points, Workers()))[clear].all()
