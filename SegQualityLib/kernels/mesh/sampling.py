"""Points that stand for a surface's area."""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, bare_kernel
from ..lanes import greater, lesser
from ..pointers import put
from ..vectors import AHEAD, between, centroid, corners, prefetch_corners, squared_gap

_TIE = 1 - 1e-8
"""Squared lengths are shortened by this factor, so that rounding does not decide how to cut."""


class SamplePoints(NamedTuple):
    points: np.ndarray
    shares: np.ndarray
    """Of its triangle's area."""
    owners: np.ndarray
    """Each point's triangle."""
    reaches: np.ndarray
    """How far the part of the triangle that a point stands for extends from it, at most."""


def sample_count(
    vertices: np.ndarray, triangles: np.ndarray, chosen: np.ndarray, spacing: float, most: int
) -> int:
    """How many points `sample` makes; the count stops somewhere beyond `most`."""
    return _sample(vertices, triangles, chosen, spacing, most, *_room_for(0))


def sample(
    vertices: np.ndarray, triangles: np.ndarray, chosen: np.ndarray, spacing: float, count: int
) -> SamplePoints:
    """The `count` centroids of the chosen triangles, cut into pieces no longer than `spacing`."""
    samples = _room_for(count)
    _sample(vertices, triangles, chosen, spacing, count, *samples)
    return samples


def _room_for(count: int) -> SamplePoints:
    owners = np.empty(count, np.int64)
    return SamplePoints(np.empty((count, 3)), np.empty(count), owners, np.empty(count))


@bare_kernel
def _sample(
    vertices: np.ndarray,
    triangles: np.ndarray,
    chosen: np.ndarray,
    spacing: float,
    most: int,
    points: np.ndarray,
    shares: np.ndarray,
    owners: np.ndarray,
    reaches: np.ndarray,
) -> int:
    """Write as many points as there is room for, and return how many there are."""
    count = 0
    for triangle in chosen:
        prefetch_corners(vertices, triangles, min(triangle + AHEAD, len(triangles) - 1))
        a, b, c = corners(vertices, triangles, triangle)
        ab, bc, ca = squared_gap(a, b), squared_gap(b, c), squared_gap(c, a)
        longest, shortest = greater(ab, greater(bc, ca)), lesser(ab, lesser(bc, ca))
        if longest * _TIE <= spacing * spacing:
            if count < len(points):
                at = np.uint64(count)
                put(points, count, centroid(a, b, c))
                shares[at], owners[at] = 1.0, triangle
                # The farthest corner is 2/3 of the longest median away.
                reaches[at] = np.sqrt(2 * (ab + bc + ca) - 3 * shortest) * (1 / 3)
            count += 1
            continue
        # Strips parallel to the shortest edge, so that a needle costs its length and no more.
        is_ab, is_bc = ab * _TIE <= shortest, bc * _TIE <= shortest
        tip, left, right = (c, a, b) if is_ab else (a, b, c) if is_bc else (b, c, a)
        strips = np.ceil(np.sqrt(longest * _TIE) / spacing)
        strip = 0.0
        while strip < strips:
            share = (2 * strip + 1) / (strips * strips)
            down = (strip * (strip + 1) + 1 / 3) / ((strip + 0.5) * strips)  # To its centroid.
            pieces = max(
                1, int(min(np.ceil(np.sqrt(shortest * _TIE) * down / spacing), most + 1.0))
            )
            start, end = between(tip, left, down), between(tip, right, down)
            for piece in range(min(pieces, len(points) - count)):
                at = np.uint64(count + piece)
                put(points, count + piece, between(start, end, (piece + 0.5) / pieces))
                shares[at], owners[at], reaches[at] = share / pieces, triangle, 1.5 * spacing
            count += pieces
            strip += 1
            if count > most:
                return count
    return count


@bare_kernel
def weigh(
    samples: SamplePoints,
    found: np.ndarray,
    areas: np.ndarray,
    zero: float,
    distances: np.ndarray,
    weights: np.ndarray,
    suspects: np.ndarray,
) -> int:
    """Fill in the samples' weights, and the distances `found` with 0 for those under `zero`.

    `suspects` gets the samples whose part may reach beyond the largest. Returns how many.
    """
    largest, count = 0.0, np.uint64(0)
    for index in range(len(found)):
        largest = greater(found[index], largest)
        distances[index] = found[index] * (found[index] >= zero)
        weights[index] = samples.shares[index] * areas[np.uint64(samples.owners[index])]
    for index in range(len(found)):
        suspects[count] = index
        count += np.uint64(found[index] + samples.reaches[index] >= largest)
    return as_int(count)
