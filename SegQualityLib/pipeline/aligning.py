"""The option `align`: the candidate is moved onto the reference, all segments together."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..columns import Column
from ..diagnosis.field_of_view import on_reference_grid
from ..geometry.grid import Grid
from ..geometry.mask import Mask
from ..geometry.segmentation import Segmentation, Unmeasurable
from ..geometry.shape import Shape, transformed
from ..geometry.surface import Surface
from ..metrics import Manner
from ..options import Options
from ..pairing import pair_segments
from ..results.notes import Note
from ..results.result import Result
from ..runtime.exceptions import InputError
from ..runtime.threads import Workers
from .ignoring import without_ignored

COLUMNS = tuple(
    Column(f"align_{axis}_{name}", f"{title} {axis.upper()}", meaning.format(axis.upper()), unit)
    for name, unit, title, meaning in (
        (
            "deg",
            "°",
            "Aligning turn",
            "The {} part of the rotation vector that turned the candidate about the origin.",
        ),
        ("mm", "mm", "Aligning shift", "How far the candidate was then moved along {}."),
    )
    for axis in "ras"
)
_CURED = ("unequal_grids", "different_frames_of_reference")
"""The kinds of notes that no longer hold once the candidate has been moved."""

Weighed = tuple[float, np.ndarray]
"""A volume or an area, and its centroid."""


@dataclass(frozen=True)
class Alignment:
    candidate: Segmentation
    """Where it lies afterwards."""
    values: Sequence[float]
    """Of `COLUMNS`."""
    note: Note

    def record_in(self, result: Result) -> None:
        """Every row gets the motion, so that a table which is saved by itself still tells of it."""
        values = {column.name: value for column, value in zip(COLUMNS, self.values, strict=True)}
        for table in {id(table): table for table in (result.rows, result.segment_rows)}.values():
            table.columns += COLUMNS
            for row in table:
                row.update(values)
        result.notes[:] = [self.note, *(note for note in result.notes if note.kind not in _CURED)]


def align(
    reference: Segmentation,
    candidate: Segmentation,
    options: Options,
    mode: Manner,
    workers: Workers,
) -> Alignment:
    """Two 2D images are aligned within their plane, and volumes in 3D."""
    from scipy.spatial.transform import Rotation  # SciPy's import is slow.

    workers.report(0.0, "Aligning")
    candidate = on_reference_grid(reference, candidate)
    ours, theirs, paired = _partners(reference, candidate, options, workers)
    if not (ours and theirs):
        note = Note("aligned", "The candidate was not moved, as no segment is in both inputs.")
        return Alignment(candidate, [0.0] * len(COLUMNS), note)
    if mode == "image":
        axes, outlined = _outlines(reference, [*ours, *theirs])
        weighed, surfaces = map(list, zip(*outlined, strict=True))
    else:
        axes, surfaces = None, []
        weighed = workers.map(_weighed, [*ours, *theirs])
    target, start = _centroid(weighed[: len(ours)]), _centroid(weighed[len(ours) :])
    motion = np.eye(4)
    motion[:3, 3] = target - start
    if options.align == "rigid":
        from ..measure.registration import rigid_motion

        surfaces = surfaces or workers.map(lambda shape: shape.surface(), [*ours, *theirs])
        sides = surfaces[: len(ours)], surfaces[len(ours) :]
        fixed, moving = (side if paired else [_joined(side)] for side in sides)
        motion = rigid_motion(fixed, moving, workers, axes)

    turn = Rotation.from_matrix(motion[:3, :3]).as_rotvec(degrees=True)
    shift = (transformed(start[None], motion)[0] - start).round(3) + 0
    brief = f"The candidate was aligned with the reference first ({options.align}), so errors of "
    brief += (
        "position and tilt do not count." if options.align == "rigid" else "position do not count."
    )
    text = "{} Its centroid moved by ({:g}, {:g}, {:g}) mm in RAS".format(brief, *shift)
    text += f", and it turned by {np.linalg.norm(turn):.2f}°." if options.align == "rigid" else "."
    values = (np.concatenate([turn, motion[:3, 3]]) + 0).tolist()
    return Alignment(_moved(candidate, motion), values, Note("aligned", text, brief=brief))


def _partners(
    reference: Segmentation, candidate: Segmentation, options: Options, workers: Workers
) -> tuple[list[Shape], list[Shape], bool]:
    """The shapes that decide the motion, and whether they go together one by one.

    They are all that both inputs have, so that choosing fewer `segments` changes no row.
    """
    reference, candidate, annotated, _ = without_ignored(reference, candidate, options)
    if annotated or options.is_sparse:
        raise InputError(
            f"Option align needs whole shapes, but with {'ignore' if annotated else 'within'} the "
            "reference is annotated only in part, so even a perfect candidate would be moved. "
            "Leave out align, and bring the inputs into one space first."
        )
    if options.instances or options.match == "overlap":  # These pair by where segments lie.
        ours, theirs = (
            [s.shape for s in side.segments if s.shape and not isinstance(s.shape, Unmeasurable)]
            for side in (reference, candidate)
        )
        return ours, theirs, False
    pairs = []
    with suppress(InputError):
        whole = replace(options, segments=None, groups=None)
        pairs = pair_segments(reference, candidate, whole, workers)[0]
    if not any(pair.status == "ok" for pair in pairs):
        pairs = pair_segments(reference, candidate, options, workers)[0]
    shapes = [(a, b) for a, b in (pair.shapes for pair in pairs) if a and b]
    return [a for a, _ in shapes], [b for _, b in shapes], True


def _weighed(shape: Shape) -> Weighed:
    """A sheet, which has no volume, counts as 1 mm thick."""
    if isinstance(shape, Mask):
        voxels = shape.voxels()
        counts = (voxels.sum(axis=tuple({0, 1, 2} - {axis})) for axis in range(3))
        ijk = [count @ np.arange(len(count)) / shape.count for count in counts]
        return shape.volume_mm3, transformed(np.array([ijk]), shape.affine)[0]
    solid, origin = shape.solid(), shape.bounds().mean(axis=0)
    mesh = solid if solid and solid.volume_mm3 else shape.surface()
    a, b, c = (mesh.vertices[mesh.triangles] - origin).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    if mesh is solid:
        sizes, centres = (a * normals).sum(axis=1) / 6, (a + b + c) / 4
    else:
        sizes, centres = np.linalg.norm(normals, axis=1) / 2, (a + b + c) / 3
    return sizes.sum(), origin + np.average(centres, 0, sizes)


def _outlines(
    reference: Segmentation, shapes: Sequence[Shape]
) -> tuple[np.ndarray, list[tuple[Weighed, Surface]]]:
    """The plane's axes; and each 2D shape's area, and a low fence of triangles on its contours."""
    from ..geometry.planar.cutting import cutter_of  # 3D runs need none of the 2D kernels.
    from ..geometry.planar.planes import planes_for

    planes, outlined = planes_for(reference, shapes, None, None, None), []
    for shape in shapes:
        section = cutter_of(shape, planes, None, True)(0)
        tails, heads = section.outline.points, section.outline.following
        areas = (tails.conj() * heads).imag / 2
        middle = np.array([np.average((tails + heads) / 3, weights=areas)])
        centroid, *ends = (
            planes.in_ras(points, planes.positions_mm[0])
            for points in (middle, section.rings.points, section.rings.following)
        )
        tops = ends[1] + 1e-4 * planes.pixel_mm * planes.normal
        outlined.append(((areas.sum(), centroid[0]), Surface.of_pieces(np.stack([*ends, tops], 1))))
    return planes.axes, outlined


def _centroid(parts: Sequence[Weighed]) -> np.ndarray:
    return np.average([centre for _, centre in parts], 0, [size for size, _ in parts])


def _joined(surfaces: Sequence[Surface]) -> Surface:
    whole = Surface.of_pieces(np.concatenate([s.vertices[s.triangles] for s in surfaces]))
    voxel_mm = surfaces[0].voxel_mm
    return Surface.of_voxels(whole.vertices, whole.triangles, voxel_mm) if voxel_mm else whole


def _moved(candidate: Segmentation, motion: np.ndarray) -> Segmentation:
    segments = (replace(s, shape=s.shape and s.shape.moved(motion)) for s in candidate.segments)
    grid = candidate.grid and Grid(candidate.grid.shape, motion @ candidate.grid.affine)
    return replace(candidate, segments=tuple(segments), grid=grid)
