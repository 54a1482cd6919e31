"""Every pair of several raters, and each rater and candidate against the others."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any, cast

from ...columns import SEGMENT, Column, Row
from ...geometry.segmentation import Pair, Segmentation
from ...measure.pair import SegmentPair
from ...measure.raters.indexed import IndexedMasks
from ...options import Options
from ...options.consensus import Rule
from ...pairing.several import NO_PAIRS
from ...results.notes import Note
from ...results.result import Result
from ...results.table import Table
from ...runtime.lazy import once
from ...runtime.threads import Progress, Workers, running
from ...scoring import tolerances
from ...scoring.agreement import OTHER, RATER, ROLE, WILLIAMS_COLUMNS, Agreement
from ...wording import listing
from ..details import check_unchanged
from ..mode import for_ranking, for_raters
from ..progress import READ_SHARE
from ..solids import measure_pair, row_of
from .consensus import Ballot, Consensus
from .pooling import PooledDistances
from .rater_set import RaterSet

if TYPE_CHECKING:
    from ..slices import SliceResult

Results = Mapping[tuple[str, str], Result]
"""Comparisons by the names of their reference and their candidate."""
_ON_OPTIONS = "protocol", "no_tolerance", "unused_option", "unjudged_limit"
"""The kinds of notes in which it does not matter who is the reference."""


class Comparisons:
    """The comparisons that one set of raters allows."""

    def __init__(self, raters: RaterSet, rule: Rule, slices: bool) -> None:
        self.raters, self.rule, self.slices = raters, rule, slices
        self._ballot: Ballot | None = None
        self._whole: Consensus | None = None

    def pairs(
        self,
        names: Sequence[tuple[str, str]],
        candidates: Mapping[str, Segmentation],
        workers: Workers,
        done: Callable[[object], object] = lambda pair: None,
    ) -> tuple[Results, dict[str, tolerances.Histogram]]:
        """Raters against raters or candidates, and by segment the distances between the raters."""
        pooled, group = PooledDistances(), self.raters
        inputs, has_distances = {**group.raters, **candidates}, "distance" in group.options.metrics
        is_whole = not (self.slices or group.planar or group.limit or group.options.instances)
        indexed = IndexedMasks(
            inputs.values() if has_distances and is_whole else (), group.options, workers
        )

        def compare(pair: tuple[str, str]) -> Result:
            first, second = (inputs[name] for name in pair)
            pool = pooled if has_distances and pair[1] not in candidates else None
            return self._compare(first, second, indexed, pool, workers)

        return dict(zip(names, workers.map(compare, names, done), strict=True)), pooled.histograms()

    def with_consensus(self, judged: str | Segmentation, workers: Workers) -> Result:
        """A candidate against the consensus, or the rater of that name against the others'."""
        if isinstance(judged, str):
            shared, judged = self.consensus(workers, judged), self.raters.raters[judged]
        else:
            shared = self.consensus(workers)
        result = self.raters.compare(shared, judged, self.slices, workers)
        result.notes[:0] = shared.notes
        return result

    def consensus(self, workers: Workers, without: str | None = None) -> Consensus:
        if self._ballot is None:
            shapes = (s.shape for each in self.raters.raters.values() for s in each.segments)
            workers.map(check_unchanged, shapes)
            self._ballot = Ballot(self.raters, workers)
        if without is not None:
            return self._ballot.consensus(self.rule, workers, without)
        self._whole = self._whole or self._ballot.consensus(self.rule, workers)
        return self._whole

    def _compare(
        self,
        first: Segmentation,
        second: Segmentation,
        indexed: IndexedMasks,
        pooled: PooledDistances | None,
        workers: Workers,
    ) -> Result:
        ready = indexed.pairs(first, second, workers)

        def measure(pair: Pair, options: Options, workers: Workers) -> tuple[Row, list[Note]]:
            options = options.for_segment(pair.name)
            prepared = ready.pop(pair.name, None) or SegmentPair(pair, options, workers)
            measured = row_of(pair, prepared, options)
            if pooled:
                pooled.add(pair.name, (way.samples for way in prepared.distances))
            return measured

        chosen = measure if ready or pooled else measure_pair
        result = self.raters.compare(first, second, self.slices, workers, chosen)
        if pooled and result.kind == "slices":
            from ...measure.planar.pair import SlicePair  # 3D runs need none of its kernels.

            for stack in cast("SliceResult", result).stacks:
                name = stack.pair.name
                for sections in map(stack.sections, stack.indices):
                    pair = SlicePair(name, sections, stack.planes, result.options, workers)
                    pooled.add(name, pair.distances.sides)
        return result


