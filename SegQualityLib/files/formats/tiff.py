"""TIFF, with the axes, pyramid levels and pixel sizes that ImageJ, OME and tifffile state."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import imagecodecs  # noqa: F401  Without it, tifffile fails late on most compressed files.
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..arrays import check_no_channels, is_called_volume, space_first
from ..limits import check_voxels
from ..reading import Reading, unsupported
from ..values.colors import Picture, from_palette, from_samples, grey_scale, stacked, surrounds
from .units import mm_per

_RESAVE = "Save it as a grey TIFF with LZW or Deflate compression."
_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.JPEG_LOSSY)
_FAX = (COMPRESSION.CCITTRLE, COMPRESSION.CCITT_T4, COMPRESSION.CCITT_T6)
_LOSSLESS_JPEG_FRAME = b"\xff\xc3"
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE, PHOTOMETRIC.MASK)
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_FLIPPED_AXES = {1: (), 2: (-1,), 3: (-2, -1), 4: (-2,), 5: (), 6: (-1,), 7: (-2, -1), 8: (-2,)}
"""For each value of the tag Orientation. From 5 on, rows and columns are swapped first."""


def read_tiff(reading: Reading) -> Picture:
    with _failing_on_logged_errors(), TiffFile(reading.path) as file:
        parts = _full_size_series(file)
        page = parts[0].keyframe
        check_voxels((sum(part.size for part in parts) // page.samplesperpixel,))
        for part in parts:
            _check_supported(part.keyframe)
            _check_whole(part, reading)
        if pages := _unlike_pages(file, parts):
            picture = stacked([_interpreted(p, _samples(p), p.axes, reading) for p in pages])
        else:
            picture = _interpreted(page, *_joined(parts), reading)
        _check_not_inverted(page, picture)
        picture.spacing_mm = _stated_spacing(file, page, picture.labels.ndim - picture.extra_axes)
        picture.has_dpi = page.resolution[0] > 1
        picture.is_lossy = any(_is_lossy(file, part.keyframe) for part in parts)
        return _upright(picture, int(page.tags.valueof("Orientation", 1)))


@contextmanager
def _failing_on_logged_errors() -> Iterator[None]:
    """Of a broken chain of pages, tifffile logs an error and gives the pages before the break."""
    logger, handler = logging.getLogger("tifffile"), BufferingHandler(2**31)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        if any(r.levelno >= logging.ERROR or "corrupted file" in r.msg for r in handler.buffer):
            raise EOFError


def _full_size_series(file: TiffFile) -> list[Any]:
    """One series, or one for each slice, without reduced copies and a slide's side pictures."""
    found = [
        series
        for series in file.series
        if not (series.keyframe.is_reduced or series.keyframe.is_mask)
        and series.name.lower() not in ("thumbnail", "label", "macro", "overview")
    ] or file.series
    sizes = [(series.keyframe.imagelength, series.keyframe.imagewidth) for series in found]
    height, width = max(sizes, key=math.prod)
    full = [series for series, size in zip(found, sizes, strict=True) if size == (height, width)]
    are_copies = all(abs(h * width - w * height) <= height + width for h, w in sizes)
    if _states_axes(file):
        are_slices = not file.is_ome and all((len(s), s.shape) == (1, full[0].shape) for s in full)
    else:
        are_slices = len({series.keyframe.samplesperpixel for series in full}) == 1
    if not are_copies or (len(full) > 1 and not are_slices):
        shapes = ", ".join(dict.fromkeys(str(series.shape) for series in found))
        raise InputError(
            f"It holds {len(found)} separate images, of the shape {shapes}. Save the one to "
            "measure as a file of its own."
        )
    return full


def _states_axes(file: TiffFile) -> bool:
    """Whether a program for measurement wrote it. Those use a palette only to show the labels."""
    return bool(file.is_imagej or file.is_ome or file.is_shaped)


