"""The distance from a point to a triangle, worked out in the triangle's own frame."""

from typing import Any

import numpy as np

from .compiling import inline
from .lanes import greater, lesser, where_less
from .vectors import Vector, cross, dot, longest_edge_first, minus, scaled

Frame = tuple[Vector, Vector, Vector, Vector, Vector, Any]
"""A corner; three unit axes, along the longest edge, across it and normal; the lengths L, x, y
that put the corners at (0, 0), (L, 0) and (x, y); and 1 / length² of the two shorter edges."""

FRAME_SIZE = 17
_FLAT = 1e-18
"""A triangle whose height² is below this share of its length² is a line."""
_TINY = 1e-30


@inline
def frame_of(a: Vector, b: Vector, c: Vector) -> Frame:
    a, b, c = longest_edge_first(a, b, c)
    edge, side = minus(b, a), minus(c, a)
    length = np.sqrt(dot(edge, edge))
    along = scaled(edge, 1 / length) if length > _TINY else (1.0, 0.0, 0.0)
    x = dot(side, along)
    across = minus(side, scaled(along, x))
    y = reach = np.sqrt(dot(across, across))
    if y * y <= _FLAT * length * length + _TINY:
        y, across = 0.0, cross(along, (1.0, 0.0, 0.0) if abs(along[0]) < 0.5 else (0.0, 1.0, 0.0))
        reach = np.sqrt(dot(across, across))
    across = scaled(across, 1 / reach)
    inverses = 1 / (x * x + y * y + _TINY), 1 / ((x - length) * (x - length) + y * y + _TINY)
    return a, along, across, cross(along, across), (length, x, y), inverses


@inline
def _squared_to_edge(x: Any, y: Any, end_x: Any, end_y: Any, inverse: Any) -> Any:
    share = lesser(greater((x * end_x + y * end_y) * inverse, 0.0), 1.0)
    gap_x, gap_y = x - share * end_x, y - share * end_y
    return gap_x * gap_x + gap_y * gap_y


@inline
def squared_distance(frame: Frame, point: Vector) -> Any:
    """For one point, or for a packet in lanes; there is no branch."""
    corner, along, across, normal, (length, tip_x, tip_y), inverses = frame
    offset = minus(point, corner)
    x, y, z = dot(offset, along), dot(offset, across), dot(offset, normal)
    back_x, back_tip = x - length, tip_x - length
    past_base = x - lesser(greater(x, 0.0), length)
    to_rim = lesser(
        past_base * past_base + y * y,
        lesser(
            _squared_to_edge(x, y, tip_x, tip_y, inverses[0]),
            _squared_to_edge(back_x, y, back_tip, tip_y, inverses[1]),
        ),
    )
    inside = lesser(y, lesser(x * tip_y - y * tip_x, y * back_tip - back_x * tip_y))
    # Rounding may put a far point inside a sliver's three lines, but never inside its length.
    inside = lesser(inside, x * (length - x))
    return where_less(0.0, inside, 0.0, to_rim) + z * z