@dataclass(frozen=True, eq=False)
class _Judged:
    """What `result.raters` is measured from."""

    comparisons: Comparisons
    inputs: Mapping[str, str | Segmentation]
    agreement: Agreement
    rows: dict[str, Table] = field(default_factory=dict)
    """Each one's rows against the consensus of the others, which is too large to keep."""

    def measure(
        self, progress: Progress | None = None, cancel: threading.Event | None = None
    ) -> None:
        if self.rows:
            return
        comparisons, steps = self.comparisons, _Steps(progress, len(self.inputs))
        with running(comparisons.raters.options.threads, steps, cancel) as workers:
            comparisons.consensus(workers)
            found = workers.map(
                lambda judged: comparisons.with_consensus(judged, workers).segment_rows,
                self.inputs.values(),
                steps.finish,
            )
        self.rows.update(zip(self.inputs, found, strict=True))

    def table(self, notes: list[Note]) -> Table:
        self.measure()
        notes += [n for n in self.consensus().notes if n not in notes]
        own = {(name, row["segment"]): row for name, rows in self.rows.items() for row in rows}
        rows = (
            own.get((heading["rater"], segment.name), {}) | heading | segment.williams_row(index)
            for segment, index, heading in self.agreement.judged()
        )
        usual = _usual_columns(self.rows.values())
        shown = [replace(c, main=c.main and (c.symmetric or c.kind is str)) for c in usual]
        return Table((SEGMENT, RATER, ROLE, *WILLIAMS_COLUMNS, *shown), rows)

    def consensus(self) -> Consensus:
        with running(self.comparisons.raters.options.threads) as workers:
            return self.comparisons.consensus(workers)


@dataclass(frozen=True, eq=False)
class RatersResult(Result):
    """Its rows are pairs; `summary` has the raters' agreement on each segment.

    `raters` judges each rater and candidate, and is measured when first read. `tolerances` has
    the suggested tolerances, as the option `structures` takes them.
    """

    results: Results = field(default_factory=dict, repr=False)
    """Each pair's own comparison, with its shapes and further tables, by `(rater, other)`."""
    judged: Any = field(default=None, repr=False)

    if TYPE_CHECKING:

        @property
        def raters(self) -> Table:
            """A row for each segment and each rater or candidate."""

        @property
        def tolerances(self) -> Table:
            """The suggested tolerances, as a table of structures."""

    @property
    def drawn(self) -> Mapping[str, Segmentation]:
        """Each rater's and candidate's own shapes, under the names that the segments have here."""
        return {**self.judged.inputs, **self.judged.comparisons.raters.raters}

    @once
    def consensus(self) -> Consensus:
        """That of all the raters."""
        return self.judged.consensus()

    def against_consensus(
        self, progress: Progress | None = None, cancel: threading.Event | None = None
    ) -> Table:
        """The table `raters`, for a caller who wants to follow or stop its measurement."""
        self.judged.measure(progress, cancel)
        return self.raters

    @property
    def settings(self) -> dict[str, Any]:
        rule, slices = self.judged.comparisons.rule, self.judged.comparisons.slices
        return super().settings | {"consensus": rule.method, "votes": rule.votes, "slices": slices}


