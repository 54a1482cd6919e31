"""Closed meshes from stacked contours, in the contours' own frame.

Each plane becomes a sheet of signed distances to its rings, and the mesh is where the stack of
sheets passes through 0. Branches and holes then need no matching of rings (Raya and Udupa's
shape-based interpolation), and no face is left between slices.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from ...kernels.planar.areas import ODD, area_parts
from ...kernels.planar.fields import NEAR, extend, signed_distances
from ...runtime.exceptions import InputError
from ..planar.rings import Rings
from ..slabs import Plane
from ..surface import Surface
from .polydata import from_polydata
from .ring_detail import Drawing, through_every_point

MAX_NODES = 30_000_000
"""In one sheet for each plane."""
STEP_SHARE = 1e-5
"""The height of a flat step between two sheets, as a share of its slab's."""
MARGIN_NODES = 2.37
"""Not a whole number, so that round coordinates do not fall on nodes."""
_NOISE_NODES = 1e-9

Sheet = tuple[float, np.ndarray]
"""A height, and the signed distances there."""


@dataclass(frozen=True)
class _Lattice:
    origin: np.ndarray
    step: float
    shape: tuple[int, ...]

    def edges(self, plane: Plane) -> np.ndarray:
        """The (n, 2) tails and heads of the plane's rings, as complex numbers of nodes."""
        rings = Rings.of([(ring - self.origin) @ (1, 1j) / self.step for ring in plane.rings])
        return np.column_stack([rings.points, rings.following])

    def field(self, plane: Plane) -> np.ndarray:
        field = np.empty(self.shape, np.float32)
        signed_distances(self.edges(plane).view(float), field)
        return field

    def fields(self, run: Sequence[Plane], reach: float) -> list[np.ndarray]:
        """With distances up to `reach` at the nodes where a skin passes to the next plane."""
        fields = [self.field(plane) for plane in run]
        passes = [(below > 0) != (above > 0) for below, above in pairwise(fields)]
        for plane, field, down, up in zip(
            run, fields, [False, *passes], [*passes, False], strict=True
        ):
            extend(self.edges(plane).view(float), (down | up) & (abs(field) >= NEAR), reach, field)
        return fields

    def placed(self, mesh: Surface, sheets: Sequence[Sheet]) -> Surface:
        """From nodes and sheets' numbers to the contours' frame."""
        heights = np.interp(mesh.vertices[:, 2], range(len(sheets)), [sheet[0] for sheet in sheets])
        flat = mesh.vertices[:, :2] * self.step + self.origin
        return mesh.with_vertices(np.column_stack([flat, heights]))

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
        rings = Rings.of([ring @ (1, 1j) for ring in plane.rings])
        areas = np.abs(rings.areas())
        outer = plane.rings[areas.argmax()]
        low, high = outer.min(axis=0), outer.max(axis=0)
        within = [((low < ring) & (ring < high)).all() for ring in plane.rings]
        area += abs(np.where(within, -areas, areas).sum())
        length += np.abs(rings.following - rings.points).sum()
    return 2 * area / length


def slabs(planes: Sequence[Plane]) -> tuple[Surface, float]:
    """Each plane's region, drawn straight through its slab, and a bound on the volume misplaced.

    The lattice cuts the rings' corners. What it loses and what it adds both count.
    """
    lattice = _lattice(planes)
    sheets: list[Sheet] = []
    floors = []
    for run in _runs(planes):
        sheets.append((run[0].low, lattice.outside()))
        for plane in run:
            field = lattice.field(plane)
            floors.append(len(sheets))
            sheets += [(plane.low + _step(plane), field), (plane.high - _step(plane), field)]
        sheets.append((run[-1].high, lattice.outside()))
    mesh, misplaced = _zero_surface(sheets), 0.0
    for plane, meshed in zip(planes, _wall_feet(mesh, floors), strict=True):
        shared, lost, added = area_parts(lattice.edges(plane), meshed, _NOISE_NODES, ODD)
        in_steps = 4 * STEP_SHARE * shared  # Its own two, and its neighbours'.
        misplaced += (lost + added + in_steps) * lattice.step**2 * (plane.high - plane.low)
    return lattice.placed(mesh, sheets), misplaced


