"""A tree of boxes over triangles along a Hilbert curve."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from ...runtime.threads import Workers
from ..compiling import as_int, bare_kernel, inline
from ..lanes import WIDTH, store
from ..pointers import Pointer, numbers, prefetch, put
from ..triangles import FRAME_SIZE, Frame, frames_of, gather, vector_at, workspace
from ..vectors import (
    AHEAD,
    Vector,
    affine_of,
    centroid,
    corners,
    dot,
    greatest,
    least,
    mapped,
    minus,
    prefetch_corners,
    row,
    triple,
)

LEAF_SIZE, _MOST_CHILDREN = 24, 8
_ROWS = FRAME_SIZE + 6
"""A triangle's frame, and then its box."""
_DEEPEST = 128
"""More than a key's 60 bits and 31 halvings of equal keys can make a tree."""
_SPAN = 2**12
"""Packets of triangles in one task."""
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
    """`_ROWS` rows for each `WIDTH` triangles."""
    boxes: np.ndarray
    links: np.ndarray
    """For each node: its first triangle and their number, or its first child and minus theirs."""


def new_stack() -> np.ndarray:
    """Room for the nodes that a walk has yet to visit."""
    return np.empty(_DEEPEST * _MOST_CHILDREN, np.int64)


def curve_keys(
    vertices: np.ndarray, triangles: np.ndarray, bounds: np.ndarray, lattice: Lattice | None = None
) -> tuple:
    """Sorted keys along a space-filling curve, and how many low bits hold the triangle's index."""
    index_bits = len(triangles).bit_length()
    bits = 3 * ((63 - index_bits) // 9)
    steps = 2**bits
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
    _curve_keys(vertices, triangles, to_steps, bits, index_bits, keys)
    keys.sort()
    return keys, index_bits


def _hilbert_table() -> np.ndarray:
    """For each orientation of the curve and each of 8 x 8 x 8 cells, at `512 * orientation + 64 * x
    + 8 * y + z`: 512 times the orientation inside that cell, plus the cell's place along the curve.

    An orientation is 8 times a rotation of the axes, plus the corner at which the curve enters.
    """
    rotation, entry, x, y, z = np.indices((3, 8, 8, 8, 8)).reshape(5, -1)
    place, octants = 0, np.array([0, 1, 3, 2, 6, 7, 5, 4])
    entries, turns = np.array([0, 0, 0, 3, 3, 6, 6, 5]), np.array([1, 2, 2, 0, 0, 2, 2, 1])
    for bit in 2, 1, 0:
        corner = ((x >> bit & 1) << 2 | (y >> bit & 1) << 1 | z >> bit & 1) ^ entry
        step = octants.argsort()[9 * corner >> rotation & 7]
        entry = entry ^ 9 * entries[step] >> 3 - rotation & 7
        place, rotation = 8 * place + step, (rotation + turns[step]) % 3
    return (512 * (8 * rotation + entry) + place).astype(np.uint16)


_HILBERT = _hilbert_table()


@bare_kernel
def _curve_keys(
    vertices: np.ndarray,
    triangles: np.ndarray,
    to_steps: np.ndarray,
    bits: int,
    index_bits: int,
    keys: np.ndarray,
) -> None:
    affine, last = affine_of(to_steps), (1 << bits) - 1.0
    for index in range(len(triangles)):
        a, b, c = corners(vertices, triangles, index)
        place = mapped(affine, centroid(a, b, c))
        # A key that overflowed would unbalance the tree beyond what a walk's stack can hold.
        x, y, z = least(greatest(place, (0.0, 0.0, 0.0)), (last, last, last))
        keys[index] = int(x) << 42 | int(y) << 21 | int(z)
    # In a loop of its own, the lookups of several triangles overlap.
    for index in range(len(triangles)):
        code = state = 0
        for bit in range(bits - 3, -1, -3):
            ijk = keys[index] >> bit
            cell = ijk >> 36 & 0o700 | ijk >> 18 & 0o70 | ijk & 0o7
            entry = as_int(_HILBERT[np.uint64(state | cell)])
            code, state = code << 9 | entry & 511, entry & ~511
        keys[index] = code << index_bits | index


def build(
    vertices: np.ndarray,
    triangles: np.ndarray,
    bounds: np.ndarray,
    lattice: Lattice | None = None,
    workers: Workers | None = None,
) -> tuple[BoxTree, np.ndarray, np.ndarray]:
    """The tree, the given index of each of its triangles, and their areas."""
    origin, axes, placed = (bounds[0] + bounds[1]) / 2, _RAS, vertices
    if lattice is None and (grain := _along_grain(vertices, triangles)) is not None:
        axes, placed = grain, np.einsum("nj,ij->ni", vertices - origin, grain) + origin
        bounds = np.array([placed.min(axis=0), placed.max(axis=0)])
    keys, index_bits = curve_keys(placed, triangles, bounds, lattice)
    count = len(keys)
    packets = -(-count // WIDTH)
    frames, areas = np.empty((packets * _ROWS, WIDTH), np.float32), np.empty((packets, WIDTH))
    # Only what is written takes memory, so the nodes get room for the worst case.
    boxes, links = np.empty((2 * count, 6), np.float32), np.empty((2 * count, 2), np.int32)
    tree = BoxTree(vertices, np.empty_like(triangles), origin, axes, frames, boxes, links)
    nodes = _split(keys, index_bits, links, new_stack())
    keys &= (1 << index_bits) - 1
    (workers or Workers()).map_spans(
        lambda *span: _fill_frames(tree, triangles, keys, *span, areas, workspace()), packets, _SPAN
    )
    _fill_boxes(tree, nodes)
    return tree._replace(boxes=boxes[:nodes], links=links[:nodes]), keys, areas.ravel()[:count]


def longest_edge(tree: BoxTree) -> float:
    """Rounded up."""
    return float(tree.frames[FRAME_SIZE - 2 :: _ROWS].max()) * (1 + 1e-6)


def _along_grain(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray | None:
    """Axes along long thin triangles, if most run one way; upright boxes would fit them badly."""
    some = vertices[triangles[:: 1 + len(triangles) // 128]]
    edges = (some[:, 1:] - some[:, :1]).reshape(-1, 3)
    spreads, axes = np.linalg.eigh(edges.T @ edges)
    return axes.T.copy() if spreads[2] > _GRAIN * spreads.sum() else None


@inline
def link(links: np.ndarray, node: int) -> tuple[int, int]:
    at = numbers(links, 2 * node)
    return as_int(at[0]), as_int(at[1])


@bare_kernel
def _split(keys: np.ndarray, index_bits: int, links: np.ndarray, stack: np.ndarray) -> int:
    """Make each node's children by halving the largest again and again. Returns the node count."""
    links[0, 0], links[0, 1] = 0, len(keys)
    stack[0], depth, nodes = 0, 1, 1
    while depth:
        node, depth = stack[depth - 1], depth - 1
        first, largest, (start, count) = nodes, nodes, link(links, node)
        nodes += count > LEAF_SIZE
        while count > LEAF_SIZE and nodes < first + _MOST_CHILDREN:
            left = _first_half(numbers(keys, start), count, index_bits)
            links[largest, 0], links[largest, 1] = start, left
            links[nodes, 0], links[nodes, 1] = start + left, count - left
            nodes += 1
            links[node, 0], links[node, 1] = first, first - nodes
            for child in range(first, nodes):
                largest = child if links[child, 1] > links[largest, 1] else largest
            start, count = link(links, largest)
        for child in range(nodes - 1, first - 1, -1):
            stack[depth], depth = child, depth + (links[child, 1] > LEAF_SIZE)
    return nodes


@inline
def _first_half(keys: Pointer, count: int, index_bits: int) -> int:
    """How many keys come before their highest differing bit turns on."""
    first = keys[0] >> index_bits
    differing = first ^ keys[count - 1] >> index_bits
    if not differing:
        return count // 2
    left, span = 1, count - 1
    while span > 1:
        bits = first ^ keys[left + span // 2 - 1] >> index_bits
        left += (span // 2) * (bits < bits ^ differing)
        span -= span // 2
    return left


@inline
def turned(axes: np.ndarray, vector: Vector) -> Vector:
    return dot(row(axes, 0), vector), dot(row(axes, 1), vector), dot(row(axes, 2), vector)


@bare_kernel
def _fill_frames(
    tree: BoxTree,
    given: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    areas: np.ndarray,
    space: np.ndarray,
) -> None:
    """Fill in the triangles, frames and areas of a span of packets."""
    vertices, triangles, origin, axes, frames, _, _ = tree
    last, ordered = min(stop * WIDTH, len(order)) - 1, numbers(order, 0)
    for index in range(start * WIDTH, last + 1):
        prefetch(given, 3 * ordered[min(index + 4 * AHEAD, last)])
        put(triangles, index, row(given, ordered[index]))
    for packet in range(start, stop):
        for index in range(packet * WIDTH, packet * WIDTH + WIDTH):
            prefetch_corners(vertices, triangles, min(index + AHEAD, last))
            gather(space, index & WIDTH - 1, vertices, triangles, min(index, last))
        corner, along, across, normal, left, right, (length, tip) = frames_of(space)
        at, middle = packet * _ROWS, row(origin, 0)
        _store_vector(frames, at, minus(corner, middle))
        _store_vector(frames, at + 3, along)
        _store_vector(frames, at + 6, across)
        _store_vector(frames, at + 9, normal)
        _store_vector(frames, at + 12, left)
        _store_vector(frames, at + 15, right)
        store(frames, at + 18, length)
        store(frames, at + 19, tip)
        store(areas, packet, length * left[1] * left[2] * 0.5)
        a = turned(axes, minus(vector_at(space, as_int(0)), middle))
        b = turned(axes, minus(vector_at(space, as_int(3)), middle))
        c = turned(axes, minus(vector_at(space, as_int(6)), middle))
        _store_vector(frames, at + FRAME_SIZE, least(a, least(b, c)))
        _store_vector(frames, at + FRAME_SIZE + 3, greatest(a, greatest(b, c)))


@inline
def _store_vector(array: np.ndarray, first_row: int, vector: Vector) -> None:
    store(array, first_row, vector[0])
    store(array, first_row + 1, vector[1])
    store(array, first_row + 2, vector[2])


@inline
def _place(index: int) -> int:
    packet, lane = np.uint64(index) // np.uint64(WIDTH), np.uint64(index) % np.uint64(WIDTH)
    return as_int(packet) * _ROWS * WIDTH + as_int(lane)


@inline
def prefetch_frames(frames: np.ndarray, index: int, first_row: int) -> None:
    """Those of the packet that has this triangle, from that row on."""
    for at in range(first_row, _ROWS):
        prefetch(frames, _place(index) + at * WIDTH)


@inline
def triangle_box(frames: np.ndarray, index: int) -> tuple[Vector, Vector]:
    at = _place(index) + FRAME_SIZE * WIDTH
    return triple(frames, at, WIDTH), triple(frames, at + 3 * WIDTH, WIDTH)


@inline
def node_box(boxes: np.ndarray, node: int) -> tuple[Vector, Vector]:
    return row(boxes, 2 * node), row(boxes, 2 * node + 1)


@inline
def stored_frame(frames: np.ndarray, index: int) -> Frame:
    at = _place(index)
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


@bare_kernel
def _fill_boxes(tree: BoxTree, nodes: int) -> None:
    for node in range(nodes - 1, -1, -1):
        first, count = link(tree.links, node)
        prefetch_frames(tree.frames, link(tree.links, max(node - 12, 0))[0], as_int(FRAME_SIZE))
        low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
        for index in range(first, first + count):
            box = triangle_box(tree.frames, index)
            low, high = least(box[0], low), greatest(box[1], high)
        for child in range(first, first - count):
            box = node_box(tree.boxes, child)
            low, high = least(box[0], low), greatest(box[1], high)
        put(tree.boxes, 2 * node, low)
        put(tree.boxes, 2 * node + 1, high)
