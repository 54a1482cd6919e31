"""Points that stand for a surface's area."""

from typing import NamedTuple

import numpy as np

from ..compiling import kernel
from ..vectors import between, centroid, corners, row, set_row, squared_gap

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


def sample(
    vertices: np.ndarray, triangles: np.ndarray, chosen: np.ndarray, spacing: float, most: int
) -> SamplePoints | None:
    """The centroids of the chosen triangles, cut into pieces no longer than `spacing`.

    None if that would make more than `most` points.
    """
    count = len(chosen)
    while True:
        samples = SamplePoints(
            np.empty((count, 3)), np.empty(count), np.empty(count, np.int64), np.empty(count)
        )
        count = _sample(vertices, triangles, chosen, spacing, most, *samples)
        if count == len(samples.points):
            return samples
        if count > most:
            return None


@kernel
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


_LOOK_BACK = 3


@kernel
def link_sides(
    points: np.ndarray, distances: np.ndarray, leaders: np.ndarray, asked: np.ndarray
) -> int:
    """Find few points whose side of a closed surface gives the sides of all.

    No surface lies within a point's distance of it, so points whose balls overlap are on one side.
    `asked` gets the points to test, and `leaders` each point's place in `asked`. Returns how many.
    """
    count = 0
    for index in range(len(points)):
        here, reach, leader = row(points, index), distances[index], count
        for back in range(1, _LOOK_BACK + 1):
            other = max(index - back, 0)
            together = (reach + distances[np.uint64(other)]) * 0.999
            apart = squared_gap(here, row(points, other)) >= together * together
            blind = (distances[np.uint64(other)] == 0) | (index == 0)
            leader = leader if apart | blind else leaders[np.uint64(other)]
        leader = max(count - 1, 0) if (reach == 0) & (index > 0) else leader  # Its side is moot.
        asked[np.uint64(count)], leaders[index] = index, leader
        count += leader == count
    return count
