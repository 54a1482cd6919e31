"""The part of a mesh that is not buried inside its own solid."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...kernels.mesh import checks as meshes
from ...runtime.threads import Workers
from ..solid import Solid
from .clipping import bisected, cut, halved, halved_until

_COARSEST = 1 / 32
"""Of the box where shells meet: the longest edge that is probed."""
_ACCURACY_MM, _ACCURACY = 0.005, 1 / 4000
"""To which the line where shells cross is found; and as a share of that box, if that is less."""
_LONGEST_CUT = 32
"""Times the accuracy. In a longer piece, the line could pass between a probe and its corner."""
_STEP = 1e-6
"""Of the mesh's size: how far from a face its two sides are probed."""
_PROBES = 0.01 + 0.97 * np.vstack([np.full(3, 1 / 3), np.eye(3)])
"""A triangle's centroid and points next to its corners, as weights of the corners."""
_SAMPLE, _NOTABLE = 400, 0.01
"""One shell is searched if more than this share of so many triangles is buried. Smoothing leaves
many meshes with a few small folds."""
_MOST_SHELLS_AT_ONCE = 1024


def exposed_triangles(
    vertices: np.ndarray, triangles: np.ndarray, solid: Solid
) -> np.ndarray | None:
    """The (n, 3, 3) pieces that have the outside on one side; None if all triangles have."""
    boxes = _shared_boxes(solid)
    step_mm = _STEP * float(np.ptp(solid.bounds, axis=0).max())
    if _passes_through_itself(vertices, triangles, solid, step_mm):
        boxes = solid.bounds[None]
    if not len(boxes):
        return None
    boxes = boxes + np.array([[-step_mm], [step_mm]])
    size_mm = float(np.ptp(boxes.reshape(-1, 3), axis=0).max())
    near = meshes.touching(vertices, triangles, boxes)
    kept: list[np.ndarray] = []
    longest_mm = max(_COARSEST * size_mm, np.sqrt(solid.area_mm2 / 1e5))
    accuracy_mm = max(min(_ACCURACY_MM, _ACCURACY * size_mm), step_mm)
    pieces = halved_until(vertices.take(triangles.compress(near, axis=0), axis=0), longest_mm)
    while len(pieces):
        buried = _buried(pieces, solid, step_mm)
        if not (kept or buried.any()):
            return None
        edges = np.linalg.norm(pieces - np.roll(pieces, -1, axis=1), axis=2)
        lengths, bent = edges.max(axis=1), _are_mixed(buried)
        crossed = _are_mixed(buried[:, 1:]) & (lengths <= _LONGEST_CUT * accuracy_mm)
        parts, exposed, straight = _cut(
            pieces[crossed], ~buried[crossed, 1:], solid, step_mm, accuracy_mm
        )
        bent[crossed] = ~straight
        unsure = _beside(pieces, lengths, bent) & (lengths > 2 * accuracy_mm)
        kept.append(pieces[~(unsure | crossed | buried[:, 0])])
        kept.append(parts[exposed & np.tile(~unsure[crossed], 3)])
        pieces = halved(pieces[unsure], edges[unsure])
    return np.concatenate([vertices[triangles[~near]], *kept]) if kept else None


def _are_mixed(buried: np.ndarray) -> np.ndarray:
    return buried.any(axis=1) != buried.all(axis=1)


def _cut(
    pieces: np.ndarray, exposed: np.ndarray, solid: Solid, step_mm: float, accuracy_mm: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`cut` pieces that are `exposed` at some corners. Also tells where a straight cut is right."""
    steps = _steps(pieces, step_mm)
    times = int(np.log2(np.ptp(pieces, axis=1).max(initial=accuracy_mm) / accuracy_mm)) + 3
    crossings = partial(bisected, lambda points: ~_between(points, steps, solid), times)
    parts, kept = cut(pieces, exposed, crossings)
    _, start, end = parts[: len(pieces)].transpose(1, 0, 2)
    aside = np.cross(end - start, steps)
    aside *= accuracy_mm / np.linalg.norm(aside, axis=1, keepdims=True).clip(1e-300)
    probes = (start + end)[:, None] / 2 + aside[:, None] * [[1], [-1]]
    return parts, kept, _are_mixed(_between(probes, steps[:, None], solid))


def _beside(pieces: np.ndarray, lengths: np.ndarray, bent: np.ndarray) -> np.ndarray:
    """The pieces in which the line bends, and those near them, which it may enter unseen."""
    from scipy.spatial import KDTree  # Its import is slow.

    centres = pieces.mean(axis=1)
    return KDTree(centres[bent]).query(centres, distance_upper_bound=lengths.max())[0] < lengths


def _passes_through_itself(
    vertices: np.ndarray, triangles: np.ndarray, solid: Solid, step_mm: float
) -> bool:
    """Whether a sample of the triangles shows buried walls, which one shell may have by itself."""
    chosen = np.linspace(0, len(triangles) - 1, min(len(triangles), _SAMPLE)).astype(int)
    buried = _buried(vertices.take(triangles[chosen], axis=0), solid, step_mm, _PROBES[:1])
    return int(buried.sum()) > _NOTABLE * len(chosen)


def _buried(
    pieces: np.ndarray, solid: Solid, step_mm: float, weights: np.ndarray = _PROBES
) -> np.ndarray:
    """For each piece and probe, whether the solid lies on both sides."""
    return _between(weights @ pieces, _steps(pieces, step_mm)[:, None], solid)


def _steps(pieces: np.ndarray, step_mm: float) -> np.ndarray:
    """Along each piece's normal; 0 for one of no area."""
    normals = np.cross(pieces[:, 1] - pieces[:, 0], pieces[:, 2] - pieces[:, 0])
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    return step_mm * normals / np.where(lengths, lengths, 1)


def _between(probes: np.ndarray, steps: np.ndarray, solid: Solid) -> np.ndarray:
    """Whether the solid lies a step to either side of each probe."""
    # Most faces look outwards, and so need only the first of the two tests.
    buried = solid.contains((probes + steps).reshape(-1, 3), Workers()).reshape(probes.shape[:-1])
    if buried.any():
        buried[buried] = solid.contains((probes - steps)[buried], Workers())
    return buried & steps.any(axis=-1)


def _shared_boxes(solid: Solid) -> np.ndarray:
    """The (n, 2, 3) boxes in which the boxes of two outward shells meet."""
    lows, highs = solid.shells.boxes[solid.shells.volumes > 0].transpose(1, 0, 2)
    if len(lows) < 2:
        return np.empty((0, 2, 3))
    boxes = [np.empty((0, 2, 3))]
    for start in range(0, len(lows), _MOST_SHELLS_AT_ONCE):
        some = slice(start, start + _MOST_SHELLS_AT_ONCE)
        meet = ((lows[some, None] <= highs) & (lows <= highs[some, None])).all(axis=2)
        one, other = np.nonzero(np.triu(meet, start + 1))
        ends = np.maximum(lows[some][one], lows[other]), np.minimum(highs[some][one], highs[other])
        boxes.append(np.stack(ends, axis=1))
    return np.concatenate(boxes)
