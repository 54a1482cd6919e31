"""The step after measuring: scores for empty structures, verdicts, and the protocol's record."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import repeat

from ..columns import Column, Row
from ..geometry.segmentation import Pair, Unmeasurable
from ..options.describing import PROTOCOL_COLUMNS, protocol_cells, under_protocol
from ..results.notes import Note
from ..results.result import Result
from ..results.table import Table
from ..scoring.misses import best_value
from ..scoring.verdicts import FAILED_LIMITS, VERDICT, limited_column, verdict_of


def judge(result: Result) -> None:
    """Complete the rows of segments as the options ask."""
    if result.options.both_empty == "perfect":
        _score_absent_rows(result)
    if result.options.structures:
        _add_verdicts(result)
    if result.options.protocol:
        record_protocol(result)


def _score_absent_rows(result: Result) -> None:
    for table in _tables_of_segments(result):
        best = {c.name: c.kind(v) for c in table.columns if (v := best_value(c)) is not None}
        for row, pair in zip(table, result.pairs, strict=True):
            if row["status"] == "absent" and _is_measurable(pair):
                row.update(best)


def record_protocol(result: Result) -> None:
    cells = protocol_cells(result.options)
    for table in (result.rows,) if result.kind == "3d" else (result.rows, result.summary):
        _extend(table, PROTOCOL_COLUMNS, repeat(cells))
    result.notes.append(Note("protocol", f"Measured {under_protocol(result.options)}."))


def _tables_of_segments(result: Result) -> list[Table]:
    """The tables with a row for each pair. For two 2D images, `rows` is one too."""
    return [result.segment_rows, *([result.rows] if getattr(result, "planar", False) else [])]


def _add_verdicts(result: Result) -> None:
    options, rows = result.options, result.segment_rows
    verdicts = [
        verdict_of(row, options.structure(pair.name).limits, rows.columns, _is_measurable(pair))
        for row, pair in zip(rows, result.pairs, strict=True)
    ]
    columns = [replace(column, main=bool(options.limits)) for column in (VERDICT, FAILED_LIMITS)]
    limited = {limited_column(heading): heading for heading in options.limits}
    for table in _tables_of_segments(result):
        table.columns = tuple(
            replace(c, main=True) if c.name in limited else c for c in table.columns
        )
        _extend(table, columns, verdicts)
    if options.limits and not any(verdicts):
        text = "Nothing was judged: every structure that has limits is absent."
        result.notes.append(Note("no_verdict", text))
    if lacking := [heading for name, heading in limited.items() if name not in rows[0]]:
        how = "in 3D" if result.kind == "3d" else "in 2D"
        text = f"Not measured {how}, so no structure with them can pass: {', '.join(lacking)}."
        result.notes.append(Note("unjudged_limit", text))


def _is_measurable(pair: Pair) -> bool:
    segments = filter(None, (pair.reference, pair.candidate))
    return not any(isinstance(segment.shape, Unmeasurable) for segment in segments)


def _extend(table: Table, columns: Sequence[Column], values: Iterable[Row]) -> None:
    """Add columns of text."""
    table.columns += tuple(columns)
    for row, own in zip(table, values, strict=False):
        row.update({column.name: own.get(column.name, "") for column in columns})
