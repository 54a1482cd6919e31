"""The nearest-triangle core: packets of neighbouring points walk one box tree together.

The walk, in single precision, finds each point's nearest triangle; the distance to that triangle
is then worked out in double precision.
"""

from typing import Any

import numpy as np

from ..compiling import as_int, inline, kernel
from ..lanes import WIDTH, any_less, lesser, load, middle, root, store, tag, where_less
from ..pointers import numbers
from ..triangles import frames_of, gather, squared_distance, vector_at, workspace
from ..vectors import Vector, dot, greatest, least, minus, row
from .tree import BoxTree, stored_frame

_DEEPEST = 128
"""More than a key's 60 bits and 31 halvings of equal keys can make a tree."""


def scratch() -> tuple[np.ndarray, ...]:
    """What `find` works in: a packet's coordinates, its triangles' numbers and corners, a stack."""
    packet, found = np.empty((3, WIDTH), np.float32), np.zeros((1, WIDTH), np.int32)
    return packet, found, workspace(), np.empty(_DEEPEST, np.uint32)


@inline
def _squared_to_box(boxes: np.ndarray, node: Any, point: Vector) -> Any:
    low, high = row(boxes, 2 * as_int(node)), row(boxes, 2 * as_int(node) + 1)
    gap = minus(point, least(greatest(point, low), high))
    return dot(gap, gap)


@inline
def _link(links: np.ndarray, node: Any) -> tuple[Any, Any]:
    link = numbers(links, 2 * as_int(node))
    return link[0], link[1]


@kernel
def find(
    tree: BoxTree,
    points: np.ndarray,
    start: int,
    stop: int,
    distances: np.ndarray,
    nearest: np.ndarray,
    scratch: Any,
) -> None:
    """Fill `distances` and `nearest` for a span of points. Neighbours should follow each other."""
    vertices, triangles, origin, axes, frames, boxes, links = tree
    packet, found, space, stack = scratch
    for first in range(start, stop, WIDTH):
        for lane in range(WIDTH):
            x, y, z = row(points, min(first + lane, stop - 1))
            space[9, lane], space[10, lane], space[11, lane] = x, y, z
        for axis in range(3):
            store(packet, axis, load(space, 9 + axis) - origin[axis])
        lanes = vector_at(packet, np.int64(0))
        turned = dot(row(axes, 0), lanes), dot(row(axes, 1), lanes), dot(row(axes, 2), lanes)
        # The last packet's answer is usually near, which prunes most of the tree at once.
        winner = tag(found[0, WIDTH - 1])
        best = squared_distance(stored_frame(frames, np.int64(found[0, WIDTH - 1])), lanes)
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[np.uint64(depth)]
            # No triangle is nearer than its box, so a box that no lane could gain from is skipped.
            if not any_less(_squared_to_box(boxes, node, turned), best):
                continue
            child, count = _link(links, node)
            while not count:
                left, right = np.uint32(child), np.uint32(child + 1)
                (left_child, left_count), (right_child, right_count) = (
                    _link(links, left),
                    _link(links, right),
                )
                to_left = _squared_to_box(boxes, left, turned)
                to_right = _squared_to_box(boxes, right, turned)
                goes_left, goes_right = any_less(to_left, best), any_less(to_right, best)
                if not goes_left | goes_right:
                    break
                swap = goes_right & ((not goes_left) | (middle(to_right) < middle(to_left)))
                stack[np.uint64(depth)] = right - swap
                depth += goes_left & goes_right
                # Both links are loaded early and chosen by a mask, as a branch would be a toss-up.
                child = left_child ^ (left_child ^ right_child) & -np.int32(swap)
                count = left_count ^ (left_count ^ right_count) & -np.int32(swap)
            for index in range(child, child + count):
                squared = squared_distance(stored_frame(frames, index), lanes)
                winner = where_less(squared, best, tag(np.int32(index)), winner)
                best = lesser(squared, best)
        store(found, 0, winner)
        for lane in range(WIDTH):
            gather(space, lane, vertices, triangles, np.int64(found[0, lane]))
        store(space, 0, root(squared_distance(frames_of(space), vector_at(space, np.int64(9)))))
        for lane in range(min(WIDTH, stop - first)):
            at = np.uint64(first + lane)
            distances[at], nearest[at] = space[0, lane], found[0, lane]
