"""The option `within`: where the pairs are compared."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .exceptions import InputError
from .files import load
from .options import Options
from .options.measuring import ANNOTATED_SLICES
from .shapes.mask import Mask, mask_of, on_one_array
from .shapes.region import MaskRegion, MeshRegion, Region, SlabRegion
from .shapes.segmentation import Pair, Segment, Segmentation, Source
from .shapes.shape import Shape, transformed
from .shapes.surface import Surface
from .shapes.volumes import reaches_into

_PLANES = {"sagittal": 0, "coronal": 1, "axial": 2}


def limited(
    pairs: list[Pair], reference: Segmentation, options: Options
) -> tuple[list[Pair], list[str], dict[str, Source]]:
    """The pairs with their region, notes on it, and its source if it has one.

    A segment that lies wholly outside the region counts as empty.
    """
    within, notes, sources = options.within, [], {}
    if within is None:
        return pairs, [], {}
    if isinstance(within, tuple):
        region: Region = _box(np.reshape(within, (2, 3)))
    elif isinstance(within, str) and within == ANNOTATED_SLICES:
        region, note = _annotated_slices(reference, options)
        notes.append(note)
    else:
        loaded = load(within, "within", replace(options, label_names=None))
        region, sources["within"] = _union(loaded), loaded.source
        notes += loaded.notes

    def inside(segment: Segment | None) -> Segment | None:
        if segment and segment.shape and not reaches_into(segment.shape, region):
            return replace(segment, shape=None)
        return segment

    kept = [Pair(inside(pair.reference), inside(pair.candidate), region) for pair in pairs]
    if any(any(pair.shapes) for pair in pairs) and not any(any(pair.shapes) for pair in kept):
        raise InputError(
            "No segment reaches into the region given as within. Check that it lies in the same "
            "space as the inputs; a box is in RAS millimetres."
        )
    return kept, notes, sources


def _box(corners: np.ndarray) -> Region:
    affine = np.diag([*(corners[1] - corners[0]), 1])
    affine[:3, 3] = corners.mean(axis=0)
    return MaskRegion(Mask(np.ones((1, 1, 1), np.uint8), 1, affine, 1))


def _annotated_slices(reference: Segmentation, options: Options) -> tuple[Region, str]:
    masks = [s.shape for s in reference.segments if isinstance(s.shape, Mask)]
    if reference.grid is None or not masks:
        raise InputError(
            f"within={ANNOTATED_SLICES} needs a label map with some label as the reference. "
            "Give a mask or a box instead."
        )
    affine, axis = reference.grid.affine, 2
    if options.plane in _PLANES:
        axis = int(np.abs(affine[_PLANES[options.plane], :3] / reference.grid.spacing_mm).argmax())
    affine = affine[:, [(axis + 1) % 3, (axis + 2) % 3, axis, 3]]
    slices: set[int] = set()
    for mask in masks:
        to_grid = np.linalg.solve(affine, mask.affine)
        along = int(np.abs(to_grid[2, :3]).argmax())
        used = np.flatnonzero(mask.voxels().any(axis=tuple({0, 1, 2} - {along})))
        centres = transformed(used[:, None] * np.eye(3)[along], to_grid)
        slices.update(np.rint(centres[:, 2]).astype(int).tolist())
    name = list(_PLANES)[int(np.abs(affine[:3, 2]).argmax())]
    note = (
        f"Only the {len(slices)} {name} slices on which the reference has a label are compared. "
        "If it was drawn in another plane, name that with the option plane."
    )
    return SlabRegion(affine, np.array(sorted(slices))), note


def _union(loaded: Segmentation) -> Region:
    shapes: list[Shape] = [segment.shape for segment in loaded.segments if segment.shape]
    masks = [shape for shape in shapes if isinstance(shape, Mask)]
    if masks and len(masks) == len(shapes):
        union: Mask | None = masks[0]
        for mask in masks[1:]:
            joint = union and on_one_array([union, mask])
            union = mask_of(joint[0][0] | joint[0][1], joint[1]) if joint else None
        if union:
            return MaskRegion(union)
    solids = [solid for shape in shapes if (solid := shape.solid())]
    if solids and len(solids) == len(shapes):
        firsts = np.cumsum([0] + [len(solid.vertices) for solid in solids[:-1]])
        triangles = [solid.triangles + first for solid, first in zip(solids, firsts, strict=True)]
        joined = Surface(np.vstack([solid.vertices for solid in solids]), np.vstack(triangles))
        if whole := joined.solid():
            return MeshRegion(whole)
    raise InputError(
        f'The region "{loaded.source.name}" given as within is empty or encloses nothing. '
        "Give a mask or a closed mesh."
    )
