"""The threads of one run, with its progress reports and its cancellation."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TypeVar

from .exceptions import Cancelled

Item = TypeVar("Item")
Value = TypeVar("Value")

Progress = Callable[[float, str], object]
"""Called on the caller's thread with the share done, from 0 to 1, and the name of the step."""


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """Runs `nogil` work side by side. `map` may be nested, and results never depend on threads.

    `Workers()` runs everything on the calling thread; `running` makes one with a pool.
    """

    def __init__(
        self,
        pool: ThreadPoolExecutor | None = None,
        progress: Progress | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        self._pool = pool
        self._progress = progress
        self._cancel = cancel
        self._caller = threading.get_ident()
        self._ended = False

    def check(self) -> None:
        """Raise `Cancelled` if the run should stop; long loops call this between steps."""
        if self._ended or (self._cancel is not None and self._cancel.is_set()):
            raise Cancelled("The comparison was cancelled.")

    def report(self, share: float, step: str) -> None:
        if self._progress is not None:
            self._progress(share, step)
        self.check()

    def map(
        self,
        function: Callable[[Item], Value],
        items: Iterable[Item],
        done: Callable[[Item], object] = lambda item: None,
    ) -> list[Value]:
        """`function` of each item, in order. `done` is called on this thread as each finishes."""

        # A task that is taken back stays in the pool's queue for a while, so it holds only this
        # list, which is emptied on the way out.
        tasks = [(function, item) for item in items]

        def run(index: int) -> Value:
            self.check()
            return tasks[index][0](tasks[index][1])

        def run_here(index: int) -> Value:
            value = run(index)
            done(tasks[index][1])
            return value

        on_pool = threading.get_ident() != self._caller
        if self._pool is None or (on_pool and len(tasks) < 2):
            return [run_here(index) for index in range(len(tasks))]
        futures = {self._pool.submit(run, index): index for index in range(len(tasks))}
        values = {}
        if on_pool:
            # A pool thread takes back what no other has started, so nesting cannot deadlock.
            for future, index in reversed(list(futures.items())):
                if future.cancel():
                    del futures[future]
                    values[index] = run_here(index)
        for future in as_completed(futures):
            if future.exception() is not None:
                break
            done(tasks[futures[future]][1])
        # The first item's error wins, whichever failed first, so that messages are repeatable.
        values.update({index: future.result() for future, index in futures.items()})
        tasks.clear()
        return [values[index] for index in range(len(values))]

    def map_spans(
        self, function: Callable[[int, int], Value], count: int, size: int
    ) -> list[Value]:
        """`function(start, stop)` over `range(count)` cut into spans of `size`."""
        return self.map(
            lambda start: function(start, min(start + size, count)), range(0, count, size)
        )


@contextmanager
def running(
    threads: int | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Iterator[Workers]:
    """Workers for one run; leaving the block, by an error too, stops what is still queued."""
    count = threads or available_cores()
    pool = ThreadPoolExecutor(count, "segquality") if count > 1 else None
    workers = Workers(pool, progress, cancel)
    try:
        yield workers
    finally:
        workers._ended = True
        if pool is not None:
            pool.shutdown()
