"""The whole panel: its parts, kept in step with the parameter node and the scene."""

from __future__ import annotations

from typing import Any

import qt
import slicer
import vtk

from .context import Context, Part
from .first_use import FirstUse
from .inputs import Inputs
from .option_form import OptionForm
from .pairing_view import PairingView
from .piece_lists import PieceLists
from .ranking_tab import RankingTab
from .resources import load_ui
from .runner import Runner
from .slices_tab import SlicesTab
from .study_tab import StudyTab
from .volume_tab import VolumeTab

TICK_MILLISECONDS = 100
BEFORE_THE_SELECTORS, AFTER_THE_SELECTORS = 100.0, -100.0
"""Priorities of observers: Slicer's node selectors watch the same events."""


class Panel(slicer.util.VTKObservationMixin):
    def __init__(self, layout: Any, logic: Any) -> None:
        super().__init__()
        self.widget, self.ui = load_ui("SegQuality", layout)
        ui = self.ui
        self.runner = Runner(ui.progressRow, ui.progressBar, ui.cancelButton, ui.messageLabel)
        self.context = context = Context(ui, self.runner, logic.getParameterNode)
        self.volume, self.slices = VolumeTab(context), SlicesTab(context)
        self.ranking, self.study = RankingTab(context), StudyTab(context, self.volume.adopt)
        self.pieces = PieceLists(context, self.volume)
        self._parts: list[Part] = [
            FirstUse(context, self._sync),
            Inputs(context, logic),
            PairingView(context),
            OptionForm(context),
            self.volume,
            self.pieces,
            self.slices,
            self.ranking,
            self.study,
        ]
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._stop)
        self.addObserver(
            scene, scene.StartBatchProcessEvent, self._pause, priority=BEFORE_THE_SELECTORS
        )
        self.addObserver(
            scene, scene.EndBatchProcessEvent, self._resume, priority=AFTER_THE_SELECTORS
        )
        self.addObserver(
            scene, scene.NodeAboutToBeRemovedEvent, self._release, priority=BEFORE_THE_SELECTORS
        )
        ui.tabs.connect("currentChanged(int)", self._fit_tabs)
        self._fit_tabs(0)
        self._timer = qt.QTimer(self.widget)
        self._timer.connect("timeout()", self._tick)
        self._timer.start(TICK_MILLISECONDS)
        self._sync()

    def close(self) -> None:
        self._timer.stop()
        self.removeObservers()
        self.runner.close()
        for part in self._parts:
            part.close()
        self.context.paused = True  # The widgets outlive a reload, and must stay silent.

    def _sync(self, *event: Any) -> None:
        if self.context.syncing or self.context.paused:
            return
        node = self.context.parameter_node()
        if not self.hasObserver(node, vtk.vtkCommand.ModifiedEvent, self._sync):
            self.addObserver(node, vtk.vtkCommand.ModifiedEvent, self._sync)
        self.context.syncing = True
        for part in self._parts:
            part.sync()
        self.context.syncing = False

    def _pause(self, *event: Any) -> None:
        self.context.paused = True

    def _resume(self, *event: Any) -> None:
        self.context.paused = False
        self._sync()

    def _tick(self) -> None:
        if not self.context.paused:
            for part in self._parts:
                part.tick()

    def _stop(self, *event: Any) -> None:
        """A study goes on, as it needs nothing from the scene."""
        self.runner.queue.cancel()
        self.runner.tell()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _release(self, scene: Any, event: str, node: Any) -> None:
        """Let go of a node that is being deleted, before a selector slips to its neighbour."""
        if not scene.IsClosing() and self.context.settings.forget(node):
            self.runner.queue.cancel()

    def _fit_tabs(self, current: int) -> None:
        """Left alone, every tab is as tall as the tallest."""
        for index in range(self.ui.tabs.count):
            self.ui.tabs.widget(index).layout().itemAt(0).widget().visible = index == current
