"""A mask as bits, with its Betti numbers, and thinned to lines."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...geometry.grid import as_stored, memory_order
from ...geometry.mask import Mask
from ...geometry.shape import transformed
from ...kernels.topology.betti import pack_and_count
from ...kernels.topology.bits import MARGIN
from ...kernels.topology.skeleton import link, locate
from ...kernels.topology.thinning import CAREFUL, PLANAR, USUAL, thin
from ..voxelised import first_voxel


class Bits:
    """A mask's voxels as bits. `across` is a 2D mask's third axis."""

    def __init__(self, mask: Mask, across: int | None = None) -> None:
        self.mask, self._across = mask, across
        # Thinning depends on the order of the axes, so it takes that of RAS, with a slice's first.
        slow, middle, fast = order = sorted(range(3), key=lambda axis: axis != across)
        shape = mask.labels.shape
        sizes = [size + 2 for size in shape]
        row = sizes[fast] = sizes[fast] + -sizes[fast] % 8
        plane = row * sizes[middle]
        steps = [(plane, row, 1)[order.index(axis)] for axis in range(3)]
        self._box, self._strides = (*steps, *sizes), (plane, row)
        self._words = np.zeros((plane * sizes[slow] + 3 * MARGIN) // 64 + 1, np.int64)
        axes, flipped = memory_order(mask.labels)
        first, moves = MARGIN, []
        for axis, back in zip(axes, flipped, strict=True):
            first += steps[axis] * (shape[axis] if back else 1)
            moves.append(-steps[axis] if back else steps[axis])
        voxels = np.equal(as_stored(mask.labels, axes, flipped), mask.code, order="C").view(
            np.uint8
        )
        self.betti = pack_and_count(voxels, first, tuple(moves), plane, row, self._words)
        """How many components, loops and cavities it has."""

    def thinned(self, other: Bits | None = None, careful: bool = True) -> Skeleton:
        """The centreline, which keeps every component and end; or else scikit-image's skeleton.

        The two are the same in 2D. `other` lies on the same lattice.
        """
        rule = PLANAR if self._across is not None else CAREFUL if careful else USUAL
        octets, voxels = thin(self._words, self.mask.count, *self._strides, rule)
        count, affine = len(voxels), np.array(self.mask.affine, float, order="C")
        ijk, held = np.empty((count, 3), np.int64), np.empty(count, bool)
        offset = tuple(first_voxel(self.mask, other.mask).tolist()) if other else (0, 0, 0)
        against = (other._words, other._box) if other else (self._words, (0,) * 6)
        locate(voxels, self._box, *against, offset, ijk, held)
        links, lengths_mm = np.empty((13 * count, 2), np.int64), np.zeros(count)
        found = link(octets, voxels, *self._strides, ijk, affine, links, lengths_mm)
        return Skeleton(self.mask, ijk, links[:found].T, lengths_mm, held)


class Skeleton(NamedTuple):
    mask: Mask
    ijk: np.ndarray
    """Its voxels, as (n, 3) indices in the mask."""
    links: np.ndarray
    """(2, m) places in `ijk` of the voxels that follow each other along a line."""
    lengths_mm: np.ndarray
    """What each voxel stands for: half of each of its links."""
    held: np.ndarray
    """Which of its voxels the other side has."""

    def polylines_ras(self) -> list[np.ndarray]:
        """(n, 3) points for each line from an end or a fork to the next, each ring and each dot."""
        neighbours: list[list[int]] = [[] for _ in self.ijk]
        for tail, head in self.links.T.tolist():
            neighbours[tail].append(head)
            neighbours[head].append(tail)
        through = [len(own) == 2 for own in neighbours]
        lines = [[voxel] for voxel, own in enumerate(neighbours) if not own]
        for start in sorted(range(len(through)), key=through.__getitem__):
            while neighbours[start]:
                line = [start]
                while neighbours[line[-1]] and (len(line) == 1 or through[line[-1]]):
                    line.append(neighbours[line[-1]].pop())
                    neighbours[line[-1]].remove(line[-2])
                lines.append(line)
        points_ras = transformed(self.ijk, self.mask.affine)
        return [points_ras[line] for line in lines]
