"""Distances from any points to indexed cells."""

import numpy as np

from ..compiling import as_int, bare_kernel, inline
from ..lanes import WIDTH
from ..pointers import numbers, put
from ..vectors import affine_of, mapped, row
from .blocks import Index, blocks_of
from .nearby import find_steps, look_around
from .search import begin, search
from .tables import FAR, SIXTHS, place_of

_ON_SPOT = 1e-8


@inline
def _cell_and_sixth(index: float) -> tuple[int, int, float]:
    """Also how far the index is from that sixth."""
    sixths = np.rint(index * SIXTHS)
    cell = np.floor((sixths + 0.5) * (1 / SIXTHS))
    return int(cell), int(sixths - cell * SIXTHS), abs(index * SIXTHS - sixths)


@bare_kernel
def look_up(
    table: np.ndarray,
    cells: Index,
    to_cells: np.ndarray,
    points: np.ndarray,
    distances: np.ndarray,
    works: np.ndarray,
) -> None:
    """Fill in the distance of each point that the table has, and -1 for the others."""
    tables, work, target = table[0], works[0], blocks_of(cells, as_int(0))
    find_steps(tables, target, work)
    for index in range(len(points)):
        x, y, z = mapped(affine_of(to_cells), row(points, index))
        (i, u, off_x), (j, v, off_y), (k, w, off_z) = (
            _cell_and_sixth(x),
            _cell_and_sixth(y),
            _cell_and_sixth(z),
        )
        distances[index] = -1.0
        if off_x + off_y + off_z < _ON_SPOT:
            spot = as_int(numbers(tables.spot_at, 0)[(u * SIXTHS + v) * SIXTHS + w])
            if spot >= 0:
                look_around(tables, target, (i, j, k), work, work.ranks[0])
                if work.ranks[0, spot] != FAR:
                    distances[index] = tables.bin_distances[tables.bins[spot, work.ranks[0, spot]]]


@bare_kernel
def search_points(
    table: np.ndarray,
    cells: Index,
    to_cells: np.ndarray,
    points: np.ndarray,
    distances: np.ndarray,
    works: np.ndarray,
) -> None:
    """Fill in the distances of any points. Neighbours should follow each other."""
    tables, work, target = table[0], works[0], blocks_of(cells, as_int(0))
    begin(tables, target, work)
    for first in range(0, len(points), WIDTH):
        size = min(WIDTH, len(points) - first)
        for lane in range(WIDTH):
            ijk = mapped(affine_of(to_cells), row(points, first + min(lane, size - 1)))
            put(work.points, lane, place_of(tables, ijk))
        search(tables, target, work)
        for lane in range(size):
            distances[first + lane] = np.sqrt(work.squares[lane])
