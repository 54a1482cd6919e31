"""Closed meshes from stacked contours, in the contours' own frame.

Each plane becomes a sheet of signed distances to its rings, and the mesh is where the stack of
sheets passes through 0. Branches and holes then need no matching of rings (Raya and Udupa's
shape-based interpolation), and no face is left between slices.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from ..exceptions import InputError
from ..kernels.ring_fields import signed_distances
from .contours import Plane
from .polydata import from_polydata
from .surface import Surface

MAX_NODES = 30_000_000
"""In one sheet for each plane."""
STEP_SHARE = 1e-5
"""The height of a flat step between two sheets, as a share of its slab's."""
MARGIN_NODES = 2.37
"""Not a whole number, so that round coordinates do not fall on nodes."""

Sheet = tuple[float, np.ndarray]
"""A height, and the signed distances there."""


@dataclass(frozen=True)
class _Lattice:
    origin: np.ndarray
    step: float
    shape: tuple[int, ...]

    def field(self, plane: Plane, reach: float) -> np.ndarray:
        rings = [(ring - self.origin) / self.step for ring in plane.rings]
        edges = np.concatenate([np.hstack([ring, np.roll(ring, -1, axis=0)]) for ring in rings])
        field = np.empty(self.shape, np.float32)
        signed_distances(edges, reach, field)
        return field

    def outside(self) -> np.ndarray:
        return np.broadcast_to(np.float32(-1e3), self.shape)


def _lattice(planes: Sequence[Plane]) -> _Lattice:
    """Fine beside both the structure's extent and its width, as far as the memory allows."""
    rings = [ring for plane in planes for ring in plane.rings]
    points = np.concatenate(rings)
    size = np.ptp(points, axis=0)
    extent = size.max()
    step = min(extent / 128, max(0.5, extent / 512), _mean_width(planes) / 12)
    step = max(step, np.sqrt(size.prod() * len(planes) / MAX_NODES), extent / 8192)
    shape = np.ceil(size / step + 2 * MARGIN_NODES).astype(int) + 1
    return _Lattice(points.min(axis=0) - MARGIN_NODES * step, float(step), tuple(shape[::-1]))


def _mean_width(planes: Sequence[Plane]) -> float:
    """Twice the area over the perimeter, taking rings in a plane's largest one for holes."""
    area = length = 0.0
    for plane in planes:
        sides = [np.roll(ring, -1, axis=0) - ring for ring in plane.rings]
        areas = np.array(
            [
                abs((ring - ring[0])[:, 0] @ side[:, 1] - (ring - ring[0])[:, 1] @ side[:, 0]) / 2
                for ring, side in zip(plane.rings, sides, strict=True)
            ]
        )
        outer = plane.rings[areas.argmax()]
        low, high = outer.min(axis=0), outer.max(axis=0)
        within = [((low < ring) & (ring < high)).all() for ring in plane.rings]
        area += abs(np.where(within, -areas, areas).sum())
        length += sum(np.linalg.norm(side, axis=1).sum() for side in sides)
    return 2 * area / length


def slabs(planes: Sequence[Plane]) -> Surface:
    """Each plane's region, drawn straight through its slab."""
    lattice = _lattice(planes)
    sheets: list[Sheet] = []
    for run in _runs(planes):
        sheets.append((run[0].low, lattice.outside()))
        for plane in run:
            field = lattice.field(plane, 3.0)
            sheets += [(plane.low + _step(plane), field), (plane.high - _step(plane), field)]
        sheets.append((run[-1].high, lattice.outside()))
    return _zero_surface(sheets, lattice)


def skin(planes: Sequence[Plane]) -> Surface:
    """Straight from ring to ring. A region with nothing over it ends flat, at its slab's limit."""
    lattice = _lattice(planes)
    reach = 8 * max(plane.high - plane.low for plane in planes) / lattice.step + 3
    sheets: list[Sheet] = []
    for run in _runs(planes):
        first, last = run[0], run[-1]
        fields = [lattice.field(plane, reach) for plane in run]
        sheets += [(first.low, lattice.outside()), (first.low + _step(first), fields[0])]
        for plane, field, above in zip(run, fields, fields[1:], strict=False):
            sheets += [(plane.height, field), *_endings(plane, field, above)]
        sheets += [(last.height, fields[-1]), (last.high - _step(last), fields[-1])]
        sheets.append((last.high, lattice.outside()))
    return _zero_surface(sheets, lattice)


def _step(plane: Plane) -> float:
    return STEP_SHARE * (plane.high - plane.low)


def _runs(planes: Sequence[Plane]) -> Iterator[Sequence[Plane]]:
    start = 0
    for stop in range(1, len(planes) + 1):
        if stop == len(planes) or planes[stop].low > planes[stop - 1].high:
            yield planes[start:stop]
            start = stop


def _endings(plane: Plane, below: np.ndarray, above: np.ndarray) -> list[Sheet]:
    """Two sheets halfway up, if a region ends there, which would otherwise taper to nothing."""
    shared = (below > 0) & (above > 0)
    labelled = [ndimage.label(field > 0)[0] for field in (below, above)]
    # Two regions that merely graze each other are not joined: that would pinch both.
    joined = np.zeros(np.count_nonzero(shared), bool)
    for regions in labelled:
        met = regions[shared]
        joined |= 2 * np.bincount(met)[met] >= np.bincount(regions[regions > 0])[met]
    endings = []
    for regions in labelled:
        ends = np.bincount(regions[shared][joined], minlength=regions.max() + 1) == 0
        ends[0] = False
        endings.append(ndimage.binary_dilation(ends[regions]) if ends.any() else False)
    if not any(np.any(ending) for ending in endings):
        return []
    middle = (below + above) / 2 - 1e-4
    return [
        (plane.high + side * _step(plane), np.where(ending, np.maximum(field, middle), middle))
        for side, field, ending in zip((-1, 1), (below, above), endings, strict=True)
    ]


def _zero_surface(sheets: list[Sheet], lattice: _Lattice) -> Surface:
    stack = np.stack([field for _, field in sheets])
    image = vtkImageData()
    image.SetDimensions(*stack.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(stack.ravel()))
    mesher = vtkFlyingEdges3D()
    mesher.SetInputData(image)
    mesher.SetValue(0, 0.0)
    mesher.ComputeNormalsOff()
    mesher.ComputeScalarsOff()
    mesher.Update()
    mesh = from_polydata(mesher.GetOutput())
    if not len(mesh.triangles):
        raise InputError("A structure's contours are too thin to enclose a volume. Leave it out.")
    heights = np.interp(mesh.vertices[:, 2], range(len(sheets)), [height for height, _ in sheets])
    flat = mesh.vertices[:, :2] * lattice.step + lattice.origin
    return mesh.with_vertices(np.column_stack([flat, heights]))
