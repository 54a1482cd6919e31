"""The volumes that two shapes share, and that each has alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..geometry.grid import shared_box
from ..geometry.limit import Limit
from ..geometry.mask import Mask, joint_box
from ..geometry.mesh.clipping import pressed_into
from ..geometry.mesh.raygrid import RayGrid, finest_pitch_mm
from ..geometry.runs import Runs
from ..geometry.shape import Shape
from ..geometry.solid import Solid
from ..kernels.rays.volumes import FIRST_EXCESS, Sweep
from ..runtime.threads import Workers

Q_ACCURACY = 1e-4

_SIGMAS = 3.0
"""How many standard errors make the bound."""
_ROUNDING = 1e-12
"""A part below this share of the union is rounding, and counts as empty."""
_SLIVER = 1e-5
"""What rounding may put inside a limit that a solid only touches: a share of the solid, or of a
cube as large as the limit's detail if that is less."""
_FIRST_CROSSINGS, _MOST_CROSSINGS = 50_000, 4e8
_BY_AREA = 4 * math.sqrt(6.0268 / (8 * math.pi**3)) / 2
"""Times the pitch squared and the root of two solids' area: four standard errors of their overlap.

Over all directions and offsets, a square grid of rays measures a volume with the variance
6.0268 / (8 pi**3) * area * pitch**4, where the number is the sum of (m**2 + n**2)**-2 over the
grid. The shared volume has half the error of the rest, whose surface is that of both solids.
"""
_CAUTION = 2.2
"""The rays' scatter overstates `_BY_AREA` by a factor of about 1.85. More than this is no accident:
a large face may run nearly along the rays."""
_FINE = 8
"""The most crossings for each triangle at which `_BY_AREA` serves. A long straight edge can fall
in step with the rays, and then errs the same way all along."""
_WORTH_A_TRIAL = 1.5
"""With more crossings for each triangle, a coarse first grid saves more than it costs."""

_PHASES = np.indices((4, 4)).reshape(2, -1).T
_WAVES = np.hstack(
    [
        1j ** (_PHASES @ [[2, 0, 2], [0, 2, 2]]) / 2,
        1j ** (_PHASES @ [[1, 0, 1, 1], [0, 1, 1, 3]]) / 8,
    ]
)
"""Over the rays of a tile, the waves of two and of four rays, weighted for `_in_step_mm3`."""
_WHOLES = np.array([[1.0, 1, 0], [1, 0, 1]])
"""The two solids, as sums of the three parts."""
_NOTHING = Solid(np.empty((0, 3)), np.empty((0, 3), np.int32), 0.0, 0.0, np.zeros((2, 3)))


@dataclass(frozen=True)
class VolumeParts:
    """In mm³."""

    shared: float
    reference_only: float
    candidate_only: float
    q_error: float = 0.0
    """A bound on the error of each part's share of the union."""
    counted_twice: float = 0.0
    """What lies in several shells of one solid."""

    @property
    def union(self) -> float:
        return self.shared + (self.reference_only + self.candidate_only)

    @property
    def shares(self) -> np.ndarray:
        """Q, Q- and Q+."""
        return np.array([self.shared, self.reference_only, self.candidate_only]) / self.union


def _count(mask: Mask, limit: Limit | None) -> int:
    if limit is None:
        return mask.count
    return int(np.count_nonzero(mask.voxels() & limit.on_grid(mask.grid)))


def lone_runs(shapes: Sequence[Shape | None], limit: Limit | None) -> list[Runs] | None:
    """The voxels that the reference and the candidate have alone, in the box round both.

    None unless the shapes are masks on one lattice. The limit takes or leaves each voxel by its
    centre.
    """
    masks = {side: shape for side, shape in enumerate(shapes) if isinstance(shape, Mask)}
    box = joint_box([*masks.values()], 1) if len(masks) == sum(map(bool, shapes)) else None
    if box is None:
        return None
    firsts = dict(zip(masks, box[0], strict=True))
    alone = [Runs(np.empty(0, np.int64), np.empty(0, np.int64), tuple(box[1].tolist()), box[2])] * 2
    for side, mask in masks.items():
        voxels = mask.voxels()
        if other := masks.get(1 - side):
            here, there = shared_box(
                voxels.shape, firsts[1 - side] - firsts[side], other.labels.shape
            )
            voxels[here] &= other.labels[there] != other.code
        if limit is not None:
            voxels &= limit.on_grid(mask.grid)
        alone[side] = alone[side].of_voxels(voxels, firsts[side])
    return alone


def lone_voxels(
    shapes: Sequence[Shape | None], limit: Limit | None
) -> tuple[list[np.ndarray], np.ndarray] | None:
    """The `lone_runs` as boolean arrays, and their affine."""
    alone = lone_runs(shapes, limit)
    return None if alone is None else ([runs.voxels() for runs in alone], alone[0].affine)


