"""The ray-volume core, after D'Amato, del Fresno and Vénere (2008).

In each band of rows every triangle is given to the rays that it covers, each ray's crossings are
sorted, and the lengths between them are added up by which solids they lie in. The 16 rays of a
tile go through that together. Only tiles that meet something cost anything, so the grid may be
very sparse.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiling import as_int, inline, kernel, routine
from .crossings import DEPTH_STEPS, Banded, Crossings, add_crossings, room_for
from .lanes import WIDTH, any_less, floor, greater, item, lesser, load, put, store, where_less

SHARED, FIRST_ONLY, SECOND_ONLY, FIRST_EXCESS, SECOND_EXCESS = range(5)
"""The sums of a sweep. Excess is what the divergence theorem counts beyond the true volume,
where a winding number is neither 0 nor 1."""
SUMS = 5

_BEYOND = 8 * DEPTH_STEPS + 6
"""The key that fills up a ray with fewer crossings than its neighbours. It is of no solid."""


class Sweep(NamedTuple):
    sums: np.ndarray
    """Of lengths in depth, over all rays."""
    covariance: np.ndarray
    """Of the sums' errors, from how 2 x 2 blocks of rays depart from a plane."""
    intervals: np.ndarray
    """If asked for: column, row, first depth, last depth and sum, of what one solid has alone."""


class Tiles(NamedTuple):
    """A band's keys, by ray."""

    cursors: np.ndarray
    seen: np.ndarray
    """Both are 0 between bands. One has a number for each ray, the other for each tile."""
    met: np.ndarray
    """The tiles that have a crossing."""
    starts: np.ndarray
    """Where the rows of each of those begin in `slots`."""
    slots: np.ndarray


