"""Where a method errs the same way from case to case."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy import special

from ..columns import SEGMENT, Column, Row, count_column
from .misses import OK
from .products import product
from .scores import Scores
from .summaries import CONFIDENCE, MEASURE, METHOD, SEED

FLIPS = 4096
_DECIMALS = 4
"""Of a millimetre. What is smaller is rounding, however often it has the same sign."""
_INTERVAL = f"{CONFIDENCE:.0%} interval"

COLUMNS = (
    METHOD,
    SEGMENT,
    MEASURE,
    count_column("cases", "Cases in which both have the segment, and the measure is defined."),
    Column("mean_mm", "Mean", "The signed mean over those cases.", "mm", main=True),
    *(
        Column(f"mean_{end}_mm", f"Mean, {end}", f"The {end} end of its {_INTERVAL}, by t.", "mm")
        for end in ("low", "high")
    ),
    Column(
        "p_adjusted",
        "Adjusted p",
        "Of a sign-flip test, adjusted for all of this method's segments and measures.",
        main=True,
    ),
    Column(
        "systematic",
        "Systematic",
        f"Whether the adjusted p is at most {1 - CONFIDENCE:.2g}, and the interval excludes 0.",
        kind=bool,
    ),
    Column("finding", "Finding", "A systematic error, as a sentence.", kind=str, main=True),
)


def biases(scores: Scores, unit: str, check: Callable[[], object]) -> Iterator[Row]:
    """Rows of `COLUMNS`, for each method, segment and signed measure that some case has.

    The findings give lengths in `unit`.
    """
    for index, method in enumerate(scores.methods):
        check()
        found = [
            (segment.name, column, values.round(_DECIMALS))
            for segment in scores.segments
            for column in scores.signed.values()
            for values in [np.where(segment.status == OK, segment.of(column), np.nan)[index]]
            if not np.isnan(values).all()
        ]
        if not found:
            continue
        adjusted = adjusted_p(np.array([values for _, _, values in found])[:, scores.kept])
        for (name, column, values), p in zip(found, adjusted, strict=True):
            row = {"method": method, "segment": name, "measure": column.name, "p_adjusted": p}
            row |= _estimate(values[~np.isnan(values)])
            clear = row["mean_low_mm"] * row["mean_high_mm"] > 0
            row["systematic"] = clear and p <= round(1 - CONFIDENCE, 9)
            yield row | {"finding": _finding(row, column, unit) if row["systematic"] else ""}


def adjusted_p(values: np.ndarray) -> np.ndarray:
    """For each row of [test, case] values, in which NaN is missing, whether they centre on 0.

    The largest statistic of all rows is set against that with whole cases' signs flipped (Westfall
    and Young's maxT), which holds the error rate over all rows however they depend on each other.
    The statistic rises with t, and is finite even where all cases agree.
    """
    values = np.nan_to_num(values)
    sizes = np.linalg.norm(values, axis=1, keepdims=True)
    units, count = values / np.where(sizes > 0, sizes, 1), values.shape[1]
    if 2 ** (count - 1) <= FLIPS:  # Flipping all cases changes nothing, so half will do.
        flipped = np.arange(2 ** (count - 1)) >> np.arange(count)[:, None] & 1
    else:
        flipped = np.random.default_rng(SEED).integers(0, 2, (count, FLIPS), np.int8)
        flipped[:, 0] = 0
    largest = np.abs(product(units, 1.0 - 2.0 * flipped)).max(axis=0)
    return (largest >= np.abs(units.sum(axis=1, keepdims=True)) - 1e-9).mean(axis=1)


def _estimate(values: np.ndarray) -> Row:
    count, mean, reach = len(values), values.mean(), np.nan
    if count > 1:
        reach = special.stdtrit(count - 1, (1 + CONFIDENCE) / 2) * values.std(ddof=1) / count**0.5
    ends = {"mean_low_mm": mean - reach, "mean_high_mm": mean + reach}
    return {"cases": count, "mean_mm": mean, **ends}


def _finding(row: Row, column: Column, unit: str) -> str:
    size = abs(row["mean_mm"])
    decimals = max(1, 1 - int(np.floor(np.log10(size))))
    low, high = sorted(abs(row[f"mean_{end}_mm"]) for end in ("low", "high"))
    does = column.bias.split("|")[int(row["mean_mm"] > 0)].format(f"{size:.{decimals}f} {unit}")
    name = f"Label {row['segment']}" if row["segment"].isdigit() else row["segment"]
    return f"{name} {does} ({_INTERVAL} {low:.{decimals}f} to {high:.{decimals}f})."
