"""An input once it has been read: named segments, each with its shape."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..runtime.lazy import once
from .grid import Grid
from .shape import Shape

if TYPE_CHECKING:
    from ..results.notes import Note
    from .limit import Limit
    from .mask import Mask
    from .surface import Surface

MASK_VALUES = {1, 255, 65535}
"""What a binary mask may store for inside."""


@dataclass(frozen=True, eq=False)
class Unmeasurable(Shape):
    """Stands for a structure that cannot be made a shape, so that it costs only its own row."""

    reason: str

    def bounds(self) -> np.ndarray:
        return np.zeros((2, 3))

    def surface(self) -> Surface:
        from .surface import Surface  # The process that reads files needs no kernels.

        return Surface(np.empty((0, 3)), np.empty((0, 3), int))

    def solid(self) -> None:
        return None

    def moved(self, matrix: np.ndarray) -> Unmeasurable:
        return self


@dataclass(frozen=True, eq=False)
class Segment:
    name: str
    """Its own name; failing that its label value as text, or a mesh's file name."""
    shape: Shape | None
    """None if the segment is empty."""
    value: int | None = None
    """Its label value, where it has one."""
    named: bool = False
    """Whether `name` is its own. Slicer's automatic `Segment_N` is not."""
    code: str | None = None
    """Its terminology code with any modifier, unless that is Slicer's default, Tissue."""
    color: tuple[float, float, float] | None = None
    instances: tuple[Segment, ...] = ()
    """With the option `instances`, the labels of which `shape` is the union."""
    frame_of_reference: str | None = field(default=None, repr=False)
    """DICOM's identifier of the space that it was drawn in. No output may hold it."""

    @once
    def painted(self) -> tuple[Mask, np.ndarray] | None:
        """Its `instances` on one array, if they are disjoint masks on one lattice."""
        from .mask import painted  # The process that reads files needs no kernels.

        return painted([instance.shape for instance in self.instances])


@dataclass(frozen=True, eq=False)
class Source:
    """Where an input came from."""

    name: str
    """The path, the node's name, or the kind of object."""
    files: tuple[Path, ...] = ()
    """Every file that was read; no output may replace one."""
    digest: Callable[[], str | None] = field(default=lambda: None, repr=False)

    @once
    def sha256(self) -> str | None:
        return self.digest()

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds the hash, and not the function that takes it."""
        return {**vars(self), "sha256": self.sha256, "digest": None}


@dataclass(frozen=True, eq=False)
class Segmentation:
    source: Source
    segments: tuple[Segment, ...]
    grid: Grid | None = None
    """A label map's field of view, in the axis order in which it was stored."""
    planar: bool = False
    """Whether it is a 2D image or a list of rings, which lie in the grid's plane k = 0."""
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False)
class Pair:
    """Two segments to compare; None where that input has no such segment."""

    reference: Segment | None
    candidate: Segment | None
    limit: Limit | None = None
    """Where to compare them; None for everywhere."""
    thickness_mm: float | None = None
    """For two 2D images, the thickness of their one slice, by which volumes become areas."""

    @once
    def name(self) -> str:
        return next(segment.name for segment in (self.reference, self.candidate) if segment)

    @once
    def shapes(self) -> tuple[Shape | None, Shape | None]:
        """A candidate that cannot be measured is missed; such a reference scores nothing."""
        ours = self.reference.shape if self.reference else None
        theirs = self.candidate.shape if self.candidate else None
        if isinstance(ours, Unmeasurable):
            return None, None
        return ours, None if isinstance(theirs, Unmeasurable) else theirs

    @once
    def status(self) -> str:
        return status_of(*(shape is not None for shape in self.shapes))

    def heading(self) -> dict[str, str]:
        """The values of `SEGMENT_COLUMNS`."""
        candidate = self.candidate.name if self.candidate else ""
        return {"segment": self.name, "candidate_segment": candidate, "status": self.status}


def status_of(in_reference: bool, in_candidate: bool) -> str:
    if in_reference:
        return "ok" if in_candidate else "missed"
    return "spurious" if in_candidate else "absent"
