"""The part of a mesh that is not buried inside its own solid.

Here the corners of pieces, and points on them, have a fourth coordinate: their triangle's number.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ...kernels.mesh import checks as meshes
from ..solid import Solid
from .clipping import bisected, cut, edge_lengths, halved, halved_until, heights, in_strips, normals
from .raygrid import RAY, winding_numbers

_COARSEST = 1 / 32
"""Of the box where shells meet: the longest edge that is probed."""
_ACCURACY_MM, _ACCURACY = 0.005, 1 / 4000
"""To which the line where shells cross is found; and as a share of that box, if that is less."""
_LONGEST_CUT = 64
"""Times the accuracy. In a longer piece, the line could pass between a probe and its corner."""
_STEP = 1e-6
"""Of the mesh's size: how far from a face its two sides are probed."""
_ROUNDING, _LONGEST_STEP = 2.0**-22, 1e-4
"""Files round to this share of a coordinate. The step clears that, up to this share of the size."""
_GRAZING = 0.01
"""A ray that meets a face at a lower slope is followed no farther than at this one."""
_PROBES = 0.01 + 0.97 * np.vstack([np.full(3, 1 / 3), np.eye(3)])
"""A triangle's centroid and points next to its corners, as weights of the corners."""
_SAMPLE, _NOTABLE = 400, 0.01
"""One shell is searched if more than this share of so many triangles is buried. Smoothing leaves
many meshes with a few small folds."""
_MOST_SHELLS_AT_ONCE, _MOST_PIECES_AT_ONCE = 1024, 50_000


def exposed_triangles(
    vertices: np.ndarray, triangles: np.ndarray, solid: Solid
) -> np.ndarray | None:
    """The (n, 3, 3) pieces that have the outside on one side; None if all triangles have."""
    boxes = _shared_boxes(solid)
    whole_mm, rounding_mm = np.ptp(solid.bounds, axis=0).max(), _ROUNDING * abs(solid.bounds).max()
    step_mm = float(np.clip(rounding_mm, _STEP * whole_mm, _LONGEST_STEP * whole_mm))
    triangles, numbers = solid.triangles, np.arange(len(solid.triangles), dtype=np.int32)
    if solid.cap_area_mm2:
        numbers = numbers[triangles.max(axis=1) < len(vertices)]
        triangles = triangles[numbers]
    if _passes_through_itself(numbers, solid, step_mm):
        boxes = solid.bounds[None]
    if not len(boxes):
        return None
    boxes = boxes + np.array([[-step_mm], [step_mm]])
    size_mm = float(np.ptp(boxes.reshape(-1, 3), axis=0).max())
    near = meshes.touching(vertices, triangles, boxes)
    kept: list[np.ndarray] = []
    longest_mm = max(_COARSEST * size_mm, np.sqrt(solid.area_mm2 / 1e5))
    accuracy_mm = max(min(_ACCURACY_MM, _ACCURACY * size_mm), step_mm)
    pieces, afar = _in_strips(_pieces(numbers[near], solid), longest_mm, boxes)
    pieces = halved_until(pieces, longest_mm)
    while len(pieces):
        buried = _buried(pieces, solid, step_mm)
        if not (kept or buried.any()):
            return None
        edges = edge_lengths(pieces)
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
    if not kept:
        return None
    return np.concatenate([vertices[triangles[~near]], *(p[..., :3] for p in (afar, *kept))])


def _pieces(numbers: np.ndarray, solid: Solid) -> np.ndarray:
    corners = solid.vertices.take(solid.triangles.take(numbers, axis=0), axis=0)
    return np.dstack([corners, numbers.repeat(3).reshape(-1, 3)])


