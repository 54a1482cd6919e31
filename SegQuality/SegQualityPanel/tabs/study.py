"""The Study tab: run a cohort in the background or open a finished one, and pick its cases."""

from __future__ import annotations

from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import qt
from slicer.i18n import tr as _

from SegQualityLib import InputError
from SegQualityLib.options import Options
from SegQualityLib.scene.tables import presenting, verdicts
from SegQualityLib.scene.tasks import Task

from ..context import Context, Part
from ..runner import Runner
from ..widgets.banner import WARNING, Action, Banner
from ..widgets.layouts import button, combo_box, label, row, stack
from ..widgets.notes_bar import NotesBar
from ..widgets.result_table import ResultTable
from .case_review import CaseReview
from .study_form import StudyForm

if TYPE_CHECKING:
    from SegQualityLib.study import Study


class StudyTab(Part):
    """A study has a runner of its own, so that the other tabs stay usable through a long one."""

    def __init__(self, context: Context, review: CaseReview) -> None:
        self._context, self._review = context, review
        self._folder: str | None = None
        self._opened_with: Any = None
        self.study: Study | None = None
        self.form, self.runner, self.stale = StudyForm(context), Runner(), Banner()
        self.runner.install = lambda packages: context.runner.install(packages)
        self.run = button(_("Run the study"), _("A study that was stopped goes on from there."))
        self.open, self.report = button(_("Open a study…")), button(_("Report"))
        self.tables, self.notes = combo_box(letters=8), NotesBar(lambda note: None)
        self.table = ResultTable("study", self.runner, 8, lambda index: self._offer_review())
        self.review = button(_("Review"), _("Open this case with its scan. Or double-click it."))
        self.failure = label(wrapping=True)
        menus = self.table.columns.button, self.table.export.button
        self._below = row(self.tables, self.review, None, *menus)
        self.widget = stack(
            self.form.widget,
            row(self.run, self.open, self.report, stretch=self.run),
            *(self.runner.progress, self.runner.message.widget, self.stale.widget),
            *(self.notes.widget, self.table.widget, self._below, self.failure),
            None,
            stretch=self.table.widget,
        )
        context.on(self.run, "clicked()", self._run)
        context.on(self.open, "clicked()", self._open)
        context.on(self.report, "clicked()", self._open_report)
        context.on(self.tables, "currentIndexChanged(int)", lambda index: self._list())
        context.on(self.review, "clicked()", self._start_review)
        context.on(
            self.table.view, "doubleClicked(QModelIndex)", lambda index: self._start_review()
        )

    def sync(self) -> None:
        settings = self._context.settings
        self.form.sync()
        self.run.enabled = self.open.enabled = self._context.ready
        if self._context.ready and self._folder != settings.get("study"):
            self._folder, self.study = settings.get("study"), None
            self.table.clear()
            self._offer_review()
            self.notes.show([])
            if self._folder:
                self.runner.start("open", self._opening(self._folder))
        self._below.visible = self.report.enabled = self.study is not None
        changed = self.study and self._opened_with and self._opened_with != self._arguments()
        text = _("The files or options differ from those of this table.") if changed else ""
        self.stale.show(text, WARNING, Action(_("Run again"), self._run))

    def close(self) -> None:
        self.runner.close()

    def _arguments(self) -> Any:
        """What a run would be given now, with the options as they are read and not as typed."""
        settings = self._context.settings
        try:
            arguments, options = settings.study_arguments(), settings.keywords(paired=False)
            files = {name: value for name, value in arguments.items() if name not in options}
            return files, Options.from_keywords(options).settings()
        except InputError:
            return None

    def _run(self) -> None:
        self.runner.tell()
        self.runner.start("study", self._running())

    def _open(self) -> None:
        title = _("Choose a study's output folder")
        if folder := qt.QFileDialog.getExistingDirectory(self.widget, title):
            self.runner.tell()
            self.runner.start("study", self._opening(folder))

    def _running(self) -> Task[None]:
        from SegQualityLib.study import run_study

        arguments, given = self._context.settings.study_arguments(), self._arguments()
        study = yield lambda progress, cancel: run_study(
            **arguments, progress=progress, cancel=cancel
        )
        yield from self._opening(str(study.folder), given)

    def _opening(self, folder: str, arguments: Any = None) -> Task[None]:
        from SegQualityLib.study import open_study

        def read(*progress_and_cancel: Any) -> Study:
            study = open_study(folder)
            study.table("results")
            return study

        self.study = study = yield read
        self._folder, self._opened_with = folder, arguments
        self.tables.blockSignals(True)
        self.tables.clear()
        for name in study.table_names:
            self.tables.addItem(name.replace("_", " ").capitalize(), name)
        self.tables.blockSignals(False)
        self.form.widget.collapsed = True
        self._list()
        if "pass_rates" in study.table_names:
            rates = partial(self.tables.setCurrentIndex, study.table_names.index("pass_rates"))
            self.runner.tell(verdicts.pass_line(study.pass_rates), Action(_("Pass rates"), rates))
        self._context.settings.set("study", folder)
        self._context.parameter_node().Modified()

    def _list(self) -> None:
        from SegQualityLib.scene.cases import table_of

        if self.study is not None:
            result = table_of(self.study, self.tables.currentData)
            cases = {"case", "method"} <= {column.name for column in result.columns}
            order = presenting.worst_first(result.rows, "q") if cases else None
            self.table.columns.title = f"study {self.tables.currentData}"
            self.table.show(result, order=order, current=order[0] if order else None)
            self.notes.show(result.notes)
            self._offer_review()

    def _offer_review(self) -> None:
        index = self.table.current
        chosen = {} if index is None else self.table.model.rows[index]
        self.review.enabled = {"case", "method"} <= {*chosen}
        self.failure.text = chosen.get("message") or ""

    def _start_review(self) -> None:
        model, index = self.table.model, self.table.current
        if self.study is not None and index is not None and self.review.enabled:
            self._review.begin(self.study, [model.rows[n] for n in model.order], model.rows[index])

    def _open_report(self) -> None:
        from SegQualityLib.study.finished import REPORT_PACKAGES

        if self.study is not None and self.study.report is not None:
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self.study.report)))
        elif lacking := [name for module, name in REPORT_PACKAGES.items() if not find_spec(module)]:
            self.runner.install(" ".join(lacking))
        else:
            raise InputError(
                _("This study has no report. Run it again; nothing is measured twice.")
            )
