"""How far apart several raters' boundaries lie, at each point of their consensus."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.grid import Grid
from ...geometry.mask import Mask
from ...geometry.shape import Shape, transformed
from ...geometry.surface import Surface
from ...runtime.threads import Workers
from ..distances.nearest import signed_distances_mm

_STRETCH = 20
"""A 2D image is made this many times as thick as it is wide, so that only its outline is near."""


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
    consensus: Mask, shapes: Sequence[Shape], plane: Grid | None, workers: Workers
) -> Spread:
    """The spread of at least two shapes. `plane` is the grid of 2D images."""
    surface = consensus.surface()
    points, chosen = surface.vertices, np.ones(len(surface.vertices), bool)
    if plane is not None:
        chosen = np.abs(transformed(points, plane.inverse)[:, 2]) < 0.25
        width = np.ptp([shape.bounds() for shape in shapes], axis=(0, 1)).max()
        scales = np.diag([1, 1, _STRETCH * width / plane.spacing_mm[2], 1])
        shapes = [shape.moved(plane.affine @ scales @ plane.inverse) for shape in shapes]
        points = points[chosen]
    distances = workers.map(lambda shape: signed_distances_mm(points, shape, workers), shapes)
    spread_mm = np.full(len(chosen), np.nan)
    spread_mm[chosen] = np.std(distances, axis=0, ddof=1)
    return Spread(surface, spread_mm)
