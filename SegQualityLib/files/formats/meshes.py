"""STL, PLY, OBJ, VTP and VTK meshes, read and placed as Slicer does."""

from __future__ import annotations

import re
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow

from ...exceptions import InputError
from ..decoded import Decoded, Mesh, Rings
from ..limits import check_triangles
from ..reading import Reading

_READERS = {
    ".stl": ("vtkIOGeometry", "vtkSTLReader"),
    ".obj": ("vtkIOGeometry", "vtkOBJReader"),
    ".ply": ("vtkIOPLY", "vtkPLYReader"),
    ".vtp": ("vtkIOXML", "vtkXMLPolyDataReader"),
    ".vtk": ("vtkIOLegacy", "vtkPolyDataReader"),
}
_HEADER_BYTES = 4096
_COUNTS = re.compile(rb'(?:^element \w+ |^POINTS |NumberOf(?:Points|Polys)=")(\d+)', re.MULTILINE)


def decode(reading: Reading) -> Decoded:
    polydata = read_polydata(reading, reading.path, reading.suffix)
    marker = re.search(rb"SPACE=(RAS|LPS)", _header(reading.path))
    space = marker[1].decode() if marker else text_field(polydata, "SPACE") or reading.mesh_space
    return Decoded(parts=[(None, mesh_of(polydata, space))])


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES)


def read_polydata(reading: Reading, path: Path, suffix: str) -> Any:
    header = _header(path)
    check_triangles(max(map(int, _COUNTS.findall(header)), default=0))
    if suffix == ".vtk" and (kind := re.search(rb"DATASET (?!POLYDATA)(\w+)", header)):
        raise InputError(
            f"It holds {kind[1].decode()} and not a surface. Save a label map as NRRD, or extract "
            "a volume mesh's surface."
        )
    complaints = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(complaints)
    module, name = _READERS[suffix]
    reader = getattr(import_module(f"vtkmodules.{module}"), name)()
    reader.SetFileName(str(path))
    reader.Update()
    polydata = reader.GetOutput()
    if reader.GetErrorCode() or complaints.GetOutput():
        raise reading.damaged()
    return polydata


def text_field(polydata: Any, name: str) -> str:
    array = polydata.GetFieldData().GetAbstractArray(name)
    return str(array.GetValue(0)) if array and array.GetNumberOfValues() else ""


def points_ras(polydata: Any, space: str) -> np.ndarray:
    points = np.array(vtk_to_numpy(polydata.GetPoints().GetData()), float)
    if space.lower() == "lps":
        points[:, :2] *= -1
    return points


def mesh_of(polydata: Any, space: str) -> Mesh | None:
    """None if it is empty."""
    if not polydata.GetNumberOfPoints():
        return None
    check_has_faces(polydata)
    if polydata.GetNumberOfStrips() or polydata.GetPolys().IsHomogeneous() != 3:
        from ...shapes.polydata import from_polydata  # Slow to import, and seldom needed.

        triangles = from_polydata(polydata).triangles
    else:
        triangles = vtk_to_numpy(polydata.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return Mesh(points_ras(polydata, space), np.array(triangles))


def rings_of(polydata: Any, space: str) -> Rings:
    """Each line or polygon as a ring."""
    rings: list[np.ndarray] = []
    for cells in (polydata.GetLines(), polydata.GetPolys()):
        if cells.GetNumberOfCells():
            points = points_ras(polydata, space)[vtk_to_numpy(cells.GetConnectivityArray())]
            rings += np.split(points, vtk_to_numpy(cells.GetOffsetsArray())[1:-1])
    return Rings(rings)


def check_has_faces(polydata: Any) -> None:
    faces = polydata.GetNumberOfPolys() + polydata.GetNumberOfStrips()
    check_triangles(faces)
    if polydata.GetNumberOfPoints() and not faces:
        raise InputError(
            "It has points or lines but no faces, so it is cut short or is not a surface. "
            "Export it again as a closed surface."
        )
