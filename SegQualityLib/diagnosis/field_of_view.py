"""Label maps that cover different parts of space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..files.arrays import NO_PIXEL_SIZE, PlainGrid
from ..geometry.grid import Grid, in_ras_order
from ..geometry.mask import Mask
from ..geometry.segmentation import Pair, Segmentation
from ..geometry.shape import Shape, box_corners, transformed
from ..results.notes import Note
from ..runtime.exceptions import InputError
from ..wording import listing


def on_reference_grid(
    reference: Segmentation, other: Segmentation, role: str = "candidate"
) -> Segmentation:
    """`other`, laid over the reference if both are arrays or pictures, which have no place.

    They must cover the same field. One that states no pixel size has that of the reference.
    """
    first, second = reference.grid, other.grid
    if not (isinstance(first, PlainGrid) and isinstance(second, PlainGrid)):
        return other
    grids = first, second
    has_rings = 0 in first.shape + second.shape
    if _have_one_affine(first, second) and (has_rings or first.shape == second.shape):
        return other
    sized = all(n.kind != NO_PIXEL_SIZE.kind for n in (*reference.notes, *other.notes))
    fields = [grid.spacing_mm * grid.shape for grid in grids]
    same_field = np.allclose(fields[0], fields[1], rtol=1e-3, atol=0)
    if not has_rings and first.shape != second.shape and not same_field:
        shapes = [_array_shape(grid) for grid in grids]
        raise InputError(
            f"The reference has the shape {shapes[0]} and the {role} {shapes[1]}, and neither "
            "says where it lies. Crop, transpose or resize one to match the other, or give each "
            "as a Labelmap with its affine."
        )
    if has_rings or (sized and not same_field):
        sizes = [" x ".join(f"{size:g}" for size in grid.spacing_mm) for grid in grids]
        raise InputError(
            f"The reference has pixels of {sizes[0]} mm and the {role} of {sizes[1]} mm. Set "
            "spacing to the size that holds for both."
        )
    steps = np.divide(first.shape, second.shape)  # The outer corners coincide.
    to_reference = np.diag([*steps, 1.0])
    to_reference[:3, 3] = (steps - 1) / 2
    grid = PlainGrid(second.shape, first.affine @ to_reference)
    motion = grid.affine @ second.inverse
    segments = tuple(
        replace(segment, shape=replace(mask, affine=motion @ mask.affine))
        if isinstance(mask := segment.shape, Mask)
        else segment
        for segment in other.segments
    )
    notes = tuple(n for n in other.notes if n.kind not in (NO_PIXEL_SIZE.kind, "pixel_size"))
    return replace(other, segments=segments, grid=grid, notes=notes)


def _array_shape(grid: Grid) -> tuple[int, ...]:
    """A picture's grid runs along columns first, and to the left."""
    return grid.shape[1::-1] if grid.affine[0, 0] < 0 else grid.shape


def unequal_grids(reference: Segmentation, candidate: Segmentation) -> list[Note]:
    first, second = reference.grid, candidate.grid
    if not first or not second or 0 in first.shape + second.shape or _same(first, second):
        return []
    if _share_their_field(first, second):
        return []
    if reference.planar and candidate.planar and first.shape != second.shape:
        sizes = [" x ".join(map(str, grid.shape[:2])) for grid in (first, second)]
        text = (
            f"The reference is {sizes[0]} pixels and the candidate {sizes[1]}. Nothing was "
            "resized; check that both are of the same picture at the same scale."
        )
        return [Note("unequal_grids", text)]
    if first.shape == second.shape:
        text = (
            "The inputs have equally many voxels, but differ in origin, spacing or orientation. "
            "Each was measured where its header puts it; if they are of one scan, one header is "
            "wrong."
        )
        return [Note("unequal_grids", text)]
    return []


def _share_their_field(*grids: Grid) -> bool:
    """Whether `on_reference_grid` has seen to that."""
    return all(isinstance(grid, PlainGrid) and 0 not in grid.shape for grid in grids)


def _have_one_affine(first: Grid, second: Grid) -> bool:
    return first.affine.tolist() == second.affine.tolist()


def _same(first: Grid, second: Grid) -> bool:
    if first.shape == second.shape and _have_one_affine(first, second):
        return True
    ordered = (in_ras_order(np.broadcast_to(0, g.shape), g.affine) for g in (first, second))
    first, second = (Grid(array.shape, affine) for array, affine in ordered)
    offset = first.offset_of(second)
    return first.shape == second.shape and offset is not None and not offset.any()


def cut_off(reference: Segmentation, candidate: Segmentation, pairs: Sequence[Pair]) -> list[Note]:
    first, second = reference.grid, candidate.grid
    if first and second and (_same(first, second) or _share_their_field(first, second)):
        return []
    notes = []
    roles = ("reference", "candidate")
    for side, limited in enumerate((reference, candidate)):
        grid = limited.grid
        if not grid or 0 in grid.shape or _is_cropped_to_fit(limited, grid):
            continue
        names = [p.name for p in pairs if _is_cut(p.shapes[side], p.shapes[1 - side], grid)]
        if names:
            text = (
                f"The {roles[1 - side]} reaches beyond the {roles[side]}'s field of view in: "
                f"{listing(names)}. What lies outside counts as error; set within to measure only "
                "the part that both cover."
            )
            notes.append(Note("field_of_view", text, roles[side]))
    return notes


def _margins(points_ras: np.ndarray, grid: Grid) -> np.ndarray:
    """The voxels between the points and each of the grid's six sides; negative beyond it."""
    ijk = transformed(points_ras, grid.inverse) + 0.5
    return np.array([ijk.min(axis=0), grid.shape - ijk.max(axis=0)])


def _corners(shape: Shape) -> np.ndarray:
    if isinstance(shape, Mask):
        box = box_corners(np.full(3, -0.5), np.array(shape.labels.shape) - 0.5)
        return transformed(box, shape.affine)
    return box_corners(*shape.bounds())


def _is_cropped_to_fit(segmentation: Segmentation, grid: Grid) -> bool:
    """Slicer may save only the box around the segments, which says nothing of the scan."""
    corners = [_corners(segment.shape) for segment in segmentation.segments if segment.shape]
    return bool(corners) and bool(_margins(np.concatenate(corners), grid).max() < 1.5)


def _is_cut(inner: Shape | None, outer: Shape | None, grid: Grid) -> bool:
    if outer is None or (suspect := _margins(_corners(outer), grid) < -1).sum() == 0:
        return False
    if inner is not None:
        suspect &= _margins(_corners(inner), grid) < 0.5
    # A box's corners overshoot on an oblique grid, so the surface has the last word.
    return bool(suspect.any() and (_margins(outer.surface().vertices, grid)[suspect] < -1).any())
