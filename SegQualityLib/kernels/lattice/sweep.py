"""The distances from one boundary's centroids to another boundary on the same lattice.

Cells are taken a batch at a time. Each step lists for the next without a branch, since whether a
cell coincides or a sample is far is a toss-up. Only `sweep` itself calls `search`, which every
function between them would compile again.
"""

from typing import Any

import numpy as np

from ..compiling import as_int, bare_kernel, inline
from ..lanes import WIDTH, lesser
from ..pointers import numbers, put
from ..vectors import Vector, row
from .bits import ROW, lowest_bit, without_lowest_bit
from .blocks import Blocks, Index, blocks_of, flat_of
from .farthest import (
    PIECES,
    ceiling_of,
    corners_of,
    halve_pieces,
    likeliest_first,
    note,
    suspect,
    take_pieces,
)
from .nearby import NEIGHBOURS, ceiling_nearby, find_steps, has_room, look_around
from .search import PACKET, begin, search
from .tables import BLOCK_CELLS, FAR, MOST_TRIANGLES, indices_of, place_of, plus

_CELLS = 2 * BLOCK_CELLS
_COMMON = 1024
"""Samples with one of so many shortest distances are joined."""
_SUSPECTS = 1024
_PUT_OFF = 8192
"""So many doubtful samples wait, since most are cleared by the time the worst has been seen."""
_TRIANGLE = 255
"""A listed sample is its cell's place in the batch, times 256, and its triangle."""

OUTCOME_SIZE = 8
WORK = np.dtype(
    [
        *PACKET,
        *PIECES,
        *NEIGHBOURS,
        # The batch's cells: in the target's indices, both sides' keys, and what they count for.
        ("batch", "i8", (_CELLS, 3)),
        ("keys", "u1", (_CELLS, 2)),
        ("shares", "f8", _CELLS),
        ("ranks", "u1", (_CELLS, ROW)),
        # Its samples: all, as places in the cells' lists; those to search; those near the worst.
        ("samples", "i4", _CELLS * MOST_TRIANGLES),
        ("far", "i4", _CELLS * MOST_TRIANGLES),
        ("far_weights", "f8", _CELLS * MOST_TRIANGLES),
        ("doubtful", "i4", _CELLS * MOST_TRIANGLES),
        # Those put off: their cell, their triangle, and their distance plus their reach.
        ("put_off", "i8"),
        ("put_off_cells", "i8", (_PUT_OFF + _CELLS * MOST_TRIANGLES, 3)),
        ("put_off_triangles", "u1", _PUT_OFF + _CELLS * MOST_TRIANGLES),
        ("put_off_limits", "f8", _PUT_OFF + _CELLS * MOST_TRIANGLES),
        # The samples of the next packet. A weight is negative inside the target.
        ("queued", "i8"),
        ("queued_homes", "f8", (WIDTH, 3)),
        ("queued_triangles", "i8", WIDTH),
        ("queued_weights", "f8", WIDTH),
        # By bin, the weight outside the target and that inside.
        ("common", "f8", (_COMMON, 2)),
        ("written", "i8"),
        ("moment", "f8"),
        ("coincident", "f8"),
    ],
    align=True,
)


@inline
def _write(samples: np.ndarray, work: Any, distance: float, weight: float, signed: float) -> None:
    at = numbers(samples, work.written)
    at[0], at[samples.shape[1]] = distance, weight
    work.written += 1
    work.moment += signed * distance


