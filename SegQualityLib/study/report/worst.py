"""Which cases the report has pictures of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...columns import Column
from ...pipeline.pictures.legend import Error, error_of
from ...runtime.child import Crashed
from ...runtime.pool import ChildPool
from ...scoring.misses import ABSENT, OK, badness
from ...scoring.ranks import case_values
from ...scoring.scores import Scores
from ..execution.records import Task
from ..execution.scheduling import WorkerPool
from ..execution.store import Store
from ..gathering import Gathered

MOST_BYTES = 20_000_000
"""Of all pictures in a report."""
_AMPLE_PICTURES = 60
"""A report with fewer also has the second worst cases, and so on."""
_AMPLE_FILES = 200
"""Beyond so many candidates, only the main measures make a file be read again."""
_WORST_OVERALL = 3


class Choice(NamedTuple):
    segment: int
    method: int
    case: int
    error: Error


def start_pictures(
    gathered: Gathered, store: Store, main: Sequence[Column], pool: WorkerPool
) -> Callable[[], dict[str, dict[str, Any]]]:
    """Have children draw. The function returned waits for the pictures.

    They are as `SlicePicture.for_web` gives them, by their `Choice` as words.
    """
    scores, segments = gathered.scores, gathered.scores.segments
    plan = replace(gathered.plan, options=replace(gathered.plan.options, threads=1))
    chosen = _choices(scores, main)
    by_case = defaultdict(list)
    for choice in chosen:
        by_case[choice.case].append(choice)

    def draw(index: int, children: ChildPool) -> dict[Choice, dict[str, Any]]:
        case, choices = gathered.cohort.cases[index], {}
        wanted: dict[str, dict[str, list[Error]]] = {}
        for choice in by_case[index]:
            segment, method = segments[choice.segment], scores.methods[choice.method]
            name = segment.row_names.get((choice.method, index), segment.name)
            wanted.setdefault(method, {}).setdefault(name, []).append(choice.error)
            choices[method, name, choice.error] = choice
        rows = {
            method: [r for r in store.load(case, method).tables["rows"] if r["segment"] in own]
            for method, own in wanted.items()
            if any("distance" in errors for errors in own.values())
        }
        task = Task(plan, case.reference, {m: case.candidates[m] for m in wanted}, case.raters)
        try:
            drawn = children.call("draw_worst_slices", task, case.image, wanted, rows)
        except (Crashed, MemoryError):
            return {}
        return {choices[key]: picture for key, picture in drawn.items()}

    finished = pool.as_finished(pool.local, {index: partial(draw, index) for index in by_case})

    def pictures() -> dict[str, dict[str, Any]]:
        drawn = {choice: picture for _, own in finished for choice, picture in own.items()}
        pool.local.submit(pool.children.end_idle)  # It takes a while, and they have no more to do.
        return _within_size({" ".join(map(str, c)): drawn[c] for c in chosen if c in drawn})

    return pictures


def _within_size(pictures: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Outlines are small and scans large, so the least needed pictures first lose their scan."""
    kept, room = {}, MOST_BYTES
    for choice, picture in pictures.items():
        if (size := len(str(picture | {"scan": None}))) <= room:
            kept[choice], room = picture | {"scan": None}, room - size
    for choice in kept:
        if (size := len(pictures[choice]["scan"] or "")) <= room:
            kept[choice], room = pictures[choice], room - size
    return kept


def _choices(scores: Scores, main: Sequence[Column]) -> list[Choice]:
    chosen = dict.fromkeys(choice for measure in main for choice in _worst(scores, measure, 0))
    for measure in main:  # The first measure's cases are the dots that the report opens with.
        count = _AMPLE_PICTURES // len(scores.methods) if measure is main[0] else 0
        chosen |= dict.fromkeys(_worst_overall(scores, measure, max(count, _WORST_OVERALL)))
    files = {(choice.method, choice.case) for choice in chosen}
    for measure in scores.measures.values():
        for choice in _worst(scores, measure, 0):
            if (file := (choice.method, choice.case)) in files or len(files) < _AMPLE_FILES:
                chosen[choice] = None
                files.add(file)
    for place in range(1, min(len(scores.cases), _AMPLE_PICTURES)):
        if len(chosen) < _AMPLE_PICTURES:
            chosen |= dict.fromkeys(c for measure in main for c in _worst(scores, measure, place))
    return list(chosen)


def _worst_overall(scores: Scores, measure: Column, count: int) -> Iterator[Choice]:
    """For each method: the worst segment in each of its worst cases."""
    segments = scores.segments
    worst = np.argmax([badness(measure, scores.counted(s, measure)) for s in segments], axis=0)
    order = np.argsort(-badness(measure, case_values(scores, measure)), kind="stable")
    for method, cases in enumerate(order):
        for case in cases[~scores.failed[method, cases]][:count].tolist():
            number = int(worst[method, case])
            if (status := segments[number].status[method, case]) != ABSENT:
                yield Choice(number, method, case, error_of(measure) if status == OK else "both")


def _worst(scores: Scores, measure: Column, place: int) -> Iterator[Choice]:
    """For each segment and method: among the cases found, and among the missed or spurious."""
    for number, segment in enumerate(scores.segments):
        order = np.argsort(-badness(measure, scores.counted(segment, measure)), kind="stable")
        usable = (segment.status != ABSENT) & ~scores.failed
        for method, cases in enumerate(order):
            found = segment.status[method, cases] == OK
            kinds: list[tuple[np.ndarray, Error]] = [(found, error_of(measure)), (~found, "both")]
            for among, error in kinds:
                for case in cases[among & usable[method, cases]][place : place + 1].tolist():
                    yield Choice(number, method, case, error)
