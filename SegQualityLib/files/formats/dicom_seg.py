"""DICOM SEG: binary, fractional or label map frames, placed by their own positions."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...geometry.grid import shifted
from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..arrays import NO_PIXEL_SIZE, picture_affine
from ..decoded import Color, Decoded, Entry, Layer, Voxels
from ..limits import check_geometry, check_voxels
from ..values.voxels import cropped
from .dicom_items import coded, frame_groups
from .dicom_pixels import frame_reader
from .dicom_placement import Stack, sources_of, stacks_of

_SURFACE_SEGMENTATION = "1.2.840.10008.5.1.4.1.1.66.5"
_BACKGROUND = re.compile(r"|0|bg|.*back.?ground.*|un(label+ed|known|defined)|none|clear.*", re.I)
_XYZ_TO_RGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]]
)


def decode_seg(dataset: Any, threshold: float | None, spacing: tuple[float, ...] | None) -> Decoded:
    _check_supported(dataset)
    if threshold is not None and not 0 < threshold <= 1:
        threshold = None  # It is no fraction, and so is meant for the other input.
    is_labelmap = dataset.SegmentationType == "LABELMAP"
    background, stand_in = _background(dataset) if is_labelmap else (None, 0)
    decoded = Decoded()
    layers = {}
    if int(dataset.get("NumberOfFrames", 1)):
        layers = _layers(dataset, _labels_reader(dataset, threshold, stand_in), spacing, decoded)
    space = str(dataset.get("FrameOfReferenceUID") or "") or None
    for item in dataset.SegmentSequence:
        number = int(item.SegmentNumber)
        code = coded(item, "SegmentedPropertyTypeCodeSequence", "AnatomicRegionSequence")
        entry = Entry(str(item.get("SegmentLabel") or ""), number, code, _color(item), space)
        voxels = layers.get(0 if is_labelmap else number)
        if voxels and is_labelmap:
            voxels = replace(voxels, value=number or stand_in)
        if number != background:
            decoded.parts.append((entry, voxels))
    if dataset.SegmentationType == "FRACTIONAL" and threshold is not None:
        text = f"Its fractions of at least {threshold:g} count as inside."
        decoded.notes.append(Note("threshold", text))
    return decoded


def _check_supported(dataset: Any) -> None:
    if dataset.get("SOPClassUID") == _SURFACE_SEGMENTATION:
        raise InputError(
            "It is a DICOM surface segmentation, which is not supported. Export its meshes as STL."
        )
    if dataset.SegmentationType not in ("BINARY", "FRACTIONAL", "LABELMAP"):
        raise InputError(
            f"Its segmentation type, {dataset.SegmentationType}, is not supported. Export it as a "
            "binary or label map segmentation."
        )
    if "TotalPixelMatrixRows" in dataset:
        raise InputError("It is a tiled segmentation of a slide. Export it as a TIFF or PNG.")


def _background(dataset: Any) -> tuple[int | None, int]:
    """A label map's background value, and the value that stands in for a segment numbered 0."""
    if (padding := dataset.get("PixelPaddingValue")) is not None:
        return int(padding), int(padding)
    segments = {int(item.SegmentNumber): item for item in dataset.SegmentSequence}
    if 0 not in segments or _BACKGROUND.fullmatch(str(segments[0].get("SegmentLabel") or "")):
        return 0, 0
    if coded(segments[0], "SegmentedPropertyTypeCodeSequence") == "DCM^125040":  # Background.
        return 0, 0
    return None, min(set(range(len(segments) + 1)) - set(segments))


def _labels_reader(
    dataset: Any, threshold: float | None, stand_in: int
) -> Callable[[int], np.ndarray]:
    """From a frame's index to its labels, in which 0 is the background."""
    stored = frame_reader(dataset)
    if dataset.SegmentationType == "FRACTIONAL":
        full = int(dataset.MaximumFractionalValue)
        return lambda frame: _inside(stored(frame), full, threshold)
    if dataset.SegmentationType == "BINARY" and dataset.BitsAllocated > 1:
        return lambda frame: stored(frame) != 0
    if not stand_in:
        return stored
    swapped = np.arange(2**16, dtype=np.uint16)
    swapped[[0, stand_in]] = stand_in, 0
    return lambda frame: swapped[stored(frame)]


