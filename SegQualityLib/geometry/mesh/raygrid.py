"""A grid of parallel rays through a box, and what it tells of closed meshes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from ...kernels.rays import crossings
from ...kernels.rays import volumes as rays
from ...kernels.rays.windings import windings
from ...runtime.threads import Workers
from ..shape import box_corners

MAX_RAYS_ACROSS = 2**20
FEW_TRIANGLES = 20_000
"""A pass over no more takes less time than waking a thread."""
_RAYS_IN_BAND = 2**14
"""Few enough that a band's crossings stay in the processor's cache."""
_MOST_TASKS, _LEAST_WORK = 32, 40_000
"""Fixed, so that sums are added in the same order however many threads there are. Work is in
triangles, or in eight rays."""
_FEW_TASKS = 3
"""Starting threads costs more than sharing so few saves."""


def _oblique_axes() -> np.ndarray:
    """Right-handed axes, none of them near a face or a diagonal of a voxel."""
    along = np.array([0.5377, 0.3123, 0.7832])
    across = np.cross([0.2113, 0.8941, -0.3948], along)
    axes = np.array([across, np.cross(along, across), along])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


_OBLIQUE = _oblique_axes()
RAY = _OBLIQUE[2]


class Mesh(Protocol):
    @property
    def vertices(self) -> np.ndarray: ...
    @property
    def triangles(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class RayGrid:
    frame: np.ndarray
    """4 x 4 and right-handed, from RAS to column and row, both positive, and depth, 0 to 1."""
    columns: int
    rows: int

    @classmethod
    def over(cls, bounds: np.ndarray, axes: np.ndarray, pitch_mm: Sequence[float]) -> RayGrid:
        """Rays along the third of `axes`, the first lying half a pitch inside the bounds."""
        corners = box_corners(*bounds) @ axes.T
        low = corners.min(axis=0)
        size = corners.max(axis=0) - low
        units = np.array([*pitch_mm, 2 * size[2] or 1.0])
        frame = np.eye(4)
        frame[:3, :3] = axes / units[:, None]
        frame[:3, 3] = (0.5, 0.5, 0.25) - low / units
        return cls(frame, int(size[0] / units[0]) + 3, int(size[1] / units[1]) + 3)

    @classmethod
    def oblique(cls, bounds: np.ndarray, pitch_mm: float) -> RayGrid:
        pitch_mm = max(pitch_mm, finest_pitch_mm(bounds))
        return cls.over(bounds, _OBLIQUE, (pitch_mm, pitch_mm))

    @classmethod
    def along_z(cls, bounds: np.ndarray, cells: int) -> RayGrid:
        """The paper's grid: one ray through the middle of each of N x N cells."""
        return cls.over(bounds, np.eye(3), [size / cells or 1 for size in np.ptp(bounds, 0)[:2]])

    @property
    def unit_mm3(self) -> float:
        """The volume that one ray stands for over the whole depth."""
        return float(1 / np.linalg.det(self.frame))

    def sweep(
        self, solids: Sequence[Mesh], workers: Workers, keep_intervals: bool = False
    ) -> rays.Sweep:
        """The sums of `rays.sweep` in mm³, over the whole grid."""
        band_shift = max(2, min(_RAYS_IN_BAND // self.columns, self.rows // 8).bit_length() - 1)
        shift = crossings.LATTICE_BITS - max(self.columns, self.rows).bit_length()
        shift = min(shift, crossings.MOST_SHIFT)
        bands = (self.rows >> band_shift) + 1
        large = sum(len(solid.triangles) for solid in solids) > FEW_TRIANGLES
        seen = workers.only_if(large).map(
            lambda solid: crossings.banded(
                solid.vertices, solid.triangles, self.frame, shift, band_shift, bands
            ),
            solids,
        )
        work = sum(solid.starts for solid in seen) + np.arange(bands + 1)
        tasks = min(_MOST_TASKS, 1 + (work[-1] + self.rows * self.columns // 8) // _LEAST_WORK)
        tasks += large and tasks % 2  # So that two threads end together.
        cuts = np.unique(np.searchsorted(work, np.linspace(0, work[-1], tasks + 1)))
        parts = workers.only_if(large or tasks > _FEW_TASKS).map(
            lambda span: rays.sweep(
                tuple(seen), range(*span), shift, band_shift, self.columns, keep_intervals
            ),
            pairwise(cuts.tolist()),
        )
        subgrids, covariance, intervals = zip(*parts, strict=True)
        unit = self.unit_mm3
        return rays.Sweep(
            np.sum(subgrids, axis=0) * unit,
            np.sum(covariance, axis=0) * unit**2,
            np.concatenate(intervals),
        )


def finest_pitch_mm(bounds: np.ndarray) -> float:
    return float((bounds[1] - bounds[0]).sum()) / MAX_RAYS_ACROSS or 1.0


def winding_numbers(
    mesh: Mesh,
    bounds: np.ndarray,
    points_ras: np.ndarray,
    ranks: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """How often a closed mesh winds round each point: 1 inside, 0 outside.

    `ranks` has each vertex's shell, and the ranks of the shells and of the points. With it, a point
    counts only the triangles ranked before it, by their shell's rank plus their own number, that
    its ray meets along `RAY`.
    """
    points = np.require(points_ras, float, ["C", "A", "W"])
    # A bin for each point, or for a few triangles if those are more, up to a few million.
    across = min(2048.0, math.sqrt(max(1, len(points), len(mesh.triangles) / 8)))
    grid = RayGrid.oblique(bounds, math.dist(*bounds.tolist()) / across / 1.5)
    own = ranks or (
        np.zeros(len(mesh.vertices), np.uint32),
        np.zeros(1, np.int64),
        np.full(len(points), len(mesh.triangles), np.int64),
    )
    seen = mesh.vertices, mesh.triangles
    return windings(seen, bounds, points, own, grid.frame, grid.rows, grid.columns)
