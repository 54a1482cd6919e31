"""From a file to its segments and their boxes, beside the usual ways of doing that."""

import json
import shutil
import tempfile
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import roifile
import shapely
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

import SegQualityLib as sq
from SegQualityLib.files import load
from Testing.Benchmarks.timing import Case, data_folder
from Testing.support.inputs import circle
from Testing.support.more_formats import feature, write_geojson, write_rois, write_vti

REAL = (
    "ct_many_labels/reference_full_model.nii.gz",
    "brain_tissue/reference.nii.gz",
    "ct_head_neck_raters/oncologist_merged.nrrd",
    "ct_head_neck_raters/oncologist",
)


def with_simpleitk(path):
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        image = sitk.ReadImage(str(file))
        if "float" in image.GetPixelIDTypeAsString():
            image = sitk.Cast(image, sitk.sitkUInt16)
        statistics = sitk.LabelShapeStatisticsImageFilter()
        statistics.ComputePerimeterOff()
        statistics.Execute(image)


def with_nibabel(path):
    array = np.asarray(nibabel.load(path).dataobj)
    ndimage.find_objects((array.astype(np.uint16) if array.dtype.kind == "f" else array).T)


def with_argmax(path):
    ndimage.find_objects(np.asarray(nibabel.load(path).dataobj).argmax(axis=-1))


def with_layers(path):
    for layer in np.moveaxis(sitk.GetArrayFromImage(sitk.ReadImage(str(path))), -1, 0):
        ndimage.find_objects(layer)


def with_vtk(path):
    reader = vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    values = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars())
    ndimage.find_objects(values.reshape(reader.GetOutput().GetDimensions()[::-1]))


def with_numpy(path):
    stored = np.load(path)
    ndimage.find_objects(stored if path.suffix == ".npy" else stored["arr_0"])


def with_pillow(path):
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    ndimage.find_objects(np.stack([np.asarray(Image.open(file)) for file in files]))


def with_pydicom(path):
    for structure in pydicom.dcmread(path).ROIContourSequence:
        for contour in structure.get("ContourSequence", ()):
            np.reshape(contour.ContourData, (-1, 3))


def with_export(folder):
    for file in folder.iterdir():
        if pydicom.dcmread(file, stop_before_pixels=True).Modality == "RTSTRUCT":
            with_pydicom(file)


def with_frame(path):
    ndimage.find_objects(nibabel.load(path).dataobj[..., 2].T)


def parsed(path):
    return shapely.from_geojson(path.read_text())


def with_shapely(path):
    """A class is the union of its objects."""
    shapely.union_all(shapely.get_parts(parsed(path)))


def with_roifile(path):
    shapely.union_all([shapely.polygons(roi.coordinates()) for roi in roifile.roiread(path)])


def whole_body(path):
    """512 x 512 x 1000 voxels with 100 ellipsoids."""
    array = np.zeros((1000, 512, 512), np.uint8)
    z, y, x = np.ogrid[-1:1:90j, -1:1:100j, -1:1:70j]
    for label, (k, j, i) in enumerate(np.ndindex(10, 2, 5), 1):
        box = array[5 + 100 * k :, 130 + 130 * j :, 60 + 80 * i :][:90, :100, :70]
        box[x * x + y * y + z * z < 1] = label
    sitk.WriteImage(sitk.GetImageFromArray(array), str(path), useCompression=True)
    return path


def case(name, path):
    peers = {"SimpleITK": lambda: with_simpleitk(path)}
    if path.name.endswith(".nii.gz"):
        peers["nibabel, SciPy"] = lambda: with_nibabel(path)
    if path.suffix == ".dcm":
        peers = {"pydicom": lambda: with_pydicom(path)}
    return Case(f"read {name}", lambda: load(path, "reference", sq.Options()), peers)


