"""The least distance by which the candidate encloses the reference."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.shape import transformed
from .distances.directed import ZERO_MM
from .distances.nearest import nearest_triangles
from .voxelised import seen_from, voxelised

if TYPE_CHECKING:
    from .pair import SegmentPair

_ACCURACY = 0.005
"""Of the size of the reference's voxels or edges."""
_MOST_PIECES, _MOST_ROUNDS = 512, 20
_QUARTERS = np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]])
"""Of a triangle's corners, followed by the middles of its edges."""


def least_margin_mm(pair: SegmentPair) -> float:
    """The least, over the reference, of the distance to the candidate's surface, negative outside.

    It lies on the reference's surface, unless the candidate has a hole inside the reference.
    """
    source, target = pair.on_own_surfaces().boundaries
    if not source or not target:
        return math.nan

    def margins(points: np.ndarray) -> np.ndarray:
        distances = nearest_triangles(target.tree, points, pair.workers)[0]
        signed = np.where(np.asarray(target.contains(points)), distances, -distances)
        return np.where(pair.limit.surrounds(points), signed, np.inf) if pair.limit else signed

    least = 0.0 if source.coincident else math.inf
    if len(uncovered := _uncovered_centres(pair)):
        uncovered = uncovered[source.contains(uncovered)]
        least = margins(uncovered).min(initial=least) if len(uncovered) else least
    triangles = source.tree.triangles[source.apart]
    if len(triangles):
        used = np.zeros(len(source.tree.vertices), bool)
        used[triangles] = True
        least = margins(source.tree.vertices[used]).min(initial=least)
    # A piece's margin is at least its centroid's less its reach. The likeliest are quartered.
    pieces = source.tree.vertices[triangles]
    for _ in range(_MOST_ROUNDS):
        if not len(pieces):
            break
        centroids = (pieces[:, 0] + pieces[:, 1] + pieces[:, 2]) / 3
        spokes = pieces - centroids[:, None]
        values = margins(centroids)
        least = values.min(initial=least)
        floors = values - np.sqrt(np.einsum("nci,nci->cn", spokes, spokes).max(axis=0))
        open_ = np.flatnonzero(floors < least - _ACCURACY * min(1.0, source.detail_mm))
        pieces = pieces[open_[np.argsort(floors[open_], kind="stable")[:_MOST_PIECES]]]
        points = np.hstack([pieces, (pieces + pieces[:, [1, 2, 0]]) / 2])
        pieces = points[:, _QUARTERS].reshape(-1, 3, 3)
    return 0.0 if abs(least) < ZERO_MM * min(1.0, source.detail_mm) else least


def _uncovered_centres(pair: SegmentPair) -> np.ndarray:
    voxels = voxelised(pair)
    if not voxels or not (reference := voxels.masks[0]):
        return np.empty((0, 3))
    alone = reference.voxels() > seen_from(reference, voxels.masks[1])
    ijk = np.unravel_index(np.flatnonzero(alone.T), alone.shape, order="F")
    return np.ascontiguousarray(transformed(np.column_stack(ijk), reference.affine))