def _layers(
    dataset: Any,
    labels_of: Callable[[int], np.ndarray],
    spacing: tuple[float, ...] | None,
    decoded: Decoded,
) -> dict[int, Voxels]:
    """By segment number; a label map has one, under 0. `decoded` gets the grid and any notes."""
    groups = frame_groups(dataset, "SegmentIdentificationSequence")
    is_labelmap = dataset.SegmentationType == "LABELMAP"
    owners = np.array(
        [0 if is_labelmap else int(g["ReferencedSegmentNumber"].value) for g in groups]
    )
    size = np.array([dataset.Columns, dataset.Rows, 1], int)

    def omits_frames() -> bool:
        """A program that keeps a wholly empty slice keeps them all."""
        places = frame_groups(dataset, "PlanePositionSequence")
        keys = [tuple(place.ImagePositionPatient) for place in places]
        return set(keys) == {key for frame, key in enumerate(keys) if labels_of(frame).any()}

    if any(frame_groups(dataset, "PlanePositionSequence")):
        stacks = stacks_of(dataset, owners, omits_frames, decoded.notes)
        if len(stacks) == 1 and not stacks[0].warp:
            # Empty frames are left out, so the scan is taken to go on beyond either end.
            shape = stacks[0].corners.max(axis=0) + size + (0, 0, 1)
            decoded.grid = tuple(shape.tolist()), stacks[0].affine
    else:
        stacks = [_picture(dataset, owners, spacing, decoded)]
        decoded.grid = tuple(size.tolist()), stacks[0].affine
    dtype = np.uint16 if dataset.BitsAllocated > 8 else np.uint8
    return {
        owner: _voxels(stack, owners[stack.frames] == owner, size, dtype, labels_of)
        for stack in stacks
        for owner in set(owners[stack.frames].tolist())
    }


def _picture(
    dataset: Any, owners: np.ndarray, spacing: tuple[float, ...] | None, decoded: Decoded
) -> Stack:
    """Frames drawn on an image without patient geometry, such as a radiograph, lie as a picture."""
    if len(set(owners.tolist())) < len(owners) or len(set(sources_of(dataset))) > 1:
        raise InputError(
            "It has frames of several images, but no positions for them, which is not supported. "
            "Export a segmentation for each image."
        )
    own = frame_groups(dataset, "PixelMeasuresSequence")[0].get("PixelSpacing")
    decoded.takes_spacing = not own
    if own:
        spacing = tuple(map(float, own))
        check_geometry(np.array(spacing))
    elif not spacing:
        decoded.notes.append(NO_PIXEL_SIZE)
    return Stack(np.arange(len(owners)), np.zeros((len(owners), 3), int), picture_affine(spacing))


def _voxels(
    stack: Stack,
    own: np.ndarray,
    size: np.ndarray,
    dtype: type,
    labels_of: Callable[[int], np.ndarray],
) -> Voxels:
    corners, first = stack.corners[own], stack.corners[own].min(axis=0)
    size = size * (1, 1, stack.depth)
    shape = np.ptp(corners, axis=0) + size
    check_voxels(shape)
    for k in np.flatnonzero(np.bincount(corners[:, 2]) > 1):
        tiles = corners[corners[:, 2] == k]
        if (np.abs(tiles[:, None] - tiles) < size).all(axis=2).sum() > len(tiles):
            raise InputError("A segment has several frames in one place. Export one time point.")
    labels: np.ndarray = np.zeros(shape[::-1], dtype)
    for frame, corner in zip(stack.frames[own].tolist(), corners - first, strict=True):
        labels[tuple(map(slice, corner, corner + size))[::-1]] = labels_of(frame)
    return Voxels(cropped(Layer(labels.T, shifted(stack.affine, first))), 1, stack.warp)


def _inside(pixels: np.ndarray, full: int, threshold: float | None) -> np.ndarray:
    if threshold is not None:
        return pixels >= threshold * full
    if ((pixels != 0) & (pixels != full)).any():
        raise InputError(
            "It is a fractional segmentation. Set threshold (such as 0.5) to the least fraction, "
            "above 0 and at most 1, that counts as inside."
        )
    return pixels != 0


def _color(item: Any) -> Color | None:
    """sRGB from DICOM's 16-bit CIELab, with the white point that Slicer and dcmqi use."""
    stored = np.ravel(item.get("RecommendedDisplayCIELabValue") or ())
    if len(stored) != 3:
        return None
    lightness, a, b = stored / 65535 * (100, 255, 255) - (0, 128, 128)
    root = (lightness + 16) / 116 + np.array([a / 500, 0, -b / 200])
    xyz = np.where(root > 6 / 29, root**3, (root - 4 / 29) * 108 / 841) * (0.95047, 1, 1.08883)
    linear = (_XYZ_TO_RGB @ xyz).clip(0, 1)
    rgb = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return float(rgb[0]), float(rgb[1]), float(rgb[2])
