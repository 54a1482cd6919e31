"""Distances from the table, for spots whose nearest triangle lies in a neighbouring cell."""

from typing import Any

from ..compiling import as_int, inline
from ..pointers import numbers
from ..vectors import Vector, row
from .bits import least_of_rows
from .blocks import Blocks, flat_of
from .tables import NO_CEILING, STEPS, TRIANGLES

NEIGHBOURS = [("steps", "i8", STEPS)]
"""The field that this module needs in the record `work`: the table's steps in the target's keys."""


@inline
def find_steps(tables: Any, target: Blocks, work: Any) -> None:
    for step in range(tables.step_count):
        work.steps[step] = flat_of(target.layout, row(tables.steps, step)) - target.layout[3]


@inline
def has_room(target: Blocks, ijk: Vector, margins: Vector) -> bool:
    """Whether a cell lies so far inside the target's box."""
    (i, j, k), (a, b, c), layout = ijk, margins, target.layout
    return (
        (a <= i)
        & (i < layout[4] - a)
        & (b <= j)
        & (j < layout[5] - b)
        & (c <= k)
        & (k < layout[6] - c)
    )


@inline
def look_around(tables: Any, target: Blocks, ijk: Vector, work: Any, ranks: Any) -> None:
    """Give each spot of a cell its rank. All are `FAR` where the table would leave the box."""
    count = tables.step_count * has_room(target, ijk, row(tables.longest_steps, 0))
    least_of_rows(tables.ranks, target.keys, flat_of(target.layout, ijk), work.steps, count, ranks)


@inline
def ceiling_nearby(
    tables: Any, target: Blocks, ijk: Vector, triangle: int, enough: float, work: Any
) -> float:
    """What the distance of no point exceeds, on a triangle whose centroid is not `FAR`.

    It is the least that the table has, or the first that is no more than `enough`.
    """
    keys, steps = numbers(target.keys, flat_of(target.layout, ijk)), numbers(work.steps, 0)
    ceilings, least = numbers(tables.ceilings, triangle * STEPS), as_int(NO_CEILING)
    for step in range(tables.step_count):
        key = as_int(keys[steps[step]])
        least = min(least, as_int(ceilings[key * TRIANGLES * STEPS + step]))
        if least * tables.ceiling_mm <= enough:
            break
    return least * tables.ceiling_mm
