"""Analyze 7.5 and GIPL, which do not say how the patient lay. ITK places them, as in Slicer."""

from __future__ import annotations

import math

import SimpleITK as sitk

from ...results.notes import Note
from ..decoded import Decoded
from ..reading import Reading
from .itk import decode_image, header_reader
from .streams import Stream

_GIPL_HEADER_BYTES = 256
UNORIENTED = Note(
    "no_orientation",
    "Its format does not store how the patient lay, so it was placed as Slicer places it. It "
    "lines up with files that were saved in the same way; for others, convert it with the program "
    "that wrote it.",
)


def decode(reading: Reading) -> Decoded:
    return _decode(reading, "GiplImageIO", Stream.of_file(reading.path), _GIPL_HEADER_BYTES)


def decode_analyze(reading: Reading, voxels: Stream) -> Decoded:
    return _decode(reading, "NiftiImageIO", voxels, 0)


def _decode(reading: Reading, image_io: str, voxels: Stream, skip: int) -> Decoded:
    reader = header_reader(reading, image_io)
    voxel_bytes = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    # ITK would fill what a file lacks with whatever the memory held.
    if sum(map(len, voxels.blocks())) < skip + math.prod(reader.GetSize()) * voxel_bytes:
        raise reading.damaged()
    decoded = decode_image(reader.Execute(), reading.axes, reading.threshold)
    decoded.notes.append(UNORIENTED)
    return decoded
