"""Arrays and pictures, which do not say where they lie, and often not what their axes are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.grid import Grid
from ..geometry.segmentation import Segmentation
from ..results.notes import Note
from ..runtime.exceptions import InputError
from .decoded import Decoded, Layer
from .limits import check_voxels
from .values.channels import ExtraAxes, decode_in_order
from .values.voxels import cropped

NO_PIXEL_SIZE = Note(
    "no_pixel_size",
    "It has no pixel size, so columns in mm are in pixels. Set spacing to get millimetres.",
)
_MOST_COLOR_CHANNELS = 4
_LEAST_CLASS_PIXELS = 9
_EYE = np.eye(4)

Spacing = tuple[float, ...] | None


@dataclass(frozen=True, eq=False)
class PlainGrid(Grid):
    """The grid of an array or a picture, which has no place of its own."""


def with_plain_grid(loaded: Segmentation) -> Segmentation:
    grid = loaded.grid and PlainGrid(loaded.grid.shape, loaded.grid.affine)
    return Segmentation(loaded.source, loaded.segments, grid, loaded.planar, loaded.notes)


def decode_any_array(
    array: np.ndarray, spacing: Spacing, threshold: float | None, axes: ExtraAxes
) -> Decoded:
    """An array as a program holds it, perhaps with axes for a batch, for time and for classes."""
    while array.ndim > _least_axes(spacing) and len(array) == 1:
        array = array[0]
    array, extra = space_first(array, spacing, axes)
    if not extra:
        check_no_channels(array.shape, spacing)
    return decode_with_axes(array, array.ndim - extra, spacing, threshold, axes)


def space_first(array: np.ndarray, spacing: Spacing, axes: ExtraAxes) -> tuple[np.ndarray, int]:
    """The array with its axes of time and classes moved to the end, and how many those are."""
    extra = max(0, min(axes.count, array.ndim - _least_axes(spacing)))
    has_channels = extra > (axes.frame is not None)
    leading = range(extra - (has_channels and axes.channels == "last"))
    ends = [array.ndim - extra + n for n in leading]
    return np.moveaxis(array, leading, ends) if ends else array, extra


def _least_axes(spacing: Spacing) -> int:
    return 3 if is_called_volume(spacing) else 2


def decode_with_axes(
    array: np.ndarray, in_space: int, spacing: Spacing, threshold: float | None, axes: ExtraAxes
) -> Decoded:
    """An array without geometry, whose first `in_space` axes precede those of time and classes.

    In 2D it is a picture, and lies where Slicer puts one.
    """
    if in_space not in (2, 3):
        more = " Set channels for an axis of classes, or frame for one of time." * (in_space > 3)
        raise InputError(f"It has the shape {array.shape}. Give a 2D or 3D array of labels.{more}")
    check_voxels(array.shape)
    axes.check(array.shape[in_space:])
    if in_space == 3:
        decoded = decode_in_order(array, _EYE * (*sizes_of(spacing, 3), 1.0), axes, threshold)
        if decoded.plain and array.ndim == 3:
            _check_not_one_hot(decoded.plain, is_called_volume(spacing))
        if spacing is None:
            raise InputError(
                "It has no voxel size. Set spacing to the size in mm along each axis of its shape "
                f"{array.shape[:3]}, or give a Labelmap with its affine."
            )
    else:
        by_columns = np.expand_dims(array.swapaxes(0, 1), 2)
        decoded = decode_in_order(by_columns, picture_affine(spacing), axes, threshold)
    decoded.takes_spacing = True
    if spacing is None:
        decoded.notes.append(NO_PIXEL_SIZE)
    return decoded


def is_called_volume(spacing: Spacing) -> bool:
    """Only three sizes tell a few slices from a picture's colours or channels."""
    return len(spacing or ()) == 3


def check_no_channels(shape: tuple[int, ...], spacing: Spacing) -> None:
    if len(shape) != 3 or is_called_volume(spacing):
        return
    for channels, sides in ((shape[0], shape[1:]), (shape[2], shape[:2])):
        if 2 <= channels <= _MOST_COLOR_CHANNELS < min(sides):
            raise InputError(
                f"Its shape {shape} may be a picture with {channels} channels or a volume of "
                f"{channels} slices. If each channel is a class, set channels; give colours as a "
                "PNG file; for a volume set spacing to three numbers."
            )


def _check_not_one_hot(layer: Layer, called_volume: bool) -> None:
    shape = layer.labels.shape
    for axis in (0, 2):
        if 1 not in shape and _is_one_hot(layer, axis, called_volume):
            end = "last" if axis else "first"
            volume = "give a Labelmap" if called_volume else "set spacing to three numbers"
            raise InputError(
                f"Its shape is {shape} and no pixel is set twice along axis {axis}, so it looks "
                f"one-hot, with {shape[axis]} channels. Set channels to {end}, with at most two "
                f"numbers for spacing. If it is a volume, {volume}."
            )


def _is_one_hot(layer: Layer, axis: int, called_volume: bool) -> bool:
    """Whether one mask has at most one voxel on each line along `axis`, as no solid has."""
    channels = layer.labels.swapaxes(0, axis)
    if called_volume and np.count_nonzero(channels[:, 0, 0]) != 1:  # Some pixel has no one class.
        return False
    step = 1 + min(channels.shape[1:]) // 16
    sample = channels[:, ::step, ::step]
    if np.count_nonzero(sample) > np.count_nonzero(sample.any(axis=0)):
        return False
    box = np.moveaxis(cropped(layer).labels, axis, 0)
    if not box.size or np.count_nonzero(box, axis=0).max() > 1 or np.ptp(box[box != 0] * 1):
        return False
    areas = np.count_nonzero(box, axis=(1, 2))
    classes, covered = int(np.count_nonzero(areas)), int(areas.sum())
    if covered == channels[0].size:  # Every pixel has a class, if only the background.
        return classes > 1 or (not called_volume and bool(channels[0].all()))
    is_volume = called_volume or len(channels) >= min(channels.shape[1:])  # With flat lesions.
    return not is_volume and classes > 1 and covered >= _LEAST_CLASS_PIXELS * classes


def picture_affine(spacing: Spacing) -> np.ndarray:
    """From (column, row, 0) to RAS."""
    row, column = sizes_of(spacing, 2)
    return np.diag([-column, -row, 1.0, 1.0])


def sizes_of(spacing: Spacing, axes: int) -> tuple[float, ...]:
    sizes = spacing or (1.0,)
    if len(sizes) not in (1, axes):
        raise InputError(
            f"It has {axes} axes, but spacing has {len(sizes)} numbers. Give one for each axis."
        )
    return sizes * (axes // len(sizes))
