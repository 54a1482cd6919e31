"""The volumes that two shapes share and have alone, by the best method that they allow."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..geometry.contours import Contours
from ..geometry.limit import Limit
from ..geometry.mask import Mask, OnLattice, on_lattice, shared_counts
from ..geometry.shape import Shape
from ..geometry.surface import are_large
from ..runtime.threads import Workers
from . import volumes
from .stacks import stacked_parts
from .volumes import VolumeParts


def overlap_of(
    first: Shape, second: Shape, workers: Workers, accuracy: float = volumes.Q_ACCURACY
) -> float:
    """Q alone; NaN if either shape has no volume."""
    parts = volume_parts((first, second), None, workers, [], accuracy=accuracy)
    return parts.shared / parts.union if parts and parts.union else math.nan


def has_volume(shape: Shape) -> bool:
    if isinstance(shape, Contours) and shape.has_thickness:
        return True
    return isinstance(shape, Mask) or shape.solid() is not None


def volume_parts(
    shapes: Sequence[Shape | None],
    limit: Limit | None,
    workers: Workers,
    notes: list[tuple[str, str]],
    cells: int | None = None,
    accuracy: float = volumes.Q_ACCURACY,
) -> VolumeParts | None:
    """The volume parts; None if a shape is too open to have any. `notes` gets kinds and clauses."""
    if not any(shapes):
        return VolumeParts(0.0, 0.0, 0.0)
    if cells is None and (parts := _counted_parts(shapes, limit)):
        return parts
    if cells is None and limit is None and (parts := stacked_parts(shapes)):
        return parts
    solids = workers.only_if(are_large(shapes)).map(lambda s: s.solid() if s else None, shapes)
    for side, shape, solid in zip(("reference", "candidate"), shapes, solids, strict=True):
        if shape and not solid:
            clause = f"the {side} is too open to enclose a volume, so only distances are given"
            notes.append(("no_volume", clause))
            return None
        if solid and solid.cap_area_mm2 > 1e-9 * solid.area_mm2:
            share = solid.cap_area_mm2 / solid.area_mm2
            clause = (
                f"the {side} is open, and was capped for its volume with "
                f"{solid.cap_area_mm2:.4g} mm² ({share:.1%} of the closed surface)"
            )
            notes.append(("capped_mesh", clause))
    if cells is not None:
        return volumes.estimated_parts(solids, limit, cells, workers)
    return volumes.refined_parts(solids, limit, workers, accuracy)


def _counted_parts(shapes: Sequence[Shape | None], limit: Limit | None) -> VolumeParts | None:
    """The exact parts of a reference and a candidate mask; None unless counting can give them."""
    masks = [shape for shape in shapes if isinstance(shape, Mask)]
    pair = on_lattice(*shapes)
    if not (pair or (masks and None in shapes)) or (limit and not all(map(limit.follows, masks))):
        return None
    if limit:
        masks = [_inside(mask, limit) for mask in masks]
    if pair:
        return counted_parts([OnLattice(masks[0], masks[1], pair.offset)])[0]
    volume = masks[0].volume_mm3
    return VolumeParts(0.0, volume, 0.0) if shapes[0] else VolumeParts(0.0, 0.0, volume)


def counted_parts(pairs: Sequence[OnLattice]) -> list[VolumeParts]:
    parts = []
    for (first, second, _), shared in zip(pairs, shared_counts(pairs), strict=True):
        ours, theirs, voxel = first.count - shared, second.count - shared, first.grid.voxel_mm3
        parts.append(VolumeParts(shared * voxel, ours * voxel, theirs * voxel))
    return parts


def _inside(mask: Mask, limit: Limit) -> Mask:
    """Its voxels in the limit, still in its whole box."""
    voxels = mask.voxels()
    voxels &= limit.on_grid(mask.grid)
    return Mask(voxels.view(np.uint8), 1, mask.affine, int(np.count_nonzero(voxels)))


def q_error(parts: VolumeParts, shapes: Sequence[Shape | None]) -> float:
    """The rays' error, and that of meshing contours. Shapes that needed no rays have neither."""
    if not parts.union:
        return math.nan
    stacks = [shape for shape in shapes if isinstance(shape, Contours) and parts.q_error]
    return min(1.0, parts.q_error + sum(stack.misplaced_mm3() for stack in stacks) / parts.union)
