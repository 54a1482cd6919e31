"""The Hausdorff distance between filled regions, whose farthest point may lie on no ring.

The distance to a region peaks in its pockets: at the centres of its holes and bays. A search over
ever smaller square cells finds the deepest pocket that the other region covers.
"""

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from .hausdorff import EXACT, Gap, Search, ring_gap
from .points import Motion, cross, dot, inverse, length, moved, scaled
from .trees import (
    Tree,
    box_gap_squared,
    edge_foot,
    edge_gap_squared,
    encloses,
    guess_edge,
    nearest_edge,
    slide,
    visit,
)

CORNERS = (-1.0 - 1j, 1.0 - 1j, -1.0 + 1j, 1.0 + 1j)


@kernel
def region_gap(a: Tree, b: Tree, motion: Motion, guess: float, limit: float, zero: float) -> Gap:
    """The Hausdorff distance between region `a` and the moved `b`, or any gap above `limit`."""
    gap = ring_gap(a, b, motion, guess, as_int(-1), Search(True, limit, EXACT, zero))
    if gap.distance > limit or _same(a, b, motion, zero):
        return gap
    found = _deepest(a, b, inverse(motion), gap.distance, zero)
    if found.distance > gap.distance:
        gap = found
    found = _deepest(b, a, motion, gap.distance, zero)
    if found.distance > gap.distance:
        gap = Gap(found.distance, moved(motion, found.second), moved(motion, found.first), -1)
    return gap


@routine
def _same(a: Tree, b: Tree, motion: Motion, zero: float) -> bool:
    same = len(a.edges) == len(b.edges)
    for edge in range(len(a.edges)):
        same = same and length(a.edges[edge, 1] - moved(motion, b.edges[edge, 1])) < zero
    return same


@kernel
def _deepest(region: Tree, cover: Tree, to_cover: Motion, worst: float, zero: float) -> Gap:
    """The deepest pocket of `region` inside `cover`, if it is deeper than `worst`."""
    low, high = region.boxes[0, 0], region.boxes[0, 1]
    half = max((high - low).real, (high - low).imag) / 2.0
    gap = Gap(worst, 0j, 0j, -1)
    cells, count = np.empty(1, np.complex128), 1
    cells[0] = scaled(low + high, 0.5)
    while count and half > zero / 4.0:
        smaller, kept = np.empty(4 * count, np.complex128), 0
        for centre in cells[:count]:
            gap, promising = _examine(region, cover, to_cover, centre, half, gap, zero)
            if promising:
                for corner in CORNERS:
                    smaller[kept] = centre + scaled(corner, half / 2.0)
                    kept += 1
        cells, count, half = smaller, kept, half / 2.0
    return gap


@routine
def _signed(tree: Tree, point: complex) -> tuple[int, float]:
    edge, least = slide(tree.edges, point, guess_edge(tree, point))
    edge, least = nearest_edge(tree, point, edge, least)
    return edge, -(least**0.5) if encloses(tree, point) else least**0.5


@routine
def _examine(
    region: Tree, cover: Tree, to_cover: Motion, centre: complex, half: float, gap: Gap, zero: float
) -> tuple[Gap, bool]:
    """The deepest point so far, and whether this cell may hold a deeper pocket."""
    radius, enough = half * 2.0**0.5, gap.distance + zero
    edge, depth = _signed(region, centre)
    if depth + radius <= enough:
        return gap, False
    if abs(depth) > zero:
        outward = scaled(centre - edge_foot(region.edges, edge, centre), 1.0 / depth)
    else:
        along = region.edges[edge, 1] - region.edges[edge, 0]
        outward = scaled(along * -1j, 1.0 / length(along))
    facing, far = _facing_edge(region, centre, outward, radius, abs(depth) + 2.0 * radius)
    if facing < 0:
        return gap, False

    # The mean of the distances to two edges is convex, so it is largest at a corner.
    to_one, to_both = 0.0, 0.0
    for corner in CORNERS:
        point = centre + scaled(corner, half)
        one = edge_gap_squared(region.edges, edge, point) ** 0.5
        other = edge_gap_squared(region.edges, facing, point) ** 0.5
        to_one, to_both = max(to_one, one), max(to_both, (one + other) / 2.0)
    if min(to_one, to_both) <= enough or _signed(cover, moved(to_cover, centre))[1] > radius:
        return gap, False

    for point in (centre, centre + scaled(outward, (far - depth) / 2.0)):  # The second is midway.
        edge, depth = _signed(region, point)
        if depth > max(gap.distance, zero) and encloses(cover, moved(to_cover, point)):
            gap = Gap(depth, edge_foot(region.edges, edge, point), point, -1)
    return gap, True


@inline
def _facing_edge(
    region: Tree, centre: complex, outward: complex, radius: float, reach: float
) -> tuple[int, float]:
    """The nearest edge within `reach` that lies ahead and faces back, or -1, and its distance.

    Without one, the distance grows along `outward` all over the cell, which so holds no pocket.
    """
    facing, least, node = as_int(-1), reach * reach, as_int(0)
    while node < len(region.links):
        node, places = visit(region, node, box_gap_squared(region, node, centre) <= least)
        for place in places:
            edge = as_int(region.order[place])
            tail, head = region.edges[edge, 0] - centre, region.edges[edge, 1] - centre
            ahead = max(dot(tail, outward), dot(head, outward)) >= -radius
            if ahead and cross(outward, head - tail) <= 1e-9 * length(head - tail):
                gap = edge_gap_squared(region.edges, edge, centre)
                if gap <= least:
                    facing, least = edge, gap
    return facing, least**0.5
