"""One segmentation from inputs of one structure each: a folder's files, or a dict's values."""

from __future__ import annotations

from collections.abc import Sequence

from ..geometry.segmentation import Segment, Segmentation, Source
from ..runtime.exceptions import InputError
from .arrays import PlainGrid
from .segments import named_segment, naming
from .values.labels import TabledSegment


def joined(
    source: Source, names: Sequence[str], parts: Sequence[Segmentation], role: str
) -> Segmentation:
    """Each part takes its name from `names`, unless it names its own segments."""
    segments: list[Segment] = []
    for name, part in zip(names, parts, strict=True):
        # A mask that was cut from a label map may have kept the whole map's table.
        is_mask = len(part.segments) == 1 and isinstance(part.segments[0], TabledSegment)
        if any(segment.named for segment in part.segments) and not is_mask:
            segments += part.segments
            continue
        with naming(role, part.source.name):
            if len(part.segments) > 1:
                raise InputError(
                    f"It has {len(part.segments)} labels, but each file of a folder, or value of a "
                    "dict, must be one structure. Give it by itself, or run a batch for a folder "
                    "of cases."
                )
        segments.append(named_segment(name, part.segments[0].shape if part.segments else None))
    first = parts[0].grid if parts else None
    one_grid = first is not None and all(
        part.grid
        and part.grid.shape == first.shape
        and (offset := first.offset_of(part.grid)) is not None
        and not offset.any()
        for part in parts
    )
    if not one_grid and any(isinstance(part.grid, PlainGrid) for part in parts):
        with naming(role, source.name):
            raise InputError(
                "Its masks differ in shape or kind, and some do not say where they lie. Give "
                "arrays of one shape, or each as a Labelmap with its affine."
            )
    return Segmentation(
        source,
        tuple(segments),
        first if one_grid else None,
        one_grid and parts[0].planar,
        tuple(note for part in parts for note in part.notes),
    )
