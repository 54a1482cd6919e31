"""Whether a closed mesh passes over or under the whole of a triangle, within some height."""

import numpy as np

from ..compiling import inline, routine
from ..lanes import greater, lesser
from ..vectors import Vector, corners, cross, dot, minus, scaled
from .tree import BoxTree, link, node_box, turned


@inline
def _unit(vector: Vector) -> Vector:
    return scaled(vector, 1 / np.sqrt(dot(vector, vector)))


@inline
def _span(normal: Vector, start: Vector, p: Vector, q: Vector, r: Vector) -> tuple[float, float]:
    """The least and the greatest height of three points over a plane."""
    u, v, w = (
        dot(minus(p, start), normal),
        dot(minus(q, start), normal),
        dot(minus(r, start), normal),
    )
    return lesser(u, lesser(v, w)), greater(u, greater(v, w))


@inline
def _above(axes: np.ndarray, box: tuple, normal: Vector, start: Vector) -> float:
    """The least height of a box over a plane."""
    least, slopes = -dot(start, normal), turned(axes, normal)
    for axis in range(3):
        least += lesser(slopes[axis] * box[0][axis], slopes[axis] * box[1][axis])
    return least


@routine
def is_roofed(
    target: BoxTree, a: Vector, b: Vector, c: Vector, height: float, stack: np.ndarray
) -> bool:
    """If true, no point of the triangle is farther than `height` from the target.

    Take the upright prism that reaches `height` to both sides of the triangle. If the target's
    triangles in it all stay within that height, then, having no rim, they end only beyond its
    walls. If they also face one way, they cover every point equally often; and one that lies within
    the walls shows that they do.
    """
    vertices, triangles, origin, axes, _, boxes, links = target
    up = _unit(cross(minus(b, a), minus(c, a)))
    walls = cross(minus(b, a), up), cross(minus(c, b), up), cross(minus(a, c), up)
    middle = origin[0], origin[1], origin[2]
    starts, down = (minus(a, middle), minus(b, middle), minus(c, middle)), scaled(up, -1.0)
    facing, covered, stack[0], depth = 0.0, False, 0, 1
    while depth:
        depth -= 1
        box, (first, count) = node_box(boxes, stack[depth]), link(links, stack[depth])
        outside = (
            greater(_above(axes, box, up, starts[0]), _above(axes, box, down, starts[0])) - height
        )
        for side in range(3):
            outside = greater(outside, _above(axes, box, walls[side], starts[side]))
        if outside > 0:
            continue
        for child in range(first, first - count):
            stack[depth], depth = child, depth + 1
        for index in range(first, first + count):
            p, q, r = corners(vertices, triangles, index)
            lowest, highest = _span(up, a, p, q, r)
            ab, bc, ca = (
                _span(walls[0], a, p, q, r),
                _span(walls[1], b, p, q, r),
                _span(walls[2], c, p, q, r),
            )
            if (lowest > height) | (highest < -height) | (ab[0] > 0) | (bc[0] > 0) | (ca[0] > 0):
                continue
            own = dot(cross(minus(q, p), minus(r, p)), up)
            if not (-height <= lowest and highest <= height and own * facing >= 0):
                return False
            facing += own
            covered |= (own != 0) & (ab[1] < 0) & (bc[1] < 0) & (ca[1] < 0)
    return covered
