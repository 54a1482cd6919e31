"""The rules that turn voxels, meshes, contours and names into segments, wherever they come from."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.contours import Contours, structures_of
from ..geometry.grid import Grid
from ..geometry.labelmap import Labelmap
from ..geometry.mask import mask_of
from ..geometry.segmentation import Segment, Segmentation, Source, Unmeasurable
from ..geometry.shape import Shape
from ..geometry.surface import Surface
from ..geometry.warped import WarpedMask
from ..results.notes import Note, about
from ..runtime.exceptions import InputError
from ..wording import listing
from .decoded import Color, Decoded, Entry, Mesh, Rings, Voxels
from .values.labels import masks_of, plain_segments, with_names
from .values.voxels import decode_array

if TYPE_CHECKING:
    from ..options import Options

_AUTOMATIC_NAME = re.compile(r"Segment_(-?\d{1,20})")


@contextmanager
def naming(role: str, name: str) -> Iterator[None]:
    """Says in any `InputError` from the block which input it is about."""
    try:
        yield
    except InputError as error:
        error.args = (about(role, name, str(error)),)
        raise error from None


def named_segment(
    name: str,
    shape: Shape | None,
    value: int | None = None,
    code: str | None = None,
    color: Color | None = None,
) -> Segment:
    """A segment that came with a name. Slicer's automatic `Segment_N` counts as plain label N."""
    if automatic := _AUTOMATIC_NAME.fullmatch(name):
        return Segment(name, shape, int(automatic[1]), False, code, color)
    return Segment(name or str(value), shape, value, bool(name), code, color)


def from_array(
    array: np.ndarray, affine: np.ndarray, source: Source, role: str, options: Options
) -> Segmentation:
    """A plain label map, indexed [i, j, k], with every check that a file gets."""
    with naming(role, source.name):
        labelmap = Labelmap(array, affine)
        decoded = decode_array(labelmap.array, labelmap.affine, options.threshold)
        return assemble(decoded, source, role)


def assemble(decoded: Decoded, source: Source, role: str, mesh_name: str = "mesh") -> Segmentation:
    notes = list(decoded.notes)
    if decoded.plain:
        segments = with_names(plain_segments(decoded.plain, decoded.colored), decoded.table)
    else:
        shapes = _shapes(decoded, notes)
        segments = [
            _listed_segment(entry, shape) if entry else Segment(mesh_name, shape)
            for (entry, _), shape in zip(decoded.parts, shapes, strict=True)
        ]
    if decoded.objects:
        segments = [replace(segments[0], instances=_instances(decoded))]
    notes += _notes_on_contours(segments)
    grid = Grid(*decoded.grid) if decoded.grid else None
    planar = grid is not None and 1 in grid.shape and not decoded.is_volume
    if grid and planar and grid.shape[2] != 1:
        axes = np.roll(range(3), 2 - grid.shape.index(1)).tolist()
        grid = Grid(tuple(grid.shape[axis] for axis in axes), grid.affine[:, [*axes, 3]])
    told = tuple(note.on_input(role, source.name) for note in notes)
    return Segmentation(source, tuple(segments), grid, planar, told)


def _instances(decoded: Decoded) -> tuple[Segment, ...]:
    """Each is named by its place in the file."""
    shapes = (_structures(replace(decoded, parts=[(None, rings)]))[0] for rings in decoded.objects)
    return tuple(Segment(str(n), shape, n) for n, shape in enumerate(shapes, 1) if shape)


def _listed_segment(entry: Entry, shape: Shape | None) -> Segment:
    segment = named_segment(entry.name, shape, entry.value, entry.code, entry.color)
    return replace(segment, frame_of_reference=entry.frame_of_reference)


def _notes_on_contours(segments: Sequence[Segment]) -> Iterator[Note]:
    """Refuses an input of which nothing can be measured."""
    lost = [(s.name, s.shape.reason) for s in segments if isinstance(s.shape, Unmeasurable)]
    if lost and len(lost) == sum(segment.shape is not None for segment in segments):
        raise InputError(about("structure", *lost[0]))
    for name, reason in lost:
        yield Note(
            "unmeasurable_structure",
            f"The structure {name} cannot be measured, nor can any group with it. In a reference "
            f"it is absent and not scored; in a candidate it counts as missed. {reason}",
        )
    if gapped := [
        s.name for s in segments if isinstance(s.shape, Contours) and s.shape.skips_slices
    ]:
        yield Note(
            "skipped_slices",
            f"The contours of {listing(gapped)} skip slices, which were taken to be empty. If "
            "they were meant to be filled, interpolate them before export.",
        )


def _structures(decoded: Decoded) -> dict[int, Shape | None]:
    """The shapes of the parts that are contours. Those of one frame of reference share planes."""
    spaces: dict[str | None, dict[int, Rings]] = {}
    for index, (entry, part) in enumerate(decoded.parts):
        if isinstance(part, Rings):
            spaces.setdefault(entry.frame_of_reference if entry else None, {})[index] = part
    shapes: dict[int, Shape | None] = {}
    for parts in spaces.values():
        stated = [part.thicknesses_mm for part in parts.values()]
        if decoded.grid:
            distance = float(Grid(*decoded.grid).spacing_mm[2])
            stated = [[distance] * len(part.rings) for part in parts.values()]
        found = structures_of([part.rings for part in parts.values()], stated)
        shapes.update(zip(parts, found, strict=True))
    return shapes


def _shapes(decoded: Decoded, notes: list[Note]) -> list[Shape | None]:
    parts = [part for _, part in decoded.parts]
    layers = {id(p.layer): p.layer for p in parts if isinstance(p, Voxels) and p.value is not None}
    masks = {key: masks_of(layer) for key, layer in layers.items()}
    listed = {(id(part.layer), part.value) for part in parts if isinstance(part, Voxels)}
    if strays := [v for key in masks for v in masks[key] if (key, v) not in listed]:
        text = (
            f"Voxels with the value {listing(map(str, strays))} belong to no segment that "
            "it lists, and were left out, as in Slicer."
        )
        notes.append(Note("unlisted_labels", text))
    structures = _structures(decoded)
    shapes: list[Shape | None] = []
    for index, part in enumerate(parts):
        if isinstance(part, Mesh):
            shapes.append(Surface(part.vertices, part.triangles))
        elif not isinstance(part, Voxels):
            shapes.append(structures.get(index))
        else:
            if part.value is None:
                labelmap = Labelmap(part.layer.labels, part.layer.affine)
                mask = mask_of(labelmap.array != 0, labelmap.affine)
            else:
                mask = masks[id(part.layer)].get(part.value)
            shapes.append(WarpedMask(mask, part.warp) if mask and part.warp else mask)
    return shapes
