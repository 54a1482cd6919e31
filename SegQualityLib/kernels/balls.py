"""Points, and balls round them, against a box whose faces follow a lattice."""

import numpy as np

from .compiling import inline, kernel
from .vectors import Vector, greatest, least, mapped, minus, row, scaled, set_row


@inline
def _meets(box: np.ndarray, place: Vector, reach: Vector) -> bool:
    low, high = minus(row(box, 0), place), minus(place, row(box, 1))
    x, y, z = minus(greatest(low, high), reach)
    return (x <= 0) & (y <= 0) & (z <= 0)


@kernel
def mark_inside(
    to_lattice: np.ndarray, box: np.ndarray, points: np.ndarray, inside: np.ndarray
) -> None:
    for index in range(len(points)):
        inside[index] = _meets(box, mapped(to_lattice, row(points, index)), (0.0, 0.0, 0.0))


@kernel
def box_round_balls(
    to_lattice: np.ndarray,
    box: np.ndarray,
    steps_per_unit: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    extra: float,
    grown: np.ndarray,
) -> None:
    """Grow `grown` to hold the centre of each ball that may reach `box`. Radii may be signed."""
    low, high = row(grown, 0), row(grown, 1)
    for index in range(len(centres)):
        place = mapped(to_lattice, row(centres, index))
        if _meets(box, place, scaled(row(steps_per_unit, 0), abs(radii[index]) + extra)):
            low, high = least(low, place), greatest(high, place)
    set_row(grown, 0, low)
    set_row(grown, 1, high)
