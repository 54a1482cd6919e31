"""Distances between two masks on one lattice, measured on their cells."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.limit import Limit
from ...geometry.mask import MARGIN, Mask
from ...geometry.shape import Shape
from ...kernels.cells import FLYING_EDGES
from ...kernels.lattice import blocks
from ...kernels.lattice.sweep import WORK, sweep
from ...kernels.lattice.tables import LOOSE_SURFACE, SURFACE, tables_for
from ...runtime.exceptions import InputError
from ...runtime.threads import Workers
from .conventions import Convention
from .directed import Directed, accuracies_mm
from .limited_cells import limited_cells
from .samples import Samples, first_of_largest

_BLOCKS_IN_TASK = 1024
_WHOLE = np.empty((0, 0, 0), np.uint8)


@dataclass(frozen=True, eq=False)
class CellBoundary:
    mask: Mask
    tables: np.ndarray
    index: blocks.Blocks
    eighths: np.ndarray
    """For how much each cell counts; empty if all count whole."""


def on_one_lattice(
    shapes: Sequence[Shape | None],
    limit: Limit | None,
    convention: Convention,
    sample_mm: float | None,
) -> list[int] | None:
    """Where the second shape's first voxel lies in the first; None if both must be meshed."""
    first, second = shapes
    if isinstance(first, Mask) and isinstance(second, Mask):
        offset = first.grid.offset_of(second.grid)
        sampled = sample_mm is not None and sample_mm < _longest_edge_mm(first)
        fits = convention.pattern is not SURFACE or (
            not sampled and (limit is None or (limit.follows(first) and limit.follows(second)))
        )
        if offset is not None and fits:
            return offset.tolist()
    if convention.pattern is not SURFACE:
        raise InputError(
            "Other tools' conventions are defined only for two label maps on one grid, measured "
            'as voxels. Use convention="surface" for these inputs.'
        )
    return None


def _longest_edge_mm(mask: Mask) -> float:
    """What no edge of its triangles exceeds, so that no longer `sample_mm` cuts any."""
    places = FLYING_EDGES.places @ mask.affine[:3, :3].T
    return float(np.linalg.norm(places[:, None] - places, axis=2).max())


def cell_boundary(mask: Mask, limit: Limit | None, convention: Convention) -> CellBoundary | None:
    """None if the mask has no boundary inside the limit."""
    pattern, eighths = convention.pattern, _WHOLE
    if limit is None and convention.keys is None:
        keys = mask.stored_cells()
    else:
        own = limited_cells(mask, limit)
        cases = own.cells.cases
        if convention.keys:
            cases = convention.keys(cases, own.known)
        else:
            pattern, eighths = LOOSE_SURFACE if pattern is SURFACE else pattern, own.eighths
        keys = blocks.Keys(cases, cases.shape[::-1])
    tables = tables_for(mask.grid.axes, pattern)
    index = blocks.index(keys, tables)
    return CellBoundary(mask, tables, index, eighths) if index else None


def both_ways_on_cells(
    first: CellBoundary, second: CellBoundary, offset: Sequence[int], workers: Workers
) -> list[Directed]:
    """`offset` is where the second's first voxel lies in the first."""
    ways = (first, second, tuple(-steps for steps in offset)), (second, first, tuple(offset))
    return workers.map(lambda way: _directed(*way, workers), ways)


def _directed(
    source: CellBoundary, target: CellBoundary, offset: tuple[int, ...], workers: Workers
) -> Directed:
    tables, index, grid = target.tables, source.index, target.mask.grid
    accuracy = accuracies_mm(min(grid.spacing_mm.tolist()))
    # Only what is written takes memory, so there is room for every triangle's own sample.
    samples = np.empty((2, index.blocks["triangles"][-1]))

    def measure(*span: int) -> tuple:
        work = np.empty(1, WORK)
        return sweep(
            tables, index, target.index, offset, source.eighths, span, accuracy, samples, work
        )

    starts, stops, coincident, moments, largest, places = zip(
        *workers.map_spans(measure, len(index.blocks) - 1, _BLOCKS_IN_TASK), strict=True
    )
    count = stops[0]
    for start, stop in zip(starts[1:], stops[1:], strict=True):
        for line in samples:
            line[count : count + stop - start] = line[start:stop]
        count += stop - start
    top = first_of_largest(largest)
    i, j, k = (steps - MARGIN for steps in places[top])
    ras = [x * i + y * j + z * k + shift for x, y, z, shift in grid.affine.tolist()[:3]]
    measured = Samples(samples[0, :count], samples[1, :count], math.fsum(coincident))
    return Directed.of(measured, math.fsum(moments), (*ras, largest[top]), accuracy[0])