def other_formats(folder):
    """Writes each file, and yields its name, its peers by their names, and options."""
    image = sitk.ReadImage(str(data_folder() / "brain_tissue/reference.nii.gz"), sitk.sitkUInt8)
    array = sitk.GetArrayFromImage(image)
    for name in ("pair.hdr", "brain.gipl", "brain.vtk", "brain.mnc"):
        sitk.WriteImage(image, str(folder / name))
        own = {"nibabel, SciPy": with_nibabel} if name == "brain.mnc" else {}
        yield name, own | {"SimpleITK": with_simpleitk}, {}
    write_vti(folder / "brain.vti", array.T)
    yield "brain.vti", {"VTK, SciPy": with_vtk}, {}
    for number, pixels in enumerate(array):
        pixels.tofile(folder / f"{number}.raw")
    (folder / "series.nhdr").write_text(
        "NRRD0004\ntype: uint8\ndimension: 3\nsizes: {} {} {}\n".format(*image.GetSize())
        + f"spacings: 1 1 1\nencoding: raw\ndata file: %d.raw 0 {len(array) - 1} 1\n"
    )
    (folder / "series.mhd").write_text(
        "NDims = 3\nDimSize = {} {} {}\nElementSpacing = 1 1 1\n".format(*image.GetSize())
        + "ElementType = MET_UCHAR\nElementDataFile = LIST\n"
        + "".join(f"{number}.raw\n" for number in range(len(array)))
    )
    for name in ("series.nhdr", "series.mhd"):
        yield name, {"SimpleITK": with_simpleitk}, {}
    groups = sitk.Compose([image == 1, image == 2])
    table = [{"labels": [{"value": 1, "name": name}]} for name in ("fluid", "grey")]
    groups.SetMetaData("org.mitk.multilabel.segmentation.labelgroups", json.dumps(table))
    sitk.WriteImage(groups, str(folder / "mitk.nrrd"), useCompression=True)
    yield "mitk.nrrd", {"SimpleITK, SciPy": with_layers}, {}
    nibabel.AnalyzeImage(array.T, np.eye(4)).to_filename(folder / "analyze.hdr")
    yield "analyze.hdr", {"nibabel, SciPy": with_nibabel}, {}
    classes = np.stack([value == array.T for value in range(4)], axis=-1) / np.float32(1)
    nibabel.Nifti1Image(classes, np.eye(4)).to_filename(folder / "channels.nii.gz")
    yield "channels.nii.gz", {"nibabel, SciPy": with_argmax}, {"channels": "last", "threshold": 0.5}
    nibabel.Nifti1Image(np.stack([array.T] * 4, -1), np.eye(4)).to_filename(folder / "cine.nii.gz")
    yield "cine.nii.gz", {"nibabel, SciPy": with_frame}, {"frame": 2}
    (folder / "export").mkdir()
    shutil.copy(data_folder() / "dicom/breast_rtstruct.dcm", folder / "export")
    for number in range(100):
        shutil.copy(min((data_folder() / "dicom/ct").iterdir()), folder / f"export/CT{number}.dcm")
    yield "export", {"pydicom": with_export}, {}
    np.save(folder / "brain.npy", array)
    np.savez_compressed(folder / "brain.npz", array)
    for name in ("brain.npy", "brain.npz"):
        yield name, {"NumPy, SciPy": with_numpy}, {"spacing": 1}
    (folder / "slices").mkdir()
    for number, pixels in enumerate(array):
        Image.fromarray(pixels).save(folder / "slices" / f"{number:03}.png")
    yield "slices", {"Pillow, SciPy": with_pillow}, {"spacing": 1}
    for name in ("axons.gif", "axons.jpg"):
        Image.open(data_folder() / "axons_2d/manual.png").convert("L").save(folder / name)
        yield name, {"Pillow, SciPy": with_pillow}, {"threshold": 200 if "jpg" in name else None}
    surface = nibabel.load(data_folder() / "cortex_surfaces/pial_left.gii.gz")
    surface.to_filename(folder / "pial.gii")
    yield "pial.gii", {"nibabel": nibabel.load}, {}
    nibabel.freesurfer.write_geometry(folder / "lh.pial", *surface.agg_data())
    yield "lh.pial", {"nibabel": nibabel.freesurfer.read_geometry}, {}
    cells = [circle(9, 0, 20 * np.add(at, 1), 32)[:, :2] for at in np.ndindex(40, 50)]
    write_geojson(
        folder / "cells.geojson",
        *(feature([[*c, c[0]]], "Cell") for c in map(np.ndarray.tolist, cells)),
    )
    yield "cells.geojson", {"Shapely": with_shapely, "Shapely, parsing alone": parsed}, {}
    rois = [roifile.ImagejRoi.frompoints(cell, name=str(n)) for n, cell in enumerate(cells)]
    write_rois(folder / "cells.zip", *rois)
    yield "cells.zip", {"roifile, Shapely": with_roifile, "roifile alone": roifile.roiread}, {}


def cases():
    for name in (*REAL, "dicom/breast_rtstruct.dcm"):
        yield case(name, data_folder() / name)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("whole_body.nii.gz", "whole_body.nrrd"):
            yield case(name, whole_body(Path(folder, name)))
        for name, peers, options in other_formats(Path(folder)):
            path = Path(folder, name)
            ours = partial(load, path, "reference", sq.Options(**options))
            theirs = {peer: partial(function, path) for peer, function in peers.items()}
            yield Case(f"read format {name}", ours, theirs)
