"""Distances to a mask's surface that need no search.

On one lattice, every vertex and centroid lies at one of a few spots in its cell. Its distance to
the triangles of a neighbouring cell follows from that spot, the step to the cell and the cell's
case, so it is looked up. Most of a good segmentation lies that near.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .cells import FLYING_EDGES, contains
from .compiling import inline, kernel
from .lanes import WIDTH, lesser, load, store
from .pointers import numbers
from .triangles import frames_of, gather, squared_distance, vector_at, workspace
from .vectors import mapped, row

_SIXTHS = 6
"""Vertices lie at halves of a cell, and so centroids at sixths."""
_ON_SPOT = 1e-8
_STEPS = np.indices((3, 3, 3)).reshape(3, -1)[::-1].T - 1


def _spots() -> np.ndarray:
    """Where voxel centres, vertices and centroids lie in their cells, in sixths."""
    corners = FLYING_EDGES.places[FLYING_EDGES.points]
    places = np.vstack([np.zeros(3), FLYING_EDGES.places, corners.mean(axis=2).reshape(-1, 3)])
    taken = np.zeros((_SIXTHS,) * 3, bool)
    taken[tuple(np.rint(places.T * _SIXTHS).astype(int) % _SIXTHS)] = True
    return np.argwhere(taken)


_SPOTS = _spots()
_COLUMNS = -(-len(_SPOTS) * len(_STEPS) // WIDTH) * WIDTH


class Tables(NamedTuple):
    spot_at: np.ndarray
    """The number of the spot at each sixth along i, j and k; -1 where there is none."""
    squares: np.ndarray
    """Squared distances, by case, and by spot and step."""
    certain: np.ndarray
    """For each spot, the squared distance within which only neighbouring cells lie."""
    inside: np.ndarray
    """By case and spot."""


@lru_cache(4)
def tables_for(axes: bytes) -> Tables:
    """`axes` holds the 3 x 3 matrix of the lattice."""
    matrix, (counts, points, places, _) = np.frombuffer(axes).reshape(3, 3), FLYING_EDGES
    spots, spot_at = _SPOTS / _SIXTHS, np.full((_SIXTHS,) * 3, -1)
    spot_at[tuple(_SPOTS.T)] = range(len(spots))

    queries = (spots[:, None] - _STEPS).reshape(-1, 3) @ matrix.T
    queries = np.resize(queries, (_COLUMNS // WIDTH, WIDTH, 3)).transpose(0, 2, 1).copy()
    squares = np.full((256, _COLUMNS), np.inf)
    triangles = points.reshape(-1, 3).astype(np.int32)
    _tabulate(places @ matrix.T, triangles, counts, queries, workspace(), squares)

    between_planes = 1 / np.linalg.norm(np.linalg.inv(matrix), axis=1)
    certain = ((1 + np.minimum(spots, 1 - spots)) * between_planes).min(axis=1) ** 2

    every_case = np.arange(256, dtype=np.uint8).reshape(1, 1, -1)
    in_cells = (np.outer(range(256), [1.0, 0, 0])[:, None] + spots).reshape(-1, 3)
    inside = np.empty((256, len(spots)), bool)
    contains(every_case, counts, points, places, np.eye(4), in_cells, inside.reshape(-1))
    return Tables(spot_at, squares, certain, inside)


@kernel
def _tabulate(
    vertices: np.ndarray,
    triangles: np.ndarray,
    counts: np.ndarray,
    queries: np.ndarray,
    space: np.ndarray,
    squares: np.ndarray,
) -> None:
    for case in range(256):
        for triangle in range(counts[case]):
            for lane in range(WIDTH):
                gather(space, lane, vertices, triangles, case * 6 + triangle)
            frame = frames_of(space)
            for packet in range(len(queries)):
                squared = squared_distance(frame, vector_at(queries, 3 * packet))
                at = case * len(queries) + packet
                store(squares, at, lesser(squared, load(squares, at)))


@inline
def _cell_and_sixth(index: float) -> tuple[int, int, float]:
    """Also how far the index is from that sixth."""
    sixths = np.rint(index * _SIXTHS)
    cell = np.floor((sixths + 0.5) * (1 / _SIXTHS))
    return int(cell), int(sixths - cell * _SIXTHS), abs(index * _SIXTHS - sixths)


@inline
def _least_in_plane(cases: np.ndarray, squares: np.ndarray, cell: int, column: int) -> float:
    """Of 3 x 3 cells, from the flat index of the first and its column in `squares`."""
    least = np.inf
    for dj in range(3):
        for di in range(3):
            case = numbers(cases, cell)[dj * cases.shape[2] + di]
            least = lesser(numbers(squares, column)[case * _COLUMNS + dj * 3 + di], least)
    return least


@kernel
def look_up(
    cases: np.ndarray,
    to_cells: np.ndarray,
    tables: Tables,
    points: np.ndarray,
    distances: np.ndarray,
    inside: np.ndarray,
) -> bool:
    """Fill in `inside`, and `distances` or else -1. Returns False if a point is on no spot."""
    spot_at, squares, certain, sides = tables
    depth, height, width = cases.shape
    for index in range(len(points)):
        x, y, z = mapped(to_cells, row(points, index))
        (i, u, off_x), (j, v, off_y), (k, w, off_z) = (
            _cell_and_sixth(x),
            _cell_and_sixth(y),
            _cell_and_sixth(z),
        )
        if not off_x + off_y + off_z < _ON_SPOT:
            return False
        spot = numbers(spot_at, 0)[(u * _SIXTHS + v) * _SIXTHS + w]
        if spot < 0:
            return False
        own, least = 0, np.inf
        if 0 <= i < width and 0 <= j < height and 0 <= k < depth:
            own = numbers(cases, 0)[(k * height + j) * width + i]
        if 0 < i < width - 1 and 0 < j < height - 1 and 0 < k < depth - 1:
            first = ((k - 1) * height + j - 1) * width + i - 1
            least = lesser(
                _least_in_plane(cases, squares, first, spot * 27),
                lesser(
                    _least_in_plane(cases, squares, first + height * width, spot * 27 + 9),
                    _least_in_plane(cases, squares, first + 2 * height * width, spot * 27 + 18),
                ),
            )
        distances[index] = np.sqrt(least) if least <= certain[np.uint64(spot)] else -1.0
        inside[index] = sides[np.uint64(own), np.uint64(spot)]
    return True
