"""The segments of a layer of labels."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...geometry.labelmap import Labelmap
from ...geometry.mask import Mask
from ...geometry.segmentation import Segment, Segmentation
from ...runtime.exceptions import InputError
from ..decoded import PURE_BLUE, Entry, Layer
from ..limits import MAX_LABELS, check_labels
from .grey_levels import GREY_LEVELS, LEAST_CONTRAST, is_grey, is_speckled, may_be_bytes
from .voxels import cropped


@dataclass(frozen=True, eq=False)
class TabledSegment(Segment):
    """A plain label that its file's header names. Against unnamed labels it pairs by value."""

    table: dict[int, Entry] = field(default_factory=dict, repr=False)


def masks_of(layer: Layer) -> dict[int, Mask]:
    if layer.labels.itemsize > 2:  # A sample spares a wide scan the sorting of all its voxels.
        check_labels(len(np.unique(layer.labels.flat[:: 1 + layer.labels.size // MAX_LABELS // 4])))
    masks = Labelmap(layer.labels, layer.affine).masks()
    check_labels(len(masks))
    return masks


def plain_segments(layer: Layer, colored: bool) -> list[Segment]:
    masks = masks_of(layer)
    _check_not_grey(layer, masks, colored)
    segments = []
    for value, mask in masks.items():
        if colored and value > 255:
            red, green, blue = rgb = (value % PURE_BLUE).to_bytes(3, "big")
            color = red / 255, green / 255, blue / 255
            segments.append(Segment(f"#{rgb.hex()}", mask, value, color=color))
        else:
            segments.append(Segment(str(value), mask, value))
    return segments


def with_names(segments: list[Segment], table: dict[int, Entry]) -> list[Segment]:
    """Only the labels that occur are segments, however many the table lists."""

    def named(segment: Segment) -> Segment:
        entry = table.get(segment.value or 0)
        if entry and entry.name:
            return TabledSegment(
                entry.name, segment.shape, segment.value, True, color=entry.color, table=table
            )
        return replace(segment, color=entry.color) if entry else segment

    return list(map(named, segments)) if table else segments


def without_names(loaded: Segmentation) -> Segmentation:
    """The labels that a header names as plain labels again, which still show those names."""
    segments = (
        replace(segment, named=False) if isinstance(segment, TabledSegment) else segment
        for segment in loaded.segments
    )
    return replace(loaded, segments=tuple(segments))


def _check_not_grey(layer: Layer, masks: dict[int, Mask], colored: bool) -> None:
    if len(masks) < 3:
        return
    least, most = min(masks), max(masks)
    in_bytes = colored or (may_be_bytes(least, most) and most >= LEAST_CONTRAST)
    if len(masks) >= GREY_LEVELS and is_grey(layer.labels):
        like = "a photograph" if colored else "a CT, another scan, a blurred mask"
        like += " or a mask that was once a JPEG"
    elif in_bytes and not _is_compact(masks[least]) and is_speckled(cropped(layer).labels, colored):
        like = "a mask that was once a JPEG or was resized with smoothing"
    else:
        return
    if colored:
        raise InputError(
            f"It holds {len(masks)} shades, like {like}. Give a picture with one colour for each "
            "segment, or a grey one with threshold."
        )
    raise InputError(
        f"It holds grey levels from {layer.labels.min()} to {most}, like {like}, and not "
        "labels. Give the original segmentation, or set threshold to the least value that counts "
        "as inside, such as 128 for a mask of 0 and 255."
    )


def _is_compact(mask: Mask) -> bool:
    """Speckle's faintest value never fills its box so well, which spares most maps the search."""
    return mask.count > mask.labels.size / 4 and min(mask.labels.shape) > 8
