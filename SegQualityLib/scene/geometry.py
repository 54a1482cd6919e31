"""What is drawn for a pair of shapes: both surfaces coloured by distance, and the errors as solids.

On both surfaces a distance is positive where the candidate reaches beyond the reference, and
negative where it falls short. Nothing here touches the scene.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkFiltersCore import (
    vtkAppendPolyData,
    vtkClipPolyData,
    vtkReverseSense,
    vtkTriangleMeshPointNormals,
)
from vtkmodules.vtkFiltersModeling import vtkAdaptiveSubdivisionFilter

from ..shapes.distances import signed_distances_mm
from ..shapes.grid import Grid
from ..shapes.mask import Mask, mask_of, on_one_array
from ..shapes.polydata import from_polydata, to_polydata
from ..shapes.region import Region
from ..shapes.shape import Shape
from ..shapes.surface import Surface
from ..workers import Workers
from .looks import DISTANCE_ARRAY

EDGES_ACROSS = 60
"""Colours are known at vertices only, so no edge may be longer than the diagonal over this."""
MOST_TRIANGLES_ADDED = 300_000
TOUCHING = 1e-6
"""Surfaces closer than this share of their diagonal coincide, and enclose no error."""


@dataclass(frozen=True, eq=False)
class Drawing:
    meshes: dict[str, Any] = field(default_factory=dict)
    """A `vtkPolyData` for each of `looks.PARTS` that is not empty."""
    signed: bool = True
    """False where a surface encloses nothing, so that distances have no sign."""
    masks: dict[str, Mask] = field(default_factory=dict)
    """The errors as voxels, where the shapes are masks on one lattice."""


def draw_pair(
    reference: Shape | None, candidate: Shape | None, region: Region | None, workers: Workers
) -> Drawing:
    if reference is None or candidate is None:
        alone = {"false_negative": reference, "false_positive": candidate}
        meshes = {part: shaded(shape, region) for part, shape in alone.items() if shape}
        whole = {part: s for part, s in alone.items() if isinstance(s, Mask) and region is None}
        return Drawing(meshes, masks=whole)
    signed = all(isinstance(s, Mask) or s.solid() is not None for s in (reference, candidate))

    def color_map(side: tuple[Shape, Shape, int]) -> Any:
        shape, other, sign = side
        surface = _inside(_colorable(shape.surface()), region)
        distances = np.empty(0)
        if len(surface.vertices):
            distances = signed_distances_mm(surface.vertices, other, workers)
        values = numpy_to_vtk(np.float32(sign * distances if signed else abs(distances)), deep=True)
        values.SetName(DISTANCE_ARRAY)
        mesh = to_polydata(surface)
        mesh.GetPointData().SetScalars(values)
        return _with_normals(mesh)

    of_reference, of_candidate = workers.map(
        color_map, [(reference, candidate, -1), (candidate, reference, 1)]
    )
    meshes = {"reference_map": of_reference, "candidate_map": of_candidate}
    if not signed:
        return Drawing(meshes, signed=False)
    masks = _mask_differences(reference, candidate, region)
    if masks is None:
        return Drawing(meshes | _clipped(of_reference, of_candidate))
    errors = dict(zip(masks, workers.map(shaded, masks.values()), strict=True))
    return Drawing(meshes | errors, masks=masks)


def shaded(shape: Shape, region: Region | None = None) -> Any:
    """The shape's surface as a mesh that is ready to show."""
    return _with_normals(to_polydata(_inside(shape.surface(), region)))


def _inside(surface: Surface, region: Region | None) -> Surface:
    """The triangles whose centres lie in the region."""
    if region is None:
        return surface
    kept = surface.triangles[region.contains(surface.vertices[surface.triangles].mean(axis=1))]
    used, triangles = np.unique(kept, return_inverse=True)
    return Surface(surface.vertices[used], triangles.reshape(-1, 3))


def _mask_differences(
    reference: Shape, candidate: Shape, region: Region | None
) -> dict[str, Mask] | None:
    """None unless both are masks on one lattice."""
    if not (isinstance(reference, Mask) and isinstance(candidate, Mask)):
        return None
    together = on_one_array([reference, candidate])
    if together is None:
        return None
    (in_reference, in_candidate), affine = together
    if region is not None:
        inside = region.on_grid(Grid(in_reference.shape, affine))
        in_reference, in_candidate = in_reference & inside, in_candidate & inside
    errors = {
        "false_positive": mask_of(in_candidate > in_reference, affine),
        "false_negative": mask_of(in_reference > in_candidate, affine),
    }
    return {part: mask for part, mask in errors.items() if mask}


def _clipped(of_reference: Any, of_candidate: Any) -> dict[str, Any]:
    """An error lies between the pieces of the two surfaces whose distances have its sign."""
    margin = TOUCHING * of_reference.GetLength()
    errors = {}
    for part, sign, outer, inner in (
        ("false_positive", 1, of_candidate, of_reference),
        ("false_negative", -1, of_reference, of_candidate),
    ):
        clip = {"value": sign * margin, "inside_out": sign < 0}
        joined = vtkAppendPolyData()
        joined.AddInputData(_filtered(vtkClipPolyData(**clip), outer))
        floor = _filtered(vtkClipPolyData(**clip), inner)
        joined.AddInputData(_filtered(vtkReverseSense(reverse_normals=True), floor))
        joined.Update()
        if joined.GetOutput().GetNumberOfPolys():
            errors[part] = joined.GetOutput()
    return errors


def _colorable(surface: Surface) -> Surface:
    """Facing outwards, and with vertices enough."""
    if surface.voxel_mm is not None:
        return surface
    if surface.survey().volumes.sum() < 0:
        surface = Surface(surface.vertices, surface.triangles[:, ::-1])
    low, high = surface.bounds()
    subdivide = vtkAdaptiveSubdivisionFilter(
        maximum_edge_length=float(np.linalg.norm(high - low)) / EDGES_ACROSS,
        maximum_triangle_area=surface.area_mm2,
        maximum_number_of_triangles=len(surface.triangles) + MOST_TRIANGLES_ADDED,
    )
    ends = surface.vertices[surface.triangles]
    if np.linalg.norm(ends - np.roll(ends, 1, 1), axis=2).max() <= subdivide.maximum_edge_length:
        return surface
    return from_polydata(_filtered(subdivide, to_polydata(surface)))


def _with_normals(mesh: Any) -> Any:
    return _filtered(vtkTriangleMeshPointNormals(), mesh) if mesh.GetNumberOfPolys() else mesh


def _filtered(algorithm: Any, mesh: Any) -> Any:
    algorithm.SetInputData(mesh)
    algorithm.Update()
    return algorithm.GetOutput()
