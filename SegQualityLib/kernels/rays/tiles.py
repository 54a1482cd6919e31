"""A band's crossings, sorted along each ray, with the 16 rays of a tile side by side in lanes."""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, routine
from ..lanes import WIDTH, any_less, greater, lesser, load, store
from ..pointers import numbers
from .crossings import DEPTH_STEPS, Crossings

_BEYOND = 8 * DEPTH_STEPS + 6
"""The key that fills up a ray with fewer crossings than its neighbours. It is of no solid."""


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
    """A tile has as many rows as its deepest ray has keys."""


def tiles_for(count: int, crossings: int) -> Tiles:
    seen, met = np.zeros((2, count + 1), np.uint32)
    cursors, slots = np.zeros((count, WIDTH), np.uint32), np.empty((2 * crossings // WIDTH, WIDTH))
    return Tiles(cursors, seen, met, np.zeros(count + 1, np.int64), slots)


@routine
def deal(found: Crossings, count: int, tiles: Tiles) -> int:
    """Put each key into its ray's lane. Returns how many tiles were met, or -1 without room."""
    rays, keys, slots = numbers(found.rays, 0), numbers(found.keys, 0), numbers(tiles.slots, 0)
    cursors, seen, met = numbers(tiles.cursors, 0), numbers(tiles.seen, 0), numbers(tiles.met, 0)
    starts, number = numbers(tiles.starts, 0), 0
    for index in range(count):
        tile = as_int(rays[index] // np.uint32(WIDTH))
        cursors[rays[index]] += 1
        if not seen[tile]:
            met[number], seen[tile] = tile, 1
            number += 1
    for index in range(number):
        own, deepest = numbers(tiles.cursors, as_int(met[index]) * WIDTH), 0
        for lane in range(WIDTH):
            deepest, own[lane] = max(deepest, as_int(own[lane])), starts[index] * WIDTH + lane
        starts[index + 1] = starts[index] + deepest
    if starts[number] > len(tiles.slots):
        return -1
    for index in range(starts[number] * WIDTH):
        slots[index] = _BEYOND
    for index in range(count):
        ray = rays[index]
        slots[cursors[ray]] = keys[index]
        cursors[ray] += WIDTH
    for index in range(number):
        seen[met[index]] = 0
        for lane in range(WIDTH):
            cursors[as_int(met[index]) * WIDTH + lane] = 0
    return number


@inline
def sort_lanes(slots: np.ndarray, first: int, stop: int) -> None:
    """Shell sort, in each lane; for the few crossings of most rays, one pass of insertion sort."""
    gap = 1
    while gap * 32 < stop - first:
        gap = gap * 3 + 1
    while gap:
        for index in range(first + gap, stop):
            key, at, steps = load(slots, index), index, 1
            # Going too far does no harm, so only every eighth step pays for a test.
            while at - gap >= first and (steps & 7 or any_less(key, load(slots, at - gap))):
                earlier = load(slots, at - gap)
                store(slots, at, greater(key, earlier))
                key, at, steps = lesser(key, earlier), at - gap, steps + 1
            store(slots, at, key)
        gap //= 3