def _wall_feet(mesh: Surface, floors: Sequence[int]) -> Iterator[np.ndarray]:
    """For each of these sheets, the (n, 2) edges on which the walls up to the next one stand."""
    corners = mesh.vertices[:, 2].astype(np.float32)[mesh.triangles.T]
    lows, highs = corners.min(axis=0), corners.max(axis=0)
    standing = np.flatnonzero((highs == lows + 1) & (corners.sum(axis=0) == 3 * lows + 1))
    standing = standing[np.argsort(lows[standing], kind="stable")]
    after_apex = (corners[:, standing].argmax(axis=0)[:, None] + (1, 2)) % 3
    ends = mesh.triangles[standing[:, None], after_apex]
    edges, levels = mesh.vertices[ends, 0] + 1j * mesh.vertices[ends, 1], lows[standing]
    for floor in floors:
        yield edges[levels.searchsorted(floor) : levels.searchsorted(floor, "right")]


def skin(planes: Sequence[Plane], lines: Sequence[Plane] = ()) -> Surface:
    """Straight from ring to ring. A region with nothing over it ends flat, at its slab's limit.

    It passes through every stored point, also of `lines`, which enclose nothing.
    """
    lattice = _lattice(planes)
    reach = 8 * max(plane.high - plane.low for plane in planes) / lattice.step + NEAR
    sheets: list[Sheet] = []
    drawings: dict[float, Drawing] = {}
    for run in _runs(planes):
        first, last = run[0], run[-1]
        fields = lattice.fields(run, reach)
        sheets += [(first.low, lattice.outside()), (first.low + _step(first), fields[0])]
        labelled = pairwise(ndimage.label(field > 0) for field in fields)
        for index, (plane, field) in enumerate(zip(run, fields, strict=True)):
            own = range(len(sheets) - (plane is first), len(sheets) + 1 + (plane is last))
            drawings[plane.height] = Drawing(plane, lattice.edges(plane), field, own)
            sheets.append((plane.height, field))
            if plane is not last:
                sheets += _endings(plane, field, fields[index + 1], next(labelled))
        sheets += [(last.high - _step(last), fields[-1]), (last.high, lattice.outside())]
    strays = []
    for line in lines:
        rings = drawings.get(line.height) or Drawing(line, np.empty(0), lattice.outside(), range(0))
        strays.append(rings._replace(edges=lattice.edges(line), encloses=False))
    mesh, fins = through_every_point(_zero_surface(sheets), [*drawings.values(), *strays])
    mesh = lattice.placed(mesh, sheets)
    if not len(fins.triangles):
        return mesh
    corners = fins.vertices * (lattice.step, lattice.step, 1) + (*lattice.origin, 0)
    triangles = np.concatenate([mesh.triangles, fins.triangles + len(mesh.vertices)])
    return Surface(np.concatenate([mesh.vertices, corners]), triangles)


def _step(plane: Plane) -> float:
    return STEP_SHARE * (plane.high - plane.low)


def _runs(planes: Sequence[Plane]) -> Iterator[Sequence[Plane]]:
    start = 0
    for stop in range(1, len(planes) + 1):
        if stop == len(planes) or planes[stop].low > planes[stop - 1].high:
            yield planes[start:stop]
            start = stop


def _endings(
    plane: Plane, below: np.ndarray, above: np.ndarray, components: Sequence[tuple[np.ndarray, int]]
) -> list[Sheet]:
    """Two sheets halfway up, if a region ends there, which would otherwise taper to nothing.

    `components` has the labels of both fields' regions, and their numbers.
    """
    insides = below > 0, above > 0
    shared = insides[0] & insides[1]
    labelled, counts = zip(*components, strict=True)
    if counts == (1, 1) and 2 * np.count_nonzero(shared) >= min(map(np.count_nonzero, insides)):
        return []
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


def _zero_surface(sheets: Sequence[Sheet]) -> Surface:
    """In units of nodes across, and of sheets upwards."""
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
    return mesh
