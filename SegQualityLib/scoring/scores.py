"""The rows of several methods on several cases, as arrays in which no failure is left out."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..columns import MISS_MM, Column, Row
from ..geometry.segmentation import MASK_VALUES
from ..results.table import Table
from ..runtime.exceptions import InputError
from ..wording import name_key, natural_order
from .misses import ABSENT, MISSED, STATUSES, best_value, counted_values

Groups = dict[tuple[str, str], np.ndarray]
"""Which cases belong to each subgroup, by its heading and value."""

NAMELESS = "1"
"""Lone meshes are pooled under the name that a lone mask has."""


@dataclass(eq=False)
class SegmentScores:
    """One segment's results, indexed [method, case]."""

    name: str
    status: np.ndarray
    lone_slices: np.ndarray
    """In 2D, on how many slices only one side has it."""
    has_row: np.ndarray
    """Where it has a row, which an absent segment need not."""
    failed_limits: dict[tuple[int, int], str] = field(default_factory=dict)
    """Of the rows that have a verdict; empty for those that pass."""
    values: dict[str, np.ndarray] = field(default_factory=dict)
    row_names: dict[tuple[int, int], str] = field(default_factory=dict)
    """What the rows call it, where that is not `name`."""

    def of(self, measure: Column) -> np.ndarray:
        if measure.name not in self.values:
            self.values[measure.name] = np.full(self.status.shape, np.nan)
        return self.values[measure.name]

    @property
    def in_reference(self) -> np.ndarray:
        """Whether each case's reference has it."""
        return self.status.min(axis=0) <= MISSED


class Scores:
    """Every segment's results. A ranking of candidates has one case, and a study many."""

    def __init__(
        self,
        cases: Sequence[str],
        methods: Sequence[str],
        miss_mm: float | None = None,
        both_empty: str = "undefined",
        unannotated: str = "spurious",
    ) -> None:
        self.miss_mm, self._counts_absent = miss_mm, both_empty == "perfect"
        self._skips = unannotated == "skip"
        self.cases, self.methods = tuple(cases), tuple(methods)
        self.measures: dict[str, Column] = {}
        self.signed: dict[str, Column] = {}
        self.kept = np.ones(len(cases), bool)
        """False where the reference could not be read."""
        self.unreadable = np.zeros((len(methods), len(cases)), bool)
        self.undelivered = np.zeros_like(self.unreadable)
        self._segments: dict[str, SegmentScores] = {}

    @property
    def segments(self) -> list[SegmentScores]:
        return sorted(self._segments.values(), key=lambda segment: natural_order(segment.name))

    @property
    def failed(self) -> np.ndarray:
        return self.unreadable | self.undelivered

    def add(self, method: int, case: int, rows: Table, nameless: Collection[str] = ()) -> None:
        """A row for each segment. The `nameless` go by a file's name, which differs by case."""
        measures = [column for column in rows.columns if column.better]
        self.measures |= {column.name: column for column in measures}
        self.signed |= {column.name: column for column in rows.columns if column.bias}
        measures += (column for column in rows.columns if column.bias)
        # The reference's own segments come first, and so keep their names.
        for row in sorted(rows, key=lambda row: STATUSES.index(row["status"]) > MISSED):
            name = NAMELESS if row["segment"] in nameless else row["segment"]
            self._enter(name, (method, case), row, measures)

    def forfeited(self, segment: SegmentScores) -> np.ndarray:
        """Where a failed file costs that segment: wherever a miss or a spurious one counts."""
        return self.failed & segment.in_reference if self._skips else self.failed

    def counted(self, segment: SegmentScores, measure: Column) -> np.ndarray:
        """The values that ranks, summaries and tests take, indexed [method, case]."""
        values = segment.of(measure)
        if self.miss_mm and measure.worst == MISS_MM:
            values = np.where(segment.lone_slices, self.miss_mm, values)
        if self._counts_absent and (best := best_value(measure)) is not None:
            values = np.where(segment.has_row, values, best)
        status, failed = segment.status, self.forfeited(segment)
        return counted_values(measure, values, status, failed, self.miss_mm, self._counts_absent)

    def pool_binary_masks(self) -> None:
        """Where references are 0/1 and candidates 0/255, or the reverse, both are one segment.

        Only the whole cohort can show that: beside an empty reference, a 255 pairs with nothing.
        """
        if len(self._segments) != 2 or not self._segments.keys() <= {*map(str, MASK_VALUES)}:
            return
        stray, kept = sorted(self._segments.values(), key=lambda s: s.in_reference.any())
        found = stray.status != ABSENT
        if stray.in_reference.any() or (kept.status[found] != ABSENT).any():
            return
        kept.status[found], kept.has_row[found] = stray.status[found], True
        kept.failed_limits |= stray.failed_limits
        for method, case in np.argwhere(found).tolist():
            kept.row_names[method, case] = stray.name
        for measure in (self.measures | self.signed).values():
            kept.of(measure)[found] = stray.of(measure)[found]
        del self._segments[name_key(stray.name)]

    def _enter(self, name: str, at: tuple[int, int], row: Row, measures: list[Column]) -> None:
        key = name_key(name)
        if key not in self._segments:
            absent = np.full(self.failed.shape, ABSENT, np.int8)
            lone, has_row = np.zeros(absent.shape, int), np.zeros(absent.shape, bool)
            self._segments[key] = SegmentScores(name, absent, lone, has_row)
        segment = self._segments[key]
        if segment.status[at] != ABSENT:  # Under `match`, a left-over segment may share a name.
            if row["status"] != "absent":
                self._enter(f"{name} (another)", at, row, measures)
            return
        segment.status[at] = STATUSES.index(row["status"])
        segment.has_row[at] = True
        if row.get("verdict"):
            segment.failed_limits[at] = row["failed_limits"]
        segment.lone_slices[at] = row.get("missed_slices", 0) + row.get("spurious_slices", 0)
        if row["segment"] != segment.name:
            segment.row_names[at] = row["segment"]
        for measure in measures:
            segment.of(measure)[at] = np.nan if row[measure.name] is None else row[measure.name]


def ranking_measure(columns: Iterable[Column], by: str | None) -> Column:
    """The column that `by` names; by default Q, else the first main measure but a count."""
    measures = {column.name: column for column in columns if column.better}
    if by is None:
        return measures.get("q") or max(measures.values(), key=lambda c: (c.main, c.kind is float))
    if by not in measures:
        raise cannot_rank(by, measures)
    return measures[by]


def cannot_rank(by: str, names: Iterable[str]) -> InputError:
    known = list(dict.fromkeys(names))
    return InputError(
        f"Candidates cannot be ranked by {by} with these inputs and options. Use one of "
        f"{', '.join(difflib.get_close_matches(by, known) or known)}."
    )
