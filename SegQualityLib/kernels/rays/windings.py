"""How often a mesh winds round points.

The points are sorted into bins, row by row, and each triangle meets them a packet at a time.
"""

from typing import Any

import numpy as np

from ..compiling import as_int, bare_kernel, inline
from ..lanes import WIDTH, greater, lesser, load, store, where_less
from ..pointers import numbers
from ..vectors import Vector, affine_of, row
from .shadows import lattice_point, least_inside, project, seen, shadow_box

LATTICE_BITS = 26
"""On so fine a lattice, the edge functions are exact in doubles."""
_X, _Y, _DEPTH, _RANK, _WINDING, _FIELDS = range(6)
"""The rows of a packet."""
_WIDE = 12
"""A shadow of more columns than this is worth narrowing row by row."""


def windings(
    mesh: tuple[np.ndarray, np.ndarray],
    bounds: np.ndarray,
    points: np.ndarray,
    ranks: tuple[np.ndarray, np.ndarray, np.ndarray],
    frame: np.ndarray,
    rows: int,
    columns: int,
) -> np.ndarray:
    """The signed crossings beyond each point, of those triangles that are ranked before it.

    `ranks` has each vertex's shell, and the ranks of the shells and of the points. A triangle's is
    its shell's plus its own number.
    """
    (vertices, triangles), shift = mesh, LATTICE_BITS - max(rows, columns).bit_length()
    # Where points are dense, rows are joined, so that a packet is about as tall as it is wide.
    taller = min(2, (16 * WIDTH * len(points) // (rows * columns)).bit_length() // 3)
    shifts = shift, shift + taller
    starts, before = np.zeros((2, (rows >> taller) + 2, columns + 2), np.int32)
    packets = np.zeros(((len(points) // WIDTH + 2) * _FIELDS, WIDTH))
    places, near = np.empty(len(points), np.int64), np.empty(len(triangles), np.int32)
    if not _sort_into_bins(
        points, bounds, frame, ranks[2], shifts, starts, before, packets, places
    ):
        return np.zeros(len(points))
    lattice, depths = project(vertices, frame, shift)
    near = near[: _list_near(lattice, triangles, shifts, before, near)]
    _add_windings(lattice, depths, triangles, near, shifts, starts, *ranks[:2], packets)
    return packets[_WINDING:].take(places)


@bare_kernel
def _sort_into_bins(
    points: np.ndarray,
    bounds: np.ndarray,
    frame: np.ndarray,
    ranks: np.ndarray,
    shifts: tuple[int, int],
    starts: np.ndarray,
    before: np.ndarray,
    packets: np.ndarray,
    places: np.ndarray,
) -> int:
    """Returns how many points lie within the bounds. Only those are put into `packets`.

    `places` gets where each lies in the flat `packets`; for the others, a lane to spare.
    `starts[row, column]` is how many points precede a bin, and `before[row, column]` how many lie
    in earlier rows and columns.
    """
    (rows, width), view, steps = starts.shape, affine_of(frame), float(1 << shifts[0])
    begins, total, low, high = numbers(starts, 0), 0, row(bounds, 0), row(bounds, 1)
    for index in range(len(points)):
        point, places[index] = row(points, index), -1
        if _is_within(point, low, high):
            x, y, _ = seen(view, steps, point)
            places[index] = (y >> shifts[1]) * width + (x >> shifts[0])
            begins[places[index]] += 1
    for line in range(rows - 1):
        own, sums, first = numbers(starts, line * width), numbers(before, line * width), total
        for column in range(width):
            sums[width + column] = sums[column] + total - first
            own[column] = total = total + own[column]
    for index in range(len(points)):
        if places[index] < 0:
            places[index] = (len(packets) - _FIELDS) * WIDTH
            continue
        begins[places[index]] = place = begins[places[index]] - 1
        places[index] = place + (place & -WIDTH) * (_FIELDS - 1)
        at = numbers(packets, places[index])
        at[_X * WIDTH], at[_Y * WIDTH], at[_DEPTH * WIDTH] = seen(view, steps, row(points, index))
        at[_RANK * WIDTH] = ranks[index]
    return total


@inline
def _is_within(point: Vector, low: Vector, high: Vector) -> bool:
    (x, y, z), (a, b, c), (d, e, f) = point, low, high
    return (a <= x) & (x <= d) & (b <= y) & (y <= e) & (c <= z) & (z <= f)


@bare_kernel
def _list_near(
    lattice: np.ndarray,
    triangles: np.ndarray,
    shifts: tuple[int, int],
    before: np.ndarray,
    near: np.ndarray,
) -> int:
    """List the triangles that have a point in the bins round their shadow. Returns how many."""
    count, width = 0, before.shape[1]
    for index in range(len(triangles)):
        (left, bottom), (right, top) = shadow_box(lattice, row(triangles, index))
        first, stop = left >> shifts[0], (right >> shifts[0]) + 1
        low = numbers(before, (bottom >> shifts[1]) * width)
        high = numbers(before, ((top >> shifts[1]) + 1) * width)
        near[np.uint64(count)] = index
        count += high[stop] - high[first] != low[stop] - low[first]
    return count


@inline
def _edge(start: Any, end: Any, turn: float) -> tuple[float, float, float]:
    along_x, along_y = (start[1] - end[1]) * turn, (end[0] - start[0]) * turn
    return along_x, along_y, least_inside(along_x, along_y)


@inline
def _shadow(lattice: np.ndarray, depths: np.ndarray, triangle: Any) -> Any:
    """+1 if rays leave through the triangle, -1 if they enter; and its first corner, twice its
    area, its edges, and the depths of its corners."""
    i, j, k = triangle
    a, b, c = lattice_point(lattice, i), lattice_point(lattice, j), lattice_point(lattice, k)
    area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    turn, at = where_less(area, 0.0, -1.0, 1.0), numbers(depths, 0)
    edges = _edge(b, c, turn), _edge(c, a, turn), _edge(a, b, turn)
    return turn, (a, area * turn, edges, (at[i], at[j] - at[i], at[k] - at[i]))


@inline
def _hits(shadow: Any, rank: int, turn: float, packets: np.ndarray, first: int) -> Any:
    """`turn` in the lanes whose ray meets the triangle, and 0 in the others."""
    corner, area, (a, b, c), (depth, to_b, to_c) = shadow
    x, y = load(packets, first + _X) - corner[0], load(packets, first + _Y) - corner[1]
    v, w = x * b[0] + y * b[1], x * c[0] + y * c[1]
    within = lesser(lesser(v - b[2], w - c[2]), area - a[2] - v - w)
    beyond = v * to_b + w * to_c - (load(packets, first + _DEPTH) - depth) * area
    counted = where_less(rank, load(packets, first + _RANK), turn, 0.0)
    return where_less(within, 0.0, 0.0, where_less(0.0, beyond, counted, 0.0))


@inline
def _narrowed(shadow: Any, left: int, right: int, bottom: int, top: int) -> tuple[int, int]:
    """`left` to `right`, less what the triangle cannot cover at any y from `bottom` to `top`."""
    (x, y), height, edges, _ = shadow
    least, most = float(left), float(right)
    for along_x, along_y, _ in edges:
        reach = x - (height + greater(along_y * (bottom - y), along_y * (top - y))) / along_x
        least = where_less(0.0, along_x, greater(least, reach - 1), least)
        most, height = where_less(along_x, 0.0, lesser(most, reach + 1), most), 0.0
    return as_int(lesser(least, right + 1.0)), as_int(greater(most, left - 1.0))


@bare_kernel
def _add_windings(
    lattice: np.ndarray,
    depths: np.ndarray,
    triangles: np.ndarray,
    near: np.ndarray,
    shifts: tuple[int, int],
    starts: np.ndarray,
    shells: np.ndarray,
    ranks: np.ndarray,
    packets: np.ndarray,
) -> None:
    width, (across, up) = starts.shape[1], shifts
    for index in range(len(near)):
        triangle = row(triangles, near[index])
        (left, bottom), (right, top) = shadow_box(lattice, triangle)
        turn, shadow = _shadow(lattice, depths, triangle)
        rank, packet = ranks[shells[np.uint64(triangle[0])]] + near[index], as_int(0)
        for line in range(bottom >> up, (top >> up) + 1):
            first, last = left, right
            if (right - left) >> across > _WIDE:
                first, last = _narrowed(shadow, left, right, line << up, (line + 1) << up)
            bins = numbers(starts, line * width)
            # A packet may run on into the next row, and must not be met twice.
            packet = max(packet, as_int(bins[first >> across]) & -WIDTH)
            while packet < bins[(last >> across) + 1]:
                at = np.uint64(packet) // np.uint64(WIDTH) * np.uint64(_FIELDS)
                hits = _hits(shadow, rank, turn, packets, as_int(at))
                store(packets, as_int(at) + _WINDING, load(packets, as_int(at) + _WINDING) + hits)
                packet += WIDTH
