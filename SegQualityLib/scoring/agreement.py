"""How well raters agree, and whether a method agrees with them as well as they do."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

import numpy as np

from ..columns import SEGMENT, Column, Row, count_column
from ..wording import name_key
from .misses import STATUSES, counted_values
from .products import product

RATER = Column("rater", "Rater", "The rater's or the candidate's name.", kind=str, main=True)
OTHER = Column(
    "other", "Other", "The rater or candidate that is set against it.", kind=str, main=True
)
ROLE = Column("role", "Role", "rater, or candidate.", kind=str, main=True)
RATERS = count_column("raters", "How many raters rated the segment.", main=True)
DRAWN_BY = count_column("drawn_by", "How many of them drew it; the others disagree.", main=True)
CONFORMITY = Column(
    "conformity",
    "Conformity",
    "The sum of the pairs' intersections over the sum of their unions (Kouwenhoven et al. 2009).",
    main=True,
)
WILLIAMS_INDEX = Column(
    "williams_index",
    "Williams index",
    "The mean of 1 / (1 - Dice) with the raters, over that between them (Chalana and Kim 1997). "
    "1 or more is as good as a rater.",
    main=True,
)
WILLIAMS_COLUMNS = (
    Column("mean_dice", "Dice with raters", "Its mean Dice with each of the others.", main=True),
    Column("raters_dice", "Dice between", "The mean Dice between those raters.", main=True),
    WILLIAMS_INDEX,
)
_SIZES = {"volume": ("mm3", "mm³"), "area": ("mm2", "mm²")}


def size_of(columns: Iterable[Column]) -> str:
    """What pairs with these columns have measured: `volume` or `area`."""
    return "area" if any(column.name == "reference_area_mm2" for column in columns) else "volume"


def mean_columns(columns: Iterable[Column]) -> list[Column]:
    """Those of a pair's columns whose mean does not depend on who is taken as the reference."""
    return [
        replace(column, meaning=f"{column.meaning} The mean over the pairs of raters.", kind=float)
        for column in columns
        if column.symmetric
    ]


def size_columns(size: str) -> list[Column]:
    (ending, unit), title = _SIZES[size], size.capitalize()
    in_unit: Row = {"unit": unit, "volume": size == "volume"}
    return [
        Column(f"mean_{size}_{ending}", f"Mean {size}", "The raters' mean.", main=True, **in_unit),
        Column(f"{size}_sd_{ending}", f"{title} SD", "Their standard deviation.", **in_unit),
        Column(f"{size}_cv_percent", f"{title} CV", "That over the mean.", "%", main=True),
    ]


@dataclass(eq=False)
class SegmentAgreement:
    """One segment's pairs. Inputs are the raters and then the candidates; NaN is not counted."""

    name: str
    disagreement: np.ndarray
    """1 - Dice, indexed [case, input, rater]."""
    sizes: np.ndarray
    """Volumes or areas, indexed [case, input]; NaN where it was not rated."""
    by_case: dict[int, Row] = field(default_factory=dict)
    """The raters' agreement in each case."""

    def others(self, judged: int) -> list[int]:
        """The raters against whom an input is judged: one who is judged leaves the group."""
        return [rater for rater in range(self.disagreement.shape[2]) if rater != judged]

    def against_group(self, judged: int) -> tuple[np.ndarray, np.ndarray]:
        """An input's disagreement with each of the others, and theirs: [case, pair].

        Only the cases count in which it can be set beside at least two of them.
        """
        others = self.others(judged)
        first, second = (np.take(others, side) for side in np.triu_indices(len(others), 1))
        own, theirs = self.disagreement[:, judged, others], self.disagreement[:, first, second]
        rated = ~np.isnan(self.sizes)
        cases = rated[:, judged] & (rated[:, others].sum(axis=1) >= min(2, len(others)))
        cases &= ~np.isnan(np.hstack([own, theirs])).all(axis=1)
        return own[cases], theirs[cases]

    def williams_row(self, judged: int) -> Row:
        """The values of `WILLIAMS_COLUMNS`."""
        own, theirs = self.against_group(judged)
        return {
            "mean_dice": 1 - mean_of_known(own.ravel()),
            "raters_dice": 1 - mean_of_known(theirs.ravel()),
            "williams_index": williams_index(own, theirs, np.ones((1, len(own))))[0],
        }


