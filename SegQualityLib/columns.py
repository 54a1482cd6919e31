"""What a column of results is. Each is described once, beside the code that fills it."""

import math
from dataclasses import dataclass
from typing import Any, Literal

Row = dict[str, Any]
"""Column name to plain Python value."""


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    meaning: str
    unit: str = ""
    better: Literal["higher", "lower"] | None = None
    """Which way is good; None for a column that ranks nothing, such as a volume."""
    kind: type = float
    main: bool = False
    """Whether short tables, in the terminal and the panel, show it."""

    def shown(self, value: Any) -> str:
        """A value, rounded for the eye. Saved files keep every digit."""
        if not isinstance(value, float):
            return "" if value is None else str(value)
        if not math.isfinite(value):
            return "-" if math.isnan(value) else str(value)
        decimals = {"": 4, "mm³": 1}.get(self.unit, 2)
        if 0 < abs(value) < 10.0 ** (1 - decimals):
            return f"{value:.2g}" if self.unit or abs(value) < 5e-5 else f"{value:.4f}"
        return f"{value:.{decimals}f}"


SEGMENT_COLUMNS = (
    Column("segment", "Segment", "The segment's name, or its label value.", kind=str, main=True),
    Column("candidate_segment", "Candidate segment", "The segment it was compared with.", kind=str),
    Column(
        "status",
        "Status",
        "ok; missed (the candidate is empty); spurious (the reference is empty); absent (both).",
        kind=str,
        main=True,
    ),
)
