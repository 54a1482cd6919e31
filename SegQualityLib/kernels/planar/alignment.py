"""The rigid motion, mirrored or not, that brings one region nearest to another."""

import math
from typing import NamedTuple

import numpy as np

from .. import vectors
from ..compiling import as_int, inline, kernel, routine
from ..lanes import greater, lesser
from ..vectors import Vector
from .hausdorff import EXACT, Search, ring_gap
from .pockets import with_pockets
from .points import ALIKE, STILL, Motion, below, cross, length, moved, scaled, squared, times
from .trees import Forest, View, longest_chord, view_in

REFINEMENT_STEPS = 80
SETTLED = 2e-3
"""Refinement ends when it can gain no more than this share of the distance."""
DEEPEST_CUT = 0.3
"""Of the ellipsoid's radius. The distance is not convex, so a deeper cut could lose its minimum."""

Matrix = tuple[Vector, Vector, Vector]


class Pose(NamedTuple):
    """What turns and moves with a region."""

    centroid: complex
    chord: complex
    axis: complex
    """Its principal axis. With `skew`, it decides where several chords are the longest."""
    skew: complex
    """The direction in which its rings reach out most."""
    inertia: float
    """In proportion to its rings' polar moment. Of two regions, the one with less is moved."""


@inline
def _cleaned(moment: complex, noise: float) -> complex:
    """A symmetric region's moments are rounding alone, which must not give it a direction."""
    x, y = moment.real, moment.imag
    return complex(x if abs(x) > noise else 0.0, y if abs(y) > noise else 0.0)


@routine
def _pose(tree: View) -> Pose:
    origin, area, moment = tree.edges[0].tail, 0.0, 0j
    for edge in range(tree.size):
        tail, head = tree.edges[edge].tail - origin, tree.edges[edge].head - origin
        area += cross(tail, head)
        moment += scaled(tail + head, cross(tail, head))
    centroid = origin + (scaled(moment, 1.0 / (3.0 * area)) if area else 0j)
    second, third, inertia = 0j, 0j, 0.0
    for edge in range(tree.size):
        tail, head = tree.edges[edge].tail - centroid, tree.edges[edge].head - centroid
        size = length(head - tail)
        for point, weight in ((tail, size), (scaled(tail + head, 0.5), 4.0 * size), (head, size)):
            second += scaled(times(point, point), weight)  # Simpson's rule is exact for both.
            third += scaled(point, weight * squared(point))
            inertia += weight * squared(point)
    chord = longest_chord(tree, ALIKE)
    second = _cleaned(second, ALIKE * inertia)
    third = _cleaned(third, ALIKE * inertia * length(chord))
    angle = np.arctan2(second.imag, second.real) / 2.0
    return Pose(centroid, chord, complex(np.cos(angle), np.sin(angle)), third, inertia)


@routine
def _laying(line: complex, onto: complex, mirror: float, centre: complex, place: complex) -> Motion:
    """The motion that turns `line` to the direction of `onto` and takes `centre` to `place`."""
    turn = times(onto, complex(line.real, -mirror * line.imag))
    turn = scaled(turn, 1.0 / length(turn)) if length(turn) else 1.0 + 0j
    turned = Motion(turn, scaled(times(turn, 1j), mirror), 0j)
    return Motion(turned.x_axis, turned.y_axis, place - moved(turned, centre))


@inline
def _best_start(a: View, b: View, fixed: Pose, free: Pose, least: float, zero: float) -> Motion:
    """Of the ways to lay a line of `b` on one of `a`, the best, if it beats `least` as they lie."""
    best, edge = STILL, as_int(-1)
    lines = (
        (free.chord, fixed.chord),
        (free.chord, -fixed.chord),
        (1.0 + 0j, 1.0 + 0j),
        (free.axis, fixed.axis),
        (free.axis, -fixed.axis),
        (free.skew, fixed.skew),
    )
    for mirror in (1.0, -1.0):
        for line, onto in lines:
            motion = _laying(line, onto, mirror, free.centroid, fixed.centroid)
            gap = ring_gap(a, b, motion, 0.7 * least, edge, Search(True, least, SETTLED, zero))
            if below(gap.distance, least, ALIKE):
                best, least, edge = motion, gap.distance, gap.edge
            if least == 0.0:
                return best
    return best


