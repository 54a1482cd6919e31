"""Sharing a study's cases among workers, and going on when one of them crashes."""

from __future__ import annotations

import queue
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from ...runtime.child import Crashed
from ...runtime.exceptions import InputError, MissingPackage
from ...runtime.pool import ChildPool
from ...runtime.threads import Workers, available_cores
from ...wording import counted, listing
from ..discovery.cohort import Cohort
from .records import Plan, Record, Task
from .store import Store
from .worker import FIGURES, started_early

Key = TypeVar("Key")

MEASURING_SHARE = 0.95
"""Of the progress bar; the rest is for the statistics and the report."""
_MOST_DRAWERS = 3
_WORKER = f"{__package__}.worker"
_CRASH = (
    "{role} {path} crashed the process that was working on it. The file may be damaged: "
    "export it again."
)


class TooLarge(InputError, MemoryError):
    """Cases that do not fit into the memory. No method is to blame, so the study cannot end."""


@dataclass(frozen=True)
class WorkerPool:
    """Executors, whose jobs hand their work to children, and the run's progress."""

    local: Executor
    cores: int
    given: Executor | None
    children: ChildPool
    drawers: ChildPool
    """The children that draw figures."""
    workers: Workers

    @property
    def drawer_count(self) -> int:
        """Each has to import matplotlib, and the report's pictures need cores too."""
        return min(max(self.cores // 2, 1), _MOST_DRAWERS)

    def prepare_drawers(self) -> None:
        self.drawers.prepare([FIGURES] * self.drawer_count)

    def as_finished(
        self, executor: Executor, jobs: Mapping[Key, Callable[[ChildPool], Any]]
    ) -> Generator[tuple[Key, Any], None, None]:
        """Each job's value, which is forgotten once it has been yielded. The jobs start at once."""
        values = self._started(executor, jobs)
        next(values)
        return values

    def _started(
        self, executor: Executor, jobs: Mapping[Key, Callable[[ChildPool], Any]]
    ) -> Generator[Any, None, None]:
        finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        waiting: dict[Future[Any], Key] = {}
        try:
            for key, job in jobs.items():
                with _blaming_the_executor():
                    future = executor.submit(partial(job, self.children))
                waiting[future] = key
                future.add_done_callback(finished.put)
            yield
            while waiting:
                self.workers.check()
                try:
                    future = finished.get(timeout=0.1)
                except queue.Empty:
                    continue
                with _blaming_the_executor():
                    value = future.result()
                yield waiting.pop(future), value
        finally:
            for future in waiting:
                future.cancel()


@contextmanager
def _blaming_the_executor() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # No fault of a method's, so it must not become a row.
        raise InputError(
            f"The executor failed ({type(error).__name__}: {error}). Finished cases are saved: "
            "run the study again to go on."
        ) from error


@contextmanager
def worker_pool(
    executor: Executor | None, scheduler: str | None, threads: int | None, workers: Workers
) -> Iterator[WorkerPool]:
    """Leaving the block ends the children, and leaves a given executor as it was."""
    with ExitStack() as stack:
        if scheduler is not None:
            executor = stack.enter_context(_dask_client(scheduler)).get_executor(pure=False)
        cores = threads or available_cores()
        local = ThreadPoolExecutor(cores, "segquality-study")
        stack.callback(local.shutdown, cancel_futures=True)
        children = started_early.pop() if started_early else ChildPool(_WORKER)
        stack.callback(children.close)
        drawers = stack.enter_context(closing(ChildPool(_WORKER)))
        yield WorkerPool(local, cores, executor, children, drawers, workers)


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask: pip install "dask[distributed]".') from None
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Scheduler {address} cannot be reached: {error}. Give the address that `dask "
            "scheduler` prints."
        ) from error


def measure_missing(
    cohort: Cohort, plan: Plan, store: Store, pool: WorkerPool, check: Callable[[Record], object]
) -> None:
    """Bring the store up to date. `check` sees each new record, and may stop the study."""
    missing = {}
    for index, case in enumerate(cohort.cases):
        pool.workers.report(0.0, "Looking for finished cases")
        if left := {m: p for m, p in case.wanted.items() if not store.is_current(case, m)}:
            missing[index] = left
    if not missing:
        return

    def job(index: int, threads: int) -> Callable[[ChildPool], dict[str, Record] | None]:
        own = replace(plan, options=replace(plan.options, threads=threads))
        case = cohort.cases[index]
        return partial(_measure_if_it_fits, Task(own, case.reference, missing[index], case.raters))

    threads = (plan.options.threads if pool.given else pool.cores // len(missing)) or 1
    jobs = {index: job(index, threads) for index in missing}
    total, times = len(cohort.cases), list[float]()

    def report() -> None:
        measured = len(times)
        times.append(time.monotonic())
        left = len(jobs) - measured
        step = f"{total - left} of {counted(total, 'case')}"
        if measured and left:
            # Once under way, the pace of the later half leaves out starting and compiling.
            since = measured // 2 if measured > 2 * pool.cores else 0
            pace = (times[-1] - times[since]) / (measured - since)
            step += f", about {_duration(pace * left)} left"
        pool.workers.report(MEASURING_SHARE * (total - left) / total, step)

    def keep(index: int, records: dict[str, Record]) -> None:
        for method, record in records.items():
            store.save(cohort.cases[index], method, record)
        for record in records.values():
            check(record)
        report()

    report()
    starved = []
    with closing(pool.as_finished(pool.given or pool.local, jobs)) as finished:
        for index, records in finished:
            if records is None:
                starved.append(index)
            else:
                keep(index, records)
    too_large = []
    for index in sorted(starved):  # The cases beside it may have had the memory.
        pool.children.end_idle()
        alone = {index: job(index, threads=1)}
        ((_, records),) = pool.as_finished(pool.given or pool.local, alone)
        if records is None:
            too_large.append(cohort.cases[index].name)
        else:
            keep(index, records)
    if too_large:
        raise TooLarge(
            f"There is not enough memory for {counted(len(too_large), 'case')} "
            f"({listing(too_large)}), even one at a time. The other cases are saved. Free some "
            "memory, choose fewer segments, or crop or remove those files, and run the study again."
        )


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _measure_if_it_fits(task: Task, children: ChildPool) -> dict[str, Record] | None:
    try:
        return _measure_surviving(task, children)
    except MemoryError:
        return None


def _measure_surviving(task: Task, children: ChildPool) -> dict[str, Record]:
    """After a crash, the reference and then each candidate are tried alone, to find the culprit."""

    def attempt(candidates: Mapping[str, Any]) -> dict[str, Record]:
        try:
            records = children.call("measure", replace(task, candidates=candidates))
        except Crashed:
            return {}
        if isinstance(records, MissingPackage):
            raise records
        return records

    if records := attempt(task.candidates):
        return records
    if not (alone := attempt({"": None})):
        message = _CRASH.format(role="Reference", path=task.reference)
        return dict.fromkeys(task.candidates, Record("bad reference", message=message))
    for method, path in task.candidates.items():
        failed = alone[""].as_bad_candidate(_CRASH.format(role="Candidate", path=path))
        records |= attempt({method: path}) or {method: failed}
    return records
