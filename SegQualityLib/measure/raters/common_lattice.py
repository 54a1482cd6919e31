"""One lattice for shapes of any kind, on which their votes can be counted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.contours import Contours
from ...geometry.grid import Grid, in_ras_order, shifted
from ...geometry.limit import MaskLimit
from ...geometry.mask import Mask, mask_of
from ...geometry.segmentation import Segmentation
from ...geometry.shape import Shape, box_corners, transformed
from ...runtime.exceptions import InputError
from ...runtime.lazy import once
from ...runtime.threads import Workers
from ..voxelised import filled

_VOXELS_ACROSS = 100
"""Without a label map, the smallest segment's box holds about a cube of this many voxels."""
_PIXELS_ACROSS = 1000
_MOST_SAMPLED = 2**26
"""In all the segments' boxes together."""
_MOST_VOXELS = 2**31


@dataclass(frozen=True, eq=False)
class CommonLattice:
    grid: Grid
    """It holds all the shapes, and has the axis order of the label map that it comes from."""
    exact: bool
    """Whether every shape is a mask on it."""
    planar: bool

    @property
    def error_mm(self) -> float:
        """The most by which sampling moves a boundary: half a voxel's diagonal."""
        sizes = self.grid.spacing_mm[: 2 if self.planar else 3]
        return 0.0 if self.exact else math.hypot(*sizes) / 2

    def sampled(self, shape: Shape, workers: Workers) -> Mask | None:
        """The voxels whose centres lie in the shape."""
        lattice = self._ordered
        if isinstance(shape, Mask) and lattice.offset_of(shape.grid) is not None:
            return shape
        if isinstance(shape, Mask):
            mask: Mask | None = shape
        elif solid := shape.solid():
            mask = filled(solid, lattice.affine, workers)
        else:
            raise InputError("it is too open to enclose anything. Close the mesh.")
        if mask is None:
            return None
        low, high = _span(lattice, mask)
        low, high = np.maximum(low, 0), np.minimum(high, lattice.shape)
        if (high <= low).any():
            return None
        box = Grid(tuple((high - low).tolist()), shifted(lattice.affine, low))
        return mask_of(MaskLimit(mask).on_grid(box), box.affine)

    def as_stored(self, mask: Mask | None) -> Mask | None:
        """The mask, as if it had been read from a file with this grid."""
        if mask is None:
            return None
        axes = np.rint(self._ordered.inverse @ self.grid.affine)[:3, :3].astype(int)
        first = np.rint(transformed(mask.affine[None, :3, 3], self._ordered.inverse)[0])
        return replace(mask, affine=shifted(self._ordered.affine, first), stored_axes=axes)

    @once
    def _ordered(self) -> Grid:
        return _in_ras_order(self.grid)


def common_lattice(inputs: Sequence[Segmentation], planar: bool) -> CommonLattice:
    """That of the finest label map; without one, a lattice that is fine enough for the shapes.

    It depends on where the shapes lie, and not on the order of the inputs or of their axes.
    """
    shapes = [s.shape for each in inputs for s in each.segments if s.shape]
    masks = [shape for shape in shapes if isinstance(shape, Mask)]
    fields = {_key(g): g for each in inputs if (g := each.grid) and 0 not in g.shape}
    ordered = {grid: _in_ras_order(grid) for grid in fields.values()}
    if masks:  # A mask's axes are in that order already.
        finest = min((mask.grid for mask in masks), key=_fineness)
        ordered = {g: o for g, o in ordered.items() if finest.offset_of(o) is not None}
        ordered = ordered or {finest: finest}
    if ordered:
        grid = min(ordered, key=lambda g: _fineness(ordered[g], -math.prod(g.shape)))
    else:
        grid = Grid((1, 1, 1), _fine_affine(inputs, planar))
    exact = not shapes
    if masks and len(masks) == len(shapes):
        firsts = ordered[grid].offsets_of([mask.grid for mask in masks])
        exact, sizes = firsts is not None, [mask.labels.shape for mask in masks]
        if (
            firsts is not None
            and firsts.min() >= 0
            and (firsts + sizes <= ordered[grid].shape).all()
        ):
            return CommonLattice(grid, True, planar)
    return CommonLattice(_holding(grid, shapes, planar, bool(ordered)), exact, planar)


