"""The part of space to which a comparison is limited."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..runtime.lazy import once
from ..runtime.threads import Workers
from .grid import LATTICE_TOLERANCE_VOXELS, Grid, shifted
from .mask import Mask, mask_of
from .mesh.clipping import bisected, cut, halved_until, in_strips
from .shape import Shape, box_corners, transformed
from .solid import Solid
from .surface import Surface

_FEWEST_PIECES, _MOST_PIECES = 16, 1024
"""Across a surface that is cut: its pieces are as small as the limit's detail, within these."""
_BISECTIONS = 24
NUDGE_VOXELS = np.array([1.0e-4, 1.3e-4, 1.7e-4])
_SKIN_STEPS = 1e-3 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
"""A face from which one of these steps, in mm, leaves the limit is the cut's own."""


class Limit(ABC):
    @property
    @abstractmethod
    def detail_mm(self) -> float:
        """The size of its smallest features."""

    @abstractmethod
    def contains(self, points_ras: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def solid(self, bounds: np.ndarray) -> Solid | None:
        """A solid that agrees with the limit inside the bounds; None if nothing is there."""

    def on_grid(self, grid: Grid) -> np.ndarray:
        """Which voxels' centres lie inside, indexed [i, j, k]."""
        inside = np.empty(grid.shape, bool, order="F")
        # Rounding must not decide centres that lie on the boundary.
        affine = shifted(grid.affine, NUDGE_VOXELS)
        step = max(1, 2**21 // (grid.shape[0] * grid.shape[1]))
        for k in range(0, grid.shape[2], step):
            slab = inside[:, :, k : k + step]
            indices = np.indices(slab.shape).reshape(3, -1).T + np.array([0, 0, k])
            slab[...] = self.contains(transformed(indices, affine)).reshape(slab.shape)
        return inside

    def follows(self, mask: Mask) -> bool:
        """Whether each voxel in and next to the mask's box lies wholly inside or wholly outside."""
        grid = mask.padded_grid
        solid = self.solid(grid.bounds())
        if solid is None:
            return True
        places, slack = transformed(solid.vertices, grid.inverse) + 0.5, LATTICE_TOLERANCE_VOXELS
        beyond = np.hstack([places <= slack, places >= np.subtract(grid.shape, slack)])
        sides = np.packbits(beyond, axis=1).ravel()[solid.triangles]
        corners = places[solid.triangles[(sides[:, 0] & sides[:, 1] & sides[:, 2]) == 0]]
        on_faces = (np.abs(corners - np.rint(corners[:, :1])) <= slack).all(axis=1)
        return bool(on_faces.any(axis=1).all())

    def surrounds(self, points_ras: np.ndarray) -> np.ndarray:
        """Which points lie inside, and not on the boundary."""
        return np.all([self.contains(points_ras + step) for step in _SKIN_STEPS], axis=0)

    def clipped(self, surface: Surface) -> Surface:
        """The part of `surface` inside, left open, without faces that lie on the boundary."""
        size = float(np.ptp(surface.bounds(), axis=0).max())
        longest_mm = np.clip(self.detail_mm, size / _MOST_PIECES, size / _FEWEST_PIECES)
        pieces = surface.vertices[surface.triangles]
        if surface.voxel_mm is None:  # Voxels make no slivers.
            pieces = np.vstack(in_strips(pieces, longest_mm))
        pieces = halved_until(pieces, longest_mm)
        inside = self.contains(pieces.reshape(-1, 3)).reshape(-1, 3)
        mixed = inside.any(axis=1) != inside.all(axis=1)
        parts, kept = cut(
            pieces[mixed], inside[mixed], partial(bisected, self.contains, _BISECTIONS)
        )
        pieces = np.concatenate([pieces[inside.all(axis=1)], parts[kept]])
        return Surface.of_pieces(pieces[self.surrounds(np.einsum("nci->ni", pieces) / 3)])


@dataclass(frozen=True, eq=False)
class MeshLimit(Limit):
    inside: Solid

    @property
    def detail_mm(self) -> float:
        return math.sqrt(self.inside.area_mm2 / len(self.inside.triangles))

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        return self.inside.contains(points_ras, Workers())

    def solid(self, bounds: np.ndarray) -> Solid:
        return self.inside


@dataclass(frozen=True, eq=False)
class MaskLimit(Limit):
    mask: Mask

    @property
    def detail_mm(self) -> float:
        return float(self.mask.grid.spacing_mm.min())

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        indices = voxels_at(points_ras, self.mask.affine)
        inside = np.asarray(((indices >= 0) & (indices < self.mask.labels.shape)).all(axis=1))
        inside[inside] = self.mask.labels[tuple(indices[inside].T)] == self.mask.code
        return inside

    def on_grid(self, grid: Grid) -> np.ndarray:
        offset = grid.offset_of(self.mask.grid)
        if offset is not None:
            return self.mask.in_box(-offset, grid.shape)
        i, j, k = (_layers_at(grid, self.mask.affine, axis) for axis in range(3))
        if i is None or j is None or k is None:
            return super().on_grid(grid)
        held = [at.clip(0, n - 1) for at, n in zip((i, j, k), self.mask.labels.shape, strict=True)]
        inside = self.mask.labels[tuple(held)] == self.mask.code
        return inside & (held[0] == i) & (held[1] == j) & (held[2] == k)

    def follows(self, mask: Mask) -> bool:
        return mask.grid.offset_of(self.mask.grid) is not None or super().follows(mask)

    def solid(self, bounds: np.ndarray) -> Solid:
        return self._solid

    @once
    def _solid(self) -> Solid:
        return self.mask.solid()


@dataclass(frozen=True, eq=False)
class SlabLimit(Limit):
    """Some slices k of a grid, without end in their own plane."""

    affine: np.ndarray
    slices: np.ndarray

    @property
    def detail_mm(self) -> float:
        return float(np.linalg.norm(self.affine[:3, 2]))

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        return np.isin(voxels_at(points_ras, self.affine)[:, 2], self.slices)

    def on_grid(self, grid: Grid) -> np.ndarray:
        layers = _layers_at(grid, self.affine, 2)
        if layers is None:
            return super().on_grid(grid)
        return np.broadcast_to(np.isin(layers, self.slices), grid.shape)

    def solid(self, bounds: np.ndarray) -> Solid | None:
        corners = voxels_at(box_corners(*bounds), self.affine)
        low, high = corners.min(axis=0) - 1, corners.max(axis=0) + 1
        # One voxel, as wide as the bounds, for each slice.
        affine = shifted(self.affine, np.array([*(low + high)[:2] / 2, low[2]]))
        affine[:3, :2] *= (high - low)[:2]
        stack = mask_of(np.isin(np.arange(low[2], high[2] + 1), self.slices)[None, None], affine)
        return None if stack is None else stack.solid()


def _layers_at(grid: Grid, affine: np.ndarray, axis: int) -> np.ndarray | None:
    """A lattice's index along `axis` at a grid's centres, to broadcast; None if it is oblique."""
    *rates, first = np.linalg.solve(affine, shifted(grid.affine, NUDGE_VOXELS))[axis]
    along = int(np.abs(rates).argmax())
    if np.delete(np.abs(rates) * grid.shape, along).sum() > 1e-9 * abs(rates[along]):
        return None
    layers = np.floor(first + rates[along] * np.arange(grid.shape[along]) + 0.5).astype(np.int64)
    return layers.reshape(np.where(np.arange(3) == along, -1, 1))


def box_limit(corners: np.ndarray) -> MaskLimit:
    """The box between its lowest and highest corner."""
    affine = np.diag([*(corners[1] - corners[0]), 1])
    affine[:3, 3] = corners.mean(axis=0)
    return MaskLimit(Mask(np.ones((1, 1, 1), np.uint8), 1, affine, 1))


def limit_of(shape: Shape) -> Limit | None:
    """The inside of a shape; None if it has none."""
    if isinstance(shape, Mask):
        return MaskLimit(shape)
    solid = shape.solid()
    return None if solid is None else MeshLimit(solid)


def voxels_at(points_ras: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """The indices of the voxels in which the points lie."""
    return np.floor(transformed(points_ras, np.linalg.inv(affine)) + 0.5).astype(np.int64)
