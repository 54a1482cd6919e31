"""Options of the 2D mode."""

from dataclasses import dataclass

from .fields import number, option


@dataclass(frozen=True)
class SliceOptions:
    """The 2D mode"""

    alpha: float = option(0.5, number(0, 1), "The weight of the Fréchet term in D.")
