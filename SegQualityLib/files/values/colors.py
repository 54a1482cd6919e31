"""From a picture's samples to labels: palettes, colours and transparency."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..decoded import PURE_BLUE

_BORDER_SHARE = 0.9
_DARKEST_SHOWN = 32
"""Nobody shows labels in greys that are all darker than this."""


@dataclass
class Picture:
    """Labels indexed [row, column], or [slice, row, column]."""

    labels: np.ndarray
    colored: bool = False
    """Whether labels above 255 are colours, as 0xRRGGBB."""
    spacing_mm: tuple[float, ...] | None = None
    """The size along each axis, if the file states it."""
    extra_axes: int = 0
    """How many axes of time and channels follow those of space."""
    palette: np.ndarray | None = None
    """The RGBA that each label is shown in, if the labels are indices or have under 8 bits."""
    has_dpi: bool = False
    is_lossy: bool = False
    notes: list[Note] = field(default_factory=list)


def from_samples(samples: np.ndarray) -> Picture:
    """The last axis holds grey or RGB, and then perhaps alpha."""
    if samples.shape[-1] in (1, 3):
        return _from_colors(samples)
    picture, alpha = _from_colors(samples[..., :-1]), samples[..., -1]
    most = alpha.max()
    if alpha.min() == most and (most or picture.labels.min() != picture.labels.max()):
        return picture  # Some programs leave an unused fourth sample at 0.
    shown = picture.labels[alpha > 0]
    if not shown.any():
        return Picture(alpha)  # Black ink on a transparent sheet.
    if shown.min() == shown.max() and alpha[alpha > 0].min() < most:
        return Picture(alpha)  # One ink with soft edges.
    picture.labels = picture.labels * (alpha > 0)
    if not shown.all():
        text = "It has both black and transparent pixels, and both were taken for background."
        picture.notes.append(Note("picture_background", text))
    return picture


def _from_colors(samples: np.ndarray) -> Picture:
    first, *others = np.moveaxis(samples, -1, 0)
    if all(np.array_equal(first, other) for other in others):
        return Picture(np.ascontiguousarray(first))
    red, green, blue = np.moveaxis(_as_bytes(samples), -1, 0)
    labels = red.astype(np.uint32)
    for channel in (green, blue):
        labels <<= 8
        labels |= channel
    labels[labels < 256] += PURE_BLUE
    # A grey keeps its value, so that its label does not depend on other pixels.
    np.copyto(labels, red, where=(red == green) & (red == blue))
    return Picture(labels, colored=True)


def _as_bytes(samples: np.ndarray) -> np.ndarray:
    """Colours of any depth in 8 bits a channel, unless that would make two of them one."""
    if samples.dtype == np.uint8:
        return samples
    levels = np.unique(samples).astype(float)
    top = levels[-1]
    scale = 255 if top <= 1 and samples.dtype.kind == "f" else 1 if top <= 255 else 1 / 257
    scaled = np.rint(levels * scale)
    if not (scaled[0] >= 0 and scaled[-1] <= 255 and np.diff(scaled, prepend=-1).all()) or (
        levels[0] and not scaled[0]
    ):
        raise InputError(
            "Its colours cannot be told apart in 8 bits a channel. Save the labels as one grey "
            "channel, which may have any depth."
        )
    return np.rint(samples * np.float32(scale)).astype(np.uint8)


def from_palette(indices: np.ndarray, palette: np.ndarray) -> Picture:
    """`palette` has a row of RGBA bytes for each index.

    Indices are the labels, unless a program that shrinks files has reordered the palette.
    """
    colors, clear = palette[:, :3], palette[:, 3] == 0
    stored = Picture(indices, palette=palette)
    black = ~colors.any(axis=1) & ~clear
    is_grey = not np.ptp(colors, axis=1).any()
    if is_grey and (np.diff(colors[:, 0].astype(int)) == -1).sum() == 255:
        return stored  # An inverting lookup table.
    if is_grey and black[0] and not clear.any() and _lists_values(colors[:, 0], indices):
        return _by_colors(indices, palette)
    rivals = clear if clear.any() else black
    if clear[0] or not rivals[1:].any() or (black[0] and not clear.any()):
        return stored
    in_rival = rivals[indices]
    if not in_rival.any() or (black[0] and ((indices != 0) & ~in_rival).any()):
        return stored
    look = "transparent" if clear.any() else "black"
    if (clear.any() and not black[0]) or surrounds(in_rival):
        picture, choice = _by_colors(indices, palette), f"The {look} pixels were"
    elif surrounds(indices == 0):
        picture, choice = stored, "Index 0 was"
    else:
        raise InputError(
            f"Its palette leaves the background in doubt: it may be index 0 or the {look} pixels. "
            "Save the labels as a grey picture with 0 for the background, or give them as an array."
        )
    text = f"Its palette is {look} at another index than 0. {choice} taken for the background."
    picture.notes.append(Note("picture_background", text))
    return picture


def _lists_values(greys: np.ndarray, indices: np.ndarray) -> bool:
    """Whether a grey palette is a list of the values that occur, and no scale to show labels by."""
    greys = greys[: int(indices.max()) + 1].astype(int)
    is_scale = (np.diff(greys) > 0).all() and greys[-1] >= _DARKEST_SHOWN
    return not is_scale and len(greys) == len(set(greys.tolist())) == len(_used(indices))


def grey_scale(bits: int) -> np.ndarray:
    """The palette in which grey values of under 8 bits are shown."""
    greys = np.linspace(0, 255, 2**bits).round().astype(np.uint8)
    return np.column_stack([greys, greys, greys, np.full_like(greys, 255)])


def stacked(slices: list[Picture]) -> Picture:
    """Programs that shrink files give each slice its own depth and palette. Then colours count."""
    if any(picture.palette is not None for picture in slices) and not _agree(slices):
        slices = list(map(_as_shown, slices))
    return Picture(
        np.stack([picture.labels for picture in slices]),
        colored=any(picture.colored for picture in slices),
        is_lossy=any(picture.is_lossy for picture in slices),
        notes=list(dict.fromkeys(note for picture in slices for note in picture.notes)),
    )


def _agree(slices: list[Picture]) -> bool:
    """Whether the slices have one palette, or else labels and colours that go one to one."""
    first = slices[0].palette
    if first is not None and all(
        p.palette is not None and np.array_equal(p.palette, first) for p in slices
    ):
        return True
    pairs: set[tuple[int, int]] = set()
    for picture in slices:
        used = np.unique(picture.labels)
        if picture.palette is None:
            pairs.update((label, label) for label in used.tolist() if label)
        else:
            shown = _from_colors(picture.palette[used, :3]).labels
            pairs.update(zip(used.tolist(), shown.tolist(), strict=True))
    return all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True))


def _as_shown(picture: Picture) -> Picture:
    if picture.palette is None:
        return picture
    return replace(_by_colors(picture.labels, picture.palette), notes=picture.notes)


def _used(indices: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(indices.ravel()))


def _by_colors(indices: np.ndarray, palette: np.ndarray) -> Picture:
    used = _used(indices)
    entries = from_samples(palette[used])
    table = np.zeros(len(palette), entries.labels.dtype)
    table[used] = entries.labels
    return Picture(table[indices], entries.colored)


def surrounds(pixels: np.ndarray) -> bool:
    """Whether they are most of the picture and nearly all of its border."""
    border = np.concatenate([pixels[..., [0, -1], :].ravel(), pixels[..., [0, -1]].ravel()])
    return bool(border.mean() >= _BORDER_SHARE and pixels.mean() > 0.5)
