"""The part of a mesh that is not buried inside its own solid.

Here the corners of pieces, and points on them, have a fourth coordinate: their shell's number.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ...kernels.mesh import checks as meshes
from ..solid import Solid
from .clipping import bisected, cut, edge_lengths, halved, halved_until, turned
from .raygrid import winding_numbers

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
_SLIVER = 8
"""A triangle so many times as long as it is high would be halved into far too many pieces."""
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
    triangles = solid.triangles  # These are welded, and so have shells.
    if solid.cap_area_mm2:
        triangles = triangles[triangles.max(axis=1) < len(vertices)]
    if _passes_through_itself(triangles, solid, step_mm):
        boxes = solid.bounds[None]
    if not len(boxes):
        return None
    boxes = boxes + np.array([[-step_mm], [step_mm]])
    size_mm = float(np.ptp(boxes.reshape(-1, 3), axis=0).max())
    near = meshes.touching(vertices, triangles, boxes)
    kept: list[np.ndarray] = []
    longest_mm = max(_COARSEST * size_mm, np.sqrt(solid.area_mm2 / 1e5))
    accuracy_mm = max(min(_ACCURACY_MM, _ACCURACY * size_mm), step_mm)
    pieces, afar = _in_strips(_pieces(triangles.compress(near, axis=0), solid), longest_mm, boxes)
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


def _pieces(triangles: np.ndarray, solid: Solid) -> np.ndarray:
    return np.dstack([solid.vertices.take(triangles, axis=0), solid.shells.of_vertices[triangles]])


def _in_strips(
    pieces: np.ndarray, longest_mm: float, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pieces with long slivers cut across; and apart from them, the strips that meet no box."""
    edges = edge_lengths(pieces)
    lengths = edges.max(axis=1)
    heights = np.linalg.norm(_normals(pieces), axis=1) / lengths.clip(1e-300)
    widths = heights.clip(longest_mm / 2)
    thin = lengths > _SLIVER * widths
    # The height on the longest edge parts each into two wedges, whose tips are that edge's ends.
    a, b, top = turned(pieces[thin], edges[thin].argmax(axis=1))
    foot = a + (b - a) * (((top - a) * (b - a)).sum(axis=1) / lengths[thin] ** 2)[:, None]
    tips, lefts, rights = np.vstack([a, b]), np.vstack([foot, top]), np.vstack([top, foot])
    reaches = np.linalg.norm(np.vstack([foot, foot]) - tips, axis=1)
    counts = np.ceil(reaches / np.tile(widths[thin], 2)).astype(int)
    own = np.arange(len(tips)).repeat(counts)
    numbers = np.arange(len(own)) - own.searchsorted(own)
    p, q, r, s = (
        tips[own] + (ends - tips)[own] * ((numbers + further) / counts[own])[:, None]
        for ends, further in ((lefts, 0), (lefts, 1), (rights, 1), (rights, 0))
    )
    strips = np.vstack([np.stack([p, q, r], axis=1), np.stack([p, r, s], axis=1)[numbers > 0]])
    corners = np.ascontiguousarray(strips[..., :3]).reshape(-1, 3)
    near = meshes.touching(corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3), boxes)
    return np.vstack([pieces[~thin], strips[near]]), strips[~near]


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
    aside = _cross(end - start, steps)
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


def _passes_through_itself(triangles: np.ndarray, solid: Solid, step_mm: float) -> bool:
    """Whether a sample of the triangles shows buried walls, which one shell may have by itself."""
    chosen = np.linspace(0, len(triangles) - 1, min(len(triangles), _SAMPLE)).astype(int)
    buried = _buried(_pieces(triangles[chosen], solid), solid, step_mm, _PROBES[:1])
    return int(buried.sum()) > _NOTABLE * len(chosen)


def _buried(
    pieces: np.ndarray, solid: Solid, step_mm: float, weights: np.ndarray = _PROBES
) -> np.ndarray:
    """For each piece and probe, whether it is no part of the outer surface."""
    some = np.array_split(pieces, 1 + len(pieces) // _MOST_PIECES_AT_ONCE)
    return np.vstack([_between(weights @ p, _steps(p, step_mm)[:, None], solid) for p in some])


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cross(first[:, :3], second[:, :3]), np.zeros(len(first))])


def _normals(pieces: np.ndarray) -> np.ndarray:
    return _cross(pieces[:, 1] - pieces[:, 0], pieces[:, 2] - pieces[:, 0])


def _steps(pieces: np.ndarray, step_mm: float) -> np.ndarray:
    """Along each piece's normal; 0 for one of no area."""
    normals = _normals(pieces)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    return step_mm * normals / np.where(lengths, lengths, 1)


def _between(probes: np.ndarray, steps: np.ndarray, solid: Solid) -> np.ndarray:
    """Whether the solid lies a step to either side of each probe, or an earlier shell's face does.

    So where the faces of several shells coincide, only the first is left.
    """
    sides = np.stack([probes + steps, probes - steps])[..., :3].reshape(2, -1, 3)
    outer, inner = winding_numbers(solid, solid.bounds, sides.reshape(-1, 3)).reshape(2, -1)
    buried = (outer != 0) & (inner != 0)
    if len(twice := np.flatnonzero((outer == 0) & (inner > 1))):
        shells = np.tile(probes[..., 3].ravel()[twice].round().astype(int), 2)
        ranks = solid.shells.of_vertices, np.arange(len(solid.shells.volumes)), shells
        earlier = winding_numbers(solid, solid.bounds, sides[:, twice].reshape(-1, 3), ranks)
        buried[twice] = earlier[len(twice) :] > earlier[: len(twice)]
    return buried.reshape(probes.shape[:-1]) & steps.any(axis=-1)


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
