"""The bands of a mask under its own surface, without a search.

A cell's triangles depend only on its case. So each case has one stamp for a whole lattice: the
voxels round the cell that its triangles put in a band. Stamping every cell gives the bands.
"""

from functools import lru_cache

import numpy as np

from ..cells import FLYING_EDGES, WORD
from ..compiling import as_int, bare_kernel
from ..lanes import WIDTH, lesser, load, store
from ..pointers import numbers
from ..triangles import frames_of, gather, squared_distance, vector_at, workspace


def band_ranks(
    cases: np.ndarray, axes: bytes, limits_mm: tuple[float, ...], layers: tuple[int, ...]
) -> np.ndarray:
    """For each [k, j, i] cell's lowest corner, the first of the rising limits that it is under.

    It is one past the last for a deeper voxel, and 255 outside. The limits reach at most `layers`
    voxels along i, j and k; a stamp that wraps round a row of cells must land in their margin.
    """
    steps_ijk, *stamps = _stamps(axes, limits_mm, layers)
    ranks = (cases & 1) * np.uint8(len(limits_mm) + 1)
    _stamp(cases, cases.view(np.int64), steps_ijk @ cases.strides[::-1], *stamps, ranks)
    return np.subtract(ranks, 1, out=ranks)


@lru_cache(16)
def _stamps(
    axes: bytes, limits_mm: tuple[float, ...], layers: tuple[int, ...]
) -> tuple[np.ndarray, ...]:
    """The steps round a cell, each case's first mark, and each mark's step and rank."""
    matrix, (counts, corners, places, _) = np.frombuffer(axes).reshape(3, 3), FLYING_EDGES
    steps = np.indices([2 * n for n in layers[::-1]]).reshape(3, -1).T[:, ::-1] + 1 - layers
    points = np.resize(steps @ matrix.T, (len(steps) + -len(steps) % WIDTH, 3))
    packets = np.ascontiguousarray(points.reshape(-1, WIDTH, 3).transpose(0, 2, 1))
    squares = np.full((len(counts), len(points)), np.inf)
    _squares(places @ matrix.T, corners.astype(np.int32), counts, packets, squares, workspace())
    cases, marked = np.nonzero(squares[:, : len(steps)] < limits_mm[-1] ** 2)
    ranks = np.square(limits_mm).searchsorted(squares[cases, marked], "right") + 1
    starts = cases.searchsorted(np.arange(len(counts) + 1))
    return steps, starts, marked.astype(np.uint16), ranks.astype(np.uint8)


@bare_kernel
def _squares(
    vertices: np.ndarray,
    triangles: np.ndarray,
    counts: np.ndarray,
    packets: np.ndarray,
    squares: np.ndarray,
    space: np.ndarray,
) -> None:
    """Lower each case's squared distance from each point to that of its nearest triangle."""
    for case in range(len(counts)):
        for triangle in range(counts[case]):
            for lane in range(WIDTH):
                gather(space, lane, vertices, triangles, case * triangles.shape[1] + triangle)
            frame = frames_of(space)
            for packet in range(len(packets)):
                found = squared_distance(frame, vector_at(packets, 3 * packet))
                at = case * len(packets) + packet
                store(squares, at, lesser(load(squares, at), found))


@bare_kernel
def _stamp(
    cells: np.ndarray,
    words: np.ndarray,
    steps: np.ndarray,
    starts: np.ndarray,
    marked: np.ndarray,
    marks: np.ndarray,
    voxels: np.ndarray,
) -> None:
    cases, ranks, step_to = numbers(cells, 0), numbers(voxels, 0), numbers(steps, 0)
    for word in range(words.size):
        if -1 <= numbers(words, 0)[word] <= 0:
            continue
        for cell in range(word * WORD, word * WORD + WORD):
            case = as_int(cases[cell])
            for mark in range(starts[case], starts[case + 1]):
                at = cell + step_to[as_int(numbers(marked, 0)[mark])]
                if 0 <= at < voxels.size:
                    ranks[at] = min(ranks[at], numbers(marks, 0)[mark])
