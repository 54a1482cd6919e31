"""The Scores tab: a row for each segment, which live mode keeps up with the edits."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import slicer
from slicer.i18n import tr as _

from SegQualityLib.results.result import Result
from SegQualityLib.scene.display.segmentations import edited_segmentation
from SegQualityLib.scene.tables import presenting
from SegQualityLib.scene.tasks import Task

from ..context import Context
from ..results import State
from ..views.display import Display
from ..views.score_banner import ScoreBanner
from ..widgets.banner import PROBLEM, Action
from ..widgets.layouts import button, label, row, stack
from ..widgets.result_table import ResultTable
from .details import DetailBrowser
from .result_tab import ResultTab

if TYPE_CHECKING:
    from SegQualityLib.scene.live.comparison import LiveComparison

Picker = Callable[[Result], int | None]
"""Gives the segment to show first."""


class ScoresTab(ResultTab):
    role = "3d"

    def __init__(
        self, context: Context, display: Display, logic: Any, open_pairing: Callable[[], object]
    ) -> None:
        super().__init__(context, display)
        self._open_pairing = open_pairing
        self._live: LiveComparison | None = None
        self._tried: State | None = None
        """The state in which the last run that ended began."""
        self.score = ScoreBanner()
        self.table = ResultTable("scores", context.runner, 8, self.select)
        self.details = DetailBrowser(context, display, self.table)
        self.example = button(_("Load the example"), _("A phantom with known mistakes."))
        hint = _(
            "Choose a reference and a candidate, and press Compare. Each may be a segmentation, "
            "one of its segments, a mask or a model."
        )
        self._welcome = stack(label(hint, wrapping=True), row(self.example, None))
        menus = display.menu.button, self.table.columns.button, self.table.export.button
        self._below = stack(
            row(self.details.stepper, *menus, stretch=self.details.stepper),
            self.details.widget,
            stretch=self.details.widget,
        )
        self.widget = stack(
            *(self._welcome, self.stale.widget, self.notes.widget, self.table.widget, self._below),
            None,
            stretch=self.table.widget,
        )
        self.details.unfold.connect("toggled(bool)", self._share_room)
        context.on(self.example, "clicked()", logic.load_example)
        context.runner.on_cancel.append(lambda: context.settings.set("live", False))
        self.fill()

    def measure(self, first: Picker | None = None) -> None:
        if None not in self._context.inputs:
            self._live = None
            self._context.runner.tell()
            self._start(False, first)

    def fill(self) -> None:
        nodes = self.nodes
        self._welcome.visible, self._below.visible = nodes is None, nodes is not None
        if nodes is None:
            self.table.clear()
        else:
            rows = nodes.result.segment_rows
            self.table.show(
                nodes.result,
                "rows" if nodes.kind == "3d" else "summary",
                order=presenting.worst_first(rows, "q"),
                current=self._context.settings.get("selected"),
                mean=True,
            )
        self.details.set_result(nodes)

    def sync(self) -> None:
        context = self._context
        if None in context.inputs:
            context.runner.queue.cancel(self.role)
            self._live = None
        if None in context.inputs or not context.settings.get("live"):
            self._tried = None
            self.score.show("")
        super().sync()

    def tick(self) -> None:
        context = self._context
        live = context.ready and context.settings.get("live") and None not in context.inputs
        waiting = {self.role, "case"} & {*context.runner.queue.names}
        if live and not waiting and context.results.state(self.role) != self._tried:
            self._start(True, None)
        if self._display.role not in (None, self.role) and not context.runner.queue.active:
            self.score.show("")  # It would be read as the score of what the views show.
        super().tick()
        self.details.tick()

    def select(self, index: int) -> None:
        self._context.settings.set("selected", index)
        self.details.leave()
        self._context.runner.start("show", self._showing(move_views=True))

    def close(self) -> None:
        self.score.show("")

    def _share_room(self, listed: bool) -> None:
        layout = self.widget.layout()
        layout.setStretchFactor(
            self._below, listed * layout.stretch(layout.indexOf(self.table.widget))
        )

    def _start(self, following: bool, first: Picker | None) -> None:
        runner, state = self._context.runner, self._context.results.state(self.role)

        def failed(error: Exception) -> None:
            """Live mode tries again after the next change, and shows no old score meanwhile."""
            from SegQualityLib.pairing import CannotPair

            self._tried = state
            if isinstance(error, CannotPair):
                text = _("The segments do not pair by their names. Choose one on each side above.")
                runner.message.show(text, PROBLEM, Action(_("Pair several…"), self._open_pairing))
            else:
                runner.report(error)
            if self._context.settings.get("live"):
                self.score.show(_("No score: see the SegQuality panel"))

        if runner.message.tint == PROBLEM:
            runner.tell()
        runner.queue.cancel("details")
        runner.start(self.role, self._comparing(following, first), failed=failed)

    def _comparing(self, following: bool, first: Picker | None) -> Task[None]:
        """While `following` edits, the views stay where they are."""
        from SegQualityLib.scene.display.showing import write_tables
        from SegQualityLib.scene.live.comparison import LiveComparison

        context, live = self._context, self._live
        keywords = yield from context.keywording(self.role)
        state = context.results.state(self.role)
        if not (
            live and (live.reference, live.candidate, live.keywords) == (*context.inputs, keywords)
        ):
            self._live = live = LiveComparison(*context.inputs, **keywords)
        result = yield from live.refreshing()
        rows = result.segment_rows
        index = first(result) if first else presenting.worst_measured(rows, by="q")
        if following:
            node, key = edited_segmentation(slicer.mrmlScene)
            edited = key and node.GetSegmentation().GetSegment(key).GetName()
            shown = self.table.current
            selected = None if shown is None else self.table.model.rows[shown]["segment"]
            index = presenting.row_to_follow(rows, live.changed, edited, selected)
        spared = () if index is None else (index,)
        nodes = write_tables(slicer.mrmlScene, result, spared)
        self._tried = state
        with slicer.util.NodeModify(context.parameter_node()):
            context.settings.set("selected", index)
            context.results.keep(self.role, nodes, state)
        yield from self._showing(move_views=not following)

    def _showing(self, move_views: bool) -> Task[None]:
        nodes, index = self.nodes, self.table.current
        if nodes is None or index is None:
            return
        if self._context.settings.get("live"):
            self.score.show(presenting.score_line(nodes.result, index))
        yield from self._display.showing_segment(self.role, nodes, index, move_views)
