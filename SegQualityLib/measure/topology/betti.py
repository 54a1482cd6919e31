"""The Betti numbers of a mesh: how many components, loops and cavities it has."""

from __future__ import annotations

import numpy as np

from ...geometry.shape import Shape
from ...geometry.surface import Surface
from ...kernels.mesh import checks as meshes

Betti = tuple[int, int, int]


def betti_of_surface(shape: Shape) -> Betti | None:
    """From the shells and their genus; None unless they are manifold and clear of each other."""
    solid = shape.solid()  # Not its surface: the skin of contours has fins and specks.
    if solid is None or (isinstance(shape, Surface) and shape.has_buried_walls):
        return None
    triangles = solid.triangles[(solid.triangles != solid.triangles[:, [1, 2, 0]]).all(axis=1)]
    vertices = np.count_nonzero(np.bincount(triangles.ravel()))
    if _fans(triangles, len(solid.vertices)) != vertices:
        return None
    shells, count = meshes.connected(triangles, len(solid.vertices))
    volumes = np.bincount(shells, meshes.survey(solid.vertices, triangles).volumes, count)
    volumes = volumes[np.unique(shells[triangles[:, 0]])]
    genus = len(volumes) - (vertices - len(triangles) // 2) // 2
    return int((volumes >= 0).sum()), int(genus), int((volumes < 0).sum())


def _fans(triangles: np.ndarray, vertex_count: int) -> int | None:
    """How many rings of triangles there are round the vertices; None unless edges pair off."""
    tails, heads = (
        triangles.ravel().astype(np.int64),
        triangles[:, [1, 2, 0]].ravel().astype(np.int64),
    )
    forth, back = tails * vertex_count + heads, heads * vertex_count + tails
    own, twins = forth.argsort(), back.argsort()
    if not np.array_equal(forth[own], back[twins]) or not np.diff(forth[own]).all():
        return None
    next_corners = twins - twins % 3 + (twins + 1) % 3
    links = np.column_stack([own, next_corners, next_corners]).astype(np.int32)
    return meshes.connected(links, len(own))[1]
