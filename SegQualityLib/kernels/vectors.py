"""Three-vectors as tuples, which stay in registers."""

from typing import Any

import numpy as np

from .compiling import as_int, inline
from .lanes import greater, lesser
from .pointers import numbers, prefetch, row

Vector = tuple[Any, Any, Any]
AHEAD = 48
"""A pass over a large mesh fetches so many triangles ahead, or it would mostly wait for memory."""


@inline
def triple(array: np.ndarray, first: int, step: int) -> Vector:
    """Three numbers of a contiguous array, counted as if it were flat."""
    at = numbers(array, first)
    return at[0], at[step], at[2 * step]


@inline
def corners(vertices: np.ndarray, triangles: np.ndarray, index: int) -> tuple[Vector, ...]:
    a, b, c = row(triangles, index)
    return row(vertices, a), row(vertices, b), row(vertices, c)


@inline
def prefetch_corners(vertices: np.ndarray, triangles: np.ndarray, index: int) -> None:
    a, b, c = row(triangles, index)
    prefetch(vertices, 3 * a)
    prefetch(vertices, 3 * b)
    prefetch(vertices, 3 * c)


@inline
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def between(a: Vector, b: Vector, share: float) -> Vector:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share


@inline
def centroid(a: Vector, b: Vector, c: Vector) -> Vector:
    return scaled((a[0] + b[0] + c[0], a[1] + b[1] + c[1], a[2] + b[2] + c[2]), 1 / 3)


@inline
def least(a: Vector, b: Vector) -> Vector:
    return lesser(a[0], b[0]), lesser(a[1], b[1]), lesser(a[2], b[2])


@inline
def greatest(a: Vector, b: Vector) -> Vector:
    return greater(a[0], b[0]), greater(a[1], b[1]), greater(a[2], b[2])


@inline
def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def squared_gap(a: Vector, b: Vector) -> float:
    gap = minus(a, b)
    return dot(gap, gap)


@inline
def affine_of(matrix: np.ndarray) -> tuple[Vector, ...]:
    """The three rows and the offset, which stay in registers through a loop."""
    first, second = triple(matrix, as_int(0), 1), triple(matrix, as_int(4), 1)
    return first, second, triple(matrix, as_int(8), 1), triple(matrix, as_int(3), 4)


@inline
def mapped(affine: tuple[Vector, ...], point: Vector) -> Vector:
    first, second, third, (x, y, z) = affine
    return dot(first, point) + x, dot(second, point) + y, dot(third, point) + z


@inline
def longest_edge_first(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector]:
    """The same triangle, turned so that its longest edge runs from the first to the second."""
    ab, bc, ca = squared_gap(a, b), squared_gap(b, c), squared_gap(c, a)
    if ab >= bc and ab >= ca:
        return a, b, c
    return (b, c, a) if bc >= ca else (c, a, b)
