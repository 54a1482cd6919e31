"""Which region, or outer ring, of the other side is nearest to each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...kernels.planar.alignment import align
from ...kernels.planar.counterparts import Nearest, find_nearest
from ...kernels.planar.points import ALIKE
from .pair import SlicePair

_SPAN = 32
"""Regions for one thread at a time, between which a run can be cancelled."""


@dataclass(frozen=True, eq=False)
class Counterparts:
    """One entry for each member of the reference, and then for each of the candidate."""

    pairs: np.ndarray
    """(n, 2): the member and its counterpart, the reference's always first."""
    distances_mm: np.ndarray

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Entries that name each pair once, and for each entry its place among those."""
        keys = self.pairs[:, 0] * len(self.pairs) + self.pairs[:, 1]
        return np.unique(keys, return_index=True, return_inverse=True)[1:]

    def worst(self) -> tuple[int, int]:
        """The pair with the largest distance; of several that are equal, the first."""
        largest = self.distances_mm >= self.distances_mm.max() * (1 - ALIKE)
        first, second = self.pairs[largest.argmax()].tolist()
        return first, second


def nearest_regions(pair: SlicePair) -> Counterparts:
    """By the Hausdorff distance between filled regions."""
    return _nearest(pair, by_frechet=False)


def nearest_rings(pair: SlicePair) -> Counterparts:
    """By the Fréchet distance between outer rings."""
    return _nearest(pair, by_frechet=True)


def aligned_distances_mm(pair: SlicePair, regions: Counterparts) -> np.ndarray:
    """What is left of each region's distance once its counterpart has been laid over it."""
    chosen, places = regions.distinct()
    pairs, distances = regions.pairs[chosen], regions.distances_mm[chosen]
    forests = [side.regions.forest for side in pair.sections]

    def work(start: int, stop: int) -> None:
        align(*forests, pairs[start:stop], pair.zero_mm, distances[start:stop])

    _in_spans(pair, work, len(pairs))
    return np.minimum(distances[places], regions.distances_mm)


def _nearest(pair: SlicePair, by_frechet: bool) -> Counterparts:
    families = [side.outer_rings if by_frechet else side.regions for side in pair.sections]
    split, count = len(families[0].extents), sum(len(family.extents) for family in families)
    members, distances = np.full(count, -1, np.int64), np.zeros(count)
    sides = [Nearest(members[part], distances[part]) for part in (slice(split), slice(split, None))]
    for own, other in ((0, 1), (1, 0)):
        given = families[own], families[other], by_frechet, sides[other], pair.zero_mm, sides[own]
        _in_spans(pair, partial(find_nearest, *given), len(sides[own].member))
    pairs = np.empty((count, 2), np.int64)
    pairs[:split, 0], pairs[:split, 1] = np.arange(split), members[:split]
    pairs[split:, 0], pairs[split:, 1] = members[split:], np.arange(count - split)
    return Counterparts(pairs, distances)


def _in_spans(pair: SlicePair, work: Callable[[int, int], None], count: int) -> None:
    if count <= _SPAN:
        work(0, count)
    else:
        pair.workers.map_spans(work, count, _SPAN)
