"""The true directed Hausdorff distance, by branch and bound over pieces of triangles.

The distance to one triangle is convex, so over a piece it is largest at a corner; the distance to
the whole target is no larger. A piece is dropped once that bound, for some triangle of the target,
comes within the tolerance of the largest distance seen. Otherwise it is cut up.

That bound needs pieces as small as the target's triangles. A larger piece is dropped if a closed
target covers it like a roof that is nowhere too high.
"""

from typing import Any

import numpy as np

from ..compiling import bare_kernel, inline
from ..lanes import WIDTH
from ..pointers import put
from ..reductions import CLEARLY_MORE
from ..triangles import squared_distance
from ..vectors import (
    Vector,
    between,
    centroid,
    corners,
    dot,
    longest_edge_first,
    minus,
    row,
    squared_gap,
)
from . import nearest
from .nearest import find
from .roofs import is_roofed
from .tree import BoxTree, stored_frame

_BATCH = WIDTH // 2
"""Pieces are tested together: each at its centroid, and at the corner that sets its bound."""
Samples = tuple[np.ndarray, ...]
"""Of each sample: its triangle, the target's nearest triangle, its distance, and its reach."""
_STACK = 4096
_ROUNDING = 8 * float(np.finfo(np.float32).eps)


def farthest(
    target: BoxTree,
    closed: bool,
    source: BoxTree,
    samples: Samples,
    worst: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """`worst`, a point and its distance, raised to the worst on the samples' triangles."""
    worst = worst.copy()
    # Bounds come from single-precision frames, and cannot be told apart more finely than this.
    tolerance = max(tolerance, _ROUNDING * (float(np.abs(target.boxes[0]).max()) + worst[3]))
    queries = np.empty((WIDTH, 3)), nearest.room_for(WIDTH)
    room = _STACK
    while not _farthest(
        target, closed, source.vertices, source.triangles, samples, worst, tolerance,
        np.empty((4 * room, 3)), np.empty((3 * _BATCH, 3)), *queries, nearest.scratch(),
    ):  # fmt: skip
        room *= 8
    return worst


@inline
def _bound(
    frames: np.ndarray, origin: Vector, triangle: int, a: Vector, b: Vector, c: Vector
) -> tuple[float, Vector]:
    """The largest distance from a piece to one triangle, and the corner that has it."""
    frame = stored_frame(frames, triangle)
    most, farthest_corner = -1.0, a
    for corner in (a, b, c):
        squared = squared_distance(frame, minus(corner, origin))
        if squared > most:
            most, farthest_corner = squared, corner
    return np.sqrt(most), farthest_corner


@inline
def _wall_heights(frame: Any, a: Vector, b: Vector, c: Vector, margin: float) -> Vector:
    """How far the corners lie beyond the wall, upright on one of the triangle's edges, that cuts
    most off the piece; zeros if no wall cuts it."""
    corner, along, across, _, left, right, (length, _) = frame
    xs = dot(minus(a, corner), along), dot(minus(b, corner), along), dot(minus(c, corner), along)
    ys = dot(minus(a, corner), across), dot(minus(b, corner), across), dot(minus(c, corner), across)
    deepest, chosen = margin, (0.0, 0.0, 0.0)
    for x, y, offset in (
        (0.0, -1.0, 0.0),
        (-1.0 * left[1], 1.0 * left[0], 0.0),
        (1.0 * right[1], 1.0 * right[0], 1.0 * right[1] * length),
    ):
        u, v = xs[0] * x + ys[0] * y - offset, xs[1] * x + ys[1] * y - offset
        w = xs[2] * x + ys[2] * y - offset
        if max(u, max(v, w)) > deepest and min(u, min(v, w)) < -margin:
            deepest, chosen = max(u, max(v, w)), (u, v, w)
    return chosen


@inline
def _push(pieces: np.ndarray, count: int, a: Vector, b: Vector, c: Vector, hint: int) -> int:
    put(pieces, 4 * count, a)
    put(pieces, 4 * count + 1, b)
    put(pieces, 4 * count + 2, c)
    pieces[4 * count + 3, 0] = hint
    return count + 1


@bare_kernel
def _farthest(
    target: BoxTree,
    closed: bool,
    vertices: np.ndarray,
    triangles: np.ndarray,
    samples: Samples,
    worst: np.ndarray,
    tolerance: float,
    pieces: np.ndarray,
    batch: np.ndarray,
    points: np.ndarray,
    found: nearest.Nearest,
    scratch: Any,
) -> bool:
    """Returns False if `pieces`, a stack of three corners and a hint each, is too small."""
    origin = target.origin[0], target.origin[1], target.origin[2]
    suspects, hints, gaps, reaches = samples
    distances, closest = found
    count, taken, last = 0, 0, -1
    while count or taken < len(suspects):
        size = 0
        while size < _BATCH and (count or taken < len(suspects)):
            if count:
                count -= 1
                a, b, c = (
                    row(pieces, 4 * count),
                    row(pieces, 4 * count + 1),
                    row(pieces, 4 * count + 2),
                )
                hint = np.int64(pieces[4 * count + 3, 0])
            else:
                taken += 1
                at = np.uint64(taken - 1)
                if gaps[at] + reaches[at] <= worst[3] or suspects[at] == last:
                    continue
                last, hint = suspects[at], np.int64(hints[at])
                a, b, c = corners(vertices, triangles, last)
            bound, corner = _bound(target.frames, origin, hint, a, b, c)
            if bound > worst[3] + tolerance or (bound > worst[3] and not count):
                put(batch, 3 * size, a)
                put(batch, 3 * size + 1, b)
                put(batch, 3 * size + 2, c)
                put(points, 2 * size, centroid(a, b, c))
                put(points, 2 * size + 1, corner)
                size += 1
        find(target, points, np.int64(0), 2 * size, found, scratch)
        for index in range(2 * size):
            if distances[index] > worst[3] * CLEARLY_MORE:
                worst[0], worst[1], worst[2] = row(points, index)
                worst[3] = distances[index]
        if 4 * (count + 3 * size) > len(pieces):
            return False

        for index in range(size):
            a, b, c = row(batch, 3 * index), row(batch, 3 * index + 1), row(batch, 3 * index + 2)
            bound = np.inf
            for query in range(2 * index + 1, 2 * index - 1, -1):
                hint = np.int64(closest[query])
                bound = min(bound, _bound(target.frames, origin, hint, a, b, c)[0])
            if bound <= worst[3] + tolerance:
                continue
            # Where the surfaces run side by side, halving would go on along every edge of the
            # target down to the tolerance. A cut along that edge settles it at once.
            a, b, c = longest_edge_first(a, b, c)
            u = v = w = 0.0
            frame, size_mm = stored_frame(target.frames, hint), np.sqrt(squared_gap(a, b))
            beside = (
                bound - distances[2 * index] < 8 * tolerance or 2 * distances[2 * index] < size_mm
            )
            is_large = size_mm >= 3 * frame[6][0]
            if closed and is_large and is_roofed(target, a, b, c, worst[3] + tolerance, scratch[3]):
                continue
            if beside and not is_large:
                u, v, w = _wall_heights(
                    frame, minus(a, origin), minus(b, origin), minus(c, origin), tolerance / 4
                )
            if u == v == w:
                middle = between(a, b, 0.5)
                count = _push(pieces, count, a, middle, c, hint)
                count = _push(pieces, count, middle, b, c, hint)
                continue
            while (v > 0) != (w > 0):  # Turn the corner that is alone on its side to the front.
                a, b, c, u, v, w = b, c, a, v, w, u
            p, q = between(a, b, u / (u - v)), between(a, c, u / (u - w))
            count = _push(pieces, count, a, p, q, hint)
            count = _push(pieces, count, p, b, c, hint)
            count = _push(pieces, count, p, c, q, hint)
    return True
