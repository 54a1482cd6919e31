"""An index of the cells that a boundary crosses: blocks of 64 as bits, under a tree of boxes.

Any number of boundaries share the arrays of one index, so that one call serves them all.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ..cells import WORD
from ..compiling import as_int, bare_kernel, inline
from ..lanes import WIDTH, greater, lesser
from ..pointers import numbers, put
from ..vectors import Vector, greatest, least, row, scaled, triple
from .bits import lowest_bit, without_lowest_bit
from .tables import BLOCK_BITS, BLOCK_CELLS, curve, place_of, plus

_BLOCK = np.dtype(
    [
        ("cells", "i8"),
        ("ijk", "i8", 3),
        # How many the blocks before it have.
        ("vertices", "i8"),
        ("triangles", "i8"),
    ]
)
_NODE = np.dtype(
    [
        # The lowest and the highest corner of the box round each child's vertices.
        ("boxes", "f4", (6, WIDTH)),
        # The first child: a node, or else the complement of a block.
        ("first", "i8"),
        ("count", "i8"),
    ]
)
_BOUNDS = np.dtype([("code", "i8"), ("ends", "f4", 6)])
_BOX = np.dtype(
    [
        # Where its keys begin, how many they are along each axis of their memory, and along which
        # of the lattice's axes those run.
        ("start", "i8"),
        ("stored", "i8", 3),
        ("axes", "i8", 3),
        # The steps in the keys along i, j and k, the place of cell 0, and the cells along each.
        ("layout", "i8", 7),
    ]
)
_TREE = np.dtype(
    [
        # Where its Morton codes begin and how many an axis has; the span of its blocks' bits.
        ("codes", "i8"),
        ("room", "i8"),
        ("first_bits", "i8"),
        ("end_bits", "i8"),
        # The span of its blocks, the triangles before them, and its root.
        ("first", "i8"),
        ("end", "i8"),
        ("triangles", "i8"),
        ("root", "i8"),
    ]
)
_FEWEST_CHILDREN = 5
_SIX_BITS, _SEVENTH_BIT = 0x3F3F3F3F3F3F3F3F, 0x4040404040404040
_NOWHERE = 1e18


class Keys(NamedTuple):
    """A key for each cell of some boxes, whose two outer layers are empty."""

    array: np.ndarray
    boxes: np.ndarray


class Index(NamedTuple):
    keys: np.ndarray
    boxes: np.ndarray
    trees: np.ndarray
    """One for each box."""
    blocks: np.ndarray
    """Tree by tree in Morton order, and one more to end the last."""
    vertices: np.ndarray
    """Block by block, each as its row of `tables.vertices`."""
    nodes: np.ndarray


class Blocks(NamedTuple):
    """One boundary of an `Index`, as the parts of a kernel take it."""

    keys: np.ndarray
    layout: tuple[int, ...]
    blocks: np.ndarray
    vertices: np.ndarray
    nodes: np.ndarray
    first: int
    root: int


def empty_keys(boxes: Sequence[tuple[Sequence[int], Sequence[int], Sequence[bool]]]) -> Keys:
    """Zeros for boxes, each given by its cells along i, j and k, and its order in memory."""
    fields: list[int] = []
    start = 0
    for shape, (z, y, x), flipped in boxes:
        depth, height, width = shape[z] + 1, shape[y] + 1, (shape[x] + WORD) // WORD * WORD
        steps, origin = [0, 0, 0], start
        steps[z], steps[y], steps[x] = height * width, width, 1
        for axis in compress((z, y, x), flipped):
            origin += (shape[axis] - 1) * steps[axis]
            steps[axis] *= -1
        fields += start, depth, height, width, z, y, x, *steps, origin, *shape
        start += depth * height * width
    return Keys(np.zeros(start, np.uint8), np.array(fields, np.int64).view(_BOX))


def keys_of(cases: np.ndarray) -> Keys:
    """The one box of a contiguous array [k, j, i] whose rows are whole words."""
    fields = 0, *cases.shape, 2, 1, 0, *cases.strides[::-1], 0, *cases.shape[::-1]
    return Keys(cases.reshape(-1), np.array(fields, np.int64).view(_BOX))


def index(cells: Keys, tables: np.ndarray) -> Index | None:
    """The index, which is the same however the keys are stored; None if a box is empty."""
    axes, curves = tables["axes"].tobytes(), []
    fields: list[int] = []
    first_code = first_bits = 0
    for *_, i, j, k in cells.boxes["layout"].tolist():
        own, size = curve(axes, ((i - 1).bit_length(), (j - 1).bit_length(), (k - 1).bit_length()))
        curves.append(own)
        fields += (
            first_code,
            own.shape[1],
            first_bits,
            first_bits + (size >> BLOCK_BITS),
            0,
            0,
            0,
            0,
        )
        first_code, first_bits = first_code + own.size, first_bits + (size >> BLOCK_BITS)
    trees, codes = np.array(fields, np.int64).view(_TREE), np.concatenate(curves, axis=None)
    bits = np.zeros(first_bits, np.int64)
    count, vertices = _mark(cells.array.view(np.int64), cells.boxes, trees, codes, tables, bits)
    if not count:
        return None
    blocks, nodes = np.empty(count + 1, _BLOCK), np.empty(count // 4 + 8 * len(trees), _NODE)
    found = Index(*cells, trees, blocks, np.empty(vertices + 3, np.uint16), nodes)
    _build(tables, found, bits, codes, np.empty(count + len(nodes), _BOUNDS))
    return found


@inline
def blocks_of(found: Index, number: int) -> Blocks:
    at, tree = numbers(found.boxes[number].layout, 0), found.trees[number]
    layout = at[0], at[1], at[2], at[3], at[4], at[5], at[6]
    return Blocks(
        found.keys, layout, found.blocks, found.vertices, found.nodes, tree.first, tree.root
    )


@inline
def flat_of(layout: tuple[int, ...], ijk: Vector) -> int:
    return layout[0] * ijk[0] + layout[1] * ijk[1] + layout[2] * ijk[2] + layout[3]


@inline
def _codes_along(box: Any, tree: Any, codes: np.ndarray, order: int) -> tuple[Any, int]:
    """The codes of the cells along an axis of the keys' memory, and the step between them."""
    axis, layout = box.axes[order], numbers(box.layout, 0)
    backwards = layout[axis] < 0
    first = tree.codes + axis * tree.room + backwards * (layout[4 + axis] - 1)
    return numbers(codes, first), 1 - 2 * backwards


