"""How the report, the paper and the command choose measures and write their numbers."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any, Literal

from ..columns import Column, Row

Style = Literal["median", "mean"]
STYLES: dict[Style, str] = {"median": "median [IQR]", "mean": "mean (SD)"}
METHOD_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#7a5195"),
    *("#56b4e9", "#8c613c", "#6b8e23", "#555555"),
)
"""Told apart with any colour vision, and unlike the colours of false positives and negatives."""
UNDEFINED = "\N{EN DASH}"


@dataclass(frozen=True)
class Shown:
    """A measure, with the number of decimals that all its values have in a study."""

    column: Column
    decimals: int

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def heading(self) -> str:
        return self.column.title + (f" ({self.column.unit})" if self.column.unit else "")

    def number(self, value: float) -> str:
        if not math.isfinite(value):
            return "∞" if value > 0 else UNDEFINED
        return f"{value:.{self.decimals}f}"

    def with_unit(self, value: float) -> str:
        return f"{self.number(value)} {self.column.unit}".rstrip()

    def estimate(self, row: Row, style: Style) -> tuple[str, str]:
        """A summary row's middle and its spread, which is empty where there is none."""
        if style == "mean":
            sd = row.get("sd", math.nan)
            return self.number(row["mean"]), f"({self.number(sd)})" if math.isfinite(sd) else ""
        low, high = (self.number(row[f"{end}_quartile"]) for end in ("lower", "upper"))
        spread = row["in_mean"] > 1 and math.isfinite(row["lower_quartile"])
        return self.number(row["median"]), f"[{low}, {high}]" if spread else ""


def in_unit(text: str, length_unit: str) -> str:
    """A title, a unit or a sentence, for a study whose lengths are in mm or px."""
    return re.sub(r"(^|(?<=\d ))mm(?![a-z])", length_unit, text)


def shown_measures(
    columns: Iterable[Column], summary: Iterable[Row], length_unit: str = "mm"
) -> dict[str, Shown]:
    """Shares get three decimals, and a size as many as give its usual value three digits."""
    sizes = defaultdict(list)
    for row in summary:
        if 0 < row["median"] < math.inf:
            sizes[row["measure"]].append(row["median"])
    shown = {}
    for column in columns:
        decimals = 3
        if column.kind is int:
            decimals = 1
            if " " not in column.title:  # A title such as Missed would clash with our own.
                column = replace(column, title=column.name.replace("_", " ").capitalize())
        elif column.unit:
            decimals = max(0, 2 - math.floor(math.log10(median(sizes[column.name] or [1]))))
        title, meaning, unit = (
            in_unit(text, length_unit) for text in (column.title, column.meaning, column.unit)
        )
        column = replace(column, title=title, meaning=meaning, unit=unit)
        shown[column.name] = Shown(column, min(decimals, 9))
    return shown


def leading(measures: Mapping[str, Shown], by: str | None) -> list[Shown]:
    """Dice, HD95 and surface Dice, as far as they were measured, and a `by` other than Q."""
    ordered = sorted(
        measures, key=lambda n: (not measures[n].column.main, measures[n].column.kind is int)
    )
    firsts = (
        next((name for name in ordered if re.fullmatch(pattern, name)), None)
        for pattern in ("dice", r"hd\d.*", "surface_dice.*")
    )
    names = [name for name in firsts if name]
    names = names or [name for name in ordered if measures[name].column.main][:3]
    if by and by in measures and by not in names and (by != "q" or not names):
        names.append(by)
    return [measures[name] for name in names]


def grouped(rows: Iterable[Row], *names: str) -> dict[tuple[Any, ...], list[Row]]:
    """The rows by their values in those columns; None stands for a column that they lack."""
    groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[tuple(map(row.get, names))].append(row)
    return groups


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"


def in_prose(items: Sequence[str], most: int = 6, word: str = "and") -> str:
    """As in "a, b and c", or "a, b and 5 more"."""
    items = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else items
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
