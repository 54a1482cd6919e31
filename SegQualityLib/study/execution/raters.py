"""One case of a study with raters, in a child process."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ...files import load
from ...geometry.segmentation import Segment, Segmentation, Source
from ...options import Options
from ...pairing.rules import is_anonymous
from ...pipeline.raters.agreement import Comparisons, notes_of, table_of
from ...pipeline.raters.rater_set import RaterSet, role_of
from ...results.table import Table
from ...runtime.exceptions import InputError
from ...runtime.threads import Workers, running
from ...scoring.scores import NAMELESS
from ..discovery.cohort import AGREEMENT
from ..ownership import make_owned, own_file
from .fingerprints import files_named_by
from .measuring import digests, explained, lacking_names, record_of
from .records import Record, Task

if TYPE_CHECKING:
    from ...pipeline.slices import SliceResult


def measure_with_raters(task: Task) -> dict[str, Record]:
    """A record for each method, and one for `AGREEMENT` if the task has it.

    The consensus is written to the task's reference. An unusable rater costs the whole case.
    """
    plan, started = task.plan, time.time()
    assert plan.rule is not None
    shared = digests([*task.raters.values(), *files_named_by(plan.options)])

    def method(name: str, path: Path | None) -> Record:
        files = shared | digests([path] if path else [])
        delivered = path is not None and os.path.lexists(path)
        nothing = Segmentation(Source("no file"), ())
        given = _read(path, f"candidate {name}", plan.options, workers) if delivered else nothing
        candidate = comparisons.raters.candidate(name, given, workers)
        result = comparisons.with_consensus(candidate, workers)
        pairs, _ = comparisons.pairs([(r, name) for r in task.raters], {name: candidate}, workers)
        notes = [*candidate.notes, *(n for n in result.notes if n not in consensus.notes)]
        record = record_of(result, plan, files, started)
        record = replace(record, tables=record.tables | {"pairs": table_of(pairs)}, notes=notes)
        return record if delivered else replace(record, outcome="undelivered")

    def method_or_explain(name: str, path: Path | None) -> Record:
        try:
            return method(name, path)
        except Exception as error:
            return method(name, None).as_bad_candidate(explained(error, "Candidate", path))

    def agreement() -> Record:
        pairs, distances = comparisons.pairs([*combinations(task.raters, 2)], {}, workers)
        own = {("", name): comparisons.with_consensus(name, workers) for name in task.raters}
        judged = table_of(own)
        columns = [column for column in judged.columns if column.name != "other"]
        tables = {
            "pairs": table_of(pairs),
            "rater_results": Table(columns, (row | {"rater": row["other"]} for row in judged)),
        }
        return replace(
            record_of(next(iter(own.values())), replace(plan, errors=False), shared, started),
            tables=tables,
            notes=[*comparisons.raters.notes, *consensus.notes, *notes_of(pairs)],
            distances={name: [*own.items()] for name, own in distances.items()},
        )

    with running(plan.options.threads) as workers:
        try:
            comparisons = Comparisons(_rater_set(task, workers), plan.rule, plan.slices)
            consensus = comparisons.consensus(workers)
            make_owned(task.reference.parent)
            with own_file(task.reference) as scratch:
                consensus.save(scratch)
            shared |= digests([task.reference])
            return {
                name: agreement() if name == AGREEMENT else method_or_explain(name, path)
                for name, path in task.candidates.items()
            }
        except Exception as error:
            message = explained(error, "The raters' case", next(iter(task.raters.values())))
            return dict.fromkeys(task.candidates, Record("bad reference", message=message))


def slices_against_consensus(task: Task) -> SliceResult:
    """The task's one candidate, under the names that its rows have, for a picture."""
    assert task.plan.rule is not None
    workers, ((name, path),) = Workers(), task.candidates.items()
    comparisons = Comparisons(_rater_set(task, workers), task.plan.rule, slices=True)
    given = _read(path, f"candidate {name}", task.plan.options, workers)
    candidate = comparisons.raters.candidate(name, given, workers)
    return cast("SliceResult", comparisons.with_consensus(candidate, workers))


def _read(path: Path | None, role: str, options: Options, workers: Workers) -> Segmentation:
    """A lone mask has one name in every case, whoever drew it and whether as 1 or as 255."""
    read = load(path, role, options, workers)
    if len(read.segments) == 1 and is_anonymous(lone := read.segments[0]) and lone.value:
        return replace(read, segments=(replace(lone, name=NAMELESS),))
    return read


def _rater_set(task: Task, workers: Workers) -> RaterSet:
    options, paths = task.plan.options, task.raters
    read = workers.map(
        lambda name: _read(paths[name], role_of("rater", name), options, workers), paths
    )
    try:
        return RaterSet(dict(zip(paths, read, strict=True)), options, workers)
    except InputError:  # In a cohort, not every case has every organ that an option names.
        every = replace(read[0], segments=tuple(s for each in read for s in each.segments))
        if not (lacking := lacking_names(every, every, options)):
            raise
    empty = tuple(Segment(name, None, named=True) for name in lacking)
    read = [replace(each, segments=each.segments + empty) for each in read]
    return RaterSet(dict(zip(paths, read, strict=True)), options, workers)
