"""A segment's separate pieces, and the volumes that two segments' pieces share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.spatial import KDTree

from ...geometry.derived_limits import Intersection, Outside, covering_grid
from ...geometry.graphs import graph_components
from ...geometry.grid import LATTICE_TOLERANCE_VOXELS, Grid
from ...geometry.limit import Limit, MaskLimit, MeshLimit, SlabLimit, limit_of
from ...geometry.mask import Mask, mask_of
from ...geometry.runs import Runs, members
from ...geometry.shape import Shape, box_corners, transformed
from ...geometry.solid import Solid
from ...geometry.surface import Surface
from ...geometry.warped import WarpedMask
from ...runtime.threads import Workers
from ..volumes import reaches_into, refined_parts

_MOST_PROBES = 16
"""Along each edge of a voxel that a limit may split."""


class Components(ABC):
    volumes_mm3: np.ndarray

    @abstractmethod
    def shape(self, index: int) -> Shape: ...

    @abstractmethod
    def centres_ras(self) -> np.ndarray: ...

    def limit(self, index: int) -> Limit | None:
        """The part of the limit in which a component lies, if its shape reaches beyond that."""
        return None


class _VoxelPieces(Components):
    def __init__(self, runs: Runs, owners: np.ndarray, count: int) -> None:
        self.runs, self.owners = runs, owners
        self.volumes_mm3 = np.bincount(owners, runs.lengths, count) * runs.voxel_mm3
        self._members: list[np.ndarray] = []

    def shape(self, index: int) -> Mask:
        self._members = self._members or members(self.owners, len(self.volumes_mm3))
        return self.runs.taken(self._members[index]).mask()

    def centres_ras(self) -> np.ndarray:
        lengths, count = self.runs.lengths, len(self.volumes_mm3)
        middles = self.runs.ijk(self.runs.starts) + np.outer((lengths - 1) / 2, (1, 0, 0))
        sums = np.column_stack([np.bincount(self.owners, lengths * m, count) for m in middles.T])
        counts = np.bincount(self.owners, lengths, count).clip(1)
        return transformed(sums / counts[:, None], self.runs.affine)


class _Piece(NamedTuple):
    shape: Shape
    limit: Limit | None
    continued: Mask | None = None
    """With the next voxels beyond the limit, without which its surface would be rounded off."""


class _ShapePieces(Components):
    def __init__(self, pieces: Sequence[_Piece], workers: Workers) -> None:
        self._pieces = pieces
        self.volumes_mm3 = np.array(
            workers.map(lambda p: refined_parts([p[0].solid(), None], p[1], workers).union, pieces)
        )

    def shape(self, index: int) -> Shape:
        return self._pieces[index].continued or self._pieces[index].shape

    def limit(self, index: int) -> Limit | None:
        return self._pieces[index].limit

    def centres_ras(self) -> np.ndarray:
        return np.reshape([_centre_ras(p.shape, p.limit) for p in self._pieces], (-1, 3))


def _centre_ras(shape: Shape, limit: Limit | None) -> np.ndarray:
    if isinstance(shape, Mask):
        return transformed(np.argwhere(shape.voxels()), shape.affine).mean(axis=0)
    inside = limit.clipped(shape.surface()) if limit else None
    return (inside if inside and inside.area_mm2 else shape).bounds().mean(axis=0)


def connected_components(
    whole: Shape | None,
    given: Sequence[Shape],
    numbers: np.ndarray | None,
    connectivity: int,
    axes: list[int],
    limit: Limit | None,
    limit_parts: Sequence[Limit],
    workers: Workers,
) -> Components:
    """The `given` instances of a shape, or if there are none its connected pieces in the limit.

    Instances that lie outside the limit have no volume. Voxels are read along the first of `axes`.
    `numbers` gives each voxel's instance, if they are disjoint masks. `limit_parts` are the limit's
    `separate_parts`, unless it follows a mask's voxels.
    """
    if whole is None:
        return _ShapePieces((), workers)
    if isinstance(whole, Mask) and (not limit_parts or limit is None or limit.follows(whole)):
        if not given:
            runs = _runs_of(whole, None, axes, limit)[0]
            return _VoxelPieces(runs, *runs.pieces(connectivity))
        if numbers is not None:
            runs, owners = _runs_of(whole, numbers, axes, limit)
            return _VoxelPieces(runs, owners.astype(np.int64) - 1, len(given))
    if given or limit is None:
        shapes = given or separate_shapes(whole, connectivity, workers)
        return _ShapePieces([_Piece(shape, limit) for shape in shapes], workers)
    shells = [] if isinstance(whole, Mask) else separate_shapes(whole, connectivity, workers)

    def pieces_in(part: Limit) -> list[_Piece]:
        if not isinstance(whole, Mask):
            return [_Piece(shell, part) for shell in shells if reaches_into(shell, part)]
        mask = _voxels_reaching_into(whole, part)
        if mask is None:
            return []
        masks = (s for s in separate_shapes(mask, connectivity, workers) if isinstance(s, Mask))
        return [_Piece(own, part, _continued(own, mask, whole)) for own in masks]

    return _ShapePieces([p for own in workers.map(pieces_in, limit_parts) for p in own], workers)


def separate_shapes(whole: Shape, connectivity: int, workers: Workers) -> list[Shape]:
    """A mask's connected components, or a mesh's shells."""
    if isinstance(whole, Mask):
        axes = whole.fastest_axes
        pieces = connected_components(whole, (), None, connectivity, axes, None, (), workers)
        return [pieces.shape(index) for index in range(len(pieces.volumes_mm3))]
    if isinstance(whole, WarpedMask):
        masks = separate_shapes(whole.mask, connectivity, workers)
        return [WarpedMask(mask, whole.warp) for mask in masks if isinstance(mask, Mask)]
    solid = whole.solid()
    return list(_joined_where_buried(_shells(solid, workers), whole, workers)) if solid else []


def separate_parts(limit: Limit, bounds: np.ndarray, workers: Workers) -> list[Limit]:
    """Limits that do not touch each other, and together agree with this one inside the bounds."""
    if isinstance(limit, Intersection):
        firsts, seconds = (separate_parts(p, bounds, workers) for p in (limit.first, limit.second))
        return [Intersection(first, second) for first in firsts for second in seconds]
    if isinstance(limit, SlabLimit):
        runs = np.split(limit.slices, np.flatnonzero(np.diff(limit.slices) > 1) + 1)
        return [SlabLimit(limit.affine, slices) for slices in runs]
    shapes: Sequence[Shape] = ()
    if isinstance(limit, MeshLimit):
        mesh = Surface(limit.inside.vertices, limit.inside.triangles)
        shapes = separate_shapes(mesh, 26, workers)
    elif isinstance(limit, MaskLimit):
        shapes = separate_shapes(limit.mask, 26, workers)
    elif isinstance(limit, Outside) and isinstance(limit.hole, MaskLimit):
        grid = covering_grid(limit.hole.mask.affine, bounds)
        mask = mask_of(limit.on_grid(grid), grid.affine)
        shapes = separate_shapes(mask, 26, workers) if mask else ()
    return [part for s in shapes if (part := limit_of(s))] if len(shapes) > 1 else [limit]


def _runs_of(
    mask: Mask, numbers: np.ndarray | None, axes: list[int], limit: Limit | None
) -> tuple[Runs, np.ndarray]:
    """The mask's runs in the limit, along the first of `axes`, and the `numbers` in each."""
    turned = mask.transposed(axes)
    grid = turned.padded_grid
    if numbers is None:
        labels = turned.in_box(np.full(3, -1), grid.shape)
    else:
        labels = np.zeros(grid.shape, numbers.dtype, "F")
        labels[1:-1, 1:-1, 1:-1] = numbers.transpose(axes)
    if limit is not None:
        labels[:, :, 1:-1] *= limit.on_grid(grid)[:, :, 1:-1]
    return Runs.of_labels(labels, grid.affine)