@inline
def _look_up(
    tables: Any, target: Blocks, cells: int, samples: np.ndarray, work: Any
) -> tuple[int, int]:
    """Count the batch's near samples. Returns how many are far, and how many doubtful."""
    listed, keys = numbers(work.samples, 0), numbers(work.keys, 0)
    count = far = doubtful = as_int(0)
    for cell in range(cells):
        look_around(tables, target, row(work.batch, cell), work, work.ranks[np.uint64(cell)])
        for place in range(MOST_TRIANGLES):
            listed[count + place] = 8 * cell + place
        count += numbers(tables.counts, 0)[keys[2 * cell]]
    for at in range(count):
        cell = as_int(listed[at]) >> 3
        entry = 8 * as_int(keys[2 * cell]) + (listed[at] & 7)
        triangle = as_int(numbers(tables.triangles, 0)[entry])
        spot = as_int(numbers(tables.spots, 0)[triangle])
        weight = numbers(work.shares, 0)[cell] * numbers(tables.weights, 0)[entry]
        inside = as_int(numbers(tables.inside, ROW * as_int(keys[2 * cell + 1]))[spot])
        rank, signed = as_int(numbers(work.ranks, ROW * cell)[spot]), weight * (1 - 2 * inside)
        numbers(work.far, 0)[far], numbers(work.far_weights, 0)[far] = cell << 8 | triangle, signed
        far += rank == FAR
        # `FAR` has the distance 0, and so bin 0.
        bin_ = as_int(numbers(tables.bins, spot * (FAR + 1))[rank])
        distance = numbers(tables.bin_distances, 0)[bin_]
        if bin_ < _COMMON:
            numbers(work.common, 2 * bin_)[inside] += weight * (rank != FAR)
        else:
            _write(samples, work, distance, weight, signed)
        numbers(work.doubtful, 0)[doubtful] = bin_ << 15 | cell << 8 | triangle
        doubtful += (distance + numbers(tables.reaches, 0)[triangle] > work.largest) & (rank != FAR)
    return far, doubtful


@inline
def _queue(tables: Any, number: int, work: Any) -> None:
    """Give one of the batch's far samples a lane of the next packet."""
    sample, lane = as_int(numbers(work.far, 0)[number]), np.uint64(work.queued)
    put(work.queued_homes, work.queued, place_of(tables, row(work.batch, sample >> 8)))
    work.queued_triangles[lane] = sample & _TRIANGLE
    work.queued_weights[lane] = numbers(work.far_weights, 0)[number]
    work.queued += 1


@inline
def _pack_queue(tables: Any, work: Any) -> None:
    for lane in range(WIDTH):
        own = lane if lane < work.queued else 0
        centroid = row(tables.centroids, numbers(work.queued_triangles, 0)[own])
        put(work.points, lane, plus(row(work.queued_homes, own), centroid))


@inline
def _count_queue(tables: Any, samples: np.ndarray, work: Any) -> None:
    """Count the queued samples, once their packet has been searched."""
    triangles, squares = numbers(work.queued_triangles, 0), numbers(work.squares, 0)
    for lane in range(work.queued):
        signed, distance = numbers(work.queued_weights, 0)[lane], np.sqrt(squares[lane])
        _write(samples, work, distance, abs(signed), signed)
        if distance + numbers(tables.reaches, 0)[triangles[lane]] > work.largest:
            note(work, row(work.points, lane), distance)
            corners = corners_of(tables, triangles[lane], row(work.queued_homes, lane))
            suspect(work, corners, ceiling_of(tables, work, lane, corners))
    work.queued = 0


@inline
def _put_off(tables: Any, doubtful: int, work: Any) -> None:
    for number in range(doubtful):
        sample, at = as_int(numbers(work.doubtful, 0)[number]), np.uint64(work.put_off)
        triangle, ijk = sample & _TRIANGLE, row(work.batch, sample >> 8 & _CELLS - 1)
        distance = numbers(tables.bin_distances, 0)[sample >> 15]
        note(work, plus(place_of(tables, ijk), row(tables.centroids, triangle)), distance)
        put(work.put_off_cells, work.put_off, ijk)
        work.put_off_triangles[at] = triangle
        work.put_off_limits[at] = distance + numbers(tables.reaches, 0)[triangle]
        work.put_off += 1


@inline
def _take_up(tables: Any, target: Blocks, work: Any, tolerance: float) -> None:
    """Make suspects of the samples put off that are still doubtful, as far as there is room."""
    # The table's ceilings are rounded up, and a tie must not count as more.
    allowance = lesser(2 * tables.ceiling_mm, tolerance)
    while work.put_off and work.waiting < _SUSPECTS:
        work.put_off -= 1
        if numbers(work.put_off_limits, 0)[work.put_off] > work.largest:
            ijk = row(work.put_off_cells, work.put_off)
            triangle = as_int(numbers(work.put_off_triangles, 0)[work.put_off])
            ceiling = ceiling_nearby(tables, target, ijk, triangle, work.largest + allowance, work)
            suspect(work, corners_of(tables, triangle, place_of(tables, ijk)), ceiling - allowance)


