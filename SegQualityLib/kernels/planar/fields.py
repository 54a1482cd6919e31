"""The signed distance from each node of a square lattice to a set of rings."""

import math

import numpy as np

from ..compiling import inline, kernel

NEAR_ZERO = 1e-3
"""No node lies exactly on a ring, so that a surface through the field is always a manifold."""
NEAR = 3.0
"""In nodes. A surface within one plane needs no larger distance."""
_TILE = 16


@inline
def _squared(px: float, py: float, dx: float, dy: float, scale: float) -> float:
    """From a point to the edge from 0 to (dx, dy), whose squared length is 1 / `scale`."""
    along = min(max((px * dx + py * dy) * scale, 0.0), 1.0)
    return (px - along * dx) ** 2 + (py - along * dy) ** 2


@inline
def _edge(edges: np.ndarray, n: int) -> tuple[float, float, float, float, float]:
    dx, dy = edges[n, 2] - edges[n, 0], edges[n, 3] - edges[n, 1]
    return edges[n, 0], edges[n, 1], dx, dy, 1 / max(dx * dx + dy * dy, 1e-30)


@kernel
def signed_distances(edges: np.ndarray, field: np.ndarray) -> None:
    """Fill `field[y, x]`, positive inside, up to `NEAR`. Each edge is (x, y, x, y) in nodes."""
    rows, columns = field.shape
    crossed = np.zeros((rows, columns), np.uint8)
    for y in range(rows):
        for x in range(columns):
            field[y, x] = NEAR * NEAR
    for n in range(len(edges)):
        ax, ay, dx, dy, scale = _edge(edges, n)
        bx, by = edges[n, 2], edges[n, 3]
        first, stop = max(0, int(min(ax, bx) - NEAR)), min(columns, int(max(ax, bx) + NEAR) + 2)
        for y in range(max(0, int(min(ay, by) - NEAR)), min(rows, int(max(ay, by) + NEAR) + 2)):
            row, py = field[y, first:stop], y - ay
            for x in range(len(row)):
                row[x] = min(row[x], _squared(first + x - ax, py, dx, dy, scale))
            if (ay <= y) != (by <= y):  # Half-open, so a vertex on the row counts once.
                crossed[y, math.ceil(ax + py * dx / dy)] ^= 1
    for y in range(rows):
        for x in range(1, columns):
            crossed[y, x] ^= crossed[y, x - 1]
        for x in range(columns):
            distance = max(math.sqrt(field[y, x]), float(np.float32(NEAR_ZERO)))
            field[y, x] = distance if crossed[y, x] else -distance


@kernel
def extend(edges: np.ndarray, wanted: np.ndarray, reach: float, field: np.ndarray) -> None:
    """Give the `wanted` nodes of such a field their distances up to `reach`, a tile at a time."""
    rows, columns = field.shape
    radius = _TILE / math.sqrt(2)
    from_middle, tile = np.empty(len(edges)), np.empty((_TILE, _TILE))
    for top in range(0, rows, _TILE):
        for left in range(0, columns, _TILE):
            height, width, count = min(_TILE, rows - top), min(_TILE, columns - left), 0
            for y in range(top, top + height):
                for x in range(left, left + width):
                    count += wanted[y, x]
            if not count:
                continue
            nearest = reach
            for n in range(len(edges)):
                ax, ay, dx, dy, scale = _edge(edges, n)
                px, py = left + _TILE / 2 - ax, top + _TILE / 2 - ay
                from_middle[n] = math.sqrt(_squared(px, py, dx, dy, scale))
                nearest = min(nearest, from_middle[n] + radius)
            for y in range(_TILE):
                for x in range(_TILE):
                    tile[y, x] = reach * reach
            for n in range(len(edges)):
                if from_middle[n] - radius < nearest:
                    ax, ay, dx, dy, scale = _edge(edges, n)
                    for y in range(_TILE):
                        for x in range(_TILE):
                            found = _squared(left + x - ax, top + y - ay, dx, dy, scale)
                            tile[y, x] = min(tile[y, x], found)
            for y in range(top, top + height):
                for x in range(left, left + width):
                    if wanted[y, x]:
                        distance = math.sqrt(tile[y - top, x - left])
                        field[y, x] = math.copysign(distance, field[y, x])
