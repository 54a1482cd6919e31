"""The exact volumes of contours on parallel planes: polygons' areas times their slabs' heights."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..geometry.contours import Contours
from ..geometry.planar.rings import Rings
from ..geometry.shape import Shape
from ..kernels.planar.areas import ODD, area_parts
from .volumes import VolumeParts

_ROUNDING = 1e-10
"""Of a length in mm, and of the slope between two inputs' planes."""
_NO_EDGES = np.empty((0, 2), complex)


def stacked_parts(shapes: Sequence[Shape | None]) -> VolumeParts | None:
    """The volume parts, if all shapes are contours whose slabs are parallel."""
    stacks = [shape for shape in shapes if isinstance(shape, Contours) and shape.has_thickness]
    if len(stacks) < sum(shape is not None for shape in shapes):
        return None
    frame, sides = stacks[0].frame, []
    for shape in shapes:
        edges, limits = [], []
        if isinstance(shape, Contours):
            motion = np.linalg.solve(frame, shape.frame)
            if np.abs([motion[2, :2], motion[:2, 2]]).max() > _ROUNDING:
                return None
            for plane in shape.planes[:: 1 if motion[2, 2] > 0 else -1]:
                flat = [ring @ motion[:2, :2].T + motion[:2, 3] for ring in plane.rings]
                rings = Rings.of([ring @ (1, 1j) for ring in flat])
                edges.append(np.column_stack([rings.points, rings.following]))
                limits += sorted(motion[2, 2] * np.array([plane.low, plane.high]) + motion[2, 3])
        sides.append((edges, np.array(limits)))
    volumes = np.zeros(3)
    for low, high in pairwise(np.unique(np.concatenate([limits for _, limits in sides]))):
        if high - low > _ROUNDING:
            first, second = (_edges_at((low + high) / 2, *side) for side in sides)
            volumes += np.multiply(area_parts(first, second, _ROUNDING, ODD), high - low)
    volumes[volumes < _ROUNDING * volumes.sum()] = 0
    return VolumeParts(*(volumes * abs(np.linalg.det(frame))).tolist())


def _edges_at(height: float, edges: Sequence[np.ndarray], limits: np.ndarray) -> np.ndarray:
    """The edges of the slab that holds that height. `limits` has each slab's low and high."""
    slab, inside = divmod(int(limits.searchsorted(height)), 2)
    return edges[slab] if inside else _NO_EDGES
