"""The key points of a ring, and the least sum of distances between two rings' key points."""

import numpy as np

from ..compiling import inline, kernel, routine
from .points import cross, dot, length

ANGLE_LIMIT = np.radians(30.0)
FLAT = 1e-9
"""Angles and relative differences below this are rounding."""
LEFT, DOWN, DIAGONAL = 0, 1, 2


@inline
def _sign(value: float) -> int:
    return (value > FLAT) - (value < -FLAT)


@kernel
def mark_keypoints(points: np.ndarray, marked: np.ndarray) -> None:
    """Mark the joints of a ring of chords that meet one of Berezsky's three criteria."""
    count = len(points)
    angles, curvatures, slopes = np.empty(count), np.empty(count), np.empty(count, np.int64)
    for joint in range(count):
        before = points[joint] - points[joint - 1]
        after = points[(joint + 1) % count] - points[joint]
        angles[joint] = np.arctan2(cross(before, after), dot(before, after))
        curvatures[joint] = abs(angles[joint]) / (length(before) + length(after))
        slopes[joint] = _sign(after.real * after.imag / dot(after, after))
    start = 0
    for joint in range(count):
        marked[joint] = slopes[joint] != slopes[joint - 1]
        marked[joint] |= abs(angles[joint]) > ANGLE_LIMIT + FLAT
        if _sign(angles[joint]) != _sign(angles[joint - 1]):
            start = joint
    sharpest = start - count
    for joint in range(start - count + 1, start + 1):  # Each convex or concave stretch in turn.
        if joint == start or _sign(angles[joint]) != _sign(angles[sharpest]):
            marked[sharpest] |= _sign(angles[sharpest]) != 0
            sharpest = joint
        elif curvatures[joint] > curvatures[sharpest] * (1.0 + FLAT):
            sharpest = joint


@routine
def _warp(
    a: np.ndarray,
    b: np.ndarray,
    start: int,
    paths: tuple[np.ndarray, np.ndarray, np.ndarray],
    costs: np.ndarray,
    moves: np.ndarray,
) -> float:
    """The cheapest lap that begins at `b[start]` and stays between two paths, and its path.

    A path holds, for each point of `a` and for its first again, the first and last of `b` met.
    """
    below, above, path = paths
    count, rows = len(b), len(a) + 1
    low, high = 0, -1
    for row in range(rows):
        earlier, now = costs[1 - row % 2], costs[row % 2]
        was_low, was_high = low, high
        low, high = max(below[row, 0] - start, 0), min(above[row, 1] - start, count)
        point, cost = a[row % len(a)], 0.0 if row == 0 else np.inf
        for column in range(low, high + 1):
            move = LEFT
            if was_low <= column <= was_high and earlier[column] < cost:
                cost, move = earlier[column], DOWN
            if was_low < column <= was_high + 1 and earlier[column - 1] <= cost:
                cost, move = earlier[column - 1], DIAGONAL
            index = start + column
            cost += length(point - b[index - count if index >= count else index])
            now[column], moves[row, column] = cost, move
    column = count
    for row in range(rows - 1, -1, -1):
        path[row, 1] = start + column
        while column and moves[row, column] == LEFT:
            column -= 1
        path[row, 0] = start + column
        column -= moves[row, column] == DIAGONAL
    return costs[len(a) % 2, count] - length(a[0] - b[start])


@kernel
def cyclic_warping(a: np.ndarray, b: np.ndarray) -> float:
    """The least sum of distances over matchings in cyclic order that use every point.

    Cheapest laps from different starts need not cross, so each is sought between two that are
    known (Maes 1990): all the starts together cost about log n laps.
    """
    count, rows, depth = len(b), len(a) + 1, 34
    costs, moves = np.empty((2, count + 1)), np.empty((rows, count + 1), np.uint8)
    paths, starts = np.zeros((depth, rows, 2), np.int64), np.zeros(depth, np.int64)
    below = np.zeros((rows, 2), np.int64)
    for row in range(rows):
        paths[0, row, 1] = count
    least = _warp(a, b, starts[0], (below, paths[0], paths[1]), costs, moves)
    for row in range(rows):
        for end in range(2):
            below[row, end], paths[0, row, end] = paths[1, row, end], paths[1, row, end] + count
    done, top, starts[0] = 0, 0, count
    while top >= 0:
        if starts[top] - done > 1:
            starts[top + 1] = (done + starts[top]) // 2
            between = (below, paths[top], paths[top + 1])
            least = min(least, _warp(a, b, starts[top + 1], between, costs, moves))
            top += 1
        else:
            for row in range(rows):
                below[row, 0] = paths[top, row, 0]
            done, top = starts[top], top - 1
    return least
