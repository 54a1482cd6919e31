"""Passes over a mesh that measure it and show whether it needs repair."""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, bare_kernel, inline, routine
from ..lanes import extremes, greater, lesser
from ..pointers import numbers, put
from ..vectors import cross, dot, greatest, least, minus, row


class Survey(NamedTuple):
    closed: bool
    """Whether every edge is crossed as often one way as the other."""
    area: float
    bounds: np.ndarray
    volumes: np.ndarray
    """The triangles' signed volumes, each added up at its first vertex."""


def survey(vertices: np.ndarray, triangles: np.ndarray) -> Survey:
    volumes = np.zeros(len(vertices))
    if not len(triangles):
        return Survey(True, 0.0, np.zeros((2, 3)), volumes)
    imbalance, area, low, high = _survey(
        vertices, triangles, volumes, np.zeros(len(vertices), np.uint8)
    )
    return Survey(imbalance == 0, area, np.array([low, high]), volumes)


_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def _hashes(vertex: int) -> tuple[np.uint64, np.uint64]:
    first = np.uint64(vertex + 1) * _GOLDEN
    first ^= first >> np.uint64(31)
    return first, first << np.uint64(32) | first >> np.uint64(32)


@bare_kernel
def _survey(
    vertices: np.ndarray, triangles: np.ndarray, volumes: np.ndarray, used: np.ndarray
) -> tuple:
    apex = low = high = row(vertices, triangles[0, 0])
    imbalance, area, is_used = np.uint64(0), 0.0, numbers(used, 0)
    for index in range(len(triangles)):
        i, j, k = row(triangles, index)
        # Edge (i, j) adds f(i) g(j) - f(j) g(i), which only its opposite cancels.
        (fi, gi), (fj, gj), (fk, gk) = _hashes(i), _hashes(j), _hashes(k)
        imbalance += fi * (gj - gk) + fj * (gk - gi) + fk * (gi - gj)
        a, b, c = row(vertices, i), row(vertices, j), row(vertices, k)
        normal = cross(minus(b, a), minus(c, a))
        area += np.sqrt(dot(normal, normal))
        volumes[np.uint64(i)] += dot(minus(a, apex), normal) * (1 / 6)
        is_used[i] = is_used[j] = is_used[k] = 1
    for vertex in range(len(vertices)):
        if is_used[vertex]:
            low, high = least(low, row(vertices, vertex)), greatest(high, row(vertices, vertex))
    return imbalance, area / 2, low, high


def may_repeat_faces(vertices: np.ndarray, triangles: np.ndarray) -> bool:
    """Whether two triangles have the same corners, in any order. A false alarm is very rare."""
    keys, places = np.empty(len(triangles), np.uint64), np.empty(len(vertices), np.uint64)
    words = 1 << (len(triangles) >> 3).bit_length()
    filters = np.zeros(words, np.uint64), np.zeros(words, np.uint8)
    suspects = np.sort(keys[: _list_suspects(vertices, triangles, places, keys, *filters)])
    return bool((suspects[1:] == suspects[:-1]).any())


@routine
def _mixed(bits: np.uint64, coordinate: float) -> np.uint64:
    bits += np.float64(coordinate + 0.0).view(np.uint64)  # -0.0 becomes 0.0.
    bits = (bits ^ bits >> np.uint64(32)) * _GOLDEN
    return bits ^ bits >> np.uint64(29)


@inline
def _bit(key: np.uint64, first: int) -> np.uint64:
    return np.uint64(1) << (key >> np.uint64(first) & np.uint64(63))


@bare_kernel
def _list_suspects(
    vertices: np.ndarray,
    triangles: np.ndarray,
    places: np.ndarray,
    keys: np.ndarray,
    seen: np.ndarray,
    twice: np.ndarray,
) -> int:
    """Leave in `keys` the hashes of few faces, among them all that repeat. Returns how many.

    `seen` is a Bloom filter, which unlike a table of the faces fits in the processor's cache.
    """
    for vertex in range(len(vertices)):
        x, y, z = row(vertices, vertex)
        places[vertex] = _mixed(_mixed(_mixed(_mixed(_GOLDEN, x), y), z), 0.0)
    last = np.uint64(len(seen) - 1)
    for index in range(len(triangles)):
        i, j, k = _corners(triangles, index)
        key = keys[index] = places[i] + places[j] + places[k]
        word, bits = key & last, _bit(key, 58) | _bit(key, 52) | _bit(key, 46)
        if seen[word] & bits == bits:
            twice[word] |= np.uint8(1 << (key >> np.uint64(43) & np.uint64(7)))
        seen[word] |= bits
    count = np.uint64(0)
    for key in keys:
        keys[count] = key
        count += twice[key & last] >> (key >> np.uint64(43) & np.uint64(7)) & np.uint64(1)
    return int(count)


def connected(triangles: np.ndarray, vertex_count: int) -> tuple[np.ndarray, int]:
    """The number of each vertex's connected piece, and how many there are."""
    shells = np.arange(vertex_count, dtype=np.uint32)
    return shells, _number_shells(triangles, shells)


@inline
def _root(parents: np.ndarray, vertex: np.uint32) -> np.uint32:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


@inline
def _corners(triangles: np.ndarray, index: int) -> tuple[np.uint32, np.uint32, np.uint32]:
    i, j, k = row(triangles, index)
    return np.uint32(i), np.uint32(j), np.uint32(k)


