"""One segment's voxels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..kernels import cells
from ..kernels.lattice import blocks
from ..kernels.lattice.voxels import count_shared, fill_cases, voxels_of
from ..runtime.lazy import once
from ..runtime.threads import Workers
from .grid import (
    LATTICE_TOLERANCE_VOXELS,
    Grid,
    in_ras_order,
    memory_order,
    shared_box,
    shifted,
)
from .shape import Shape
from .solid import Solid
from .surface import Surface

MARGIN = 3
"""Voxels round a mask's cells: one closes its surface, and two give its cells their neighbours."""
_MOST_VOXELS = 2**29
"""A mask is not taken to a finer lattice on which its box would be larger."""


@dataclass(frozen=True, eq=False)
class Mask(Shape):
    """The voxels of `labels` that equal `code`. `Labelmap.masks` and `mask_of` make these.

    `labels` is a view, indexed [i, j, k], cropped tight and in the axis order nearest to RAS: the
    triangles of a cell depend on that order, so it must not depend on how a file was stored.
    """

    labels: np.ndarray
    code: int
    affine: np.ndarray
    count: int
    stored_axes: np.ndarray = field(default_factory=lambda: np.eye(3, dtype=int))
    """Its columns are the steps in `labels` along the array's axes as it was stored."""

    @once
    def grid(self) -> Grid:
        return Grid(self.labels.shape, self.affine)

    @property
    def padded_grid(self) -> Grid:
        """Its grid with one more voxel all round."""
        shape = tuple(size + 2 for size in self.labels.shape)
        return Grid(shape, shifted(self.affine, np.full(3, -1)))

    @property
    def volume_mm3(self) -> float:
        return self.count * self.grid.voxel_mm3

    @property
    def fastest_axes(self) -> list[int]:
        """The axes in the order in which they vary in memory."""
        return np.argsort(np.abs(self.labels.strides), kind="stable").tolist()

    def transposed(self, axes: list[int]) -> Mask:
        """The same voxels with other axes, for work that is quicker so; it is not for meshing."""
        return Mask(self.labels.transpose(axes), self.code, self.affine[:, [*axes, 3]], self.count)

    def voxels(self) -> np.ndarray:
        return self.labels == self.code

    def in_box(self, first_ijk: np.ndarray, shape: Sequence[int]) -> np.ndarray:
        """The voxels as booleans in a box that starts at `first_ijk` and may reach outside."""
        box = np.zeros(shape, bool, order="F")
        here, there = shared_box(self.labels.shape, first_ijk, shape)
        np.equal(self.labels[here], self.code, out=box[there])
        return box

    def bounds(self) -> np.ndarray:
        return self.grid.bounds()

    def moved(self, matrix: np.ndarray) -> Mask:
        labels, affine = in_ras_order(self.labels, matrix @ self.affine)
        turn = np.rint(np.linalg.solve(affine, matrix @ self.affine)[:3, :3]).astype(int)
        return replace(self, labels=labels, affine=affine, stored_axes=turn @ self.stored_axes)

    def on_lattice_of(self, other: Mask) -> Mask | None:
        """The very same solid in the other's voxels; None if they cannot hold it exactly."""
        steps = other.grid.inverse @ self.affine
        scales, sizes = steps.diagonal()[:3], np.array(self.labels.shape)
        slack = LATTICE_TOLERANCE_VOXELS * min(1.0, scales.min())
        tilt = np.abs(steps[:3, :3] - np.diag(scales)) @ sizes
        if tilt.max() > slack or np.prod(scales * sizes) > _MOST_VOXELS:
            return None
        voxels, first, layers = self.voxels(), np.empty(3, int), []
        for axis in range(3):
            faces = steps[axis, 3] + scales[axis] * (np.arange(sizes[axis] + 1) - 0.5) + 0.5
            astray = np.flatnonzero(np.abs(faces - np.rint(faces)) > slack)
            if np.isin(astray, (0, sizes[axis])).any():
                return None
            if not np.array_equal(voxels.take(astray, axis), voxels.take(astray - 1, axis)):
                return None
            first[axis] = round(faces[0])
            layers.append(faces.searchsorted(np.arange(first[axis], round(faces[-1])) + 0.5) - 1)
        for axis, chosen in enumerate(layers):
            voxels = voxels.take(chosen, axis)
        affine, count = shifted(other.affine, first), int(np.count_nonzero(voxels))
        return Mask(voxels.view(np.uint8), 1, affine, count, other.stored_axes)

    def cells(self) -> Cells:
        first, (i, j, k) = np.full(3, -MARGIN), (n + 2 * MARGIN for n in self.labels.shape)
        padded = self.in_box(first, (i + -i % cells.WORD, j, k))
        return Cells(cells.classify(padded.T), shifted(self.affine, first))

    def stored_cells(self) -> blocks.Keys:
        """The cases of `cells()`, in the order of the voxels in memory, which is quicker."""
        return stored_cells([self])

    def surface(self) -> Surface:
        """The discrete flying-edges surface, midway between voxel centres."""
        return self.cells().mesh(cells.FLYING_EDGES)[0]

    def solid(self) -> Solid:
        """The closed surface along the voxels' faces."""
        faces = self.cells().mesh(cells.VOXEL_FACES)[0]
        return Solid(
            faces.vertices, faces.triangles, self.volume_mm3, faces.area_mm2, self.bounds()
        )

    def contains(self, points_ras: np.ndarray, workers: Workers) -> np.ndarray:
        return self.cells().contains(points_ras)


class OnLattice(NamedTuple):
    """Two masks on one lattice."""

    first: Mask
    second: Mask
    offset: tuple[int, ...]
    """Where the second's first voxel lies in the first."""


