"""Several shapes as one, with no surface left where they meet."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..exceptions import InputError
from ..shapes.mask import Mask, joint_box, mask_of
from ..shapes.shape import Shape
from ..shapes.surface import Surface
from ..shapes.warped import WarpedMask


def union(name: str, shapes: Sequence[Shape]) -> Shape | None:
    if len(shapes) < 2:
        return shapes[0] if shapes else None
    masks = [shape for shape in shapes if isinstance(shape, Mask)]
    if len(masks) == len(shapes) and (mask := _of_masks(masks)):
        return mask
    warped = [shape for shape in shapes if isinstance(shape, WarpedMask)]
    one_warp = len(warped) == len(shapes) and all(w.warp == warped[0].warp for w in warped)
    if one_warp and (mask := _of_masks([shape.mask for shape in warped])):
        return WarpedMask(mask, warped[0].warp)
    boxes = [shape.bounds() for shape in shapes]
    touch = any(((a[0] <= b[1]) & (b[0] <= a[1])).all() for a, b in combinations(boxes, 2))
    if touch or masks or warped:
        raise InputError(
            f"The segments of {name} cannot be joined: they are neither label maps on one grid nor "
            "surfaces that lie apart. Export them to one label map first."
        )
    meshes = [shape.surface() for shape in shapes]
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    return Surface(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([m.triangles + start for m, start in zip(meshes, starts, strict=False)]),
    )


def _of_masks(masks: Sequence[Mask]) -> Mask | None:
    box = joint_box(masks)
    if box is None:
        return None
    firsts, shape, affine = box
    voxels = np.zeros(shape, bool, order="F")
    for mask, first in zip(masks, firsts, strict=True):
        voxels[tuple(map(slice, first, first + mask.labels.shape))] |= mask.voxels()
    return mask_of(voxels, affine)
