"""Each one's Williams index, and a cell for each two. Its headings are the outlines' legend."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import qt
from slicer.i18n import tr as _

from SegQualityLib.columns import Column, Row
from SegQualityLib.scene.display import colors
from SegQualityLib.scene.tables import reporting
from SegQualityLib.scoring.agreement import WILLIAMS_INDEX

from .layouts import tooltip

MOST_ROWS_IN_SIGHT = 8
NAME_PIXELS = 150
DEEPEST_TINT = 0.4
MOST_COLUMNS_IN_SIGHT = 4


class AgreementMatrix:
    def __init__(self, clicked: Callable[[Row], object]) -> None:
        self._rows: Sequence[Sequence[Row | None]] = ()
        self._clicked = clicked
        self.view = view = qt.QTableWidget()
        view.editTriggers, view.selectionMode = view.NoEditTriggers, view.SingleSelection
        view.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        view.horizontalHeader().setSectionResizeMode(qt.QHeaderView.Stretch)
        view.horizontalHeader().minimumSectionSize = 7 * view.fontMetrics().averageCharWidth()
        view.verticalHeader().minimumSectionSize = 10
        view.verticalHeader().defaultSectionSize = view.fontMetrics().height() + 3
        for header in (view.horizontalHeader(), view.verticalHeader()):
            header.setSectionsClickable(False)
        view.connect("itemSelectionChanged()", lambda: self.current and self._clicked(self.current))

    @property
    def current(self) -> Row | None:
        cells = self.view.selectionModel().selectedIndexes
        return self._rows[cells[0].row()][cells[0].column() - 1] if cells else None

    def select(self, pair: Row) -> bool:
        """Select a cell of those two raters, and call nothing back. False if there is none."""

        def same(row: Row | None) -> bool:
            return row is not None and all(row[n] == pair[n] for n in ("segment", "rater", "other"))

        cells = ((i, j) for i, rs in enumerate(self._rows) for j, r in enumerate(rs, 1) if same(r))
        if not same(self.current) and (cell := next(cells, None)):
            self.view.blockSignals(True)
            self.view.setCurrentCell(*cell)
            self.view.blockSignals(False)
        return same(self.current)

    def show(
        self,
        names: Sequence[str],
        rows: Sequence[Sequence[Row | None]],
        judged: Sequence[Row | None],
        measure: Column,
    ) -> None:
        """The less two agree, the deeper is their tint. `judged` has the Williams indices."""
        view = self.view
        view.selectionModel().clear()
        self._rows = rows
        view.rowCount, view.columnCount = len(names), len(names) + 1
        self._show_indices(judged)
        values = (row[measure.name] for line in rows for row in line if row)
        known = [value for value in values if value is not None and math.isfinite(value)]
        best, worst = min(known, default=0), max(known, default=0)
        if measure.better == "higher":
            best, worst = worst, best
        for line, name in enumerate(names):
            self._head(line, name)
            for place, row in enumerate(rows[line], 1):
                cell = qt.QTableWidgetItem(_text(row, measure) if row else "")
                cell.setTextAlignment(qt.Qt.AlignCenter)
                if row is None:
                    cell.setFlags(qt.Qt.NoItemFlags)
                else:
                    value = row[measure.name]
                    share = (value - best) / (worst - best or 1) if value in known else 1
                    tint = DEEPEST_TINT * abs(share) * (row["status"] != "absent")
                    cell.setBackground(qt.QBrush(qt.QColor.fromRgbF(*colors.TOO_MUCH, tint)))
                    cell.setToolTip(tooltip(f"{row['other']} / {row['rater']}"))
                view.setItem(line, place, cell)
        height = view.horizontalHeader().sizeHint.height() + 2 * view.frameWidth
        height += view.verticalHeader().defaultSectionSize * min(len(names), MOST_ROWS_IN_SIGHT)
        scrolls = view.columnCount - view.isColumnHidden(0) > MOST_COLUMNS_IN_SIGHT
        view.setFixedHeight(height + view.horizontalScrollBar().sizeHint.height() * scrolls)

    def _show_indices(self, judged: Sequence[Row | None]) -> None:
        heading = qt.QTableWidgetItem(_("Williams"))
        heading.setToolTip(tooltip(WILLIAMS_INDEX.meaning))
        self.view.setHorizontalHeaderItem(0, heading)
        self.view.horizontalHeader().setSectionResizeMode(0, qt.QHeaderView.ResizeToContents)
        self.view.setColumnHidden(0, len(judged) < 3)
        for line, row in enumerate(judged):
            cell = qt.QTableWidgetItem(_text(row, WILLIAMS_INDEX) if row else "")
            cell.setTextAlignment(qt.Qt.AlignCenter)
            cell.setFlags(qt.Qt.ItemIsEnabled)
            if row and row["role"] == "candidate":
                font = cell.font()
                font.setBold(True)
                cell.setFont(font)
            self.view.setItem(line, 0, cell)

    def _head(self, line: int, name: str) -> None:
        swatch = qt.QPixmap(10, 10)
        swatch.fill(qt.QColor.fromRgbF(*colors.of_rater(line)))
        short = self.view.fontMetrics().elidedText(name, qt.Qt.ElideMiddle, NAME_PIXELS)
        for text, icon, put, place in (
            (f"{line + 1}  {short}", qt.QIcon(swatch), self.view.setVerticalHeaderItem, line),
            (f"{line + 1}", qt.QIcon(), self.view.setHorizontalHeaderItem, line + 1),
        ):
            heading = qt.QTableWidgetItem(icon, text)
            heading.setToolTip(tooltip(name))
            put(place, heading)


def _text(row: Row, measure: Column) -> str:
    return reporting.cell_text(measure, row[measure.name])
