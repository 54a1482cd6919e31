"""One side's boundary, ready for distances to be measured from it and to it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..kernels import cells, tree
from ..shapes.grid import Grid
from ..shapes.mask import Cells, Mask
from ..shapes.region import Region
from ..shapes.shape import Shape
from ..workers import Workers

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
    contains: Callable[[np.ndarray], np.ndarray | None]
    detail_mm: float
    """The size of its voxels or edges, to which accuracies are scaled."""
    sample_mm: float = math.inf


def boundaries(
    shapes: tuple[Shape, Shape], region: Region | None, workers: Workers
) -> list[Boundary | None]:
    """Both sides' boundaries; None for one that has no area, at least inside the region."""
    lattices = workers.map(lambda shape: _cells_of(shape, region), shapes)

    def boundary(side: int) -> Boundary | None:
        own, other = lattices[side], lattices[1 - side]
        if own is None:
            return _of_mesh(shapes[side], region, workers)
        return _of_cells(*own, other[0] if other else None)

    return workers.map(boundary, (0, 1))


def _of_mesh(shape: Shape, region: Region | None, workers: Workers) -> Boundary | None:
    whole = shape.surface()
    surface = whole if region is None else region.clipped(whole)
    if not surface.area_mm2:
        return None
    boxes, _, areas = tree.build(surface.vertices, surface.triangles, surface.bounds())
    detail_mm, sample_mm = whole.voxel_mm, math.inf
    if detail_mm is None:
        detail_mm = math.sqrt(2 * whole.area_mm2 / len(whole.triangles))
        side = math.sqrt(surface.area_mm2)
        sample_mm = max(side / _MOST_SAMPLES**0.5, min(_SAMPLE_MM, side / _FEWEST_SAMPLES**0.5))
    return Boundary(
        boxes,
        areas,
        np.arange(len(areas)),
        lambda points: whole.contains(points, workers),
        detail_mm,
        sample_mm,
    )


def _of_cells(own: Cells, known: np.ndarray | None, other: Cells | None) -> Boundary | None:
    surface, owners = own.mesh(cells.FLYING_EDGES)
    if not len(owners):
        return None
    boxes, order, areas = tree.build(surface.vertices, surface.triangles, own.grid.bounds())
    owners = owners.take(order)
    if known is not None:
        areas *= _SHARE_KNOWN[known.take(owners)]
    # A cell's triangles follow from its case, so where both sides have one case they coincide.
    twins = None if other is None else other.cases_on(own)
    apart = (
        np.arange(len(owners))
        if twins is None
        else np.flatnonzero(twins.take(owners) != own.cases.take(owners))
    )
    return Boundary(boxes, areas, apart, own.contains, float(own.grid.spacing_mm.min()))


def _cells_of(shape: Shape, region: Region | None) -> tuple[Cells, np.ndarray | None] | None:
    """A mask's cells and, under a region, which corners of each lie inside it."""
    if not isinstance(shape, Mask):
        return None
    own = shape.cells()
    if region is None:
        return own, None
    depth, height, width = own.cases.shape
    inside = region.on_grid(Grid((width, height + 1, depth + 1), own.affine))
    known = cells.cases_of(np.ascontiguousarray(inside.T))
    return replace(own, cases=_continued_cases()[known, own.cases]), known


_SHARE_KNOWN = np.array([known.bit_count() / 8 for known in range(256)])


@cache
def _continued_cases() -> np.ndarray:
    """For [known corners, case], the case with each other corner copied from the nearest known.

    The surface then runs straight through the region's boundary instead of closing along it, and
    nothing outside the region has any effect.
    """
    table, cases = np.zeros((256, 256), np.uint8), np.arange(256, dtype=np.uint8)
    for known in range(1, 256):
        for corner in range(8):
            sources = [other for other in range(8) if known >> other & 1]
            source = sources[np.argmin([(other ^ corner).bit_count() for other in sources])]
            table[known] |= (cases >> source & 1) << corner
    return table
