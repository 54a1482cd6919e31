"""How rows are ordered, worded and copied, for the panel's tables."""

from __future__ import annotations

import io
import json
from collections import Counter
from collections.abc import Container, Mapping, Sequence

from ...columns import Column, Row
from ...results.result import Result
from ...results.saving import write_delimited
from ...results.table import Table
from ...wording import natural_order
from .reporting import cell_text, in_pixels, shown_unit
from .verdicts import verdict_line

_STATUS_ORDER = {"error": 0, "missed": 1, "spurious": 2, "absent": 4}
_MEASURED = 3
MINOR = (
    *("q_plus", "q_minus", "hd_mm", "assd_mm", "gromov_hausdorff_mm"),
    *("share", "region", "other_segment", "covered", "failed_limits", "message"),
)
"""Main columns for which a narrow panel has no room, unless the user asks for them."""
_MAJOR = ("volume_difference_mm3",)


def worst_first(rows: Table, by: str | None = None) -> list[int]:
    """Failures, then the rows by the column `by`, or else by the first that judges."""
    judged = next((c for c in sorted(rows.columns, key=lambda c: c.name != by) if c.better), None)
    order = list(range(len(rows)))
    if judged is not None:
        order = sorted_by(rows, order, judged.name, descending=judged.better == "lower")
    order.sort(key=lambda n: rows[n].get("verdict") != "fail")
    return sorted(order, key=lambda n: _STATUS_ORDER.get(rows[n].get("status", ""), _MEASURED))


def worst_measured(
    rows: Table, among: Container[int] | None = None, by: str | None = None
) -> int | None:
    """The row to show first: the worst of those that both inputs have, failing that the worst."""
    order = [n for n in worst_first(rows, by) if among is None or n in among]
    return next((n for n in order if rows[n].get("status") == "ok"), order[0] if order else None)


def row_to_follow(
    rows: Table, changed: Sequence[int], edited: str | None, selected: str | None
) -> int | None:
    """After an edit: the edited segment if it changed, else the selected one, else the worst."""
    for name in (edited if changed else None, selected):
        for index in changed or range(len(rows)):
            if name and name in (rows[index]["segment"], rows[index]["candidate_segment"]):
                return index
    return worst_measured(rows, changed or None)


def sorted_by(rows: Table, indices: Sequence[int], name: str, descending: bool) -> list[int]:
    """Undefined values come last either way, and label 10 follows label 9."""
    values = {n: rows[n][name] for n in indices}
    defined = {
        n: natural_order(value) if isinstance(value, str) else value
        for n, value in values.items()
        if value is not None and value == value
    }
    order = sorted(defined, key=defined.__getitem__, reverse=descending)
    return order + [n for n in indices if n not in defined]


def shown_columns(
    rows: Table, choice: Mapping[str, bool], leading: str | None = None
) -> list[Column]:
    """The columns that the user's `choice` asks for; of those that it does not name, the main ones.

    The status of segments is left to their names, and partners of another name are added. The
    column `leading` comes before the other measures, where a narrow panel still shows it.
    """
    main = {column.name for column in rows.columns if column.main} - {*MINOR}
    main = main | {*_MAJOR} if main else {column.name for column in rows.columns}
    if "case" in main:  # A study's headings take its room.
        main -= {*_MAJOR}
    if any(row.get("status") == "ok" for row in rows):
        main.discard("status")
    if all(row.get("slices") in (0, 1) for row in rows):  # As for a picture.
        main -= {"slices", "missed_slices", "spurious_slices"}
    if len(rows) > 1 and any(
        row.get("candidate_segment") not in (None, "", row.get("segment")) for row in rows
    ):
        main.add("candidate_segment")
    main = {column.name for column in rows.columns if choice.get(column.name, column.name in main)}
    shown = [column for column in rows.columns if column.name in main | {leading}]
    first = next((n for n, column in enumerate(shown) if column.better), len(shown))
    return shown[:first] + sorted(shown[first:], key=lambda c: (c.name != leading, c.volume))


def title(result: Result) -> str:
    if result.kind == "raters":
        return f"{sum(role != 'within' for role in result.sources)} raters"
    others = [s.name for role, s in result.sources.items() if role.startswith("candidate")]
    candidates = ", ".join(others) if len(others) < 3 else f"{len(others)} candidates"
    return f"{candidates} against {result.sources['reference'].name}"


def segment_key(row: Row) -> str:
    """What tells a segment's row from the others, in a ranking's summary too."""
    return json.dumps([row[n] for n in ("candidate", "segment", "candidate_segment") if n in row])


def heading(column: Column) -> str:
    return f"{column.title} ({column.unit})" if column.unit else column.title


def narrow_heading(column: Column) -> str:
    """On two lines, broken where that leaves the column narrowest."""
    words = heading(column).split()
    splits = [(" ".join(words[:n]), " ".join(words[n:])) for n in range(1, len(words) + 1)]
    return "\n".join(min(splits, key=lambda lines: max(map(len, lines)))).strip()


def as_text(rows: Table, order: Sequence[int]) -> str:
    """Every column at full precision, separated by tabs, to paste into a spreadsheet."""
    text = io.StringIO()
    write_delimited(text, [column.name for column in rows.columns], (rows[n] for n in order), "\t")
    return text.getvalue()


def score_line(result: Result, index: int) -> str:
    """A row in a few short lines, for the views while the panel is out of sight."""
    rows, pixels = result.segment_rows, in_pixels(result)
    row = rows[index]
    if row["status"] != "ok":
        return f"{row['segment']}: {verdict_line(row) or row['status']}"
    scores = [
        f"{c.title} {cell_text(c, row[c.name])} {shown_unit(c, pixels)[0]}".strip()
        for c in rows.columns
        if c.main and c.better and c.name not in MINOR
    ]
    return "\n".join(filter(None, [row["segment"], verdict_line(row), *scores]))


def status_counts(statuses: Sequence[str]) -> str:
    """Such as "5 paired, 1 missed"."""
    counts = Counter("paired" if status == "ok" else status for status in statuses)
    order = sorted(counts, key=lambda status: _STATUS_ORDER.get(status, -1))
    return ", ".join(f"{counts[status]} {status}" for status in order)
