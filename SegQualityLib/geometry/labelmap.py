"""A volume of labels, and its split into one mask for each."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ..kernels.lattice.voxels import survey_labels
from ..runtime.exceptions import InputError
from .grid import Grid, as_stored, in_ras_order, memory_order
from .mask import Mask
from .shape import as_array


@dataclass(frozen=True, eq=False)
class Labelmap:
    """A 3D array of labels, 0 being background, and its place in the world.

    `affine` is the 4 x 4 matrix from the array's indices, in the array's own axis order, to RAS
    millimetres, as in nibabel. The array is neither copied nor changed.
    """

    array: np.ndarray
    affine: np.ndarray

    def __post_init__(self) -> None:
        array = as_array(self.array, "A label map's array")
        affine = as_array(self.affine, "A label map's affine", float).copy()
        if array.ndim != 3:
            raise InputError(f"A label map needs a 3D array, not one of shape {array.shape}.")
        _check_affine(affine.shape, affine.tobytes())
        object.__setattr__(self, "array", array)
        object.__setattr__(self, "affine", affine)

    @property
    def grid(self) -> Grid:
        return Grid(self.array.shape, self.affine)

    def masks(self) -> dict[int, Mask]:
        """The mask of each non-zero value, in rising order. The array must hold integers."""
        if not self.array.size:
            return {}
        # The survey reads memory in the order in which it lies.
        axes, flipped = memory_order(self.array)
        codes, values = _as_small_codes(as_stored(self.array, axes, flipped))
        readable = np.ascontiguousarray(codes).view()
        readable.flags.writeable = False  # One signature, so one compilation, serves all arrays.
        surveyed = np.zeros((len(values), 7), np.int64)
        survey_labels(readable, surveyed)

        given = as_stored(readable, (0, 1, 2), flipped).transpose([*map(axes.index, range(3))])
        labels, affine = in_ras_order(given, self.affine)
        both = affine[:3, :3].tobytes(), self.affine[:3, :3].tobytes()
        stored_axes, to_ends, backwards = _turning(both, axes, flipped)
        found = surveyed[:, 0].nonzero()[0]
        rows = surveyed.take(found, axis=0)
        ends = rows.take(to_ends, axis=1)
        for axis in backwards:
            ends[..., axis] = labels.shape[axis] - ends[..., axis]
        affines = affine[None].repeat(len(found), axis=0)
        affines[:, :3, 3] += ends[:, 0] @ affine[:3, :3].T
        masks = {}
        for code, value, count, (low, high), own in zip(
            found.tolist(), values[found].tolist(), rows[:, 0].tolist(), ends.tolist(), affines,
            strict=True,
        ):  # fmt: skip
            masks[value] = Mask(labels[tuple(map(slice, low, high))], code, own, count, stored_axes)
        return dict(sorted(masks.items()))


@lru_cache(16)
def _check_affine(shape: tuple[int, ...], numbers: bytes) -> None:
    affine = np.frombuffer(numbers).reshape(shape)
    if shape != (4, 4) or not np.isfinite(affine).all():
        raise InputError("A label map's affine must be a 4 x 4 matrix of finite numbers.")
    if np.linalg.matrix_rank(affine[:3, :3]) < 3 or affine[3].tolist() != [0, 0, 0, 1]:
        raise InputError(
            "The label map's geometry has a zero spacing, parallel axes or a last row other "
            "than 0, 0, 0, 1. Correct its header or affine."
        )


@lru_cache(16)
def _turning(
    matrices: tuple[bytes, bytes], axes: tuple[int, ...], flipped: tuple[bool, ...]
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """How an array of that memory order, with the second 3 x 3 matrix, lies in the first's axes.

    Returns its axes as whole steps along those, the survey's columns that give a box's low and high
    ends along them, and along which of them the survey counted from the far end.
    """
    steps = np.rint(np.linalg.solve(*(np.frombuffer(m).reshape(3, 3) for m in matrices)))
    turned = steps.take(axes, axis=1) * np.where(flipped, -1, 1)
    starts, backwards = 1 + np.abs(turned).argmax(axis=1), turned.sum(axis=1) < 0
    to_ends = starts + 3 * np.array([backwards, ~backwards])
    return steps.astype(int), to_ends, np.flatnonzero(backwards).tolist()


@cache
def _every_code(size: int) -> np.ndarray:
    return np.arange(256**size, dtype=f"u{size}")


def _as_small_codes(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The array as small unsigned codes, with 0 for 0, and the value that each code stands for."""
    if array.dtype == bool:
        return array.view(np.uint8), _every_code(1)
    if array.itemsize <= 2 and array.dtype.isnative:
        codes = _every_code(array.itemsize)
        return array.view(codes.dtype), codes.view(array.dtype)
    least, most = array.min(), array.max()
    if least >= 0 and most < 2**16:
        return _as_small_codes(array.astype(np.min_scalar_type(most)))
    present = np.unique(array[array != 0])
    codes = np.zeros(array.shape, np.min_scalar_type(len(present)))
    for plane, coded in zip(array, codes, strict=True):
        coded[plane != 0] = np.searchsorted(present, plane[plane != 0]) + 1
    return codes, np.insert(present, 0, 0)