def _in_ras_order(grid: Grid) -> Grid:
    array, affine = in_ras_order(np.broadcast_to(0, grid.shape), grid.affine)
    return Grid(array.shape, affine)


def _key(grid: Grid) -> tuple[object, ...]:
    return grid.shape, grid.affine.tobytes()


def _fineness(grid: Grid, preference: int = 0) -> tuple[float, int, list[float]]:
    """Equally fine grids go by the preference, their axes, and then where their voxels lie."""
    return float(f"{grid.voxel_mm3:.4g}"), preference, grid.affine.T.round(5).ravel().tolist()


def _span(grid: Grid, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """The first voxel whose centre the shape may hold, and the one after the last."""
    if isinstance(shape, Mask):
        box = box_corners(np.full(3, -0.5), np.array(shape.labels.shape) - 0.5)
        corners = transformed(box, grid.inverse @ shape.affine)
    else:
        corners = transformed(box_corners(*shape.bounds()), grid.inverse)
    low, high = corners.min(axis=0) - 1e-3, corners.max(axis=0)
    return np.ceil(low).astype(int), np.floor(high).astype(int) + 1


def _holding(grid: Grid, shapes: Sequence[Shape], planar: bool, keep_field: bool) -> Grid:
    """The grid, grown until it holds the shapes."""
    ends = [end for shape in shapes for end in _span(grid, shape)]
    if keep_field or not ends:
        ends += [np.zeros(3, int), np.array(grid.shape)]
    else:
        ends += [np.min(ends, axis=0) - 1, np.max(ends, axis=0) + 1]
    low, high = np.min(ends, axis=0), np.max(ends, axis=0)
    if planar:
        low[2], high[2] = 0, 1
    sizes = tuple((high - low).tolist())
    if sizes == grid.shape:
        return grid
    if math.prod(sizes) > _MOST_VOXELS:
        raise InputError(
            f"The raters' segments spread over {' x '.join(map(str, sizes))} voxels, which is too "
            "many for a consensus. Check that they lie in one space, or choose fewer segments."
        )
    return Grid(sizes, shifted(grid.affine, low))


def _fine_affine(inputs: Sequence[Segmentation], planar: bool) -> np.ndarray:
    """Cubic voxels along R, A and S; for contours, square pixels on their own planes."""
    bounds: dict[str, list[np.ndarray]] = {}
    stacks = []
    for segment in (segment for each in inputs for segment in each.segments):
        if segment.shape:
            bounds.setdefault(segment.name, []).extend(segment.shape.bounds())
            stacks += [segment.shape] if isinstance(segment.shape, Contours) else []
    if not bounds:
        return np.eye(4)
    sides = np.array([np.ptp(corners, axis=0) for corners in bounds.values()])
    room_mm3 = sides.prod(axis=1).sum() / _MOST_SAMPLED
    if planar:
        step = _round_size(sides[:, :2].max() / _PIXELS_ACROSS)
        return shifted(np.diag([-step, -step, 1.0, 1.0]), np.array([0.5, 0.5, 0]))
    thickened = np.maximum(sides, sides.max(axis=1, keepdims=True) / _VOXELS_ACROSS)
    wanted = thickened.prod(axis=1).min() ** (1 / 3) / _VOXELS_ACROSS
    slabs = [(p.high - p.low, p.height, n) for n, s in enumerate(stacks) for p in s.planes]
    if not slabs or not max(slabs)[0]:
        step = _round_size(max(wanted, room_mm3 ** (1 / 3)))
        return shifted(np.diag([step, step, step, 1.0]), np.full(3, 0.5))
    thickness, height, owner = sorted(slabs)[len(slabs) // 2]
    step = _round_size(max(wanted, math.sqrt(room_mm3 / thickness)))
    in_frame = np.diag([step, step, thickness, 1.0])
    in_frame[:3, 3] = step / 2, step / 2, height
    return stacks[owner].frame @ in_frame


def _round_size(least: float) -> float:
    """The next number of the series 1, 2, 2.5, 5, 10."""
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * factor for factor in (1, 2, 2.5, 5, 10) if unit * factor >= least * 0.999)
