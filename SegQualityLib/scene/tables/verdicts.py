"""Verdicts in a narrow table. Each has a sign and a word, so that none rests on colour alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...columns import Column, Row
from ...results.table import Table
from ...scoring.verdicts import FAIL, FAILED_LIMITS, PASS, SEPARATOR, VERDICT, limited_column
from ..display import colors

SIGNS = {PASS: "✓", FAIL: "✗"}


def limited_columns(rows: Table, limits: Sequence[str]) -> list[str]:
    """The names of the columns on which the rows' verdicts rest; none if they have no verdicts."""
    judged = any(column.name == VERDICT.name for column in rows.columns)
    return [limited_column(heading) for heading in limits] if judged else []


def verdict_first(shown: Sequence[Column], limited: Collection[str]) -> list[Column]:
    """The verdict and what it rests on lead the measures, where a narrow panel still shows them."""
    if not limited:
        return list(shown)
    places = {**dict.fromkeys(limited, -1), VERDICT.name: -2}
    first = next((n for n, c in enumerate(shown) if c.kind is float), len(shown))
    return [*shown[:first], *sorted(shown[first:], key=lambda c: places.get(c.name, 0))]


def outcome(row: Row, name: str) -> str:
    """`pass` or `fail` for the cell of a verdict, `fail` for a value beyond its limit, else ""."""
    if name == VERDICT.name:
        return row[name] if row[name] in SIGNS else ""
    failed = (row.get(FAILED_LIMITS.name) or "").split(SEPARATOR)
    return FAIL if f"min_{name}" in failed or f"max_{name}" in failed else ""


def signed(row: Row, name: str, text: str) -> str:
    """A cell's text, after the sign of its outcome."""
    return f"{SIGNS[found]} {text}" if (found := outcome(row, name)) else text


def tint(row: Row, name: str) -> tuple[float, float, float] | None:
    return {PASS: colors.CORRECT, FAIL: colors.FAILED}.get(outcome(row, name))


def verdict_line(row: Row) -> str:
    """Such as "✗ fail: min_dice"; empty for a row that was not judged."""
    words = filter(None, (row.get(VERDICT.name), row.get(FAILED_LIMITS.name)))
    return signed(row, VERDICT.name, ": ".join(words)) if row.get(VERDICT.name) else ""


def tally(rows: Sequence[Row]) -> Row:
    """The cell below the verdicts: how many of the judged rows pass."""
    judged = [row[VERDICT.name] for row in rows if row.get(VERDICT.name)]
    return {VERDICT.name: f"{judged.count(PASS)}/{len(judged)} ✓"} if judged else {}


def pass_line(pass_rates: Sequence[Row]) -> str:
    """A study's verdicts in one sentence."""
    passed, judged = (sum(row[name] for row in pass_rates) for name in ("passed", "judged"))
    return f"{passed} of {judged} structures pass, over all cases and methods."
