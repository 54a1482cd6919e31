"""What other tools mean by a surface distance: which points, with which weights, reduced how.

Checked against MedPy 0.5, MONAI 1.6, DeepMind's surface-distance 0.1 and Plastimatch 1.9.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...kernels.lattice.tables import SURFACE, Pattern, areas_by_key, point_pattern
from .samples import Samples


@dataclass(frozen=True)
class Convention:
    percentile: Callable[[Sequence[Samples], float], float]
    pattern: Pattern = SURFACE
    keys: Callable[[np.ndarray, np.ndarray | None], np.ndarray] | None = None
    """From cases, and which of their corners are known, to keys of points that stand for voxels.
    By default the keys are the cases, and stand for cells."""


def _larger_weighted(sides: Sequence[Samples], percent: float) -> float:
    return max(side.percentile(percent) for side in sides)


def _larger_interpolated(sides: Sequence[Samples], percent: float) -> float:
    return max(_pooled_interpolated([side], percent) for side in sides)


def _pooled_interpolated(sides: Sequence[Samples], percent: float) -> float:
    return float(np.percentile(_of_each_point(sides), percent))


def _mean_of_ranked(sides: Sequence[Samples], percent: float) -> float:
    """Plastimatch rounds each direction's rank down, in single precision."""
    found = []
    for distances in (_of_each_point([side]) for side in sides):
        rank = max(int(np.float32(percent / 100) * np.float32(len(distances))) - 1, 0)
        found.append(np.partition(distances, rank)[rank])
    return float(np.mean(found))


def _of_each_point(sides: Sequence[Samples]) -> np.ndarray:
    every = [np.zeros(round(side.coincident)) for side in sides]
    every += [side.distances_mm.repeat(side.weights.round().astype(int)) for side in sides]
    return np.concatenate(every)


_NEXT_VOXELS = 0b10110
"""The corners of a cell that follow its lowest along i, j and k."""


def boundary_voxels(cases: np.ndarray, known: np.ndarray | None) -> np.ndarray:
    """1 for a voxel that has a face neighbour outside, 255 for the others inside, and else 0."""
    inside = cases if known is None else cases & known
    outside = ~cases if known is None else ~cases & known
    exposed = (outside & _NEXT_VOXELS != 0).view(np.uint8)
    exposed[1:] |= outside[:-1]
    exposed[:, 1:] |= outside[:, :-1]
    exposed[:, :, 1:] |= outside[:, :, :-1]
    return np.where(inside & exposed & 1, np.uint8(1), (cases & 1) * np.uint8(255))


def _surfel_areas(axes: np.ndarray) -> np.ndarray:
    """The area of marching cubes round a cell's corners inside or outside, whichever are fewer."""
    fewer = [case if case.bit_count() <= 4 else 255 - case for case in range(256)]
    return areas_by_key(np.diag(np.linalg.norm(axes, axis=0))).sum(axis=1)[fewer]


_VOXEL_CENTRES = point_pattern(0.0, lambda axes: np.ones(256))
CONVENTIONS = {
    "surface": Convention(_larger_weighted),
    "medpy": Convention(_pooled_interpolated, _VOXEL_CENTRES, boundary_voxels),
    "monai": Convention(_larger_interpolated, _VOXEL_CENTRES, boundary_voxels),
    "slicerrt": Convention(_mean_of_ranked, _VOXEL_CENTRES, boundary_voxels),
    "deepmind": Convention(_larger_weighted, point_pattern(0.5, _surfel_areas)),
}
