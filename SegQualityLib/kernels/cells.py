"""Meshing a mask cell by cell. A cell is the cube between eight voxel centres.

Its case has bit i + 2j + 4k set if corner (i, j, k) is inside, and a table gives each case's
triangles. One mesher serves two tables: flying edges, and the voxels' own faces.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from .compiling import as_int, inline, kernel
from .pointers import Pointer, numbers, put
from .vectors import Vector, affine_of, cross, dot, mapped, minus, row

WORD = 8
"""Rows of cases are padded to this many, so that they can be skipped a word at a time."""


class Table(NamedTuple):
    counts: np.ndarray
    """How many triangles each case has."""
    points: np.ndarray
    """For each case and triangle, its three points."""
    places: np.ndarray
    """Where each point lies, as (i, j, k) from the cell's lowest corner."""
    homes: np.ndarray
    """The (i, j, k) step to the cell that owns each point, and its slot there."""


def _table(cases: list[list[int]], places: np.ndarray, slots: list[int]) -> Table:
    points = np.array([case + [0] * (18 - len(case)) for case in cases], np.uint8)
    counts = np.array([len(case) // 3 for case in cases], np.uint8)
    homes = np.column_stack([places, slots]).astype(np.int64)
    return Table(counts, points.reshape(256, 6, 3), places, homes)


def _flying_edges() -> Table:
    lines = Path(__file__).with_name("flying_edges.txt").read_text().splitlines()
    words = " ".join(line for line in lines if not line.startswith("#")).split()
    places = [np.insert([edge & 1, edge >> 1 & 1], edge // 4, 0) for edge in range(12)]
    middles = np.array(places) + 0.5 * np.repeat(np.eye(3), 4, axis=0)
    cases = [[int(digit, 16) for digit in word.strip("-")] for word in words]
    return _table(cases, middles, [edge // 4 for edge in range(12)])


def _voxel_faces() -> Table:
    """A cell draws the faces across the three edges at its highest corner."""
    cases: list[list[int]] = [[] for _ in range(256)]
    for case, points in enumerate(cases):
        for axis in range(3):
            low, high = case >> (7 - (1 << axis)) & 1, case >> 7
            u, v = 1 << (axis + 1) % 3, 1 << (axis + 2) % 3
            if low != high:
                points += [0, u, u + v, 0, u + v, v] if low else [0, u + v, u, 0, v, u + v]
    centres = np.array([[n & 1, n >> 1 & 1, n >> 2] for n in range(8)]) + 0.5
    return _table(cases, centres, [0] * 8)


FLYING_EDGES = _flying_edges()
VOXEL_FACES = _voxel_faces()


def classify(voxels: np.ndarray) -> np.ndarray:
    """Turn contiguous booleans [k, j, i] into the cases of the cells that begin at them, in place.

    Rows are whole words. The last layer along each axis is no cell, and is 0 if the outermost
    voxels are outside.
    """
    _classify(voxels.view(np.int64), (2, 1, 0), (False,) * 3)
    return voxels.view(np.uint8)


@kernel
def _classify(words: np.ndarray, axes: Vector, backwards: Vector) -> None:
    classify_words(numbers(words, 0), words.shape, axes, backwards)


@inline
def classify_words(at: Pointer, shape: Vector, axes: Vector, backwards: Vector) -> None:
    """`classify`, eight cells at a time. Axis n of `shape` runs along the lattice's `axes[n]`."""
    # The bits of a cell's near and far side along each axis.
    z0, y0, x0 = backwards[0] << axes[0], backwards[1] << axes[1], backwards[2] << axes[2]
    z1, y1, x1 = (1 << axes[0]) - z0, (1 << axes[1]) - y0, (1 << axes[2]) - x0
    line, plane, column = shape[2], shape[1] * shape[2], 0
    for n in range(shape[0] * plane - plane - line):
        ahead = at[n] << z0 + y0 | at[n + line] << z0 + y1
        ahead |= at[n + plane] << z1 + y0 | at[n + plane + line] << z1 + y1
        if n:
            at[n - 1] = column << x0 | (column >> 8 | ahead << 56) << x1
        column = ahead


def triangulate(
    cases: np.ndarray, table: Table, affine: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Welded vertices, triangles, and the flat index of each triangle's cell."""
    flat = cases.reshape(-1)
    words = flat.view(np.int64)
    mixed = np.empty(len(words), np.int64)
    found, count = _count_triangles(flat, words, table.counts, mixed)
    # Only what is written takes memory, so the vertices get room for the worst case.
    vertices, triangles = np.empty((3 * count, 3)), np.empty((count, 3), np.int32)
    owners = np.empty(count, np.int64)
    known = np.zeros((2, cases.shape[1] + 1, cases.shape[2] + 1, 3), np.int32)
    used = _triangulate(
        flat,
        mixed[:found],
        *table,
        np.ascontiguousarray(affine),
        known,
        vertices,
        triangles,
        owners,
    )
    return vertices[:used], triangles, owners


@kernel
def _count_triangles(
    cases: np.ndarray, words: np.ndarray, counts: np.ndarray, mixed: np.ndarray
) -> tuple[int, int]:
    """List in `mixed` the words that the boundary may cross. Returns how many, and of triangles."""
    found = total = 0
    for word in range(len(words)):
        if words[word] != 0 and words[word] != -1:
            mixed[found] = word
            found += 1
            for cell in range(word * WORD, word * WORD + WORD):
                total += counts[cases[np.uint64(cell)]]
    return found, total


@kernel
def _triangulate(
    cases: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    points: np.ndarray,
    places: np.ndarray,
    homes: np.ndarray,
    affine: np.ndarray,
    known: np.ndarray,
    vertices: np.ndarray,
    triangles: np.ndarray,
    owners: np.ndarray,
) -> int:
    # `known` holds, for two planes in turn, each slot's vertex number plus one. It is never
    # cleared: an entry is stale if it is older than the first layer that could write its plane.
    height, width = known.shape[1] - 1, known.shape[2] - 1
    used = made = layer = layer_start = last_start = 0
    for word in words:
        line, first = divmod(np.uint64(word * WORD), np.uint64(width))
        k, j = as_int(line // np.uint64(height)), as_int(line % np.uint64(height))
        if k != layer:
            last_start = layer_start if k == layer + 1 else used
            layer, layer_start = k, used
        for step in range(WORD):
            case, i = cases[np.uint64(word * WORD + step)], np.int64(first) + step
            for triangle in range(counts[case]):
                for corner in range(3):
                    point = points[case, triangle, corner]
                    di, dj, dk = homes[point, 0], homes[point, 1], homes[point, 2]
                    home = (k + dk) & 1, np.uint64(j + dj), np.uint64(i + di), homes[point, 3] & 3
                    if known[home] <= (layer_start if dk else last_start):
                        x, y, z = row(places, point)
                        put(vertices, used, mapped(affine_of(affine), (i + x, j + y, k + z)))
                        used += 1
                        known[home] = used
                    triangles[np.uint64(made), corner] = known[home] - 1
                owners[np.uint64(made)] = word * WORD + step
                made += 1
    return used


# A point close to a cell's lowest corner, and on no simple line through the cell.
_ANCHOR = (0.0137035999, 0.0271828183, 0.0314159265)


@inline
def _crosses(point: Vector, a: Vector, b: Vector, c: Vector) -> bool:
    """Whether the segment from the anchor to `point` passes through the triangle."""
    a, b, c, ray = minus(a, _ANCHOR), minus(b, _ANCHOR), minus(c, _ANCHOR), minus(point, _ANCHOR)
    bc = cross(b, c)
    size = dot(a, bc)
    u, v, w = dot(ray, bc) * size, dot(ray, cross(c, a)) * size, dot(ray, cross(a, b)) * size
    return (u >= 0) & (v >= 0) & (w >= 0) & (u + v + w > size * size)


@kernel
def contains(
    cases: np.ndarray,
    counts: np.ndarray,
    points: np.ndarray,
    places: np.ndarray,
    to_cells: np.ndarray,
    queries: np.ndarray,
    inside: np.ndarray,
) -> None:
    """A point is on the side of its cell's lowest corner, unless the triangles between are odd."""
    depth, height, width = cases.shape
    for index in range(len(queries)):
        x, y, z = mapped(affine_of(to_cells), row(queries, index))
        state = False
        if 0 <= x < width and 0 <= y < height and 0 <= z < depth:
            i, j, k = int(x), int(y), int(z)
            case = cases[np.uint64(k), np.uint64(j), np.uint64(i)]
            state = case & 1 == 1
            for triangle in range(counts[case]):
                a, b, c = row(points, np.int64(case) * 6 + triangle)
                local = x - i, y - j, z - k
                state ^= _crosses(local, row(places, a), row(places, b), row(places, c))
        inside[index] = state
