"""A tree of boxes over triangles in Morton order."""

from typing import Any, NamedTuple

import numpy as np

from .compiling import inline, kernel
from .triangles import FRAME_SIZE, frame_of
from .vectors import centroid, corners, minus, row

LEAF_SIZE = 4


class BoxTree(NamedTuple):
    """Single-precision arrays are relative to `origin`, where rounding costs least."""

    vertices: np.ndarray
    triangles: np.ndarray
    """In the tree's order, as is everything that the tree returns."""
    origin: np.ndarray
    frames: np.ndarray
    boxes: np.ndarray
    links: np.ndarray
    """For each node: its first triangle and their number, or its first of two children and 0."""


def morton_keys(vertices: np.ndarray, triangles: np.ndarray, bounds: np.ndarray) -> tuple:
    """Sorted keys along a space-filling curve, and how many low bits hold the triangle's index."""
    index_bits = len(triangles).bit_length()
    steps = 2 ** min(20, (63 - index_bits) // 3) - 1
    keys = np.empty(len(triangles), np.int64)
    size = float((bounds[1] - bounds[0]).max()) or 1.0
    _morton_keys(vertices, triangles, bounds, steps / size, index_bits, keys)
    keys.sort()
    return keys, index_bits


@inline
def _every_third_bit(bits: int) -> int:
    bits = (bits | bits << 32) & 0x1F00000000FFFF
    bits = (bits | bits << 16) & 0x1F0000FF0000FF
    bits = (bits | bits << 8) & 0x100F00F00F00F00F
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3
    return (bits | bits << 2) & 0x1249249249249249


@kernel
def _morton_keys(
    vertices: np.ndarray,
    triangles: np.ndarray,
    bounds: np.ndarray,
    scale: float,
    index_bits: int,
    keys: np.ndarray,
) -> None:
    for index in range(len(triangles)):
        a, b, c = corners(vertices, triangles, index)
        x, y, z = minus(centroid(a, b, c), row(bounds, 0))
        code = _every_third_bit(int(x * scale)) | _every_third_bit(int(y * scale)) << 1
        keys[index] = (code | _every_third_bit(int(z * scale)) << 2) << index_bits | index


def build(
    vertices: np.ndarray, triangles: np.ndarray, bounds: np.ndarray
) -> tuple[BoxTree, np.ndarray, np.ndarray]:
    """The tree, the given index of each of its triangles, and their areas."""
    keys, index_bits = morton_keys(vertices, triangles, bounds)
    order, count = keys & (1 << index_bits) - 1, len(keys)
    triangles, origin = triangles.take(order, axis=0), (bounds[0] + bounds[1]) / 2
    links = np.empty((2 * count, 2), np.int32)
    links = links[: _split(keys, index_bits, links)]
    frames, areas = np.empty((count, FRAME_SIZE), np.float32), np.empty(count)
    boxes = np.empty((len(links), 6), np.float32)
    _fill(vertices, triangles, origin, frames, boxes, links, areas)
    return BoxTree(vertices, triangles, origin, frames, boxes, links), order, areas


@kernel
def _split(keys: np.ndarray, index_bits: int, links: np.ndarray) -> int:
    """Halve each node where its keys' highest differing bit turns on. Returns the node count."""
    links[0, 0], links[0, 1] = 0, len(keys)
    node, nodes = 0, 1
    while node < nodes:
        start, count = np.int64(links[node, 0]), np.int64(links[node, 1])
        if count > LEAF_SIZE:
            first = keys[start] >> index_bits
            differing = first ^ keys[start + count - 1] >> index_bits
            left = count // 2
            if differing:
                left, span = 1, count - 1
                while span > 1:
                    bits = first ^ keys[np.uint64(start + left + span // 2 - 1)] >> index_bits
                    left += (span // 2) * (bits < bits ^ differing)
                    span -= span // 2
            links[nodes, 0], links[nodes, 1] = start, left
            links[nodes + 1, 0], links[nodes + 1, 1] = start + left, count - left
            links[node, 0], links[node, 1] = nodes, 0
            nodes += 2
        node += 1
    return nodes


@kernel
def _fill(
    vertices: np.ndarray,
    triangles: np.ndarray,
    origin: np.ndarray,
    frames: np.ndarray,
    boxes: np.ndarray,
    links: np.ndarray,
    areas: np.ndarray,
) -> None:
    middle = origin[0], origin[1], origin[2]
    for index in range(len(triangles)):
        a, b, c = corners(vertices, triangles, index)
        corner, along, across, normal, lengths, inverses = frame_of(a, b, c)
        numbers = minus(corner, middle) + along + across + normal + lengths + inverses
        for slot in range(FRAME_SIZE):
            frames[index, slot] = numbers[slot]
        areas[index] = lengths[0] * lengths[2] / 2
    for node in range(len(links) - 1, -1, -1):
        first, count = links[node, 0], links[node, 1]
        if count:
            low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
            for index in range(first, first + count):
                for x, y, z in corners(vertices, triangles, index):
                    low = min(low[0], x), min(low[1], y), min(low[2], z)
                    high = max(high[0], x), max(high[1], y), max(high[2], z)
            for axis in range(3):
                boxes[node, axis] = low[axis] - middle[axis]
                boxes[node, axis + 3] = high[axis] - middle[axis]
        else:
            for axis in range(3):
                boxes[node, axis] = min(boxes[first, axis], boxes[first + 1, axis])
                boxes[node, axis + 3] = max(boxes[first, axis + 3], boxes[first + 1, axis + 3])


@inline
def stored_frame(frames: np.ndarray, index: int) -> Any:
    at = np.uint64(index)
    return (
        (frames[at, 0], frames[at, 1], frames[at, 2]),
        (frames[at, 3], frames[at, 4], frames[at, 5]),
        (frames[at, 6], frames[at, 7], frames[at, 8]),
        (frames[at, 9], frames[at, 10], frames[at, 11]),
        (frames[at, 12], frames[at, 13], frames[at, 14]),
        (frames[at, 15], frames[at, 16]),
    )
