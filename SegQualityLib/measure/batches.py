"""Which pairs are small enough to be measured together."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from ..geometry.mask import Mask
from ..geometry.segmentation import Pair

_TRIANGLES_IN_BATCH = 150_000
_VOXELS_FOR_TRIANGLE = 64
"""So many voxels of a box count as a triangle, which bounds the memory of a batch."""


def batches_of(
    order: Iterable[int], pairs: Sequence[Pair], costs: Sequence[float]
) -> list[list[int]]:
    """Small pairs of whole masks share a batch, since threads queue for the GIL after each call."""
    batches: list[list[int]] = []
    room = 0.0
    for index in order:
        pair, size = pairs[index], math.inf
        if pair.limit is None and is_counted(pair):
            voxels = sum(shape.labels.size for shape in pair.shapes if isinstance(shape, Mask))
            size = max(costs[index], voxels / _VOXELS_FOR_TRIANGLE)
        if size > room:
            batches.append([])
            room = _TRIANGLES_IN_BATCH
        batches[-1].append(index)
        room -= size
    return batches


def is_counted(pair: Pair) -> bool:
    """Whether `cost_of` knows the size of both sides."""
    return all(shape is None or isinstance(shape, Mask) for shape in pair.shapes)


def cost_of(pair: Pair) -> float:
    """Roughly how many triangles there are to measure."""
    return 1.0 + sum(
        10 * shape.count ** (2 / 3)
        if isinstance(shape, Mask)
        else len(getattr(shape, "triangles", ""))
        for shape in pair.shapes
    )
