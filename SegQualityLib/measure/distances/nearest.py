"""Distances from points to a surface."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...geometry.mask import MARGIN, Mask
from ...geometry.shape import Shape
from ...geometry.surface import Surface
from ...kernels.lattice import blocks
from ...kernels.lattice.points import look_up, search_points
from ...kernels.lattice.sweep import WORK
from ...kernels.lattice.tables import SURFACE_FROM_POINTS, tables_for
from ...kernels.mesh import nearest, tree
from ...runtime.threads import Workers

_SPAN = 2**15
"""Points in one task. Fixed, so that packets are the same however many threads there are."""


def nearest_triangles(
    target: tree.BoxTree, points_ras: np.ndarray, workers: Workers
) -> nearest.Nearest:
    """The distance and the triangle for each point. Neighbours should follow each other."""
    found = nearest.room_for(len(points_ras))
    workers.map_spans(
        lambda start, stop: nearest.find(target, points_ras, start, stop, found, nearest.scratch()),
        len(points_ras),
        _SPAN,
    )
    return found


def as_triangles(points_ras: np.ndarray) -> Surface:
    """Points as triangles of no size, for what takes a surface."""
    indices = np.arange(len(points_ras), dtype=np.int32)
    return Surface(points_ras, indices.repeat(3).reshape(-1, 3))


def distances_mm(points_ras: np.ndarray, shape: Shape, workers: Workers) -> np.ndarray:
    """The distance to `shape.surface()` of (n, 3) points in any order."""
    if isinstance(shape, Mask):
        return _to_mask(points_ras, shape, workers)
    return _by_search(points_ras, shape.surface(), workers)


def signed_distances_mm(points_ras: np.ndarray, shape: Shape, workers: Workers) -> np.ndarray:
    """Negative inside `shape.surface()`; never negative where the shape has no inside."""
    distances = distances_mm(points_ras, shape, workers)
    apart = np.flatnonzero(distances)
    inside = shape.contains(points_ras.take(apart, axis=0), workers)
    if inside is not None:
        distances[apart.compress(inside)] *= -1
    return distances


def _to_mask(points_ras: np.ndarray, mask: Mask, workers: Workers) -> np.ndarray:
    """What the table lacks is searched for."""
    tables = tables_for(mask.grid.axes, SURFACE_FROM_POINTS)
    target, to_cells = (tables, blocks.index(mask.stored_cells(), tables)), mask.grid.inverse.copy()
    to_cells[:3, 3] += MARGIN

    def measured(kernel: Callable[..., None], points: np.ndarray) -> np.ndarray:
        found = np.empty(len(points))
        workers.map_spans(
            lambda a, b: kernel(*target, to_cells, points[a:b], found[a:b], np.empty(1, WORK)),
            len(points),
            _SPAN,
        )
        return found

    distances = measured(look_up, np.require(points_ras, float, ["C", "A", "W"]))
    if len(far := np.flatnonzero(distances < 0)):
        far = far[_along_curve(points_ras[far])]
        distances[far] = measured(search_points, points_ras[far].astype(float, order="C"))
    return distances


def _along_curve(points_ras: np.ndarray) -> np.ndarray:
    """An order in which neighbours follow each other."""
    cloud = as_triangles(points_ras)
    keys, index_bits = tree.curve_keys(cloud.vertices, cloud.triangles, cloud.bounds())
    return keys & (1 << index_bits) - 1


def _by_search(points_ras: np.ndarray, surface: Surface, workers: Workers) -> np.ndarray:
    order = _along_curve(points_ras)
    target = tree.build(surface.vertices, surface.triangles, surface.bounds())[0]
    distances, points = np.empty(len(order)), points_ras[order].astype(float, order="C")
    distances[order] = nearest_triangles(target, points, workers)[0]
    return distances
