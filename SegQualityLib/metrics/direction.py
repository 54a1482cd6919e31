"""Which way the candidate errs: its shift, its bias on each side, and its least margin."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ..columns import Column, Row, distance_column
from ..geometry.mask import Mask
from ..measure.margin import least_margin_mm
from ..options import Options
from ..results.notes import Note
from . import Family, Manner, Mode

if TYPE_CHECKING:
    from ..measure.pair import SegmentPair

_SIDES = ("left", "right"), ("posterior", "anterior"), ("inferior", "superior")
"""The low and the high end of R, A and S."""


def _towards(side: str) -> str:
    return f"to the {side}" if side in _SIDES[0] else f"{side}ly"


def _shift_column(axis: str, low: str, high: str) -> Column:
    meaning = f"The candidate's centroid less the reference's; positive {_towards(high)}."
    bias = "|".join(f"is shifted {{}} {_towards(side)}" for side in (low, high))
    return Column(f"shift_{axis}_mm", f"Shift {axis.upper()}", meaning, "mm", bias=bias)


def _bias_column(side: str) -> Column:
    meaning = f"How much farther the candidate reaches {_towards(side)}, on average."
    short = f"on the {side}" if side in _SIDES[0] else _towards(side)
    bias = f"ends {{}} short {short}|reaches {{}} too far {_towards(side)}"
    return Column(f"bias_{side}_mm", f"Bias {side}", meaning, "mm", bias=bias)


COLUMNS = (
    distance_column(
        "shift_mm", "Shift", "The distance between the centroids.", main=True, symmetric=True
    ),
    *(_shift_column(axis, *sides) for axis, sides in zip("ras", _SIDES, strict=True)),
    *(_bias_column(side) for sides in _SIDES for side in reversed(sides)),
    Column(
        "least_margin_mm",
        "Least margin",
        "The least distance by which the candidate encloses the reference; negative where it "
        "falls short.",
        "mm",
        main=True,
    ),
)


def measure(pair: SegmentPair, options: Options) -> Row:
    from ..measure.extents import end_differences_mm, extents  # Other families need no such kernel.

    if not all(pair.shapes):
        lacking = {"shift_mm": math.inf, "least_margin_mm": -math.inf}
        return {"missed": lacking, "spurious": {"shift_mm": math.inf}}.get(pair.status, {})
    sides = extents(pair)
    if sides is None:
        pair.note("no_direction", "a side encloses no volume, so it has no shift, bias or margin")
        return {}
    shift = [candidate.centroid_mm - own.centroid_mm for own, candidate in zip(*sides, strict=True)]
    row: Row = {"shift_mm": math.hypot(*shift), "least_margin_mm": least_margin_mm(pair)}
    unmet, axes = [], _measured_axes(pair)
    if len(axes) < 3:
        text = "A 2D input has four sides, so the shift and biases across its plane are undefined."
        pair.notes.append(Note("four_sides", text))
    for axis in axes:
        (low, high), ends = _SIDES[axis], end_differences_mm(sides[0][axis], sides[1][axis])
        row[f"shift_{'ras'[axis]}_mm"] = shift[axis]
        row |= {f"bias_{low}_mm": 0.0 - ends[0], f"bias_{high}_mm": ends[1]}
        unmet += [high, low] if np.isnan(ends[0]) else []
    if unmet:
        clause = f"no ray meets both inputs, so there is no bias on these sides: {', '.join(unmet)}"
        pair.note("no_bias", clause)
    return row


def _measured_axes(pair: SegmentPair) -> list[int]:
    """A 2D image has no sides across its slice."""
    reference = pair.shapes[0]
    if isinstance(reference, Mask):
        return np.flatnonzero(pair.axes(reference)).tolist()
    return [0, 1] if pair.given.thickness_mm else [0, 1, 2]


def _sentence(options: Options, manner: Manner) -> str:
    return (
        "The bias on each side was the mean, over the rays in that direction that met both "
        "segmentations, of how much later they last left the candidate than the reference."
    )


FAMILY = Family(_sentence, Mode(lambda options: COLUMNS, measure))
