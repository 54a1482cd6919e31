"""Where the voxels of an image lie."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from operator import sub

import numpy as np

from ..runtime.lazy import once

LATTICE_TOLERANCE_VOXELS = 0.01
"""Headers of one scan differ by rounding; lattices that agree this well are one."""
_WAYS = slice(None), slice(None, None, -1)
_EYE = np.eye(4)[:3]


@dataclass(frozen=True, eq=False)
class Grid:
    shape: tuple[int, ...]
    affine: np.ndarray
    """From (i, j, k, 1) at voxel centres to RAS millimetres."""

    @once
    def axes(self) -> bytes:
        """The 3 x 3 part of `affine`, as a key for what all grids of a lattice share."""
        return self.affine[:3, :3].astype(float, copy=False).tobytes()

    @property
    def _facts(self) -> tuple[np.ndarray, np.ndarray, float]:
        return _axes_facts(self.axes)

    @once
    def _origin(self) -> list[float]:
        return self.affine[:3, 3].tolist()

    @once
    def inverse(self) -> np.ndarray:
        inverse = self._facts[0].copy()
        inverse[:3, 3] = -(inverse[:3, :3] @ self.affine[:3, 3])
        return inverse

    @property
    def spacing_mm(self) -> np.ndarray:
        return self._facts[1].copy()

    @property
    def voxel_mm3(self) -> float:
        return abs(self._facts[2])

    @property
    def is_left_handed(self) -> bool:
        return self._facts[2] < 0

    def bounds(self) -> np.ndarray:
        halves = np.array(self.shape) / 2
        middle = self.affine[:3, :3] @ (halves - 0.5) + self.affine[:3, 3]
        reach = np.abs(self.affine[:3, :3]) @ halves
        return np.array([middle - reach, middle + reach])

    def steps_to(self, other: Grid) -> tuple[int, ...] | None:
        """The index here of `other`'s first voxel, if both run along one lattice the same way."""
        if self.axes != other.axes:
            offsets = self.offsets_of([other])
            return None if offsets is None else tuple(offsets[0].tolist())
        r, a, s = map(sub, other._origin, self._origin)
        x, y, z = [p * r + q * a + t * s for p, q, t in _inverse_rows(self.axes)]
        i, j, k = round(x), round(y), round(z)
        near = max(abs(x - i), abs(y - j), abs(z - k)) <= LATTICE_TOLERANCE_VOXELS
        return (i, j, k) if near else None

    def offset_of(self, other: Grid) -> np.ndarray | None:
        """`steps_to` as an array."""
        steps = self.steps_to(other)
        return None if steps is None else np.array(steps)

    def offsets_of(self, others: Sequence[Grid]) -> np.ndarray | None:
        steps = (self.inverse @ [other.affine for other in others])[:, :3] - _EYE
        offsets, halves = np.rint(steps[..., 3]), np.array([other.shape for other in others]) / 2
        drift = steps[..., :3] * halves[:, None]
        middles = steps[..., 3] - offsets + drift.sum(axis=2) - steps[..., :3].sum(axis=2) / 2
        if (np.abs(middles) + np.abs(drift).sum(axis=2)).max() > LATTICE_TOLERANCE_VOXELS:
            return None
        return offsets.astype(np.int64)


@lru_cache(16)
def _axes_facts(axes: bytes) -> tuple[np.ndarray, np.ndarray, float]:
    """The inverse, the spacing and the determinant, which all masks of a label map share."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.frombuffer(axes).reshape(3, 3)
    i, j, k = matrix[:3, :3].T
    return np.linalg.inv(matrix), np.linalg.norm([i, j, k], axis=1), float(i @ np.cross(j, k))


@lru_cache(16)
def _inverse_rows(axes: bytes) -> list[list[float]]:
    """As plain numbers, with which one point is moved sooner than NumPy can be called."""
    return _axes_facts(axes)[0][:3, :3].tolist()


def shifted(affine: np.ndarray, first_ijk: np.ndarray) -> np.ndarray:
    """The affine of the crop that starts at voxel `first_ijk`."""
    result = affine.copy()
    result[:3, 3] += affine[:3, :3] @ first_ijk
    return result


def shared_box(
    shape: Sequence[int], offset: np.ndarray, other_shape: Sequence[int]
) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """Where an array meets another that starts at `offset` in it, as slices of each."""
    here, there = [], []
    for size, start, other_size in zip(shape, offset.tolist(), other_shape, strict=True):
        low = max(start, 0)
        high = max(low, min(start + other_size, size))
        here.append(slice(low, high))
        there.append(slice(low - start, high - start))
    return tuple(here), tuple(there)


def memory_order(array: np.ndarray) -> tuple[tuple[int, ...], tuple[bool, ...]]:
    """An array's axes from the slowest in memory to the fastest, and which run backwards."""
    return _order_of(array.strides)


@lru_cache(16)
def _order_of(strides: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[bool, ...]]:
    axes = tuple(sorted(range(3), key=lambda axis: -abs(strides[axis])))
    return axes, tuple(strides[axis] < 0 for axis in axes)


def as_stored(array: np.ndarray, axes: Sequence[int], flipped: Sequence[bool]) -> np.ndarray:
    """A view with the axes of `memory_order`, in which NumPy and kernels read quickest."""
    z, y, x = flipped
    return array.transpose(axes)[_WAYS[z], _WAYS[y], _WAYS[x]]


def in_ras_order(array: np.ndarray, affine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A view of `array` whose axes run as nearly as possible right, anterior and superior."""
    order = _ras_order(affine[:3, :3].astype(float).tobytes())
    array, affine = array.transpose(order), affine.take((*order, 3), axis=1)
    for axis in range(3):
        if affine[axis, axis] < 0:
            array, affine = reversed_along(array, affine, axis)
    return array, affine


@lru_cache(16)
def _ras_order(axes: bytes) -> tuple[int, ...]:
    matrix = np.frombuffer(axes).reshape(3, 3)
    directions = (matrix / np.linalg.norm(matrix, axis=0)).round(6).T.tolist()
    # Ties, as on a grid turned by 45 degrees, go by direction and never by storage order.
    lines = [max(d, [-x for x in d]) for d in directions]
    return max(
        permutations(range(3)),
        key=lambda order: (
            round(sum(abs(lines[axis][world]) for world, axis in enumerate(order)), 5),
            [lines[axis] for axis in order],
        ),
    )


def reversed_along(
    array: np.ndarray, affine: np.ndarray, axis: int
) -> tuple[np.ndarray, np.ndarray]:
    """A view of the same voxels in the same places, with that index running the other way."""
    affine = affine.copy()
    affine[:3, 3] += affine[:3, axis] * (array.shape[axis] - 1)
    affine[:3, axis] *= -1
    return np.flip(array, axis), affine
