"""The distances from one boundary to the other."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..exceptions import InputError
from ..kernels.farthest import farthest
from ..kernels.reductions import weigh
from ..kernels.sampling import SamplePoints, link_sides, sample
from ..shapes.distances import nearest_triangles
from ..workers import Workers
from .boundary import Boundary
from .samples import Samples

ZERO_MM = 1e-4
"""Shorter distances are 0, and ties with a tolerance have this margin."""
HAUSDORFF_ACCURACY_MM = 0.005
_FINE_MM = 0.5
"""For voxels or edges shorter than this, both shrink in proportion."""
MAX_SAMPLES = 100_000_000
_SAMPLES_IN_TASK = 2**15


@dataclass(frozen=True, eq=False)
class Directed:
    samples: Samples
    outward_moment: float
    """As `samples.moment`, but negative where they lie inside the other; NaN if it has none."""
    largest_mm: float
    worst_ras: tuple[float, ...]
    margin_mm: float


def directed(
    source: Boundary, target: Boundary, sample_mm: float | None, workers: Workers
) -> Directed:
    scale = min(1.0, source.detail_mm / _FINE_MM, target.detail_mm / _FINE_MM)
    margin_mm = ZERO_MM * scale
    mesh = source.tree
    spacing = min(source.sample_mm, sample_mm or math.inf)
    points = sample(mesh.vertices, mesh.triangles, source.apart, spacing, MAX_SAMPLES)
    if points is None:
        raise InputError(
            f"Sampling every {spacing:g} mm needs more than {MAX_SAMPLES:,} points. "
            "Raise sample_mm."
        )
    distances, nearest = nearest_triangles(target.tree, points.points, workers)
    worst = _worst(source, target, points, distances, nearest, scale, workers)
    inside = _inside(target, points.points, distances)
    sides, weights = np.zeros(len(distances), bool) if inside is None else inside, points.shares
    outward = weigh(distances, sides, points.owners, source.weights, margin_mm, weights)
    samples = Samples(distances, weights, source.coincident)
    if inside is None:
        outward = math.nan
    if worst[3] < margin_mm:
        return Directed(samples, outward, 0.0, (math.nan,) * 3, margin_mm)
    return Directed(samples, outward, float(worst[3]), tuple(worst[:3]), margin_mm)


def _inside(target: Boundary, points: np.ndarray, distances: np.ndarray) -> np.ndarray | None:
    if not target.closed_mesh:  # Only rays cost enough to be worth sparing.
        return target.contains(points)
    leaders, asked = np.empty((2, len(points)), np.int64)
    asked = asked[: link_sides(points, distances, leaders, asked)]
    inside = target.contains(points.take(asked, axis=0))
    return None if inside is None else inside.take(leaders)


def _worst(
    source: Boundary,
    target: Boundary,
    points: SamplePoints,
    distances: np.ndarray,
    nearest: np.ndarray,
    scale: float,
    workers: Workers,
) -> np.ndarray:
    """The point of `source` that is farthest from `target`, followed by its distance."""
    if not len(distances):
        return np.zeros(4)
    top = int(distances.argmax())
    worst = np.append(points.points[top], distances[top])

    def search(start: int, stop: int) -> np.ndarray:
        span, tolerance = slice(start, stop), HAUSDORFF_ACCURACY_MM * scale
        suspects = points.owners[span], nearest[span], distances[span], points.reaches[span]
        return farthest(target.tree, source.tree, suspects, worst, tolerance)

    if len(distances) > _SAMPLES_IN_TASK:  # The likeliest triangle first spares every task work.
        worst = search(top, top + 1)
    return max(workers.map_spans(search, len(distances), _SAMPLES_IN_TASK), key=lambda at: at[3])
