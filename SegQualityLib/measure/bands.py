"""The inner bands of two shapes: their voxels that lie nearer their own surface than a width."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..geometry.grid import shared_box, shifted
from ..geometry.mask import MARGIN, Mask
from ..geometry.shape import box_corners, transformed
from ..kernels.boundary.stamps import band_ranks
from ..runtime.threads import Workers
from .voxelised import Voxelised, first_voxel

Distances = Callable[[np.ndarray], np.ndarray]
"""From (n, 3) points in RAS to a surface."""

_TIE = 1e-6
"""A centre whose distance is the width, to this share of it, lies outside the band."""
_LEVELS = 3
"""Blocks are 9, 3 and 1 voxels across, so that the middle of each is a voxel's centre."""
_MOST_LAYERS = 4
"""A band no deeper than this, under a surface that is the voxels' own, needs no blocks."""
_MOST_STAMPED = 128
"""A stamp with a larger product of its layers is slower than blocks."""
_OPEN = -1


def band_counts(
    voxels: Voxelised, surfaces: Sequence[Distances], widths_mm: Sequence[float], workers: Workers
) -> np.ndarray:
    """For each of the rising widths, how many voxels the two bands share, and their union has."""
    limits = np.multiply(widths_mm, 1 - _TIE)
    sides = [(mask, to) for mask, to in zip(voxels.masks, surfaces, strict=True) if mask]
    ranks = voxels.sharing(workers).map(lambda side: _narrowest_bands(*side, limits, voxels), sides)
    both = np.empty(0)
    if len(sides) == 2:
        here, there = shared_box(
            ranks[0].shape, first_voxel(sides[1][0], sides[0][0]), ranks[1].shape
        )
        both = np.maximum(ranks[0][here], ranks[1][there])
    counts = np.array(
        [[np.count_nonzero(r <= n) for r in (both, *ranks)] for n in range(len(limits))]
    )
    return np.column_stack([counts[:, 0], counts[:, 1:].sum(axis=1) - counts[:, 0]])


def _narrowest_bands(
    mask: Mask, to_surface: Distances, limits: np.ndarray, voxels: Voxelised
) -> np.ndarray:
    """For each voxel of the box, the first band that holds it; one past the last if none does.

    Narrow bands under a mask's own surface are stamped. Otherwise they are searched for:
    a distance changes no faster than the point moves, so a block's middle often decides for all
    of it. The work then grows with the surface, however wide the bands are.
    """
    layers = np.ceil(limits[-1] * np.linalg.norm(mask.grid.inverse[:3, :3], axis=1))
    # A stamp that wraps round a row must stay in the margins, and a rank must fit a byte.
    small = layers.max() <= 2 * MARGIN and layers.prod() <= _MOST_STAMPED and len(limits) < 255
    if voxels.whole and small:
        key = mask.grid.axes, tuple(limits.tolist()), tuple(layers.astype(int).tolist())
        box = (slice(MARGIN, MARGIN + size) for size in mask.labels.shape)
        return band_ranks(mask.cells().cases, *key).T[tuple(box)]
    axes = mask.fastest_axes[::-1]
    turned, measured = mask.transposed(axes), np.array(axes) != voxels.across
    layers = layers[axes] * measured
    is_narrow = voxels.shared and layers.max() <= _MOST_LAYERS
    levels, thirds = 1 if is_narrow else _LEVELS, np.where(measured, 3, 1)
    inside, shape = np.ascontiguousarray(turned.voxels()), turned.labels.shape
    if is_narrow:
        filled = [_outer_layers(inside, layers.astype(int).tolist())]
    else:
        filled = [np.pad(inside, [(0, n) for n in np.negative(shape) % thirds ** (levels - 1)])]
    for _ in range(levels - 1):
        filled.append(_coarser(filled[-1], thirds))
    ranks = np.full(filled[-1].shape, _OPEN, np.min_scalar_type(-len(limits) - 1))
    for level in reversed(range(levels)):
        np.copyto(ranks, len(limits), where=~filled[level], casting="unsafe")
        blocks, size = np.flatnonzero(ranks == _OPEN), thirds**level
        if len(blocks):
            affine = shifted(turned.affine, size // 2) * [*size, 1]
            ijk = np.array(np.unravel_index(blocks, ranks.shape), float)
            distances = to_surface(np.ascontiguousarray(transformed(ijk.T, affine)))
            found = limits.searchsorted(distances, "right")
            if level:
                corners = box_corners(-(size // 2), size // 2) @ turned.affine[:3, :3].T
                reach = np.linalg.norm(corners, axis=1).max()
                found[(np.abs(distances - limits[:, None]) <= reach).any(axis=0)] = _OPEN
            ranks.ravel()[blocks] = found
        for axis in (2, 1, 0) if level else ():
            ranks = ranks.repeat(thirds[axis], axis)
    return ranks[tuple(map(slice, shape))].transpose(np.argsort(axes))


def _outer_layers(inside: np.ndarray, layers: list[int]) -> np.ndarray:
    """The voxels that have an empty one within so many steps along each axis."""
    core = inside
    for axis, count in enumerate(layers):
        for _ in range(count):
            wider, core = core.swapaxes(0, axis), np.zeros_like(core)
            np.logical_and(wider[:-2] & wider[2:], wider[1:-1], out=core.swapaxes(0, axis)[1:-1])
    return inside > core


def _coarser(filled: np.ndarray, thirds: np.ndarray) -> np.ndarray:
    for axis in np.flatnonzero(thirds > 1).tolist():
        first, second, third = (
            filled[(slice(None),) * axis + (slice(n, None, 3),)] for n in range(3)
        )
        filled = first | second | third
    return filled
