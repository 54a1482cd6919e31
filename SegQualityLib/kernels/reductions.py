"""Passes over samples' distances."""

import numpy as np

from .compiling import brief_kernel, kernel
from .lanes import greater, lesser

CLEARLY_MORE = 1 + 1e-9
"""A distance must be this many times another to count as longer."""
_BINS = 256


@brief_kernel
def totals(distances: np.ndarray, weights: np.ndarray, limit: float) -> tuple[float, float]:
    """The weight of the distances up to `limit`, and their weighted sum."""
    weight = moment = 0.0
    for index in range(len(distances)):
        own = weights[index] * (distances[index] <= limit)
        weight += own
        moment += own * distances[index]
    return weight, moment


def weighted_quantile(distances: np.ndarray, weights: np.ndarray, wanted: float) -> float:
    """The least distance up to which the weights reach `wanted`."""
    return _least_holding(distances, weights, wanted, np.empty(_BINS), np.empty((2, len(weights))))


@brief_kernel
def _least_holding(
    distances: np.ndarray, weights: np.ndarray, wanted: float, sums: np.ndarray, kept: np.ndarray
) -> float:
    """Keep only the bin of a histogram that holds the answer, until one value is left."""
    while True:
        low = high = distances[0]
        for distance in distances:
            low, high = lesser(low, distance), greater(high, distance)
        scale = (_BINS - 0.5) / (high - low)
        if not scale < np.inf:
            return high
        for index in range(_BINS):
            sums[index] = 0.0
        for index in range(len(distances)):
            sums[np.uint64((distances[index] - low) * scale)] += weights[index]
        chosen = count = 0
        while chosen < _BINS - 1 and sums[chosen] < wanted:
            wanted -= sums[chosen]
            chosen += 1
        for index in range(len(distances)):
            distance = distances[index]
            if int((distance - low) * scale) == chosen:
                kept[0, count], kept[1, count] = distance, weights[index]
                count += 1
        distances, weights = kept[0][:count], kept[1][:count]


@kernel
def first_of_largest(distances: np.ndarray) -> int:
    """On a lattice many places are equally bad, and rounding must not choose among them."""
    largest, first = 0.0, 0
    for distance in distances:
        largest = greater(distance, largest)
    while distances[first] * CLEARLY_MORE < largest:
        first += 1
    return first
