"""The distances from one boundary to the other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ...kernels.mesh.farthest import farthest
from ...kernels.mesh.sampling import sample, sample_count, weigh
from ...kernels.mesh.sides import grouped
from ...kernels.mesh.tree import longest_edge
from ...kernels.reductions import first_of_largest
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
_BLOCK = 2**15
"""The triangles, or the samples, of one task."""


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
    mesh = source.tree.vertices, source.tree.triangles
    spacing = min(source.sample_mm, sample_mm or math.inf)
    blocks = [source.apart[at : at + _BLOCK] for at in range(0, len(source.apart) or 1, _BLOCK)]
    whole = longest_edge(source.tree) <= spacing
    counts = [len(b) if whole else sample_count(*mesh, b, spacing, MAX_SAMPLES) for b in blocks]
    if sum(counts) > MAX_SAMPLES:
        raise InputError(
            f"Sampling every {spacing:g} mm needs more than {MAX_SAMPLES:,} points. "
            "Raise sample_mm."
        )
    starts, (distances, weights) = [0, *accumulate(counts)], np.empty((2, sum(counts)))

    def measure(block: int) -> tuple[np.ndarray, ...]:
        """Fill in a block's samples. Returns the columns for `_worst` and what `grouped` gives."""
        made = sample(*mesh, blocks[block], spacing, counts[block])
        found = nearest_triangles(target.tree, made.points, workers)
        span, near_top = slice(*starts[block : block + 2]), np.empty(counts[block], np.int64)
        own = distances[span], weights[span]
        count = weigh(made, found.distances, source.weights, margin_mm, *own, near_top)
        columns = made.points, made.owners, found.triangles, found.distances, made.reaches
        suspects = [column.take(near_top[:count], axis=0) for column in columns]
        if target.closed_mesh:
            return *suspects, *grouped(made.points, *own)
        return *suspects, made.points, np.multiply(*own)

    parts = zip(*workers.map(measure, range(len(blocks))), strict=True)
    *suspects, points, moments = (np.concatenate(p) if p[1:] else p[0] for p in parts)
    worst = _worst(source, target, suspects, len(distances), tolerance, workers)
    inside = target.contains(points)
    outward = math.nan if inside is None else float(np.where(inside, -moments, moments).sum())
    samples = Samples(distances, weights, source.coincident)
    return Directed.of(samples, outward, worst.tolist(), margin_mm)


def _worst(
    source: Boundary,
    target: Boundary,
    suspects: Sequence[np.ndarray],
    count: int,
    tolerance: float,
    workers: Workers,
) -> np.ndarray:
    """The point of `source` that is farthest from `target`, followed by its distance.

    `suspects` has the points, of `count` samples, that may lie near it; then what `farthest` takes.
    """
    points, _, _, distances, _ = suspects
    if not len(distances):
        return np.zeros(4)
    top = first_of_largest(distances)
    worst = np.append(points[top], distances[top])

    def among(start: int, stop: int) -> np.ndarray:
        some = tuple(column[start:stop] for column in suspects[1:])
        return farthest(target.tree, target.closed_mesh, source.tree, some, worst, tolerance)

    # A sample stands for more work where the target is finer than the samples.
    size = 256 + int(_BLOCK * min(1, count / len(target.weights)) ** 2)
    if len(distances) > size:  # The likeliest triangle first spares every task work.
        worst = among(top, top + 1)
    found = workers.map_spans(among, len(distances), size)
    return found[first_of_largest(np.array([at[3] for at in found])) if len(found) > 1 else 0]
