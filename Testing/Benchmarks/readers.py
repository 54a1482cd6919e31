"""From a file to its segments and their boxes, beside the usual ways of doing that."""

import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import SimpleITK as sitk
from scipy import ndimage

import SegQualityLib as sq
from SegQualityLib.files import load
from Testing.Benchmarks.timing import Case, data_folder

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


def with_pydicom(path):
    for structure in pydicom.dcmread(path).ROIContourSequence:
        for contour in structure.get("ContourSequence", ()):
            np.reshape(contour.ContourData, (-1, 3))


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


def cases():
    for name in (*REAL, "dicom/breast_rtstruct.dcm"):
        yield case(name, data_folder() / name)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("whole_body.nii.gz", "whole_body.nrrd"):
            yield case(name, whole_body(Path(folder, name)))
