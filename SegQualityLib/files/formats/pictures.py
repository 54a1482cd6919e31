"""PNG, BMP, TIFF, GIF and JPEG, alone or as slices. Their stored values are the labels."""

from __future__ import annotations

import io
from dataclasses import replace

import numpy as np
from PIL import Image, ImageSequence, PngImagePlugin

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..arrays import NO_PIXEL_SIZE, decode_with_axes
from ..decoded import Decoded
from ..limits import check_voxels
from ..reading import Reading, unsupported
from ..values.colors import Picture, from_palette, from_samples, grey_scale, stacked
from ..values.grey_levels import LEAST_CONTRAST
from ..values.voxels import thresholded

Image.MAX_IMAGE_PIXELS = None  # Whole slides exceed Pillow's limit; ours stands in for it.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # Editors embed long histories.

_GIF_TINT = 4
_JPEG_TINT = 16
"""The channels of a grey picture in a colour JPEG differ by no more than this."""
_PNG_DEPTH, _PNG_COLOR_TYPE = 24, 25
"""Where these bytes lie in the file."""
_ORIENTATION = 274


def decode(reading: Reading) -> Decoded:
    picture = _stacked(reading) if reading.series else _read(reading)
    labels, notes = picture.labels, picture.notes
    threshold = None if picture.colored else reading.threshold
    if picture.is_lossy and threshold is not None:
        _check_above_specks(labels, threshold)
        labels, threshold = (labels >= threshold).view(np.uint8), None
        notes.append(thresholded(reading.threshold or 0))
    elif picture.is_lossy:
        _check_unharmed(labels)
    spacing, in_space = reading.spacing or picture.spacing_mm, labels.ndim - picture.extra_axes
    decoded = decode_with_axes(labels, in_space, spacing, threshold, reading.axes)
    if picture.spacing_mm:
        sizes = " x ".join(f"{size:g}" for size in picture.spacing_mm)
        if not reading.spacing:
            notes.append(Note("pixel_size", f"Its pixel size is the {sizes} mm that it states."))
        elif not np.allclose(reading.spacing, picture.spacing_mm, rtol=1e-3, atol=0):
            text = f"It states a pixel size of {sizes} mm, but spacing was used instead."
            notes.append(Note("pixel_size", text))
    if picture.has_dpi and NO_PIXEL_SIZE in decoded.notes:
        text = f"{NO_PIXEL_SIZE} Its DPI was not used, as that is usually a size for printing."
        decoded.notes[decoded.notes.index(NO_PIXEL_SIZE)] = Note(NO_PIXEL_SIZE.kind, text)
    if picture.colored and reading.threshold is not None:
        text = "Its colours are segments, so threshold was not applied."
        notes.append(Note("threshold_unused", text))
    if decoded.plain and decoded.plain.labels.all():
        text = (
            "No pixel is black or transparent, so its background is measured as a segment. "
            "Leave that out with segments."
        )
        notes.append(Note("picture_background", text))
    return replace(decoded, colored=picture.colored, notes=decoded.notes + notes)


def _check_unharmed(labels: np.ndarray) -> None:
    """Lossy compression turns one label into the next, so only a clean mask can be trusted."""
    values = labels[labels != 0]
    if values.size and not LEAST_CONTRAST <= values.min() == values.max():
        raise InputError(
            "It has lossy compression, such as JPEG, which changes labels. Save it without loss; "
            "or, for one grey mask, set threshold to half the mask's value."
        )


def _check_above_specks(labels: np.ndarray, threshold: float) -> None:
    """A threshold that is meant for the other input's probabilities would keep every speck."""
    if threshold < (most := int(labels.max())) / 8:
        raise InputError(
            f"It has lossy compression, whose specks a threshold of {threshold:g} would count as "
            f"inside. Set threshold to half the mask's value, about {most / 2:.0f}."
        )


def _stacked(reading: Reading) -> Picture:
    slices: list[Picture] = []
    for path in reading.series:
        try:
            slices.append(_read(replace(reading, path=reading.use(path), spacing=None)))
        except (InputError, OSError, EOFError, SyntaxError) as error:
            cause = error if isinstance(error, InputError) else reading.damaged()
            raise InputError(f"Of its slice {path.name}: {cause}") from None
        shapes = slices[0].labels.shape, slices[-1].labels.shape
        if shapes[0] != shapes[1] or len(shapes[0]) != 2:
            raise InputError(
                f"Its slices must be 2D pictures of one size, but {reading.path.name} has the "
                f"shape {shapes[0]} and {path.name} {shapes[1]}. Move other pictures away."
            )
        check_voxels((len(reading.series), *shapes[0]))
    return stacked(slices)


def _read(reading: Reading) -> Picture:
    with reading.path.open("rb") as file:
        start = file.read(32)
    if start.startswith(b"RIFF"):
        raise InputError(f"It is a WebP file, despite its ending {reading.suffix}. Save it as PNG.")
    if start.startswith(b"GIF8"):
        return _read_gif(reading)
    if start.startswith(b"\xff\xd8\xff"):
        return _read_jpeg(reading)
    if start.startswith((b"II", b"MM")):
        from .tiff import read_tiff  # Slicer ships neither of its libraries.

        return read_tiff(reading)
    if start.startswith(b"BM"):
        return _read_bmp(reading)
    return _read_png(reading, start)