def _unlike_pages(file: TiffFile, parts: list[Any]) -> list[Any]:
    """The pages in their order, if they differ in depth, compression or palette."""
    if _states_axes(file) or (len(parts) == 1 and parts[0].keyframe.colormap is None):
        return []
    pages = sorted((page.aspage() for part in parts for page in part), key=lambda page: page.index)
    are_alike = all(np.array_equal(page.colormap, pages[0].colormap) for page in pages)
    return [] if len(parts) == 1 and are_alike else pages


def _check_not_inverted(page: Any, picture: Picture) -> None:
    """Converters such as ImageMagick invert a mask's bits when they compress it as a fax."""
    is_fax = page.compression in _FAX and page.photometric == PHOTOMETRIC.MINISWHITE
    if is_fax and not _states_axes(page.parent) and surrounds(picture.labels != 0):
        raise InputError(
            "Its background is in doubt: it is compressed as a fax, and the black pixels round it "
            f"are stored as 1. {_RESAVE}"
        )


def _check_supported(page: Any) -> None:
    if page.compression not in TIFF.DECOMPRESSORS:
        raise unsupported(f"the compression {_name(page.compression)}", _RESAVE)
    if page.predictor not in TIFF.UNPREDICTORS:
        raise unsupported(f"the predictor {_name(page.predictor)}", _RESAVE)
    if page.dtype is None:
        raise unsupported(f"samples of {page.bitspersample} bits", _RESAVE)
    is_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in _JPEG
    if page.photometric not in (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED) and not is_rgb:
        raise unsupported(f"the colour space {_name(page.photometric)}", _RESAVE)


def _name(code: Any) -> str:
    return str(getattr(code, "name", code))


def _check_whole(series: Any, reading: Reading) -> None:
    """What a file lacks, tifffile would fill with zeros."""
    for page in series:
        if page is None:
            raise InputError(
                "Some of the planes that it lists are missing. Copy the other files of the set "
                "along with it, or export it as one file."
            )
        handle = page.parent.filehandle
        if page.parent is not series.parent and Path(handle.path) not in reading.digests:
            reading.use(Path(handle.path))
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > handle.size:
            raise EOFError


def _samples(part: Any) -> np.ndarray:
    try:
        array = part.asarray()
    except NotImplementedError as error:
        raise unsupported(f"a rare layout ({error})", _RESAVE) from None
    return array.view(np.uint8) if array.dtype == bool else array


def _joined(parts: list[Any]) -> tuple[np.ndarray, str]:
    """The samples, and tifffile's letter for each axis; only rows and columns may be single."""
    arrays = list(map(_samples, parts))
    array, axes = arrays[0], parts[0].axes
    if len(arrays) > 1:
        array, axes = np.stack(arrays), "I" + axes
    single = [n for n, axis in enumerate(axes) if array.shape[n] == 1 and axis not in "YX"]
    if array.ndim - len(single) > 2:  # An array (H, W, 1) is stored as H pages of one column.
        single += [n for n in (array.ndim - 1,) if array.shape[n] == 1 and n not in single]
    return array.squeeze(tuple(single)), "".join(a for n, a in enumerate(axes) if n not in single)


