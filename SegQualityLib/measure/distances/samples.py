"""Distances measured once, from which every distance column is a few lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...kernels.reductions import CLEARLY_MORE, totals, weighted_quantile

_ROUNDING = 1e-11
"""Of a sum of weights; it must not break an exact tie."""


@dataclass(eq=False)
class Samples:
    """Distances from points of one boundary, each weighted by the area or length it stands for."""

    distances_mm: np.ndarray
    weights: np.ndarray
    coincident: float = 0.0
    """Further weight at distance 0."""
    total: float = field(init=False)
    moment: float = field(init=False)
    """The weighted sum of the distances."""

    def __post_init__(self) -> None:
        weight, self.moment = totals(self.distances_mm, self.weights, np.inf)
        self.total = self.coincident + weight

    def mean(self) -> float:
        return self.moment / self.total

    def weight_within(self, tolerance_mm: float) -> float:
        return self.coincident + totals(self.distances_mm, self.weights, tolerance_mm)[0]

    def percentile(self, percent: float) -> float:
        """The least distance within which that share of the weight lies."""
        wanted = self.total * percent / 100 * (1 - _ROUNDING) - self.coincident
        return weighted_quantile(self.distances_mm, self.weights, wanted) if wanted > 0 else 0.0


def first_of_largest(distances: Sequence[float]) -> int:
    """On a lattice many places are equally bad, and rounding must not choose among them."""
    largest, first = max(distances), 0
    while distances[first] * CLEARLY_MORE < largest:
        first += 1
    return first
