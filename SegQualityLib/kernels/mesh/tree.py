"""A tree of boxes over triangles in Morton order."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from ..lanes import WIDTH, greater, lesser, store
from ..pointers import numbers
from ..triangles import FRAME_SIZE, Frame, frames_of, gather, workspace
from ..vectors import (
    Vector,
    centroid,
    corners,
    greatest,
    least,
    mapped,
    minus,
    row,
    set_row,
    triple,
)

LEAF_SIZE = 12
_RAS = np.eye(3)
_GRAIN = 0.95
"""The share of the edges' squared lengths that must lie along one direction for boxes to turn."""


class Lattice(Protocol):
    """The cells from which triangles were made."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def spacing_mm(self) -> np.ndarray: ...
    @property
    def inverse(self) -> np.ndarray: ...


class BoxTree(NamedTuple):
    """Single-precision arrays are relative to `origin`, where rounding costs least."""

    vertices: np.ndarray
    triangles: np.ndarray
    """In the tree's order, as is everything that the tree returns."""
    origin: np.ndarray
    axes: np.ndarray
    """Those of the boxes, as rows."""
    frames: np.ndarray
    """`FRAME_SIZE` rows for each `WIDTH` triangles."""
    boxes: np.ndarray
    links: np.ndarray
    """For each node: its first triangle and their number, or its first of two children and 0."""


def morton_keys(
    vertices: np.ndarray, triangles: np.ndarray, bounds: np.ndarray, lattice: Lattice | None = None
) -> tuple:
    """Sorted keys along a space-filling curve, and how many low bits hold the triangle's index."""
    index_bits = len(triangles).bit_length()
    steps = 2 ** min(20, (63 - index_bits) // 3)
    if lattice is None:
        to_steps = np.eye(4)[:3]
        to_steps[:, 3] = -bounds[0]
        to_steps *= (steps - 1) / (float((bounds[1] - bounds[0]).max()) or 1.0)
    else:  # Halving then falls between cells, so that neighbouring boxes do not overlap.
        sides = [2.0 ** round(math.log2(size)) for size in lattice.spacing_mm.tolist()]
        longest = max(side * count for side, count in zip(sides, lattice.shape, strict=True))
        scale = steps / 2.0 ** math.ceil(math.log2(longest))
        to_steps = lattice.inverse[:3] * [[side * scale] for side in sides]
        to_steps[:, 3] += 0.1  # Or rounding would decide the keys of centroids between two steps.
    keys = np.empty(len(triangles), np.int64)
    _morton_keys(vertices, triangles, to_steps, steps - 1.0, index_bits, keys)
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
    to_steps: np.ndarray,
    last: float,
    index_bits: int,
    keys: np.ndarray,
) -> None:
    for index in range(len(triangles)):
        a, b, c = corners(vertices, triangles, index)
        # A key that overflowed would unbalance the tree beyond what a walk's stack can hold.
        place = mapped(to_steps, centroid(a, b, c))
        x, y, z = least(greatest(place, (0.0, 0.0, 0.0)), (last, last, last))
        code = _every_third_bit(int(x)) | _every_third_bit(int(y)) << 1
        keys[index] = (code | _every_third_bit(int(z)) << 2) << index_bits | index


