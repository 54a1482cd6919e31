"""Distances between two masks on one lattice, measured on their cells."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...geometry.limit import Limit
from ...geometry.mask import MARGIN, Mask, OnLattice, stored_cells
from ...kernels.cells import FLYING_EDGES
from ...kernels.lattice import blocks
from ...kernels.lattice.sweep import OUTCOME_SIZE, WORK, sweep
from ...kernels.lattice.tables import LOOSE_SURFACE, SURFACE, Pattern, tables_for
from ...runtime.exceptions import InputError
from ...runtime.threads import Workers
from .conventions import Convention
from .directed import Directed, accuracies_mm
from .limited_cells import limited_cells
from .samples import Samples, first_of_largest

Offset = tuple[int, ...]
_BLOCKS_IN_TASK = 1024
_BLOCKS_IN_CALL = 128
"""Calls so short let threads end together."""
_WHOLE = np.empty(0, np.uint8)


@dataclass(frozen=True, eq=False)
class CellBoundaries:
    """The boundaries of masks whose lattices have the same axes."""

    masks: Sequence[Mask]
    tables: np.ndarray
    index: blocks.Index
    eighths: np.ndarray
    """For how much each cell counts; empty if all count whole."""

    def chosen(self, numbers: Sequence[int]) -> CellBoundaries:
        """Those boundaries, in that order."""
        keys, boxes, trees, *rest = self.index
        index = blocks.Index(keys, boxes.take(numbers), trees.take(numbers), *rest)
        return CellBoundaries([self.masks[n] for n in numbers], self.tables, index, self.eighths)


def on_one_lattice(
    pair: OnLattice | None, limit: Limit | None, convention: Convention, sample_mm: float | None
) -> OnLattice | None:
    """The pair, if its distances can be measured on cells; None if both sides must be meshed."""
    if convention.pattern is not SURFACE:
        if pair:
            return pair
        raise InputError(
            "Other tools' conventions are defined only for two label maps on one grid, measured "
            'as voxels. Use convention="surface" for these inputs.'
        )
    if not pair or (sample_mm is not None and sample_mm < _longest_edge_mm(pair.first)):
        return None
    return pair if limit is None or all(map(limit.follows, pair[:2])) else None


def _longest_edge_mm(mask: Mask) -> float:
    """What no edge of its triangles exceeds, so that no longer `sample_mm` cuts any."""
    places = FLYING_EDGES.places @ mask.affine[:3, :3].T
    return float(np.linalg.norm(places[:, None] - places, axis=2).max())


def whole_boundaries(masks: Sequence[Mask], pattern: Pattern) -> CellBoundaries:
    found = _indexed(masks, stored_cells(masks), pattern, _WHOLE)
    assert found  # No mask is empty.
    return found


def cell_boundary(mask: Mask, limit: Limit | None, convention: Convention) -> CellBoundaries | None:
    """None if the mask has no boundary inside the limit."""
    pattern = convention.pattern
    own = limited_cells(mask, limit)
    if convention.keys:
        keys = blocks.keys_of(convention.keys(own.cells.cases, own.known))
        return _indexed([mask], keys, pattern, _WHOLE)
    pattern = LOOSE_SURFACE if pattern is SURFACE else pattern
    return _indexed([mask], blocks.keys_of(own.cells.cases), pattern, own.eighths.reshape(-1))


def _indexed(
    masks: Sequence[Mask], keys: blocks.Keys, pattern: Pattern, eighths: np.ndarray
) -> CellBoundaries | None:
    tables = tables_for(masks[0].grid.axes, pattern)
    index = blocks.index(keys, tables)
    return CellBoundaries(masks, tables, index, eighths) if index else None


def both_ways_on_cells(
    first: CellBoundaries, second: CellBoundaries, offsets: Sequence[Offset], workers: Workers
) -> list[tuple[Directed, ...]]:
    """Both ways of each pair. `offsets` has where the second's first voxel lies in the first."""
    ways = _Sweep(first, second, _reversed(offsets)), _Sweep(second, first, offsets)
    return _both_ways(ways, workers)


