"""Two shapes as voxels of one lattice, for the measures that are defined on voxels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..columns import Column, Row
from ..geometry.derived_limits import covering_grid
from ..geometry.grid import shifted
from ..geometry.limit import Limit
from ..geometry.mask import Mask, mask_of
from ..geometry.mesh.raygrid import RayGrid
from ..geometry.shape import Shape
from ..geometry.solid import Solid
from ..runtime.threads import Workers
from .volumes import _NOTHING as NOTHING

if TYPE_CHECKING:
    from .pair import SegmentPair

_MOST_VOXELS = 2**27
"""In the box of a mesh, on a lattice that is chosen for it."""
_CUBES_ACROSS = 100
"""The root of a mesh's area holds at least this many edges of such a lattice."""
_WORTH_THREADS = 50_000
SHARED = "shared"
NUDGE_VOXELS = 1e-3
"""A centre on a lower face is inside, and one on an upper face outside, whatever the rounding."""


@dataclass(frozen=True, eq=False)
class Voxelised:
    masks: Sequence[Mask | None]
    """The reference's and the candidate's voxels whose centres lie inside the limit."""
    lattice: str
    """For the user: whose lattice it is, and the size of its voxels."""
    across: int | None = None
    """In 2D, the axis across the slice."""
    whole: bool = False
    """Whether the masks are the two 3D shapes themselves, which no limit cuts."""

    @property
    def voxel_size(self) -> float:
        """A voxel's volume, or for a section a pixel's area; slices may differ in it."""
        return next((mask.grid.voxel_mm3 for mask in self.masks if mask), 0.0)

    def sharing(self, workers: Workers) -> Workers:
        """Those workers, unless there are too few voxels to gain by another thread."""
        return workers.only_if(sum(mask.count for mask in self.masks if mask) > _WORTH_THREADS)

    @property
    def shared(self) -> bool:
        """Whether the masks are the inputs' own voxels."""
        return self.lattice.startswith(SHARED)


def voxelised(pair: SegmentPair) -> Voxelised | None:
    """On the reference's lattice, or on cubes if it has none; None if a side has no volume."""
    first = pair.shapes[0] or pair.shapes[1]
    if first is None or any(not isinstance(s, Mask) and not s.solid() for s in pair.shapes if s):
        return None
    if isinstance(first, Mask):
        affine, axes = first.affine, pair.axes(first)
        own = [s is None or _lies_on(s, first) for s in pair.shapes]
        owner = SHARED if all(own) else "reference"
    else:
        affine, axes = _cubes_for(first.solid() or NOTHING), np.ones(3, bool)
        own, owner = [False, False], "RAS"

    def voxels_of(side: int) -> Mask | None:
        shape = pair.shapes[side]
        if shape and not own[side]:
            shape = filled(shape.solid() or NOTHING, affine, pair.workers)
        return inside_limit(shape, pair.limit) if isinstance(shape, Mask) else None

    masks = [voxels_of(side) for side in (0, 1)]
    lattice = lattice_name(owner, np.linalg.norm(affine[:3, :3], axis=0)[axes])
    across = None if axes.all() else int(axes.argmin())
    return Voxelised(masks, lattice, across, all(own) and across is None and not pair.limit)


def lattice_name(owner: str, spacing_mm: np.ndarray) -> str:
    return f"{owner}, {' x '.join(f'{edge:.4g}' for edge in spacing_mm)} mm"


def lattice_column(family: str) -> Column:
    meaning = (
        f"The voxels of the family {family}: shared by both inputs, those of the "
        "reference, or chosen along RAS or in the plane."
    )
    title = f"{family.capitalize()} lattice"
    return Column(f"{family}_lattice", title, meaning, kind=str, aggregate="pooled")


def lattices_of(slices: Sequence[Row], column: Column) -> Row:
    """A segment's value of that column, from those of its slices that both sides have."""
    rows = [row for row in slices if row["status"] == "ok"] or slices
    return {column.name: "; ".join(dict.fromkeys(row[column.name] for row in rows))}


def lattice_sentences(rows: Sequence[Row]) -> list[str]:
    """For the methods paragraph, if any of these rows needed a lattice that is not shared."""
    cells = (cell for row in rows for name, cell in row.items() if name.endswith("_lattice"))
    if all(name.startswith(SHARED) for cell in cells if cell for name in cell.split("; ")):
        return []
    return [
        "For skeletons and boundary bands, segmentations on no common grid were sampled at the "
        "centres of the reference's grid, or of a regular one where it had none."
    ]


def inside_limit(mask: Mask, limit: Limit | None) -> Mask | None:
    """The voxels whose centres lie inside."""
    return mask if limit is None else mask_of(mask.voxels() & limit.on_grid(mask.grid), mask.affine)


def seen_from(own: Mask, other: Mask | None) -> np.ndarray:
    """The other mask of the same lattice, as booleans in this one's box."""
    if other is None:
        return np.zeros(own.labels.shape, bool)
    return other.in_box(first_voxel(own, other), own.labels.shape)


def first_voxel(own: Mask, other: Mask) -> np.ndarray:
    """The index in `other` of the first voxel of `own`, on the same lattice."""
    return np.rint(other.grid.inverse[:3] @ own.affine[:, 3]).astype(np.int64)


def _lies_on(shape: Shape, mask: Mask) -> bool:
    return shape is mask or (
        isinstance(shape, Mask) and mask.grid.offset_of(shape.grid) is not None
    )


def _cubes_for(solid: Solid) -> np.ndarray:
    """Cubes along RAS, with a corner at its origin, whose edge in mm is a power of two.

    A tube has at least eight across it, since its volume over its area is half its radius.
    """
    thinness_mm = solid.volume_mm3 / solid.area_mm2 / 2
    wanted = min(1.0, thinness_mm, math.sqrt(solid.area_mm2) / _CUBES_ACROSS)
    sizes = np.ptp(solid.bounds, axis=0)
    least = max((sizes.prod() / _MOST_VOXELS) ** (1 / 3), sizes.max() / 2**12)
    edge = 2.0 ** max(math.floor(math.log2(max(wanted, least))), math.ceil(math.log2(least)))
    return shifted(np.diag([edge, edge, edge, 1.0]), np.full(3, 0.5))


def filled(solid: Solid, affine: np.ndarray, workers: Workers) -> Mask | None:
    """The voxels whose centres lie in the solid, by one ray along each row of them."""
    grid = covering_grid(affine, solid.bounds)
    width, height, depth = grid.shape
    frame = np.linalg.inv(shifted(grid.affine, np.full(3, NUDGE_VOXELS - 1)))[[1, 2, 0, 3]]
    frame[2] /= width + 2
    rays = RayGrid(frame, height + 2, depth + 2).sweep([solid, NOTHING], workers, True).intervals
    lines = (rays[:, 0] - 1 + height * (rays[:, 1] - 1)) * width
    ends = lines[:, None] + np.ceil(rays[:, 2:4] * (width + 2)) - 1
    return mask_of(
        filled_between(ends, width * height * depth).reshape(grid.shape, order="F"), grid.affine
    )


def filled_between(ends: np.ndarray, size: int) -> np.ndarray:
    """Booleans that turn true, and false again, at each of these indices in rising order."""
    lengths = np.diff(np.sort(ends, axis=None).astype(np.int64), prepend=0, append=size)
    return (np.arange(len(lengths)) % 2 == 1).repeat(lengths)