def _interpreted(page: Any, array: np.ndarray, axes: str, reading: Reading) -> Picture:
    file = page.parent
    has_colors = page.photometric not in _GREY or any(s in _ALPHA for s in page.extrasamples)
    is_unnamed = bool(file.shaped_metadata) and "axes" not in file.shaped_metadata[0]
    if is_unnamed and (reading.axes.channels or (reading.axes.count and "S" not in axes)):
        array, count = space_first(array, reading.spacing, reading.axes)
        return Picture(array, extra_axes=count)
    if array.ndim == 3 and is_unnamed and _may_be_slices(array, axes, has_colors, reading):
        check_no_channels(array.shape, reading.spacing)
        return Picture(array)
    if page.samplesperpixel > 1 and "S" not in axes and "C" in axes and has_colors:
        axes = axes.replace("C", "S")
    most_samples = 2 if page.photometric in _GREY else 4
    channels = "CT" if has_colors and page.samplesperpixel <= most_samples else "CTS"
    if extra := [axes.index(axis) for axis in "TCS" if axis in channels and axis in axes]:
        if "S" in axes and "S" not in channels:
            raise unsupported("several pictures in colour", "Save each as a file of its own.")
        if len(axes) == 3 and "S" not in axes and not reading.axes.count:
            raise InputError(
                f"It has {array.shape[extra[0]]} channels or time points. Set channels if each is "
                "a class, or frame to pick one. If they are slices, save it with a Z axis: "
                'tifffile needs metadata={"axes": "ZYX"}, and ImageJ has Image > Properties.'
            )
        return Picture(np.moveaxis(array, extra, range(-len(extra), 0)), extra_axes=len(extra))
    if "S" in axes:
        samples = np.moveaxis(array, axes.index("S"), -1)
        if page.photometric == PHOTOMETRIC.SEPARATED:
            light = 1 - samples / np.iinfo(samples.dtype).max
            samples = np.rint(255 * light[..., :3] * light[..., 3:]).astype(np.uint8)
        return from_samples(samples)
    if _states_axes(file):
        return Picture(array)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        colors = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return from_palette(array, np.insert(colors, 3, 255, axis=1).astype(np.uint8))
    is_shallow = page.bitspersample < 8 and page.photometric == PHOTOMETRIC.MINISBLACK
    return Picture(array, palette=grey_scale(page.bitspersample) if is_shallow else None)


def _may_be_slices(array: np.ndarray, axes: str, has_colors: bool, reading: Reading) -> bool:
    """Of an array without named axes. tifffile stores 3 or 4 slices as colours."""
    if is_called_volume(reading.spacing) or "S" not in axes:
        return True
    return has_colors and axes == "SYX" and bool((array[:3] != array[0]).any())


def _stated_spacing(file: TiffFile, page: Any, dimensions: int) -> tuple[float, ...] | None:
    """The pixel size in mm along each axis. A resolution without ImageJ's unit is for printing."""
    if file.ome_metadata:
        images = ElementTree.fromstring(file.ome_metadata).findall(".//{*}Pixels")
        pixels = max(images, key=lambda image: int(image.get("SizeX", 0))).attrib
        stated = [
            (pixels.get(f"PhysicalSize{axis}", 0), pixels.get(f"PhysicalSize{axis}Unit", "um"))
            for axis in "ZYX"
        ]
    elif (imagej := file.imagej_metadata) and all(page.resolution):
        lengths = imagej.get("spacing", 1), 1 / page.resolution[1], 1 / page.resolution[0]
        units = [imagej.get(f"{axis}unit", imagej.get("unit", "")) for axis in "zyx"]
        stated = list(zip(lengths, units, strict=True))
    else:
        return None
    sizes = tuple(abs(float(length)) * (mm_per(str(unit)) or 0) for length, unit in stated)
    return sizes[-dimensions:] if all(0 < size < math.inf for size in sizes[-dimensions:]) else None


def _is_lossy(file: TiffFile, page: Any) -> bool:
    if page.compression not in _JPEG:
        return False
    file.filehandle.seek(max(page.dataoffsets))
    return _LOSSLESS_JPEG_FRAME not in file.filehandle.read(1024).partition(b"\xff\xda")[0]


def _upright(picture: Picture, orientation: int) -> Picture:
    if orientation == 1 or orientation not in _FLIPPED_AXES:
        return picture
    labels, sizes = picture.labels, picture.spacing_mm
    rows, columns = (axis - picture.extra_axes for axis in (-2, -1))
    if orientation > 4:
        labels, sizes = (
            labels.swapaxes(rows, columns),
            sizes and (*sizes[:-2], sizes[-1], sizes[-2]),
        )
    text = "It was turned or mirrored as its Orientation tag says, which some programs ignore."
    return replace(
        picture,
        labels=np.flip(labels, tuple(n - picture.extra_axes for n in _FLIPPED_AXES[orientation])),
        spacing_mm=sizes,
        notes=[*picture.notes, Note("orientation", text)],
    )
