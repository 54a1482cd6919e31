"""The tolerance that the distances between raters suggest, after Nikolov et al. (2018)."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import ROUND_CEILING, Context

import numpy as np

from ..columns import Column, Row
from ..options import Options
from ..options.structures import DEFAULTS, as_cell
from ..results.table import Table
from ..wording import name_key
from .scores import NAMELESS

PERCENTILE = 95
SUGGESTED = Column(
    "suggested_tolerance_mm",
    "Suggested tolerance",
    f"The distance within which {PERCENTILE}% of the raters' boundaries lie of each other's "
    "(Nikolov et al. 2018), rounded up to three digits.",
    "mm",
    main=True,
)
DROPPED_BITS = 13
"""Of a single-precision distance. The ten that are left make bins less than 0.1% wide."""

Histogram = Counter[int]
"""Area or length by bin of distance. Any number of pairs and cases add up in little memory."""


def suggested_mm(histogram: Histogram) -> float:
    if not histogram:
        return math.nan
    bins = sorted(histogram)
    within = np.cumsum([histogram[key] for key in bins])
    chosen = bins[within.searchsorted(within[-1] * PERCENTILE / 100 * (1 - 1e-11))]
    upper_edge = float(np.int32(chosen << DROPPED_BITS).view(np.float32))
    return float(Context(3, ROUND_CEILING).create_decimal(upper_edge))


def structures_table(summary: Iterable[Row], options: Options) -> Table:
    """The option `structures` with the suggested tolerances, and with all else that it had."""
    rows = {name_key(row["name"]): dict(row) for row in options.structures or ()}
    is_open = not rows or DEFAULTS in rows
    for segment in summary:
        row = rows.setdefault(name_key(segment["segment"]), {"name": segment["segment"]})
        if not math.isnan(segment[SUGGESTED.name]):
            row["tolerance_mm"] = segment[SUGGESTED.name]
    for union in (s for s in options.declared if s.members and name_key(s.name) in rows):
        rows[name_key(union.name)]["members"] = list(union.members)
    if not options.structures and rows.keys() == {NAMELESS}:  # Or 255, or a mesh of any name.
        rows = {DEFAULTS: rows[NAMELESS] | {"name": DEFAULTS}}
    if is_open:
        rows[DEFAULTS] = rows.pop(DEFAULTS, {"name": DEFAULTS})
    headings = dict.fromkeys(["name", "tolerance_mm", *(key for r in rows.values() for key in r)])
    return Table([*map(_column, headings)], map(_as_cells, rows.values()))


def _column(heading: str) -> Column:
    if heading == "tolerance_mm":
        return Column(heading, "Tolerance", SUGGESTED.meaning, "mm", main=True)
    meaning = "As in the option structures."
    return Column(heading, heading.capitalize(), meaning, kind=str, main=heading == "name")


def _as_cells(row: Mapping[str, object]) -> Row:
    return {k: as_cell(k, v) if isinstance(v, list) else v for k, v in row.items()}
