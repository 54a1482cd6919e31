"""Points that stand for a surface's area."""

from typing import NamedTuple

import numpy as np

from ..compiling import bare_kernel
from ..vectors import between, centroid, corners, set_row, squared_gap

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
        a, b, c = corners(vertices, triangles, triangle)
        ab, bc, ca = squared_gap(a, b), squared_gap(b, c), squared_gap(c, a)
        longest, shortest = max(ab, max(bc, ca)), min(ab, min(bc, ca))
        if longest * _TIE <= spacing * spacing:
            if count < len(points):
                set_row(points, count, centroid(a, b, c))
                shares[count], owners[count] = 1.0, triangle
                # The farthest corner is 2/3 of the longest median away.
                reaches[count] = np.sqrt(2 * (ab + bc + ca) - 3 * shortest) / 3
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
                set_row(points, count + piece, between(start, end, (piece + 0.5) / pieces))
                shares[count + piece], owners[count + piece] = share / pieces, triangle
                reaches[count + piece] = 1.5 * spacing
            count += pieces
            strip += 1
            if count > most:
                return count
    return count
