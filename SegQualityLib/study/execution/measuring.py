"""One case of a study, in a child process."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...files import load
from ...geometry.segmentation import Segment, Segmentation, Source
from ...measure.voxelised import lattice_sentences
from ...metrics import Manner, families
from ...options import Options
from ...pairing import CannotPair, pair_segments
from ...pairing.names import find
from ...pipeline.comparison import run_comparison
from ...pipeline.mode import with_limited_columns
from ...results.notes import Note
from ...results.result import Result
from ...runtime.exceptions import InputError, MissingPackage, lacks_memory
from ...runtime.threads import Workers, running
from ...wording import name_key
from .fingerprints import content_digest, files_named_by
from .records import Plan, Record, Task


def measure_task(task: Task) -> dict[str, Record] | MissingPackage:
    """A record for each method, unless memory or a package is lacking, which is no file's fault."""
    try:
        if task.raters:
            from .raters import measure_with_raters  # It builds on this module.

            return measure_with_raters(task)
        return _measure_against_reference(task)
    except MissingPackage as error:
        return error  # Raised in a child, it would count as a crash.


def _measure_against_reference(task: Task) -> dict[str, Record]:
    plan, started = task.plan, time.time()
    # Digests come before reading: a file that changes meanwhile is then measured again next time.
    shared = digests([task.reference, *files_named_by(plan.options)])

    def measure(path: Path | None) -> Record:
        files = shared | digests([path] if path else [])
        delivered = path is not None and os.path.lexists(path)
        candidate = replace(reference, source=Source("no file"), segments=(), notes=())
        if delivered:
            candidate = load(path, "candidate", plan.options, workers)
        result = _compare(reference, candidate, plan, workers)
        nameless = _nameless(reference, candidate)
        record = replace(record_of(result, plan, files, started), nameless=nameless)
        return record if delivered else replace(record, outcome="undelivered")

    @cache
    def without_candidate() -> Record:
        try:
            return measure(None)
        except Exception as error:
            return Record("bad reference", message=explained(error, "Reference", task.reference))

    def measure_or_explain(path: Path | None) -> Record:
        try:
            return measure(path)
        except Exception as error:
            if isinstance(error, CannotPair) and not _pairs_with_itself(reference, plan.options):
                return Record("bad reference", message=str(error))
            message = explained(error, "Candidate", path)
            return without_candidate().as_bad_candidate(message)

    try:
        reference = load(task.reference, "reference", plan.options)
    except Exception as error:
        failed = Record("bad reference", message=explained(error, "Reference", task.reference))
        return dict.fromkeys(task.candidates, failed)
    with running(plan.options.threads) as workers:
        return {method: measure_or_explain(path) for method, path in task.candidates.items()}


def record_of(result: Result, plan: Plan, files: dict[str, str | None], started: float) -> Record:
    """`files` has the digests that were taken at the time `started`, before anything was read."""
    read = {file for source in result.sources.values() for file in source.files}
    files = files | {
        str(f.absolute()): _digest_as_read(f, started) for f in read if str(f) not in files
    }
    tables = {"rows": result.rows, **result.further_tables()}
    if plan.errors:
        tables["errors"] = result.table("errors")
    planar = result.kind == "slices"
    manner: Manner = "3d" if not planar else "slices" if plan.slices else "image"
    words = with_limited_columns(plan.options, "image" if planar else "3d").metrics
    used = (family for family in families(words) if planar or family.solid)
    sentences = [family.sentence(plan.options, manner) for family in used]
    sentences += lattice_sentences(result.segment_rows)
    return Record("measured", tables, result.notes, files=files, sentences=sentences)


def _compare(
    reference: Segmentation, candidate: Segmentation, plan: Plan, workers: Workers
) -> Result:
    try:
        return run_comparison(reference, candidate, plan.options, workers, plan.slices)
    except InputError:
        # For one pair, a name that neither has is a slip; in a cohort, not all have every organ.
        if not (lacking := lacking_names(reference, candidate, plan.options)):
            raise
    segments = (*reference.segments, *(Segment(name, None, named=True) for name in lacking))
    text = f"Neither input has {', '.join(lacking)}, which an option names."
    notes = (*reference.notes, Note("unknown_segment", text))
    reference = replace(reference, segments=segments, notes=notes)
    return run_comparison(reference, candidate, plan.options, workers, plan.slices)


def lacking_names(reference: Segmentation, candidate: Segmentation, options: Options) -> list[str]:
    """The names in `segments` and `groups` that named inputs do not have."""
    if not all(segment.named for segment in reference.segments):
        return []
    groups = options.groups or {}
    words = [word for word in options.segments or () if name_key(word) not in map(name_key, groups)]
    words += [word for members in groups.values() for word in members]
    return [w for w in dict.fromkeys(words) if not find(w, reference.segments, candidate.segments)]


def _pairs_with_itself(reference: Segmentation, options: Options) -> bool:
    """If not, as when it uses a name twice, no candidate is to blame."""
    try:
        pair_segments(reference, reference, options)
    except InputError as error:
        return not isinstance(error, CannotPair)
    return True


def explained(error: Exception, role: str, path: Path | None) -> str:
    """What to say of a file that is to blame. What is no file's fault is raised again instead."""
    if isinstance(error, MissingPackage):
        raise error
    if lacks_memory(error):
        raise MemoryError from error
    if isinstance(error, InputError):
        return str(error)
    return f"{role} {path} could not be measured ({type(error).__name__}: {error})."


def digests(paths: Iterable[Path]) -> dict[str, str | None]:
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
