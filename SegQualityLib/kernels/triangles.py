"""The distance from a point to a triangle, worked out in the triangle's own frame."""

from typing import Any

import numpy as np

from .compiling import inline
from .lanes import WIDTH, greater, lesser, load, root, where_less
from .vectors import Vector, corners, cross, dot, minus, scaled, squared_gap

Frame = tuple[Vector, Vector, Vector, Vector, Vector, Vector, Any]
"""A corner, and three unit axes: along the longest edge, across it, and normal. Then the left and
the right edge, each as the cosine and sine of its angle with the base, and its length. Last, the
base's length, and how far along it the tip stands."""

FRAME_SIZE = 20
_FLAT = 1e-18
"""A triangle whose height² is below this share of its length² is a line."""
_TINY = 1e-30


def workspace() -> np.ndarray:
    """Where `gather` puts triangles, with three more rows for points."""
    return np.zeros((12, WIDTH))


@inline
def gather(
    space: np.ndarray, lane: int, vertices: np.ndarray, triangles: np.ndarray, index: int
) -> None:
    at = np.uint64(lane)
    a, b, c = corners(vertices, triangles, index)
    space[0, at], space[1, at], space[2, at] = a
    space[3, at], space[4, at], space[5, at] = b
    space[6, at], space[7, at], space[8, at] = c


@inline
def vector_at(space: np.ndarray, first_row: int) -> Vector:
    return load(space, first_row), load(space, first_row + 1), load(space, first_row + 2)


@inline
def _where_less(a: Any, b: Any, then: Vector, otherwise: Vector) -> Vector:
    return (
        where_less(a, b, then[0], otherwise[0]),
        where_less(a, b, then[1], otherwise[1]),
        where_less(a, b, then[2], otherwise[2]),
    )


@inline
def frames_of(space: np.ndarray) -> Frame:
    """The frames of the gathered triangles, in lanes."""
    first = np.int64(0)
    a, b, c = vector_at(space, first), vector_at(space, first + 3), vector_at(space, first + 6)
    ab, bc, ca = squared_gap(a, b), squared_gap(b, c), squared_gap(c, a)
    other = greater(bc, ca)
    corner = _where_less(ab, other, _where_less(bc, ca, c, b), a)
    edge = minus(_where_less(ab, other, _where_less(bc, ca, a, c), b), corner)
    side = minus(_where_less(ab, other, _where_less(bc, ca, b, a), c), corner)
    # A triangle that is only a point, or only a line, gets any axes that fit it.
    length = root(greater(ab, other))
    along = scaled(
        (edge[0] + where_less(length, _TINY, 1.0, 0.0), edge[1], edge[2]),
        1.0 / where_less(length, _TINY, 1.0, length),
    )
    x = dot(side, along)
    across = minus(side, scaled(along, x))
    squared, least = dot(across, across), _FLAT * length * length + _TINY
    upright = where_less(along[0] * along[0], 0.25, 1.0, 0.0)
    across = _where_less(
        squared, least, cross(along, (upright, 1.0 - upright, upright * 0.0)), across
    )
    reach = root(dot(across, across))
    y, across = where_less(squared, least, 0.0, reach), scaled(across, 1.0 / reach)
    left, right = _slope(x, y), _slope(length - x, y)
    return corner, along, across, cross(along, across), left, right, (length, x)


@inline
def _slope(run: Any, rise: Any) -> Vector:
    run = greater(run, 0.0)  # Where two corners coincide, rounding could turn their edge round.
    length = root(run * run + rise * rise)
    scale = 1.0 / greater(length, _TINY)
    return where_less(length, _TINY, 1.0, run * scale), rise * scale, length


@inline
def squared_distance(frame: Frame, point: Vector) -> Any:
    """For one point, or for a packet in lanes; there is no branch.

    The angles at the longest edge are acute. So below it, that edge is nearest; and above it, the
    edge on the point's side of the tip is, unless the point lies under that edge and so inside.
    """
    corner, along, across, normal, left, right, (length, tip) = frame
    offset = minus(point, corner)
    x, y, z = dot(offset, along), dot(offset, across), dot(offset, normal)
    cosine, sine, edge_length = _where_less(x, tip, left, right)
    x = where_less(x, tip, x, length - x)
    up, out = x * cosine + y * sine, y * cosine - x * sine
    past_edge, past_base = up - lesser(greater(up, 0.0), edge_length), lesser(x, 0.0)
    above = where_less(out, 0.0, 0.0, out * out + past_edge * past_edge)
    return where_less(0.0, y, above, y * y + past_base * past_base) + z * z
