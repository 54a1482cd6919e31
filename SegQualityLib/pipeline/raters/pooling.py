"""The distances of any number of pairs, pooled by segment in little memory."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ...kernels.raters.tallies import add_to_bins
from ...measure.distances.samples import Samples
from ...scoring.tolerances import DROPPED_BITS, Histogram

_FIRST, _LAST = (int(np.float32(mm).view(np.int32)) >> DROPPED_BITS for mm in (1e-9, 1e6))
"""The bins of the shortest distance that is not 0, and of the longest, in mm."""


class PooledDistances:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self._sums: dict[str, np.ndarray] = {}
        self._lock = threading.Lock()

    def add(self, segment: str, sides: Iterable[Samples]) -> None:
        for side in sides:
            with self._lock:
                if segment not in self._sums:
                    self._sums[segment] = np.zeros(_LAST - _FIRST)
                add_to_bins(
                    side.distances_mm, side.weights, DROPPED_BITS, _FIRST, self._sums[segment]
                )
                self._sums[segment][0] += side.coincident

    def histograms(self) -> dict[str, Histogram]:
        return {segment: _sparse(sums) for segment, sums in self._sums.items()}


def _sparse(sums: np.ndarray) -> Histogram:
    places = np.flatnonzero(sums > 0)
    bins = np.where(places, places + _FIRST, 0)
    return Counter(dict(zip(bins.tolist(), sums[places].tolist(), strict=True)))
