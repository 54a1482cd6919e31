"""The continuous Fréchet distance between closed curves, in memory linear in their length.

Whether a leash is long enough is decided in the free space of Alt and Godau (1995), one edge of
the first curve at a time, visiting only what can be reached. The second curve is laid out twice,
so that a walk may begin anywhere on it and must end one lap later.
"""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from .hausdorff import Gap, ring_hausdorff
from .points import cross, dot, length, scaled, squared
from .trees import Tree

BLOCKED = 2.0
"""In place of a share of an edge, where none can be reached."""
FIRST, LAST, SHARE = 0, 1, 2
ACCURACY = 1e-3


class Course(NamedTuple):
    walker: np.ndarray
    """One lap of the first curve, with its first point repeated."""
    track: np.ndarray
    """Two laps of the second."""
    travelled: np.ndarray
    """The length of the track up to each of its points."""
    runs: np.ndarray
    """(2, n, 3): the runs of track edges that can be reached at this vertex and at the next: the
    FIRST and LAST edge, and the SHARE of the first at which the run begins."""
    obstacle: np.ndarray
    """The walker's and the track's point at the last place that a longer leash would pass."""


@inline
def _entry(centre: complex, tail: complex, head: complex, least: float, leash: float) -> float:
    """The first share of an edge, from `least` on, that is within `leash` of `centre`."""
    along, offset = head - tail, centre - tail
    if squared(offset - scaled(along, least)) <= leash * leash:
        return least
    size, ahead = squared(along), dot(offset, along)
    room = leash * leash * size - cross(offset, along) ** 2
    if ahead <= least * size or room < 0.0:
        return BLOCKED
    share = (ahead - room**0.5) / size
    return max(share, least) if share <= 1.0 else BLOCKED


@inline
def _add_run(runs: np.ndarray, count: int, first: int, last: int, share: float) -> int:
    if not (count and share == 0.0 and runs[count - 1, LAST] == first - 1):
        runs[count, FIRST], runs[count, SHARE] = first, share
        count += 1
    runs[count - 1, LAST] = last
    return count


@inline
def _advance(
    course: Course, vertex: int, count: int, stop: int, leash: float, longer: float
) -> int:
    """From the runs at one vertex of the walker, those at the next. Returns how many."""
    here, there = course.walker[vertex], course.walker[vertex + 1]
    runs, reached = course.runs[vertex % 2], course.runs[1 - vertex % 2]
    track, travelled = course.track, course.travelled
    run, made, edge, below = 0, as_int(0), as_int(0), BLOCKED
    while edge < stop:
        while run < count and runs[run, LAST] < edge:
            run += 1
        if below == BLOCKED:
            if run == count:
                break
            edge = max(edge, as_int(runs[run, FIRST]))
        left = BLOCKED
        if run < count and edge >= runs[run, FIRST]:
            left = runs[run, SHARE] if edge == runs[run, FIRST] else 0.0
        tail, head = track[edge], track[edge + 1]

        if below == 0.0:  # Track within the leash's slack of this point is free at every step.
            slack = leash - max(squared(tail - here), squared(tail - there)) ** 0.5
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
                course.obstacle[0], course.obstacle[1] = there, tail + scaled(head - tail, share)
            share = _entry(head, here, there, from_walker, longer)
            if below == BLOCKED and share != BLOCKED:
                course.obstacle[0], course.obstacle[1] = here + scaled(there - here, share), head
        edge += 1
    return made


@routine
def _closes(
    course: Course, first: int, share: float, last: int, leash: float, longer: float
) -> bool:
    """Whether some walk that begins in this free stretch of the track ends there, a lap later.

    If all walks from a start onwards end beyond that start, no start before the earliest of those
    ends can close. So the start moves there, until it is reached again or leaves the stretch.
    """
    lap, steps = len(course.track) // 2, len(course.walker) - 1
    while True:
        count = _add_run(course.runs[0], as_int(0), first, last, share)
        for vertex in range(steps):
            count = _advance(course, vertex, count, last + lap + 1, leash, longer)
            if count == 0:
                return False
        ends, run = course.runs[steps % 2], 0
        while run < count and ends[run, LAST] < first + lap:
            run += 1
        if run == count:
            return False
        edge = as_int(ends[run, FIRST]) - lap
        if edge < first or (edge == first and ends[run, SHARE] <= share + 1e-9):
            return True
        first, share = edge, ends[run, SHARE]


@routine
def _suffices(course: Course, leash: float, longer: float) -> bool:
    start, track = course.walker[0], course.track
    lap, edge = len(track) // 2, as_int(0)
    while edge < lap:
        first, share = edge, _entry(start, track[edge], track[edge + 1], 0.0, leash)
        if share != BLOCKED:
            while edge + 1 < lap and squared(track[edge + 1] - start) <= leash * leash:
                edge += 1
            if _closes(course, first, share, edge, leash, longer):
                return True
        edge += 1
    return False


@routine
def _lay_out(ring: Tree, away_from: complex, points: np.ndarray) -> None:
    """Fill `points` with laps of the ring, from its vertex that is farthest from a point."""
    start = 0
    for edge in range(len(ring.edges)):
        if squared(ring.edges[edge, 0] - away_from) > squared(ring.edges[start, 0] - away_from):
            start = edge
    for index in range(len(points)):
        points[index] = ring.edges[start, 0]
        start = start + 1 if start + 1 < len(ring.edges) else 0


@kernel
def frechet_gap(a: Tree, b: Tree, guess: float, limit: float, zero: float, accuracy: float) -> Gap:
    """The Fréchet distance between two rings that turn the same way, or any gap above `limit`.

    It is right to half of `accuracy`. The gap's points can be relied on if that is very small.
    """
    gap = ring_hausdorff(a, b, guess, limit, zero)
    if gap.distance > limit:
        return gap
    swapped = len(a.edges) > len(b.edges)
    walker, track = (b, a) if swapped else (a, b)
    size = 2 * len(track.edges) + 1
    course = Course(
        np.empty(len(walker.edges) + 1, np.complex128),
        np.empty(size, np.complex128),
        np.empty(size),
        np.empty((2, size, 3)),
        np.empty(2, np.complex128),
    )
    # At an outlying vertex, the leash reaches few stretches of the track.
    _lay_out(walker, scaled(track.boxes[0, 0] + track.boxes[0, 1], 0.5), course.walker)
    _lay_out(track, course.walker[0], course.track)
    course.travelled[0] = 0.0
    for index in range(1, size):
        step = length(course.track[index] - course.track[index - 1])
        course.travelled[index] = course.travelled[index - 1] + step

    # Hausdorff's distance is never longer, and for similar curves it is often the same.
    short, enough = max(gap.distance * (1.0 + 1e-6), zero), limit
    if _suffices(course, short, 0.0):
        return gap
    if limit < np.inf and not _suffices(course, limit, 0.0):
        return Gap(np.inf, 0j, 0j, -1)
    stride = 0.1 * short
    while enough - short > accuracy * short:
        leash = min(short + stride, (short + enough) / 2.0)
        if _suffices(course, leash, 0.0):
            enough = leash
        else:
            short, stride = leash, 3.0 * stride
    course.obstacle[0] = course.obstacle[1] = course.walker[0]
    if accuracy < ACCURACY:
        _suffices(course, short, short * (1.0 + 100.0 * accuracy))
    ends = course.obstacle[::-1] if swapped else course.obstacle[::1]
    return Gap((short + enough) / 2.0, ends[0], ends[1], -1)
