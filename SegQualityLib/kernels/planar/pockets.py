"""The Hausdorff distance between filled regions, whose farthest point may lie on no ring.

The distance to a region peaks in its pockets: at the centres of its holes and bays. A search over
ever smaller square cells finds the deepest pocket that the other region covers.
"""

import math

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from ..lanes import greater, lesser
from .hausdorff import EXACT, Gap, Search, ring_gap
from .points import STILL, Motion, cross, dot, inverse, length, moved, scaled
from .trees import (
    Tree,
    View,
    box_gap_squared,
    edge_foot,
    edge_gap,
    edge_gap_squared,
    encloses,
    guess_edge,
    nearest_edge,
    node_count,
    view_of,
    visit,
)


@kernel
def region_hausdorff(first: Tree, second: Tree, zero: float) -> Gap:
    """The Hausdorff distance between two filled regions."""
    a, b = view_of(first), view_of(second)
    gap = ring_gap(a, b, STILL, 0.0, as_int(-1), Search(True, np.inf, EXACT, zero))
    return with_pockets(a, b, STILL, gap, zero)


@inline
def with_pockets(a: View, b: View, motion: Motion, gap: Gap, zero: float) -> Gap:
    """The distance between region `a` and the moved `b`, given the farthest `gap` of their rings.

    It allocates, so it is for kernels and not for routines.
    """
    for side in range(0 if _same(a, b, motion, zero) else 2):
        region, cover, to_cover = (b, a, motion) if side else (a, b, inverse(motion))
        low, high = region.boxes[0]
        half = greater((high - low).real, (high - low).imag) / 2.0
        cells, count, deepest = np.empty(1, np.complex128), 1, Gap(gap.distance, 0j, 0j, -1)
        cells[0] = scaled(low + high, 0.5)
        while count and half > zero / 4.0:
            smaller, kept = np.empty(4 * count, np.complex128), 0
            for cell in range(count):
                centre = cells[cell]
                deepest, promising = _examine(region, cover, to_cover, centre, half, deepest, zero)
                for corner in range(4 * promising):
                    smaller[kept] = _corner(centre, half / 2.0, corner)
                    kept += 1
            cells, count, half = smaller, kept, half / 2.0
        if deepest.distance > gap.distance:
            depth, foot, point, _ = deepest
            gap = Gap(depth, moved(motion, point), moved(motion, foot), -1) if side else deepest
    return gap


@inline
def _corner(centre: complex, half: float, corner: int) -> complex:
    return centre + complex(half if corner & 1 else -half, half if corner & 2 else -half)


@inline
def _same(a: View, b: View, motion: Motion, zero: float) -> bool:
    same = a.size == b.size
    for edge in range(a.size):
        same = same and length(a.edges[edge].head - moved(motion, b.edges[edge].head)) < zero
    return same


@routine
def _signed(tree: View, point: complex) -> tuple[int, float]:
    """The nearest edge and its distance, which is negative inside."""
    edge, least = nearest_edge(tree, point, guess_edge(tree, point), 0.0)
    return edge, -math.sqrt(least) if encloses(tree, point) else math.sqrt(least)


@routine
def _examine(
    region: View, cover: View, to_cover: Motion, centre: complex, half: float, gap: Gap, zero: float
) -> tuple[Gap, bool]:
    """The deepest point so far, and whether this cell may hold a deeper pocket inside `cover`."""
    radius, enough = half * math.sqrt(2.0), gap.distance + zero
    edge, depth = _signed(region, centre)
    if depth + radius <= enough:
        return gap, False
    if abs(depth) > zero:
        outward = scaled(centre - edge_foot(region, edge, centre), 1.0 / depth)
    else:
        along = region.edges[edge].head - region.edges[edge].tail
        outward = scaled(complex(along.imag, -along.real), 1.0 / length(along))
    facing, far = _facing_edge(region, centre, outward, radius, abs(depth) + 2.0 * radius)
    if facing < 0:
        return gap, False

    # The mean of the distances to two edges is convex, so it is largest at a corner.
    to_one, to_both = 0.0, 0.0
    for corner in range(4):
        point = _corner(centre, half, corner)
        one, other = edge_gap(region, edge, point), edge_gap(region, facing, point)
        to_one, to_both = greater(to_one, one), greater(to_both, (one + other) / 2.0)
    if lesser(to_one, to_both) <= enough or _signed(cover, moved(to_cover, centre))[1] > radius:
        return gap, False

    for point in (centre, centre + scaled(outward, (far - depth) / 2.0)):  # The second is midway.
        edge, depth = _signed(region, point)
        if depth > greater(gap.distance, zero) and encloses(cover, moved(to_cover, point)):
            gap = Gap(depth, edge_foot(region, edge, point), point, -1)
    return gap, True


@inline
def _facing_edge(
    region: View, centre: complex, outward: complex, radius: float, reach: float
) -> tuple[int, float]:
    """The nearest edge within `reach` that lies ahead and faces back, or -1, and its distance.

    Without one, the distance grows along `outward` all over the cell, which so holds no pocket.
    """
    facing, least, node = as_int(-1), reach * reach, as_int(0)
    while node < node_count(region):
        node, places = visit(region, node, box_gap_squared(region, node, centre) <= least)
        for place in places:
            edge = as_int(region.order[place])
            tail, head = region.edges[edge]
            ahead = greater(dot(tail - centre, outward), dot(head - centre, outward)) >= -radius
            if ahead and cross(outward, head - tail) <= 1e-9 * length(head - tail):
                gap = edge_gap_squared(region, edge, centre)
                if gap <= least:
                    facing, least = edge, gap
    return facing, math.sqrt(least)
