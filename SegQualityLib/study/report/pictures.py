"""The worst slices of one case, for the report. They are drawn in a child process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from ...columns import Row
from ...files import load
from ...files.scans import read_scan
from ...geometry.planar.planes import Planes, planes_for
from ...geometry.segmentation import Pair, Segment, Segmentation
from ...measure.planar.stack import stack_of
from ...options.slices import PLANE_NAMES
from ...pipeline.aligning import align
from ...pipeline.mode import mode_of
from ...pipeline.pictures.worst_slices import Error, worst_slice
from ...pipeline.scope import scope_of
from ...runtime.exceptions import InputError
from ...runtime.threads import Workers
from ..execution.measuring import lacking_names
from ..execution.raters import slices_against_consensus
from ..execution.records import Task

_PIXELS, _PLANAR_PIXELS = 320, 640


@dataclass(frozen=True)
class Request:
    segment: str
    """As the case's rows call it."""
    error: Error
    rows: Sequence[Row]


def draw_worst_slices(
    task: Task, image: Path | None, requests: Mapping[str, Sequence[Request]]
) -> dict[tuple[str, int], dict[str, Any]]:
    """The pictures by method and place among its requests. An open mesh, say, has none."""
    options, pictures = task.plan.options, {}
    with suppress(InputError):
        reference = load(task.reference, "reference", options)
        scan = read_scan(image, reference.grid) if image else None
        for method, own in requests.items():
            pairs, planes, planar = _paired(task, reference, method)
            named = {pair.name: pair for pair in reversed(pairs)}
            stack = cache(lambda pair, planes=planes: stack_of(pair, planes, options))
            pixels = _PLANAR_PIXELS if planar else _PIXELS
            for number, request in enumerate(own):
                with suppress(InputError):
                    if (pair := named.get(request.segment)) and (
                        picture := worst_slice(
                            stack(pair), request.error, request.rows, scan, planar, pixels
                        )
                    ):
                        pictures[method, number] = picture.for_web()
    return pictures


def _paired(
    task: Task, reference: Segmentation, method: str
) -> tuple[Sequence[Pair], Planes | None, bool]:
    """The pairs as they were measured, their planes, and whether the inputs are 2D images."""
    options, path, workers = task.plan.options, task.candidates[method], Workers()
    if task.raters:
        plan = replace(
            task.plan, options=replace(options, metrics=("overlap",), convention="surface")
        )
        result = slices_against_consensus(replace(task, plan=plan, candidates={method: path}))
        return result.pairs, result.planes, result.planar
    candidate = load(path, "candidate", options)
    lacking = (Segment(n, None, named=True) for n in lacking_names(reference, candidate, options))
    mode = mode_of(reference, candidate, task.plan.slices)
    reference = replace(reference, segments=(*reference.segments, *lacking), planar=mode == "image")
    if options.align:
        candidate = align(reference, candidate, options, mode, workers).candidate
    pairs = scope_of(reference, candidate, options, mode, workers).pairs
    shapes, plane = [shape for pair in pairs for shape in pair.shapes if shape], options.plane
    direction = PLANE_NAMES.index(plane) if isinstance(plane, str) else plane
    step, through = (options.step, options.through) if mode == "slices" else (None, None)
    return pairs, planes_for(reference, shapes, direction, step, through), mode == "image"