class _Steps:
    """The progress of several comparisons as one, which never runs back."""

    def __init__(self, progress: Progress | None, total: int) -> None:
        self._progress, self._total, self._thread = progress, total, threading.get_ident()
        self._done, self._shown = 0, 0.0

    def __call__(self, share: float, step: str) -> None:
        if self._progress is not None and threading.get_ident() == self._thread:
            self._shown = max(self._shown, min(1.0, (self._done + share) / self._total))
            self._progress(self._shown, step if self._shown == 0 else "Measuring")

    def finish(self, _: object) -> None:
        self._done += 1
        self(0.0, "")


def run_raters(
    raters: Mapping[str, Any],
    candidates: Mapping[str, Any],
    rule: Rule,
    slices: bool | None,
    options: Options,
    progress: Progress | None,
    cancel: threading.Event | None,
) -> RatersResult:
    options, slices = for_ranking(for_raters(options), None, slices)
    pairs = [*combinations(raters, 2), *((r, name) for name in candidates for r in raters)]
    steps = _Steps(progress, len(pairs))
    with running(options.threads, steps, cancel) as workers:
        workers.report(0.0, "Reading")
        group = RaterSet(raters, options, workers)
        read = workers.map(
            lambda name: group.candidate(name, candidates[name], workers), candidates
        )
        others, comparisons = (
            dict(zip(candidates, read, strict=True)),
            Comparisons(group, rule, slices),
        )
        workers.report(READ_SHARE, "Measuring")
        results, distances = comparisons.pairs(pairs, others, workers, steps.finish)

    rows = table_of(results)
    agreement = Agreement(list(raters), list(candidates), 1, options.miss_mm)
    agreement.add(0, rows, rows.columns)
    suggested = {name: tolerances.suggested_mm(own) for name, own in distances.items()}
    summary = Table(
        [*agreement.summary_columns(), tolerances.SUGGESTED],
        (
            segment.by_case[0] | {tolerances.SUGGESTED.name: suggested.get(segment.name)}
            for segment in agreement.segments
            if segment.by_case
        ),
    )
    notes = [*group.notes, *(note for each in read for note in each.notes), *notes_of(results)]
    judged = _Judged(comparisons, {**{name: name for name in raters}, **others}, agreement)
    return RatersResult(
        rows,
        notes,
        options,
        group.sources | {f"candidate {name}": each.source for name, each in others.items()},
        tables={"summary": summary, "tolerances": tolerances.structures_table(summary, options)},
        on_demand={"raters": partial(judged.table, notes)},
        asked_for=["raters"],
        kind="raters",
        results=results,
        judged=judged,
    )


def table_of(results: Results) -> Table:
    """A row for each segment and pair."""
    usual = _usual_columns(result.segment_rows for result in results.values())
    by_segment: dict[str, list[Row]] = {}
    for (first, second), result in results.items():
        for row in result.segment_rows:
            by_segment.setdefault(row["segment"], []).append(
                row | {"rater": first, "other": second}
            )
    return Table((SEGMENT, RATER, OTHER, *usual), (r for rows in by_segment.values() for r in rows))


def _usual_columns(tables: Iterable[Table]) -> list[Column]:
    columns = {column.name: column for table in tables for column in table.columns}
    return [c for name, c in columns.items() if name not in ("segment", "candidate_segment")]


def notes_of(results: Results) -> Iterator[Note]:
    """Each note of the pairs once, with the pairs that have it unless all do."""
    told: dict[Note, list[Sequence[str]]] = {}
    for names, result in results.items():
        for note in result.notes:
            if note.kind not in ("empty", "lone_slices"):
                told.setdefault(note, []).append(names)
    for note, pairs in told.items():
        where = listing((f"{second} against {first}" for first, second in pairs), 3)
        is_general = len(pairs) == len(results) and (len(pairs) > 1 or note.kind in _ON_OPTIONS)
        text = note if is_general else f"{where}: {note}"
        if "pairs" in note.remedy:
            yield Note(note.kind, f"{text} {NO_PAIRS}", note.subject)
        else:
            yield Note(note.kind, text, note.subject, remedy=note.remedy)
