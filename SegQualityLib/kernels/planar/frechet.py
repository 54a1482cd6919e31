"""The continuous Fréchet distance between closed curves, in memory linear in their length.

Whether a leash is long enough is decided in the free space of Alt and Godau (1995), one edge of
the first curve, the walker, at a time, visiting only what can be reached. The second curve, the
track, is laid out twice, so that a walk may begin anywhere on it and must end one lap later.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from ..lanes import greater, lesser
from ..pointers import Pointer, numbers, rows
from .hausdorff import Gap, ring_hausdorff
from .points import cross, dot, length, scaled, squared
from .trees import Tree, View, view_of

BLOCKED = 2.0
"""In place of a share of an edge, where none can be reached."""
ACCURACY = 1e-3
"""The search ends when a leash that is too short and one that suffices differ by this share."""


class Run(NamedTuple):
    """Edges of the track, all of which can be reached at one vertex of the walker."""

    first: float
    last: float
    share: float
    """Of the first edge, at which the run begins."""


class Room(NamedTuple):
    """The memory of a `Course`, for one thread."""

    points: np.ndarray
    travelled: np.ndarray
    runs: np.ndarray


class Course(NamedTuple):
    obstacle: Pointer
    """The walker's and the track's point at the last place that a longer leash would pass."""
    walker: Pointer
    """One lap of `steps` edges, with its first point repeated."""
    steps: int
    track: Pointer
    """Two laps, of `lap` edges each."""
    lap: int
    travelled: Pointer
    """The length of the track up to each of its points."""
    runs: tuple[Pointer, Pointer]
    """Those at one vertex of the walker and those at the next, in turn."""


def room_for(edges: int) -> Room:
    """For rings with up to so many edges."""
    size = 2 * edges + 1
    return Room(np.empty(2 + edges + 1 + size, complex), np.empty(size), np.empty((2 * size, 3)))


def ring_frechet(a: Tree, b: Tree, guess: float, zero: float, accuracy: float = ACCURACY) -> Gap:
    """The Fréchet distance between two rings that turn the same way; `guess` is a little less.

    It is right to half of `accuracy`. The gap's points can be relied on if that is very small.
    """
    hausdorff = ring_hausdorff(a, b, guess, zero)
    room = room_for(max(len(a.edges), len(b.edges)))
    return _ring_frechet(a, b, room, hausdorff, zero, accuracy)


@kernel
def _ring_frechet(a: Tree, b: Tree, room: Room, gap: Gap, zero: float, accuracy: float) -> Gap:
    return frechet_gap(view_of(a), view_of(b), room, gap, np.inf, zero, accuracy)


@inline
def _entry(centre: complex, tail: complex, head: complex, least: float, leash: float) -> float:
    """The first share of an edge, from `least` on, that is within `leash` of `centre`."""
    along, offset = head - tail, centre - tail
    if squared(offset - scaled(along, least)) <= leash * leash:
        return least
    size, ahead, aside = squared(along), dot(offset, along), cross(offset, along)
    room = leash * leash * size - aside * aside
    if ahead <= least * size or room < 0.0:
        return BLOCKED
    share = (ahead - math.sqrt(room)) / size
    return greater(share, least) if share <= 1.0 else BLOCKED


@inline
def _add_run(runs: Pointer, count: int, first: int, last: int, share: float) -> int:
    if count and share == 0.0 and runs[count - 1].last == first - 1:
        runs[count - 1] = Run(runs[count - 1].first, 1.0 * last, runs[count - 1].share)
        return count
    runs[count] = Run(1.0 * first, 1.0 * last, share)
    return count + 1


@inline
def _advance(
    course: Course, vertex: int, count: int, stop: int, leash: float, longer: float
) -> int:
    """From the runs at one vertex of the walker, those at the next. Returns how many.

    Each edge of the track makes a cell of the free space with the walker's. It is entered at the
    share `left` of the track's edge or `below` of the walker's, and left at `right` or above.
    """
    obstacle, walker, _, track, _, travelled, (even, odd) = course
    here, there = walker[vertex], walker[vertex + 1]
    runs, reached = (odd, even) if vertex & 1 else (even, odd)
    run, made, edge, below = 0, as_int(0), as_int(0), BLOCKED
    while edge < stop:
        while run < count and runs[run].last < edge:
            run += 1
        left = BLOCKED
        if run < count:
            first = as_int(runs[run].first)
            if below == BLOCKED and edge < first:
                edge = first
            if edge >= first:
                left = runs[run].share if edge == first else 0.0
        elif below == BLOCKED:
            break
        tail, head = track[edge], track[edge + 1]

        if below == 0.0:  # Track within the leash's slack of this point is free at every step.
            slack = leash - math.sqrt(greater(squared(tail - here), squared(tail - there)))
            free_until, leap = travelled[edge] + slack, 1
            if travelled[edge + 1] < free_until:
                while edge + 2 * leap <= stop and travelled[edge + 2 * leap] < free_until:
                    leap *= 2
                made = _add_run(reached, made, edge, edge + leap - 1, 0.0)
                edge += leap
                continue

        from_track = left if below == BLOCKED else 0.0
        from_walker = below if left == BLOCKED else 0.0
        right = _entry(there, tail, head, from_track, leash)
        below = _entry(head, here, there, from_walker, leash)
        if right != BLOCKED:
            made = _add_run(reached, made, edge, edge, right)
        if longer > leash:
            share = _entry(there, tail, head, from_track, longer)
            if right == BLOCKED and share != BLOCKED:
                obstacle[0], obstacle[1] = there, tail + scaled(head - tail, share)
            share = _entry(head, here, there, from_walker, longer)
            if below == BLOCKED and share != BLOCKED:
                obstacle[0], obstacle[1] = here + scaled(there - here, share), head
        edge += 1
    return made


@inline
def _closes(
    course: Course, first: int, share: float, last: int, leash: float, longer: float
) -> bool:
    """Whether some walk that begins in this free stretch of the track ends there, a lap later.

    If all walks from a start onwards end beyond that start, no start before the earliest of those
    ends can close. So the start moves there, until it is reached again or leaves the stretch.
    """
    lap, (even, odd) = course.lap, course.runs
    ends = odd if course.steps & 1 else even
    while True:
        count = _add_run(even, as_int(0), first, last, share)
        for vertex in range(course.steps):
            count = _advance(course, vertex, count, last + lap + 1, leash, longer)
            if count == 0:
                return False
        run = 0
        while run < count and ends[run].last < first + lap:
            run += 1
        if run == count:
            return False
        edge = as_int(ends[run].first) - lap
        if edge < first or (edge == first and ends[run].share <= share + 1e-9):
            return True
        first, share = edge, ends[run].share


@routine
def _suffices(course: Course, leash: float, longer: float) -> bool:
    """Whether `leash` is long enough. A `longer` one, if it is longer, marks the obstacle."""
    start, track, edge = course.walker[0], course.track, as_int(0)
    while edge < course.lap:
        first, share = edge, _entry(start, track[edge], track[edge + 1], 0.0, leash)
        if share != BLOCKED:
            while edge + 1 < course.lap and squared(track[edge + 1] - start) <= leash * leash:
                edge += 1
            if _closes(course, first, share, edge, leash, longer):
                return True
        edge += 1
    return False


@routine
def _lay_out(ring: View, away_from: complex, points: Pointer, edges: int) -> None:
    """Go so many edges round the ring, from its vertex that is farthest from a point."""
    start, farthest = 0, -1.0
    for edge in range(ring.size):
        gap = squared(ring.edges[edge].tail - away_from)
        if gap > farthest:
            start, farthest = edge, gap
    for index in range(edges + 1):
        points[index] = ring.edges[start].tail
        start = start + 1 if start + 1 < ring.size else 0


@inline
def _course(walker: View, track: View, room: Room) -> Course:
    size = 2 * track.size + 1
    obstacle, walk = numbers(room.points, 0), numbers(room.points, 2)
    laps, travelled = numbers(room.points, 3 + walker.size), numbers(room.travelled, 0)
    # At an outlying vertex, the leash reaches few stretches of the track.
    _lay_out(walker, scaled(track.boxes[0].low + track.boxes[0].high, 0.5), walk, walker.size)
    _lay_out(track, walk[0], laps, size - 1)
    obstacle[0] = obstacle[1] = walk[0]
    travelled[0] = 0.0
    for index in range(1, size):
        travelled[index] = travelled[index - 1] + length(laps[index] - laps[index - 1])
    runs = rows(room.runs, 0, Run), rows(room.runs, size, Run)
    return Course(obstacle, walk, walker.size, laps, track.size, travelled, runs)


@routine
def frechet_gap(
    a: View, b: View, room: Room, hausdorff: Gap, limit: float, zero: float, accuracy: float
) -> Gap:
    """`ring_frechet`, given the rings' Hausdorff distance; infinite if it is above `limit`."""
    swapped = a.size > b.size
    walker, track = (b, a) if swapped else (a, b)
    course = _course(walker, track, room)

    # Hausdorff's distance is never longer, and for similar curves it is often the same.
    short, enough = greater(hausdorff.distance * (1.0 + 1e-6), zero), limit
    if _suffices(course, short, 0.0):
        return hausdorff
    if limit < np.inf and not _suffices(course, limit, 0.0):
        return Gap(np.inf, 0j, 0j, -1)
    stride = 0.1 * short
    while enough - short > accuracy * short:
        leash = lesser(short + stride, (short + enough) / 2.0)
        if _suffices(course, leash, 0.0):
            enough = leash
        else:
            short, stride = leash, 3.0 * stride
    if accuracy < ACCURACY:
        _suffices(course, short, short * (1.0 + 100.0 * accuracy))
    first, second = course.obstacle[as_int(swapped)], course.obstacle[1 - swapped]
    return Gap((short + enough) / 2.0, first, second, -1)