@bare_kernel
def _mark(
    words: np.ndarray,
    boxes: np.ndarray,
    trees: np.ndarray,
    codes: np.ndarray,
    table: np.ndarray,
    bits: np.ndarray,
) -> tuple[int, int]:
    """Set the bit of each cell whose key is neither 0 nor 255, and count blocks and vertices.

    Both counts are 0 if a box has no such cell.
    """
    owned = numbers(table[0].owned_counts, 0)
    blocks = vertices = as_int(0)
    for number in range(len(boxes)):
        box, tree, before = boxes[number], trees[number], blocks
        (depth, height, width), occupied = row(box.stored, 0), numbers(bits, tree.first_bits)
        planes, step_z = _codes_along(box, tree, codes, as_int(0))
        lines, step_y = _codes_along(box, tree, codes, as_int(1))
        columns, step_x = _codes_along(box, tree, codes, as_int(2))
        for z in range(1, depth - 2):
            for y in range(1, height - 2):
                line = numbers(words, (box.start + (z * height + y) * width) // WORD)
                first = planes[z * step_z] | lines[y * step_y]
                for x in range(width // WORD):
                    word = line[x]
                    # A byte's seventh bit gets set if any two of its bits differ.
                    changes = word ^ word >> 1
                    mixed = ((changes & _SIX_BITS) + _SIX_BITS | changes) & _SEVENTH_BIT
                    while mixed:
                        byte = lowest_bit(mixed) >> 3
                        mixed &= mixed - 1
                        code = first | columns[(x * WORD + byte) * step_x]
                        blocks += occupied[code >> BLOCK_BITS] == 0
                        occupied[code >> BLOCK_BITS] |= 1 << (code & BLOCK_CELLS - 1)
                        vertices += owned[word >> 8 * byte & 255]
        if blocks == before:
            return as_int(0), as_int(0)
    return blocks, vertices


@inline
def _index_of(codes: np.ndarray, tree: Any, axis: int, code: int) -> int:
    """The index along an axis of the cell with that Morton code."""
    own, index, bit = numbers(codes, tree.codes + axis * tree.room), as_int(0), as_int(1)
    while bit < tree.room:
        index += bit * (code & own[bit] != 0)
        bit *= 2
    return index


@bare_kernel
def _build(
    table: np.ndarray, found: Index, bits: np.ndarray, codes: np.ndarray, boxes: np.ndarray
) -> None:
    """Fill in `found`. `boxes` is for the blocks and the nodes of one tree at a time."""
    tables, blocks, listed = table[0], found.blocks, numbers(found.vertices, 0)
    count = made = triangles = joined = as_int(0)
    for number in range(len(found.trees)):
        tree, layout = found.trees[number], blocks_of(found, number).layout
        tree.first, tree.triangles = count, triangles
        for at in range(tree.first_bits, tree.end_bits):
            cells, code = numbers(bits, 0)[at], at - tree.first_bits << BLOCK_BITS
            if not cells:
                continue
            block, box, first = blocks[count], boxes[count - tree.first], made
            for axis in range(3):
                block.ijk[axis] = _index_of(codes, tree, axis, code)
            ijk = row(block.ijk, 0)
            block.cells, block.vertices, block.triangles = cells, made, triangles
            while cells:
                cell = lowest_bit(cells)
                cells = without_lowest_bit(cells)
                flat = flat_of(layout, plus(ijk, row(tables.in_block, cell)))
                key = as_int(numbers(found.keys, flat)[0])
                owned = numbers(tables.owned, 12 * key)
                owned_count = numbers(tables.owned_counts, 0)[key]
                for vertex in range(3):  # A fixed count spares a branch; any excess is replaced.
                    listed[made + vertex] = owned[vertex] | cell
                if owned_count > 3:
                    for vertex in range(3, owned_count):
                        listed[made + vertex] = owned[vertex] | cell
                made += owned_count
                triangles += numbers(tables.counts, 0)[key]
            low, high = (_NOWHERE, _NOWHERE, _NOWHERE), (-_NOWHERE, -_NOWHERE, -_NOWHERE)
            for vertex in range(first, made):
                place = scaled(triple(tables.vertices, 4 * as_int(listed[vertex]), 1), -0.5)
                low, high = least(low, place), greatest(high, place)
            put(box.ends, 0, plus(low, place_of(tables, ijk)))
            put(box.ends, 1, plus(high, place_of(tables, ijk)))
            box.code = code
            count += 1
        joined = _join(found.nodes, joined, boxes, tree.first, count - tree.first)
        tree.end, tree.root = count, joined - 1
    blocks[count].vertices, blocks[count].triangles = made, triangles


@inline
def _join(nodes: np.ndarray, used: int, boxes: np.ndarray, first: int, blocks: int) -> int:
    """Give each run of up to `WIDTH` boxes a parent, level by level, until one is left.

    The boxes are those of the blocks from `first` on. Returns how many nodes are then used.
    """
    start, stop, made = as_int(0), blocks, blocks
    while True:
        end = min(start + WIDTH, stop)
        if end < stop:  # Where the curve jumps farthest, so that the boxes stay tight.
            jump = 0
            for cut in range(start + _FEWEST_CHILDREN, end + 1):
                differing = boxes[cut - 1].code ^ boxes[cut].code
                if differing >= differing ^ jump or differing > jump:
                    end, jump = cut, differing
        node = nodes[used + made - blocks]
        node.first = ~(first + start) if start < blocks else used + start - blocks
        node.count = end - start
        for side in range(6):
            lanes, nowhere = numbers(node.boxes, side * WIDTH), _NOWHERE if side < 3 else -_NOWHERE
            outermost = nowhere
            for lane in range(WIDTH):
                lanes[lane] = at = boxes[start + lane].ends[side] if start + lane < end else nowhere
                outermost = lesser(outermost, at) if side < 3 else greater(outermost, at)
            boxes[made].ends[side] = outermost
        boxes[made].code, start, made = boxes[start].code, end, made + 1
        if start == stop:
            if made == stop + 1:
                return used + made - blocks
            stop = made
