"""Distances measured once, from which every distance column is a few lines."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_BINS = 1024
_SORT_BELOW = 512


@dataclass(frozen=True, eq=False)
class Samples:
    """Distances from points of one boundary, each weighted by the area or length it stands for."""

    distances_mm: np.ndarray
    weights: np.ndarray
    coincident: float = 0.0
    """Further weight at distance 0."""

    @cached_property
    def total(self) -> float:
        return self.coincident + float(self.weights.sum())

    @cached_property
    def moment(self) -> float:
        return float(np.einsum("i,i", self.distances_mm, self.weights))

    def mean(self) -> float:
        return self.moment / self.total

    def weight_within(self, tolerance_mm: float) -> float:
        return self.coincident + float((self.weights * (self.distances_mm <= tolerance_mm)).sum())

    def percentile(self, percent: float) -> float:
        """The least distance within which that share of the weight lies."""
        distances, weights = self.distances_mm, self.weights
        wanted = self.total * (percent / 100 - 1e-12)  # Rounding must not break an exact tie.
        wanted -= self.coincident
        if wanted <= 0 and self.coincident:
            return 0.0
        if len(distances) > _SORT_BELOW:  # Only the bin that holds the answer needs sorting.
            bins = (distances * (_BINS / (distances.max() or 1))).astype(np.intp)
            sums = np.bincount(bins, weights).cumsum()
            chosen = min(int(sums.searchsorted(wanted)), len(sums) - 1)
            wanted -= sums[chosen - 1] if chosen else 0
            held = np.flatnonzero(bins == chosen)
            distances, weights = distances[held], weights[held]
        order = distances.argsort()
        place = weights[order].cumsum().searchsorted(wanted)
        return float(distances[order[min(int(place), len(order) - 1)]])
