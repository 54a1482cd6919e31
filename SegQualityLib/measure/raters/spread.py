"""How far apart several raters' boundaries lie, at each point of their consensus."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.mask import Mask
from ...geometry.segmentation import Segmentation
from ...geometry.shape import Shape, transformed
from ...geometry.surface import Surface
from ...runtime.threads import Workers
from ..distances.nearest import signed_distances_mm


@dataclass(frozen=True, eq=False)
class Spread:
    surface: Surface
    """The consensus, in RAS."""
    spread_mm: np.ndarray
    """At each vertex, the standard deviation of the signed distances to the raters' surfaces. For
    2D images it is NaN off the outline."""

    @property
    def greatest_mm(self) -> float:
        return float(np.nanmax(self.spread_mm))

    @property
    def greatest_ras(self) -> tuple[float, ...]:
        """Where the raters differ most."""
        return tuple(self.surface.vertices[np.nanargmax(self.spread_mm)].tolist())


def spread_of(
    shared: Segmentation, consensus: Mask, shapes: Sequence[Shape], workers: Workers
) -> Spread:
    """The spread of at least two shapes, on the one of `shared`'s segments that they voted on."""
    surface = consensus.surface()
    points, chosen = surface.vertices, np.ones(len(surface.vertices), bool)
    if shared.planar and shared.grid:
        chosen = np.abs(transformed(points, shared.grid.inverse)[:, 2]) < 0.25
        distances = workers.map(lambda s: _in_plane(points[chosen], s, shared, workers), shapes)
    else:
        distances = workers.map(lambda s: signed_distances_mm(points, s, workers), shapes)
    spread_mm = np.full(len(chosen), np.nan)
    spread_mm[chosen] = np.std(distances, axis=0, ddof=1)
    return Spread(surface, spread_mm)


def _in_plane(
    points_ras: np.ndarray, shape: Shape, image: Segmentation, workers: Workers
) -> np.ndarray:
    """The signed distances to a shape's contour in the plane of a 2D image."""
    from ...geometry.planar.cutting import cutter_of  # 3D runs need none of the 2D kernels.
    from ...geometry.planar.planes import planes_for
    from ...kernels.planar.trees import distances_to

    planes = planes_for(image, [shape], None, None, None)
    contour = cutter_of(shape, planes, None, isinstance(shape, Mask))(0).contour
    assert contour is not None
    distances = distances_to(contour, planes.flattened(points_ras))
    return np.where(np.asarray(shape.contains(points_ras, workers)), -distances, distances)
