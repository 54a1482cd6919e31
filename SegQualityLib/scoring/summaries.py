"""For each method and segment: how often it was found, and how well."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from ..columns import SEGMENT, Column, Row, count_column
from .misses import MISSED, OK, SPURIOUS, STATUSES
from .ranks import case_values
from .scores import Groups, Scores

RESAMPLES = 1000
SEED = 0
CONFIDENCE = 0.95
_FAR = 1e100
"""Stands in for infinity, between which and a number nothing can be interpolated."""

METHOD = Column("method", "Method", "The method that made the candidate.", kind=str, main=True)
MEASURE = Column("measure", "Measure", "The column that this row is about.", kind=str, main=True)
_ESTIMATES = {
    "median": "The median, in which a missed or spurious segment has the worst value.",
    "lower_quartile": "The first quartile of the same values.",
    "upper_quartile": "The third quartile of the same values.",
    "mean": "Their mean. A distance's is infinite after a miss, unless miss_mm is set.",
    "mean_found": "The mean over only the cases in which both have the segment.",
}


def _estimate_columns() -> Iterator[Column]:
    for name, meaning in _ESTIMATES.items():
        title = name.replace("_", " ").capitalize()
        yield Column(name, title, meaning, main=name in ("mean", "median"))
        for end in ("low", "high"):
            meaning = f"The {end} end of its {CONFIDENCE:.0%} bootstrap interval."
            yield Column(f"{name}_{end}", f"{title}, {end}", meaning)


_SD = Column("sd", "SD", "The sample standard deviation of the values that the mean covers.")
COLUMNS = (
    METHOD,
    SEGMENT,
    MEASURE,
    count_column("ok", "Cases in which both have the segment.", main=True),
    count_column("missed", "Cases in which only the reference has it, failures too.", main=True),
    count_column("spurious", "Cases in which only the candidate has it.", main=True),
    count_column("absent", "Cases in which neither has it."),
    count_column("error", "Unreadable candidates; they are also among the missed or absent."),
    count_column("excluded", "Cases left out for every method: the reference is unreadable."),
    count_column("in_mean", "How many values the median and the mean cover."),
    *_estimate_columns(),
    _SD,
)
OVERALL_COLUMNS = (
    METHOD,
    MEASURE,
    count_column("missed", "Structures missed, those of failed cases included.", main=True),
    count_column("spurious", "Structures that the reference does not have.", main=True),
    count_column("in_mean", "How many cases the median and the mean cover."),
    *(column for column in _estimate_columns() if not column.name.startswith("mean_found")),
    _SD,
)
GROUP_COLUMNS = (
    Column("subgroup", "Subgroup", "The manifest's column.", kind=str, main=True),
    Column("value", "Value", "What the group's cases have in that column.", kind=str, main=True),
    *COLUMNS,
)


def summarise(scores: Scores, chosen: np.ndarray, check: Callable[[], object]) -> Iterator[Row]:
    """Rows of `COLUMNS` over the cases that `chosen` marks. `check` may stop the work."""
    cases = chosen & scores.kept
    for index, method in enumerate(scores.methods):
        for segment in scores.segments:
            check()
            status = segment.status[index, cases]
            heading = {
                "method": method,
                "segment": segment.name,
                **dict(zip(STATUSES, np.bincount(status, minlength=4), strict=True)),
                "error": scores.unreadable[index, cases].sum(),
                "excluded": (chosen & ~scores.kept).sum(),
            }
            for measure in scores.measures.values():
                found = segment.of(measure)[index, cases][status == OK]
                counted = scores.counted(segment, measure)[index, cases]
                yield {**heading, "measure": measure.name, **_describe(counted, found)}


def overall(scores: Scores, chosen: np.ndarray) -> Iterator[Row]:
    """Rows of `OVERALL_COLUMNS`, in which a case's value is that of all its segments together."""
    cases = chosen & scores.kept
    values = {name: case_values(scores, measure) for name, measure in scores.measures.items()}
    for index, method in enumerate(scores.methods):
        status = np.array([segment.status[index, cases] for segment in scores.segments])
        lost = {"missed": np.sum(status == MISSED), "spurious": np.sum(status == SPURIOUS)}
        for name, own in values.items():
            estimates = _describe(own[index, cases], np.empty(0))
            yield {"method": method, "measure": name, **lost, **estimates}


def by_group(scores: Scores, groups: Groups, check: Callable[[], object]) -> Iterator[Row]:
    for (heading, value), chosen in groups.items():
        for row in summarise(scores, chosen, check):
            yield {"subgroup": heading, "value": value, **row}


def _describe(counted: np.ndarray, found: np.ndarray) -> Row:
    counted, found = (np.minimum(values[~np.isnan(values)], _FAR) for values in (counted, found))
    estimates = _with_intervals(["mean"], counted, _means)
    if np.array_equal(found, counted):
        estimates |= {name.replace("mean", "mean_found"): own for name, own in estimates.items()}
    else:
        estimates |= _with_intervals(["mean_found"], found, _means)
    estimates |= _with_intervals(
        ["lower_quartile", "median", "upper_quartile"], counted, _quartiles
    )
    if len(counted) > 1 and counted.max() < _FAR:
        estimates["sd"] = counted.std(ddof=1)
    return {"in_mean": len(counted), **estimates}


def _means(values: np.ndarray) -> np.ndarray:
    """The sample's own, and then each resample's."""
    sums = np.einsum("ij,j", resamples(len(values))[1], values)
    return np.r_[values.mean(), sums / len(values)][np.newaxis]


def _quartiles(values: np.ndarray) -> np.ndarray:
    """The sample's own, and then each resample's. Ranks sort far more quickly than values."""
    count, order = len(values), np.argsort(values)
    ranks = np.argsort(order).astype(np.int32)
    drawn = ranks.take(resamples(count)[0])
    drawn.sort()  # With a copy beside it, the memory would go back to the system after each call.
    return _quantiles(
        [0.25, 0.5, 0.75], count, lambda nth: values[order][np.vstack([nth, drawn[:, nth]])]
    )


def _quantiles(
    shares: list[float], count: int, ordered: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """As `np.quantile` of each row, but quicker. `ordered` gives columns of the sorted rows."""
    places = np.array(shares) * (count - 1)
    low, high = (ordered(end(places).astype(int)) for end in (np.floor, np.ceil))
    return (low + (high - low) * (places % 1)).T


@lru_cache(maxsize=8)
def resamples(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The cases that the bootstrap draws from so many, and how often each; indexed [resample, n].

    The seed is always the same, so a figure does not depend on what else is in the study.
    """
    drawn = np.random.default_rng(SEED).integers(count, size=(RESAMPLES, count))
    return drawn, np.array([np.bincount(row, minlength=count) for row in drawn], float)


def _with_intervals(
    names: list[str], values: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]
) -> Row:
    if not len(values):
        return {}
    every, tail = statistic(values), (1 - CONFIDENCE) / 2
    estimates = {"": every[:, 0]}
    if len(values) > 1:
        drawn = np.sort(every[:, 1:])
        ends = _quantiles([tail, 1 - tail], RESAMPLES, lambda nth: drawn[:, nth])
        estimates["_low"], estimates["_high"] = ends
    return {
        name + end: np.inf if number > np.sqrt(_FAR) else number
        for end, numbers in estimates.items()
        for name, number in zip(names, numbers, strict=True)
    }
