"""Tables as people read and export them: in cm³ or pixels, with a mean, and with their inputs."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from ...columns import Column, Row, volume_column
from ...results import saving
from ...results.result import Result
from ...results.table import Table
from ...scoring.misses import STATUSES, counted_values

WORDS = {"ok": "", "false_positive": "too much", "false_negative": "too little"}
"""For the values of the columns `status` and `kind`. `ok` is no praise: both sides have it."""

_PIXELS = {"mm": "px", "mm²": "px²"}
_DIFFERENCE = volume_column(
    "volume_difference_mm3", "Volume diff.", "The candidate's volume less the reference's."
)


def in_pixels(result: Result) -> bool:
    return any(note.kind == "no_pixel_size" for note in result.notes)


def shown_unit(column: Column, pixels: bool) -> tuple[str, float]:
    """The unit in which the panel shows a column, and the factor that gives it."""
    if column.volume:
        return "cm³", 1e-3
    return _PIXELS.get(column.unit, column.unit) if pixels else column.unit, 1


def shown_column(column: Column, pixels: bool) -> Column:
    title = "No." if column.name == "lesion" else column.title  # A picture has objects.
    return replace(column, title=title, unit=shown_unit(column, pixels)[0])


def cell_text(column: Column, value: Any) -> str:
    if column.name in ("status", "kind"):
        return WORDS.get(value, value)
    if column.kind is bool:
        return "✓" if value else ""
    if not isinstance(value, float) or not math.isfinite(value):
        return (
            column.shown(value).replace("inf", "∞")
            if isinstance(value, float)
            else column.shown(value)
        )
    if column.volume:
        value /= 1000
        return f"{value:.1f}" if abs(value) >= 1 else f"{value:.2g}"
    text = column.shown(value)
    rounded = f"{value:.3f}"  # Unless that would make a flawed score look perfect, or nothing.
    return rounded if not column.unit and (float(rounded) % 1 or not value % 1) else text


def with_volume_difference(rows: Table) -> Table:
    names = [column.name for column in rows.columns]
    if "candidate_volume_mm3" not in names or _DIFFERENCE.name in names:
        return rows
    columns = list(rows.columns)
    columns.insert(names.index("candidate_volume_mm3") + 1, _DIFFERENCE)
    return Table(
        columns,
        (
            r | {_DIFFERENCE.name: r["candidate_volume_mm3"] - r["reference_volume_mm3"]}
            for r in rows
        ),
        rows.pair_of,
    )


def mean_row(rows: Table, miss_mm: float | None = None) -> Row:
    """The mean over the segments, in which a miss counts as it does in ranks and studies."""
    status = np.array([[STATUSES.index(row["status"]) for row in rows]])
    mean: Row = {column.name: "" if column.kind is str else None for column in rows.columns}
    for column in rows.columns:
        if column.better or column.volume:
            values = np.array([[row[column.name] for row in rows]], float)
            if column.better:
                values = counted_values(column, values, status, miss_mm=miss_mm)
            known = values[~np.isnan(values)]
            mean[column.name] = float(known.mean()) if len(known) else math.nan
    return mean | {"segment": "Mean"}


def with_inputs(result: Result, rows: Table) -> Table:
    """The rows, headed by the names and files of the inputs, so that patients can share a table."""
    present = {column.name for column in rows.columns}
    sources = {r: result.sources[r] for r in ("reference", "candidate") if r in result.sources}
    cells = {role: source.name for role, source in sources.items()}
    cells |= {f"{role}_file": next((f.name for f in s.files), "") for role, s in sources.items()}
    added = [Column(name, name, "", kind=str) for name in cells if name not in present]
    return Table([*added, *rows.columns], (cells | row for row in rows))


def export(result: Result, name: str, path: str | os.PathLike[str], append: bool = False) -> None:
    """Save the result's table of that name, or add its rows to those in the file."""
    if not append and os.fspath(path).lower().endswith(".json"):
        result.save(path, name)
        return
    inputs = [file for source in result.sources.values() for file in source.files]
    target = saving.checked_output(
        path, inputs, (".csv", ".tsv") if append else saving.TABLE_SUFFIXES
    )
    rows = with_inputs(result, with_volume_difference(result.table(name)))
    write = saving.append_table if append else saving.write_table
    write(target, [column.name for column in rows.columns], rows)
