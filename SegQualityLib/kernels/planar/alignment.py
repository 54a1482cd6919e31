"""The rigid motion, mirrored or not, that brings one region nearest to another."""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from .hausdorff import Search, ring_gap
from .pockets import region_gap
from .points import Motion, cross, length, moved, scaled, squared, still
from .trees import Forest, Tree, longest_chord, tree_of

REFINEMENT_STEPS = 80
SETTLED = 2e-3
"""Refinement ends when it can gain no more than this share of the distance."""


class Pose(NamedTuple):
    """What turns and moves with a region."""

    centroid: complex
    chord: complex
    axis: complex
    """Its principal axis. With `skew`, it decides where several chords are the longest."""
    skew: complex
    """The direction in which its rings reach out most."""


@inline
def _pose(tree: Tree) -> Pose:
    origin, area, moment = tree.edges[0, 0], 0.0, 0j
    for edge in range(len(tree.edges)):
        tail, head = tree.edges[edge, 0] - origin, tree.edges[edge, 1] - origin
        area += cross(tail, head)
        moment += scaled(tail + head, cross(tail, head))
    centroid = origin + (scaled(moment, 1.0 / (3.0 * area)) if area else 0j)
    second, third = 0j, 0j
    for edge in range(len(tree.edges)):
        tail, head = tree.edges[edge, 0] - centroid, tree.edges[edge, 1] - centroid
        size = length(head - tail)
        for point, weight in ((tail, size), (scaled(tail + head, 0.5), 4.0 * size), (head, size)):
            second += scaled(point * point, weight)  # Simpson's rule is exact for both.
            third += scaled(point, weight * squared(point))
    angle = np.arctan2(second.imag, second.real) / 2.0
    return Pose(centroid, longest_chord(tree), complex(np.cos(angle), np.sin(angle)), third)


@routine
def _laying(line: complex, onto: complex, mirror: float, centre: complex, place: complex) -> Motion:
    """The motion that turns `line` to the direction of `onto` and takes `centre` to `place`."""
    turn = onto * complex(line.real, -mirror * line.imag)
    turn = scaled(turn, 1.0 / length(turn)) if length(turn) else 1.0 + 0j
    turned = Motion(turn, scaled(turn * 1j, mirror), 0j)
    return Motion(turned.x_axis, turned.y_axis, place - moved(turned, centre))


@inline
def _best_start(a: Tree, b: Tree, fixed: Pose, free: Pose, least: float, zero: float) -> Motion:
    best, edge = still(), as_int(-1)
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
            if gap.distance < least:
                best, least, edge = motion, gap.distance, gap.edge
            if least == 0.0:
                return best
    return best


@inline
def _refined(a: Tree, b: Tree, start: Motion, free: Pose, bound: float, zero: float) -> Motion:
    """The ellipsoid method over turn and shift, which copes with the creases of a maximum.

    Each gap shows in which half of the ellipsoid it would be shorter. No motion beats `bound`.
    """
    radius, pivot = length(free.chord) / 2.0, moved(start, free.centroid)
    place, step, spread = np.zeros(3), np.zeros(3), np.zeros((3, 3))
    best, least, edge = start, np.inf, as_int(-1)
    for turn in range(REFINEMENT_STEPS):
        spin = complex(np.cos(place[0] / radius), np.sin(place[0] / radius))
        centre = pivot + complex(place[1], place[2])
        motion = Motion(
            spin * start.x_axis, spin * start.y_axis, spin * (start.shift - pivot) + centre
        )
        guess = 0.8 * least if turn else max(bound, radius / 16.0)
        gap = ring_gap(a, b, motion, guess, edge, Search(True, least, SETTLED / 2.0, zero))
        edge = gap.edge
        if gap.distance < least:
            best, least = motion, gap.distance
        if least <= bound * (1.0 + SETTLED):
            break
        if turn == 0:
            spread[0, 0] = spread[1, 1] = spread[2, 2] = (2.0 * least) ** 2
        pull = scaled(gap.second - gap.first, 1.0 / gap.distance)
        slope = (cross(gap.second - centre, pull) / radius, pull.real, pull.imag)
        for row in range(3):
            step[row] = spread[row, 0] * slope[0] + spread[row, 1] * slope[1]
            step[row] += spread[row, 2] * slope[2]
        gain = (step[0] * slope[0] + step[1] * slope[1] + step[2] * slope[2]) ** 0.5
        if not gain > SETTLED * least:
            break
        depth = min((gap.distance - least) / gain, 0.3)
        advance = (1.0 + 3.0 * depth) / 4.0
        for row in range(3):
            place[row] -= advance * step[row] / gain
            for column in range(3):
                cut = 2.0 * advance / (1.0 + depth) * step[row] * step[column] / gain**2
                spread[row, column] = 9.0 / 8.0 * (1.0 - depth**2) * (spread[row, column] - cut)
    return best


@kernel
def align(
    first: Forest, second: Forest, pairs: np.ndarray, zero: float, distances: np.ndarray
) -> None:
    """Lower each pair's Hausdorff distance, given as they lie, to what is left once aligned."""
    for pair in range(len(pairs)):
        least = distances[pair]
        if least == 0.0:
            continue
        a, b = tree_of(first, pairs[pair, 0]), tree_of(second, pairs[pair, 1])
        fixed, free = _pose(a), _pose(b)
        start = _best_start(a, b, fixed, free, least, zero)
        bound = abs(length(fixed.chord) - length(free.chord)) / 2.0
        # The search sees only the rings, so a pocket may make its start better than its end.
        for motion in (_refined(a, b, start, free, bound, zero), start):
            if motion.x_axis == 1.0 and motion.y_axis == 1j and motion.shift == 0.0:
                break
            gap = region_gap(a, b, motion, max(bound, 0.25 * least), least, zero)
            least = min(least, gap.distance)
            if gap.edge >= 0 or least == 0.0:
                break
        distances[pair] = least
