"""The nearest-triangle core: packets of neighbouring points walk one box tree together.

The walk, in single precision, finds each point's nearest triangle; the distance to that triangle
is then worked out in double precision.
"""

from typing import Any

import numpy as np

from .compiling import inline, kernel
from .lanes import WIDTH, any_less, greater, lesser, load, store, tag, where_less
from .tree import BoxTree, stored_frame
from .triangles import frame_of, squared_distance
from .vectors import Vector, corners, dot, row

_DEEPEST = 128
"""More than a key's 60 bits and 31 halvings of equal keys can make a tree."""


def scratch() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What `find` works in: a packet's coordinates, the triangles found, and a stack."""
    packet = np.empty((3, WIDTH), np.float32)
    return packet, np.zeros((1, WIDTH), np.int32), np.empty(_DEEPEST, np.int32)


@inline
def _squared_to_box(boxes: np.ndarray, node: Any, point: Vector) -> Any:
    x, y, z = point
    gap = (
        greater(greater(boxes[node, 0] - x, x - boxes[node, 3]), 0.0),
        greater(greater(boxes[node, 1] - y, y - boxes[node, 4]), 0.0),
        greater(greater(boxes[node, 2] - z, z - boxes[node, 5]), 0.0),
    )
    return dot(gap, gap)


@kernel
def find(
    tree: BoxTree,
    points: np.ndarray,
    start: int,
    stop: int,
    distances: np.ndarray,
    nearest: np.ndarray,
    packet: np.ndarray,
    found: np.ndarray,
    stack: np.ndarray,
) -> None:
    """Fill in `distances` and `nearest` for some points. Neighbours should follow each other."""
    vertices, triangles, origin, frames, boxes, links = tree
    for first in range(start, stop, WIDTH):
        for lane in range(WIDTH):
            for axis in range(3):
                packet[axis, lane] = (
                    points[np.uint64(min(first + lane, stop - 1)), axis] - origin[axis]
                )
        lanes = load(packet, 0), load(packet, 1), load(packet, 2)
        middle = packet[0, WIDTH // 2], packet[1, WIDTH // 2], packet[2, WIDTH // 2]
        # The last packet's answer is usually near, which prunes most of the tree at once.
        winner = tag(found[0, WIDTH - 1])
        best = squared_distance(stored_frame(frames, found[0, WIDTH - 1]), lanes)
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = np.uint64(stack[np.uint64(depth)])
            # No triangle is nearer than its box, so a box that no lane could gain from is skipped.
            while any_less(_squared_to_box(boxes, node, lanes), best):
                child, count = np.uint64(links[node, 0]), links[node, 1]
                if count:
                    for index in range(links[node, 0], links[node, 0] + count):
                        squared = squared_distance(stored_frame(frames, index), lanes)
                        winner = where_less(squared, best, tag(np.int32(index)), winner)
                        best = lesser(squared, best)
                    break
                other = child + np.uint64(1)
                swap = _squared_to_box(boxes, other, middle) < _squared_to_box(boxes, child, middle)
                node, stack[np.uint64(depth)] = (other, child) if swap else (child, other)
                depth += 1
        store(found, 0, winner)
        for index in range(first, min(first + WIDTH, stop)):
            triangle = nearest[np.uint64(index)] = found[0, np.uint64(index - first)]
            a, b, c = corners(vertices, triangles, triangle)
            squared_mm2 = squared_distance(frame_of(a, b, c), row(points, index))
            distances[np.uint64(index)] = np.sqrt(squared_mm2)
