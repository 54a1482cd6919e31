"""One case of a study, in a child process."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..comparison import compare_segmentations
from ..exceptions import InputError
from ..files import load
from ..results import Result
from ..shapes.segmentation import Segmentation, Source
from ..workers import Workers, running
from .fingerprints import content_digest, files_named_by
from .records import Plan, Record, Task


def measure_task(task: Task) -> dict[str, Record]:
    """A record for each method, whatever goes wrong."""
    plan, started = task.plan, time.time()
    # Digests come before reading: a file that changes meanwhile is then measured again next time.
    shared = _digests([task.reference, *files_named_by(plan.options)])

    def measure(path: Path | None) -> Record:
        files = shared | _digests([path] if path else [])
        delivered = path is not None and os.path.lexists(path)
        candidate = replace(reference, source=Source("no file"), segments=(), notes=())
        if delivered:
            candidate = load(path, "candidate", plan.options, workers)
        result = compare_as_planned(reference, candidate, plan, workers)
        read = {file for source in result.sources.values() for file in source.files}
        files |= {
            str(f.absolute()): _digest_as_read(f, started) for f in read if str(f) not in files
        }
        tables = {"rows": result.rows, **result.tables}
        if plan.errors:
            tables["errors"] = result.errors
        record = Record(
            "measured", tables, result.notes, "", files, _nameless(reference, candidate)
        )
        return record if delivered else replace(record, outcome="undelivered")

    @cache
    def without_candidate() -> Record:
        try:
            return measure(None)
        except Exception as error:
            return Record("bad reference", message=_explained(error, "Reference", task.reference))

    def measure_or_explain(path: Path | None) -> Record:
        try:
            return measure(path)
        except Exception as error:
            return without_candidate().as_bad_candidate(_explained(error, "Candidate", path))

    try:
        reference = load(task.reference, "reference", plan.options)
    except Exception as error:
        failed = Record("bad reference", message=_explained(error, "Reference", task.reference))
        return dict.fromkeys(task.candidates, failed)
    with running(plan.options.threads) as workers:
        return {method: measure_or_explain(path) for method, path in task.candidates.items()}


def compare_as_planned(
    reference: Segmentation, candidate: Segmentation, plan: Plan, workers: Workers
) -> Result:
    if plan.slices:
        from ..slicing import compare_segmentation_slices

        return compare_segmentation_slices(reference, candidate, plan.options, workers)
    return compare_segmentations(reference, candidate, plan.options, workers)


def _explained(error: Exception, role: str, path: Path | None) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"{role} {path} could not be measured ({type(error).__name__}: {error})."


def _digests(paths: Iterable[Path]) -> dict[str, str | None]:
    return {str(path): content_digest(path) for path in paths}


def _digest_as_read(file: Path, started: float) -> str | None:
    """Of a file that a header names, which is known only once it has been read."""
    digest = content_digest(file)
    with suppress(OSError):
        if started <= file.stat().st_mtime <= time.time():
            return "changed while being measured"
    return digest


def _nameless(*inputs: Segmentation) -> list[str]:
    lone = [each.segments[0] for each in inputs if len(each.segments) == 1]
    return [segment.name for segment in lone if not segment.named and segment.value is None]