def _voxels_reaching_into(mask: Mask, limit: Limit) -> Mask | None:
    """The mask's voxels that lie in the limit at least in part, as probes in each of them show."""
    counts = np.ceil(mask.grid.spacing_mm / limit.detail_mm).clip(2, _MOST_PROBES).astype(int) + 1
    reach = 0.5 - 2 * LATTICE_TOLERANCE_VOXELS
    left, found = np.argwhere(mask.voxels()), np.zeros(mask.labels.shape, bool)
    if (solid := limit.solid(mask.bounds())) is None:
        return None
    ends = transformed(box_corners(*solid.bounds), mask.grid.inverse)
    left = left[((left > ends.min(axis=0) - 0.5) & (left < ends.max(axis=0) + 0.5)).all(axis=1)]
    for probe in product(*(np.linspace(-reach, reach, count) for count in counts)):
        inside = limit.contains(transformed(left + probe, mask.affine))
        found[tuple(left[inside].T)], left = True, left[~inside]
    return mask_of(found, mask.affine)


def _continued(piece: Mask, reaching: Mask, whole: Mask) -> Mask | None:
    """A piece of `reaching`, and the voxels next to it that only `whole` has."""
    grid = piece.padded_grid
    own, inside, every = (
        mask.in_box(np.rint(mask.grid.inverse @ grid.affine)[:3, 3].astype(int), grid.shape)
        for mask in (piece, reaching, whole)
    )
    return mask_of(own | (maximum_filter(own, 3) & every & ~inside), grid.affine)


