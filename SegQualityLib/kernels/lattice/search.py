"""The nearest triangle of indexed cells, for a packet of neighbouring points.

A point's way to its nearest spot stands upright on the face or edge there. So a vertex of that
face or edge has a squared distance that is larger by no more than `tables.slack`, however far
the point is. The search therefore looks at vertices, which is cheap, and only at the triangles
round those few. It runs in single precision; the distance found is worked out in double.
"""

from typing import Any

import numpy as np

from ..compiling import as_int, inline, routine
from ..lanes import WIDTH, any_less, lesser, store, tag, where_less
from ..pointers import numbers, put
from ..triangles import squared_distance, vector_at
from ..vectors import Vector, dot, greatest, least, minus, row, scaled, squared_gap, triple
from .bits import lanes_less, largest, least_lane, lowest_bit
from .blocks import Blocks, flat_of
from .tables import BLOCK_BITS, BLOCK_CELLS, MOST_TRIANGLES, MOST_VERTICES, frame_at, place_of, plus

_ENOUGH = 256
"""Once so many vertices are listed, their triangles are measured before the walk goes on."""
_VERTICES = _ENOUGH + MOST_VERTICES * BLOCK_CELLS
_VERTEX_BITS = 10
_VERTEX = (1 << _VERTEX_BITS) - 1
_SEEN = 512
_ROUNDING = 1e-6

PACKET = [
    # Asked.
    ("points", "f8", (WIDTH, 3)),
    # Answered: each point's nearest triangle, and where the cell of that lies.
    ("squares", "f8", WIDTH),
    ("nearest", "i8", WIDTH),
    ("homes", "f8", (WIDTH, 3)),
    # Worked in.
    ("number", "i8"),
    ("seen", "i8", _SEEN),
    ("lanes", "f4", (6, WIDTH)),
    ("winners", "i4", WIDTH),
    ("stack", "i8", WIDTH * 24),
    ("vertices", "i8", _VERTICES + 1),
    ("cells", "i8", (4 * _VERTICES + 1, 3)),
    ("shifts", "f4", (4 * _VERTICES, 3)),
    ("triangles", "i4", 4 * _VERTICES * MOST_TRIANGLES),
]
"""The fields that `search` needs in its record `work`."""


@inline
def begin(tables: Any, target: Blocks, work: Any) -> None:
    """Make `work` ready. A search starts from the last one's answer, so give it any triangle."""
    block = target.blocks[target.first]
    ijk = plus(row(block.ijk, 0), row(tables.in_block, lowest_bit(block.cells)))
    key = as_int(numbers(target.keys, flat_of(target.layout, ijk))[0])
    work.nearest[WIDTH - 1], work.number = numbers(tables.triangles, 8 * key)[0], 0
    put(work.homes, WIDTH - 1, place_of(tables, ijk))
    for slot in range(_SEEN):
        work.seen[slot] = -1


@inline
def _squared_to_box(low: Vector, high: Vector, point: Vector) -> Any:
    return squared_gap(point, least(greatest(point, low), high))


@inline
def _push_children(
    nodes: np.ndarray, node: int, box: Any, bound: Any, stack: Any, depth: int
) -> int:
    """Stack the children within `bound` of the packet's box, the nearest on top.

    Returns the stack's new depth.
    """
    boxes, (low, high) = nodes[np.uint64(node)].boxes, box
    lows, highs = vector_at(boxes, as_int(0)), vector_at(boxes, as_int(3))
    gap = greatest(greatest(minus(lows, high), minus(low, highs)), (0.0, 0.0, 0.0))
    near = lanes_less(dot(gap, gap), bound * 0.0 + largest(bound))
    first = least_lane(_squared_to_box(lows, highs, scaled(plus(low, high), 0.5)))
    others = near & ~(1 << first)
    while others:
        stack[depth] = node * WIDTH + lowest_bit(others)
        others &= others - 1
        depth += 1
    stack[depth] = node * WIDTH + first
    return depth + (near >> first & 1)


@inline
def _list_cells(
    tables: Any, target: Blocks, count: int, points: Vector, bound: Any, work: Any
) -> int:
    """List, mostly once, the cells round those listed vertices that are still within `bound`."""
    listed, seen = numbers(work.vertices, 0), numbers(work.seen, 0)
    kept = cells = as_int(0)
    for at in range(count):
        block, vertex = target.blocks[np.uint64(listed[at] >> _VERTEX_BITS)], listed[at] & _VERTEX
        own = scaled(triple(tables.vertices, 4 * vertex, 1), -0.5)
        listed[kept] = listed[at]
        kept += any_less(squared_gap(points, plus(place_of(tables, row(block.ijk, 0)), own)), bound)
    for at in range(kept):
        block, vertex = target.blocks[np.uint64(listed[at] >> _VERTEX_BITS)], listed[at] & _VERTEX
        owner = plus(row(block.ijk, 0), row(tables.in_block, vertex & BLOCK_CELLS - 1))
        for sharer in range(4):
            i, j, k = ijk = plus(owner, row(tables.sharing, 4 * (vertex >> BLOCK_BITS) + sharer))
            slot = i + 8 * j + 64 * k & _SEEN - 1
            mark = flat_of(target.layout, ijk) + (work.number << 36)
            put(work.cells, cells, ijk)
            cells += seen[slot] != mark
            seen[slot] = mark
    return cells


