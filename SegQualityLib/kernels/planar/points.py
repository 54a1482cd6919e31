"""Arithmetic on points, edges and rigid motions."""

from typing import NamedTuple

from ..compiling import inline


class Motion(NamedTuple):
    """A turn, perhaps mirrored, and a shift: where the two unit vectors and the origin go."""

    x_axis: complex
    y_axis: complex
    shift: complex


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
    return squared(a) ** 0.5


@inline
def scaled(a: complex, factor: float) -> complex:
    return complex(a.real * factor, a.imag * factor)


@inline
def foot(point: complex, tail: complex, head: complex) -> complex:
    """The point of an edge that is nearest to `point`."""
    along = head - tail
    share = dot(point - tail, along) / squared(along)
    return tail + scaled(along, min(share, 1.0) if share > 0.0 else 0.0)


@inline
def lower(a: complex, b: complex) -> complex:
    return complex(min(a.real, b.real), min(a.imag, b.imag))


@inline
def upper(a: complex, b: complex) -> complex:
    return complex(max(a.real, b.real), max(a.imag, b.imag))


@inline
def still() -> Motion:
    return Motion(1.0 + 0j, 1j, 0j)


@inline
def moved(motion: Motion, point: complex) -> complex:
    return scaled(motion.x_axis, point.real) + scaled(motion.y_axis, point.imag) + motion.shift


@inline
def inverse(motion: Motion) -> Motion:
    x, y, shift = motion
    return Motion(
        complex(x.real, y.real), complex(x.imag, y.imag), complex(-dot(x, shift), -dot(y, shift))
    )
