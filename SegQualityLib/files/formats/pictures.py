"""PNG, TIFF and BMP: grey, palette or colour, and TIFF stacks."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageSequence

from ..decoded import PURE_BLUE, Decoded
from ..limits import check_voxels
from ..reading import Reading
from ..voxels import decode_bare_array

Image.MAX_IMAGE_PIXELS = None  # Whole slides exceed Pillow's limit; ours stands in for it.


def decode(reading: Reading) -> Decoded:
    formats = ("PNG", "TIFF", "BMP")
    with Image.open(reading.path, formats=formats) as picture:
        picture.verify()
    with Image.open(reading.path, formats=formats) as picture:
        check_voxels((*picture.size, getattr(picture, "n_frames", 1)))
        has_dpi = picture.info.get("dpi", (0,))[0] > 1
        pages = np.stack([_pixels(page) for page in ImageSequence.Iterator(picture)])
    colored = pages.ndim == 4 and bool((pages != pages[..., :1]).any())
    if colored:  # A grey keeps its value, so that its label does not depend on other pixels.
        red, green, blue = np.moveaxis(pages.astype(np.uint32), -1, 0)
        pages = np.where((red == green) & (red == blue), red, red << 16 | green << 8 | blue)
        pages[(red == 0) & (green == 0) & (blue > 0)] += PURE_BLUE
    elif pages.ndim == 4:
        pages = pages[..., 0]
    array = pages[0] if len(pages) == 1 else pages
    decoded = decode_bare_array(array, reading.spacing, None if colored else reading.threshold)
    decoded.colored = colored
    if has_dpi and reading.spacing is None:
        decoded.notes[-1] += " Its DPI was not used, as that is usually a size for printing."
    if colored and reading.threshold is not None:
        decoded.notes.append("Its colours are segments, so threshold was not applied.")
    if decoded.plain and decoded.plain.labels.all():
        decoded.notes.append(
            "No pixel is black or transparent, so its background is measured as a segment. "
            "Leave that out with segments."
        )
    return decoded


def _pixels(page: Image.Image) -> np.ndarray:
    """Labels as [row, column], or colours as [row, column, 3] with black for the background."""
    if page.mode == "1":
        return np.asarray(page.convert("L"))
    if page.mode in ("L", "F") or page.mode.startswith("I"):
        return np.asarray(page)
    rgba = np.asarray(page.convert("RGBA"))
    colors, opaque = rgba[..., :3], rgba[..., 3] > 0
    if not opaque.all():
        if not colors[opaque].any():
            return rgba[..., 3]  # Black ink on a transparent sheet.
        colors = colors * opaque[..., None]
    if page.mode == "P" and np.ptp(np.reshape(page.getpalette() or [], (-1, 3)), axis=1).any():
        # Indices are the labels, unless a program that shrinks files has reordered the palette.
        indices = np.asarray(page)
        black = ~colors.any(axis=-1)
        if not black.any() or np.array_equal(black, indices == 0):
            return indices
    return colors
