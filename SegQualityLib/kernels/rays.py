"""The ray-volume core, after D'Amato, del Fresno and Vénere (2008).

Triangles are sorted into bands of rows. In each band every triangle is given to the rays that it
covers, each ray's crossings are sorted, and the lengths between them are added up by which solids
they lie in. Only rays that meet something cost anything, so the grid may be very sparse.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiling import as_int, inline, kernel
from .shadows import WIDE, covers, depth_at, narrowed, project, shadow, shadow_box
from .vectors import row

SHARED, FIRST_ONLY, SECOND_ONLY, FIRST_EXCESS, SECOND_EXCESS = range(5)
"""The sums of a sweep. Excess is what the divergence theorem counts beyond the true volume,
where a winding number is neither 0 nor 1."""
SUMS = 5

DEPTH_BITS = 58
"""Depths lie from 0 to 1 and are sorted as integers, above two bits of solid and one of turn."""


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
    spans, sizes = np.empty((len(triangles), 3), np.int32), np.zeros(bands + 1, np.int64)
    count = _find_spans(lattice, triangles, shift, band_shift, spans, sizes)
    starts = np.cumsum(sizes)
    members = np.empty(starts[-1], np.int32)
    _fill_bands(spans[:count], starts.copy(), members)
    return Banded(lattice, depths, triangles, starts, members)


@kernel
def _find_spans(
    lattice: np.ndarray,
    triangles: np.ndarray,
    shift: int,
    band_shift: int,
    spans: np.ndarray,
    sizes: np.ndarray,
) -> int:
    count = 0
    for index in range(len(triangles)):
        left, right, bottom, top = shadow_box(lattice, row(triangles, index))
        first, last = -(-bottom >> shift), top >> shift
        spans[count, 0], spans[count, 1] = index, first >> band_shift
        spans[count, 2] = last >> band_shift
        count += (first <= last) & (-(-left >> shift) <= right >> shift)
    for index in range(count):
        for band in range(spans[index, 1], spans[index, 2] + 1):
            sizes[band + 1] += 1
    return count


@kernel
def _fill_bands(spans: np.ndarray, ends: np.ndarray, members: np.ndarray) -> None:
    for index in range(len(spans)):
        for band in range(spans[index, 1], spans[index, 2] + 1):
            members[ends[band]] = spans[index, 0]
            ends[band] += 1


class Sweep(NamedTuple):
    sums: np.ndarray
    """Of lengths in depth, over all rays."""
    covariance: np.ndarray
    """Of the sums' errors, from how 2 x 2 blocks of rays depart from a plane."""
    intervals: np.ndarray
    """If asked for: column, row, first depth, last depth and sum, of what one solid has alone."""


def sweep(
    solids: tuple[Banded, ...],
    bands: range,
    shift: int,
    band_shift: int,
    columns: int,
    keep_intervals: bool = False,
) -> Sweep:
    """Sweep two solids over some bands. A third solid, if given, limits what is counted."""
    blocks = (columns + 1) // 2 << band_shift - 1
    room = 2**18
    while True:
        totals, heads = np.zeros((1 + SUMS, SUMS)), np.zeros((blocks, 4), np.uint32)
        scratch = heads, np.empty(blocks + 1, np.uint32), np.empty(room, np.uint32)
        keys, line = np.empty((2, room), np.int64)
        intervals = np.empty((room if keep_intervals else 0, 5))
        count = _sweep(
            solids, bands.start, bands.stop, shift, band_shift, *scratch, keys, line, totals,
            np.empty((4, SUMS)), intervals,
        )  # fmt: skip
        if count >= 0:
            return Sweep(totals[0], totals[1:], intervals[:count].copy())
        room *= 8


@inline
def _sort(keys: np.ndarray, count: int) -> None:
    """Shell sort; for the few crossings of most rays, that is one pass of insertion sort."""
    gap = 1
    while gap * 16 < count:
        gap = gap * 3 + 1
    while gap:
        for index in range(gap, count):
            key, at = keys[np.uint64(index)], index
            while at >= gap and keys[np.uint64(at - gap)] > key:
                keys[np.uint64(at)] = keys[np.uint64(at - gap)]
                at -= gap
            keys[np.uint64(at)] = key
        gap //= 3


