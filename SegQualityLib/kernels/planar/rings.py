"""Building rings: joining edges, dropping needless vertices, and finding what lies in what."""

import numpy as np

from ..compiling import as_int, kernel
from .points import cross, dot, squared
from .trees import Forest, Tree, encloses, tree_of, visit

STRAIGHT = 1e-9
"""A turn by less than this many radians is no corner."""
VOTERS = 5


@kernel
def follow(successors: np.ndarray, order: np.ndarray, starts: np.ndarray) -> int:
    """List the cycles of a permutation one after another, and return how many there are."""
    rings, count = 0, 0
    for edge in range(len(successors)):
        if successors[edge] >= 0:
            starts[rings] = count
            rings += 1
        while successors[edge] >= 0:
            order[count] = edge
            count += 1
            edge = successors[edge]
            successors[order[count - 1]] = -1
    starts[rings] = count
    return rings


@kernel
def join_corners(
    points: np.ndarray, starts: np.ndarray, edges: np.ndarray, edge_starts: np.ndarray
) -> None:
    """The edges between the corners of each ring. No point may equal the one before it."""
    count = 0
    for index in range(len(starts) - 1):
        ring, first = points[starts[index] : starts[index + 1]], count
        kept = ring[-1]
        for vertex, point in enumerate(ring):
            before, after = point - kept, ring[vertex + 1 - len(ring)] - point
            turn = cross(before, after) ** 2 > STRAIGHT**2 * squared(before) * squared(after)
            if turn or dot(before, after) <= 0.0:
                edges[count, 0] = kept = point
                count += 1
        for edge in range(first, count):
            edges[edge, 1] = edges[edge + 1 if edge + 1 < count else first, 0]
        edge_starts[index + 1] = count


@kernel
def find_holders(
    rings: Forest, atlas: Tree, areas: np.ndarray, may_hold: np.ndarray, holders: np.ndarray
) -> None:
    """For each ring, the smallest that may hold it and does; `atlas` is over the rings' boxes.

    A few points vote, because a hole may touch the ring round it.
    """
    for ring in range(len(areas)):
        edges, least, node = tree_of(rings, ring).edges, np.inf, as_int(0)
        low, high = atlas.edges[ring, 0], atlas.edges[ring, 1]
        while node < len(atlas.links):
            below, above = low - atlas.boxes[node, 0], atlas.boxes[node, 1] - high
            room = min(below.real, below.imag, above.real, above.imag)
            node, places = visit(atlas, node, room >= 0.0)
            for place in places:
                other = as_int(atlas.order[place])
                if may_hold[other] and areas[ring] < areas[other] < least:
                    votes, holder = 0, tree_of(rings, other)
                    for voter in range(VOTERS):
                        edge = voter * len(edges) // VOTERS
                        votes += encloses(holder, (edges[edge, 0] + edges[edge, 1]) * 0.5)
                    if 2 * votes > VOTERS:
                        holders[ring], least = other, areas[other]
