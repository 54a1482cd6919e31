"""Axes that are not space: a channel for each class, and the frames of a time series."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..decoded import Decoded, Entry, Layer, Voxels
from ..limits import check_voxels
from .voxels import ROUNDING, cropped, decode_array, labels_of

if TYPE_CHECKING:
    from ...options import Options

_SUM_TOLERANCE = 0.02
"""Probabilities that were stored in 16 or 8 bits sum to 1 only roughly."""


@dataclass(frozen=True)
class ExtraAxes:
    """What the user says of them. An input that has none is read as it is."""

    channels: str | None = None
    frame: int | None = None
    first_is_class: bool = False
    """Whether channel 0 is a class like the others, and not the background."""

    @classmethod
    def of(cls, options: Options) -> ExtraAxes:
        return cls(options.channels, options.frame, "0" in (options.label_names or {}))

    @property
    def count(self) -> int:
        return (self.channels is not None) + (self.frame is not None)

    def check(self, sizes: Sequence[int]) -> None:
        """Refuses axes of these sizes, time first, unless the options account for them."""
        sizes = [size for size in sizes if size > 1]
        if len(sizes) > self.count:
            how = "both frame and channels" if len(sizes) > 1 else "one of them"
            raise InputError(
                f"It has {' x '.join(map(str, sizes))} channels or time points. The option "
                "channels reads one channel for each class, and frame picks one time point: "
                f"set {how}."
            )
        if sizes and self.frame is not None and self.frame >= sizes[0]:
            raise InputError(f"It has the frames 0 to {sizes[0] - 1}. Set frame to one of those.")

    def at_frame(self, array: np.ndarray) -> tuple[list[np.ndarray], list[Note]]:
        """The volumes of the chosen frame of an array [i, j, k, ...], where time comes first."""
        if array.ndim == 3:
            return [array], []
        self.check(array.shape[3:])
        array = array.squeeze(tuple(n for n in range(3, array.ndim) if array.shape[n] == 1))
        notes = []
        if array.ndim > 3 and self.frame is not None:
            text = f"Of its frames 0 to {array.shape[3] - 1}, frame {self.frame} was measured."
            array, notes = array[:, :, :, self.frame], [Note("frame", text)]
        return list(np.moveaxis(array, 3, 0)) if array.ndim > 3 else [array], notes


def decode_volumes(
    array: np.ndarray, affine: np.ndarray, axes: ExtraAxes, threshold: float | None
) -> Decoded:
    """The segments of an array indexed [i, j, k], and then perhaps by frame and by channel."""
    check_voxels(array.shape)
    in_front = axes.channels == "first" and axes.frame is None
    if in_front and array.ndim == 4 and array.shape[0] < array.shape[3]:
        array = np.moveaxis(array, 0, 3)  # A network's output, saved under its scan's header.
    return decode_in_order(array, affine, axes, threshold)


def decode_in_order(
    array: np.ndarray, affine: np.ndarray, axes: ExtraAxes, threshold: float | None
) -> Decoded:
    """As `decode_volumes`, where the first three axes are certain to be space."""
    volumes, notes = axes.at_frame(array)
    if len(volumes) == 1:
        decoded = decode_array(volumes[0], affine, threshold)
    else:
        decoded = _classes(volumes, affine, axes.first_is_class, threshold)
    decoded.notes[:0] = notes
    return decoded


def decode_slabs(
    slabs: Callable[[], Iterator[np.ndarray]],
    sizes: Sequence[int],
    affine: np.ndarray,
    axes: ExtraAxes,
    threshold: float | None,
) -> Decoded:
    """A file's voxels, first index fastest. One volume is never held in its stored type."""
    axes.check(sizes[3:])
    if math.prod(sizes[3:]) > 1:
        array = np.concatenate(list(slabs())).reshape(sizes, order="F")
        return decode_volumes(array, affine, axes, threshold)
    shape = (*sizes, 1)[:3]
    labels, notes = labels_of(slabs, shape, threshold)
    return Decoded(Layer(labels, affine), grid=(shape, affine), notes=notes)


def _classes(
    channels: list[np.ndarray], affine: np.ndarray, first_is_class: bool, threshold: float | None
) -> Decoded:
    if channels[0].dtype.kind not in "biuf":
        raise InputError(f"Its values are of type {channels[0].dtype}. Store them as real numbers.")
    decoded = Decoded(grid=(channels[0].shape, affine))
    values = range(0 if first_is_class else 1, len(channels))
    if (likeliest := _likeliest(channels)) is not None:
        masks, rule = (likeliest == value for value in values), "where it is the likeliest"
    elif all(map(_is_mask, channels)):
        masks, rule = (channels[value] > 0.5 for value in values), "where it is set"
    elif threshold is not None:
        masks = (channels[value] >= threshold for value in values)
        rule = f"where it is at least {threshold:g} (threshold)"
    else:
        raise InputError(
            f"Its {len(channels)} channels are neither masks nor probabilities that sum to 1. Set "
            "threshold to the least value that counts as inside, or take the softmax of logits. "
            "If that axis is space, set spacing to three numbers; if it is time, set frame."
        )
    if likeliest is not None and not first_is_class:
        decoded.plain = Layer(likeliest, affine)
    else:
        layers = (cropped(Layer(mask.view(np.uint8), affine)) for mask in masks)
        decoded.parts = [
            (Entry("", value), Voxels(layer))
            for value, layer in zip(values, layers, strict=True)
            if layer.labels.size
        ]
    text = f"Of its {len(channels)} channels, channel N is label N {rule}."
    if not first_is_class:
        text += " Channel 0 was taken for the background; if it is a class, name it in label_names."
    decoded.notes.append(Note("channels", text))
    return decoded


def _likeliest(channels: list[np.ndarray]) -> np.ndarray | None:
    """The first of each voxel's largest channels; None unless they are probabilities."""
    total = np.zeros_like(channels[0], np.float32)
    for channel in channels:
        total += channel
    if not 1 - _SUM_TOLERANCE <= total.min(initial=1) <= total.max(initial=1) <= 1 + _SUM_TOLERANCE:
        return None
    best = np.array(channels[0])
    labels = np.zeros_like(best, np.min_scalar_type(len(channels)))
    for value, channel in enumerate(channels[1:], 1):
        np.copyto(labels, value, where=channel > best, casting="unsafe")
        np.maximum(best, channel, out=best)
    return labels


def _is_mask(channel: np.ndarray) -> bool:
    most = channel.max(initial=0)
    inside = most if channel.dtype.kind != "f" or most == 255 else 1
    if channel.dtype.kind == "f":
        return bool(((np.abs(channel) <= ROUNDING) | (np.abs(channel - inside) <= ROUNDING)).all())
    return bool(np.count_nonzero(channel) == (most and np.count_nonzero(channel == inside)))
