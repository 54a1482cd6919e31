"""A mesh seen along the rays.

A frame takes the world to (column, row, depth), and rays run along depth. Projected vertices are
snapped to a lattice of `2**shift` steps between neighbouring rays, so that whole numbers decide
all ties.
"""

from typing import Any

import numpy as np

from ..compiling import as_int, bare_kernel, inline
from ..lanes import extremes, where_less
from ..pointers import numbers
from ..vectors import Vector, affine_of, mapped, row


def project(vertices: np.ndarray, frame: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """The vertices' lattice points and depths."""
    lattice, depths = np.empty((len(vertices), 2), np.int32), np.empty(len(vertices))
    _project(vertices, frame, float(2**shift), lattice, depths)
    return lattice, depths


@bare_kernel
def _project(
    vertices: np.ndarray, frame: np.ndarray, steps: float, lattice: np.ndarray, depths: np.ndarray
) -> None:
    view = affine_of(frame)
    for index in range(len(vertices)):
        point = numbers(lattice, 2 * index)
        point[0], point[1], depths[index] = seen(view, steps, row(vertices, index))


@inline
def seen(view: tuple[Vector, ...], steps: float, point: Vector) -> tuple[Any, Any, float]:
    """A point's lattice point and its depth."""
    x, y, depth = mapped(view, point)
    return np.int32(x * steps + 0.5), np.int32(y * steps + 0.5), depth


@inline
def lattice_point(lattice: np.ndarray, vertex: int) -> tuple[Any, Any]:
    point = numbers(lattice, 2 * as_int(vertex))
    return point[0], point[1]


@inline
def shadow_box(lattice: np.ndarray, triangle: Any) -> Any:
    """The least x and y of a triangle's lattice points, and the greatest."""
    i, j, k = triangle
    return extremes(lattice_point(lattice, i), lattice_point(lattice, j), lattice_point(lattice, k))


@inline
def least_inside(along_x: Any, along_y: Any) -> Any:
    """From which value on an edge's function, which has these slopes, counts a ray as covered.

    The fill rule: a ray exactly on an edge is covered if nudging it right, and then by far less up,
    would put it inside. All triangles agree on that nudge, so a closed surface has no gaps and no
    double hits, at edges or at vertices.
    """
    return where_less(0.0, along_x * 2.0**31 + along_y, 0.0, 1.0)
