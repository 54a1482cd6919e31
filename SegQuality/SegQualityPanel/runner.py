"""Running tasks in the background, under a progress bar with Cancel."""

from __future__ import annotations

import logging
import time
import traceback
from collections.abc import Callable
from typing import Any

import qt
from slicer.i18n import tr as _

from SegQualityLib import Cancelled, InputError
from SegQualityLib.runtime.exceptions import MissingPackage
from SegQualityLib.scene.tasks import Task, TaskQueue

from .options.words import in_panel_words
from .widgets.banner import NOTE, PROBLEM, Action, Banner
from .widgets.layouts import button, row

POLL_MILLISECONDS = 5
SLEEP_SECONDS = 0.01
"""Slicer holds the GIL while it idles, so other threads run only while the main thread sleeps."""
QUIET_SECONDS = 0.4
"""Work that ends sooner shows no progress bar, which would only flicker."""


class Runner:
    def __init__(self) -> None:
        self.queue = TaskQueue()
        self.on_cancel: list[Callable[[], object]] = []
        """What keeps cancelled work from starting again by itself."""
        self.install: Callable[[str], object] = lambda packages: None
        """What offers to install packages that a file needs."""
        self.bar, self.cancel_button = qt.QProgressBar(), button(_("Cancel"), kind=qt.QToolButton)
        self.progress = row(self.bar, self.cancel_button, stretch=self.bar)
        self.progress.hide()
        self.covered: Any = None
        """What the progress bar takes the place of, so that nothing below it moves."""
        self.message = Banner()
        self._idle_at = 0.0
        self._timer = qt.QTimer(self.progress)
        self._timer.setInterval(POLL_MILLISECONDS)
        self._timer.connect("timeout()", self._poll)
        self.cancel_button.connect("clicked()", self._cancel)

    def start(
        self,
        name: str,
        task: Task[Any],
        done: Callable[[Any], object] = lambda value: None,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Run `task` after those before it, in place of any other of that name."""
        if not self.queue.names:
            self._idle_at = time.monotonic()
        self.queue.start(name, task, done, failed or self.report)
        self._timer.start()

    def tell(self, text: str = "", action: Action | None = None) -> None:
        self.message.show(text, NOTE, action)

    def offer_undo(self, text: str, undo: Callable[[], object]) -> None:
        def run() -> None:
            undo()
            self.tell()

        self.tell(text, Action(_("Undo"), run))

    def report(self, error: Exception) -> None:
        if isinstance(error, Cancelled):
            return
        text, action = in_panel_words(str(error)), None
        if isinstance(error, MissingPackage) and error.packages:
            packages = " ".join(error.packages)
            text = _("This file's format needs Python packages that Slicer lacks: {packages}.")
            text = text.format(packages=", ".join(error.packages))
            action = Action(_("Install…"), lambda: self.install(packages))
        elif isinstance(error, MemoryError):
            text = _("There is not enough memory. Compare fewer segments, or close other data.")
        elif not isinstance(error, InputError):
            logging.error("".join(traceback.format_exception(error)))
            text = _("SegQuality failed: {error!r}. The error log has more.").format(error=error)
        self.message.show(text, PROBLEM, action)

    def close(self) -> None:
        self._timer.stop()
        self.queue.close()

    def _cancel(self) -> None:
        self.queue.cancel()
        for callback in self.on_cancel:
            callback()
        self.tell(_("Cancelled."))

    def _poll(self) -> None:
        self.queue.poll()
        share, step = self.queue.progress
        slow = time.monotonic() - self._idle_at > QUIET_SECONDS
        busy = bool(self.queue.names) and slow
        if not busy:  # Both at once, however briefly, would widen the panel.
            self.progress.hide()
        if self.covered:
            self.covered.visible = not busy
        self.progress.visible = busy
        self.bar.value = round(100 * share)
        compiling = _("Compiling the measuring code, only this once")
        self.bar.format = compiling if self.queue.compiling else step or _("Working")
        if self.queue.active:
            time.sleep(SLEEP_SECONDS)
        else:
            self._timer.stop()
