"""Writing a segmentation as a .seg.nrrd or a NIfTI file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..geometry.grid import Grid, in_ras_order
from ..geometry.mask import Mask
from ..geometry.segmentation import Segment, Segmentation
from ..results.saving import checked_output, whole_file, write_table
from ..runtime.exceptions import InputError
from .decoded import LPS_TO_RAS
from .formats.utf8 import utf8_paths
from .suffixes import WRITTEN, without_suffix
from .terminology import tags_of_code

_GREY = 0.5, 0.5, 0.5


def write_segmentation(segmentation: Segmentation, path: str | os.PathLike[str]) -> None:
    """Save segments that are masks on the segmentation's grid.

    In a .seg.nrrd, overlaps go to further layers. A NIfTI file can hold none, nor any names and
    colours: those go to a colour table beside it, `NAME.labels.csv`.
    """
    target = checked_output(path, segmentation.source.files, WRITTEN)
    grid = segmentation.grid
    if grid is None:
        raise InputError(f"{segmentation.source.name} has no voxel grid to be saved on.")
    is_nifti, values = not target.name.lower().endswith(".nrrd"), _values(segmentation.segments)
    layers = [np.zeros(grid.shape, np.min_scalar_type(max(values, default=0)), order="F")]
    header = {
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    for index, (segment, value) in enumerate(zip(segmentation.segments, values, strict=True)):
        keys = {
            "ID": f"Segment_{value}",
            "Name": segment.name if segment.named else f"Segment_{segment.value or value}",
            "LabelValue": value,
            "Layer": _paint(layers, grid, segment, value),
            "Extent": " ".join(f"0 {size - 1}" for size in grid.shape),
            "Color": " ".join(map(str, segment.color or _GREY)),
            "Tags": tags_of_code(segment.code),
        }
        header |= {f"Segment{index}_{key}": str(text) for key, text in keys.items()}
        if is_nifti and layers[1:]:
            raise InputError(
                f'Output {target} cannot hold "{segment.name}", which overlaps another segment: '
                "NIfTI has one label for each voxel. Save it as .seg.nrrd, or choose segments that "
                "lie apart."
            )
    if is_nifti and any(segment.named for segment in segmentation.segments):
        _write_names(target, segmentation, values)
    image = _image(layers, grid)
    for key, text in () if is_nifti else header.items():
        image.SetMetaData(key, text)
    with whole_file(target) as scratch, utf8_paths():
        try:
            writer = "NiftiImageIO" if is_nifti else "NrrdImageIO"
            sitk.WriteImage(image, str(scratch), useCompression=True, imageIO=writer)
        except RuntimeError as error:
            raise OSError("the folder is read-only or the disk is full") from error


def _values(segments: Sequence[Segment]) -> list[int]:
    """Each segment keeps its label value if it can, since a plain label has no other name."""
    kept: dict[int, Segment] = {}
    for segment in sorted(segments, key=lambda segment: segment.named):
        if segment.value and 0 < segment.value < 2**16:
            kept.setdefault(segment.value, segment)
    own = {segment: value for value, segment in kept.items()}
    free = (value for value in count(1) if value not in kept)
    return [own.get(segment) or next(free) for segment in segments]


def _write_names(target: Path, segmentation: Segmentation, values: list[int]) -> None:
    """As the CSV colour table that Slicer and the option `label_names` read."""
    headings = "LabelValue", "Name", "Color_R", "Color_G", "Color_B", "Color_A"
    lines = (
        (value, segment.name, *(round(255 * part) for part in segment.color or _GREY), 255)
        for segment, value in zip(segmentation.segments, values, strict=True)
    )
    table = target.with_name(f"{without_suffix(target.name)}.labels.csv")
    table = checked_output(table, segmentation.source.files, (".csv",))
    write_table(table, headings, (dict(zip(headings, line, strict=True)) for line in lines))


def _paint(layers: list[np.ndarray], grid: Grid, segment: Segment, value: int) -> int:
    """Put the segment in the first layer that has room, and give that layer's index."""
    mask = segment.shape
    if mask is None:
        return 0
    first, affine = in_ras_order(layers[0], grid.affine)
    low = Grid(first.shape, affine).offset_of(mask.grid) if isinstance(mask, Mask) else None
    if (
        not isinstance(mask, Mask)
        or low is None
        or low.min() < 0
        or (low + mask.labels.shape > first.shape).any()
    ):
        raise InputError(f"Segment {segment.name} is not a mask on the segmentation's grid.")
    box, voxels = tuple(map(slice, low, low + mask.labels.shape)), mask.voxels()
    index = 0
    while (crop := in_ras_order(layers[index], grid.affine)[0][box])[voxels].any():
        index += 1
        if index == len(layers):
            layers.append(np.zeros_like(layers[0]))
    crop[voxels] = value
    return index


def _image(layers: list[np.ndarray], grid: Grid) -> Any:
    array = np.stack([layer.T for layer in layers], axis=-1) if layers[1:] else layers[0].T
    image = sitk.GetImageFromArray(array, isVector=len(layers) > 1)
    lps = LPS_TO_RAS @ grid.affine
    image.SetSpacing(grid.spacing_mm.tolist())
    image.SetDirection((lps[:3, :3] / grid.spacing_mm).ravel().tolist())
    image.SetOrigin(lps[:3, 3].tolist())
    return image
