"""Lesions that consist of several components, as challenges define them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ...geometry.grid import shifted
from ...geometry.labelmap import Labelmap
from ...geometry.limit import Limit
from ...geometry.mask import Mask, mask_of, on_one_array
from ...geometry.runs import Runs
from ...geometry.shape import Shape
from ...geometry.surface import Surface
from ...runtime.exceptions import InputError
from .components import Components, _VoxelPieces

_FEW = 16


class Grouped(Components):
    """Sets of components, each as one. A component may be in several."""

    def __init__(self, pieces: Components, groups: Sequence[np.ndarray]) -> None:
        self.pieces, self.groups = pieces, groups
        owners = np.arange(len(groups)).repeat([len(group) for group in groups])
        volumes = pieces.volumes_mm3[np.concatenate([np.empty(0, int), *groups])]
        self.volumes_mm3 = np.bincount(owners, volumes, len(groups)).astype(float)

    def shape(self, index: int) -> Shape:
        pieces, group = self.pieces, self.groups[index]
        if len(group) == 1:
            return pieces.shape(group[0])
        if isinstance(pieces, _VoxelPieces):
            return pieces.runs.taken(np.isin(pieces.owners, group)).mask()
        shapes = [pieces.shape(member) for member in group]
        masks = [shape for shape in shapes if isinstance(shape, Mask)]
        if len(masks) == len(shapes) and (joint := on_one_array(masks)):
            return mask_of(np.logical_or.reduce(joint[0]), joint[1]) or masks[0]
        meshes = [shape.surface() for shape in shapes]
        return Surface.of_pieces(np.vstack([mesh.vertices[mesh.triangles] for mesh in meshes]))

    def centres_ras(self) -> np.ndarray:
        centres, volumes = self.pieces.centres_ras(), self.pieces.volumes_mm3
        return np.reshape([np.average(centres[g], 0, volumes[g]) for g in self.groups], (-1, 3))

    def limit(self, index: int) -> Limit | None:
        limits = {self.pieces.limit(member) for member in self.groups[index]}
        return limits.pop() if len(limits) == 1 else None


def cut_out(pieces: Components) -> Components:
    """The same components, for work on the shapes of many: voxels are cut out all in one pass."""
    if isinstance(pieces, Grouped):
        return Grouped(cut_out(pieces.pieces), pieces.groups)
    if isinstance(pieces, _VoxelPieces) and len(pieces.volumes_mm3) > _FEW:
        return _CutOut(pieces)
    return pieces


class _CutOut(_VoxelPieces):
    def __init__(self, pieces: _VoxelPieces) -> None:
        runs, count = pieces.runs, len(pieces.volumes_mm3)
        super().__init__(runs, pieces.owners, count)
        labels = np.zeros(np.prod(runs.shape), np.min_scalar_type(count))
        labels[runs.numbers()] = (self.owners + 1).repeat(runs.lengths)
        self._masks = Labelmap(labels.reshape(runs.shape, order="F"), runs.affine).masks()

    def shape(self, index: int) -> Mask:
        return self._masks[index + 1]


def merged_by_dilation(
    pieces: Components, steps: int, connectivity: int
) -> tuple[Components, Components]:
    """The lesions, if pieces whose dilations are connected are one, and each one's dilation.

    A step adds the voxels that share a face or an edge with a piece.
    """
    if not pieces.volumes_mm3.any():
        return pieces, pieces
    if not isinstance(pieces, _VoxelPieces):
        raise InputError(
            "lesion_dilation counts voxels, so the reference must be a label map, and any region "
            "given as within must follow its voxels. Convert them, or set lesion_dilation to 0."
        )
    runs = pieces.runs
    shape = tuple(size + 2 * steps for size in runs.shape)
    starts = np.ravel_multi_index(tuple((runs.ijk(runs.starts) + steps).T), shape, order="F")
    grown = Runs(starts, starts + runs.lengths, shape, shifted(runs.affine, np.full(3, -steps)))
    for _ in range(steps):
        grown = _dilated(grown)
    owners, count = grown.pieces(connectivity)
    holders = grown.starts.searchsorted(starts, "right") - 1
    return _VoxelPieces(runs, owners[holders], count), _VoxelPieces(grown, owners, count)


def _dilated(runs: Runs) -> Runs:
    lines = np.array(list(product((-1, 0, 1), repeat=2)))
    steps = runs.shape[0] * (lines @ (1, runs.shape[1]))[:, np.newaxis]
    slack = ~lines.all(axis=1, keepdims=True)  # A voxel that shares only a corner is not added.
    # Sorted apart, starts and stops still bound the same union: it has a gap only where the next
    # start lies beyond as many stops as there were starts.
    starts = np.sort(runs.starts + (steps - slack), axis=None)
    stops = np.sort(runs.stops + (steps + slack), axis=None)
    gaps = starts[1:] > stops[:-1]
    return replace(runs, starts=starts[np.append(True, gaps)], stops=stops[np.append(gaps, True)])
