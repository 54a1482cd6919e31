"""Stepping through a result's detail tables, such as its mistakes, each measured on demand."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import qt
from slicer.i18n import tr as _

from SegQualityLib.scene.state.folder import ResultNodes
from SegQualityLib.scene.state.reviews import set_reviewed
from SegQualityLib.scene.tables import presenting, reporting
from SegQualityLib.scene.tasks import Task

from ..context import Context
from ..views.display import Display
from ..widgets.layouts import arrow_button, button, combo_box, label, row, stack, tooltip
from ..widgets.result_table import ResultTable
from .fixes import Fixes

_TITLES = {"errors": _("Mistakes"), "lesions": _("Lesions"), "breaks": _("Breaks")}
_PLANAR_TITLES = _TITLES | {"lesions": _("Objects")}
_ELSEWHERE = ("rows", "summary", "regions")


class DetailBrowser:
    def __init__(self, context: Context, display: Display, segments: ResultTable) -> None:
        self._context, self._display, self._segments = context, display, segments
        self._nodes: ResultNodes | None = None
        self._listed = False
        self.kinds = combo_box(letters=2)
        self.kinds.toolTip = tooltip(_("What the arrows step through."))
        self.previous = arrow_button(qt.Qt.LeftArrow, _("The previous one."))
        self.next = arrow_button(qt.Qt.RightArrow, _("The next one, from the selected segment on."))
        self.unfold = button(_("List"), _("List them all."), qt.QToolButton)
        self.unfold.checkable = True
        self.description = label(wrapping=True)
        self.reviewed = button(
            _("Reviewed"), _("Saved with the scene, and exported."), qt.QCheckBox
        )
        self.fixes = Fixes(context, self._current)
        self.table = ResultTable("errors", context.runner, 5, self._select)
        self._actions = row(*self.fixes.buttons, None, self.reviewed)
        # Its room is kept, so that the arrows stay under the pointer from one step to the next.
        self.description.setMinimumHeight(2 * self.description.fontMetrics().lineSpacing() + 2)
        menus = row(self.fixes.paint, None, self.table.columns.button, self.table.export.button)
        self._list = stack(self.table.widget, menus, stretch=self.table.widget)
        self.stepper = row(self.kinds, self.previous, self.next, self.unfold, stretch=self.kinds)
        self.widget = stack(self.description, self._actions, self._list, None, stretch=self._list)
        self._list.hide()
        context.on(self.previous, "clicked()", partial(self.step, -1))
        context.on(self.next, "clicked()", partial(self.step, 1))
        context.on(self.kinds, "currentIndexChanged(int)", lambda index: self._unlist())
        context.on(self.reviewed, "clicked(bool)", self._review)
        self.unfold.connect("toggled(bool)", self._list.setVisible)
        context.runner.on_cancel.append(lambda: self.unfold.setChecked(False))

    @property
    def name(self) -> str:
        return self.kinds.currentData

    def set_result(self, nodes: ResultNodes | None) -> None:
        self._nodes, before = nodes, self.name
        names = [n for n in nodes.result.table_names if n not in _ELSEWHERE] if nodes else []
        if nodes and not nodes.result.pairs:  # A reopened result lists only what it has stored.
            names = [*dict.fromkeys([*_TITLES, *names])]
        titles = _PLANAR_TITLES if nodes and nodes.planar else _TITLES
        self.kinds.blockSignals(True)
        self.kinds.clear()
        for name in names:
            self.kinds.addItem(titles.get(name, name.replace("_", " ").capitalize()), name)
        self.kinds.currentIndex = names.index(before) if before in names else 0
        self.kinds.blockSignals(False)
        self._unlist()

    def tick(self) -> None:
        """Only when nothing else runs, so that live scores never wait for a list."""
        if self._list.visible and not self._listed and not self._context.runner.queue.active:
            self._start(lambda: None)

    def leave(self) -> None:
        """The next step starts from the selected segment."""
        self.table.view.clearSelection()
        self.description.text = _(
            "Orange is too much, and blue too little.\nThe arrows lead to each place."
        )
        self._actions.enabled = self.reviewed.checked = False

    def step(self, rows: int) -> None:
        """Select the row that lies so many further down, going round at the ends."""
        self._context.runner.tell()
        if not self._listed:
            self._start(partial(self.step, rows))
            return
        order, current = self.table.model.order, self.table.current
        if not order:
            skin = _("There are none: all differences lie within a thin skin.")
            self._context.runner.tell(skin if self.name == "errors" else _("There are none."))
        elif current is not None:
            self.table.select(order[(order.index(current) + rows) % len(order)])
        else:
            ranks = self._segment_ranks()
            start = self._segments.model.order.index(self._segments.current or 0)
            later = (n for n in order if ranks[self.table.model.rows[n]["segment"]] == start)
            after = (n for n in order if ranks[self.table.model.rows[n]["segment"]] > start)
            self.table.select(next(later, next(after, order[0])))

    def _segment_ranks(self) -> dict[str, int]:
        model = self._segments.model
        return {model.rows[n]["segment"]: place for place, n in enumerate(model.order)}

    def _unlist(self) -> None:
        self._context.runner.queue.cancel("details")
        self._listed = False
        self.table.clear()
        self.leave()

    def _start(self, then: Callable[[], object]) -> None:
        def failed(error: Exception) -> None:
            self.unfold.checked = False
            self._context.runner.report(error)

        if self._nodes and self._context.ready:
            task = self._listing(self._nodes, self.name)
            self._context.runner.start("details", task, lambda nothing: then(), failed)

    def _listing(self, nodes: ResultNodes, name: str) -> Task[None]:
        from SegQualityLib.scene.display.details import listing

        rows, ranks = (yield from listing(nodes, name)), self._segment_ranks()
        order = (
            presenting.worst_first(rows, "q")
            if "q" in (c.name for c in rows.columns)
            else range(len(rows))
        )
        shown = sorted(
            (n for n in order if not rows[n].get("skin")), key=lambda n: ranks[rows[n]["segment"]]
        )
        self.table.columns.title, self._listed = name, True
        self.table.show(nodes.result, name, order=shown)
        self.fixes.paint.visible = name == "errors"

    def _current(self) -> tuple[ResultNodes | None, int | None]:
        return self._nodes, self.table.current

    def _select(self, index: int) -> None:
        from SegQualityLib.scene.display.details import segment_of, showing_detail
        from SegQualityLib.scene.tables.describing import describe

        nodes, name, order = self._nodes, self.name, self.table.model.order
        assert nodes is not None
        result, rows = nodes.result, nodes.result.table(name)
        segment = segment_of(nodes, rows[index])
        self._segments.highlight(segment)
        self._context.settings.set("selected", segment)
        words = describe(
            rows, index, result.pairs[segment], nodes.planar, reporting.in_pixels(result)
        )
        place = f"{order.index(index) + 1}/{len(order)}"
        self.description.text = f"{rows[index]['segment']}: {words} ({place})"
        self.reviewed.checked = rows[index]["reviewed"]
        self.fixes.offer(rows[index], name == "errors")
        self._actions.enabled = True
        task = partial(showing_detail, nodes, name, index)
        self._context.runner.start("show", self._display.showing("3d", nodes, task))

    def _review(self, reviewed: bool) -> None:
        nodes, index = self._current()
        if nodes is not None and index is not None:
            set_reviewed(nodes, self.name, index, reviewed)
            self.table.model.rows[index]["reviewed"] = reviewed
            self.table.view.viewport().update()
