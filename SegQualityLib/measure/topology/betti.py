"""Betti numbers: how many components, tunnels and cavities a shape has."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.mask import Mask
from ...geometry.runs import Runs
from ...geometry.shape import Shape
from ...geometry.surface import Surface
from ...kernels.mesh import checks as meshes
from ...kernels.topology.runs import swept

Betti = tuple[int, int, int]


def runs_of(mask: Mask) -> Runs:
    grid = mask.padded_grid
    return Runs.of_labels(mask.in_box(np.full(3, -1), grid.shape), grid.affine)[0]


def betti_of_voxels(runs: Runs) -> Betti:
    """With 26-connected voxels and a 6-connected background; in one slice, that is 8 and 4."""
    row, plane = runs.shape[0], runs.shape[0] * runs.shape[1]
    # Seen along the runs, rows are squares, with an edge between two and a corner between four.
    starts, stops = swept(runs.starts, runs.stops, row)
    edges = len(starts) + len(swept(runs.starts, runs.stops, plane)[0])
    euler = len(runs.starts) - edges + len(swept(starts, stops, plane)[0])
    cavities = 0
    if min(runs.shape) > 4:
        # A gap that wraps round to the next row passes through the margin, and so is outside.
        end = plane * runs.shape[2]
        gaps = replace(runs, starts=np.append(0, runs.stops), stops=np.append(runs.starts, end))
        cavities = gaps.pieces(6)[1] - 1
    components = runs.pieces(26)[1]
    return components, components + cavities - euler, cavities


def betti_of_surface(shape: Shape) -> Betti | None:
    """From the shells and their genus; None unless they are manifold and clear of each other."""
    solid = shape.surface().solid()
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
