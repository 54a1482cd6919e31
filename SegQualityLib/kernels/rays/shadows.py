"""A mesh seen along the rays, and how often it winds round points. Integers decide all ties.

A frame takes the world to (column, row, depth), and rays run along depth. Projected vertices are
snapped to a lattice of `2**shift` steps between neighbouring rays, below `2**LATTICE_BITS`, so
the edge functions are exact in 64 bits.
"""

from typing import Any

import numpy as np

from ..compiling import as_int, inline, kernel
from ..pointers import numbers
from ..vectors import extremes, mapped, row

LATTICE_BITS = 30


def project(vertices: np.ndarray, frame: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """The vertices' lattice points and depths."""
    lattice, depths = np.empty((len(vertices), 2), np.int32), np.empty(len(vertices))
    _project(vertices, frame, float(2**shift), lattice, depths)
    return lattice, depths


@kernel
def _project(
    vertices: np.ndarray, frame: np.ndarray, steps: float, lattice: np.ndarray, depths: np.ndarray
) -> None:
    for index in range(len(vertices)):
        column, line, depths[index] = mapped(frame, row(vertices, index))
        lattice[index, 0] = np.int32(column * steps + 0.5)
        lattice[index, 1] = np.int32(line * steps + 0.5)


@inline
def _point(lattice: np.ndarray, vertex: int) -> tuple[Any, Any]:
    point = numbers(lattice, 2 * as_int(vertex))
    return as_int(point[0]), as_int(point[1])


@inline
def _shadow_box(lattice: np.ndarray, triangle: Any) -> tuple[int, int, int, int]:
    """The least and greatest x, then y, of a triangle's lattice points."""
    i, j, k = triangle
    (ax, ay), (bx, by), (cx, cy) = _point(lattice, i), _point(lattice, j), _point(lattice, k)
    (left, right), (bottom, top) = extremes(ax, bx, cx), extremes(ay, by, cy)
    return left, right, bottom, top


@inline
def _edge(start: Any, end: Any, turn: int) -> tuple[int, int, int, int]:
    # The fill rule: a ray exactly on an edge is covered if nudging it right, and then by far less
    # up, would put it inside. All triangles agree on that nudge, so a closed surface has no gaps
    # and no double hits, at edges or at vertices.
    along_x, along_y = (start[1] - end[1]) * turn, (end[0] - start[0]) * turn
    least = as_int((along_x << 32) + along_y <= 0)
    return along_x, along_y, -along_x * start[0] - along_y * start[1], least


@inline
def _shadow(lattice: np.ndarray, depths: np.ndarray, triangle: Any) -> tuple[int, Any, Any]:
    """+1 if rays leave through the triangle, -1 if they enter, else 0; its edges; its depths."""
    i, j, k = triangle
    a, b, c = _point(lattice, i), _point(lattice, j), _point(lattice, k)
    area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    turn = (area > 0) - (area < 0)
    first, scale = depths[np.uint64(i)], 1.0 / abs(area)
    plane = first, (depths[np.uint64(j)] - first) * scale, (depths[np.uint64(k)] - first) * scale
    return turn, (_edge(b, c, turn), _edge(c, a, turn), _edge(a, b, turn)), plane


@inline
def _height(edge: Any, x: int, y: int) -> int:
    return edge[0] * x + edge[1] * y + edge[2]


@inline
def _covers(edges: Any, x: int, y: int) -> bool:
    a, b, c = edges
    return (_height(a, x, y) - a[3]) | (_height(b, x, y) - b[3]) | (_height(c, x, y) - c[3]) >= 0


@inline
def _depth_at(edges: Any, plane: Any, x: int, y: int) -> float:
    return plane[0] + plane[1] * _height(edges[1], x, y) + plane[2] * _height(edges[2], x, y)


@inline
def _narrowed(edges: Any, left: int, right: int, bottom: int, top: int) -> tuple[int, int]:
    """`left` to `right`, less what the triangle cannot cover at any y from `bottom` to `top`."""
    least, most = float(left), float(right)
    for edge in edges:
        reach = -max(_height(edge, 0, bottom), _height(edge, 0, top)) / edge[0]
        if edge[0] > 0:
            least = max(least, reach - 1)
        elif edge[0] < 0:
            most = min(most, reach + 1)
    return int(min(least, right + 1.0)), int(max(most, left - 1.0))


_WIDE = 6
"""A shadow of more columns than this is worth narrowing row by row."""


@kernel
def add_windings(
    lattice: np.ndarray,
    depths: np.ndarray,
    triangles: np.ndarray,
    ranks: np.ndarray,
    shift: int,
    starts: np.ndarray,
    before: np.ndarray,
    points: np.ndarray,
    point_depths: np.ndarray,
    point_ranks: np.ndarray,
    windings: np.ndarray,
) -> None:
    """Count the signed crossings beyond each point, of triangles ranked before it.

    The points are sorted into square bins; `starts[row, column]` is where each bin begins, and
    `before[row, column]` how many lie in earlier rows and columns.
    """
    for index in range(len(triangles)):
        triangle = row(triangles, index)
        left, right, bottom, top = _shadow_box(lattice, triangle)
        first, stop = left >> shift, (right >> shift) + 1
        low = numbers(before, (bottom >> shift) * before.shape[1])
        high = numbers(before, ((top >> shift) + 1) * before.shape[1])
        if high[stop] - high[first] == low[stop] - low[first]:
            continue  # Most triangles have no point near them.
        turn, edges, plane = _shadow(lattice, depths, triangle)
        rank = ranks[np.uint64(triangle[0])]
        for line in range(bottom >> shift, (top >> shift) + 1 if turn else 0):
            first, last = left, right
            if (right - left) >> shift > _WIDE:
                first, last = _narrowed(edges, left, right, line << shift, (line + 1) << shift)
            bins = numbers(starts, line * starts.shape[1])
            for point in range(as_int(bins[first >> shift]), as_int(bins[(last >> shift) + 1])):
                (x, y), at = _point(points, point), np.uint64(point)
                if _covers(edges, x, y):
                    beyond = _depth_at(edges, plane, x, y) > point_depths[at]
                    windings[at] += turn * (beyond & (rank < point_ranks[at]))


def sort_into_bins(
    points: np.ndarray, shift: int, rows: int, columns: int
) -> tuple[np.ndarray, ...]:
    """The order, and the `starts` and `before` that `add_windings` takes."""
    bins = (points[:, 1] >> shift).astype(np.int64) * (columns + 1) + (points[:, 0] >> shift)
    order = np.sort(bins << 32 | np.arange(len(bins))) & 2**32 - 1
    sizes = np.bincount(bins + 1, minlength=rows * (columns + 1))
    starts = np.cumsum(sizes, dtype=np.int32).reshape(rows, columns + 1)
    before = np.zeros((rows + 1, columns + 1), np.int32)
    np.cumsum(starts - starts[:, :1], axis=0, out=before[1:])
    return order, starts, before
