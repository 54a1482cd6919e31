"""What a comparison covers, in 3D and 2D alike: which pairs of segments, and where."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .exceptions import InputError
from .files import load
from .options import Options
from .options.measuring import ANNOTATED_SLICES
from .options.slices import PLANE_NAMES
from .pairing import pair_segments
from .pairing.unions import union
from .shapes.mask import Mask, mask_of
from .shapes.region import MaskRegion, MeshRegion, Region, SlabRegion
from .shapes.segmentation import Pair, Segment, Segmentation, Source
from .shapes.shape import box_corners, transformed
from .shapes.surface import Surface
from .shapes.volumes import reaches_into
from .workers import Workers

INSTANCES = "instances"
READ_SHARE = 0.1
"""Of the progress bar, for reading the inputs."""


@dataclass(frozen=True)
class Scope:
    pairs: list[Pair]
    notes: list[str]
    """On the inputs, their pairing and the region."""
    sources: dict[str, Source]


def load_both(
    reference: Any, candidate: Any, options: Options, workers: Workers
) -> list[Segmentation]:
    workers.report(0.0, "Reading")
    inputs = {"reference": reference, "candidate": candidate}
    return workers.map(lambda role: load(inputs[role], role, options, workers), inputs)


def in_one_plane(reference: Segmentation, candidate: Segmentation) -> bool:
    """Whether both are 2D. One slice is a thin volume if the other input lies off its plane."""
    first, second = reference.grid, candidate.grid
    if first is None or not reference.planar:
        return False
    if second is None or not candidate.planar:
        return not any(segment.shape for segment in candidate.segments)
    corners = box_corners(np.zeros(3), np.array([*second.shape[:2], 0]).clip([1, 1, 0]))
    heights = transformed(corners, np.linalg.solve(first.affine, second.affine))[:, 2]
    return bool(np.abs(heights).max() < 0.5)


def scope_of(
    reference: Segmentation, candidate: Segmentation, options: Options, workers: Workers
) -> Scope:
    notes = [*reference.notes, *candidate.notes]
    if options.instances:
        pairs = [_as_instances(reference, candidate, options, workers)]
    else:
        pairs, pairing_notes = pair_segments(reference, candidate, options, workers)
        notes += pairing_notes
    pairs, region_notes, sources = _limited(pairs, reference, options)
    sources = {"reference": reference.source, "candidate": candidate.source, **sources}
    return Scope(pairs, [*notes, *region_notes, *_notes_on_surfaces(pairs, options)], sources)


def _notes_on_surfaces(pairs: list[Pair], options: Options) -> Iterator[str]:
    if options.surface != "voxels":
        return
    if {Mask, Surface} in [set(map(type, pair.shapes)) for pair in pairs]:
        yield (
            "A label map is compared with a mesh. A model exported from a label map is smoothed, "
            "and so differs from its voxels, most of all for small structures. To smooth the "
            'label map in the same way, use surface="slicer".'
        )
    if options.smoothing != Options.smoothing:
        yield 'The option smoothing has no effect without surface="slicer".'


def _limited(
    pairs: list[Pair], reference: Segmentation, options: Options
) -> tuple[list[Pair], list[str], dict[str, Source]]:
    """The pairs with their region, notes on it, and its source if it has one.

    A segment that lies wholly outside the region counts as empty.
    """
    within, notes, sources = options.within, [], {}
    if within is None:
        return pairs, [], {}
    if isinstance(within, tuple) and isinstance(within[0], float):
        region: Region = _box(np.reshape(within, (2, 3)))
    elif isinstance(within, str) and within == ANNOTATED_SLICES:
        region, note = _annotated_slices(reference, options)
        notes.append(note)
    else:
        loaded = load(within, "within", replace(options, label_names=None))
        region, sources["within"] = _region_of(loaded), loaded.source
        notes += loaded.notes

    def inside(segment: Segment | None) -> Segment | None:
        if segment and segment.shape and not reaches_into(segment.shape, region):
            return replace(segment, shape=None)
        return segment

    kept = [Pair(inside(pair.reference), inside(pair.candidate), region) for pair in pairs]
    if any(any(pair.shapes) for pair in pairs) and not any(any(pair.shapes) for pair in kept):
        notes.append(
            "No segment reaches into the region given as within. If some should, check that it "
            "lies in the same space as the inputs; a box is in RAS millimetres."
        )
    return kept, notes, sources


def _box(corners: np.ndarray) -> Region:
    affine = np.diag([*(corners[1] - corners[0]), 1])
    affine[:3, 3] = corners.mean(axis=0)
    return MaskRegion(Mask(np.ones((1, 1, 1), np.uint8), 1, affine, 1))


def _annotated_slices(reference: Segmentation, options: Options) -> tuple[Region, str]:
    if options.surface == "slicer":
        raise InputError(
            f'within={ANNOTATED_SLICES} cannot go with surface="slicer", which would smooth the '
            "blank slices into the reference. Leave out one of them."
        )
    masks = [s.shape for s in reference.segments if isinstance(s.shape, Mask)]
    if reference.grid is None or not masks:
        raise InputError(
            f"within={ANNOTATED_SLICES} needs a label map with some label as the reference. "
            "Give a mask or a box instead."
        )
    affine, axis = reference.grid.affine, 2
    if plane := options.plane:
        normal = np.eye(3)[PLANE_NAMES.index(plane)] if isinstance(plane, str) else np.array(plane)
        axis = int(np.abs(normal @ affine[:3, :3] / reference.grid.spacing_mm).argmax())
    affine = affine[:, [(axis + 1) % 3, (axis + 2) % 3, axis, 3]]
    slices: set[int] = set()
    for mask in masks:
        to_grid = np.linalg.solve(affine, mask.affine)
        along = int(np.abs(to_grid[2, :3]).argmax())
        used = np.flatnonzero(mask.voxels().any(axis=tuple({0, 1, 2} - {along})))
        centres = transformed(used[:, None] * np.eye(3)[along], to_grid)
        slices.update(np.rint(centres[:, 2]).astype(int).tolist())
    name = PLANE_NAMES[int(np.abs(affine[:3, 2]).argmax())]
    note = (
        f"Only the {len(slices)} {name} slices on which the reference has a label are compared. "
        "If it was drawn in another plane, name that with the option plane."
    )
    return SlabRegion(affine, np.array(sorted(slices))), note


def _region_of(loaded: Segmentation) -> Region:
    shape = union("within", [segment.shape for segment in loaded.segments if segment.shape])
    if isinstance(shape, Mask):
        return MaskRegion(shape)
    if shape and (solid := shape.solid()):
        return MeshRegion(solid)
    raise InputError(
        f'The region "{loaded.source.name}" given as within is empty or encloses nothing. '
        "Give a mask or a closed mesh."
    )


def _as_instances(
    reference: Segmentation, candidate: Segmentation, options: Options, workers: Workers
) -> Pair:
    """Each input's labels as the instances of one segment."""

    def joined(segmentation: Segmentation) -> Segment:
        instances = tuple(segment for segment in segmentation.segments if segment.shape)
        shape = union(INSTANCES, [segment.shape for segment in instances if segment.shape])
        return Segment(INSTANCES, shape, instances=instances)

    if options.segments or options.pairs or options.groups:
        raise InputError(
            "With instances, all labels are one segment. Leave out segments, pairs and groups."
        )
    first, second = workers.map(joined, (reference, candidate))
    return Pair(first, second)


def in_their_slice(pairs: list[Pair], reference: Segmentation) -> list[Pair]:
    """Pairs of 2D images, such that 3D measurements give areas and distances between contours."""
    grid, limit = reference.grid, pairs[0].region
    assert grid is not None
    region: Region = SlabRegion(grid.affine, np.array([0]))
    if limit is not None:
        inside = mask_of(limit.on_grid(grid), grid.affine) if all(grid.shape) else None
        region = MaskRegion(inside) if inside else limit
    return [replace(p, region=region, thickness_mm=float(grid.spacing_mm[2])) for p in pairs]
