"""The part of space to which a comparison is limited."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..workers import Workers
from .grid import Grid, shifted
from .mask import Mask, mask_of
from .shape import box_corners, transformed
from .solid import Solid
from .surface import Surface

_CUT_PRECISION = 1 / 256
"""Of a surface's size: the largest piece that is kept or dropped whole, before refinement."""
_REFINEMENTS = 8
_SKIN_MM = 1e-3
"""A face this close to the region's boundary lies on it, and is the cut's own."""


class Region(ABC):
    @abstractmethod
    def contains(self, points_ras: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def solid(self, bounds: np.ndarray) -> Solid | None:
        """A solid that agrees with the region inside the bounds; None if nothing is there."""

    def on_grid(self, grid: Grid) -> np.ndarray:
        """Which voxels' centres lie inside, indexed [i, j, k]."""
        inside = np.empty(grid.shape, bool, order="F")
        step = max(1, 2**21 // (grid.shape[0] * grid.shape[1]))
        for k in range(0, grid.shape[2], step):
            slab = inside[:, :, k : k + step]
            indices = np.indices(slab.shape).reshape(3, -1).T + np.array([0, 0, k])
            slab[...] = self.contains(transformed(indices, grid.affine)).reshape(slab.shape)
        return inside

    def clipped(self, surface: Surface) -> Surface:
        """The part of `surface` inside, left open, without faces that lie on the boundary."""
        pieces = surface.vertices[surface.triangles]
        size = float(np.ptp(surface.bounds(), axis=0).max()) * _CUT_PRECISION
        kept = []
        while len(pieces):
            normals = np.cross(pieces[:, 1] - pieces[:, 0], pieces[:, 2] - pieces[:, 0])
            normals *= _SKIN_MM / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
            middles = pieces.mean(axis=1)
            inside = self.contains(middles + normals) & self.contains(middles - normals)
            corners = self.contains(pieces.reshape(-1, 3)).reshape(-1, 3)
            edges = np.linalg.norm(pieces - np.roll(pieces, -1, axis=1), axis=2)
            mixed = corners.any(axis=1) != corners.all(axis=1)
            limit = np.where(mixed, size / 2 ** (_REFINEMENTS / 2), 4 * size)
            split = edges.max(axis=1) > limit
            kept.append(pieces[inside & ~split])
            pieces = _halved(pieces[split], edges[split].argmax(axis=1))
        vertices = np.concatenate(kept).reshape(-1, 3)
        return Surface(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _halved(pieces: np.ndarray, longest: np.ndarray) -> np.ndarray:
    turns = (longest[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(pieces, turns[:, :, None], axis=1).transpose(1, 0, 2)
    return np.concatenate([np.stack(h, axis=1) for h in ((a, (a + b) / 2, c), ((a + b) / 2, b, c))])


@dataclass(frozen=True, eq=False)
class MeshRegion(Region):
    inside: Solid

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        return self.inside.contains(points_ras, Workers())

    def solid(self, bounds: np.ndarray) -> Solid:
        return self.inside


@dataclass(frozen=True, eq=False)
class MaskRegion(Region):
    mask: Mask

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        indices = _voxels_at(points_ras, self.mask.affine)
        inside = ((indices >= 0) & (indices < self.mask.labels.shape)).all(axis=1)
        inside[inside] = self.mask.labels[tuple(indices[inside].T)] == self.mask.code
        return inside

    def on_grid(self, grid: Grid) -> np.ndarray:
        offset = grid.offset_of(self.mask.grid)
        if offset is None:
            return super().on_grid(grid)
        return self.mask.in_box(-offset, grid.shape)

    def solid(self, bounds: np.ndarray) -> Solid:
        return self._solid

    @cached_property
    def _solid(self) -> Solid:
        return self.mask.solid()


@dataclass(frozen=True, eq=False)
class SlabRegion(Region):
    """Some slices k of a grid, without end in their own plane."""

    affine: np.ndarray
    slices: np.ndarray

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        return np.isin(_voxels_at(points_ras, self.affine)[:, 2], self.slices)

    def solid(self, bounds: np.ndarray) -> Solid | None:
        corners = _voxels_at(box_corners(*bounds), self.affine)
        low, high = corners.min(axis=0) - 1, corners.max(axis=0) + 1
        # One voxel, as wide as the bounds, for each slice.
        affine = shifted(self.affine, np.array([*(low + high)[:2] / 2, low[2]]))
        affine[:3, :2] *= (high - low)[:2]
        stack = mask_of(np.isin(np.arange(low[2], high[2] + 1), self.slices)[None, None], affine)
        return None if stack is None else stack.solid()


def _voxels_at(points_ras: np.ndarray, affine: np.ndarray) -> np.ndarray:
    return np.floor(transformed(points_ras, np.linalg.inv(affine)) + 0.5).astype(np.int64)
