"""Limits that are made from other limits."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..kernels.mesh import checks as meshes
from .grid import Grid, shifted
from .limit import NUDGE_VOXELS, Limit, box_limit, voxels_at
from .mask import Mask, mask_of
from .mesh.clipping import pressed_into
from .shape import box_corners, transformed
from .solid import Solid

_STRETCH = 1e4
"""A limit that is stretched so much across a slice changes next to nothing within it."""


@dataclass(frozen=True, eq=False)
class Outside(Limit):
    """All of space but a hole."""

    hole: Limit

    @property
    def detail_mm(self) -> float:
        return self.hole.detail_mm

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        return ~self.hole.contains(points_ras)

    def on_grid(self, grid: Grid) -> np.ndarray:
        return ~self.hole.on_grid(grid)

    def follows(self, mask: Mask) -> bool:
        return self.hole.follows(mask)

    def solid(self, bounds: np.ndarray) -> Solid:
        hole = self.hole.solid(bounds)
        if hole is None:
            return _box_round(bounds)
        return _difference([_box_round(np.vstack([bounds, hole.bounds]))], hole)


@dataclass(frozen=True, eq=False)
class Intersection(Limit):
    """What lies in both of two limits."""

    first: Limit
    second: Limit

    @property
    def detail_mm(self) -> float:
        return min(self.first.detail_mm, self.second.detail_mm)

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        return self.first.contains(points_ras) & self.second.contains(points_ras)

    def on_grid(self, grid: Grid) -> np.ndarray:
        return self.first.on_grid(grid) & self.second.on_grid(grid)

    def follows(self, mask: Mask) -> bool:
        return self.first.follows(mask) and self.second.follows(mask)

    def solid(self, bounds: np.ndarray) -> Solid | None:
        """A mesh that winds once round what both hold, and 0 or -1 times round all else."""
        first, second = self.first.solid(bounds), self.second.solid(bounds)
        if first is None or second is None:
            return None
        box = _box_round(bounds)
        return _difference([pressed_into(s, box.bounds) for s in (first, second)], box)


@dataclass(frozen=True, eq=False)
class WholeVoxels(Limit):
    """The voxels of a lattice whose centres lie in another limit."""

    limit: Limit
    affine: np.ndarray

    @property
    def detail_mm(self) -> float:
        return float(np.linalg.norm(self.affine[:3, :3], axis=0).min())

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        centres = voxels_at(points_ras, self.affine) + NUDGE_VOXELS
        return self.limit.contains(transformed(centres, self.affine))

    def follows(self, mask: Mask) -> bool:
        on_lattice = Grid((1, 1, 1), self.affine).offset_of(mask.grid) is not None
        return on_lattice or super().follows(mask)

    def solid(self, bounds: np.ndarray) -> Solid | None:
        grid = covering_grid(self.affine, bounds)
        mask = mask_of(self.limit.on_grid(grid), grid.affine)
        return mask.solid() if mask else None


@dataclass(frozen=True, eq=False)
class Extruded(Limit):
    """A limit's section by the plane k = 0 of a grid, continued along k."""

    limit: Limit
    affine: np.ndarray

    @property
    def detail_mm(self) -> float:
        return self.limit.detail_mm

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        return self.limit.contains(transformed(points_ras, self._scaling(1 / _STRETCH)))

    def on_grid(self, grid: Grid) -> np.ndarray:
        """The grid must have layers that are parallel to the plane."""
        *rates, height = np.linalg.solve(self.affine, grid.affine)[2]
        axis = int(np.abs(rates).argmax())
        across = np.arange(3) == axis
        layer = Grid(
            tuple(np.where(across, 1, grid.shape).tolist()),
            shifted(grid.affine, across * -height / rates[axis]),
        )
        return np.broadcast_to(self.limit.on_grid(layer), grid.shape)

    def follows(self, mask: Mask) -> bool:
        return self.limit.follows(mask) or super().follows(mask)

    def solid(self, bounds: np.ndarray) -> Solid | None:
        solid = self.limit.solid(bounds)
        if solid is None:
            return None
        return _solid_of(transformed(solid.vertices, self._scaling(_STRETCH)), solid.triangles)

    def _scaling(self, factor: float) -> np.ndarray:
        # A face that lies in the plane must end up outside the slice, as it does for `on_grid`.
        affine = shifted(self.affine, NUDGE_VOXELS)
        return affine @ np.diag([1, 1, factor, 1]) @ np.linalg.inv(affine)


def covering_grid(affine: np.ndarray, bounds: np.ndarray) -> Grid:
    """The part of a lattice that holds the bounds, with a voxel to spare all round."""
    corners = voxels_at(box_corners(*bounds), affine)
    low, high = corners.min(axis=0) - 1, corners.max(axis=0) + 2
    return Grid(tuple((high - low).tolist()), shifted(affine, low))


def _box_round(points: np.ndarray) -> Solid:
    low, high = points.min(axis=0), points.max(axis=0)
    room = 0.01 * (high - low).max() or 1.0
    return box_limit(np.array([low - room, high + room])).mask.solid()


def _difference(added: list[Solid], taken: Solid) -> Solid:
    """One mesh whose winding number is the sum of those `added`, less that of `taken`."""
    solids = [*added, replace(taken, triangles=taken.triangles[:, ::-1])]
    starts = np.cumsum([0, *(len(solid.vertices) for solid in solids)]).tolist()
    triangles = [solid.triangles + start for solid, start in zip(solids, starts, strict=False)]
    return _solid_of(np.vstack([solid.vertices for solid in solids]), np.vstack(triangles))


def _solid_of(vertices: np.ndarray, triangles: np.ndarray) -> Solid:
    vertices, triangles = np.ascontiguousarray(vertices), np.ascontiguousarray(triangles)
    survey = meshes.survey(vertices, triangles)
    return Solid(vertices, triangles, float(survey.volumes.sum()), survey.area, survey.bounds)
