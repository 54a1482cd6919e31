"""The Versions tab: kept versions, or any segments and nodes, ranked against the reference."""

from __future__ import annotations

from typing import Any

import slicer
from slicer.i18n import tr as _

from SegQualityLib import InputError
from SegQualityLib.scene import versions
from SegQualityLib.scene.tables import presenting
from SegQualityLib.scene.tasks import Task
from SegQualityLib.scene.versions import Entry

from ..context import Context
from ..views import segment_editor
from ..views.display import Display
from ..widgets.layouts import button, combo_box, label, row, stack, tooltip
from ..widgets.result_table import ResultTable
from .candidates_menu import CandidatesMenu
from .result_tab import ResultTab


class VersionsTab(ResultTab):
    role = "ranking"

    def __init__(self, context: Context, display: Display) -> None:
        super().__init__(context, display)
        self._entries: dict[str, Entry] = {}
        self._offered_for: Any = ()
        self._tried: Any = None
        self.candidates = CandidatesMenu(context)
        self.by = combo_box(_("Q"))
        self.by.toolTip = tooltip(_("The measure that decides the order."))
        self.table = ResultTable("ranking", context.runner, 8, self._select)
        self.restore = button(_("Restore"), _("Put this version in its segment's place. Undoable."))
        self._hint = label(
            _(
                "After each effect in the Segment Editor, press Keep this version, which is in the "
                "toolbar there. The versions are ranked here against the reference. Any other "
                "segments or nodes can join them under Candidates."
            ),
            wrapping=True,
        )
        self._below = row(self.restore, None, self.table.columns.button, self.table.export.button)
        self.widget = stack(
            row(self.candidates.button, None, label(_("Rank by:")), self.by),
            *(self._hint, self.stale.widget, self.notes.widget, self.table.widget, self._below),
            None,
            stretch=self.table.widget,
        )
        context.on(self.by, "currentIndexChanged(int)", self._choose_measure)
        context.on(self.restore, "clicked()", self._restore)
        self.fill()

    def measure(self) -> None:
        self._context.run(self.role, self._ranking())

    def fill(self) -> None:
        self._hint.visible, self._below.visible = self.nodes is None, self.nodes is not None
        self.restore.enabled = False
        if self.nodes is None:
            self.table.clear()
        else:
            self.table.show(self.nodes.result)

    def sync(self) -> None:
        settings = self._context.settings
        self.candidates.sync()
        if (
            self.widget.visible
            and self._context.ready
            and self._offered_for != settings.get("options")
        ):
            self._offered_for = settings.get("options")
            self._offer_measures()
        self.by.currentIndex = max(0, self.by.findData(settings.get("rank_by", "")))
        super().sync()

    def tick(self) -> None:
        """A new choice is ranked by itself; an edit only makes the table stale."""
        context, settings = self._context, self._context.settings
        if not (self.widget.visible and context.ready) or self.candidates.button.menu().visible:
            return
        reference = settings.node("reference"), settings.get("reference_segment")
        choice = reference, settings.ranked(), settings.get("rank_by")
        if choice != self._tried:
            reopened, self._tried = self._tried is None and self.nodes, choice
            if not settings.ranked():
                settings.set_node("result_ranking", None)
            elif reference[0] is None:
                context.runner.tell(_("Choose a reference, with which the versions are compared."))
            elif not reopened or context.results.is_stale(self.role):
                self.measure()
        super().tick()

    def forget(self) -> None:
        self._tried = None

    def _offer_measures(self) -> None:
        from SegQualityLib.scene.comparing import ranking_measures

        try:
            measures = ranking_measures(self._context.settings.keywords())
        except InputError:
            return  # An option is being typed; ranking says what is wrong with it.
        self.by.clear()
        for name, title in measures.items():
            self.by.addItem(title, name)

    def _choose_measure(self, index: int) -> None:
        self._context.settings.set("rank_by", self.by.currentData or None)

    def _ranking(self) -> Task[None]:
        from SegQualityLib.scene.display.showing import write_tables

        context, settings = self._context, self._context.settings
        offer = yield from context.offering(settings.node("reference"))
        keywords = settings.keywords(paired=False) | {"by": settings.get("rank_by")}
        if "within" not in keywords:
            keywords.pop("plane", None)
        if chosen := [c.word for c in offer if c.key == settings.get("reference_segment")]:
            keywords["segments"] = chosen
        state, entries = context.results.state(self.role), [Entry(*e) for e in settings.ranked()]
        result, self._entries = yield from versions.ranking_entries(
            settings.node("reference"), entries, keywords
        )
        context.results.keep(self.role, write_tables(slicer.mrmlScene, result), state)

    def _select(self, index: int) -> None:
        self._context.run("show", self._showing(self.table.model.rows[index]["candidate"]))

    def _showing(self, name: str) -> Task[None]:
        if self.nodes and not self.nodes.result.pairs:  # It has come from a saved scene.
            yield from self._ranking()
        nodes, entry = self.nodes, self._entries.get(name)
        if nodes is None or entry is None:
            return
        self.table.highlight([row["candidate"] for row in nodes.result.rows].index(name))
        self.restore.enabled = bool(entry.key and versions.origin_of(entry.node))
        own = [n for n, row in enumerate(nodes.result.summary) if row["candidate"] == name]
        index = presenting.worst_measured(nodes.result.summary, own, "q")
        if index is not None:
            yield from self._display.showing_segment(self.role, nodes, index, True)

    def _restore(self) -> None:
        if self.table.current is None:
            return
        name, runner = self.table.model.rows[self.table.current]["candidate"], self._context.runner
        entry = self._entries[name]
        undo = segment_editor.undoable(versions.checked_origin(entry).node)
        node, key = versions.restore_version(entry)
        segment = node.GetSegmentation().GetSegment(key).GetName()
        text = _('{segment} is now as in "{name}".').format(segment=segment, name=name)
        runner.offer_undo(text, undo)
