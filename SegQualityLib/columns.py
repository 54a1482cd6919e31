"""What a column of results is. Each is described once, beside the code that fills it."""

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
