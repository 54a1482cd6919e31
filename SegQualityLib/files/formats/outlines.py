"""Objects that were drawn on a picture or a stack, as QuPath and ImageJ store them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import shapely

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..arrays import NO_PIXEL_SIZE, is_called_volume, picture_affine, sizes_of
from ..decoded import Decoded, Entry, Rings
from ..limits import check_labels, check_triangles
from ..reading import Reading


@dataclass(frozen=True)
class Outline:
    area: Any
    """A Shapely geometry in pixels, where (0, 0) is the outer corner of the first pixel."""
    entry: Entry | None = None
    """Its class, if it has one."""
    slice: int = 0
    frame: int = 0


def decode_outlines(outlines: Sequence[Outline], reading: Reading) -> Decoded:
    """One segment for each class: the union of its objects, where that picture's pixels lie."""
    decoded = Decoded(takes_spacing=True)
    areas = list(compress(outlines, shapely.get_dimensions([o.area for o in outlines]) == 2))
    if lost := len(outlines) - len(areas):
        text = f"Of its objects, {lost} are points, lines or text, and were left out."
        decoded.notes.append(Note("open_contours", text))
    if outlines and not areas:
        raise InputError("It holds only points, lines or text. Give outlines that enclose areas.")
    areas = _of_frame(areas, reading)
    coordinates = shapely.get_coordinates([outline.area for outline in areas])
    check_triangles(len(coordinates))
    if not np.isfinite(coordinates).all():
        raise InputError("An outline has coordinates that are not finite. Remove those points.")
    if not is_called_volume(reading.spacing):
        if len({outline.slice for outline in areas}) > 1:
            raise InputError(
                "Its objects lie on several slices. Set spacing to the stack's three sizes in mm: "
                "slice, row and column."
            )
        decoded.grid = ((0, 0, 1), picture_affine(reading.spacing))
        decoded.notes += [] if reading.spacing else [NO_PIXEL_SIZE]
    if reading.instances and areas:
        check_labels(len(areas))
        decoded.parts = [(None, _rings(areas, reading))]
        decoded.objects = [_rings([outline], reading) for outline in areas]
        return decoded
    classes: dict[tuple[Any, ...], list[Outline]] = {}
    for outline in areas:
        key = (outline.entry.name, outline.entry.value) if outline.entry else ()
        classes.setdefault(key, []).append(outline)
    check_labels(len(classes))
    for members in classes.values():
        entry = members[0].entry or (Entry("Unclassified") if len(classes) > 1 else None)
        decoded.parts.append((entry, _rings(members, reading)))
    return decoded


def _of_frame(outlines: list[Outline], reading: Reading) -> list[Outline]:
    frames = {outline.frame for outline in outlines}
    if reading.axes.frame is not None and any(frames):
        return [outline for outline in outlines if outline.frame == reading.axes.frame]
    if len(frames) > 1:
        raise InputError(f"Its objects are of {len(frames)} time points. Set frame to pick one.")
    return outlines


def _rings(outlines: list[Outline], reading: Reading) -> Rings:
    in_stack, rings = is_called_volume(reading.spacing), []
    for index in sorted({outline.slice for outline in outlines}):
        borders = shapely.get_rings(_union([o.area for o in outlines if o.slice == index]))
        column, row = shapely.get_coordinates(borders).T - 0.5  # To the pixels' centres.
        if in_stack:
            points = np.column_stack([np.full(len(row), index), row, column])
            points *= sizes_of(reading.spacing, 3)
        else:
            points = np.column_stack([column, row]) @ picture_affine(reading.spacing)[:3, :2].T
        closed = np.split(points, shapely.get_num_points(borders).cumsum())[:-1]
        rings += [ring[:-1] for ring in closed]
    return Rings(rings, [sizes_of(reading.spacing, 3)[0]] * len(rings) if in_stack else None)


def _union(geometries: list[Any]) -> np.ndarray:
    """The parts of their union. Joining is slow, and most cells of a slide meet no other."""
    areas = shapely.make_valid(geometries)
    meeting = np.bincount(shapely.STRtree(areas).query(areas, "intersects")[0], None, len(areas))
    alone = (meeting == 1) & (shapely.get_type_id(areas) == shapely.GeometryType.POLYGON)
    return np.append(areas[alone], shapely.get_parts(shapely.union_all(areas[~alone])))
