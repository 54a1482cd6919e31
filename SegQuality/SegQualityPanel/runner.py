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
from SegQualityLib.scene.tasks import Task, TaskQueue

from .wording import NOTE_STYLE, PROBLEM_STYLE, say

POLL_MILLISECONDS = 5
SLEEP_SECONDS = 0.01
"""Slicer holds the GIL while it idles, so other threads run only while the main thread sleeps."""
QUIET_SECONDS = 0.4
"""Work that ends sooner shows no progress bar, which would only flicker."""


class Runner:
    def __init__(self, row: Any, bar: Any, cancel_button: Any, message_label: Any) -> None:
        self.queue = TaskQueue()
        self.on_cancel: list[Callable[[], object]] = []
        """What keeps cancelled work from starting again by itself."""
        self._row, self._bar, self._message = row, bar, message_label
        self._idle_at = 0.0
        self._timer = qt.QTimer(row)
        self._timer.setInterval(POLL_MILLISECONDS)
        self._timer.connect("timeout()", self._poll)
        cancel_button.connect("clicked()", self._cancel)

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

    def tell(self, text: str = "") -> None:
        say(self._message, text, NOTE_STYLE)

    def report(self, error: Exception) -> None:
        if isinstance(error, Cancelled):
            return
        text = str(error)
        if isinstance(error, MemoryError):
            text = _("There is not enough memory. Compare fewer segments, or close other data.")
        elif not isinstance(error, InputError):
            logging.error("".join(traceback.format_exception(error)))
            text = _("SegQuality failed: {error!r}. The error log has more.").format(error=error)
        say(self._message, text, PROBLEM_STYLE)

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
        self._row.visible = bool(self.queue.names) and slow
        self._bar.value = round(100 * share)
        compiling = _("Compiling the measuring code, only this once")
        self._bar.format = compiling if self.queue.compiling else step or _("Working")
        if self.queue.active:
            time.sleep(SLEEP_SECONDS)
        else:
            self._timer.stop()
