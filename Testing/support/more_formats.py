"""Small files of the formats that neuroimaging, microscopy and deep learning programs write."""

import json

import nibabel
import numpy as np
import pytest
import roifile
import SimpleITK as sitk
from nibabel.gifti import GiftiCoordSystem, GiftiDataArray, GiftiImage
from PIL import Image
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from Testing.support.inputs import AFFINE, FLIP, dataset, image_of, labels, polydata

NAMES = "pair.hdr analyze.hdr a.gipl a.gipl.gz a.vtk a.vti a.mnc a.npy a.npz a.gif a.jpg a.gii"
NAMES += " a.gii.gz a.white a.geojson a.roi a.zip"
"""Of the samples that `write_other` makes."""
UPRIGHT = np.array([[-0.5, 0, 0, 20], [0, -1.5, 0, -31], [0, 0, 2.5, 7], [0, 0, 0, 1]])


def sphere():
    mesh = polydata()
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return vtk_to_numpy(mesh.GetPoints().GetData()).copy(), triangles.astype("i4")


def write_freesurfer(path, vertices, triangles, header=None):
    """`header` is that of the subject's MGH volume."""
    volume = header and {
        "head": [2, 0, 20],
        "valid": "1  # volume info valid",
        "filename": "filled.mgz",
        "volume": header["dims"][:3],
        "voxelsize": header["delta"],
        **dict(zip(("xras", "yras", "zras"), header["Mdc"], strict=True)),
        "cras": header["Pxyz_c"],
    }
    nibabel.freesurfer.write_geometry(path, vertices, triangles, "made by a test", volume)
    return path


def write_gifti(path, vertices, triangles, spaces=("unknown", "unknown"), matrix=None, meta=None):
    codes = (nibabel.nifti1.xform_codes.code[space] for space in spaces)
    system = GiftiCoordSystem(*codes, matrix)
    points = GiftiDataArray(vertices.astype("f4"), "pointset", coordsys=system, meta=meta)
    GiftiImage(darrays=[points, GiftiDataArray(triangles, "triangle")]).to_filename(path)
    return path


def write_vti(path, array, affine=AFFINE, in_cells=False):
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

    placed, image, writer = image_of(array, affine), vtkImageData(), vtkXMLImageDataWriter()
    image.SetDimensions(np.add(array.shape, in_cells))
    image.SetSpacing(placed.GetSpacing())
    image.SetDirectionMatrix(placed.GetDirection())
    image.SetOrigin((FLIP @ affine @ [*[-0.5 * in_cells] * 3, 1])[:3])
    data = image.GetCellData() if in_cells else image.GetPointData()
    data.SetScalars(numpy_to_vtk(array.ravel("F"), deep=True))
    writer.SetInputData(image)
    writer.SetFileName(str(path))
    writer.Write()
    return path


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def feature(rings, name=None, kind="Polygon", **geometry):
    properties = {"classification": {"name": name, "color": [255, 0, 0]}} if name else {}
    geometry |= {"type": kind, "coordinates": rings}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def write_geojson(path, *features):
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def write_rois(path, *rois):
    roifile.roiwrite(path, list(rois) if path.suffix == ".zip" else rois[0])
    return path


def write_scan(path, modality="CT"):
    pytest.importorskip("pydicom", "3", reason="Writing the test file needs pydicom 3.")
    scan = dataset(SOPClassUID="1.2.840.10008.5.1.4.1.1.2", SOPInstanceUID="1.2", Modality=modality)
    scan.save_as(path, implicit_vr=True, enforce_file_format=True)


def write_other(path):
    """A sample of the format that the ending names; the label maps hold `labels()`."""
    ending, picture = path.name.partition(".")[2], labels()[:, :, 4]
    if ending == "hdr":
        kind = nibabel.AnalyzeImage if path.stem == "analyze" else nibabel.Nifti1Pair
        kind(labels(), AFFINE).to_filename(path)
    elif ending in ("gipl", "gipl.gz", "vtk"):
        sitk.WriteImage(image_of(labels(), UPRIGHT), str(path))
    elif ending == "mnc":  # ITK stores its own coordinates as they are, where MINC means RAS.
        sitk.WriteImage(image_of(labels(), FLIP @ AFFINE), str(path))
    elif ending == "vti":
        write_vti(path, labels())
    elif ending in ("npy", "npz"):
        (np.save if ending == "npy" else np.savez_compressed)(path, labels())
    elif ending in ("gif", "jpg"):
        Image.fromarray(np.kron(picture > 0, np.full((8, 8), 255, "u1"))).save(path)
    elif ending in ("gii", "gii.gz"):
        write_gifti(path, *sphere())
    elif ending == "white":
        write_freesurfer(path, *sphere(), nibabel.MGHImage(labels(), AFFINE).header)
    elif ending == "geojson":
        write_geojson(path, feature([box(1, 2, 5, 9)], "Tumor"))
    else:
        write_rois(path, roifile.ImagejRoi.frompoints(np.tile(box(1, 2, 5, 9), (41, 1))))
    return path
