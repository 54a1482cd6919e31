"""The signed distance from each node of a square lattice to a set of rings."""

import math

import numpy as np

from .compiling import kernel

NEAR_ZERO = 1e-3
"""No node lies exactly on a ring, so that a surface through the field is always a manifold."""


@kernel
def signed_distances(edges: np.ndarray, reach: float, field: np.ndarray) -> None:
    """Fill `field[y, x]`, positive inside, up to `reach`. Each edge is (x, y, x, y) in nodes."""
    rows, columns = field.shape
    crossed = np.zeros((rows, columns), np.uint8)
    for y in range(rows):
        for x in range(columns):
            field[y, x] = reach * reach
    for n in range(len(edges)):
        ax, ay, bx, by = edges[n, 0], edges[n, 1], edges[n, 2], edges[n, 3]
        dx, dy = bx - ax, by - ay
        scale = 1 / max(dx * dx + dy * dy, 1e-30)
        first, stop = max(0, int(min(ax, bx) - reach)), min(columns, int(max(ax, bx) + reach) + 2)
        for y in range(max(0, int(min(ay, by) - reach)), min(rows, int(max(ay, by) + reach) + 2)):
            row, py = field[y, first:stop], y - ay
            for x in range(len(row)):
                px = first + x - ax
                along = min(max((px * dx + py * dy) * scale, 0.0), 1.0)
                row[x] = min(row[x], (px - along * dx) ** 2 + (py - along * dy) ** 2)
            if (ay <= y) != (by <= y):  # Half-open, so a vertex on the row counts once.
                crossed[y, math.ceil(ax + py * dx / dy)] ^= 1
    for y in range(rows):
        inside = 0
        for x in range(columns):
            inside ^= crossed[y, x]
            distance = max(math.sqrt(field[y, x]), NEAR_ZERO)
            field[y, x] = distance if inside else -distance