def reaches_into(shape: Shape, limit: Limit) -> bool:
    """Whether some of the shape lies inside the limit; touching it is not enough."""
    if isinstance(shape, Mask):
        if _count(shape, limit):
            return True
        if limit.follows(shape):
            return False
    elif limit.surrounds(shape.surface().vertices).any():
        return True
    solid = shape.solid()
    if solid is None:
        return limit.clipped(shape.surface()).area_mm2 > 0
    inside_mm3 = refined_parts([solid, None], limit, Workers(), 1.0).union
    return inside_mm3 > _SLIVER * min(solid.volume_mm3, limit.detail_mm**3)


def estimated_parts(
    solids: Sequence[Solid | None], limit: Limit | None, cells: int, workers: Workers
) -> VolumeParts:
    """The paper's plain estimate, from `cells` x `cells` rays along z."""
    present = with_limit(solids, limit)
    grid = RayGrid.along_z(joint_bounds(present), cells)
    return _parts_by_rays_alone(grid.sweep(present, workers), 0.0)


def refined_parts(
    solids: Sequence[Solid | None],
    limit: Limit | None,
    workers: Workers,
    accuracy: float = Q_ACCURACY,
) -> VolumeParts:
    """The parts of a reference and a candidate solid, either of which may be missing."""
    first, second = (solid or _NOTHING for solid in solids)
    if limit is not None:
        return _refine(with_limit(solids, limit), _parts_by_rays_alone, workers, accuracy)
    if _are_identical(first, second):
        return VolumeParts(_alone(first, workers, accuracy).union, 0.0, 0.0)
    low, high = np.array([first.bounds, second.bounds]).transpose(1, 0, 2)
    if None in solids or (low.max(axis=0) >= high.min(axis=0)).any():
        one, other = workers.map(lambda s: _alone(s, workers, accuracy), (first, second))
        error = 0.0 if None in solids else max(one.q_error, other.q_error)
        return VolumeParts(0.0, one.union, other.union, error)
    read = partial(_parts_from_known_volumes, np.array([first.volume_mm3, second.volume_mm3]))
    return _refine([first, second], read, workers, accuracy, by_area=True)


def with_limit(solids: Sequence[Solid | None], limit: Limit | None) -> list[Solid]:
    """What a sweep takes. All is cut to where both matter, so that no rays are spent elsewhere."""
    present = [solid or _NOTHING for solid in solids]
    if limit is None:
        return present
    bounds = joint_bounds(present)
    solid = limit.solid(bounds) or _NOTHING
    box = np.array([np.maximum(bounds[0], solid.bounds[0]), np.minimum(bounds[1], solid.bounds[1])])
    if (box[0] >= box[1]).any():
        return [_NOTHING] * 3
    return [pressed_into(s, box) if len(s.triangles) else s for s in (*present, solid)]


def _are_identical(first: Solid, second: Solid) -> bool:
    return (
        first.area_mm2 == second.area_mm2
        and np.array_equal(first.bounds, second.bounds)
        and first.triangles.shape == second.triangles.shape
        and np.array_equal(first.vertices[first.triangles], second.vertices[second.triangles])
    )


def _alone(solid: Solid, workers: Workers, accuracy: float) -> VolumeParts:
    """One solid's volume: the known one, less what overlapping shells made it count twice."""

    def read(sweep: Sweep, *_: float) -> VolumeParts:
        volume = max(0.0, solid.volume_mm3 - sweep.sums[FIRST_EXCESS])
        error = (
            _SIGMAS * math.sqrt(sweep.covariance[FIRST_EXCESS, FIRST_EXCESS]) / volume
            if volume
            else 0.0
        )
        return VolumeParts(0.0, volume, 0.0, error if error > _ROUNDING else 0.0)

    if not len(solid.triangles):
        return VolumeParts(0.0, 0.0, 0.0)
    return _refine([solid, _NOTHING], read, workers, accuracy)


