"""Where masks have been edited, so that only that neighbourhood need be measured again."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..kernels.balls import box_round_balls, mark_inside
from .grid import Grid, shared_box, shifted
from .mask import Mask, mask_of, on_one_array, tight_box
from .shape import Shape

Value = TypeVar("Value")

_LARGEST_SHARE = 0.3
"""Of the masks' boxes. A window that holds more saves nothing."""


@dataclass(frozen=True, eq=False)
class Window:
    """A box on a lattice.

    Its faces lie a quarter of a voxel off the centres, where no vertex or centroid of a mask's
    surface does, so rounding never decides what it holds.
    """

    lattice: Grid
    ends: np.ndarray
    """The lowest and the highest corner, as indices."""

    @property
    def cell_mm(self) -> float:
        """No triangle of a mask's surface is longer."""
        i, j, k = self.lattice.affine[:3, :3].T
        return float(np.linalg.norm([i + j + k, i + j - k, i - j + k, i - j - k], axis=1).max())

    def grown(self, margin_mm: float) -> Window:
        return self._over(self.ends + np.outer([-margin_mm, margin_mm], self._voxels_per_mm))

    def holds(self, points_ras: np.ndarray) -> np.ndarray:
        inside = np.empty(len(points_ras), bool)
        mark_inside(self.lattice.inverse, self.ends, points_ras, inside)
        return inside

    def reached_from(self, points_ras: np.ndarray, radii_mm: np.ndarray, extra_mm: float) -> Window:
        """This window, grown to hold every point that lies within its radius of it."""
        ends, inverse = self.ends.copy(), self.lattice.inverse
        box_round_balls(
            inverse, self.ends, self._voxels_per_mm, points_ras, radii_mm, extra_mm, ends
        )
        return self._over(ends)

    def joined(self, other: Window) -> Window:
        return self._over(np.vstack([self.ends, other.ends]))

    def moved_over(self, points_ras: np.ndarray) -> Window:
        """The least window on this lattice that holds the points."""
        inverse = self.lattice.inverse
        return self._over(points_ras @ inverse[:3, :3].T + inverse[:3, 3])

    def crop(self, mask: Mask) -> Mask | None:
        """A mask with the same surface inside the window, closed somewhere outside it."""
        offset = mask.grid.offset_of(self.lattice)
        assert offset is not None
        first, last = np.floor(self.ends).astype(int) + offset
        here, _ = shared_box(mask.labels.shape, first, (last - first + 2).tolist())
        affine = shifted(mask.affine, np.array([span.start for span in here]))
        return mask_of(mask.labels[here] == mask.code, affine)

    def measured(
        self,
        masks: Sequence[Mask],
        margin_mm: float,
        measure: Callable[[list[Mask]], tuple[Value, float]],
    ) -> Value | None:
        """`measure` of the masks cropped round the window; None if the crops would be large.

        `measure` also gives its longest distance from within the window. If that exceeds the margin
        of the crops, it may have ended on a cut or missed what was cut away, and they are widened.
        """
        limit = _LARGEST_SHARE * max(mask.labels.size for mask in masks)
        while math.prod(np.ptp((wider := self.grown(margin_mm)).ends, axis=0)) < limit:
            crops = [crop for mask in masks if (crop := wider.crop(mask))]
            value, longest_mm = measure(crops) if len(crops) == len(masks) else (None, math.inf)
            if longest_mm < margin_mm:
                return value
            margin_mm = 2 * margin_mm + self.cell_mm
        return None

    @property
    def _voxels_per_mm(self) -> np.ndarray:
        return np.linalg.norm(self.lattice.inverse[:3, :3], axis=1)

    def _over(self, indices: np.ndarray) -> Window:
        low, high = np.floor(indices.min(axis=0) + 0.25), np.ceil(indices.max(axis=0) - 0.25)
        return Window(self.lattice, np.array([low - 0.25, high + 0.25]))


@dataclass(frozen=True, eq=False)
class Edit:
    """A change to a pair of masks on one lattice."""

    before: list[Mask]
    after: list[Mask]
    changed: list[bool]
    window: Window
    """Holds every cell whose triangles have changed."""


def edit_between(before: Sequence[Shape | None], after: Sequence[Shape | None]) -> Edit | None:
    """None unless all are masks on exactly one lattice, of which some voxels have changed."""
    old, new = ([shape for shape in side if isinstance(shape, Mask)] for side in (before, after))
    if len(old + new) < 4 or not all(_on_one_lattice(new[0], mask) for mask in old + new[1:]):
        return None
    lattice = replace(new[0].grid, shape=(1, 1, 1))
    boxes = [_changed_box(*masks, lattice) for masks in zip(old, new, strict=True)]
    if not (found := [box for box in boxes if box is not None]):
        return None
    ends = np.array([np.min(found, axis=(0, 1)) - 1.25, np.max(found, axis=(0, 1)) + 1.25])
    return Edit(old, new, [box is not None for box in boxes], Window(lattice, ends))


def _on_one_lattice(first: Mask, second: Mask) -> bool:
    """To rounding: a transform that moves a mask by a thousandth of a voxel is no edit."""
    offset = first.grid.offset_of(second.grid)
    rounding = 1e-9 * first.grid.spacing_mm.min()
    return (
        offset is not None and abs(shifted(first.affine, offset) - second.affine).max() < rounding
    )


def _changed_box(old: Mask, new: Mask, lattice: Grid) -> np.ndarray | None:
    """The first and the last index of the voxels that differ."""
    if old.labels is new.labels and old.code == new.code and (old.affine == new.affine).all():
        return None
    together = on_one_array([old, new])
    assert together is not None
    (were, are), affine = together
    box = tight_box(were != are)
    if box is None:
        return None
    ends = np.array([(span.start, span.stop - 1) for span in box]).T
    return ends + lattice.offset_of(Grid((1, 1, 1), affine))
