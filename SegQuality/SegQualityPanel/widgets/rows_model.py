"""A table's rows for Qt, which asks only for the cells in sight."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import qt

from SegQualityLib.columns import Column, Row
from SegQualityLib.scene.display import colors
from SegQualityLib.scene.tables import presenting, reporting, verdicts

from .layouts import tooltip

TINT_OPACITY = 0.25
_DISPLAY, _TIP = qt.Qt.DisplayRole, qt.Qt.ToolTipRole
_ALIGNMENT, _BACKGROUND = qt.Qt.TextAlignmentRole, qt.Qt.BackgroundRole


class RowsModel(qt.QAbstractTableModel):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self.rows: Sequence[Row] = ()
        self.order: list[int] = []
        self.shown: Sequence[Column] = ()
        self.in_pixels = False
        self.sorted_by = ("", False)
        """The name of the column that orders the rows, and whether they descend."""

    def rowCount(self, parent: Any = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.shown)

    def headerData(self, section: int, orientation: int, role: int) -> Any:
        if orientation != qt.Qt.Horizontal or not 0 <= section < len(self.shown):
            return None
        column = reporting.shown_column(self.shown[section], self.in_pixels)
        if role == _DISPLAY:
            mark = " ▾" if self.sorted_by[1] else " ▴"  # Qt's own arrow would widen every column.
            return presenting.narrow_heading(column) + mark * (column.name == self.sorted_by[0])
        return tooltip(f"{column.title}: {column.meaning}") if role == _TIP else None

    def data(self, index: Any, role: int) -> Any:
        if role not in (_DISPLAY, _TIP, _ALIGNMENT, _BACKGROUND):
            return None
        row, column = self.rows[self.order[index.row()]], self.shown[index.column()]
        if role == _DISPLAY:
            return verdicts.signed(row, column.name, self._text(row, column))
        if role == _TIP and column.name == "verdict":
            return tooltip(verdicts.verdict_line(row))
        if role == _BACKGROUND and (tint := verdicts.tint(row, column.name)):
            return qt.QColor.fromRgbF(*tint, TINT_OPACITY)
        if role == _TIP:
            return tooltip(f"{row[column.name]} {'' if self.in_pixels else column.unit}")
        if role == _ALIGNMENT and column.kind is not str:
            return int(qt.Qt.AlignRight | qt.Qt.AlignVCenter)
        if role == _BACKGROUND and row.get("status") in colors.STATUS_COLORS:
            return qt.QColor.fromRgbF(*colors.STATUS_COLORS[row["status"]], TINT_OPACITY)
        return None

    def _text(self, row: Row, column: Column) -> str:
        """Without a column of its own, a status stands for the first score that it leaves void."""
        text, status = reporting.cell_text(column, row[column.name]), row.get("status") or "ok"
        if status == "ok" or any(other.name == "status" for other in self.shown):
            return text
        void = [c for c in self.shown if c.kind is float and not math.isfinite(row[c.name])]
        if void:
            return status if column is void[0] else text
        return f"{text} ({status})" if column.name == "segment" else text
