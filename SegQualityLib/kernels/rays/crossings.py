"""Where rays cross a mesh. Triangles are sorted into bands of rows, and drawn a packet at a time.

The whole numbers of `shadows` are held in doubles, in which they are exact up to 2**53.

Rays are numbered down the four rows of a tile, then along its columns, and so on through the band.
A tile's 16 rays are then the lanes of one packet.
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiling import as_int, bare_kernel, inline, routine
from ..lanes import WIDTH, any_less, floor, greater, lesser, store, where_less
from ..pointers import numbers
from ..triangles import vector_at
from ..vectors import Vector, row
from .shadows import least_inside, project, shadow_box

LATTICE_BITS = 30
MOST_SHIFT = 21
"""With more steps between two rays, `_edge` would not be exact."""
DEPTH_STEPS = 2.0**49
"""A crossing's key is its depth in so many steps, times 8, plus twice its solid's number, plus 1
if the ray enters."""


class Banded(NamedTuple):
    lattice: np.ndarray
    depths: np.ndarray
    triangles: np.ndarray
    starts: np.ndarray
    """Where each band begins in `members`."""
    members: np.ndarray
    """The triangles that may cover a ray, band by band."""


def banded(
    vertices: np.ndarray,
    triangles: np.ndarray,
    frame: np.ndarray,
    shift: int,
    band_shift: int,
    bands: int,
) -> Banded:
    """A mesh seen in `frame`, for bands of `2**band_shift` rows."""
    lattice, depths = project(vertices, frame, shift)
    listed, changes = np.empty(len(triangles), np.int32), np.zeros(bands + 2, np.int64)
    reaches = np.empty((len(triangles), 2), np.int32)
    count = _find_reaches(
        lattice, lattice.view(np.int64), triangles, shift, band_shift, listed, reaches, changes
    )
    starts = changes[:-1].cumsum().cumsum()
    members = np.empty(starts[-1], np.int32)
    _fill_bands(listed[:count], reaches, starts.copy(), members)
    return Banded(lattice, depths, triangles, starts, members)


@bare_kernel
def _find_reaches(
    lattice: np.ndarray,
    packed: np.ndarray,
    triangles: np.ndarray,
    shift: int,
    band_shift: int,
    listed: np.ndarray,
    reaches: np.ndarray,
    changes: np.ndarray,
) -> int:
    """List each triangle that may cover a ray, with its first and last band. Returns how many.

    `packed` has each lattice point as one number. `changes` gets, one place further on, how many
    more each band has than the one before.
    """
    count, spare, points = 0, (1 << shift) - 1, numbers(packed, 0)
    both = spare << 32 | spare
    for index in range(len(triangles)):
        # By the fill rule, a triangle's rays run from its least vertex's to before its greatest's.
        i, j, k = row(triangles, index)
        a, b, c = points[i] + both, points[j] + both, points[k] + both
        differing, listed[np.uint64(count)] = a ^ b | a ^ c, index
        count += (differing >> 32 > spare) & (differing & 0xFFFFFFFF > spare)
    for index in range(count):
        (_, bottom), (_, top) = shadow_box(lattice, row(triangles, listed[index]))
        first, last = bottom + spare >> shift + band_shift, top - 1 >> shift + band_shift
        reaches[index, 0], reaches[index, 1] = first, last
        changes[np.uint64(first + 1)] += 1
        changes[np.uint64(last + 2)] -= 1
    return count


@bare_kernel
def _fill_bands(
    listed: np.ndarray, reaches: np.ndarray, ends: np.ndarray, members: np.ndarray
) -> None:
    for index in range(len(listed)):
        band = as_int(reaches[index, 0])
        while band <= reaches[index, 1]:
            members[np.uint64(ends[np.uint64(band)])] = listed[index]
            ends[np.uint64(band)] += 1
            band += 1


class Crossings(NamedTuple):
    """Those of one band, and what finding them takes. A span is one row of one triangle."""

    rays: np.ndarray
    keys: np.ndarray
    marks: np.ndarray
    """At each span's first crossing, the span's number; otherwise 0."""
    spans: np.ndarray
    """Three tables of a packet's spans: their lengths, first rays and first keys."""
    begins: np.ndarray
    packet: np.ndarray


def room_for(count: int, band_rows: int) -> Crossings:
    rays, marks = np.empty(count, np.uint32), np.zeros(count + 1, np.uint32)
    spans, begins = np.empty((3, band_rows, WIDTH)), np.empty(band_rows * WIDTH, np.int64)
    return Crossings(rays, np.empty(count), marks, spans, begins, np.empty((9, WIDTH)))


@inline
def _gather(packet: np.ndarray, first: int, mesh: Banded, vertex: int) -> None:
    at, point = numbers(packet, first), numbers(mesh.lattice, 2 * as_int(vertex))
    at[0], at[WIDTH], at[2 * WIDTH] = point[0], point[1], numbers(mesh.depths, 0)[vertex]


@inline
def _split(point: Vector, step: float) -> Any:
    """The column and row at or before a lattice point, and the steps from there."""
    column, line = floor(point[0] * (1 / step)), floor(point[1] * (1 / step))
    return column, line, point[0] - column * step, point[1] - line * step


