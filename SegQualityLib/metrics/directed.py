"""The distances from one boundary to the other."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..exceptions import InputError
from ..kernels.farthest import farthest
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
_SUSPECTS_IN_TASK = 2**13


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
    distances[distances < margin_mm] = 0
    weights = points.shares * source.weights.take(points.owners)
    inside = _inside(target, points.points, distances)
    moments = distances * weights
    outward = math.nan if inside is None else moments.sum() - 2 * np.einsum("i,i", moments, inside)
    coincident = (
        source.weights.sum() - weights.sum() if len(source.apart) < len(source.weights) else 0
    )
    samples = Samples(distances, weights, max(0.0, coincident))
    if worst[3] < margin_mm:
        return Directed(samples, float(outward), 0.0, (math.nan,) * 3, margin_mm)
    return Directed(samples, float(outward), float(worst[3]), tuple(worst[:3]), margin_mm)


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
    top = distances.argmax()
    worst = np.append(points.points[top], distances[top])

    def search(chosen: np.ndarray) -> np.ndarray:
        suspects, hints = points.owners[chosen], nearest[chosen]
        tolerance = HAUSDORFF_ACCURACY_MM * scale
        return farthest(target.tree, source.tree, suspects, hints, worst, tolerance)

    if points.reaches[top] > 0:  # The likeliest triangle first, which rules out most others.
        worst = search(np.array([top]))
    chosen = np.flatnonzero(distances + points.reaches > worst[3])
    chosen = chosen[np.diff(points.owners[chosen], prepend=-1) != 0]
    found = workers.map_spans(lambda i, j: search(chosen[i:j]), len(chosen), _SUSPECTS_IN_TASK)
    return max([worst, *found], key=lambda point: point[3])
