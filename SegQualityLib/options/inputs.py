"""Options that say how inputs are read."""

from dataclasses import dataclass

from .fields import choice, option


@dataclass(frozen=True)
class InputOptions:
    """How to read the inputs"""

    mesh_space: str = option(
        "lps",
        choice("lps", "ras"),
        "The coordinates of mesh files that have no SPACE marker: lps, as in Slicer, or ras.",
    )