def build(
    vertices: np.ndarray, triangles: np.ndarray, bounds: np.ndarray, lattice: Lattice | None = None
) -> tuple[BoxTree, np.ndarray, np.ndarray]:
    """The tree, the given index of each of its triangles, and their areas."""
    origin, axes, turned = (bounds[0] + bounds[1]) / 2, _RAS, vertices
    if lattice is None and (grain := _along_grain(vertices, triangles)) is not None:
        axes, turned = grain, np.einsum("nj,ij->ni", vertices - origin, grain) + origin
        bounds = np.array([turned.min(axis=0), turned.max(axis=0)])
    keys, index_bits = morton_keys(turned, triangles, bounds, lattice)
    count = len(keys)
    packets = -(-count // WIDTH)
    frames, areas = np.empty((packets * FRAME_SIZE, WIDTH), np.float32), np.empty((packets, WIDTH))
    # Only what is written takes memory, so the nodes get room for the worst case.
    boxes, links = np.empty((2 * count, 6), np.float32), np.empty((2 * count, 2), np.int32)
    tree = BoxTree(vertices, np.empty_like(triangles), origin, axes, frames, boxes, links)
    nodes = _build(keys, index_bits, triangles, turned, tree, areas, workspace())
    return tree._replace(boxes=boxes[:nodes], links=links[:nodes]), keys, areas.ravel()[:count]


def _along_grain(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray | None:
    """Axes along long thin triangles, if most run one way; upright boxes would fit them badly."""
    some = vertices[triangles[:: 1 + len(triangles) // 128]]
    edges = (some[:, 1:] - some[:, :1]).reshape(-1, 3)
    spreads, axes = np.linalg.eigh(edges.T @ edges)
    return axes.T.copy() if spreads[2] > _GRAIN * spreads.sum() else None


@kernel
def _build(
    keys: np.ndarray,
    index_bits: int,
    given: np.ndarray,
    turned: np.ndarray,
    tree: BoxTree,
    areas: np.ndarray,
    space: np.ndarray,
) -> int:
    """Fill in `tree`, and leave of each key only its triangle's index. Returns the node count."""
    vertices, triangles, origin, _, frames, boxes, links = tree
    nodes = _split(keys, index_bits, links)
    for index in range(len(keys)):
        keys[index] &= (1 << index_bits) - 1
        set_row(triangles, index, row(given, keys[index]))
    _fill_frames(vertices, triangles, origin, frames, areas, space)
    _fill_boxes(turned, triangles, origin, boxes, links, nodes)
    return nodes


@routine
def _split(keys: np.ndarray, index_bits: int, links: np.ndarray) -> int:
    """Halve each node where its keys' highest differing bit turns on. Returns the node count."""
    links[0, 0], links[0, 1] = 0, len(keys)
    node, nodes = 0, 1
    while node < nodes:
        start, count = as_int(links[node, 0]), as_int(links[node, 1])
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


@routine
def _fill_frames(
    vertices: np.ndarray,
    triangles: np.ndarray,
    origin: np.ndarray,
    frames: np.ndarray,
    areas: np.ndarray,
    space: np.ndarray,
) -> None:
    for packet in range(len(areas)):
        for lane in range(WIDTH):
            gather(space, lane, vertices, triangles, min(packet * WIDTH + lane, len(triangles) - 1))
        corner, along, across, normal, left, right, (length, tip) = frames_of(space)
        at = packet * FRAME_SIZE
        _store_vector(frames, at, minus(corner, (origin[0], origin[1], origin[2])))
        _store_vector(frames, at + 3, along)
        _store_vector(frames, at + 6, across)
        _store_vector(frames, at + 9, normal)
        _store_vector(frames, at + 12, left)
        _store_vector(frames, at + 15, right)
        store(frames, at + 18, length)
        store(frames, at + 19, tip)
        store(areas, packet, length * left[1] * left[2] * 0.5)


@inline
def _store_vector(array: np.ndarray, first_row: int, vector: Vector) -> None:
    store(array, first_row, vector[0])
    store(array, first_row + 1, vector[1])
    store(array, first_row + 2, vector[2])


@inline
def stored_frame(frames: np.ndarray, index: int) -> Frame:
    packet, lane = np.uint64(index) // np.uint64(WIDTH), np.uint64(index) % np.uint64(WIDTH)
    at = as_int(packet) * FRAME_SIZE * WIDTH + as_int(lane)
    last = numbers(frames, at + 18 * WIDTH)
    return (
        triple(frames, at, WIDTH),
        triple(frames, at + 3 * WIDTH, WIDTH),
        triple(frames, at + 6 * WIDTH, WIDTH),
        triple(frames, at + 9 * WIDTH, WIDTH),
        triple(frames, at + 12 * WIDTH, WIDTH),
        triple(frames, at + 15 * WIDTH, WIDTH),
        (last[0], last[WIDTH]),
    )


@routine
def _fill_boxes(
    vertices: np.ndarray,
    triangles: np.ndarray,
    origin: np.ndarray,
    boxes: np.ndarray,
    links: np.ndarray,
    nodes: int,
) -> None:
    for node in range(nodes - 1, -1, -1):
        at, first, count = np.uint64(node), links[np.uint64(node), 0], links[np.uint64(node), 1]
        if count:
            low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
            for index in range(first, first + count):
                a, b, c = corners(vertices, triangles, index)
                low = least(least(low, a), least(b, c))
                high = greatest(greatest(high, a), greatest(b, c))
            middle = origin[0], origin[1], origin[2]
            boxes[at, 0], boxes[at, 1], boxes[at, 2] = minus(low, middle)
            boxes[at, 3], boxes[at, 4], boxes[at, 5] = minus(high, middle)
        else:
            left, right = np.uint64(first), np.uint64(first + 1)
            for axis in range(3):
                boxes[at, axis] = lesser(boxes[left, axis], boxes[right, axis])
                boxes[at, axis + 3] = greater(boxes[left, axis + 3], boxes[right, axis + 3])