@bare_kernel
def _number_shells(triangles: np.ndarray, parents: np.ndarray) -> int:
    for index in range(len(triangles)):
        i, j, k = _corners(triangles, index)
        a, b, c = parents[parents[i]], parents[parents[j]], parents[parents[k]]
        first = min(a, min(b, c))
        # Most corners are new, or in the same set already, and need no search for a root.
        if ((a != first) & (a != i)) | ((b != first) & (b != j)) | ((c != first) & (c != k)):
            a, b, c = _root(parents, a), _root(parents, b), _root(parents, c)
            parents[a] = parents[b] = parents[c] = first = min(a, min(b, c))
        parents[i] = parents[j] = parents[k] = first
    count = 0
    for vertex in range(len(parents)):  # A parent precedes its children, so it is numbered first.
        is_root = parents[vertex] == vertex
        parents[vertex] = count if is_root else parents[parents[vertex]]
        count += is_root
    return count


class Shells(NamedTuple):
    """The connected pieces of a mesh."""

    of_vertices: np.ndarray
    volumes: np.ndarray
    """Negative for one that faces inwards."""
    boxes: np.ndarray
    """The (n, 2, 3) lowest and highest corners."""


def shells_of(vertices: np.ndarray, triangles: np.ndarray, whole: Survey) -> Shells:
    owners, count = connected(triangles, len(vertices))
    if count == 1:
        return Shells(owners, whole.volumes.sum()[None], whole.bounds[None])
    shells = Shells(owners, np.zeros(count), np.tile([[np.inf], [-np.inf]], (count, 1, 3)))
    _measure_shells(vertices, whole.volumes, owners, shells.volumes, shells.boxes.reshape(-1, 3))
    return shells


@bare_kernel
def _measure_shells(
    vertices: np.ndarray, parts: np.ndarray, owners: np.ndarray, sums: np.ndarray, ends: np.ndarray
) -> None:
    index = 0
    while index < len(vertices):  # A run of one shell's vertices stays in registers.
        shell = as_int(owners[index])
        low, high, total = row(ends, 2 * shell), row(ends, 2 * shell + 1), sums[shell]
        while index < len(vertices) and owners[np.uint64(index)] == shell:
            low, high = least(low, row(vertices, index)), greatest(high, row(vertices, index))
            total += parts[np.uint64(index)]
            index += 1
        put(ends, 2 * shell, low)
        put(ends, 2 * shell + 1, high)
        sums[shell] = total


def faces_of(triangles: np.ndarray, shells: Shells, chosen: np.ndarray) -> np.ndarray:
    """The triangles of the shells for which `chosen` is true."""
    listed = np.empty(len(triangles), np.int32)
    return triangles[listed[: _list_faces(triangles, shells.of_vertices, chosen, listed)]]


@bare_kernel
def _list_faces(
    triangles: np.ndarray, owners: np.ndarray, chosen: np.ndarray, listed: np.ndarray
) -> int:
    count = 0
    for index in range(len(triangles)):
        if chosen[owners[np.uint32(triangles[index, 0])]]:
            listed[count], count = index, count + 1
    return count


def touching(vertices: np.ndarray, triangles: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Which triangles' boxes touch one of the (n, 2, 3) boxes, or come very near it."""
    across = min(64, 2 + round(len(triangles) ** (1 / 3)))
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    scale = (across - 0.5) / (high - low)
    # The first and the last layer of cells stay empty, for all that lies outside.
    covered, origin = np.zeros((across + 3,) * 3, np.int32), low - 1.25 / scale
    for (i, j, k), (x, y, z) in ((boxes - origin) * scale + 1).astype(int).tolist():
        covered[i : x + 1, j : y + 1, k : z + 1] = 1
    for axis in range(3):
        covered.cumsum(axis, out=covered)
    found, cells = np.empty(len(triangles), bool), np.empty((len(vertices), 4), np.int32)
    _touching(vertices, triangles, np.array([origin, scale]), covered, cells, found)
    return found


@inline
def _cell(cells: np.ndarray, vertex: int) -> tuple:
    at = numbers(cells, 4 * as_int(vertex))
    return at[0], at[1], at[2], at[3]


@bare_kernel
def _touching(
    vertices: np.ndarray,
    triangles: np.ndarray,
    frame: np.ndarray,
    before: np.ndarray,
    cells: np.ndarray,
    found: np.ndarray,
) -> None:
    """`before[i, j, k]` is how many covered cells have three lower indices."""
    size, origin, scale = len(before), row(frame, 0), row(frame, 1)
    for index in range(len(vertices)):
        offset = minus(row(vertices, index), origin)
        for axis in range(3):
            cells[index, axis] = int(lesser(greater(offset[axis] * scale[axis], 0.0), size - 2))
    for index in range(len(triangles)):
        a, b, c = row(triangles, index)
        (i, j, k, _), (x, y, z, _) = extremes(_cell(cells, a), _cell(cells, b), _cell(cells, c))
        near, far = numbers(before, i * size * size), numbers(before, (x + 1) * size * size)
        low, high = j * size + k, (y + 1) * size + z + 1
        left, right = j * size + z + 1, (y + 1) * size + k
        count = far[high] - far[left] - far[right] + far[low]
        found[index] = count > near[high] - near[left] - near[right] + near[low]
