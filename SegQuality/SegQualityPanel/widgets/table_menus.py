"""The two menus of a table: which columns it shows, and where its rows go."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from SegQualityLib import InputError
from SegQualityLib.results.result import Result
from SegQualityLib.scene.tables import presenting, reporting
from SegQualityLib.scene.tables.nodes import fill_table

from ..runner import Runner
from .layouts import menu_button, menu_text, tooltip

_APPENDED_TO = "SegQuality/AppendedTo"
_WIDE_TABLE = "SegQuality.WideTable"


class ColumnsMenu:
    """The choice is the application's, so it lasts from one scene and one day to the next."""

    def __init__(self, title: str, model: Any, changed: Callable[[], object]) -> None:
        self.title, self._model, self._changed = title, model, changed
        self.button = menu_button(_("Columns"), _("Choose the columns. Exports have them all."))
        self.button.menu().connect("aboutToShow()", self._offer)

    def choice(self) -> dict[str, bool]:
        return json.loads(qt.QSettings().value(f"SegQuality/Columns/{self.title}") or "{}")

    def _offer(self) -> None:
        menu, model = self.button.menu(), self._model
        menu.clear()
        menu.addAction(_("The usual columns")).connect("triggered()", partial(self._store, {}))
        every = {column.name: True for column in model.rows.columns}
        menu.addAction(_("All columns")).connect("triggered()", partial(self._store, every))
        menu.addSeparator()
        for column in model.rows.columns:
            heading = presenting.heading(reporting.shown_column(column, model.in_pixels))
            action = menu.addAction(menu_text(heading))
            action.checkable, action.checked = True, column in model.shown
            action.toolTip = tooltip(column.meaning)
            choice = self.choice() | {column.name: not action.checked}
            action.connect("triggered()", partial(self._store, choice))

    def _store(self, choice: dict[str, bool]) -> None:
        qt.QSettings().setValue(f"SegQuality/Columns/{self.title}", json.dumps(choice))
        self._changed()


class ExportMenu:
    def __init__(self, model: Any, runner: Runner) -> None:
        self.source: tuple[Result, str] | None = None
        """The result, and the name of its table."""
        self._model, self._runner = model, runner
        self.button = menu_button(_("Export"), _("Every column and digit, with the inputs' names."))
        for text, slot in (
            (_("Copy"), self._copy),
            (_("Save as…"), partial(self._save, False)),
            (_("Append to a file…"), partial(self._save, True)),
            (_("Show in a table view"), self._show_wide),
        ):
            self.button.menu().addAction(text).connect("triggered()", slot)

    def _copy(self) -> None:
        if self.source:
            rows = reporting.with_inputs(self.source[0], self._model.rows)
            slicer.app.clipboard().setText(presenting.as_text(rows, self._model.order))

    def _save(self, append: bool) -> None:
        dialog = qt.QFileDialog(self.button, _("Append to a file") if append else _("Save as"))
        dialog.acceptMode = qt.QFileDialog.AcceptSave
        dialog.setNameFilters(
            ["CSV (*.csv)", "TSV (*.tsv)", *([] if append else ["JSON (*.json)"])]
        )
        dialog.defaultSuffix = "csv"
        dialog.connect(
            "filterSelected(QString)",
            lambda chosen: setattr(dialog, "defaultSuffix", chosen.split()[0].lower()),
        )
        if append:
            dialog.setOption(qt.QFileDialog.DontConfirmOverwrite)
            dialog.selectFile(qt.QSettings().value(_APPENDED_TO) or "")
        paths = dialog.selectedFiles() if dialog.exec_() else ()
        dialog.deleteLater()
        if not (paths and self.source):
            return
        try:
            reporting.export(*self.source, paths[0], append)
        except InputError as error:
            self._runner.report(error)
            return
        if append:
            qt.QSettings().setValue(_APPENDED_TO, paths[0])
        text = _("Added to {path}.") if append else _("Saved {path}.")
        self._runner.tell(text.format(path=paths[0]))

    def _show_wide(self) -> None:
        scene, rows = slicer.mrmlScene, self._model.rows
        tables = scene.GetNodesByClass("vtkMRMLTableNode")
        node = next((table for table in tables if table.GetAttribute(_WIDE_TABLE)), None)
        if node is None:
            node = scene.AddNewNodeByClass("vtkMRMLTableNode", "SegQuality table")
            node.SetAttribute(_WIDE_TABLE, "1")
        fill_table(node, type(rows)(rows.columns, (rows[n] for n in self._model.order)))
        layouts, logic = slicer.app.layoutManager(), slicer.app.applicationLogic()
        layouts.setLayout(slicer.modules.tables.logic().GetLayoutWithTable(layouts.layout))
        logic.GetSelectionNode().SetActiveTableID(node.GetID())
        logic.PropagateTableSelection()