def both_ways_whole(
    pairs: Sequence[OnLattice], pattern: Pattern, workers: Workers
) -> list[tuple[Directed, ...]]:
    """Both ways of each pair, without a limit. All masks must have the same axes."""
    firsts, seconds, offsets = zip(*pairs, strict=True)
    if not workers.alone:
        ours, theirs = workers.map(lambda side: whole_boundaries(side, pattern), (firsts, seconds))
        return both_ways_on_cells(ours, theirs, offsets, workers)
    # One index and one sweep make half the calls, which are most of a small pair's time.
    sources, count = whole_boundaries(firsts + seconds, pattern), len(pairs)
    targets = sources.chosen([*range(count, 2 * count), *range(count)])
    return _both_ways([_Sweep(sources, targets, [*_reversed(offsets), *offsets])], workers)


def _reversed(offsets: Sequence[Offset]) -> list[Offset]:
    return [(-i, -j, -k) for i, j, k in offsets]


def _both_ways(sweeps: Sequence[_Sweep], workers: Workers) -> list[tuple[Directed, ...]]:
    """`sweeps` hold each pair's way there, and then each pair's way back."""
    least = _BLOCKS_IN_TASK if workers.alone else _BLOCKS_IN_CALL
    calls = [call for sweep in sweeps for call in sweep.calls(least)]
    workers.map(lambda call: call[1](), sorted(calls, key=lambda call: -call[0]))
    ways = [way for sweep in sweeps for way in sweep.directed()]
    return list(zip(ways[: len(ways) // 2], ways[len(ways) // 2 :], strict=True))


class _Sweep:
    """The distances from each source to its target, in tasks that depend on that pair alone."""

    def __init__(
        self, sources: CellBoundaries, targets: CellBoundaries, offsets: Sequence[Offset]
    ) -> None:
        self._sources, self._targets = sources, targets
        self._accuracy = accuracies_mm(min(targets.masks[0].grid.spacing_mm.tolist()))
        trees = sources.index.trees
        spans = zip(trees["first"].tolist(), trees["end"].tolist(), offsets, strict=True)
        self._tasks = [
            (pair, start, min(start + _BLOCKS_IN_TASK, end), *offset)
            for pair, (first, end, offset) in enumerate(spans)
            for start in range(first, end, _BLOCKS_IN_TASK)
        ]
        # Only what is written takes memory, so there is room for every triangle's own sample.
        self._samples = np.empty((2, sources.index.blocks["triangles"][-1]))
        self._outcomes = np.empty((len(self._tasks), OUTCOME_SIZE))

    def calls(self, least: int) -> Iterator[tuple[int, Callable[[], None]]]:
        """What must be called, each with its number of blocks. Small tasks share a call."""
        first = size = 0
        for end, (_, start, stop, *_) in enumerate(self._tasks, 1):
            size += stop - start
            if size >= least or end == len(self._tasks):
                yield size, partial(self._measure, slice(first, end))
                first, size = end, 0

    def _measure(self, span: slice) -> None:
        sources, tasks = self._sources, np.array(self._tasks[span], np.int64)
        both = sources.tables, sources.index, self._targets.index, sources.eighths
        sweep(*both, self._accuracy, tasks, self._samples, self._outcomes[span], np.empty(1, WORK))

    def directed(self) -> Iterator[Directed]:
        by_pair: list[list[list[float]]] = [[] for _ in self._targets.masks]
        for task, outcome in zip(self._tasks, self._outcomes.tolist(), strict=True):
            by_pair[task[0]].append(outcome)
        return map(self._joined, self._targets.masks, by_pair)

    def _joined(self, target: Mask, outcomes: list[list[float]]) -> Directed:
        starts, stops, coincident, moments, largest, i, j, k = zip(*outcomes, strict=True)
        samples, first, end = self._samples, int(starts[0]), int(stops[0])
        for task in range(1, len(outcomes)):
            start, count = int(starts[task]), int(stops[task] - starts[task])
            for line in samples:
                line[end : end + count] = line[start : start + count]
            end += count
        measured = Samples(samples[0, first:end], samples[1, first:end], math.fsum(coincident))
        top = first_of_largest(largest)
        u, v, w = i[top] - MARGIN, j[top] - MARGIN, k[top] - MARGIN
        ras = [x * u + y * v + z * w + shift for x, y, z, shift in target.affine.tolist()[:3]]
        return Directed.of(measured, math.fsum(moments), (*ras, largest[top]), self._accuracy[0])
