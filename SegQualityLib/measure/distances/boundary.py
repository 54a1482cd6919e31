"""One side's boundary, ready for distances to be measured from it and to it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...geometry.limit import Limit
from ...geometry.mask import Mask
from ...geometry.shape import Shape
from ...geometry.surface import Surface, are_large
from ...kernels.cells import FLYING_EDGES
from ...kernels.mesh import tree
from ...runtime.threads import Workers
from .limited_cells import LimitedCells, limited_cells

_SAMPLE_MM = 2.0
_FEWEST_SAMPLES, _MOST_SAMPLES = 15_000, 1_000_000
"""A mesh is sampled every `_SAMPLE_MM`, unless its area would hold fewer or more such squares."""


@dataclass(frozen=True, eq=False)
class Boundary:
    tree: tree.BoxTree
    weights: np.ndarray
    """What each of the tree's triangles counts for."""
    apart: np.ndarray
    """The triangles that are not known to lie on the other boundary."""
    coincident: float
    """The weight of the rest."""
    contains: Callable[[np.ndarray], np.ndarray | None]
    closed_mesh: bool
    """Whether it is a mesh whose triangles are all that parts inside from outside."""
    detail_mm: float
    """The size of its voxels or edges, to which accuracies are scaled."""
    sample_mm: float = math.inf


def boundaries(
    shapes: tuple[Shape, Shape], limit: Limit | None, workers: Workers
) -> list[Boundary | None]:
    """Both sides' boundaries as triangles; None for one that has no area inside the limit."""

    def lattice(shape: Shape) -> LimitedCells | None:
        if isinstance(shape, Mask) and (limit is None or limit.follows(shape)):
            return limited_cells(shape, limit)
        return None

    both_sides = workers.only_if(are_large(shapes))
    lattices = both_sides.map(lattice, shapes)

    def boundary(side: int) -> Boundary | None:
        own, other, shape = lattices[side], lattices[1 - side], shapes[side]
        twins = other.cells.cases_on(own.cells) if own and other else None
        # A lattice's surface runs half a voxel past the limit, which is fair only if both do.
        if own and (twins is not None or not own.is_cut):
            return _of_lattice(own, twins)
        if isinstance(shape, Mask):
            cells = own.cells if own else shape.cells()
            return _of_mesh(cells.mesh(FLYING_EDGES)[0], limit, cells.contains, workers)
        whole = shape.surface()
        return _of_mesh(whole, limit, lambda points: whole.contains(points, workers), workers)

    return both_sides.map(boundary, (0, 1))


def _of_mesh(
    whole: Surface,
    limit: Limit | None,
    contains: Callable[[np.ndarray], np.ndarray | None],
    workers: Workers,
) -> Boundary | None:
    if not len(whole.triangles):
        return None
    surface = whole if limit is None else limit.clipped(whole)
    if not surface.area_mm2:
        return None
    closed = limit is None and whole.survey().closed
    mesh = surface.vertices, surface.triangles
    boxes, _, areas = tree.build(*mesh, surface.bounds(), workers=workers)
    detail_mm, sample_mm = whole.voxel_mm, math.inf
    if detail_mm is None:
        detail_mm = math.sqrt(2 * whole.area_mm2 / len(whole.triangles))
        side = math.sqrt(surface.area_mm2)
        sample_mm = max(side / _MOST_SAMPLES**0.5, min(_SAMPLE_MM, side / _FEWEST_SAMPLES**0.5))
    return Boundary(
        boxes, areas, np.arange(len(areas)), 0.0, contains, closed, detail_mm, sample_mm
    )


def _of_lattice(own: LimitedCells, twins: np.ndarray | None) -> Boundary | None:
    """`twins` has the other side's cases in these cells, if both lie on one lattice."""
    cells, grid = own.cells, own.cells.grid
    surface, owners = cells.mesh(FLYING_EDGES)
    if not len(owners):
        return None
    boxes, order, weights = tree.build(surface.vertices, surface.triangles, grid.bounds(), grid)
    owners = owners.take(order)
    if own.known is not None:
        weights *= own.eighths.take(owners) / 8
    # Where both sides have the same case in a cell, their boundaries coincide.
    same = cells.cases.take(owners) == (0 if twins is None else twins.take(owners))
    apart, detail_mm = np.flatnonzero(~same), float(grid.spacing_mm.min())
    coincident = float(weights.sum(where=same))
    return Boundary(boxes, weights, apart, coincident, cells.contains, False, detail_mm)
