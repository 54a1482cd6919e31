"""The nearest-triangle core: packets of neighbouring points walk one box tree together.

The walk, in single precision, finds each point's nearest triangle; the distance to that triangle
is then worked out in double precision.
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiling import as_int, bare_kernel, inline
from ..lanes import WIDTH, any_less, lesser, load, middle, root, store, tag, where_less
from ..pointers import numbers, prefetch
from ..triangles import frames_of, gather, squared_distance, vector_at, workspace
from ..vectors import AHEAD, Vector, dot, greatest, least, minus, prefetch_corners, row
from .tree import (
    BoxTree,
    link,
    new_stack,
    node_box,
    prefetch_frames,
    stored_frame,
    triangle_box,
    turned,
)


class Nearest(NamedTuple):
    """For each point."""

    distances: np.ndarray
    triangles: np.ndarray


def room_for(count: int) -> Nearest:
    return Nearest(np.empty(count), np.empty(count, np.int32))


def scratch() -> tuple[np.ndarray, ...]:
    """What `find` works in: a packet's coordinates, its triangles' numbers and corners, a stack."""
    packet, found = np.empty((3, WIDTH), np.float32), np.zeros((1, WIDTH), np.int32)
    return packet, found, workspace(), new_stack()


@inline
def _squared_to(box: tuple[Vector, Vector], point: Vector) -> Any:
    gap = minus(point, least(greatest(point, box[0]), box[1]))
    return dot(gap, gap)


@inline
def _take_points(points: np.ndarray, first: int, stop: int, space: np.ndarray) -> None:
    for lane in range(WIDTH):
        at = numbers(space, 9 * WIDTH + lane)
        at[0], at[WIDTH], at[2 * WIDTH] = row(points, min(first + lane, stop - 1))


@bare_kernel
def find(
    tree: BoxTree, points: np.ndarray, start: int, stop: int, nearest: Nearest, scratch: Any
) -> None:
    """Fill in `nearest` for a span of points. Neighbours should follow each other."""
    vertices, triangles, origin, axes, frames, boxes, links = tree
    packet, found, space, _ = scratch
    stack, winners = numbers(scratch[3], 0), numbers(nearest.triangles, 0)
    for first in range(start, stop, WIDTH):
        _take_points(points, first, stop, space)
        for axis in range(3):
            store(packet, axis, load(space, 9 + axis) - origin[axis])
        lanes = vector_at(packet, as_int(0))
        placed = turned(axes, lanes)
        # The last packet's answer is usually near, which prunes most of the tree at once.
        winner = tag(found[0, WIDTH - 1])
        best = squared_distance(stored_frame(frames, as_int(found[0, WIDTH - 1])), lanes)
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            # No triangle is nearer than its box, so a box that no lane could gain from is skipped.
            if not any_less(_squared_to(node_box(boxes, stack[depth]), placed), best):
                continue
            (child, count), top = link(links, stack[depth]), depth
            # Both lists are made without a branch, which would be a toss-up.
            if count < 0:
                closest = 1 << 62  # The bits of its squared distance, and its place on the stack.
                for node in range(child, child - count):
                    squared = _squared_to(node_box(boxes, node), placed)
                    gains, bits = (
                        any_less(squared, best),
                        np.float32(middle(squared)).view(np.int32),
                    )
                    closest = min(closest, as_int(not gains) << 61 | as_int(bits) << 16 | depth)
                    stack[depth] = node
                    depth += gains
                if depth > top:
                    closest &= 0xFFFF
                    stack[closest], stack[depth - 1] = stack[depth - 1], stack[closest]
                continue
            prefetch_frames(frames, child + count, as_int(0))
            for index in range(child, child + count):
                stack[top] = index
                top += any_less(_squared_to(triangle_box(frames, index), placed), best)
            for place in range(depth, top):
                squared = squared_distance(stored_frame(frames, stack[place]), lanes)
                winner = where_less(squared, best, tag(np.int32(stack[place])), winner)
                best = lesser(squared, best)
        store(found, 0, winner)
        for lane in range(min(WIDTH, stop - first)):
            winners[first + lane] = found[0, lane]
            prefetch(triangles, 3 * found[0, lane])

    for first in range(start, stop, WIDTH):
        _take_points(points, first, stop, space)
        for lane in range(WIDTH):
            prefetch_corners(vertices, triangles, winners[min(first + lane + AHEAD, stop - 1)])
            gather(space, lane, vertices, triangles, winners[min(first + lane, stop - 1)])
        store(space, 0, root(squared_distance(frames_of(space), vector_at(space, as_int(9)))))
        for lane in range(min(WIDTH, stop - first)):
            numbers(nearest.distances, first)[lane] = space[0, lane]