@inline
def _measure_cells(
    tables: Any, target: Blocks, cells: int, bound: Any, best: Any, work: Any
) -> Any:
    """Answer for the points that a listed cell is nearer to than `best`. Returns the new one."""
    anchor, points = row(work.points, 0), vector_at(work.lanes, as_int(3))
    count, listed = as_int(0), numbers(work.triangles, 0)
    for cell in range(cells):
        ijk = row(work.cells, cell)
        key = as_int(numbers(target.keys, flat_of(target.layout, ijk))[0])
        put(work.shifts, cell, minus(place_of(tables, ijk), anchor))
        low, high = row(tables.boxes, 2 * key), row(tables.boxes, 2 * key + 1)
        near = any_less(_squared_to_box(low, high, minus(points, row(work.shifts, cell))), bound)
        for place in range(MOST_TRIANGLES):
            listed[count + place] = cell << 8 | numbers(tables.triangles, 8 * key)[place]
        count += numbers(tables.counts, 0)[key] * near
    winners = tag(np.int32(-1))
    for at in range(count):
        local = minus(points, row(work.shifts, listed[at] >> 8))
        squared = squared_distance(frame_at(tables.single_frames, listed[at] & 255), local)
        winners = where_less(squared, best, tag(listed[at]), winners)
        best = lesser(squared, best)
    store(work.winners, 0, winners)
    for lane in range(WIDTH):
        winner = as_int(work.winners[lane])
        if winner >= 0:
            home = place_of(tables, row(work.cells, winner >> 8))
            put(work.homes, lane, home)
            work.nearest[lane], offset = winner & 255, minus(row(work.points, lane), home)
            work.squares[lane] = squared_distance(frame_at(tables.frames, winner & 255), offset)
    return best


@routine
def search(tables: Any, target: Blocks, work: Any) -> None:
    """Answer for `work.points`."""
    anchor = low = high = row(work.points, 0)
    across, blocks, nodes = numbers(work.lanes, 0), target.blocks, target.nodes
    for lane in range(WIDTH):
        x, y, z = point = row(work.points, lane)
        low, high = least(low, point), greatest(high, point)
        across[lane], across[WIDTH + lane], across[2 * WIDTH + lane] = x, y, z
        # Triangles are measured from the packet's own place, where rounding costs least.
        x, y, z = minus(point, anchor)
        across[3 * WIDTH + lane], across[4 * WIDTH + lane], across[5 * WIDTH + lane] = x, y, z
    points = vector_at(work.lanes, as_int(0))

    # No vertex that matters is farther, squared, than `bound`.
    last = plus(row(work.homes, WIDTH - 1), row(tables.centroids, work.nearest[WIDTH - 1]))
    bound = squared_gap(points, last)
    span = np.sqrt(largest(bound)) + tables.block_mm
    slack = tables.slack + _ROUNDING * span * (span + np.sqrt(dot(anchor, anchor)))
    bound, best = bound + slack, bound * 0.0 + np.inf
    work.number += 1

    stack, listed = numbers(work.stack, 0), numbers(work.vertices, 0)
    child, depth, count, wanted = target.root, as_int(0), as_int(0), True
    while wanted:
        if child >= 0:
            depth = _push_children(nodes, child, (low, high), bound, stack, depth)
        else:
            block = blocks[np.uint64(~child)]
            x, y, z = local = minus(points, place_of(tables, row(block.ijk, 0)))
            square = dot(local, local)  # What all the block's vertices have in common.
            limit = before = bound - square
            for at in range(block.vertices, blocks[np.uint64(~child + 1)].vertices):
                vertex = as_int(numbers(target.vertices, 0)[at])
                terms = numbers(tables.vertices, 4 * vertex)
                rest = x * terms[0] + terms[3] + y * terms[1] + z * terms[2]
                listed[count] = ~child << _VERTEX_BITS | vertex
                count += any_less(rest, limit)
                limit = lesser(rest + slack, limit)
            bound = where_less(limit, before, limit + square, bound)
        wanted = False
        while depth and not wanted:
            depth -= 1
            node, lane = nodes[np.uint64(stack[depth] // WIDTH)], stack[depth] & WIDTH - 1
            box = triple(node.boxes, lane, WIDTH), triple(node.boxes, 3 * WIDTH + lane, WIDTH)
            wanted = any_less(_squared_to_box(box[0], box[1], points), bound)
            child = node.first + lane if node.first >= 0 else node.first - lane
        if count >= _ENOUGH or not wanted:
            cells = _list_cells(tables, target, count, points, bound, work)
            best = _measure_cells(tables, target, cells, bound - tables.slack, best, work)
            count = as_int(0)