def _read_png(reading: Reading, start: bytes) -> Picture:
    with Image.open(reading.path, formats=["PNG"]) as image:
        image.verify()
    with Image.open(reading.path, formats=["PNG"]) as image:
        frames = getattr(image, "n_frames", 1)
        check_voxels((*image.size, frames))
        depth, is_grey = start[_PNG_DEPTH], start[_PNG_COLOR_TYPE] == 0
        if depth == 16 and not is_grey:  # Pillow would drop the low bytes.
            from imagecodecs import png_decode

            if frames > 1:
                raise unsupported("animation in 16-bit colour", "Save the stack as a TIFF.")
            samples = png_decode(reading.path.read_bytes())
            if start[_PNG_COLOR_TYPE] == 2:
                samples = samples[..., :3]
        else:
            pages = [np.asarray(page) for page in ImageSequence.Iterator(image)]
            samples = pages[0] if frames == 1 else np.stack(pages)
            if is_grey and depth < 8:  # Pillow stretches these to 255.
                samples = samples.astype(np.uint8) // (255 // (2**depth - 1) if depth > 1 else 1)
        picture = _interpreted(image, samples)
        if is_grey and depth < 8:
            picture.palette = grey_scale(depth)
        return _with_exif_note(picture, image)


def _read_gif(reading: Reading) -> Picture:
    """By its colours and not its indices, since GIF's writers renumber those."""
    with Image.open(reading.path, formats=["GIF"]) as image:
        check_voxels(image.size)
        if getattr(image, "n_frames", 1) > 1:
            raise unsupported("animation", "Save the stack as a TIFF.")
        if image.mode == "L" and "transparency" not in image.info:
            return Picture(np.asarray(image))
        if palette := image.getpalette():
            # Editors that keep 6 or 7 bits a channel turn black into #040204, white into #fcfefc.
            colors = np.array(palette, np.uint8).reshape(-1, 3)
            tinted = np.ptp(colors, axis=1) > 0
            colors[tinted & (colors.max(axis=1) <= _GIF_TINT)] = 0
            colors[tinted & (colors.min(axis=1) >= 255 - _GIF_TINT)] = 255
            image.load()
            image.putpalette(colors.tobytes())
        return from_samples(np.asarray(image.convert("RGBA")))


def _read_jpeg(reading: Reading) -> Picture:
    with Image.open(reading.path, formats=["JPEG"]) as image:
        check_voxels(image.size)
        rgb = None if image.mode == "L" else np.asarray(image.convert("RGB"))
        if rgb is not None and np.ptp(rgb, axis=2).max() > _JPEG_TINT:
            picture = from_samples(rgb)
        else:
            picture = Picture(np.asarray(image.convert("L")))
        return _with_exif_note(replace(picture, is_lossy=True, has_dpi=_has_dpi(image)), image)


def _with_exif_note(picture: Picture, image: Image.Image) -> Picture:
    if "exif" in image.info and image.getexif().get(_ORIENTATION, 1) != 1:
        text = "Its EXIF data asks viewers to turn or mirror it. It was measured as stored."
        picture.notes.append(Note("orientation", text))
    return picture


def _read_bmp(reading: Reading) -> Picture:
    stored = bytearray(reading.path.read_bytes())
    try:
        image = Image.open(io.BytesIO(stored), formats=["BMP"])
    except OSError as error:
        if str(error).startswith("Unsupported BMP"):
            raise unsupported(
                str(error).removeprefix("Unsupported "), "Save it as a PNG."
            ) from None
        raise
    check_voxels(image.size)
    if image.mode not in ("1", "L"):
        return _interpreted(image, np.asarray(image))
    # Pillow drops a plain grey palette, and then guesses the depth from its length. Tint it.
    stored[14 + int.from_bytes(stored[14:18], "little")] = 1
    indices = np.asarray(Image.open(io.BytesIO(stored), formats=["BMP"]))
    return Picture(indices, has_dpi=_has_dpi(image))


def _interpreted(image: Image.Image, samples: np.ndarray) -> Picture:
    transparent = image.info.get("transparency")
    if image.mode == "P":
        entries = np.reshape(image.getpalette() or [], (-1, 3))
        palette = np.full((256, 4), 255, np.uint8)
        palette[:, :3] = entries[0]
        palette[: len(entries), :3] = entries
        if isinstance(transparent, bytes):
            palette[: len(transparent), 3] = list(transparent)
        elif transparent is not None:
            palette[transparent, 3] = 0
        picture = from_palette(samples, palette[: max(len(entries), int(samples.max()) + 1)])
    else:
        samples = samples[..., None] if len(image.getbands()) == 1 else samples
        # One colour may be marked as transparent. Beside a background of 0, it is a label.
        if transparent is not None and samples.any(axis=-1).all():
            samples = samples * (samples != transparent).any(axis=-1, keepdims=True)
        picture = from_samples(samples)
    return replace(picture, has_dpi=_has_dpi(image))


def _has_dpi(image: Image.Image) -> bool:
    return bool(image.info.get("dpi", (0,))[0] > 1)
