"""Each method's worst cases, for the report."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..columns import Column
from .gathering import Gathered
from .processes import Crashed
from .records import Task
from .scheduling import Crew
from .scores import ABSENT, OK, STATUSES, Scores, SegmentScores

PER_METHOD = 3


@dataclass(frozen=True)
class WorstCase:
    case: str
    method: str
    segment: str
    status: str
    values: dict[str, float]
    picture: dict[str, Any] | None
    """From `pictures.draw_worst_slice`; None if there is none."""


def worst_cases(gathered: Gathered, by: Column, crew: Crew) -> list[WorstCase]:
    scores = gathered.scores
    plan = replace(gathered.plan, options=replace(gathered.plan.options, threads=1))

    def describe(choice: tuple[int, int, SegmentScores]) -> WorstCase:
        at, segment = choice[:2], choice[2]
        method, case = scores.methods[at[0]], gathered.cohort.cases[at[1]]
        task = Task(plan, case.reference, {method: case.candidates[method]})
        status = STATUSES[segment.status[at]]
        try:
            name = segment.row_names.get(at, segment.name)
            picture = crew.children.call("draw", task, name)
        except Crashed:
            picture = None
        values = {name: float(array[at]) for name, array in segment.values.items()}
        return WorstCase(case.name, method, segment.name, status, values, picture)

    return crew.workers.map(describe, _choices(scores, by))


def _choices(scores: Scores, by: Column) -> Iterator[tuple[int, int, SegmentScores]]:
    """The method, case and segment of the lowest scores, each in another case.

    Misses are listed elsewhere and show no more than the reference, so they come only where a
    method has too few other cases.
    """
    segments = scores.segments
    if not segments:
        return
    merit = np.array([segment.merit(by) for segment in segments])
    status = np.array([segment.status for segment in segments])
    for method in range(len(scores.methods)):
        present = (status[:, method] != ABSENT) & ~scores.failed[method]
        order = np.lexsort((merit[:, method][present], status[:, method][present] != OK))
        chosen: dict[int, SegmentScores] = {}
        for segment, case in np.argwhere(present)[order].tolist():
            chosen.setdefault(case, segments[segment])
            if len(chosen) == PER_METHOD:
                break
        yield from ((method, case, segment) for case, segment in chosen.items())