def _joined_where_buried(shells: list[Surface], whole: Shape, workers: Workers) -> list[Surface]:
    """The shells, with those that overlap as one."""
    if not (isinstance(whole, Surface) and whole.has_buried_walls):
        return shells
    boxes = [shell.bounds() for shell in shells]
    links = [
        (one, other)
        for one, other in _meeting_boxes(boxes, boxes)
        if one < other
        and refined_parts([shells[one].solid(), shells[other].solid()], None, workers, 1.0).shared
    ]
    groups = graph_components(np.array(links, int).reshape(-1, 2), len(shells))

    def joined(chosen: np.ndarray) -> Surface:
        return Surface.of_pieces(
            np.vstack([shells[n].vertices[shells[n].triangles] for n in chosen])
        )

    return [joined(c) if len(c) > 1 else shells[c[0]] for c in members(groups, groups.max() + 1)]


def _moved_into(runs: Runs, box: Runs) -> Runs | None:
    """What `box` holds of the runs, in its numbers; None if they lie on another lattice."""
    offset = Grid(box.shape, box.affine).offset_of(Grid(runs.shape, runs.affine))
    if offset is None:
        return None
    if runs.shape == box.shape and not offset.any():
        return runs
    line, i = np.divmod(runs.starts, runs.shape[0])
    k, j = np.divmod(line, runs.shape[1])
    i, j, k = i + offset[0], j + offset[1], k + offset[2]
    width, height, depth = box.shape
    # Runs outside shrink to nothing at the box's empty edge, which keeps them in order.
    held = (j >= 0) & (j < height) & (k >= 0) & (k < depth)
    lines = width * (j.clip(0, height - 1) + height * k.clip(0, depth - 1))
    starts, stops = (lines + held * x.clip(0, width - 1) for x in (i, i + runs.lengths))
    return replace(box, starts=starts, stops=stops)