def _in_strips(
    pieces: np.ndarray, longest_mm: float, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pieces with long slivers cut across; and apart from them, the strips that meet no box."""
    stout, strips = in_strips(pieces, longest_mm)
    corners = np.ascontiguousarray(strips[..., :3]).reshape(-1, 3)
    near = meshes.touching(corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3), boxes)
    return np.vstack([stout, strips[near]]), strips[~near]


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
    aside = _as_moves(np.cross((end - start)[:, :3], steps[:, :3]))
    aside *= accuracy_mm / np.linalg.norm(aside, axis=1, keepdims=True).clip(1e-300)
    probes = (start + end)[:, None] / 2 + aside[:, None] * [[1], [-1]]
    return parts, kept, _are_mixed(_between(probes, steps[:, None], solid))


def _beside(pieces: np.ndarray, lengths: np.ndarray, bent: np.ndarray) -> np.ndarray:
    """The pieces in which the line bends, and those near them, which it may enter unseen."""
    from scipy.spatial import KDTree  # Its import is slow.

    centres, near = (_PROBES[0] @ pieces)[:, :3], bent.copy()
    tree = KDTree(centres[bent], balanced_tree=False)
    near[~bent] = tree.query(centres[~bent], distance_upper_bound=lengths.max())[0] < lengths[~bent]
    return near


def _passes_through_itself(numbers: np.ndarray, solid: Solid, step_mm: float) -> bool:
    """Whether a sample of the triangles shows buried walls, which one shell may have by itself."""
    chosen = np.linspace(0, len(numbers) - 1, min(len(numbers), _SAMPLE)).astype(int)
    buried = _buried(_pieces(numbers[chosen], solid), solid, step_mm, _PROBES[:1])
    return int(buried.sum()) > _NOTABLE * len(chosen)


def _buried(
    pieces: np.ndarray, solid: Solid, step_mm: float, weights: np.ndarray = _PROBES
) -> np.ndarray:
    """For each piece and probe, whether it is no part of the outer surface."""
    some = np.array_split(pieces, 1 + len(pieces) // _MOST_PIECES_AT_ONCE)
    return np.vstack([_between(weights @ p, _steps(p, step_mm)[:, None], solid) for p in some])


def _as_moves(vectors: np.ndarray) -> np.ndarray:
    """With a fourth coordinate that leaves a point on its triangle."""
    return np.column_stack([vectors, np.zeros(len(vectors))])


def _steps(pieces: np.ndarray, step_mm: float) -> np.ndarray:
    """Along each piece's normal; 0 for one of no area."""
    upright = normals(pieces)
    lengths = np.linalg.norm(upright, axis=1, keepdims=True)
    return _as_moves(step_mm * upright / np.where(lengths, lengths, 1))


def _between(probes: np.ndarray, steps: np.ndarray, solid: Solid) -> np.ndarray:
    """Whether the solid lies a step to either side of each probe, or an earlier face lies there."""
    sides = np.stack([probes + steps, probes - steps])[..., :3].reshape(2, -1, 3)
    outer, inner = winding_numbers(solid, solid.bounds, sides.reshape(-1, 3)).reshape(2, -1)
    buried = (outer != 0) & (inner != 0)
    if len(twice := np.flatnonzero((outer == 0) & (inner > 1))):
        points, moves = (a.reshape(-1, 4)[twice] for a in np.broadcast_arrays(probes, steps))
        buried[twice] = _on_earlier_face(points, moves[:, :3], solid)
    return buried.reshape(probes.shape[:-1]) & steps.any(axis=-1)


def _on_earlier_face(probes: np.ndarray, steps: np.ndarray, solid: Solid) -> np.ndarray:
    """Where faces coincide, only the first is left: that of the first shell, and first in that."""
    numbers, step_mm = probes[:, 3].round().astype(int), np.linalg.norm(steps[0])
    corners, points = _pieces(numbers, solid)[..., :3], probes[:, :3]
    # A probe on its triangle's edge must not be taken to lie on the neighbour.
    inwards = step_mm / heights(corners).clip(step_mm)
    points = points + (corners.mean(axis=1) - points) * inwards[:, None]
    # The earlier triangles are no closed surface, so both sides must be probed on one ray.
    slopes = steps @ RAY / step_mm
    moves = np.outer(step_mm / np.copysign(np.abs(slopes).clip(_GRAZING), slopes), RAY)
    shells, bounds = solid.shells.of_vertices, solid.bounds + [[-1], [1]] * np.abs(moves).max(0) * 2
    firsts = np.arange(len(solid.shells.volumes), dtype=np.int64) * len(solid.triangles)
    ranks = shells, firsts, np.tile(firsts[shells[solid.triangles[numbers, 0]]] + numbers, 2)
    earlier = winding_numbers(solid, bounds, np.vstack([points + moves, points - moves]), ranks)
    return earlier[len(points) :] > earlier[: len(points)]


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