def joint_bounds(solids: Sequence[Solid]) -> np.ndarray:
    corners = np.vstack([solid.bounds for solid in solids if len(solid.triangles)] or [np.zeros(3)])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _refine(
    solids: Sequence[Solid],
    read: Callable[[Sweep, float, float], VolumeParts],
    workers: Workers,
    accuracy: float,
    by_area: bool = False,
) -> VolumeParts:
    """Cast ever finer grids until the error is small enough, or the rays would be too many.

    `read` takes a sweep, the volume that may lie unseen between its rays, and the error that the
    solids' area predicts. That is infinite unless it chose the pitch, as `by_area` allows.
    """
    bounds = joint_bounds(solids)
    shadow_mm2 = sum(solid.area_mm2 for solid in solids) / 2  # The mean over all directions.
    finest = max(finest_pitch_mm(bounds), math.sqrt(shadow_mm2 / _MOST_CROSSINGS))
    by_area_mm = _BY_AREA * math.sqrt(2 * shadow_mm2)
    volumes_mm3 = [solid.volume_mm3 for solid in solids]

    def enough_mm(union_mm3: float, most_crossings: float) -> float:
        """The pitch that the area calls for; 0 if a triangle would have too many crossings."""
        if not (by_area and min(volumes_mm3) > 0):
            return 0.0
        needed = union_mm3 * math.sqrt(0.96 * accuracy / by_area_mm / sum(volumes_mm3))
        each_mm2 = max(solid.area_mm2 / 2 / len(solid.triangles) for solid in solids)
        return needed if needed >= finest and each_mm2 <= most_crossings * needed**2 else 0.0

    pitch = max(finest, math.sqrt(shadow_mm2 / _FIRST_CROSSINGS))
    predicted, per_mm2, earlier = math.inf, 0.0, None
    if 0 < (enough := enough_mm(max(volumes_mm3), _WORTH_A_TRIAL)) < pitch:
        pitch, predicted, per_mm2 = enough, by_area_mm * enough**2, 0.96 * accuracy / enough**2
    while True:
        # What lies between neighbouring rays goes unseen: a speck, or the tip of a corner.
        parts = read(RayGrid.oblique(bounds, pitch).sweep(solids, workers), 2 * pitch**3, predicted)
        if earlier and parts.union:  # Two grids cannot differ by more than both their errors.
            moved = float(np.abs(parts.shares - earlier.shares).max())
            parts = replace(parts, q_error=max(parts.q_error, moved - earlier.q_error))
        if parts.q_error <= accuracy or pitch == finest:
            # An estimate below what this pitch was chosen for may only have been lucky.
            return replace(parts, q_error=max(parts.q_error, min(accuracy, per_mm2 * pitch**2)))
        per_mm2, earlier = parts.q_error / pitch**2, parts
        # The error falls nearly as the square of the pitch; aim a little below the limit.
        finer = pitch * max(1 / 8, (0.92 * accuracy / parts.q_error) ** (1 / 1.85))
        if finer <= (enough := enough_mm(parts.union, _FINE)) < 0.99 * pitch:
            pitch, predicted = enough, by_area_mm * enough**2
        else:
            pitch, predicted = max(finest, finer), math.inf


def _in_step_mm3(subgrids: np.ndarray) -> float:
    """Twice the error from straight edges that run in step with the rays, which scatter misses.

    Such an edge errs the same way all along. Every second ray alone then errs 4 times as much as
    all do, and every fourth 16 times.
    """
    return float(np.abs(subgrids @ _WAVES).max())


def _parts_by_rays_alone(sweep: Sweep, unseen_mm3: float, *_: float) -> VolumeParts:
    parts = sweep.sums[:FIRST_EXCESS]
    scatter = _SIGMAS * math.sqrt(sweep.covariance.diagonal()[:FIRST_EXCESS].sum())
    error = max(scatter, _in_step_mm3(sweep.subgrids[:FIRST_EXCESS])) + unseen_mm3
    return _cleaned(parts, error) if parts.any() else VolumeParts(0.0, 0.0, 0.0)


def _parts_from_known_volumes(
    known: np.ndarray, sweep: Sweep, unseen_mm3: float, predicted_mm3: float
) -> VolumeParts:
    """With both volumes known, any one part fixes the others.

    The smallest is taken, so that an empty one gives an exact answer. How far the rays miss the
    known volumes then tells of its error too, and is taken off as a control variate.
    """
    seen, excess = sweep.sums[:FIRST_EXCESS], sweep.sums[FIRST_EXCESS:]
    volumes, smallest = np.maximum(known - excess, 0), int(seen.argmin())
    covariance, misses = sweep.covariance[:FIRST_EXCESS, :FIRST_EXCESS], _WHOLES @ seen - volumes
    slopes = np.linalg.lstsq(
        _WHOLES @ covariance @ _WHOLES.T, _WHOLES @ covariance[smallest], rcond=1e-6
    )[0]
    part, mix = seen[smallest] - slopes @ misses, np.eye(3)[smallest] - slopes @ _WHOLES
    shared = min(max(part if smallest == 0 else volumes[smallest - 1] - part, 0.0), volumes.min())
    variance, of_excess = (
        max(0.0, mix @ covariance @ mix),
        sweep.covariance.diagonal()[FIRST_EXCESS:].sum(),
    )
    # The misses also show what is too small for the rays to resolve.
    miss = np.abs(misses).max()
    scatter = math.hypot(_SIGMAS * math.sqrt(variance), miss)
    in_step = _in_step_mm3(mix @ sweep.subgrids[:FIRST_EXCESS])
    own = max(in_step, min(scatter, max(predicted_mm3, miss, scatter / _CAUTION)))
    error = math.hypot(own, _SIGMAS * math.sqrt(of_excess)) + unseen_mm3
    parts = np.array([shared, *(volumes - shared)])
    if not parts.any():
        return VolumeParts(0.0, 0.0, 0.0)
    # Q = I / (V + W - I) moves by (1 + Q) / union with the shared volume I, the others by less.
    return replace(_cleaned(parts, error * (1 + shared / parts.sum())), counted_twice=excess.max())


def _cleaned(parts: np.ndarray, error_mm3: float) -> VolumeParts:
    union = parts.sum()
    shared, first, second = np.where(parts > _ROUNDING * union, parts, 0.0).tolist()
    return VolumeParts(shared, first, second, min(1.0, float(error_mm3 / union)))
