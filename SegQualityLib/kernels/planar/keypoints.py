"""The key points of a ring, and the least sum of distances between two rings' key points."""

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from ..lanes import lesser
from .points import cross, dot, length

ANGLE_LIMIT = np.radians(30.0)
FLAT = 1e-9
"""Angles and relative differences below this are rounding."""
LEFT, DOWN, DIAGONAL = 0, 1, 2
"""Whether a matching came from the previous point of `b`, of `a`, or of both."""
FIRST, LAST = 0, 1


@inline
def _sign(value: float) -> int:
    return (value > FLAT) - (value < -FLAT)


def mark_keypoints(points: np.ndarray) -> np.ndarray:
    """Which joints of a ring of chords meet one of Berezsky's three criteria."""
    marked = np.empty(len(points), bool)
    _mark(points, *np.empty((3, len(points))), marked)
    return marked


@kernel
def _mark(
    points: np.ndarray,
    angles: np.ndarray,
    curvatures: np.ndarray,
    slopes: np.ndarray,
    marked: np.ndarray,
) -> None:
    count = len(points)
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


def cyclic_warping(a: np.ndarray, b: np.ndarray) -> float:
    """The least sum of distances over matchings in cyclic order that use every point.

    Cheapest laps from different starts need not cross, so each is sought between two that are
    known (Maes 1990): all the starts together cost about log n laps.
    """
    rows, columns, depth = len(a) + 1, len(b) + 1, len(b).bit_length() + 3
    costs, moves = np.empty((2, columns)), np.empty((rows, columns), np.uint8)
    paths, starts = np.zeros((depth, rows, 2), np.int64), np.zeros(depth, np.int64)
    paths[1, :, LAST] = len(b)
    return _warp_from_all_starts(a, b, paths, starts, costs, moves)


@kernel
def _warp_from_all_starts(
    a: np.ndarray,
    b: np.ndarray,
    paths: np.ndarray,
    starts: np.ndarray,
    costs: np.ndarray,
    moves: np.ndarray,
) -> float:
    """`paths` is a stack of upper limits, on top of the lower one, that of the start `done`."""
    done, top = as_int(0), as_int(1)
    least = _warp(a, b, done, paths, top, costs, moves)
    for row in range(paths.shape[1]):  # The first lap is both limits, a lap apart.
        paths[0, row, FIRST] = paths[2, row, FIRST]
        paths[1, row, FIRST] = paths[2, row, FIRST] + len(b)
        paths[1, row, LAST] = paths[2, row, LAST] + len(b)
    starts[top] = len(b)
    while top:
        if starts[top] - done > 1:
            starts[top + 1] = (done + starts[top]) // 2
            least = lesser(_warp(a, b, starts[top + 1], paths, top, costs, moves), least)
            top += 1
        else:
            for row in range(paths.shape[1]):
                paths[0, row, FIRST] = paths[top, row, FIRST]
            done, top = starts[top], top - 1
    return least


@routine
def _warp(
    a: np.ndarray,
    b: np.ndarray,
    start: int,
    paths: np.ndarray,
    top: int,
    costs: np.ndarray,
    moves: np.ndarray,
) -> float:
    """The cheapest lap from `b[start]` between paths 0 and `top`. Its path is put on the stack.

    A path holds, for each point of `a` and for its first again, the FIRST and LAST of `b` met.
    """
    count, rows = len(b), len(a) + 1
    low, high = 0, -1
    for row in range(rows):
        earlier, now = costs[1 - row % 2], costs[row % 2]
        was_low, was_high = low, high
        low, high = max(paths[0, row, FIRST] - start, 0), min(paths[top, row, LAST] - start, count)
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
        paths[top + 1, row, LAST] = start + column
        while column and moves[row, column] == LEFT:
            column -= 1
        paths[top + 1, row, FIRST] = start + column
        column -= moves[row, column] == DIAGONAL
    return costs[len(a) % 2, count] - length(a[0] - b[start])
