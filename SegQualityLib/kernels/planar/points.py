"""Arithmetic on points, edges and rigid motions."""

import math
from typing import NamedTuple

from ..compiling import inline
from ..lanes import greater, lesser

ROUNDING = 1e-9
"""Lengths that differ by less than this share are equal."""
ALIKE = 1e-5
"""A wider margin, for choices that cost no accuracy: it covers single-precision headers too."""


class Motion(NamedTuple):
    """A turn, perhaps mirrored, and a shift: where the two unit vectors and the origin go."""

    x_axis: complex
    y_axis: complex
    shift: complex


STILL = Motion(1.0 + 0j, 1j, 0j)


@inline
def below(a: float, b: float, margin: float) -> bool:
    """Whether one length is less than another, by more than the share `margin`.

    Pixels give many equal lengths. Searches keep the first of those, so that rounding cannot
    send them another way.
    """
    return a < b * (1.0 - margin)


@inline
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inline
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@inline
def squared(a: complex) -> float:
    return a.real * a.real + a.imag * a.imag


@inline
def length(a: complex) -> float:
    return math.sqrt(squared(a))


@inline
def scaled(a: complex, factor: float) -> complex:
    return complex(a.real * factor, a.imag * factor)


@inline
def times(a: complex, b: complex) -> complex:
    """`a * b`, which Numba is slow to compile for its care of infinities."""
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


@inline
def foot(point: complex, tail: complex, head: complex) -> complex:
    """The point of an edge that is nearest to `point`."""
    along = head - tail
    share = dot(point - tail, along) / squared(along)
    return tail + scaled(along, lesser(greater(share, 0.0), 1.0))  # Without length, the tail.


@inline
def lower(a: complex, b: complex) -> complex:
    return complex(lesser(a.real, b.real), lesser(a.imag, b.imag))


@inline
def upper(a: complex, b: complex) -> complex:
    return complex(greater(a.real, b.real), greater(a.imag, b.imag))


@inline
def moved(motion: Motion, point: complex) -> complex:
    return scaled(motion.x_axis, point.real) + scaled(motion.y_axis, point.imag) + motion.shift


@inline
def inverse(motion: Motion) -> Motion:
    x, y, shift = motion
    return Motion(
        complex(x.real, y.real), complex(x.imag, y.imag), complex(-dot(x, shift), -dot(y, shift))
    )
