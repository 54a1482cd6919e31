"""The other half of the Versions tab: the ticked nodes and segments as raters."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from SegQualityLib.columns import Row
from SegQualityLib.scene import raters
from SegQualityLib.scene.tables import presenting, reporting
from SegQualityLib.scene.tasks import Task
from SegQualityLib.scene.versions import Entry

from ..context import ROLES, Context
from ..views.display import Display
from ..widgets.agreement_matrix import AgreementMatrix
from ..widgets.layouts import button, combo_box, label, menu_button, menu_text, row, stack, tooltip
from ..widgets.result_table import ResultTable
from .candidates_menu import CandidatesMenu
from .result_tab import ResultTab

_METHODS = "vote", "staple"


class RatersTab(ResultTab):
    """`page` holds the ranking too, and shows one of the two."""

    role = "raters"

    def __init__(
        self, context: Context, display: Display, ranking: Any, compare: Callable[[Any], object]
    ) -> None:
        super().__init__(context, display)
        self._ranking, self._compare = ranking, compare
        self._entries: dict[str, Entry] = {}
        self._tried: Any = None
        self.as_versions = button(_("Ranking"), kind=qt.QRadioButton)
        self.as_raters = button(_("Agreement of raters"), kind=qt.QRadioButton)
        self.ticked = CandidatesMenu(context)
        self.ticked.button.toolTip = tooltip(_("Tick a node or a segment for each rater."))
        self.candidates = menu_button(
            "", _("Which of those ticked are no raters, but are judged against the raters.")
        )
        self.candidates.menu().connect("aboutToShow()", self._offer_candidates)
        self.method = combo_box(_("By vote"), _("By STAPLE"), letters=8)
        self.method.toolTip = tooltip(
            _("How the consensus is made. A vote keeps what at least half have.")
        )
        self.make = button(_("Make the consensus"), _("As a new segmentation."), qt.QToolButton)
        self.table = ResultTable("raters", context.runner, 3, self._select)
        self.measures, self.matrix = combo_box(), AgreementMatrix(self._open_pair)
        self.measures.toolTip = tooltip(_("The measure in the matrix."))
        self.greatest = button(
            _("Greatest spread"), _("Show all raters, where they differ most."), qt.QToolButton
        )
        self.to_scores = button(
            _("Open in Scores"),
            _("Make this pair the reference and the candidate."),
            qt.QToolButton,
        )
        self.description = label(wrapping=True)
        self._hint = label(
            _(
                "Under Raters, tick two or more nodes, or a segment for each rater. You get their "
                "agreement, where they differ, and their consensus. No reference is needed. To "
                "judge a method against them, tick it too, and then under Candidates."
            ),
            wrapping=True,
        )
        menus = self.table.columns.button, self.table.export.button
        self._below = stack(
            row(self.measures, self.greatest, *menus, stretch=self.measures),
            self.matrix.view,
            row(self.description, self.to_scores, stretch=self.description),
            row(self.method, self.make, None),
        )
        self.widget = stack(
            row(self.ticked.button, self.candidates, None),
            *(self._hint, self.stale.widget, self.notes.widget, self.table.widget, self._below),
            None,
            stretch=self.table.widget,
        )
        self.page = stack(row(self.as_versions, self.as_raters, None), ranking, self.widget)
        context.on(self.as_raters, "toggled(bool)", self._turn)
        context.on(self.method, "currentIndexChanged(int)", self._choose_method)
        context.on(self.measures, "currentIndexChanged(int)", lambda index: self._fill_matrix())
        context.on(self.greatest, "clicked()", partial(self._show_all, True))
        context.on(self.to_scores, "clicked()", self._open_in_scores)
        context.on(self.make, "clicked()", lambda: context.run("consensus", self._making()))
        self.fill()

    def _turn(self, to_raters: bool) -> None:
        self._context.runner.tell()
        self._context.settings.set("as_raters", to_raters or None)

    def measure(self) -> None:
        self._context.run(self.role, self._measuring_and_showing())

    def fill(self) -> None:
        nodes, before = self.nodes, self.measures.currentData
        self._hint.visible = nodes is None
        self._below.visible = nodes is not None
        if nodes is None:
            self.table.clear()
            return
        rows, earlier = nodes.result.summary, self.table.current is not None and self._segment
        order = presenting.sorted_by(rows, range(len(rows)), "conformity", descending=False)
        current = next((n for n in order if rows[n]["segment"] == earlier), next(iter(order), None))
        self.table.show(nodes.result, "summary", order=order, current=current)
        pixels = reporting.in_pixels(nodes.result)
        self.measures.blockSignals(True)
        self.measures.clear()
        for column in raters.matrix_measures(nodes.result):
            title = presenting.heading(reporting.shown_column(column, pixels))
            self.measures.addItem(title, column.name)
        self.measures.currentIndex = max(0, self.measures.findData(before or ""))
        self.measures.blockSignals(False)
        self._fill_matrix()

    def sync(self) -> None:
        settings = self._context.settings
        shown = settings.get("as_raters", False)
        (self.as_raters if shown else self.as_versions).checked = True
        self._ranking.visible, self.widget.visible = not shown, shown
        ticked, judged = len(settings.ranked()), len(raters.marked_candidates(settings))
        self.ticked.button.text = _("Raters: {count} ").format(count=ticked - judged or _("none"))
        self.candidates.text = _("Candidates: {count} ").format(count=judged or _("none"))
        self.candidates.enabled = ticked > 2 or judged > 0
        method = settings.get("consensus") or settings.protocol_options().get("consensus")
        self.method.currentIndex = int(method == _METHODS[1])
        super().sync()

    def tick(self) -> None:
        """A new choice is measured by itself; an edit only makes the table stale."""
        context, settings = self._context, self._context.settings
        if not (self.widget.visible and context.ready) or self.ticked.button.menu().visible:
            return
        judged = raters.marked_candidates(settings)
        choice = settings.ranked(), judged, settings.get("consensus")
        if choice != self._tried:
            reopened, self._tried = self._tried is None and self.nodes, choice
            if len(settings.ranked()) - len(judged) < 2:
                context.runner.queue.cancel(self.role)
                settings.set_node("result_raters", None)
            elif not reopened or context.results.is_stale(self.role):
                self.measure()
        super().tick()

    def forget(self) -> None:
        self._tried, self._entries = None, {}

    @property
    def _segment(self) -> str:
        return self.table.model.rows[self.table.current or 0]["segment"]

    def _offer_candidates(self) -> None:
        menu, settings = self.candidates.menu(), self._context.settings
        marked = raters.marked_candidates(settings)

        def mark(entry: Entry, ticked: bool) -> None:
            raters.mark_candidates(settings, [e for e in marked if e != entry] + [entry] * ticked)

        menu.clear()
        for entry in (Entry(*each) for each in settings.ranked()):
            titles = [
                c.title for c in self._context.offered(entry.node) or () if c.key == entry.key
            ]
            action = menu.addAction(menu_text(": ".join([entry.node.GetName(), *titles])))
            action.checkable, action.checked = True, entry in marked
            self._context.on(action, "triggered(bool)", partial(mark, entry))

    def _choose_method(self, index: int) -> None:
        self._context.settings.set("consensus", _METHODS[index])

    def _fill_matrix(self) -> None:
        if self.nodes and self.table.model.rows and self.measures.count:
            result = self.nodes.result
            measure = raters.matrix_measures(result)[self.measures.currentIndex]
            rows = raters.matrix(result, self._segment)
            judged = raters.williams_rows(result, self._segment)
            self.matrix.show(raters.input_names(result), rows, judged, measure)
        self.description.text = _("Click a cell to see that pair.")
        self.to_scores.enabled = False

    def _measuring(self) -> Task[None]:
        from SegQualityLib.scene.display.showing import write_tables

        context, settings = self._context, self._context.settings
        keywords, state = settings.keywords(paired=False), context.results.state(self.role)
        if "within" not in keywords:
            keywords.pop("plane", None)
        entries, method = [Entry(*e) for e in settings.ranked()], settings.get("consensus")
        judged = raters.marked_candidates(settings)
        result, self._entries = yield from raters.comparing_raters(
            entries, keywords, method, judged
        )
        context.results.keep(self.role, write_tables(slicer.mrmlScene, result), state)

    def _measuring_and_showing(self) -> Task[None]:
        yield from self._measuring()
        yield from self._showing_all(False)

    def _with_shapes(self) -> Task[Any]:
        """The result's nodes. One that has come from a saved scene is measured again."""
        if not (self.nodes and hasattr(self.nodes.result, "results")):
            yield from self._measuring()
        nodes: Any = self.nodes
        if nodes.result.consensus.planar:
            self._display.layouts.show_one_slice()
        return nodes

    def _select(self, index: int) -> None:
        self._show_all(False)

    def _show_all(self, close_up: bool) -> None:
        self._fill_matrix()
        self._context.run("show", self._showing_all(close_up))

    def _showing_all(self, close_up: bool) -> Task[None]:
        from SegQualityLib.scene.display.raters import greatest_text, showing_raters

        nodes = yield from self._with_shapes()

        def show(**style: Any) -> Task[None]:
            spread = yield from showing_raters(nodes, segment, close_up=close_up, **style)
            text = _("They spread by up to {most} (SD). Brighter voxels have more votes.")
            self.description.text = (
                text.format(most=greatest_text(nodes, spread))
                if spread
                else _("Too few raters have it for a spread. Brighter voxels have more votes.")
            )

        if nodes.result.summary:
            segment = self._segment
            yield from self._display.showing(
                self.role, nodes, show, partial(show, move_views=False)
            )

    def _open_pair(self, pair: Row) -> None:
        self._context.run("show", self._showing_pair(pair))

    def _showing_pair(self, pair: Row) -> Task[None]:
        from SegQualityLib.scene.display.raters import showing_pair

        nodes = yield from self._with_shapes()
        if not self.matrix.select(pair):
            return
        show = partial(showing_pair, nodes, pair)
        yield from self._display.showing(self.role, nodes, show, partial(show, move_views=False))
        self.description.text = _("Orange: only {other}. Blue: only {rater}.").format(**pair)
        self.to_scores.enabled = True

    def _open_in_scores(self) -> None:
        from SegQualityLib.scene.cases import row_in

        settings, pair = self._context.settings, self.matrix.current
        if pair is None:
            return
        with slicer.util.NodeModify(settings.parameter_node):
            for role, name in zip(ROLES, (pair["rater"], pair["other"]), strict=True):
                settings.set_node(role, self._entries[name].node)
                settings.set(f"{role}_segment", self._entries[name].key)
        self._compare(partial(row_in, row=pair))

    def _making(self) -> Task[None]:
        if self._context.results.is_stale(self.role):  # The node must be that of today's inputs.
            yield from self._measuring()
        nodes = yield from self._with_shapes()
        node = yield from raters.making_consensus(slicer.mrmlScene, nodes.result)
        text = _('The consensus is now the segmentation "{name}".')
        self._context.runner.tell(text.format(name=node.GetName()))
