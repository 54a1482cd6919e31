"""One comparison, from inputs to result: load, align, pair, limit, measure, judge, diagnose."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ..diagnosis import diagnose
from ..files.loading import is_small, load
from ..options import Options
from ..results.result import Result
from ..results.table import Table
from ..runtime.threads import Workers
from .aligning import align
from .details import Details
from .judging import judge
from .mode import check_options, mode_of
from .scope import scope_of
from .solids import Measure, columns, measure_pair, measure_solids


def run_comparison(
    reference: Any,
    candidate: Any,
    options: Options,
    workers: Workers,
    slices: bool = False,
    measure: Measure = measure_pair,
) -> Result:
    """Either input may have been read already. `measure` may reuse 3D rows that it remembers."""
    workers.report(0.0, "Reading")
    given = {"reference": reference, "candidate": candidate}
    readers = workers.only_if(not all(map(is_small, given.values())))
    reference, candidate = readers.map(lambda r: load(given[r], r, options, workers), given)
    mode = mode_of(reference, candidate, slices)
    option_notes = check_options(options, mode)
    if mode == "slices":
        reference = replace(reference, planar=False)
    alignment = align(reference, candidate, options, mode, workers) if options.align else None
    candidate = alignment.candidate if alignment else candidate
    scope = scope_of(reference, candidate, options, mode, workers)

    if mode == "3d":
        rows, notes = measure_solids(scope.pairs, scope.options, workers, measure)
        details = Details(reference, candidate, scope.pairs, scope.options, rows).for_result()
        table = Table(columns(scope.options), rows)
        result = Result(table, notes, options, scope.sources, scope.pairs, **details)
    else:
        from .slices import measure_slices  # 3D runs need none of its kernels.

        result = measure_slices(reference, candidate, scope, options, workers)

    judge(result)
    one_slice = mode == "slices" and options.through
    scores = [math.nan if one_slice else row.get("q", math.nan) for row in result.segment_rows]
    diagnosis = diagnose(reference, candidate, scope.pairs, scores, options)
    result.notes[:] = dict.fromkeys([*scope.notes, *option_notes, *result.notes, *diagnosis])
    if alignment:
        alignment.record_in(result)
    workers.report(1.0, "Done")
    return result
