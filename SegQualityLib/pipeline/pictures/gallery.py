"""The worst slice of each segment of one comparison."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...columns import Row
from ...files.scans import Scan, read_scan
from ...files.suffixes import FORMATS, suffix_of
from ...geometry.mask import Mask
from ...geometry.planar.planes import planes_for
from ...geometry.segmentation import Pair, Segmentation, Source
from ...measure.planar.stack import Stack, stack_of
from ...options import Options
from ...results.result import Result
from ...runtime.exceptions import InputError
from ...scoring.misses import STATUSES, badness, counted_values
from ...scoring.scores import ranking_measure
from ..slices import SliceResult
from .legend import error_of, length_unit
from .worst_slices import SlicePicture, worst_slices_of

_PIXELS, _PLANAR_PIXELS = 400, 1000


def worst_slices(
    result: Result, image: str | os.PathLike[str] | None = None, by: str | None = None
) -> Iterator[tuple[str, str, SlicePicture]]:
    """Each segment's name, its value of `by` in words, and its picture; the worst segment first."""
    if result.kind not in ("3d", "slices") or len(result.pairs) != len(result.segment_rows):
        raise InputError(
            "Only a comparison of two segmentations has slices. Plot one of `results`."
        )
    rows, planar = result.segment_rows, isinstance(result, SliceResult) and result.planar
    measure = ranking_measure(rows.columns, by)
    status = np.array([[STATUSES.index(row["status"]) for row in rows]])
    values = np.array([[row[measure.name] for row in rows]], float)
    order = np.argsort(-badness(measure, counted_values(measure, values, status))[0], kind="stable")
    scan = None if image is None else _scan(Path(image).expanduser(), result, planar)
    error, unit = error_of(measure), measure.unit.replace("mm", length_unit(result.notes))
    for number in order:
        row, picture = rows[number], None
        own: list[Row] = [r for r in result.rows if r["segment"] == row["segment"]]
        with suppress(InputError):  # An open mesh has no sections.
            if row["status"] != "absent":
                stack = (
                    result.stacks[number]
                    if isinstance(result, SliceResult)
                    else _stack(result.pairs[number], result.options)
                )
                pixels = _PLANAR_PIXELS if planar else _PIXELS
                picture = worst_slices_of(stack, [error], own, scan, planar, pixels).get(error)
        if picture:
            value = f"{measure.title} {measure.shown(row[measure.name])} {unit}".strip()
            yield row["segment"], value if row["status"] == "ok" else row["status"], picture


def _stack(pair: Pair, options: Options) -> Stack:
    """A 3D result has no planes, so these are the axial ones of the pair's first label map."""
    shapes = [shape for shape in pair.shapes if shape]
    grid = next((shape.grid for shape in shapes if isinstance(shape, Mask)), None)
    segments = tuple(segment for segment in (pair.reference, pair.candidate) if segment)
    planes = planes_for(Segmentation(Source(""), segments[:1], grid), shapes, 2, None, None)
    return stack_of(pair, planes, options)


def _scan(path: Path, result: Result, planar: bool) -> Scan:
    if (scan := read_scan(path, None)) is None:
        raise InputError(f"Image {path} cannot be read. Give an image file or a DICOM folder.")
    masks = [shape for pair in result.pairs for shape in pair.shapes if isinstance(shape, Mask)]
    if (
        planar and masks and FORMATS.get(suffix_of(path.name) or "") == "pictures"
    ):  # It lies where its masks were put.
        affine = np.eye(4)
        affine[:3, :3] = masks[0].affine[:3, :3] @ masks[0].stored_axes
        return scan[0], affine
    return scan
