"""Building rings: joining edges, dropping needless vertices, and finding what lies in what."""

import numpy as np

from ..compiling import as_int, kernel
from ..pointers import numbers, rows
from .points import cross, dot, lower, scaled, squared
from .trees import Edge, Forest, Tree, encloses, node_count, view_in, view_of, visit

STRAIGHT = 1e-9
"""A turn by less than this many radians is no corner."""
VOTERS = 5
"""How many points of a ring decide whether another holds it."""


@kernel
def follow(successors: np.ndarray, order: np.ndarray, starts: np.ndarray) -> int:
    """List the cycles of a permutation one after another, and return how many there are.

    `successors` is used up.
    """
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
    count, sides = 0, rows(edges, 0, Edge)
    for index in range(len(starts) - 1):
        ring, size, first = numbers(points, starts[index]), starts[index + 1] - starts[index], count
        kept = ring[size - 1]
        for vertex in range(size):
            point = ring[vertex]
            before, after = point - kept, ring[vertex + 1 if vertex + 1 < size else 0] - point
            turn = cross(before, after)
            bent = turn * turn > STRAIGHT * STRAIGHT * squared(before) * squared(after)
            if bent or dot(before, after) <= 0.0:
                sides[count], kept = Edge(point, point), point
                count += 1
        for edge in range(first, count):
            sides[edge] = Edge(
                sides[edge].tail, sides[edge + 1 if edge + 1 < count else first].tail
            )
        edge_starts[index + 1] = count


@kernel
def find_holders(
    rings: Forest, atlas: Tree, areas: np.ndarray, may_hold: np.ndarray, holders: np.ndarray
) -> None:
    """For each ring, the smallest that may hold it and does; `atlas` is over the rings' boxes.

    A few points vote, because a hole may touch the ring round it.
    """
    view = view_of(atlas)
    for ring in range(len(areas)):
        own, least, node = view_in(rings, ring), np.inf, as_int(0)
        low, high = own.boxes[0]
        while node < node_count(view):
            room = lower(low - view.boxes[node].low, view.boxes[node].high - high)
            node, places = visit(view, node, room.real >= 0.0 and room.imag >= 0.0)
            for place in places:
                other = as_int(view.order[place])
                if may_hold[other] and areas[ring] < areas[other] < least:
                    votes, holder = 0, view_in(rings, other)
                    for voter in range(VOTERS):
                        tail, head = own.edges[voter * own.size // VOTERS]
                        votes += encloses(holder, scaled(tail + head, 0.5))
                    if 2 * votes > VOTERS:
                        holders[ring], least = other, areas[other]
