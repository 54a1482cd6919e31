"""The distances from one boundary to the other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...kernels.mesh.farthest import farthest
from ...kernels.mesh.sampling import SamplePoints, link_sides, sample
from ...kernels.reductions import first_of_largest, signed_moment, weigh
from ...runtime.exceptions import InputError
from ...runtime.threads import Workers
from .boundary import Boundary
from .nearest import nearest_triangles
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
    """As `samples.moment`, but with the samples inside the other boundary counting as negative;
    NaN if that has no inside."""
    largest_mm: float
    worst_ras: tuple[float, ...]
    margin_mm: float

    @classmethod
    def of(
        cls, samples: Samples, outward_moment: float, worst: Sequence[float], margin_mm: float
    ) -> Directed:
        """`worst` is the farthest point, followed by its distance."""
        *place, largest_mm = worst if worst[3] >= margin_mm else (*[math.nan] * 3, 0.0)
        return cls(samples, outward_moment, largest_mm, tuple(place), margin_mm)


def accuracies_mm(detail_mm: float) -> tuple[float, float]:
    """What counts as 0, and the Hausdorff distance's accuracy, for voxels or edges of that size."""
    scale = min(1.0, detail_mm / _FINE_MM)
    return ZERO_MM * scale, HAUSDORFF_ACCURACY_MM * scale


def both_ways(
    first: Boundary, second: Boundary, sample_mm: float | None, workers: Workers
) -> list[Directed]:
    ways = (first, second), (second, first)
    return workers.map(lambda way: _directed(*way, sample_mm, workers), ways)


def _directed(
    source: Boundary, target: Boundary, sample_mm: float | None, workers: Workers
) -> Directed:
    margin_mm, tolerance = accuracies_mm(min(source.detail_mm, target.detail_mm))
    mesh = source.tree
    spacing = min(source.sample_mm, sample_mm or math.inf)
    points = sample(mesh.vertices, mesh.triangles, source.apart, spacing, MAX_SAMPLES)
    if points is None:
        raise InputError(
            f"Sampling every {spacing:g} mm needs more than {MAX_SAMPLES:,} points. "
            "Raise sample_mm."
        )
    distances, nearest = nearest_triangles(target.tree, points.points, workers)
    worst = _worst(source, target, points, distances, nearest, tolerance, workers)
    weigh(distances, points.owners, source.weights, margin_mm, points.shares)
    inside = _inside(target, points.points, distances)
    outward = math.nan if inside is None else signed_moment(distances, points.shares, inside)
    samples = Samples(distances, points.shares, source.coincident)
    return Directed.of(samples, outward, worst.tolist(), margin_mm)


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
    tolerance: float,
    workers: Workers,
) -> np.ndarray:
    """The point of `source` that is farthest from `target`, followed by its distance."""
    if not len(distances):
        return np.zeros(4)
    top = first_of_largest(distances)
    worst = np.append(points.points[top], distances[top])

    def among(start: int, stop: int) -> np.ndarray:
        span = slice(start, stop)
        suspects = points.owners[span], nearest[span], distances[span], points.reaches[span]
        return farthest(target.tree, source.tree, suspects, worst, tolerance)

    # A sample stands for more work where the target is finer than the samples.
    size = 256 + int(_SAMPLES_IN_TASK * min(1, len(distances) / len(target.weights)) ** 2)
    if len(distances) > size:  # The likeliest triangle first spares every task work.
        worst = among(top, top + 1)
    found = workers.map_spans(among, len(distances), size)
    return found[first_of_largest(np.array([at[3] for at in found])) if len(found) > 1 else 0]
