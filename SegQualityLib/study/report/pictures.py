"""The worst slices of one case, for the report. They are drawn in a child process."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from ...columns import Row
from ...files import load
from ...files.scans import read_scan
from ...geometry.planar.planes import Planes, planes_for
from ...geometry.segmentation import Pair, Segment, Segmentation
from ...measure.planar.stack import stack_of
from ...options.slices import PLANE_NAMES
from ...pipeline.aligning import align
from ...pipeline.mode import mode_of
from ...pipeline.pictures.legend import Error, length_unit
from ...pipeline.pictures.worst_slices import worst_slices_of
from ...pipeline.scope import scope_of
from ...runtime.exceptions import InputError
from ...runtime.threads import Workers
from ..execution.measuring import lacking_names
from ..execution.records import Task

_PIXELS, _PLANAR_PIXELS = 320, 640


def draw_worst_slices(
    task: Task,
    image: Path | None,
    wanted: Mapping[str, Mapping[str, Sequence[Error]]],
    rows: Mapping[str, Sequence[Row]],
) -> dict[tuple[str, str, Error], dict[str, Any]]:
    """The pictures that are `wanted` by method and segment. An open mesh, say, has none.

    `rows` are a method's measured ones, if a distance is wanted. Segments go by their names there.
    """
    options = task.plan.options
    pictures: dict[tuple[str, str, Error], dict[str, Any]] = {}
    with suppress(InputError):
        reference = load(task.reference, "reference", options)
        scan = read_scan(image, reference.grid) if image else None
        unit = length_unit(reference.notes)
        for method, segments in wanted.items():
            pairs, planes, planar = _paired(task, reference, method, segments.keys())
            named = {pair.name: pair for pair in reversed(pairs)}
            pixels = _PLANAR_PIXELS if planar else _PIXELS
            for name in segments.keys() & named.keys():
                own = [row for row in rows.get(method, ()) if row["segment"] == name]
                errors = segments[name][: 1 if planar else None]  # An image has but one slice.
                with suppress(InputError):
                    stack = stack_of(named[name], planes, options)
                    drawn = worst_slices_of(stack, errors, own, scan, planar, pixels)
                    pictures |= {(method, name, e): p.for_web(unit) for e, p in drawn.items()}
    return pictures


def _paired(
    task: Task, reference: Segmentation, method: str, names: Container[str]
) -> tuple[Sequence[Pair], Planes, bool]:
    """The pairs as they were measured, planes through those `names`, and whether they are 2D."""
    options, path, workers = task.plan.options, task.candidates[method], Workers()
    if task.raters:
        from ..execution.raters import slices_against_consensus  # Others need none of its kernels.

        plan = replace(
            task.plan, options=replace(options, metrics=("overlap",), convention="surface")
        )
        result = slices_against_consensus(replace(task, plan=plan, candidates={method: path}))
        return result.pairs, cast(Planes, result.planes), result.planar
    candidate = load(path, "candidate", options)
    lacking = (Segment(n, None, named=True) for n in lacking_names(reference, candidate, options))
    mode = mode_of(reference, candidate, task.plan.slices)
    reference = replace(reference, segments=(*reference.segments, *lacking), planar=mode == "image")
    if options.align:
        candidate = align(reference, candidate, options, mode, workers).candidate
    pairs = scope_of(reference, candidate, options, mode, workers).pairs
    shapes = [shape for pair in pairs if pair.name in names for shape in pair.shapes if shape]
    plane = options.plane
    direction = PLANE_NAMES.index(plane) if isinstance(plane, str) else plane
    step, through = (options.step, options.through) if mode == "slices" else (None, None)
    return pairs, planes_for(reference, shapes, direction, step, through), mode == "image"