@inline
def _start(tables: Any, target: Blocks, first: int, work: Any) -> None:
    """Make `work` ready for a task whose samples begin at `first`."""
    begin(tables, target, work)
    find_steps(tables, target, work)
    work.written, work.queued, work.waiting, work.put_off = first, 0, 0, 0
    work.moment = work.coincident = work.largest = 0.0
    put(work.worst, 0, (0.0, 0.0, 0.0))
    for at in range(2 * _COMMON):
        numbers(work.common, 0)[at] = 0.0


@inline
def _add_cells(
    tables: Any,
    source: Blocks,
    target: Blocks,
    block: Any,
    offset: Vector,
    eighths: np.ndarray,
    cells: int,
    work: Any,
) -> int:
    """Add a block's cells to the batch, unless they coincide. Returns the batch's new size."""
    bits, coincident = block.cells, work.coincident
    while bits:
        own = plus(row(block.ijk, 0), row(tables.in_block, lowest_bit(bits)))
        bits = without_lowest_bit(bits)
        flat, ijk = flat_of(source.layout, own), plus(own, offset)
        key, twin = numbers(source.keys, flat)[0], np.uint8(0)
        if has_room(target, ijk, (as_int(0), as_int(0), as_int(0))):
            twin = numbers(target.keys, flat_of(target.layout, ijk))[0]
        share = numbers(eighths, flat)[0] / 8 if len(eighths) else 1.0
        coincident += share * tables.totals[key] * (key == twin)
        put(work.batch, cells, ijk)
        keys = numbers(work.keys, 2 * cells)
        keys[0], keys[1], numbers(work.shares, 0)[cells] = key, twin, share
        cells += key != twin
    work.coincident = coincident
    return cells


@bare_kernel
def sweep(
    table: np.ndarray,
    sources: Index,
    targets: Index,
    eighths: np.ndarray,
    accuracy: tuple[float, float],
    tasks: np.ndarray,
    samples: np.ndarray,
    outcomes: np.ndarray,
    works: np.ndarray,
) -> None:
    """Measure from spans of the sources' blocks, each to the target of the same number.

    A row of `tasks` has that number, the span, and where the source's cell 0 lies in the target.
    Unless `eighths` is empty, it has what each of the sources' cells counts for. `accuracy` is
    what counts as 0, and the tolerance of the largest distance. The two rows of `samples` get
    distances and weights, with equal short distances joined.

    A row of `outcomes` gets where those begin and end, the coincident weight, the weighted sum of
    the distances with those inside counting as negative, the largest distance, and its indices in
    the target.
    """
    tables, work, (zero, tolerance) = table[0], works[0], accuracy
    for task in range(len(tasks)):
        (pair, start, stop), offset = row(tasks, 2 * task), row(tasks, 2 * task + 1)
        source, target = blocks_of(sources, pair), blocks_of(targets, pair)
        first, cells = source.blocks[np.uint64(start)].triangles, as_int(0)
        _start(tables, target, first, work)
        for at in range(start, stop):
            block, last = source.blocks[np.uint64(at)], at == stop - 1
            cells = _add_cells(tables, source, target, block, offset, eighths, cells, work)
            if cells < BLOCK_CELLS and not last:
                continue

            far, doubtful = _look_up(tables, target, cells, samples, work)
            cells = as_int(0)
            _put_off(tables, doubtful, work)
            for number in range(far + last):
                if number < far:
                    _queue(tables, number, work)
                if work.queued >= (WIDTH if number < far else 1):
                    _pack_queue(tables, work)
                    search(tables, target, work)
                    _count_queue(tables, samples, work)
            if last or work.waiting >= _SUSPECTS or work.put_off >= _PUT_OFF:
                while work.waiting or work.put_off:
                    likeliest_first(work)
                    while work.waiting:
                        size = take_pieces(work)
                        if size:
                            search(tables, target, work)
                            halve_pieces(tables, size, work, tolerance)
                    _take_up(tables, target, work, tolerance)

        for at in range(_COMMON):
            outside, inside = numbers(work.common, 2 * at)[0], numbers(work.common, 2 * at)[1]
            if outside + inside:
                distance = tables.bin_distances[at] * (tables.bin_distances[at] >= zero)
                _write(samples, work, distance, outside + inside, outside - inside)
        found = numbers(outcomes, task * outcomes.shape[1])
        found[0], found[1], found[2], found[3] = first, work.written, work.coincident, work.moment
        found[4], (found[5], found[6], found[7]) = (
            work.largest,
            indices_of(tables, row(work.worst, 0)),
        )
