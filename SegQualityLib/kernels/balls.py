"""Balls against a box whose faces follow a lattice."""

import numpy as np

from .compiling import kernel
from .vectors import greatest, mapped, minus, row, scaled


@kernel
def mark_reaching(
    to_lattice: np.ndarray,
    box: np.ndarray,
    steps_per_unit: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    reaching: np.ndarray,
) -> None:
    """Mark the balls whose own boxes meet `box`. Without `radii`, they are points."""
    for index in range(len(centres)):
        place = mapped(to_lattice, row(centres, index))
        gaps = greatest(minus(row(box, 0), place), minus(place, row(box, 1)))
        x, y, z = minus(gaps, scaled(row(steps_per_unit, 0), radii[index] if len(radii) else 0.0))
        reaching[index] = (x <= 0) & (y <= 0) & (z <= 0)
