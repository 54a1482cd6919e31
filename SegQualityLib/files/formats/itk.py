"""NRRD, with Slicer's and MITK's segments, MetaImage, and images that SimpleITK holds."""

from __future__ import annotations

import math
import operator
import re
from itertools import count, takewhile
from types import SimpleNamespace
from typing import Any

import numpy as np
import SimpleITK as sitk

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..arrays import sizes_of
from ..decoded import LPS_TO_RAS, Decoded, Entry, Layer, Voxels
from ..isolation import printed_by_readers
from ..limits import check_geometry, check_voxels
from ..reading import Reading
from ..terminology import code_of_tags
from ..values.channels import ExtraAxes, decode_in_order
from ..values.voxels import decode_array, labels_of
from .itk_headers import Header, read_header
from .label_tables import Table, mitk_tables
from .units import mm_per

_SCAN_EXTENT = re.compile(r"Reference image geometry\|(?:[^;|]*;){16}" + r"(-?\d+);" * 6)


def decode(reading: Reading) -> Decoded:
    is_meta = reading.suffix in (".mha", ".mhd")
    header = read_header(reading.path, is_meta)
    header.check_supported()
    header.check_series()
    for path in header.data_paths:
        if path != reading.path:
            reading.use(path)
    reader = header_reader(reading, "MetaImageIO" if is_meta else "NrrdImageIO")
    sample = sitk.GetArrayFromImage(sitk.Image([1, 1], reader.GetPixelID()))
    shape = (*reader.GetSize(), 1)[:3]
    is_one_volume = math.prod(reader.GetSize()[3:]) * reader.GetNumberOfComponents() == 1
    scale = _scale_to_mm(header, reading, min(reader.GetDimension(), 3))
    if header.is_plain and is_one_volume and sample.dtype.kind in "iuf":
        dtype = sample.dtype.newbyteorder(header.byte_order)
        threshold = None if reader.HasMetaDataKey("Segment0_ID") else reading.threshold
        labels, notes = labels_of(lambda: header.slabs(dtype, math.prod(shape)), shape, threshold)
        decoded = _decoded(reader, labels, ExtraAxes(), None, scale)
    else:
        for stream in header.streams if header.is_plain else ():
            stream.verify()
        image = reader.Execute()
        if is_meta and printed_by_readers():  # MetaIO reports missing voxels in no other way.
            raise reading.damaged()
        decoded, notes = _decoded(image, _array(image), reading.axes, reading.threshold, scale), []
    decoded.notes += notes + header.notes()
    decoded.takes_spacing = not header.has_voxel_size
    if decoded.takes_spacing and not reading.spacing:
        text = "Its header has no voxel size, so 1 mm was assumed. Set spacing if that is wrong."
        decoded.notes.append(Note("no_voxel_size", text))
    return decoded


def header_reader(reading: Reading, image_io: str) -> Any:
    """ITK's reader, once it has read a header that is within the limits."""
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(reading.path))
    reader.ReadImageInformation()
    check_voxels((*reader.GetSize(), reader.GetNumberOfComponents()))
    check_geometry(np.array(reader.GetSpacing()), reader.GetOrigin(), reader.GetDirection())
    return reader


def _scale_to_mm(header: Header, reading: Reading, axes: int) -> np.ndarray:
    """The factor for each axis of space. ITK ignores units, and takes a missing size for 1."""
    scale = np.ones(4)
    if header.has_voxel_size:
        scale[: len(header.units)] = [mm_per(unit) or 1 for unit in header.units]
    else:
        scale[:axes] = sizes_of(reading.spacing, axes)[:: -1 if axes == 2 else 1]
    return scale


def affine_of(image: Any) -> np.ndarray:
    """From the first three indices of an image, or of a reader's header, to RAS."""
    axes = image.GetDimension()
    kept = min(axes, 3)
    steps = np.reshape(image.GetDirection(), (axes, axes)) * image.GetSpacing()
    lps = np.eye(4)
    lps[:kept, :kept] = steps[:kept, :kept]
    lps[:kept, 3] = image.GetOrigin()[:kept]
    return LPS_TO_RAS @ lps


def decode_image(image: Any, axes: ExtraAxes, threshold: float | None) -> Decoded:
    return _decoded(image, _array(image), axes, threshold, np.ones(4))