def on_lattice(first: Shape | None, second: Shape | None) -> OnLattice | None:
    if isinstance(first, Mask) and isinstance(second, Mask):
        offset = first.grid.steps_to(second.grid)
        return OnLattice(first, second, offset) if offset else None
    return None


@dataclass(frozen=True, eq=False)
class Cells:
    """The cubes between eight voxel centres, each with one bit for each corner that is inside."""

    cases: np.ndarray
    """Indexed [k, j, i]."""
    affine: np.ndarray
    """Of each cell's lowest corner."""

    @once
    def grid(self) -> Grid:
        return Grid(self.cases.shape[::-1], self.affine)

    def cases_on(self, other: Cells) -> np.ndarray | None:
        """These cases in `other`'s box; None if that lies on another lattice."""
        offset = self.grid.offset_of(other.grid)
        if offset is None:
            return None
        here, there = shared_box(self.cases.shape, offset[::-1], other.cases.shape)
        cases = np.zeros_like(other.cases)
        cases[there] = self.cases[here]
        return cases

    def mesh(self, table: cells.Table) -> tuple[Surface, np.ndarray]:
        """The triangles that `table` gives, facing outwards, and the flat index of their cells."""
        vertices, triangles, owners = cells.triangulate(self.cases, table, self.affine)
        if self.grid.is_left_handed:
            triangles = np.ascontiguousarray(triangles[:, ::-1])
        edge_mm = float(self.grid.spacing_mm.min())
        return Surface.of_voxels(vertices, triangles, edge_mm), owners

    def contains(self, points_ras: np.ndarray) -> np.ndarray:
        inside = np.empty(len(points_ras), bool)
        points = np.require(points_ras, float, ["C", "A", "W"])
        to_cells = self.grid.inverse
        cells.contains(self.cases, *cells.FLYING_EDGES[:3], to_cells, points, inside)
        return inside


def _voxels(masks: Sequence[Mask]) -> np.ndarray:
    return voxels_of([(mask.labels, mask.code, memory_order(mask.labels)[0]) for mask in masks])


def stored_cells(masks: Sequence[Mask]) -> blocks.Keys:
    """Each mask's `stored_cells`, in one array."""
    more = 2 * MARGIN - 1
    boxes = [([n + more for n in m.labels.shape], *memory_order(m.labels)) for m in masks]
    keys = blocks.empty_keys(boxes)
    fill_cases(_voxels(masks), keys.boxes, MARGIN, keys.array, keys.array.view(np.int64))
    return keys


def shared_counts(pairs: Sequence[OnLattice]) -> list[int]:
    """How many voxels the masks of each pair share."""
    masks, counts = [mask for pair in pairs for mask in pair[:2]], np.empty(len(pairs), np.int64)
    count_shared(_voxels(masks), np.array([pair.offset for pair in pairs], np.int64), counts)
    return counts.tolist()


def tight_box(voxels: np.ndarray) -> tuple[slice, ...] | None:
    """The least box that holds all true voxels; None if there are none."""
    plane = np.asarray(voxels.any(axis=2))
    found = [np.flatnonzero(line) for line in (plane.any(1), plane.any(0), voxels.any((0, 1)))]
    return tuple(slice(line[0], line[-1] + 1) for line in found) if len(found[0]) else None


def mask_of(voxels: np.ndarray, affine: np.ndarray) -> Mask | None:
    """The mask of a boolean array indexed [i, j, k]; None if it is empty."""
    box = tight_box(voxels)
    if box is None:
        return None
    crop, affine = voxels[box], shifted(affine, np.array([span.start for span in box]))
    return Mask(crop.view(np.uint8), 1, affine, int(np.count_nonzero(crop))).moved(np.eye(4))


def joint_box(
    masks: Sequence[Mask], margin: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Where each mask starts in the box that holds them all, and that box's shape and affine.

    None if they do not lie on one lattice.
    """
    offsets = masks[0].grid.offsets_of([mask.grid for mask in masks])
    if offsets is None:
        return None
    first = offsets.min(axis=0) - margin
    firsts = offsets - first
    shape = (firsts + [mask.labels.shape for mask in masks]).max(axis=0) + margin
    return firsts, shape, shifted(masks[0].affine, first)


def on_one_array(
    masks: Sequence[Mask], margin: int = 0
) -> tuple[list[np.ndarray], np.ndarray] | None:
    """Each mask as booleans in their `joint_box`, and its affine; None if there is none."""
    box = joint_box(masks, margin)
    if box is None:
        return None
    firsts, shape, affine = box
    return [
        mask.in_box(-first, shape.tolist()) for mask, first in zip(masks, firsts, strict=True)
    ], affine


def painted(shapes: Sequence[Shape | None]) -> tuple[Mask, np.ndarray] | None:
    """The union of some shapes, and for each voxel of its box the shape's number, from 1.

    None unless they are disjoint masks on one lattice.
    """
    masks = [shape for shape in shapes if isinstance(shape, Mask)]
    box = joint_box(masks) if masks and len(masks) == len(shapes) else None
    if box is None:
        return None
    (firsts, shape, affine), axes = box, masks[0].fastest_axes
    numbers = np.zeros(shape[axes], np.min_scalar_type(len(masks)), "F").transpose(np.argsort(axes))
    for number, (mask, (i, j, k)) in enumerate(zip(masks, firsts.tolist(), strict=True), 1):
        width, height, depth = mask.labels.shape
        numbers[i : i + width, j : j + height, k : k + depth][mask.voxels()] = number
    count = int(np.count_nonzero(numbers))
    if count < sum(mask.count for mask in masks):
        return None
    return Mask((numbers != 0).view(np.uint8), 1, affine, count, masks[0].stored_axes), numbers