@inline
def _cut(
    centre: Vector, spread: Matrix, slope: Vector, excess: float
) -> tuple[Vector, Matrix, float]:
    """The least ellipsoid round the part of one in which a linear function is `excess` lower.

    Also returns how far the function falls from the centre within the whole of the old one.
    """
    step = (
        vectors.dot(spread[0], slope),
        vectors.dot(spread[1], slope),
        vectors.dot(spread[2], slope),
    )
    gain = math.sqrt(vectors.dot(step, slope))
    step, depth = vectors.scaled(step, 1.0 / gain), lesser(excess / gain, DEEPEST_CUT)
    advance, growth = (1.0 + 3.0 * depth) / 4.0, 9.0 / 8.0 * (1.0 - depth * depth)
    cut = vectors.scaled(step, 2.0 * advance / (1.0 + depth))
    spread = (
        vectors.scaled(vectors.minus(spread[0], vectors.scaled(cut, step[0])), growth),
        vectors.scaled(vectors.minus(spread[1], vectors.scaled(cut, step[1])), growth),
        vectors.scaled(vectors.minus(spread[2], vectors.scaled(cut, step[2])), growth),
    )
    return vectors.minus(centre, vectors.scaled(step, advance)), spread, gain


@inline
def _refined(a: View, b: View, start: Motion, free: Pose, bound: float, zero: float) -> Motion:
    """The ellipsoid method over turn and shift, which copes with the creases of a maximum.

    Each gap shows in which half of the ellipsoid it would be shorter. No motion beats `bound`.
    """
    radius, pivot = length(free.chord) / 2.0, moved(start, free.centroid)
    place = (0.0, 0.0, 0.0)
    spread = (place, place, place)
    best, least, edge = start, np.inf, as_int(-1)
    for turn in range(REFINEMENT_STEPS):
        spin = complex(np.cos(place[0] / radius), np.sin(place[0] / radius))
        centre = pivot + complex(place[1], place[2])
        motion = Motion(
            times(spin, start.x_axis),
            times(spin, start.y_axis),
            times(spin, start.shift - pivot) + centre,
        )
        guess = 0.8 * least if turn else greater(bound, radius / 16.0)
        gap = ring_gap(a, b, motion, guess, edge, Search(True, least, SETTLED / 2.0, zero))
        edge = gap.edge
        if below(gap.distance, least, ALIKE):
            best, least = motion, gap.distance
        if least <= bound * (1.0 + SETTLED):
            break
        if turn == 0:
            size = 4.0 * least * least
            spread = ((size, 0.0, 0.0), (0.0, size, 0.0), (0.0, 0.0, size))
        pull = scaled(gap.second - gap.first, 1.0 / gap.distance)
        slope = (cross(gap.second - centre, pull) / radius, pull.real, pull.imag)
        place, spread, gain = _cut(place, spread, slope, gap.distance - least)
        if not gain > SETTLED * least:
            break
    return best


@kernel
def align(
    first: Forest, second: Forest, pairs: np.ndarray, zero: float, distances: np.ndarray
) -> None:
    """Lower each pair's Hausdorff distance, given as they lie, to what is left once aligned."""
    posed_first = posed_second = -1
    first_pose = second_pose = Pose(0j, 0j, 0j, 0j, 0.0)
    for pair in range(len(pairs)):
        least, one, other = distances[pair], pairs[pair, 0], pairs[pair, 1]
        if least == 0.0:
            continue
        a, b = view_in(first, one), view_in(second, other)
        if one != posed_first:  # One large region may be the counterpart of many specks in a row.
            posed_first, first_pose = one, _pose(a)
        if other != posed_second:
            posed_second, second_pose = other, _pose(b)
        fixed, free = first_pose, second_pose
        if below(fixed.inertia, free.inertia, ALIKE):  # So the inputs' order does not matter.
            a, b, fixed, free = b, a, free, fixed
        start = _best_start(a, b, fixed, free, least, zero)
        bound = abs(length(fixed.chord) - length(free.chord)) / 2.0
        # The search sees only the rings, so a pocket may make its start better than its end.
        for motion in (_refined(a, b, start, free, bound, zero), start):
            if motion.x_axis == 1.0 and motion.y_axis == 1j and motion.shift == 0.0:
                break
            guess, search = greater(bound, 0.25 * least), Search(True, least, EXACT, zero)
            gap = ring_gap(a, b, motion, guess, as_int(-1), search)
            if gap.distance < least:
                gap = with_pockets(a, b, motion, gap, zero)
            least = lesser(least, gap.distance)
            if gap.edge >= 0 or least == 0.0:  # No pocket set the distance.
                break
        distances[pair] = least
