"""The votes of several raters' masks on one lattice, and what most of them agree on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.labelmap import Labelmap
from ...geometry.mask import Mask, joint_box, mask_of
from ...kernels.raters import staple, tallies

_TIE = 1e-9
"""A probability this near to a half is a tie, which is inside, as it is in a vote."""


class Votes:
    """One segment's masks in the least box that holds them all; None for a rater without one."""

    def __init__(self, masks: Sequence[Mask | None]) -> None:
        self._masks, drawn = masks, [mask for mask in masks if mask]
        box = joint_box(drawn)
        assert box is not None
        firsts, shape, self._affine = box
        self._axes = drawn[0].fastest_axes[::-1]  # The box lies in memory as the masks do.
        self._firsts, self._shape = firsts[:, self._axes], shape[self._axes]

    def counts(self) -> Labelmap:
        """How many raters have each voxel."""
        return Labelmap(self._in_order(self._counts()), self._affine)

    def at_least(self, votes: int) -> Mask | None:
        return mask_of(self._in_order(self._counts() >= votes), self._affine)

    def staple(self) -> tuple[Mask | None, np.ndarray]:
        """What STAPLE takes to be inside, and each rater's sensitivity and specificity."""
        ids, truth, rates = self._staple()
        inside = np.empty(ids.shape, bool)
        tallies.look_up(ids.ravel(), truth >= 0.5 - _TIE, inside.ravel())
        return mask_of(self._in_order(inside), self._affine), rates

    def probabilities(self) -> Labelmap:
        """STAPLE's probability that each voxel is inside."""
        ids, truth, _ = self._staple()
        return Labelmap(self._in_order(truth.take(ids)), self._affine)

    def _staple(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        ids = np.zeros(self._shape, np.int32)
        patterns, counts = np.zeros((1, len(self._masks)), np.uint8), np.array([ids.size])
        for rater, first, voxels in self._voxels():
            known = len(counts)
            parents = np.full(2 * known + 1, -1)
            parents[:known] = 0
            counts = np.concatenate([counts, np.zeros_like(counts)])
            total = staple.add_rater(ids, np.ascontiguousarray(voxels), first, counts, parents)
            counts = counts[:total]
            patterns = np.concatenate([patterns, patterns[parents[known:total]]])
            patterns[known:, rater] = 1
        occur = np.flatnonzero(counts)
        patterns, truth = patterns[occur], np.zeros(len(counts))
        shares = patterns.sum(axis=1) / len(self._masks)
        if shares.min() < 1:
            rates = staple.estimate(patterns, counts[occur], shares)[:, [1, 0], [1, 0]]
        else:  # All fill the box, so there is no background to be right about.
            rates = np.tile([1.0, np.nan], (len(self._masks), 1))
        truth[occur] = shares
        return ids, truth, rates

    def _counts(self) -> np.ndarray:
        counts = np.zeros(self._shape, np.min_scalar_type(len(self._masks)))
        for _, first, voxels in self._voxels():
            counts[tuple(map(slice, first, first + voxels.shape))] += voxels.view(np.uint8)
        return counts

    def _voxels(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        drawn = ((rater, mask) for rater, mask in enumerate(self._masks) if mask)
        for (rater, mask), first in zip(drawn, np.ascontiguousarray(self._firsts), strict=True):
            yield rater, first, mask.voxels().transpose(self._axes)

    def _in_order(self, array: np.ndarray) -> np.ndarray:
        return array.transpose(np.argsort(self._axes))
