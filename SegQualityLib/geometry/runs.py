"""Voxels as runs along one axis, which costs nothing for the space between them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from ..kernels.topology.runs import number_pieces
from .grid import shifted
from .mask import Mask


@dataclass(frozen=True, eq=False)
class Runs:
    """Voxel (i, j, k) has the number i + width * (j + height * k).

    The box leaves a voxel empty on every side, so a step to a neighbour never wraps round.
    """

    starts: np.ndarray
    """Rising."""
    stops: np.ndarray
    shape: tuple[int, ...]
    affine: np.ndarray

    @classmethod
    def of_labels(cls, labels: np.ndarray, affine: np.ndarray) -> tuple[Runs, np.ndarray]:
        """The runs, and their labels, of an [i, j, k] array whose outermost voxels are 0."""
        flat, area = labels.ravel("F"), labels.shape[0] * labels.shape[1]
        edges = np.flatnonzero(flat[area:-area] != flat[area - 1 : -area - 1]) + area
        values = flat[edges[:-1]]
        held = values != 0
        return cls(edges[:-1][held], edges[1:][held], labels.shape, affine), values[held]

    @property
    def lengths(self) -> np.ndarray:
        return self.stops - self.starts

    @property
    def voxel_mm3(self) -> float:
        return abs(float(np.linalg.det(self.affine)))

    def numbers(self) -> np.ndarray:
        """Of every voxel."""
        return spread(self.starts, self.lengths)

    def of_numbers(self, numbers: np.ndarray) -> Runs:
        """The runs of some rising voxel numbers in this box."""
        firsts, lasts = np.diff(numbers, prepend=-2) != 1, np.diff(numbers, append=-2) != 1
        return replace(self, starts=numbers[firsts], stops=numbers[lasts] + 1)

    def of_voxels(self, voxels: np.ndarray, first_ijk: np.ndarray) -> Runs:
        """The runs of a boolean [i, j, k] array that starts at a voxel of this box."""
        axes = np.argsort(voxels.strides)[::-1]  # The array is read as it lies in memory.
        stored, steps = voxels.transpose(axes), np.cumprod([1, *self.shape[:2]])
        lines, along = np.divmod(np.flatnonzero(stored), stored.shape[2])
        slow, middle = (steps[axes[n]] * np.arange(stored.shape[n]) for n in (0, 1))
        firsts = np.add.outer(slow + first_ijk @ steps, middle).ravel()
        numbers = firsts[lines] + along * steps[axes[2]]
        return self.of_numbers(numbers if axes.tolist() == [2, 1, 0] else np.sort(numbers))

    def voxels(self) -> np.ndarray:
        """The whole box, indexed [i, j, k]."""
        box = np.zeros(np.prod(self.shape), bool)
        box[self.numbers()] = True
        return box.reshape(self.shape, order="F")

    def taken(self, chosen: np.ndarray | slice) -> Runs:
        return Runs(self.starts[chosen], self.stops[chosen], self.shape, self.affine)

    def ijk(self, numbers: np.ndarray) -> np.ndarray:
        return np.column_stack(np.unravel_index(numbers, self.shape, order="F"))

    def ras(self, numbers: np.ndarray) -> np.ndarray:
        i, j, k = np.array(np.unravel_index(numbers, self.shape, order="F"), float)
        return np.column_stack([i * a + j * b + k * c + d for a, b, c, d in self.affine[:3]])

    def pieces(self, connectivity: int = 26) -> tuple[np.ndarray, int]:
        """The number of each run's connected piece, and how many pieces there are."""
        farthest = {6: 1, 18: 2, 26: 3}[connectivity]
        moves = [
            (self.shape[0] * (j + self.shape[1] * k), abs(j) + k < farthest)
            for j, k in product((-1, 0, 1), (0, 1))
            if (k, j) > (0, 0) and abs(j) + k <= farthest
        ]
        pieces = np.empty(len(self.starts), np.int64)
        return pieces, number_pieces(self.starts, self.stops, np.array(moves, np.int64), pieces)

    def meetings(self, other: Runs) -> tuple[np.ndarray, np.ndarray]:
        """The indices, here and in `other`, of runs that share a voxel."""
        firsts = other.stops.searchsorted(self.starts, "right")
        counts = other.starts.searchsorted(self.stops) - firsts
        return np.arange(len(counts)).repeat(counts), spread(firsts, counts)

    def mask(self) -> Mask:
        """There must be at least one run."""
        firsts = self.ijk(self.starts)
        low, high = firsts.min(axis=0), firsts.max(axis=0) + 1
        high[0] = (firsts[:, 0] + self.lengths).max()
        starts = np.ravel_multi_index(tuple((firsts - low).T), tuple(high - low), order="F")
        tight = Runs(starts, starts + self.lengths, tuple(high - low), shifted(self.affine, low))
        count = int(self.lengths.sum())
        return Mask(tight.voxels().view(np.uint8), 1, tight.affine, count).moved(np.eye(4))


def spread(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges of those starts and counts, joined."""
    return np.arange(counts.sum()) + (starts - (counts.cumsum() - counts)).repeat(counts)


def members(groups: np.ndarray, count: int) -> list[np.ndarray]:
    """For each group from 0 to `count`, the rising indices at which it stands."""
    ends, order = np.bincount(groups, minlength=count).cumsum(), np.argsort(groups, kind="stable")
    return [order[start:stop] for start, stop in pairwise([0, *ends[:count].tolist()])]