def sweep(
    solids: tuple[Banded, ...],
    bands: range,
    shift: int,
    band_shift: int,
    columns: int,
    keep_intervals: bool = False,
) -> Sweep:
    """Sweep two solids over some bands. A third solid, if given, limits what is counted."""
    tiles_across = (columns + 3) // 4
    size, room = tiles_across << band_shift - 2, 2**18
    while True:
        cursors, seen, met = np.zeros((size, WIDTH), np.uint32), *np.zeros((2, size + 1), np.uint32)
        slots = np.empty((2 * room // WIDTH, WIDTH))
        tiles = Tiles(cursors, seen, met, np.zeros(size + 1, np.int64), slots)
        totals, intervals = np.zeros((1 + SUMS, SUMS)), np.empty((room * keep_intervals, 5))
        count = _sweep(
            solids, bands.start, bands.stop, (shift, band_shift, tiles_across),
            room_for(room, 1 << band_shift), tiles, np.zeros((SUMS, WIDTH)), totals, intervals,
        )  # fmt: skip
        if count >= 0:
            return Sweep(
                totals[0] / DEPTH_STEPS, totals[1:] / DEPTH_STEPS**2, intervals[:count].copy()
            )
        room *= 4


@routine
def _deal(found: Crossings, count: int, tiles: Tiles) -> int:
    """Put each key into its ray's lane. Returns how many tiles were met, or -1 without room."""
    cursors, seen, met, starts, slots = tiles
    number = 0
    for index in range(count):
        ray = np.uint64(item(found.rays, np.uint64(index)))
        tile = ray // np.uint64(WIDTH)
        put(cursors, ray, item(cursors, ray) + 1)
        put(met, np.uint64(number), tile)
        number += 1 - item(seen, tile)
        put(seen, tile, 1)
    for index in range(number):
        first, deepest = as_int(met[index]) * WIDTH, 0
        for lane in range(WIDTH):
            deepest = max(deepest, as_int(item(cursors, np.uint64(first + lane))))
            put(cursors, np.uint64(first + lane), starts[index] * WIDTH + lane)
        starts[index + 1] = starts[index] + deepest
    if starts[number] > len(slots):
        return -1
    for index in range(starts[number] * WIDTH):
        put(slots, np.uint64(index), _BEYOND)
    for index in range(count):
        ray = np.uint64(item(found.rays, np.uint64(index)))
        at = item(cursors, ray)
        put(slots, np.uint64(at), item(found.keys, np.uint64(index)))
        put(cursors, ray, at + WIDTH)
    for index in range(number):
        seen[met[index]] = 0
        for lane in range(WIDTH):
            put(cursors, np.uint64(as_int(met[index]) * WIDTH + lane), 0)
    return number


@inline
def _sort(slots: np.ndarray, first: int, stop: int) -> None:
    """Shell sort, in each lane; for the few crossings of most rays, one pass of insertion sort."""
    gap = 1
    while gap * 32 < stop - first:
        gap = gap * 3 + 1
    while gap:
        for index in range(first + gap, stop):
            key, at = load(slots, index), index
            # Going too far does no harm, so only every eighth row pays for a test.
            while at - gap >= first and (at & 7 or any_less(key, load(slots, at - gap))):
                earlier = load(slots, at - gap)
                store(slots, at, greater(key, earlier))
                key, at = lesser(key, earlier), at - gap
            store(slots, at, key)
        gap //= 3


@inline
def _is_set(winding: Any) -> Any:
    return lesser(winding * winding, 1.0)


@kernel
def _sweep(
    solids: Any,
    first_band: int,
    stop_band: int,
    shape: tuple[int, int, int],
    found: Crossings,
    tiles: Tiles,
    lengths: np.ndarray,
    totals: np.ndarray,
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
        met = _deal(found, count, tiles)
        if met < 0:
            return -1
        for index in range(met):
            tile, start, stop = (
                as_int(tiles.met[index]),
                tiles.starts[index],
                tiles.starts[index + 1],
            )
            _sort(slots, start, stop)
            first = second = shared = in_first = in_second = first_all = second_all = zero
            region = zero + (1.0 if len(solids) < 3 else 0.0)
            for at in range(start, stop - 1):
                key = load(slots, at)
                depth = floor(key * 0.125)
                number = floor(key * 0.5) - 4.0 * depth
                step = 2.0 * (key - 8.0 * depth) - 4.0 * number - 1.0
                first = first + where_less(number, 0.5, step, 0.0)
                second = second + where_less((number - 1.0) * (number - 1.0), 0.5, step, 0.0)
                region = region + where_less((number - 2.0) * (number - 2.0), 0.5, step, 0.0)
                length = (floor(load(slots, at + 1) * 0.125) - depth) * _is_set(region)
                one, other = _is_set(first), _is_set(second)
                shared = shared + length * one * other
                in_first, in_second = in_first + length * one, in_second + length * other
                first_all, second_all = first_all + length * first, second_all + length * second
                if len(intervals):
                    if kept + WIDTH > len(intervals):
                        return -1
                    store(lengths, 0, depth)
                    store(lengths, 1, length * (one - other))
                    line, column = divmod(tile, tiles_across)
                    kept = _keep(
                        lengths, 4 * column, (band << band_shift) + 4 * line, intervals, kept
                    )
            store(lengths, SHARED, shared)
            store(lengths, FIRST_ONLY, in_first - shared)
            store(lengths, SECOND_ONLY, in_second - shared)
            store(lengths, FIRST_EXCESS, first_all - in_first)
            store(lengths, SECOND_EXCESS, second_all - in_second)
            _add_up(lengths, totals)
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


@inline
def _diagonals(lengths: np.ndarray, part: int, ray: int) -> tuple[float, float]:
    at = np.uint64(part * WIDTH + ray)
    even = item(lengths, at) + item(lengths, at + np.uint64(5))
    return even, item(lengths, at + np.uint64(1)) + item(lengths, at + np.uint64(4))


@routine
def _add_up(lengths: np.ndarray, totals: np.ndarray) -> None:
    for ray in (0, 2, 8, 10):
        for part in range(SUMS):
            even, odd = _diagonals(lengths, part, ray)
            put(totals, np.uint64(part), item(totals, np.uint64(part)) + even + odd)
            put(lengths, np.uint64(part * WIDTH + ray), even - odd)
    for part in range(SUMS):
        for other in range(SUMS):
            product = 0.0
            for ray in (0, 2, 8, 10):
                product += item(lengths, np.uint64(part * WIDTH + ray)) * item(
                    lengths, np.uint64(other * WIDTH + ray)
                )
            at = np.uint64((1 + part) * SUMS + other)
            put(totals, at, item(totals, at) + product)
