"""From stored voxel values to labels: rounding and thresholds."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..decoded import Decoded, Layer
from ..limits import check_voxels
from .grey_levels import is_grey, is_speckled, may_be_bytes

ROUNDING = 1e-3
"""A stored value this near a whole number is that number."""
_COARSEST_ROUNDING = 0.24
SLAB_VOXELS = 2**18
"""Voxels are converted this many at a time, which fits a processor's cache."""
HOLDS_LABELS = Note(
    "threshold_unused",
    "It holds several labels, so threshold was not applied. To measure them as one, set groups.",
)

Slabs = Callable[[], Iterator[np.ndarray]]
"""Gives an image's voxels from the start, as flat runs in the order in which they are stored."""


def decode_array(array: np.ndarray, affine: np.ndarray, threshold: float | None) -> Decoded:
    """A plain label map from an array indexed [i, j, k]. Small integers are not copied."""
    check_voxels(array.shape)
    if array.dtype.kind not in "biuf":
        raise InputError(f"Its values are of type {array.dtype}. Store the labels as integers.")
    if array.dtype.kind != "f" and array.itemsize <= 2 and threshold is None:
        return Decoded(Layer(array, affine), grid=(array.shape, affine))
    axes = np.argsort([abs(stride) for stride in array.strides], kind="stable")
    stored = array.transpose(axes)
    flat = stored.ravel("F")
    labels, notes = labels_of(
        lambda: (flat[n : n + SLAB_VOXELS] for n in range(0, flat.size, SLAB_VOXELS)),
        stored.shape,
        threshold,
    )
    layer = Layer(labels.transpose(np.argsort(axes)), affine)
    return Decoded(layer, grid=(array.shape, affine), notes=notes)


def labels_of(
    slabs: Slabs, shape: tuple[int, ...], threshold: float | None
) -> tuple[np.ndarray, list[Note]]:
    """The labels in the smallest type that holds them, first index fastest, and notes."""
    try:
        labels = _joined(map(_whole, slabs()), shape)
    except _NotLabels:
        if threshold is None:
            raise
    else:
        # One threshold serves both inputs, and must not rewrite one that already holds labels.
        if threshold is None or is_one_mask(labels):
            return labels, []
        if not _is_for_threshold(cropped(Layer(labels, np.eye(4))).labels, threshold):
            return labels, [HOLDS_LABELS]
    mask = _joined(((slab >= threshold).view(np.uint8) for slab in slabs()), shape)
    return mask, [thresholded(threshold)]


def unscaled(values: np.ndarray, step: float) -> np.ndarray:
    """Labels that were scaled into integers come back only to within half a step."""
    whole = np.rint(values)
    return np.where(np.abs(values - whole) <= min(0.51 * step, _COARSEST_ROUNDING), whole, values)


def thresholded(threshold: float) -> Note:
    text = f"Its voxels of at least {threshold:g} were taken as one segment (threshold)."
    return Note("thresholded", text)


class _NotLabels(InputError):
    pass


def is_one_mask(labels: np.ndarray) -> bool:
    most = labels.max(initial=0) or labels.min(initial=0)
    return not most or np.count_nonzero(labels) == np.count_nonzero(labels == most)


def _is_for_threshold(values: np.ndarray, threshold: float) -> bool:
    """Whether several whole numbers are grey levels, and not labels.

    With few of them, two signs must agree: how they lie, and whether the threshold parts them.
    """
    least, most = values[values != 0].min(), values.max()
    if is_grey(values) or (may_be_bytes(int(least), int(most)) and is_speckled(values)):
        return True
    parted = bool(least < threshold <= most)
    if parted != is_grey(values, least_levels=1, share=0.5):
        raise InputError(
            f"Its whole numbers from {least} to {most} may be labels, which a threshold of "
            f"{threshold:g} would drop or merge. Choose labels with segments or groups, or "
            "threshold the input that needs it beforehand."
        )
    return parted


def _whole(slab: np.ndarray) -> np.ndarray:
    if slab.dtype.kind != "f":
        return slab
    with np.errstate(invalid="ignore"):
        small = slab.astype(np.uint8)
        if np.array_equal(small, slab):
            return small
        rounded = np.rint(slab, dtype=float)
        fine = (np.abs(slab - rounded) <= ROUNDING) & (np.abs(rounded) < 2.0**63)
    if not fine.all():
        raise _NotLabels(
            f"It has values that are not labels, such as {slab[~fine][0]:g}, so it is a fractional "
            "mask or a scan. Give a label map, or set threshold (such as 0.5) to the least value "
            "that counts as inside."
        )
    return rounded.astype(np.int64)


def _joined(slabs: Iterator[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    labels = np.zeros(int(np.prod(shape, dtype=np.int64)), np.uint8)
    start = least = most = 0
    for slab in slabs:
        low, high = int(slab.min()) if slab.dtype.kind == "i" else 0, int(slab.max())
        if low < least or high > most:
            least, most = min(least, low), max(most, high)
            fitting = np.min_scalar_type(min(least, -most - 1) if least else most)
            labels = labels.astype(fitting, copy=False)
        if low or high:  # Pages that are never written take no memory.
            labels[start : start + slab.size] = slab
        start += slab.size
    return labels.reshape(shape, order="F")


def cropped(layer: Layer) -> Layer:
    """The box that holds the labels, as one block of memory."""
    axes = np.argsort([-abs(stride) for stride in layer.labels.strides], kind="stable")
    stored = layer.labels.transpose(axes)
    if not stored.size:
        return layer
    bits = stored.view(f"u{stored.itemsize}")
    first, stop = 0, len(bits)  # From the ends inwards, so that one pass does for all three axes.
    while first < stop and not bits[stop - 1].max():
        stop -= 1
    while first < stop and not bits[first].max():
        first += 1
    slow = slice(first, stop)
    shadow = bits[slow].max(axis=0, initial=0)
    box = (slow, _span(shadow.max(axis=1)), _span(shadow.max(axis=0)))
    affine = layer.affine.copy()
    affine[:3, 3] += affine[:3, axes] @ [span.start for span in box]
    return Layer(np.ascontiguousarray(stored[box]).transpose(np.argsort(axes)), affine)


def _span(line: np.ndarray) -> slice:
    found = np.flatnonzero(line)
    return slice(found[0], found[-1] + 1) if found.size else slice(0, 0)
