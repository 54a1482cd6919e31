"""Telling labels from grey levels: a scan, a blurred mask, or a mask that was once a JPEG."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np

GREY_LEVELS = 48
"""With fewer values than this, an image is never taken for a scan."""
LEAST_CONTRAST = 16
"""Among values that span less than this, speckle cannot be told from labels."""
_SAMPLE_VOXELS = 2**18
_SAMPLE_EDGES = 2**12
_LEAST_SPECKS = 12
_SOLID_SHARE = 0.25
"""Of a value's voxels, those whose neighbour has it too: mostly under 0.1 in JPEG's speckle, and
over 0.3 in noisy or coarse label maps."""


def is_grey(labels: np.ndarray, least_levels: int = GREY_LEVELS, share: float = 0.75) -> bool:
    """A label's neighbours mostly share its value. For over `share` of grey levels they do not."""
    planes = np.moveaxis(labels, int(np.argmin(labels.shape)), 0)
    sample = planes[len(planes) // 10 :: max(1, len(planes) // 5)]
    sample = sample[:, :: max(1, sample.size // _SAMPLE_VOXELS)]
    here, beside = sample[..., :-1].ravel(), sample[..., 1:].ravel()
    inside = (here != 0) & (beside != 0)
    values, index = np.unique(here[inside], return_inverse=True)
    agreement = np.bincount(index, np.where(here[inside] == beside[inside], 1, -1))
    return len(values) >= least_levels and bool(np.mean(agreement < 0) > share)


def may_be_bytes(least: int, most: int) -> bool:
    """Whether such labels fit a byte, or were stretched from it to 16 bits by a factor of 257."""
    return least > 0 and (most < 256 or (most < 2**16 and not (least % 257 or most % 257)))


def is_speckled(labels: np.ndarray, colored: bool = False) -> bool:
    """Whether values of one byte, or colours, have the specks that JPEG or smoothing leaves.

    Of other integers the lowest byte counts, which undoes a factor of 257.
    """
    are_solid = cache(lambda: _are_solid(labels))
    for plane in _planes(labels):
        channels = [plane >> shift for shift in (0, 8, 16)] if colored else [plane]
        if colored:  # A grey is stored as its value, and stands for three equal channels.
            channels = [np.where(plane > 255, channel, plane) for channel in channels]
        for channel in channels:
            sign = _sign_of_specks(channel.astype(np.uint8, copy=False))
            # One plane may hold only stray voxels of labels that are solid elsewhere.
            if sign and (sign != "ripple" or colored or not are_solid()):
                return True
    return False


def _are_solid(labels: np.ndarray) -> bool:
    """Whether the typical value, of one byte, goes on to its neighbours along two axes."""
    labels = labels.astype(np.uint8, copy=False)
    counts = np.bincount(labels[labels != 0], minlength=256)
    shares = []
    for axis in range(3):
        planes = np.moveaxis(labels, axis, 0)
        continued = planes[1:][(planes[1:] == planes[:-1]) & (planes[1:] != 0)]
        shares.append(np.bincount(continued, minlength=256)[counts > 0] / counts[counts > 0])
    return bool(np.median(np.median(shares, axis=0)) > _SOLID_SHARE)


def _planes(labels: np.ndarray) -> Iterator[np.ndarray]:
    """Two planes across each axis, since a stack does not say which way its pictures lie."""
    for axis in range(3):
        planes = np.moveaxis(labels, axis, 0)
        if len(planes) and min(planes.shape[1:]) >= 3:
            for plane in (planes[n] for n in {len(planes) // 4, len(planes) // 2}):
                yield plane if abs(plane.strides[0]) > abs(plane.strides[1]) else plane.T


def _sign_of_specks(plane: np.ndarray) -> str | None:
    """Whether most values climb a "slope", "hug" two levels or "ripple" round any.

    Thin, small or noisy labels are specks too, but their values are unrelated to those beside them.
    """
    contrast = int(plane.max()) - int(plane.min())
    flat, width = np.pad(plane, 1).ravel(), plane.shape[1] + 2
    inner = flat[width:-width]
    on_edge = inner != flat[: -2 * width]
    for step in (-1, 1, width):
        on_edge |= inner != flat[width + step :][: len(inner)]
    edges = np.flatnonzero(on_edge) + width
    edges = edges[:: 1 + len(edges) // _SAMPLE_EDGES]
    edges = edges[flat[edges] != 0]
    if len(edges) < _LEAST_SPECKS or contrast < LEAST_CONTRAST:
        return None
    values = flat[edges]
    steps = flat[edges + np.array([[-1], [1], [-width], [width]])].astype(np.int16) - values
    levels = np.flatnonzero(np.bincount(values))
    index = np.searchsorted(levels, values)
    counts = np.bincount(index)
    # At the edge of an area, two or three of a pixel's four neighbours share its value.
    alike = np.bincount(index, (steps == 0).sum(axis=0)) / counts
    on_slope = (steps.min(axis=0) < 0) & (steps.max(axis=0) > 0) & (np.ptp(steps, axis=0) > 4)
    climbing, scattered = np.bincount(index, on_slope) > 0.9 * counts, alike < 1.75

    def prevail(chosen: np.ndarray) -> bool:
        many = chosen.sum()
        return bool(
            many >= max(2, len(levels) / 2) and counts[chosen].sum() >= _LEAST_SPECKS + many
        )

    if climbing[0] and climbing.sum() > 2 and prevail(climbing):
        return "slope"
    if _hugs_two_levels(levels, counts, alike):
        return "hug"
    ripple = max(2, contrast / 8)
    if not scattered[levels - plane.min() <= ripple].any():  # JPEG disturbs the background too.
        return None
    steps, values = steps[:, scattered[index]], values[scattered[index]]
    near = (steps != 0) & (np.abs(steps) <= ripple)
    among_labels = np.count_nonzero(near & (steps + values != 0))
    are_near = np.count_nonzero(steps) / 2 < near.sum() < 20 * among_labels
    return "ripple" if are_near and prevail(scattered) else None


def _hugs_two_levels(levels: np.ndarray, counts: np.ndarray, alike: np.ndarray) -> bool:
    """A small or finely compressed mask has only a few dots and dashes beside 0 and its value."""
    main = levels[(counts * (levels >= 100)).argmax()]
    # Nobody numbers thin labels from 255 downwards, so a white mask may stray further.
    reach, thinness = (32, 2.1) if levels[-1] == 255 else (2, 1)
    low, high = levels <= reach, (np.abs(levels - main) <= reach) & (levels != main)
    strays = levels != main
    return bool(
        main >= 100
        and (low | high)[strays].all()
        and ((low.any() and high.any()) or high.sum() > 5)
        and np.average(alike[strays], weights=counts[strays]) < thinness
    )
