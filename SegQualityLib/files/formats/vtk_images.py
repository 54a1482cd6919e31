"""VTK's images, in .vti and .vtk files. Their coordinates are LPS, as in Slicer and ITK."""

from __future__ import annotations

import re

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy

from ...runtime.exceptions import InputError
from ...wording import listing
from ..decoded import LPS_TO_RAS, Decoded
from ..limits import check_geometry, check_voxels
from ..reading import Reading
from ..values.channels import decode_in_order
from .meshes import header_of, read_with_vtk


def decode(reading: Reading) -> Decoded:
    header = header_of(reading.path)
    if sizes := re.search(rb"DIMENSIONS((?:\s+\d+){3})", header):
        check_voxels(map(int, sizes[1].split()))
    if extent := re.search(rb'WholeExtent="([^"]+)"', header):
        check_voxels(np.diff(np.array(extent[1].split(), int))[::2] + 1)
    if reading.suffix == ".vti":
        image = read_with_vtk(reading, reading.path, "vtkIOXML", "vtkXMLImageDataReader")
    else:
        image = read_with_vtk(reading, reading.path, "vtkIOLegacy", "vtkStructuredPointsReader")
    shape, first = np.array(image.GetDimensions()), np.array(image.GetExtent()[::2], float)
    data = image.GetPointData()
    if not data.GetNumberOfArrays():  # Each cell is a voxel, and the points are their corners.
        data, first, shape = image.GetCellData(), first + (shape > 1) / 2, np.maximum(shape - 1, 1)
    if not data.GetNumberOfArrays():
        raise reading.damaged()
    if data.GetNumberOfArrays() > 1 and not data.GetScalars():
        names = listing(map(data.GetArrayName, range(data.GetNumberOfArrays())))
        raise InputError(f"It has the arrays {names}. Save it with the labels as its scalars.")
    values = vtk_to_numpy(data.GetScalars() or data.GetArray(0))
    lps = np.reshape(image.GetIndexToPhysicalMatrix().GetData(), (4, 4))
    lps[:3, 3] += lps[:3, :3] @ first
    check_geometry(np.array(image.GetSpacing()), lps)
    array = values.reshape(*shape[::-1], -1).transpose(2, 1, 0, 3)
    return decode_in_order(array, LPS_TO_RAS @ lps, reading.axes, reading.threshold)
