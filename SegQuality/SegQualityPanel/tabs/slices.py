"""The Slices tab: the 2D measures of each segment and slice, their plot, and the contours."""

from __future__ import annotations

from functools import partial
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from SegQualityLib.scene.display import profiles
from SegQualityLib.scene.display.views import plane_of
from SegQualityLib.scene.tables import presenting
from SegQualityLib.scene.tasks import Task

from ..context import Context
from ..views.display import Display
from ..views.plot_view import PlotView
from ..widgets.layouts import button, combo_box, label, menu_button, row, stack, tooltip
from ..widgets.result_table import ResultTable
from .result_tab import ResultTab

PLANES = {
    None: _("Own slices"),
    "axial": _("Axial"),
    "coronal": _("Coronal"),
    "sagittal": _("Sagittal"),
}
SUMMARY_MEASURE = "d_percent"


class SlicesTab(ResultTab):
    role = "slices"

    def __init__(self, context: Context, display: Display) -> None:
        super().__init__(context, display)
        self._plot = PlotView(self._picked, display.layouts)
        self.compare, self.planes = (
            button(_("Compare slices")),
            combo_box(*PLANES.values(), letters=8),
        )
        self.current = menu_button(_("One slice"), _("Measure the plane of a view, oblique too."))
        self.measures = combo_box(letters=2)
        self.measures.toolTip = tooltip(_("What the plot and the yellow line show."))
        self.keypoints = button(_("Key points"), kind=qt.QCheckBox)
        self.summary = ResultTable("slice summary", context.runner, 3, self._select_segment)
        self.slices = ResultTable("slices", context.runner, 5, lambda index: self._draw())
        self._results = stack(
            self.summary.widget,
            row(None, self.summary.columns.button, self.summary.export.button),
            self.slices.widget,
            row(
                label(_("Plot:")),
                self.measures,
                self.keypoints,
                self.slices.columns.button,
                self.slices.export.button,
                stretch=self.measures,
            ),
            None,
            stretch=self.slices.widget,
        )
        commands = row(self.compare, self.planes, self.current, stretch=self.compare)
        self.widget = stack(
            commands,
            self.stale.widget,
            self.notes.widget,
            self._results,
            None,
            stretch=self._results,
        )
        context.on(self.compare, "clicked()", self.measure)
        context.on(self.current.menu(), "aboutToShow()", self._offer_views)
        context.on(self.planes, "currentIndexChanged(int)", self._choose_plane)
        context.on(self.measures, "currentIndexChanged(int)", lambda index: self._restyle())
        context.on(self.keypoints, "toggled(bool)", lambda checked: self._restyle())
        self.fill()

    def measure(self, plane: dict[str, Any] | None = None) -> None:
        self._context.run(self.role, self._comparing(plane or {}))

    def fill(self) -> None:
        self._results.visible = self.nodes is not None
        if self.nodes is None:
            return
        result, box = self.nodes.result, self.measures
        box.clear()
        for column in profiles.plottable(result):
            box.addItem(column.title, column.name)
        names = (self._context.settings.get("measure", ""), profiles.DEFAULT_MEASURE)
        box.currentIndex = next((n for n in map(box.findData, names) if n >= 0), 0)
        worst = presenting.worst_measured(result.summary, by=SUMMARY_MEASURE)
        order = presenting.worst_first(result.summary, SUMMARY_MEASURE)
        self.summary.show(result, "summary", order=order, leading=SUMMARY_MEASURE, current=worst)
        self._list_slices(worst)

    def sync(self) -> None:
        context, settings = self._context, self._context.settings
        self.compare.enabled = self.current.enabled = context.ready and None not in context.inputs
        plane = settings.get("options", {}).get("plane")
        self.planes.currentIndex = next((n for n, name in enumerate(PLANES) if name == plane), 0)
        self.keypoints.checked = settings.get("keypoints", False)
        super().sync()

    def close(self) -> None:
        self._plot.close()

    def _choose_plane(self, index: int) -> None:
        self._context.settings.set_option("plane", list(PLANES)[index])

    def _offer_views(self) -> None:
        menu, layout = self.current.menu(), slicer.app.layoutManager()
        menu.clear()
        for name in sorted(layout.sliceViewNames(), key=lambda name: name != "Red"):
            action = menu.addAction(_("{name} view").format(name=name))
            view = layout.sliceWidget(name).mrmlSliceNode()
            self._context.on(action, "triggered()", partial(self._compare_view, view))

    def _compare_view(self, view: Any) -> None:
        origin, normal = plane_of(view)
        self.measure({"plane": tuple(normal), "through": tuple(origin)})

    def _comparing(self, plane: dict[str, Any]) -> Task[None]:
        from SegQualityLib.scene.comparing import comparing
        from SegQualityLib.scene.display.showing import write_tables

        context = self._context
        keywords = yield from context.keywording(self.role)
        state = context.results.state(self.role)
        result = yield from comparing(*context.inputs, keywords | plane, slices=True)
        nodes = write_tables(slicer.mrmlScene, result)
        context.results.keep(self.role, nodes, state)
        self._draw()

    def _list_slices(self, segment: int | None, current: int | None = None) -> None:
        assert self.nodes is not None
        result, measure = self.nodes.result, self.measures.currentData
        order = [] if segment is None else profiles.slices_of(result, segment)
        if current is None:
            current = presenting.worst_measured(result.rows, set(order), measure)
        self.slices.show(result, order=order, current=current, leading=measure)

    def _select_segment(self, segment: int) -> None:
        self._list_slices(segment)
        self._draw()

    def _restyle(self) -> None:
        settings = self._context.settings
        settings.set("keypoints", self.keypoints.checked)
        settings.set("measure", self.measures.currentData)
        if self.nodes is not None:
            self._list_slices(self.summary.current, self.slices.current)
        self._draw()

    def _draw(self) -> None:
        self._context.runner.start("show", self._drawing())

    def _drawing(self) -> Task[None]:
        from SegQualityLib.scene.display.outlines import showing_slice

        nodes, segment, index = self.nodes, self.summary.current, self.slices.current
        if nodes is None or segment is None or index is None:
            return
        measure, keypoints = self.measures.currentData, self.keypoints.checked
        chart = profiles.plot_profile(nodes, segment, measure, index)
        if len(self.slices.model.order) > 1 and self.widget.visible:
            self._plot.show(chart)
        yield from self._display.showing(
            self.role, nodes, lambda **style: showing_slice(nodes, index, measure, keypoints)
        )

    def _picked(self, series: Any, point: int) -> None:
        index = self.nodes and profiles.row_at(self.nodes, series, point)
        if index is not None and index in self.slices.model.order:
            self.slices.select(index)