class Agreement:
    """The pairs of raters, and of raters with candidates, over one case or many."""

    def __init__(
        self, raters: Sequence[str], candidates: Sequence[str], cases: int, miss_mm: float | None
    ) -> None:
        self.raters, self.names = list(raters), [*raters, *candidates]
        self.means: dict[str, Column] = {}
        self.size = "volume"
        self._cases, self._miss_mm = cases, miss_mm
        self._segments: dict[str, SegmentAgreement] = {}

    @property
    def segments(self) -> list[SegmentAgreement]:
        return list(self._segments.values())

    def add(self, case: int, rows: Iterable[Row], columns: Sequence[Column]) -> None:
        """A case's rows for the pairs that both rated, with `rater` as the reference."""
        self.size = size_of(columns)
        self.means |= {column.name: column for column in mean_columns(columns)}
        by_segment: dict[str, list[Row]] = {}
        for row in rows:
            by_segment.setdefault(row["segment"], []).append(row)
        for name, own in by_segment.items():
            shape = self._cases, len(self.names), len(self.raters)
            if name_key(name) not in self._segments:
                arrays = np.full(shape, np.nan), np.full(shape[:2], np.nan)
                self._segments[name_key(name)] = SegmentAgreement(name, *arrays)
            segment = self._segments[name_key(name)]
            self._enter(segment, case, own)
            if between := [row for row in own if row["other"] in self.raters]:
                segment.by_case[case] = self._summary(between, segment.sizes[case])

    def forfeit(self, case: int, candidate: str, raters: Iterable[str]) -> None:
        """A failed file differs from the case's raters even on the segments that they all lack."""
        index, others = self.names.index(candidate), list(map(self.names.index, raters))
        for segment in self.segments:
            if not np.nansum(segment.sizes[case, others]):
                segment.sizes[case, [index, *others]] = 0
                segment.disagreement[case, index, others] = 1

    def summary_columns(self) -> list[Column]:
        """Those of `SegmentAgreement.by_case`."""
        means = self.means.values()
        return [SEGMENT, RATERS, DRAWN_BY, CONFORMITY, *means, *size_columns(self.size)]

    def judged(self) -> Iterator[tuple[SegmentAgreement, int, Row]]:
        """Each segment with each input that rated it, and the heading of their row."""
        for segment in self.segments:
            for index, name in enumerate(self.names):
                role = "rater" if index < len(self.raters) else "candidate"
                if not np.isnan(segment.sizes[:, index]).all():
                    yield segment, index, {"segment": segment.name, "rater": name, "role": role}

    def _parts(self, row: Row) -> list[float]:
        """The reference's size, the candidate's, and what the candidate has alone and lacks."""
        ending = _SIZES[self.size][0]
        names = (
            f"reference_{self.size}",
            f"candidate_{self.size}",
            "false_positive",
            "false_negative",
        )
        return [0.0 if row["status"] == "absent" else row[f"{n}_{ending}"] for n in names]

    def _enter(self, segment: SegmentAgreement, case: int, rows: Sequence[Row]) -> None:
        sizes: dict[int, list[float]] = {}
        for row in rows:
            first, second = self.names.index(row["rater"]), self.names.index(row["other"])
            ours, theirs, _, _ = self._parts(row)
            disagreement = 1 - row["dice"]
            if second < len(self.raters):
                segment.disagreement[case, first, second] = disagreement
            elif row["status"] != "absent" and math.isnan(disagreement):
                disagreement, theirs = 1.0, 0.0  # Having no volume must not help a candidate.
            segment.disagreement[case, second, first] = disagreement
            for index, size in ((first, ours), (second, theirs)):
                sizes.setdefault(index, []).extend([] if math.isnan(size) else [size])
        for index, found in sizes.items():  # Rays give each pair its own estimate.
            if found and np.isnan(segment.sizes[case, index]):
                segment.sizes[case, index] = median(found)

    def _summary(self, rows: Sequence[Row], sizes: np.ndarray) -> Row:
        whole, _, extra, lacking = map(math.fsum, zip(*map(self._parts, rows), strict=True))
        drew = {row["rater"]: row["status"] in ("ok", "missed") for row in rows}
        drew |= {row["other"]: row["status"] in ("ok", "spurious") for row in rows}
        summary: Row = {
            "segment": rows[0]["segment"],
            "raters": len(drew),
            "drawn_by": sum(drew.values()),
            "conformity": (whole - lacking) / (whole + extra) if whole + extra else math.nan,
        }
        status = np.array([[STATUSES.index(row["status"]) for row in rows]])
        for name, column in self.means.items():
            values = np.array([[row.get(name) for row in rows]], float)
            counted = counted_values(
                column, values, status, miss_mm=self._miss_mm, counts_absent=True
            )
            summary[name] = mean_of_known(np.sort(counted[0]))
        known = np.sort(sizes[: len(self.raters)])[: len(drew)]
        mean, deviation = known.mean(), known.std(ddof=1)
        spread = mean, deviation, 100 * deviation / mean if mean else math.nan
        return summary | {c.name: v for c, v in zip(size_columns(self.size), spread, strict=True)}


def mean_of_known(values: np.ndarray) -> np.ndarray:
    """Along the last axis, without the NaNs; NaN if there is nothing else."""
    counts = (~np.isnan(values)).sum(axis=-1)
    return np.nansum(values, axis=-1) / np.where(counts, counts, np.nan)


def williams_index(own: np.ndarray, theirs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The index for each row of weights of the cases, from disagreements indexed [case, pair].

    Two raters who never differ are one opinion, whose infinite term would hide all the others.
    Where no rater differs from another, the index is 1 for doing the same, and otherwise 0.
    """

    def agreement(values: np.ndarray) -> np.ndarray:
        known, sums = product(weights, ~np.isnan(values)), product(weights, np.nan_to_num(values))
        return mean_of_known(known / sums)

    if not theirs.shape[1]:
        return np.full(len(weights), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        ours = agreement(own)
        between = agreement(theirs[:, np.nansum(theirs, axis=0) > 0])
        between[np.isnan(between)] = np.inf
        return np.where(ours == between, 1.0, ours / between)


def icc(sizes: np.ndarray) -> float:
    """ICC(2,1) of Shrout and Fleiss (1979), for absolute agreement, of values [case, rater].

    A case counts if all have a value there, and not all are 0.
    """
    sizes = sizes[~np.isnan(sizes).any(axis=1) & sizes.any(axis=1)]
    cases, raters = sizes.shape
    if cases < 2 or raters < 2:
        return math.nan
    by_case, by_rater = sizes.mean(axis=1, keepdims=True), sizes.mean(axis=0)
    between_cases, between_raters = raters * by_case.var(ddof=1), cases * by_rater.var(ddof=1)
    residuals = sizes - by_case - by_rater + sizes.mean()
    error = (residuals**2).sum() / ((cases - 1) * (raters - 1))
    total = between_cases + (raters - 1) * error + raters * (between_raters - error) / cases
    return (between_cases - error) / total if total else math.nan
