"""The threads of one run, with its progress reports and its cancellation."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from .exceptions import Cancelled

Item = TypeVar("Item")
Value = TypeVar("Value")

Progress = Callable[[float, str], object]
"""Called on the caller's thread with the share done, from 0 to 1, and the name of the step."""


_REPORT_S = 0.05
"""How often the caller's thread wakes. Each time costs the others the GIL, but without it
Windows would ignore Ctrl-C."""


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Batch:
    """The items of one `map`, and how far they have come."""

    def __init__(self, function: Callable[[Any], Any], items: list[Any], nested: bool) -> None:
        self.function, self.items, self.nested = function, items, nested
        self.values: list[Any] = [None] * len(items)
        self.errors: dict[int, BaseException] = {}
        self.started, self.left = 0, len(items)
        self.finished: list[int] = []
        self.complete = threading.Event()


class Workers:
    """Runs `nogil` work side by side. `map` may be nested, and results never depend on threads.

    `Workers()` runs everything on the calling thread; `running` makes one with threads of its own,
    which start at the first `map` of several items. The calling thread is one of them, unless it
    must be free to report progress.

    A thread that waits for a nested `map` works on nested items meanwhile, its own or another's,
    so no core idles. `concurrent.futures` cannot do that. Never call `map` while holding a lock.
    """

    def __init__(
        self,
        progress: Progress | None = None,
        cancel: threading.Event | None = None,
        threads: int = 1,
    ) -> None:
        self._progress = progress
        self._cancel = cancel
        self._unstarted = threads - (progress is None) if threads > 1 else 0
        self._threads: list[threading.Thread] = []
        self._at_work: set[int] = set()
        """The threads that are in an item of a shared `map`."""
        self._waiting: list[_Batch] = []
        self._ended = False
        self._interrupt: BaseException | None = None

    def check(self) -> None:
        """Raise `Cancelled` if the run should stop; long loops call this between steps."""
        if self._ended or (self._cancel is not None and self._cancel.is_set()):
            raise Cancelled("The comparison was cancelled.")

    def report(self, share: float, step: str) -> None:
        if self._progress is not None:
            self._progress(share, step)
        self.check()

    @property
    def alone(self) -> bool:
        """Whether all work runs on the calling thread."""
        return not (self._threads or self._unstarted)

    def only_if(self, large: bool) -> Workers:
        """These workers; or for work that is quicker than waking a thread, the caller's alone."""
        return self if large else Workers(self._progress, self._cancel)

    def map(
        self,
        function: Callable[[Item], Value],
        items: Iterable[Item],
        done: Callable[[Item], object] = lambda item: None,
    ) -> list[Value]:
        """`function` of each item, in order. `done` is called on this thread for each finished."""
        items = list(items)
        values: list[Value] = []
        for item in items:
            if len(items) - len(values) > 1 and not self.alone:
                nested = threading.get_ident() in self._at_work
                # Sharing pays only once the other threads have nothing of their own left.
                if not (nested and self._waiting) and not self._ended and self._start():
                    rest = _Batch(function, items[len(values) :], nested)
                    return values + self._shared(rest, done)
            self.check()
            values.append(function(item))
            done(item)
        return values

    def _start(self) -> bool:
        """Whether there are threads."""
        count, self._unstarted = self._unstarted, 0
        if count:
            self._changed = threading.Condition()
        with suppress(RuntimeError):  # No memory for another thread; fewer give the same result.
            for _ in range(count):
                thread = threading.Thread(target=self._serve, name="segquality", daemon=True)
                thread.start()
                self._threads.append(thread)
        return bool(self._threads)

    def _shared(self, batch: _Batch, done: Callable[[Any], object]) -> list[Any]:
        with self._changed:
            self._waiting.append(batch)
            self._changed.notify_all()
        told, helps = 0, batch.nested or self._progress is None
        while told < len(batch.items):
            if helps:
                self._work_once(batch)
            else:
                batch.complete.wait(_REPORT_S)
            for index in batch.finished[told:]:
                told += 1
                if not batch.errors:
                    done(batch.items[index])
        if batch.errors:  # The first item's wins, whichever failed first, so that messages repeat.
            raise self._interrupt or batch.errors[min(batch.errors)]
        return batch.values

    def map_spans(
        self, function: Callable[[int, int], Value], count: int, size: int
    ) -> list[Value]:
        """`function(start, stop)` over `range(count)` cut into spans of `size`."""
        return self.map(
            lambda start: function(start, min(start + size, count)), range(0, count, size)
        )

    def _choose(self, awaited: _Batch | None) -> _Batch | None:
        if awaited is None:
            return self._waiting[0] if self._waiting else None
        if awaited in self._waiting:
            return awaited
        return next((batch for batch in reversed(self._waiting) if batch.nested), None)

    def _work_once(self, awaited: _Batch | None) -> bool:
        """Run one item. False once `awaited` is complete or, without one, the run has ended."""
        with self._changed:
            while True:
                if awaited and not awaited.left:
                    return False
                if batch := self._choose(awaited):
                    break
                if self._ended and not awaited:
                    return False
                self._changed.wait(_REPORT_S if awaited else None)
            index = batch.started
            batch.started += 1
            if batch.started == len(batch.items):
                self._waiting.remove(batch)
        thread = threading.get_ident()
        outermost = thread not in self._at_work
        self._at_work.add(thread)
        try:
            if index < min(batch.errors.copy(), default=len(batch.items)):
                self.check()
                batch.values[index] = batch.function(batch.items[index])
        except KeyboardInterrupt as error:  # It stops all work, and comes before what that raises.
            self._interrupt, self._ended = error, True
            batch.errors[index] = error
        except BaseException as error:
            batch.errors[index] = error
        if outermost:
            self._at_work.remove(thread)
        with self._changed:
            batch.left -= 1
            batch.finished.append(index)
            if not batch.left:
                batch.complete.set()
                self._changed.notify_all()
        return True

    def _serve(self) -> None:
        while self._work_once(None):
            pass


@contextmanager
def running(
    threads: int | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Iterator[Workers]:
    """Workers for one run; leaving the block, by an error too, stops what has not started."""
    workers = Workers(progress, cancel, threads or available_cores())
    try:
        yield workers
    finally:
        workers._ended = True
        if workers._threads:
            with workers._changed:
                workers._changed.notify_all()
        for thread in workers._threads:
            thread.join()
