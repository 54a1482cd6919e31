"""A mesh seen along the rays, and how often it winds round points. Integers decide all ties.

A frame takes the world to (column, row, depth), and rays run along depth. Projected vertices are
snapped to a lattice of `2**shift` steps between neighbouring rays, below `2**LATTICE_BITS`, so
the edge functions are exact in 64 bits.
"""

from typing import Any

import numpy as np

from ..compiling import as_int, bare_kernel, inline
from ..lanes import extremes
from ..pointers import numbers, put
from ..vectors import dot, row, triple

LATTICE_BITS = 30


def project(vertices: np.ndarray, frame: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """The vertices' lattice points and depths."""
    lattice, depths = np.empty((len(vertices), 2), np.int32), np.empty(len(vertices))
    _project(vertices, frame, float(2**shift), lattice, depths)
    return lattice, depths


@bare_kernel
def _project(
    vertices: np.ndarray, frame: np.ndarray, steps: float, lattice: np.ndarray, depths: np.ndarray
) -> None:
    across, up = triple(frame, as_int(0), 1), triple(frame, as_int(4), 1)
    along, offset = triple(frame, as_int(8), 1), triple(frame, as_int(3), 4)
    for index in range(len(vertices)):
        vertex, point = row(vertices, index), numbers(lattice, 2 * index)
        point[0] = np.int32((dot(across, vertex) + offset[0]) * steps + 0.5)
        point[1] = np.int32((dot(up, vertex) + offset[1]) * steps + 0.5)
        depths[index] = dot(along, vertex) + offset[2]


@inline
def _point(lattice: np.ndarray, vertex: int) -> tuple[Any, Any]:
    point = numbers(lattice, 2 * as_int(vertex))
    return point[0], point[1]


@inline
def shadow_box(lattice: np.ndarray, triangle: Any) -> Any:
    """The least x and y of a triangle's lattice points, and the greatest."""
    i, j, k = triangle
    return extremes(_point(lattice, i), _point(lattice, j), _point(lattice, k))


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


def windings(
    mesh: tuple[np.ndarray, np.ndarray],
    points: np.ndarray,
    ranks: tuple[np.ndarray, np.ndarray, np.ndarray],
    frame: np.ndarray,
    shift: int,
    bins: tuple[int, int],
) -> np.ndarray:
    """The signed crossings beyond each point, of those triangles that are ranked before it.

    `ranks` has each vertex's shell, and the ranks of the shells and of the points.
    """
    (vertices, triangles), (lattice, depths) = mesh, project(points, frame, shift)
    starts, before = np.zeros((2, bins[0] + 1, bins[1] + 2), np.int32)
    binned, found = np.empty((len(points), 3), np.int32), np.zeros(len(points), np.int32)
    _sort_into_bins(lattice, shift, starts, before, binned)
    order = binned[:, 2].astype(np.intp)
    seen, near = project(vertices, frame, shift), np.empty(len(triangles), np.int32)
    _add_windings(
        *seen, triangles, near[: _list_near(seen[0], triangles, shift, before, near)],
        shift, starts, binned, depths.take(order), *ranks[:2], ranks[2].take(order), found,
    )  # fmt: skip
    found[order] = found.copy()
    return found


@bare_kernel
def _sort_into_bins(
    points: np.ndarray, shift: int, starts: np.ndarray, before: np.ndarray, binned: np.ndarray
) -> None:
    """`binned` gets each point's x, y and index. `starts[row, column]` is where each bin begins
    there, and `before[row, column]` how many points lie in earlier rows and columns."""
    rows, width = starts.shape
    begins, total = numbers(starts, 0), 0
    for index in range(len(points)):
        x, y = _point(points, index)
        begins[(y >> shift) * width + (x >> shift)] += 1
    for line in range(rows - 1):
        own, sums, first = numbers(starts, line * width), numbers(before, line * width), total
        for column in range(width):
            sums[width + column] = sums[column] + total - first
            own[column] = total = total + own[column]
    for index in range(len(points)):
        x, y = _point(points, index)
        place = (y >> shift) * width + (x >> shift)
        begins[place] -= 1
        put(binned, begins[place], (x, y, index))


@bare_kernel
def _list_near(
    lattice: np.ndarray, triangles: np.ndarray, shift: int, before: np.ndarray, near: np.ndarray
) -> int:
    """List the triangles that have a point in the bins round their shadow. Returns how many."""
    count, width = 0, before.shape[1]
    for index in range(len(triangles)):
        (left, bottom), (right, top) = shadow_box(lattice, row(triangles, index))
        first, stop = left >> shift, (right >> shift) + 1
        low = numbers(before, (bottom >> shift) * width)
        high = numbers(before, ((top >> shift) + 1) * width)
        near[np.uint64(count)] = index
        count += high[stop] - high[first] != low[stop] - low[first]
    return count


@bare_kernel
def _add_windings(
    lattice: np.ndarray,
    depths: np.ndarray,
    triangles: np.ndarray,
    near: np.ndarray,
    shift: int,
    starts: np.ndarray,
    points: np.ndarray,
    point_depths: np.ndarray,
    shells: np.ndarray,
    ranks: np.ndarray,
    point_ranks: np.ndarray,
    windings: np.ndarray,
) -> None:
    width = starts.shape[1]
    for index in range(len(near)):
        triangle = row(triangles, near[index])
        (left, bottom), (right, top) = shadow_box(lattice, triangle)
        turn, edges, plane = _shadow(lattice, depths, triangle)
        rank = ranks[shells[np.uint64(triangle[0])]]
        for line in range(bottom >> shift, (top >> shift) + 1 if turn else 0):
            first, last = left, right
            if (right - left) >> shift > _WIDE:
                first, last = _narrowed(edges, left, right, line << shift, (line + 1) << shift)
            bins = numbers(starts, line * width)
            for point in range(as_int(bins[first >> shift]), as_int(bins[(last >> shift) + 1])):
                (x, y, _), at = row(points, point), np.uint64(point)
                beyond = _depth_at(edges, plane, x, y) > point_depths[at]
                windings[at] += turn * (_covers(edges, x, y) & beyond & (rank < point_ranks[at]))
