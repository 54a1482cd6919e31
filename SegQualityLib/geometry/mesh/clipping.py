"""Cutting triangles where they pass from one side of something to the other."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...kernels.mesh import checks as meshes
from ..solid import Solid

Crossings = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From points inside, and as many outside, to where the segments between them cross over."""
_SLIVER = 8
"""A triangle so many times as long as it is high would be halved into far too many pieces."""


def turned(pieces: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The three corners of (n, 3, 3) triangles, starting from `first`."""
    turns = (first[:, None] + np.arange(3)) % 3
    return np.take_along_axis(pieces, turns[:, :, None], axis=1).transpose(1, 0, 2)


def edge_lengths(pieces: np.ndarray) -> np.ndarray:
    """Edge n starts at corner n."""
    edges = pieces.take([1, 2, 0], axis=1) - pieces
    return np.sqrt(np.einsum("nij,nij->ni", edges, edges))


def halved(pieces: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each triangle as two, split on the longest of its `edge_lengths`."""
    a, b, c = turned(pieces, edges.argmax(axis=1))
    middles = (a + b) / 2
    return np.concatenate([np.stack([a, middles, c], 1), np.stack([middles, b, c], 1)])


def normals(pieces: np.ndarray) -> np.ndarray:
    return np.cross(pieces[:, 1, :3] - pieces[:, 0, :3], pieces[:, 2, :3] - pieces[:, 0, :3])


def heights(pieces: np.ndarray) -> np.ndarray:
    """Over each triangle's longest edge."""
    return np.linalg.norm(normals(pieces), axis=1) / edge_lengths(pieces).max(axis=1).clip(1e-300)


def in_strips(pieces: np.ndarray, longest_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """The triangles that are not long slivers, and the others cut across."""
    edges = edge_lengths(pieces)
    lengths, widths = edges.max(axis=1), np.full(len(pieces), longest_mm / 2)
    long = lengths > _SLIVER * widths
    widths[long] = heights(pieces[long]).clip(longest_mm / 2)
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
    return pieces[~thin], strips


def halved_until(pieces: np.ndarray, longest_mm: float) -> np.ndarray:
    """The triangles in pieces that have no longer edge."""
    short = []
    while len(pieces):
        edges = edge_lengths(pieces)
        long = edges.max(axis=1) > longest_mm
        short.append(pieces[~long])
        pieces = halved(pieces[long], edges[long])
    return np.concatenate([pieces, *short])


def cut(
    pieces: np.ndarray, inside: np.ndarray, crossings: Crossings
) -> tuple[np.ndarray, np.ndarray]:
    """Triangles with corners on both sides, each as three; and which of those lie inside."""
    tip = inside.sum(axis=1) == 1
    a, b, c = turned(pieces, (inside == tip[:, None]).argmax(axis=1))  # a is alone on its side.
    ends, inner = np.array([b, c]), tip[:, None]
    p, q = map(crossings, np.where(inner, a, ends), np.where(inner, ends, a))
    parts = [np.stack(corners, axis=1) for corners in ((a, p, q), (p, b, c), (p, c, q))]
    return np.concatenate(parts), np.concatenate([tip, ~tip, ~tip])


def bisected(
    contains: Callable[[np.ndarray], np.ndarray], times: int, inner: np.ndarray, outer: np.ndarray
) -> np.ndarray:
    """The last points found inside, on the way from each `inner` to its `outer`."""
    for _ in range(times):
        middles = (inner + outer) / 2
        inside = contains(middles)[:, None]
        inner, outer = np.where(inside, middles, inner), np.where(inside, outer, middles)
    return inner


def _at_height(axis: int, height: Any, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    share = (height - inner[:, axis]) / (outer[:, axis] - inner[:, axis])
    return inner + share[:, None] * (outer - inner)


def pressed_into(solid: Solid, box: np.ndarray) -> Solid:
    """The part of a solid in a box: what lay outside is pressed flat onto the box's faces."""
    vertices, triangles = solid.vertices, solid.triangles
    for side, axis in np.ndindex(2, 3):
        limit, outwards = box[side, axis], 2 * side - 1
        if (solid.bounds[side, axis] - limit) * outwards <= 0:
            continue
        inside = ((vertices[:, axis] - limit) * outwards < 0)[triangles]
        mixed = inside.any(axis=1) != inside.all(axis=1)
        parts, _ = cut(vertices[triangles[mixed]], inside[mixed], partial(_at_height, axis, limit))
        added = parts.reshape(-1, 3)
        fresh = np.arange(len(vertices), len(vertices) + len(added), dtype=np.int32).reshape(-1, 3)
        vertices, triangles = np.vstack([vertices, added]), np.vstack([triangles[~mixed], fresh])
        vertices[:, axis] = (np.maximum, np.minimum)[side](vertices[:, axis], limit)
    if vertices is solid.vertices:
        return solid
    survey = meshes.survey(vertices, triangles)
    return replace(
        solid,
        vertices=vertices,
        triangles=triangles,
        volume_mm3=float(survey.volumes.sum()),
        area_mm2=survey.area,
        bounds=survey.bounds,
    )
