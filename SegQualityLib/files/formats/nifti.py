"""NIfTI-1 and NIfTI-2, in one file or two. ITK places the image, as it does in Slicer."""

from __future__ import annotations

import io
import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ...geometry.shape import box_corners
from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..decoded import Decoded
from ..limits import check_geometry, check_voxels
from ..reading import Reading, unsupported
from ..values.channels import ExtraAxes, decode_slabs, decode_volumes
from ..values.voxels import unscaled
from .itk import affine_of
from .label_tables import caret_table
from .nifti_headers import as_first_version, is_whole_header, read_header
from .streams import Stream
from .unoriented import decode_analyze

_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8"}
_TYPES |= {256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_PLAIN_BYTES = 352
_MOST_EXTENSION_BYTES = 2**24
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}


def decode(reading: Reading) -> Decoded:
    stream = voxels = Stream.of_file(reading.path)
    header = read_header(stream)
    if reading.suffix.startswith(".hdr"):
        if not is_whole_header(stream):
            raise reading.damaged()
        voxels = Stream.of_file(reading.use(_img_of(reading)))
        if header is None:
            return decode_analyze(reading, voxels)
    sizes = [] if header is None else header["dim"][1 : header["dim"][0] + 1].tolist()
    if not sizes or min(sizes) < 1 or (voxels is stream) != header["magic"].startswith(b"n+"):
        raise reading.damaged()
    if len(sizes) == 1:
        raise unsupported("a single axis", "Give a 2D or 3D label map.")
    check_voxels(sizes)
    if header["datatype"] not in _TYPES:
        raise unsupported(
            f"the data type {header['datatype']} (colours, bits, or complex or 128-bit numbers)",
            "Store labels as integers.",
        )
    affine, notes = _placement(header, (*sizes, 1)[:3])
    offset = int(max(header["vox_offset"], header["sizeof_hdr"] + 4 if voxels is stream else 0))
    slabs = partial(_slabs, voxels, header, math.prod(sizes), offset)
    decoded = decode_slabs(slabs, sizes, affine, reading.axes, reading.threshold)
    before = min(offset, _MOST_EXTENSION_BYTES) if voxels is stream else _MOST_EXTENSION_BYTES
    table = caret_table(stream.start(before)[:before]) if before > _PLAIN_BYTES else {}
    return replace(decoded, table=table, notes=notes + decoded.notes)


def decode_nibabel(image: Any, axes: ExtraAxes, threshold: float | None) -> Decoded:
    """An image that nibabel holds, where its `affine` puts it."""
    if image.affine is None:
        raise InputError("It has no affine. Give it one, or give its array with spacing.")
    check_voxels(image.shape)
    affine, array = np.array(image.affine, float), np.asanyarray(image.dataobj)
    if hasattr(image.header, "get_xyzt_units"):
        affine[:3] *= _MM_PER_UNIT.get(int(image.header["xyzt_units"]) & 7, 1.0)
    check_geometry(np.linalg.norm(affine[:3, :3], axis=0), affine)
    if (slope := getattr(image.dataobj, "slope", 1)) != 1:
        array = unscaled(array, abs(float(slope)))
    decoded = decode_volumes(np.atleast_3d(array), affine, axes, threshold)
    extensions = io.BytesIO()
    if listed := getattr(image.header, "extensions", None):
        listed.write_to(extensions, False)
    return replace(decoded, table=caret_table(extensions.getvalue()))


def _img_of(reading: Reading) -> Path:
    stem = reading.path.name[: -len(reading.suffix)]
    paths = [reading.path.with_name(stem + ending) for ending in (".img", ".img.gz", ".IMG")]
    return next(filter(Path.is_file, paths), paths[0])


def _slabs(stream: Stream, header: Any, count: int, offset: int) -> Iterator[np.ndarray]:
    dtype = np.dtype(header.dtype["datatype"].byteorder + _TYPES[header["datatype"]])
    slope, intercept = np.nan_to_num(header["scl"], posinf=0, neginf=0).tolist()
    for slab in stream.slabs(dtype, count, offset):
        if not slope or (slope, intercept) == (1, 0):
            yield slab
        else:
            yield unscaled(slab * slope + intercept, abs(slope) if dtype.kind != "f" else 0)


def _placement(header: Any, shape: tuple[int, ...]) -> tuple[np.ndarray, list[Note]]:
    has_qform, has_sform = header["qform_code"] > 0, header["sform_code"] > 0
    spacing = header["pixdim"][1:4][np.array(shape) > 1]
    check_geometry(
        spacing, header["quatern"] if has_qform else 0, header["srow"] if has_sform else 0
    )
    sform = np.eye(4)
    sform[:3] = header["srow"].astype(float) * _MM_PER_UNIT.get(header["xyzt_units"] & 7, 1.0)
    try:
        affine = _placed_by_itk(header)
    except RuntimeError:
        if has_qform or not has_sform:
            raise
        return sform, []  # A sheared sform, which ITK cannot hold.
    if not has_sform:
        unplaced = "Its header has neither a qform nor an sform, so it was put at the origin."
        return affine, [] if has_qform else [Note("no_position", unplaced)]
    used_form, other_form, other = "qform" if has_qform else "pixdim", "sform", sform
    if has_qform and _apart_mm(affine, sform, shape) == 0:
        used_form, other_form, other = "sform", "qform", _placed_by_itk(header, sform_code=0)
    if not (apart := _apart_mm(affine, other, shape)):
        return affine, []
    text = (
        f"Its {used_form} and {other_form} disagree by up to {apart:.3g} mm. The {used_form} was "
        f"used, as in Slicer; if the {other_form} is the right one, correct the header."
    )
    return affine, [Note("forms_disagree", text)]


def _placed_by_itk(header: Any, **changes: Any) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "header.nii")
        path.write_bytes(as_first_version(header, **changes))
        reader = sitk.ImageFileReader()
        reader.SetImageIO("NiftiImageIO")
        reader.SetFileName(str(path))
        reader.ReadImageInformation()
    affine = affine_of(reader)
    if header["dim"][0] == 2 and "dim" not in changes and abs(np.linalg.det(affine)) < 1e-30:
        # ITK flattens a 2D image onto the axial plane, where a coronal one has no area.
        return _placed_by_itk(header, **changes, dim=[3, 2, 2, 1, 1, 1, 1, 1])
    return affine


def _apart_mm(affine: np.ndarray, other: np.ndarray, shape: tuple[int, ...]) -> float:
    """How far apart the two put a corner of the image; 0 where that is a small part of a voxel."""
    corners = box_corners(np.zeros(3), np.subtract(shape, 1))
    difference = (affine - other)[:3]
    apart = np.linalg.norm(corners @ difference[:, :3].T + difference[:, 3], axis=1).max()
    return float(apart) if apart > 0.1 * np.linalg.norm(affine[:3, :3], axis=0).min() else 0.0
