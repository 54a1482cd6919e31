"""The Slices tab: the 2D measures of each segment and slice, their plot, and the contours."""

from __future__ import annotations

from functools import partial
from typing import Any

import slicer

from SegQualityLib.scene import presenting, profiles
from SegQualityLib.scene.folder import ResultNodes
from SegQualityLib.scene.tasks import Task
from SegQualityLib.scene.views import plane_of

from .context import Context, Part
from .result_table import ResultTable

PLANES = (None, "axial", "coronal", "sagittal")
SUMMARY_MEASURE = "d_percent"


class SlicesTab(Part):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._listed: ResultNodes | None = None
        self._plot_views: list[Any] = []
        ui = context.ui
        self.summary = ResultTable(ui.summarySlot, context.runner, 5, self._select_segment)
        self.slices = ResultTable(ui.slicesSlot, context.runner, 8, lambda index: self._draw())
        context.on(ui.slicesButton, "clicked()", self._compare)
        context.on(ui.currentSliceButton, "clicked()", self._compare_current)
        context.on(ui.planeBox, "currentIndexChanged(int)", self._choose_plane)
        context.on(ui.measureBox, "currentIndexChanged(int)", lambda index: self._restyle())
        context.on(ui.keypointsBox, "toggled(bool)", lambda checked: self._restyle())

    def sync(self) -> None:
        ui, settings = self._context.ui, self._context.settings
        ui.slicesButton.enabled = ui.currentSliceButton.enabled = None not in self._context.inputs
        ui.planeBox.currentIndex = PLANES.index(settings.get("options", {}).get("plane"))
        ui.keypointsBox.checked = settings.get("keypoints", False)
        nodes = self._context.result("slices")
        ui.slicesResults.visible = nodes is not None
        if nodes is not self._listed:
            self._listed = nodes
            if nodes is not None:
                self._list(nodes)

    def tick(self) -> None:
        layout, box = slicer.app.layoutManager(), self._context.ui.viewBox
        if layout is not None and box.count != len(layout.sliceViewNames()):
            box.clear()
            box.addItems(sorted(layout.sliceViewNames(), key=lambda name: name != "Red"))
        for index in range(len(self._plot_views), layout.plotViewCount if layout else 0):
            self._plot_views.append(layout.plotWidget(index).plotView())
            self._plot_views[-1].connect(
                "dataSelected(vtkStringArray*,vtkCollection*)", self._picked
            )

    def close(self) -> None:
        for view in self._plot_views:
            view.disconnect("dataSelected(vtkStringArray*,vtkCollection*)", self._picked)

    def _choose_plane(self, index: int) -> None:
        self._context.settings.set_option("plane", PLANES[index])

    def _compare(self) -> None:
        self._context.run("slices", self._comparing({}))

    def _compare_current(self) -> None:
        view = slicer.app.layoutManager().sliceWidget(self._context.ui.viewBox.currentText)
        origin, normal = plane_of(view.mrmlSliceNode())
        self._context.run(
            "slices", self._comparing({"plane": tuple(normal), "through": tuple(origin)})
        )

    def _comparing(self, plane: dict[str, Any]) -> Task[None]:
        from SegQualityLib.scene.comparing import comparing_slices
        from SegQualityLib.scene.showing import write_tables

        context = self._context
        result = yield from comparing_slices(*context.inputs, context.settings.keywords() | plane)
        context.keep(write_tables(slicer.mrmlScene, result))
        self._draw(plot_layout=not plane)

    def _list(self, nodes: ResultNodes) -> None:
        result, box = nodes.result, self._context.ui.measureBox
        box.clear()
        for column in profiles.plottable(result):
            box.addItem(presenting.heading(column), column.name)
        names = (self._context.settings.get("measure", ""), profiles.DEFAULT_MEASURE)
        box.currentIndex = next((n for n in map(box.findData, names) if n >= 0), 0)
        worst = presenting.worst_measured(result.summary, by=SUMMARY_MEASURE)
        self.summary.show(
            result.summary,
            partial(result.save, table="summary"),
            order=presenting.worst_first(result.summary, SUMMARY_MEASURE),
            leading=SUMMARY_MEASURE,
            current=worst,
            title=presenting.title(result),
        )
        self._list_slices(nodes, worst)

    def _list_slices(
        self, nodes: ResultNodes, segment: int | None, current: int | None = None
    ) -> None:
        result = nodes.result
        order = [] if segment is None else profiles.slices_of(result, segment)
        measure = self._context.ui.measureBox.currentData
        if current is None:
            current = presenting.worst_measured(result.rows, set(order), measure)
        self.slices.show(
            result.rows,
            result.save,
            order=order,
            current=current,
            leading=measure,
            notes=result.notes,
        )

    def _select_segment(self, segment: int) -> None:
        if self._listed is not None:
            self._list_slices(self._listed, segment)
            self._draw()

    def _restyle(self) -> None:
        ui, settings = self._context.ui, self._context.settings
        settings.set("keypoints", ui.keypointsBox.checked)
        settings.set("measure", ui.measureBox.currentData)
        if self._listed is not None:
            self._list_slices(self._listed, self.summary.current, self.slices.current)
        self._draw()

    def _draw(self, plot_layout: bool = False) -> None:
        self._context.runner.start("show", self._drawing(plot_layout))

    def _drawing(self, plot_layout: bool) -> Task[None]:
        from SegQualityLib.scene.outlines import showing_slice

        ui, nodes = self._context.ui, self._listed
        segment, index = self.summary.current, self.slices.current
        if nodes is None or segment is None or index is None:
            return
        chart = profiles.plot_profile(nodes, segment, ui.measureBox.currentData, index)
        if plot_layout:
            slicer.modules.plots.logic().ShowChartInLayout(chart)
            for view in slicer.util.getNodesByClass("vtkMRMLPlotViewNode"):
                if view.GetPlotChartNode() is chart:
                    view.SetInteractionMode(view.InteractionModeSelectPoints)
        yield from showing_slice(nodes, index, ui.measureBox.currentData, ui.keypointsBox.checked)

    def _picked(self, series_ids: Any, selections: Any) -> None:
        for n in range(series_ids.GetNumberOfValues() if self._listed else 0):
            series = slicer.mrmlScene.GetNodeByID(series_ids.GetValue(n))
            points = selections.GetItemAsObject(n)
            if self._listed and points.GetNumberOfValues():
                index = profiles.row_at(self._listed, series, points.GetValue(0))
                if index in self.slices.model.order:
                    self.slices.select(index)
                    return
