"""What a worst slice shows, in which colours and unit. Unlike drawing one, this needs no Numba."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from ...columns import MISS_MM, Column
from ...results.notes import Note

Error = Literal["both", "extra", "lacking", "distance"]
"""What makes a slice the worst."""

BACKGROUND = "#14171c"
KEY = {"False positive": "#ff3d9e", "False negative": "#ffd60a", "Both": "#6b7280"}
_ONE_SIDED: dict[str | None, Error] = {
    **dict.fromkeys(("spurious", "q_plus", "precision"), "extra"),
    **dict.fromkeys(("missed", "q_minus", "recall"), "lacking"),
}


def length_unit(notes: Iterable[Note]) -> str:
    """What a comparison with these notes is measured in: the reference's unit, mm or px."""
    lacking = any(note.kind == "no_pixel_size" and note.subject != "candidate" for note in notes)
    return "px" if lacking else "mm"


def error_of(measure: Column) -> Error:
    """The kind of error by which that measure's worst slice is chosen."""
    if measure.worst == MISS_MM:
        return "distance"
    return _ONE_SIDED.get(measure.charges or measure.name, "both")
