"""The Hausdorff distance between rings, or between the regions that they bound.

`zero` is everywhere the distance below which two points are one.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from ..lanes import greater, lesser
from .points import ROUNDING, STILL, Motion, below, inverse, length, moved, scaled
from .trees import (
    Tree,
    View,
    edge_foot,
    edge_gap,
    encloses,
    guess_edge,
    may_cross,
    nearest_edge,
    view_of,
)

EXACT = 1e-7
"""The relative tolerance of distances that are reported."""


class Gap(NamedTuple):
    """A distance, and the points of the first and the second shape that are so far apart."""

    distance: float
    first: complex
    second: complex
    edge: int
    """The edge of the farthest point, counting through both shapes; -1 if there is none."""


class Search(NamedTuple):
    filled: bool
    """Whether a point inside the other shape is at distance 0."""
    limit: float
    """The search may stop at any distance above this."""
    tolerance: float
    """Relative to the distance."""
    zero: float


@routine
def _probe(
    target: View, point: complex, edge: int, worst: float, filled: bool
) -> tuple[int, float]:
    """A near edge, and a bound on the signed distance that is exact if it is above `worst`."""
    edge, least = nearest_edge(target, point, edge, worst)
    inside = filled and below(worst * worst, least, ROUNDING) and encloses(target, point)
    return edge, -math.sqrt(least) if inside else math.sqrt(least)


@inline
def _peak(
    target: View, tail: complex, tail_edge: int, head: complex, head_edge: int
) -> tuple[float, float]:
    """A bound on the distance between two points, and the share of the way at which it peaks.

    The distance to one edge is convex along a line, so it stays below its chord. The bound is the
    top of the lower of two such chords, those of the edges near either end.
    """
    start = edge_gap(target, tail_edge, tail)
    end = edge_gap(target, head_edge, head)
    if tail_edge == head_edge:
        return greater(start, end), 0.5
    rise = edge_gap(target, tail_edge, head)
    fall = edge_gap(target, head_edge, tail)
    if not (below(end, rise, ROUNDING) and below(start, fall, ROUNDING)):
        return lesser(greater(start, rise), greater(fall, end)), 0.5
    share = (fall - start) / (fall - start + rise - end)
    top = greater(greater(start, end), start + share * (rise - start))
    return top, lesser(greater(share, 0.02), 0.98)  # Off the ends, so that splitting gets on.


@routine
def _farthest(
    source: View, target: View, motion: Motion, first: int, worst: float, search: Search
) -> Gap:
    """The point of the moved `source` rings that is farthest from `target`, if beyond `worst`.

    It walks once round from the edge `first`. `reach` bounds the distance where the walk stands,
    and is `fresh` if it was probed there, at the target's edge `near`. A stretch that could hide a
    larger distance between its ends is split where that would peak.
    """
    count = source.size
    point_found, foot_found, edge_found = 0j, 0j, -1
    reach, near, previous, fresh = np.inf, as_int(0), complex(np.nan, 0.0), False
    for turn in range(first, first + count):
        edge = turn if turn < count else turn - count
        tail, head = source.edges[edge]
        if tail != previous:
            reach, near, fresh = np.inf, guess_edge(target, moved(motion, tail)), False
        previous = head
        reach_ahead = reach + length(head - tail)  # No distance grows faster than the path.
        if not below(worst, reach_ahead, ROUNDING):
            reach, fresh = reach_ahead, False
            continue
        tail, head = moved(motion, tail), moved(motion, head)
        point = head if fresh else tail
        while True:
            found, distance = _probe(target, point, near, worst, search.filled)
            if below(worst, distance, ROUNDING):
                worst, point_found, edge_found = distance, point, edge
                foot_found = edge_foot(target, found, point)
                if below(search.limit, worst, ROUNDING):
                    return Gap(worst, point_found, foot_found, edge_found)
            enough, span = worst * (1.0 + search.tolerance), length(point - tail)
            if fresh and reach + distance + span > 2.0 * enough and span > 1e-3 * search.zero:
                bound, share = _peak(target, tail, near, point, found)
                nearer = tail + scaled(point - tail, share)
                inside = greater(reach, distance) < 0.0 and not may_cross(target, tail, point)
                if bound > enough and not inside and nearer != tail and nearer != point:
                    point = nearer
                    continue
            tail, near, reach, fresh = point, found, distance, True
            if point == head:
                break
            point = head
    return Gap(worst, point_found, foot_found, edge_found)


@routine
def ring_gap(a: View, b: View, motion: Motion, guess: float, edge: int, search: Search) -> Gap:
    """The largest distance from a ring of `a` to the moved `b`, or the other way round.

    `guess` and `edge` are hints: a little less than the distance, and where it may be found.
    """
    floor, count = greater(guess, search.zero), a.size
    while True:
        gap = Gap(floor, 0j, 0j, -1)
        for turn in range(2):
            second = (edge >= count) != (turn == 1)
            source, target, to_target = (b, a, motion) if second else (a, b, inverse(motion))
            first = 0 if turn or edge < 0 else edge - second * count
            far = _farthest(source, target, to_target, first, gap.distance, search)
            if far.edge >= 0 and second:
                gap = Gap(far.distance, far.second, far.first, far.edge + count)
            elif far.edge >= 0:
                ends = moved(motion, far.first), moved(motion, far.second)
                gap = Gap(far.distance, ends[0], ends[1], far.edge)
            if gap.edge >= 0 and below(search.limit, gap.distance, ROUNDING):
                break
        if gap.edge >= 0:
            return gap
        if floor <= search.zero:
            return Gap(0.0, a.edges[0].tail, a.edges[0].tail, -1)
        floor = greater(floor / 4.0, search.zero)


@kernel
def ring_hausdorff(a: Tree, b: Tree, guess: float, zero: float) -> Gap:
    """The Hausdorff distance between two sets of rings, wherever on an edge it lies."""
    search = Search(False, np.inf, EXACT, zero)
    return ring_gap(view_of(a), view_of(b), STILL, guess, as_int(-1), search)
