"""A plot of one measure along a segment's slices."""

from __future__ import annotations

import math
from typing import Any

from ...columns import Column
from ...results.result import Result
from ...results.table import Table
from ..state.folder import ResultNodes
from ..tables.nodes import fill_table
from ..tables.presenting import heading, segment_key
from . import colors

DEFAULT_MEASURE = "d_mm"

_ROW = Column("row", "Row", "The index of the slice's row in the result.", kind=int)


def slices_of(result: Result, segment: int) -> list[int]:
    """The rows that belong to a row of the summary."""
    key = segment_key(result.summary[segment])
    return [n for n, row in enumerate(result.rows) if segment_key(row) == key]


def plottable(result: Result) -> list[Column]:
    return [column for column in result.columns if column.better and column.kind is float]


def plot_profile(
    nodes: ResultNodes, segment: int, measure: str = DEFAULT_MEASURE, current: int | None = None
) -> Any:
    """The chart node. Slices with no finite value are marked along its top, not left out."""
    result = nodes.result
    columns = {column.name: column for column in result.columns}
    points = [result.rows[n] | {"row": n} for n in slices_of(result, segment)]
    finite = [point for point in points if math.isfinite(point[measure])]
    top = 1.1 * max((point[measure] for point in finite), default=0) or 1.0
    unbounded = [p | {measure: top} for p in points if not math.isfinite(p[measure])]
    selected = [point for point in finite + unbounded if point["row"] == current]

    chart = nodes.output(("profile", "chart"), "vtkMRMLPlotChartNode", "SegQuality profile")
    modifying = chart.StartModify()
    chart.RemoveAllPlotSeriesNodeIDs()
    for part, title, rows, color, size in (
        ("selected", "Selected", selected, colors.CANDIDATE_LINE, 16),
        ("measured", columns[measure].title, finite, colors.TOO_LITTLE, 8),
        ("unbounded", "On one side only", unbounded, colors.TOO_MUCH, 9),
    ):
        if not rows:
            nodes.remove("profile", part)
            continue
        table = nodes.output(("profile", part, "table"), "vtkMRMLTableNode", f"Profile, {part}")
        drawn = rows * 2 if len(rows) == 1 else rows  # VTK complains of a line with one point.
        fill_table(table, Table([columns["position_mm"], columns[measure], _ROW], drawn))
        series = nodes.output(("profile", part, "series"), "vtkMRMLPlotSeriesNode", title)
        series.SetAndObserveTableNodeID(table.GetID())
        series.SetXColumnName("position_mm")
        series.SetYColumnName(measure)
        series.SetPlotType(series.PlotTypeScatter)
        series.SetLineStyle(series.LineStyleSolid if rows is finite else series.LineStyleNone)
        series.SetMarkerStyle(
            series.MarkerStyleCross if rows is unbounded else series.MarkerStyleCircle
        )
        series.SetMarkerSize(size)
        series.SetColor(*color)
        chart.AddAndObservePlotSeriesNodeID(series.GetID())
    legend = " (x: on one side only)" if unbounded else ""
    chart.SetTitle(result.summary[segment]["segment"] + legend)
    chart.SetXAxisTitle(heading(columns["position_mm"]))
    chart.SetYAxisTitle(heading(columns[measure]))
    chart.SetLegendVisibility(False)
    chart.EndModify(modifying)
    return chart


def row_at(nodes: ResultNodes, series: Any, point: int) -> int | None:
    """The row that a point of a plot stands for; None if it is another plot's."""
    if series not in nodes.outputs("profile").values():
        return None
    return int(series.GetTableNode().GetTable().GetColumnByName(_ROW.name).GetValue(point))
