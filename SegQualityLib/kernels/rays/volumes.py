"""The ray-volume core, after D'Amato, del Fresno and Vénere (2008).

In each band of rows every triangle is given to the rays that it covers, each ray's crossings are
sorted, and the lengths between them are added up by which solids they lie in. The 16 rays of a
tile go through that together. Only tiles that meet something cost anything, so the grid may be
very sparse.
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiling import as_int, bare_kernel, inline, routine
from ..lanes import WIDTH, floor, lesser, load, store, where_less
from ..pointers import numbers
from .crossings import DEPTH_STEPS, Banded, Crossings, add_crossings, room_for
from .tiles import Tiles, deal, sort_lanes, tiles_for

SHARED, FIRST_ONLY, SECOND_ONLY, FIRST_EXCESS, SECOND_EXCESS = range(5)
"""The sums of a sweep. Excess is what the divergence theorem counts beyond the true volume,
where a winding number is neither 0 nor 1."""
SUMS = 5


class Sweep(NamedTuple):
    subgrids: np.ndarray
    """The sums of lengths in depth, for each of the 16 places that a ray has in its tile."""
    covariance: np.ndarray
    """Of the sums' errors, from how 2 x 2 blocks of rays depart from a plane."""
    intervals: np.ndarray
    """If asked for: column, row, first depth, last depth and sum, of what one solid has alone."""

    @property
    def sums(self) -> np.ndarray:
        return self.subgrids.sum(axis=1)


def sweep(
    solids: tuple[Banded, ...],
    bands: range,
    shift: int,
    band_shift: int,
    columns: int,
    keep_intervals: bool = False,
) -> Sweep:
    """Sweep two solids over some bands. With a third, only where that winds positively counts."""
    tiles_across = (columns + 3) // 4
    size, room = tiles_across << band_shift - 2, 2**18
    while True:
        subgrids, covariance = np.zeros((SUMS, WIDTH)), np.zeros((SUMS, SUMS))
        intervals = np.empty((room * keep_intervals, 5))
        count = _sweep(
            solids, bands.start, bands.stop, (shift, band_shift, tiles_across),
            room_for(room, 1 << band_shift), tiles_for(size, room), np.zeros((SUMS, WIDTH)),
            subgrids, covariance, intervals,
        )  # fmt: skip
        if count >= 0:
            scaled = subgrids / DEPTH_STEPS, covariance / DEPTH_STEPS**2
            return Sweep(*scaled, intervals[:count].copy())
        room *= 4


@inline
def _decoded(key: Any) -> Any:
    """The depth, the solid's number, and +1 if the ray enters it or -1 if it leaves."""
    depth = floor(key * 0.125)
    number = floor(key * 0.5) - 4.0 * depth
    return depth, number, 2.0 * (key - 8.0 * depth) - 4.0 * number - 1.0


@inline
def _is_set(winding: Any) -> Any:
    return lesser(winding * winding, 1.0)


@bare_kernel
def _sweep(
    solids: Any,
    first_band: int,
    stop_band: int,
    shape: tuple[int, int, int],
    found: Crossings,
    tiles: Tiles,
    lengths: np.ndarray,
    subgrids: np.ndarray,
    covariance: np.ndarray,
    intervals: np.ndarray,
) -> int:
    """Returns the number of intervals kept, or -1 if the buffers are too small."""
    _, band_shift, tiles_across = shape
    kept, slots, zero = 0, tiles.slots, load(lengths, 0)
    for band in range(first_band, stop_band):
        count = as_int(0)
        for solid in range(len(solids)):
            count = add_crossings(solids[solid], solid, band, shape, found, count)
            if count < 0:
                return -1
        met = deal(found, count, tiles)
        if met < 0:
            return -1
        for index in range(met):
            start, stop = tiles.starts[index], tiles.starts[index + 1]
            sort_lanes(slots, start, stop)
            # Each solid's winding number; the lengths inside; and those times the winding numbers.
            first = second = shared = in_first = in_second = first_all = second_all = zero
            limit = zero + (1.0 if len(solids) < 3 else 0.0)
            for at in range(start, stop - 1):
                depth, number, step = _decoded(load(slots, at))
                first = first + where_less(number, 0.5, step, 0.0)
                second = second + where_less((number - 1.0) * (number - 1.0), 0.5, step, 0.0)
                limit = limit + where_less((number - 2.0) * (number - 2.0), 0.5, step, 0.0)
                length = _decoded(load(slots, at + 1))[0] - depth
                length = where_less(zero - limit, -0.5, length, 0.0)
                one, other = _is_set(first), _is_set(second)
                shared = shared + length * one * other
                in_first, in_second = in_first + length * one, in_second + length * other
                first_all, second_all = first_all + length * first, second_all + length * second
                if len(intervals):
                    if kept + WIDTH > len(intervals):
                        return -1
                    store(lengths, 0, depth)
                    store(lengths, 1, length * (one - other))
                    line, column = divmod(as_int(tiles.met[index]), tiles_across)
                    kept = _keep(
                        lengths, 4 * column, (band << band_shift) + 4 * line, intervals, kept
                    )
            store(lengths, SHARED, shared)
            store(lengths, FIRST_ONLY, in_first - shared)
            store(lengths, SECOND_ONLY, in_second - shared)
            store(lengths, FIRST_EXCESS, first_all - in_first)
            store(lengths, SECOND_EXCESS, second_all - in_second)
            _add_up(lengths, subgrids, covariance)
    return kept


@routine
def _keep(lanes: np.ndarray, column: int, line: int, intervals: np.ndarray, kept: int) -> int:
    """`lanes` has each ray's depth, and its length: positive in the first solid alone."""
    for lane in range(WIDTH):
        depth, length = lanes[0, lane], lanes[1, lane]
        intervals[kept, 0], intervals[kept, 1] = column + (lane >> 2), line + (lane & 3)
        intervals[kept, 2] = depth / DEPTH_STEPS
        intervals[kept, 3] = (depth + abs(length)) / DEPTH_STEPS
        intervals[kept, 4] = FIRST_ONLY if length > 0 else SECOND_ONLY
        kept += length != 0
    return kept


@routine
def _add_up(lengths: np.ndarray, subgrids: np.ndarray, covariance: np.ndarray) -> None:
    """Add a tile's lengths to those of the other tiles."""
    for part in range(SUMS):
        store(subgrids, part, load(subgrids, part) + load(lengths, part))
    for block in range(4):
        ray = block // 2 * 8 + block % 2 * 2  # The first of 2 x 2.
        for part in range(SUMS):
            even = lengths[part, ray] + lengths[part, ray + 5]
            odd = lengths[part, ray + 1] + lengths[part, ray + 4]
            lengths[part, ray] = even - odd
    for part in range(SUMS):
        for other in range(SUMS):
            a, b = numbers(lengths, part * WIDTH), numbers(lengths, other * WIDTH)
            covariance[part, other] += a[0] * b[0] + a[2] * b[2] + a[8] * b[8] + a[10] * b[10]
