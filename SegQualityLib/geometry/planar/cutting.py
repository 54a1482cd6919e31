"""Cutting any shape by parallel planes, without resampling it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...kernels.planar.areas import ODD
from ...runtime.exceptions import InputError
from ..contours import Contours
from ..derived_limits import Intersection
from ..grid import LATTICE_TOLERANCE_VOXELS, Grid, shifted
from ..limit import Limit
from ..mask import Mask
from ..shape import Shape, transformed
from ..solid import Solid
from ..surface import Surface
from .planes import Planes
from .rings import Rings
from .section import EMPTY, Section, joined, section_of_pixels, section_of_rings

Cutter = Callable[[int], Section]
"""From the index of a plane to the section there. Any thread may call it."""


def cutter_of(
    shape: Shape | None, planes: Planes, limit: Limit | None, whole_pixels: bool
) -> Cutter:
    """A shape's own pixels or rings on the planes that are its own, and its meshes' elsewhere.

    With `whole_pixels`, the limit takes or leaves each pixel by its centre.
    """
    if shape is None:
        return lambda index: EMPTY
    met, own = planes.meeting(shape), None
    if isinstance(shape, Mask):
        by_centres = limit if whole_pixels else None
        own = _own_pixels(shape.labels, shape.code, shape.affine, planes, by_centres)
        if own and not whole_pixels:
            own = _Own(own.served, _limited(own.cut, shape, planes, limit))
    elif isinstance(shape, Contours):
        own = _own_rings(shape, planes, limit)
    served = np.zeros_like(met) if own is None else own.served
    meshes = None
    if (met & ~served).any():
        meshes = _limited(_mesh_cutter(shape, planes), shape, planes, limit)

    def cut(index: int) -> Section:
        if own is not None and served[index]:
            return own.cut(index)
        return meshes(index) if meshes and met[index] else EMPTY

    return cut


def instances_cutter(
    whole: Shape,
    parts: Sequence[Shape],
    labels: np.ndarray | None,
    planes: Planes,
    limit: Limit | None,
    whole_pixels: bool,
) -> Cutter:
    """Each part is one region wherever it is cut; its label is its place in `parts`, from 1.

    `labels` has those labels for the voxels of `whole`, if the parts are disjoint masks.
    """
    if (whole_pixels or limit is None) and isinstance(whole, Mask) and labels is not None:
        own = _own_pixels(labels, None, whole.affine, planes, limit)
        if own and own.served.all():
            return lambda index: own.cut(index).as_instances()
    cutters = [cutter_of(part, planes, limit, whole_pixels) for part in parts]
    met = np.array([planes.meeting(part) for part in parts])

    def cut(index: int) -> Section:
        chosen = np.flatnonzero(met[:, index]).tolist()
        return joined([cutters[place](index) for place in chosen], [p + 1 for p in chosen])

    return cut


@dataclass(frozen=True)
class _Own:
    """Sections that a shape holds as it is stored."""

    served: np.ndarray
    """Which planes need no mesh."""
    cut: Cutter


def _own_pixels(
    labels: np.ndarray, code: int | None, affine: np.ndarray, planes: Planes, limit: Limit | None
) -> _Own | None:
    """The layers whose `labels` equal `code`, or all labels; None if the planes are oblique."""
    rates = planes.normal @ affine[:3, :3]
    axis = int(np.abs(rates).argmax())
    others = [other for other in range(3) if other != axis]
    tilt = sum(abs(rates[other] / rates[axis]) * labels.shape[other] for other in others)
    if tilt > LATTICE_TOLERANCE_VOXELS:
        return None
    places = (planes.positions_mm - planes.normal @ affine[:3, 3]) / rates[axis]
    layers, stack = np.rint(places).astype(int), np.moveaxis(labels, axis, 0)
    beyond = np.abs(places - (len(stack) - 1) / 2) > len(stack) / 2 + LATTICE_TOLERANCE_VOXELS
    *steps, origin = planes.flattened(affine[:3].T).tolist()
    # Rounding in a turned grid would tilt the pixels' rows, and so slow down the sweep of areas.
    axes = [
        steps[o] if abs(steps[o].imag) > 1e-12 * abs(steps[o]) else steps[o].real for o in others
    ]

    def cut(index: int) -> Section:
        layer = int(layers[index])
        if not 0 <= layer < len(stack):
            return EMPTY
        window = None
        if limit is not None:
            across = np.arange(3) == axis
            size = tuple(np.where(across, 1, np.add(labels.shape, 2)).tolist())
            window = limit.on_grid(Grid(size, shifted(affine, np.where(across, layer, -1))))
            window = window.squeeze(axis)
        return section_of_pixels(stack[layer], origin + layer * steps[axis], axes, window, code)

    return _Own(beyond | (np.abs(places - layers) <= LATTICE_TOLERANCE_VOXELS), cut)


def _own_rings(contours: Contours, planes: Planes, limit: Limit | None) -> _Own | None:
    heights = _firsts(contours) @ planes.normal
    tilt = np.abs(planes.normal @ contours.frame[:3, :2]).sum()
    if tilt * np.ptp(contours.bounds(), axis=0).max() > contours.tolerance_mm:
        return None
    gaps, noise_mm = np.abs(planes.positions_mm[:, None] - heights), planes.noise_mm

    def cut(index: int) -> Section:
        plane = contours.planes[int(gaps[index].argmin())]
        rings = Rings.of([planes.flattened(ring) for ring in contours.rings_ras(plane)])
        return section_of_rings(rings.nested().untangled(noise_mm, ODD).tidied(noise_mm))

    return _Own(gaps.min(axis=1) <= contours.tolerance_mm, _limited(cut, contours, planes, limit))


def _firsts(contours: Contours) -> np.ndarray:
    """A point of each plane's first ring, in RAS."""
    points = [(*plane.rings[0][0], plane.height) for plane in contours.planes]
    return transformed(np.array(points), contours.frame)


