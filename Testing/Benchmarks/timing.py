"""Times one case side by side with its peers."""

import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import psutil

from Testing.support.real_data import data_folder

__all__ = ["Case", "data_folder", "measure"]

_BUDGET_S = 2.0
_MOST_REPEATS = 9


@dataclass(frozen=True)
class Case:
    name: str
    ours: Callable
    peers: dict = field(default_factory=dict)
    target: float | dict | None = None
    """How many times as fast as each peer we mean to be; by peer, or one for all."""
    cold: bool = False
    """Whether it keeps nothing from one run to the next, and so is run only once."""

    def target_against(self, peer):
        return self.target.get(peer) if isinstance(self.target, dict) else self.target


def best_seconds(function, budget=_BUDGET_S, warm=False):
    """The best of as many runs as fit the budget.

    A first run may pay for imports, so it stands alone only if it is far over the budget.
    """
    if warm:
        function()
    times = []
    while len(times) < _MOST_REPEATS and sum(times) < budget * (5 if len(times) == 1 else 1):
        gc.collect()
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(function):
    """How far resident memory, of this process and its children, rises during one run."""
    process, finished = psutil.Process(), threading.Event()

    def resident():
        total = process.memory_info().rss
        for child in process.children(recursive=True):
            try:
                total += child.memory_info().rss
            except psutil.NoSuchProcess:
                continue
        return total

    def watch():
        while not finished.wait(0.005):
            readings.append(resident())

    gc.collect()
    readings = [resident()]
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        function()
    finally:
        finished.set()
        watcher.join()
    return (max(readings) - readings[0]) / 2**20


def measure(case):
    """Markdown rows: one for each peer, or one alone."""
    megabytes = ""
    if not case.cold:
        case.ours()  # Compiles what it needs.
        megabytes = f"{peak_megabytes(case.ours):.0f}"
    ours = best_seconds(case.ours)
    lead = f"| {case.name} | {ours:.3g} | {megabytes} |"
    if not case.peers:
        yield f"{lead} | | | |"
    for peer, function in case.peers.items():
        theirs, target = best_seconds(function), case.target_against(peer)
        goal = (
            "" if target is None else f"{target:.3g}{'' if theirs / ours >= target else ', missed'}"
        )
        yield f"{lead} {peer} | {theirs:.3g} | {theirs / ours:.3g} | {goal} |"
        lead = "| | | |"