@kernel
def _sweep(
    solids: Any,
    first_band: int,
    stop_band: int,
    shift: int,
    band_shift: int,
    heads: np.ndarray,
    touched: np.ndarray,
    links: np.ndarray,
    keys: np.ndarray,
    line: np.ndarray,
    totals: np.ndarray,
    lengths: np.ndarray,
    intervals: np.ndarray,
) -> int:
    """Returns the number of intervals kept, or -1 if the buffers are too small."""
    block_columns = len(heads) >> band_shift - 1
    unit, kept = 0.5**DEPTH_BITS, 0
    for band in range(first_band, stop_band):
        base = band << band_shift
        crossings, blocks = 1, 0  # Each ray's crossings form a linked list, which ends at 0.
        for solid in range(len(solids)):
            lattice, depths, triangles, starts, members = solids[solid]
            for member in range(starts[band], starts[band + 1]):
                triangle = row(triangles, members[np.uint64(member)])
                left, right, bottom, top = shadow_box(lattice, triangle)
                turn, edges, plane = shadow(lattice, depths, triangle)
                stop = min((top >> shift) + 1, base + (1 << band_shift)) if turn else 0
                for ray_row in range(max(-(-bottom >> shift), base), stop):
                    y, first, last = ray_row << shift, left, right
                    if (right - left) >> shift > WIDE:
                        first, last = narrowed(edges, left, right, y, y)
                    if crossings + ((last - first) >> shift) + 2 > len(keys):
                        return -1
                    for column in range(-(-first >> shift), (last >> shift) + 1):
                        if not covers(edges, column << shift, y):
                            continue
                        depth = np.int64(depth_at(edges, plane, column << shift, y) / unit)
                        block = np.uint64(((ray_row - base) >> 1) * block_columns + (column >> 1))
                        own = np.uint64((ray_row & 1) * 2 + (column & 1))
                        touched[np.uint64(blocks)] = block
                        seen = heads[block, 0] | heads[block, 1] | heads[block, 2] | heads[block, 3]
                        blocks += seen == 0
                        keys[np.uint64(crossings)] = depth << 3 | solid << 1 | (turn < 0)
                        links[np.uint64(crossings)] = heads[block, own]
                        heads[block, own] = crossings
                        crossings += 1

        for index in range(blocks):
            block = np.uint64(touched[index])
            for ray in range(4):
                count, link = 0, heads[block, ray]
                heads[block, ray] = 0
                while link:
                    line[np.uint64(count)] = keys[link]
                    count, link = count + 1, links[link]
                _sort(line, count)
                first = second = shared = first_only = second_only = 0
                first_excess = second_excess = 0.0
                region = 0 if len(solids) > 2 else 1
                for at in range(count - 1):
                    key = line[np.uint64(at)]
                    step, solid = (key & 1) * 2 - 1, key >> 1 & 3
                    first += step * (solid == 0)
                    second += step * (solid == 1)
                    region += step * (solid == 2)
                    length = ((line[np.uint64(at + 1)] >> 3) - (key >> 3)) * (region != 0)
                    in_first, in_second = first != 0, second != 0
                    shared += length * (in_first & in_second)
                    first_only += length * (in_first > in_second)
                    second_only += length * (in_first < in_second)
                    if (first | second) & ~1:
                        first_excess += float(length) * (first - in_first)
                        second_excess += float(length) * (second - in_second)
                    if len(intervals) and length and in_first != in_second:
                        if kept == len(intervals):
                            return -1
                        intervals[kept, 0] = as_int(block) % block_columns * 2 + (ray & 1)
                        intervals[kept, 1] = base + as_int(block) // block_columns * 2 + (ray >> 1)
                        intervals[kept, 2] = (key >> 3) * unit
                        intervals[kept, 3] = ((key >> 3) + length) * unit
                        intervals[kept, 4] = FIRST_ONLY if in_first else SECOND_ONLY
                        kept += 1
                lengths[ray, SHARED], lengths[ray, FIRST_ONLY] = shared, first_only
                lengths[ray, SECOND_ONLY] = second_only
                lengths[ray, FIRST_EXCESS] = first_excess
                lengths[ray, SECOND_EXCESS] = second_excess
            for part in range(SUMS):
                even = (lengths[0, part] + lengths[3, part]) * unit
                odd = (lengths[1, part] + lengths[2, part]) * unit
                totals[0, part] += even + odd
                lengths[0, part] = even - odd
            for part in range(SUMS):
                for other in range(SUMS):
                    totals[1 + part, other] += lengths[0, part] * lengths[0, other]
    return kept