def _shells(solid: Solid, workers: Workers) -> list[Surface]:
    """Each outward shell, with the cavities that it holds."""
    shells, volumes, _ = solid.shells
    faces = members(shells[solid.triangles[:, 0]], len(volumes))

    def mesh(chosen: np.ndarray) -> Surface:
        return Surface.of_faces(solid.vertices, solid.triangles[chosen])

    cavities, pieces = np.flatnonzero(volumes < 0), []
    for outer in sorted(np.flatnonzero(volumes > 0), key=volumes.__getitem__):
        held = np.zeros(len(cavities), bool)
        if len(cavities) and (outline := mesh(faces[outer]).solid()):
            corners = solid.triangles[[faces[cavity][0] for cavity in cavities]]
            held = outline.contains(solid.vertices[corners].mean(axis=1), workers)
        pieces.append(mesh(np.concatenate([faces[shell] for shell in (outer, *cavities[held])])))
        cavities = cavities[~held]
    return pieces


Links = tuple[np.ndarray, np.ndarray, np.ndarray]
"""For pieces that overlap: the index of the first, that of the second, and the volume shared."""


def shared_volumes(
    first: Components, second: Components, limit: Limit | None, workers: Workers
) -> Links:
    if not first.volumes_mm3.any() or not second.volumes_mm3.any():
        return np.empty(0, int), np.empty(0, int), np.empty(0)
    links = None
    if isinstance(first, _VoxelPieces) and isinstance(second, _VoxelPieces):
        links = _shared_voxels(first, second)
    own, other, shared = links or _shared_by_rays(first, second, limit, workers)
    return own[shared > 0], other[shared > 0], shared[shared > 0]


def _shared_voxels(first: _VoxelPieces, second: _VoxelPieces) -> Links | None:
    moved = _moved_into(second.runs, first.runs)
    if moved is None:
        return None
    other, own = moved.meetings(first.runs)
    lengths = np.minimum(first.runs.stops[own], moved.stops[other])
    lengths -= np.maximum(first.runs.starts[own], moved.starts[other])
    count = len(second.volumes_mm3)
    keys = first.owners[own].astype(np.int64) * count + second.owners[other]
    found = np.unique(keys[np.diff(keys, prepend=-1) != 0])
    shared = np.bincount(found.searchsorted(keys), lengths) * moved.voxel_mm3
    return found // count, found % count, shared


def _shared_by_rays(
    first: Components, second: Components, limit: Limit | None, workers: Workers
) -> Links:
    def solids_of(pieces: Components) -> dict[int, Solid]:
        present = np.flatnonzero(pieces.volumes_mm3).tolist()
        solids = workers.map(lambda index: pieces.shape(index).solid(), present)
        return {index: solid for index, solid in zip(present, solids, strict=True) if solid}

    ours, theirs = solids_of(first), solids_of(second)
    near = _meeting_boxes(*([solid.bounds for solid in side.values()] for side in (ours, theirs)))
    own, other = np.array(list(ours))[near[:, 0]], np.array(list(theirs))[near[:, 1]]

    def shared_mm3(link: tuple[int, int]) -> float:
        limits = {first.limit(link[0]), second.limit(link[1])} - {None, limit}
        if len(limits) > 1:
            return 0.0
        part = next(iter(limits), limit)
        return refined_parts([ours[link[0]], theirs[link[1]]], part, workers).shared

    shared = workers.map(shared_mm3, zip(own, other, strict=True))
    return own, other, np.array(shared)


def _meeting_boxes(first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
    """(n, 2) indices of boxes that overlap. The larger of two always finds the smaller."""
    boxes = [np.reshape(side, (-1, 2, 3)) for side in (first, second)]
    pairs = set()
    for side in (0, 1):
        own, other = boxes[side], KDTree(boxes[1 - side].mean(axis=1))
        found = other.query_ball_point(own.mean(axis=1), np.ptp(own, axis=1).max(axis=1), p=np.inf)
        pairs |= {(j, i) if side else (i, j) for i, near in enumerate(found) for j in near}
    near = np.array(sorted(pairs), int).reshape(-1, 2)
    one, two = boxes[0][near[:, 0]], boxes[1][near[:, 1]]
    return near[(np.maximum(one[:, 0], two[:, 0]) < np.minimum(one[:, 1], two[:, 1])).all(axis=1)]