@inline
def _edge(start: Vector, end: Vector, turn: Any, line: Any, step: float) -> Any:
    """`along_x`, `along_y`, `scale` and `height`.

    A ray lies inside the edge if `along_x * column + along_y * (row - line) + height` is positive.
    `scale` is `1 / abs(along_x)`.
    """
    along_x, along_y = (start[1] - end[1]) * turn, (end[0] - start[0]) * turn
    least = least_inside(along_x, along_y)
    at_column, at_line, x, y = _split(start, step)
    rest = floor((0.0 - along_x * x - along_y * y - least) * (1 / step))
    scale = 1.0 / greater(greater(along_x, 0.0 - along_x), 1e-30)
    # The half keeps rounding in `_within` from reaching a whole number.
    return along_x, along_y, scale, along_y * (line - at_line) - along_x * at_column + rest + 0.5


@inline
def _within(edge: Any, rise: float, columns: Any) -> Any:
    """The first and the last column, less those beyond the edge."""
    (along_x, along_y, scale, height), (first, last) = edge, columns
    limit = floor((height + along_y * rise) * scale)
    return (
        where_less(0.0, along_x, greater(first, 0.0 - limit), first),
        where_less(0.0, along_x, last, lesser(last, limit)),
    )


@inline
def _draw(found: Crossings, solid: int, base: int, shape: Any) -> int:
    """Fill in the spans of the gathered triangles. Returns how many rows they have.

    The first row of `packet` is left with how much each triangle's keys grow from column to column.
    """
    shift, band_shift, tiles_across = shape
    packet, spans, step, band_rows = found.packet, found.spans, float(1 << shift), 1 << band_shift
    a, b, c = (
        vector_at(packet, as_int(0)),
        vector_at(packet, as_int(3)),
        vector_at(packet, as_int(6)),
    )
    bx, by, cx, cy = b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1]
    column, line, x, y = _split((cx, cy, cy), step)
    area = (bx * line - by * column) * step + (bx * y - by * x)  # Each part is exact.
    turn = where_less(area, 0.0, -1.0, 1.0)
    low = greater(0.0 - floor(lesser(a[1], lesser(b[1], c[1])) * (-1 / step)), base)
    stop = lesser(0.0 - floor(greater(a[1], greater(b[1], c[1])) * (-1 / step)), base + band_rows)
    rows = where_less(0.0, area * turn, stop - low, 0.0)
    edges = _edge(b, c, turn, low, step), _edge(c, a, turn, low, step), _edge(a, b, turn, low, step)

    scale, bz, cz = DEPTH_STEPS / area, b[2] - a[2], c[2] - a[2]
    per_x, per_y = (bz * cy - cz * by) * scale, (cz * bx - bz * cx) * scale
    tag = where_less(area, 0.0, 2 * solid + 1, 2 * solid)
    store(packet, 0, floor(per_x * step + 0.5) * 8.0)
    rise, unlimited = 0, (rows * 0.0, rows * 0.0 + 2.0**30)
    while any_less(unlimited[0] + rise, rows):
        columns = _within(edges[0], float(rise), unlimited)
        first, last = _within(edges[2], float(rise), _within(edges[1], float(rise), columns))
        store(spans, rise, where_less(rise, rows, greater(last - first + 1.0, 0.0), 0.0))
        in_band = low + (rise - base)
        ray = floor(in_band * 0.25) * (tiles_across * WIDTH - 4) + in_band + 4.0 * first
        store(spans, band_rows + rise, ray)
        depth = per_x * (first * step - a[0]) + per_y * ((low + rise) * step - a[1])
        store(spans, 2 * band_rows + rise, floor(a[2] * DEPTH_STEPS + depth) * 8.0 + tag)
        rise += 1
    return rise


@routine
def add_crossings(
    mesh: Banded, solid: int, band: int, shape: Any, found: Crossings, count: int
) -> int:
    """Add to the `count` that were found. Returns their new number, or -1 if there is no room."""
    band_shift, stop, packet = shape[1], mesh.starts[band + 1], found.packet
    members, table = numbers(mesh.members, 0), WIDTH << band_shift
    marks, begins, per_column = (
        numbers(found.marks, 0),
        numbers(found.begins, 0),
        numbers(packet, 0),
    )
    lengths, first_rays = numbers(found.spans, 0), numbers(found.spans, table)
    first_keys = numbers(found.spans, 2 * table)
    for start in range(mesh.starts[band], stop, WIDTH):
        for lane in range(WIDTH):
            i, j, k = row(mesh.triangles, members[min(start + lane, stop - 1)])
            _gather(packet, lane, mesh, i)
            _gather(packet, 3 * WIDTH + lane, mesh, j)
            # A lane to spare gets a triangle of no area.
            _gather(packet, 6 * WIDTH + lane, mesh, k if start + lane < stop else j)
        rows = _draw(found, solid, band << band_shift, shape)

        # Spans are short and of any length, so one loop runs through the crossings of them all.
        total, room = 0, len(found.keys) - count
        for span in range(rows * WIDTH):
            marks[min(total, room)], begins[span] = span, total
            total += int(lengths[span])
        if total >= room:
            return -1
        span, marks[total] = 0, 0
        rays, keys = numbers(found.rays, count), numbers(found.keys, count)
        for index in range(total):
            span, marks[index] = max(span, as_int(marks[index])), 0
            along = index - begins[span]
            rays[index] = int(first_rays[span]) + 4 * along
            keys[index] = first_keys[span] + per_column[span & WIDTH - 1] * along
        count += total
    return count
