"""Danielsson's (1980) distance map, with the scans in Plastimatch's order.

Each voxel takes over a face neighbour's way to the boundary if that is shorter than its own. The
nearest point does not always arrive so, and which one does depends on the order and on rounding.
"""

import numpy as np

from ..compiling import as_int, bare_kernel, routine

WAY = np.dtype([("squared_mm2", "f4"), ("steps", "f4", 3)])
"""The length of a voxel's way to the boundary, and its steps along i, j and k."""


@routine
def _pass_on(
    ways: np.ndarray, squares: np.ndarray, first: int, count: int, along: int, back: int, axis: int
) -> None:
    """Offer `count` voxels, `along` apart, the way of the one that lies `back` before each."""
    more_i, more_j, more_k = np.float32(axis == 0), np.float32(axis == 1), np.float32(axis == 2)
    for n in range(count):
        own, other = ways[np.uint64(first + n * along)], ways[np.uint64(first + n * along - back)]
        if other.squared_mm2 < own.squared_mm2:
            i, j, k = other.steps[0] + more_i, other.steps[1] + more_j, other.steps[2] + more_k
            squared = i * i * squares[0] + j * j * squares[1] + k * k * squares[2]
            if squared < own.squared_mm2:
                own.squared_mm2, own.steps[0], own.steps[1], own.steps[2] = squared, i, j, k


@bare_kernel
def propagate(ways: np.ndarray, width: int, height: int, squares: np.ndarray) -> None:
    """Complete `ways`, which are 0 on the boundary and of infinite length elsewhere.

    i varies fastest in them. `squares` are those of the spacing, in single precision.
    """
    area, one = width * height, as_int(1)
    depth, along_i, along_j, along_k = len(ways) // area, as_int(0), one, as_int(2)
    for plane in range(2 * depth - 1):  # There and back, and so for the rows of each plane.
        k = depth - 1 - abs(depth - 1 - plane)
        if plane:
            _pass_on(ways, squares, k * area, area, one, area if plane == k else -area, along_k)
        for row in range(2 * height - 1):
            j = height - 1 - abs(height - 1 - row)
            first = k * area + j * width
            if row:
                _pass_on(ways, squares, first, width, one, width if row == j else -width, along_j)
            _pass_on(ways, squares, first + 1, width - 1, one, one, along_i)
            _pass_on(ways, squares, first + width - 2, width - 1, -one, -one, along_i)
