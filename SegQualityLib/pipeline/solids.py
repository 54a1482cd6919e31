"""Measuring in 3D: one row for each pair of segments."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain

from ..columns import SEGMENT_COLUMNS, SURFACE, Column, Row
from ..geometry.mask import Mask
from ..geometry.segmentation import Pair
from ..measure.batches import batches_of, cost_of, is_counted
from ..measure.pair import SegmentPair
from ..metrics import Family, families
from ..options import Options
from ..results.notes import Note
from ..runtime.threads import Workers
from .progress import progress_by_cost

Outcome = tuple[Row, list[Note]]
Measure = Callable[[Pair, Options, Workers], Outcome]
_FEW_TRIANGLES = 10_000


def columns(options: Options) -> tuple[Column, ...]:
    modes = (family.solid for family in families(options.metrics) if family.solid)
    return (*SEGMENT_COLUMNS, *(c for mode in modes for c in mode.columns(options)), SURFACE)


def values_of(pair: SegmentPair, options: Options, chosen: list[Family]) -> Row:
    row: Row = {}
    for family in chosen:
        if family.label_maps_only and not all(isinstance(s, Mask) for s in pair.shapes if s):
            titles = (
                ", ".join(c.title for c in family.solid.columns(options)) if family.solid else ""
            )
            pair.note("needs_label_maps", f"only label maps have these measures: {titles}")
        elif family.solid:
            row |= family.solid.measure(pair, options)
    return row


def measure_pair(pair: Pair, options: Options, workers: Workers) -> Outcome:
    """One pair's row, and what the user should know about it."""
    options = options.for_segment(pair.name)
    return row_of(pair, SegmentPair(pair, options, workers), options)


def row_of(pair: Pair, prepared: SegmentPair, options: Options) -> Outcome:
    values = values_of(prepared, options, families(options.metrics))
    return pair.heading() | values | {"surface": options.surface}, prepared.notes


def measure_solids(
    pairs: list[Pair], options: Options, workers: Workers, measure: Measure
) -> tuple[list[Row], list[Note]]:
    costs = [cost_of(pair) for pair in pairs]
    order = sorted(range(len(pairs)), key=lambda index: -costs[index])  # No thread is left waiting.
    workers = workers.only_if(sum(costs) > _FEW_TRIANGLES or not all(map(is_counted, pairs)))
    may_share = measure is measure_pair and options.surface == "voxels"
    batches = batches_of(order, pairs, costs) if may_share else [[index] for index in order]

    def outcomes_of(batch: list[int]) -> list[Outcome]:
        own = [pairs[index] for index in batch]
        return _together(own, options, workers) if own[1:] else [measure(own[0], options, workers)]

    done = progress_by_cost(costs, workers)
    measured = workers.map(outcomes_of, batches, lambda batch: list(map(done, batch)))
    in_order = [found for _, found in sorted(zip(chain(*batches), chain(*measured), strict=True))]
    return [row for row, _ in in_order], [note for _, notes in in_order for note in notes]


def _together(pairs: list[Pair], options: Options, workers: Workers) -> list[Outcome]:
    own = [options.for_segment(pair.name) for pair in pairs]
    prepared = [SegmentPair(*both, workers) for both in zip(pairs, own, strict=True)]
    modes = [family.solid for family in families(options.metrics) if family.solid]
    finished = [mode.together and mode.together(prepared) for mode in modes]
    rest = zip(pairs, prepared, own, strict=True)
    return workers.only_if(not all(finished)).map(lambda each: row_of(*each), rest)