def _decoded(
    image: Any, array: np.ndarray, axes: ExtraAxes, threshold: float | None, scale: np.ndarray
) -> Decoded:
    header = {key: image.GetMetaData(key) for key in image.GetMetaDataKeys()}
    affine = scale[:, None] * affine_of(image)
    if "Segmentation_Extent" in header:
        # The oldest layout is in RAS, and its origin is that of the index (0, 0, 0).
        affine = LPS_TO_RAS @ affine
        affine[:3, 3] += affine[:3, :3] @ np.array(header["Segmentation_Extent"].split()[::2], int)
    if "Segment0_ID" in header:
        extra = np.ndindex(array.shape[3:])
        return _segments(header, [array[(..., *index)] for index in extra], affine)
    tables = mitk_tables(header)
    if len(tables) > 1 and array.shape[4:] == (len(tables),):
        return _groups(array, affine, axes, tables)
    decoded = decode_in_order(array, affine, axes, threshold)
    decoded.table = tables[0] if len(tables) == 1 else {}
    return decoded


def _array(image: Any) -> np.ndarray:
    """A view indexed [i, j, k, fourth index, component]."""
    view = sitk.GetArrayViewFromImage(image)
    # The view alone would not keep the image's memory alive.
    array = np.asarray(SimpleNamespace(__array_interface__=view.__array_interface__, owner=image))
    i, j, k = (*image.GetSize(), 1)[:3]
    stack = array.reshape(-1, k, j, i, image.GetNumberOfComponentsPerPixel())
    return stack.transpose(3, 2, 1, 0, 4)


def _groups(array: np.ndarray, affine: np.ndarray, axes: ExtraAxes, tables: list[Table]) -> Decoded:
    """MITK's groups of labels, which may overlap as Slicer's layers do."""
    decoded = Decoded(grid=(array.shape[:3], affine))
    for index, table in enumerate(tables):
        group = decode_in_order(array[..., index], affine, ExtraAxes(frame=axes.frame), None)
        assert group.plain
        decoded.parts += [(entry, Voxels(group.plain, v)) for v, entry in table.items() if v]
        decoded.notes = group.notes
    return decoded


def _segments(header: dict[str, str], arrays: list[np.ndarray], affine: np.ndarray) -> Decoded:
    if any(k.endswith("Representation") and "Fractional" in v for k, v in header.items()):
        raise InputError("It holds fractional label maps. Save it from Slicer as binary ones.")
    layers = [decode_array(array, affine, None).plain for array in arrays]
    decoded = Decoded(grid=(arrays[0].shape, affine))
    if scan := _SCAN_EXTENT.search(header.get("Segmentation_ConversionParameters", "")):
        decoded.is_volume = all(map(operator.ne, scan.groups()[::2], scan.groups()[1::2]))
    elif offset := header.get("Segmentation_ReferenceImageExtentOffset", "").split():
        # A picture's one slice is its slice 0.
        flat = (int(first) for first, n in zip(offset, arrays[0].shape, strict=False) if n == 1)
        decoded.is_volume = all(flat)
    for index in takewhile(lambda n: f"Segment{n}_ID" in header, count()):
        prefix = f"Segment{index}_"
        keys = {k.removeprefix(prefix): v for k, v in header.items() if k.startswith(prefix)}
        value = int(keys["LabelValue"]) if "LabelValue" in keys else None
        color = [float(c) for c in keys.get("Color", keys.get("DefaultColor", "")).split()]
        entry = Entry(
            keys.get("Name") or keys["ID"],
            index + 1 if value is None else value,
            code_of_tags(keys.get("Tags", "")),
            (color[0], color[1], color[2]) if len(color) >= 3 else None,
        )
        decoded.parts.append((entry, _voxels(layers, int(keys.get("Layer", index)), value)))
    if arrays[0].size == 1 and not any(array.any() for array in arrays):
        decoded.grid = None  # Slicer's way of saving a segmentation whose segments are all empty.
    return decoded


def _voxels(layers: list[Layer | None], index: int, value: int | None) -> Voxels | None:
    if 0 <= index < len(layers) and (layer := layers[index]):
        return Voxels(layer, value)
    if layers[0] and layers[0].labels.size == 1:
        return None
    raise InputError(f"A segment is in layer {index}, which the file lacks. Save it again.")
