"""What is drawn for a pair of shapes: both surfaces coloured by distance, and the errors as solids.

On both surfaces a distance is positive where the candidate reaches beyond the reference, and
negative where it falls short. Nothing here touches the scene.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import VTK_FLOAT
from vtkmodules.vtkFiltersCore import (
    vtkAppendPolyData,
    vtkClipPolyData,
    vtkReverseSense,
    vtkTriangleMeshPointNormals,
)
from vtkmodules.vtkFiltersModeling import vtkAdaptiveSubdivisionFilter

from ...geometry.limit import Limit
from ...geometry.mask import Mask, mask_of
from ...geometry.mesh.polydata import from_polydata, to_polydata
from ...geometry.shape import Shape
from ...geometry.surface import Surface
from ...measure.distances.nearest import signed_distances_mm
from ...measure.volumes import lone_voxels
from ...runtime.threads import Workers
from .colors import DISTANCE_ARRAY

EDGES_ACROSS = 60
"""Colours are known at vertices only, so no edge may be longer than the diagonal over this."""
MOST_TRIANGLES_ADDED = 300_000
TOUCHING = 1e-6
"""Surfaces closer than this share of their diagonal coincide, and enclose no error."""


@dataclass(frozen=True, eq=False)
class Drawing:
    meshes: dict[str, Any]
    """A `vtkPolyData` for each of `colors.PARTS` that is not empty."""
    signed: bool = True
    """False where a surface encloses nothing, so that distances have no sign."""


def draw_pair(
    reference: Shape | None, candidate: Shape | None, limit: Limit | None, workers: Workers
) -> Drawing:
    if reference is None or candidate is None:
        alone = {"false_negative": reference, "false_positive": candidate}
        return Drawing({part: shaded(shape, limit) for part, shape in alone.items() if shape})
    shapes = reference, candidate
    signed = all(isinstance(s, Mask) or s.solid() is not None for s in shapes)

    def color_map(side: int) -> Any:
        surface, distances = _inside(_colorable(shapes[side].surface()), limit), np.empty(0)
        if len(surface.vertices):
            distances = signed_distances_mm(surface.vertices, shapes[1 - side], workers)
        outward = distances * (-1, 1)[side] if signed else abs(distances)
        values = numpy_to_vtk(np.float32(outward), True, VTK_FLOAT)
        values.SetName(DISTANCE_ARRAY)
        mesh = to_polydata(surface)
        mesh.GetPointData().SetScalars(values)
        return with_normals(mesh)

    def error_models() -> dict[str, Any] | None:
        masks = _mask_differences(reference, candidate, limit)
        return masks and dict(zip(masks, workers.map(shaded, masks.values()), strict=True))

    jobs: list[Callable[[], Any]] = [partial(color_map, 0), partial(color_map, 1), error_models]
    of_reference, of_candidate, errors = workers.map(lambda job: job(), jobs)
    meshes = {"reference_map": of_reference, "candidate_map": of_candidate}
    if errors is not None:
        meshes |= errors
    elif signed:
        meshes |= _clipped(of_reference, of_candidate)
    return Drawing(meshes, signed)


def shaded(shape: Shape, limit: Limit | None = None) -> Any:
    """The shape's surface as a mesh that is ready to show."""
    return with_normals(to_polydata(_inside(shape.surface(), limit)))


def _inside(surface: Surface, limit: Limit | None) -> Surface:
    """The triangles whose centres lie in the limit."""
    if limit is None:
        return surface
    kept = surface.triangles[limit.contains(surface.vertices[surface.triangles].mean(axis=1))]
    return Surface.of_faces(surface.vertices, kept)


def _mask_differences(
    reference: Shape, candidate: Shape, limit: Limit | None
) -> dict[str, Mask] | None:
    """None unless both are masks on one lattice."""
    alone = lone_voxels((reference, candidate), limit)
    if alone is None:
        return None
    (too_little, too_much), affine = alone
    errors = {
        "false_positive": mask_of(too_much, affine),
        "false_negative": mask_of(too_little, affine),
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


def with_normals(mesh: Any) -> Any:
    return _filtered(vtkTriangleMeshPointNormals(), mesh) if mesh.GetNumberOfPolys() else mesh


def _filtered(algorithm: Any, mesh: Any) -> Any:
    algorithm.SetInputData(mesh)
    algorithm.Update()
    return algorithm.GetOutput()
