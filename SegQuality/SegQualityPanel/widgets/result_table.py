"""A sortable table of results, with its mean, a choice of columns, and Export."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import qt

from SegQualityLib.results.result import Result
from SegQualityLib.results.table import Table
from SegQualityLib.scene.tables import presenting, reporting, verdicts

from ..runner import Runner
from .layouts import stack
from .rows_model import RowsModel
from .table_menus import ColumnsMenu, ExportMenu

ROWS_THAT_SET_WIDTHS = 30
LEAST_NAME_LETTERS = 14


class ResultTable:
    """Rows are named by their index in the `Table`, however they are sorted or filtered.

    Its owner places `widget`, and the buttons of `columns` and `export`.
    """

    def __init__(
        self,
        title: str,
        runner: Runner,
        least_rows: int,
        selected: Callable[[int], object] = lambda index: None,
    ) -> None:
        self.view, self.mean_view = _view(), _view()
        self.widget = stack(self.view, self.mean_view, stretch=self.view)
        self.widget.layout().setSpacing(0)
        self.model, self.mean = RowsModel(self.widget), RowsModel(self.widget)
        self.columns = ColumnsMenu(title, self.model, self.refill)
        self.export = ExportMenu(self.model, runner)
        self._least_rows, self._selected = least_rows, selected
        self._given_order: list[int] = []
        self._leading: str | None = None
        self._limited: list[str] = []
        self._filling, self._room = False, 0
        self.view.setModel(self.model)
        header = self.view.horizontalHeader()
        header.setSectionsClickable(True)
        header.setResizeContentsPrecision(ROWS_THAT_SET_WIDTHS)
        header.highlightSections = False
        header.connect("sectionClicked(int)", self.sort_by)
        self.view.selectionModel().connect(
            "selectionChanged(QItemSelection,QItemSelection)", lambda *_: self._on_selection()
        )
        self.view.connect("pressed(QModelIndex)", lambda index: self._on_selection())
        self._pin_mean()
        self.widget.hide()

    @property
    def current(self) -> int | None:
        selection = self.view.selectionModel().selectedRows()
        return self.model.order[selection[0].row()] if selection else None

    def show(
        self,
        result: Result,
        name: str = "rows",
        *,
        order: Sequence[int] | None = None,
        current: int | None = None,
        leading: str | None = None,
        mean: bool = False,
    ) -> None:
        """Show the rows that `order` lists. Selecting `current` calls nothing back."""
        rows = reporting.with_volume_difference(result.table(name))
        self.export.source, self._leading = (result, name), leading
        self._given_order = list(range(len(rows)) if order is None else order)
        self.model.in_pixels = reporting.in_pixels(result)
        means = [reporting.mean_row(rows, result.options.miss_mm)] if mean and len(rows) > 1 else []
        self._limited = verdicts.limited_columns(rows, result.options.limits)
        self.widget.show()
        self._fill(current, rows, [mean | verdicts.tally(rows) for mean in means])

    def clear(self) -> None:
        self.export.source, self._given_order = None, []
        self._fill(None, Table(()), [])
        self.widget.hide()

    def select(self, index: int) -> None:
        """As a click on that row does."""
        self.highlight(index)
        self._selected(index)

    def highlight(self, index: int) -> None:
        """Select a row, and call nothing back."""
        filling, self._filling = self._filling, True
        self.view.selectRow(self.model.order.index(index))
        self._filling = filling

    def sort_by(self, section: int) -> None:
        name = self.model.shown[section].name
        self.model.sorted_by = (name, self.model.sorted_by == (name, False))
        self.refill()

    def refill(self) -> None:
        self._fill(self.current, self.model.rows, self.mean.rows)

    def _pin_mean(self) -> None:
        view, pinned = self.view, self.mean_view
        pinned.setModel(self.mean)
        pinned.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        pinned.horizontalHeader().hide()
        pinned.selectionMode = pinned.NoSelection
        pinned.horizontalScrollBarPolicy = pinned.verticalScrollBarPolicy = qt.Qt.ScrollBarAlwaysOff
        pinned.styleSheet = "QTableView {background: palette(window); font-style: italic}"
        pinned.setFixedHeight(pinned.verticalHeader().defaultSectionSize + 2 * pinned.frameWidth)

        def follow(*changes: int) -> None:
            for section in range(len(self.mean.shown)):
                pinned.setColumnWidth(section, view.columnWidth(section))
            pinned.horizontalHeader().setOffset(view.horizontalScrollBar().value)
            pinned.viewport().update()

        view.horizontalHeader().connect("sectionResized(int,int,int)", follow)
        view.horizontalScrollBar().connect("valueChanged(int)", follow)
        self._align_mean = follow

    def _fill(self, current: int | None, rows: Any, means: Any) -> None:
        model, view = self.model, self.view
        scrolled = view.verticalScrollBar().value
        self._filling = True
        model.beginResetModel()
        self.mean.beginResetModel()
        model.rows, self.mean.rows, self.mean.order = rows, means, [*range(len(means))]
        choice = dict.fromkeys(self._limited, True) | self.columns.choice()
        shown = presenting.shown_columns(rows, choice, self._leading)
        model.shown = verdicts.verdict_first(shown, self._limited)
        self.mean.shown = model.shown
        model.order = self._given_order
        if any(column.name == model.sorted_by[0] for column in model.shown):
            model.order = presenting.sorted_by(rows, model.order, *model.sorted_by)
        model.endResetModel()
        self.mean.endResetModel()
        self.mean_view.visible = bool(means)
        self.fit()
        view.verticalScrollBar().value = scrolled
        if current in model.order:
            self.highlight(current)
        self._filling = False

    def fit(self, room: int = 0) -> None:
        """Give the column of names the width that the others leave, and the rows their height."""
        view, header, count = self.view, self.view.horizontalHeader(), len(self.model.order)
        view.resizeColumnsToContents()
        self._room = room = room or self._room
        bar = view.verticalScrollBar().sizeHint.width() * (count > self._least_rows)
        spare = room - 2 * view.frameWidth - bar - header.length()
        names = [n for n, column in enumerate(self.model.shown) if column.kind is str]
        if names:
            widest = max(names, key=view.columnWidth)
            least = LEAST_NAME_LETTERS * view.fontMetrics().averageCharWidth()
            width = view.columnWidth(widest)
            view.setColumnWidth(widest, max(min(least, width), width + spare))
            spare -= view.columnWidth(widest) - width
        frame = header.sizeHint.height() + 2 * view.frameWidth
        frame += view.horizontalScrollBar().sizeHint.height() * (spare < 0)
        each = view.verticalHeader().defaultSectionSize
        view.setMinimumHeight(frame + each * min(count, self._least_rows))
        view.setMaximumHeight(frame + each * count)
        self.widget.setMaximumHeight(
            view.maximumHeight + self.mean_view.height * len(self.mean.rows)
        )
        self._align_mean()

    def _on_selection(self) -> None:
        if not self._filling and self.current is not None:
            self._selected(self.current)


def _view() -> Any:
    view = qt.QTableView()
    view.selectionBehavior, view.selectionMode = view.SelectRows, view.SingleSelection
    view.horizontalScrollMode, view.wordWrap = view.ScrollPerPixel, False
    view.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
    view.textElideMode = qt.Qt.ElideMiddle
    view.verticalHeader().hide()
    view.verticalHeader().minimumSectionSize = view.horizontalHeader().minimumSectionSize = 10
    view.verticalHeader().defaultSectionSize = view.fontMetrics().height() + 3
    return view