def _limited(cutter: Cutter, shape: Shape, planes: Planes, limit: Limit | None) -> Cutter:
    if limit is None:
        return cutter
    window_at = _window_cutter(limit, shape, planes)
    return lambda index: cutter(index).within(window_at(index), planes.noise_mm)


def _window_cutter(limit: Limit, shape: Shape, planes: Planes) -> Callable[[int], Rings]:
    if isinstance(limit, Intersection):
        parts = [_window_cutter(part, shape, planes) for part in (limit.first, limit.second)]

        def cut(index: int) -> Rings:
            first, second = (part(index) for part in parts)
            return first.within(second, planes.noise_mm) if first and second else EMPTY.rings

        return cut
    solid = limit.solid(shape.bounds())
    if solid is None:
        return lambda index: EMPTY.rings
    # A plane on the limit's lower face lies inside, as a voxel's centre there does.
    lowered = solid.vertices - 2 * planes.zero_mm * planes.normal
    return _solid_cutter(replace(solid, vertices=lowered), planes)


def _mesh_cutter(shape: Shape, planes: Planes) -> Cutter:
    solid = shape.solid()
    if solid is None:
        raise InputError(
            "it is too open to enclose anything, so its slices have no regions. Close the mesh, or "
            "compare it in 3D."
        )
    outline_at = _solid_cutter(solid, planes)
    skin = None if isinstance(shape, Surface) else shape.surface().solid()
    if skin is None:
        return lambda index: section_of_rings(outline_at(index).untangled(planes.noise_mm))
    rings_at = _solid_cutter(skin, planes)

    def cut(index: int) -> Section:
        outline = outline_at(index)  # A plane may nick a voxel's corner and miss the surface.
        return section_of_rings(rings_at(index) or outline, outline)

    return cut


def _solid_cutter(solid: Solid, planes: Planes) -> Callable[[int], Rings]:
    """A vertex on a plane counts as above it, so every triangle is crossed twice or not at all."""
    points = planes.flattened(solid.vertices)
    heights = np.einsum("ni,i", solid.vertices, planes.normal)
    corners = [heights[column] for column in solid.triangles.T]
    lows, highs = np.minimum.reduce(corners), np.maximum.reduce(corners)
    order = np.argsort(lows, kind="stable")
    lows, highs = lows[order], highs[order]
    highest_so_far = np.maximum.accumulate(highs)

    def crossings(below: np.ndarray, above: np.ndarray, position: float) -> np.ndarray:
        rise = heights[above] - position
        share = np.where(rise > planes.zero_mm, rise, 0) / (heights[above] - heights[below])
        return points[above] + share * (points[below] - points[above])

    def cut(index: int) -> Rings:
        position = planes.positions_mm[index]
        level = position - planes.zero_mm
        near = slice(highest_so_far.searchsorted(level), lows.searchsorted(level))
        # In the mesh's own order, so that rounding does not decide where a ring begins.
        starts = solid.triangles[np.sort(order[near][highs[near] >= level])]
        ends = starts[:, [1, 2, 0]]
        start_above, end_above = heights[starts] >= level, heights[ends] >= level
        down, up = start_above & ~end_above, end_above & ~start_above
        tails = crossings(ends[down], starts[down], position)
        heads = crossings(starts[up], ends[up], position)
        return Rings.from_edges(tails, heads).tidied(planes.noise_mm)

    return cut
