"""Two segments under measurement, as every family of columns sees them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.grid import shifted
from ..geometry.mask import Mask, OnLattice, on_lattice
from ..geometry.segmentation import Pair, Segment
from ..geometry.shape import Shape
from ..geometry.surface import Surface
from ..geometry.warped import WarpedMask
from ..options import Options
from ..results.notes import Note
from ..runtime.lazy import once
from ..runtime.threads import Workers
from .distances.boundary import Boundary, boundaries
from .distances.conventions import CONVENTIONS
from .distances.danielsson import both_ways_by_danielsson
from .distances.directed import Directed, both_ways
from .distances.lattice import (
    CellBoundaries,
    both_ways_on_cells,
    both_ways_whole,
    cell_boundary,
    on_one_lattice,
)
from .overlap import counted_parts, volume_parts
from .volumes import Q_ACCURACY, VolumeParts

if TYPE_CHECKING:
    from .lesions.matching import Lesions

Shapes = tuple[Shape | None, Shape | None]
_NOTABLE_OVERLAP = 0.002
"""Of the union. Smoothing leaves many meshes with less."""


class SegmentPair:
    """Two segments, and the measurements that families share. Each is made when first read."""

    def __init__(self, pair: Pair, options: Options, workers: Workers) -> None:
        self.name = pair.name
        self.status = pair.status
        self.limit = pair.limit
        self.shapes, self._lattice = _measured(pair, options)
        self.workers = workers
        self.notes: list[Note] = []
        self.thickness_mm = pair.thickness_mm or 1.0
        self._pair, self._options = pair, options
        self._convention = CONVENTIONS[options.convention]

    @property
    def given(self) -> Pair:
        """The two segments before any smoothing."""
        return self._pair

    def note(self, kind: str, clause: str) -> None:
        """Tell the user something about this segment."""
        self.notes.append(Note.on_segment(kind, self.name, clause))

    @once
    def volume_parts(self) -> VolumeParts | None:
        """The shared volume and each side's own; None if a side is too open to have a volume."""
        if masks := self._counted:
            return counted_parts([masks])[0]
        notes: list[tuple[str, str]] = []
        cells = self._options.cells
        parts = volume_parts(self.shapes, self.limit, self.workers, notes, cells)
        for kind, clause in notes:
            self.note(kind, clause)
        if parts is not None and parts.q_error > Q_ACCURACY and cells is None:
            good = f"Q is good to {parts.q_error:.1g}"
            self.note("rough_volume", f"its parts are too fine for the rays; {good}")
        notable = parts is not None and parts.counted_twice > _NOTABLE_OVERLAP * parts.union
        if notable and not any(isinstance(s, Surface) and s.has_buried_walls for s in self.shapes):
            self.note(
                "overlapping_shells",
                "a mesh passes through itself. Volumes count that part once, but distances include "
                "the buried walls",
            )
        return parts

    @property
    def _counted(self) -> OnLattice | None:
        """The masks, if their volume parts are counts of all their voxels."""
        return self._lattice if self.limit is None and self._options.cells is None else None

    @staticmethod
    def volume_parts_together(pairs: Sequence[SegmentPair]) -> bool:
        """Measure `volume_parts` in one call for the pairs that allow it. Did all of them?"""
        counted = {pair: masks for pair in pairs if (masks := pair._counted)}
        for pair, parts in zip(counted, counted_parts([*counted.values()]), strict=True):
            vars(pair)["volume_parts"] = parts
        return len(counted) == sum(all(pair.shapes) for pair in pairs)

    @staticmethod
    def distances_together(pairs: Sequence[SegmentPair]) -> bool:
        """Measure `distances` in a few calls for the pairs that allow it. Did all of them?"""
        both = [pair for pair in pairs if all(pair.shapes)]
        whole = {pair: masks for pair in both if (masks := pair._whole)}
        if len({masks.first.grid.axes for masks in whole.values()}) != 1:
            return not both
        found = both_ways_whole([*whole.values()], pairs[0]._convention.pattern, pairs[0].workers)
        for pair, ways in zip(whole, found, strict=True):
            vars(pair)["distances"] = ways
        return len(found) == len(both)

    @once
    def distances(self) -> Sequence[Directed]:
        """The distances from the reference and from the candidate, if both have a surface."""
        if not all(self.shapes):
            return ()
        if whole := self._whole:
            return both_ways_whole([whole], self._convention.pattern, self.workers)[0]
        if self._on_cells is None:
            first, second = self.boundaries
            if first and second:
                return both_ways(first, second, self._options.sample_mm, self.workers)
        elif self._options.convention == "slicerrt":
            masks = [shape for shape in self.shapes if isinstance(shape, Mask)]
            if ways := both_ways_by_danielsson(masks, self.limit, self.workers):
                return ways
        else:
            ours, theirs = self._cell_boundaries
            if ours and theirs:
                return both_ways_on_cells(ours, theirs, [self._on_cells.offset], self.workers)[0]
        self.note("no_surface", "a side has no surface to measure distances on")
        return ()

    @once
    def farthest(self) -> list[tuple[float, tuple[float, ...]]]:
        """Each way's Hausdorff distance, and where it is reached."""
        return [(way.largest_mm, way.worst_ras) for way in self.distances]

    @property
    def has_surface(self) -> bool:
        """Whether either side has a surface inside the limit."""
        if not all(self.shapes):
            return any(self.shapes)
        return any(self.boundaries if self._on_cells is None else self._cell_boundaries)

    @once
    def boundaries(self) -> list[Boundary | None]:
        """Both sides' boundaries inside the limit, as triangles. Both sides must have a shape."""
        reference, candidate = self.shapes
        assert reference and candidate
        return boundaries((reference, candidate), self.limit, self.workers)

    @once
    def _on_cells(self) -> OnLattice | None:
        return on_one_lattice(self._lattice, self.limit, self._convention, self._options.sample_mm)

    @property
    def _whole(self) -> OnLattice | None:
        """The masks, if their distances are measured on all their cells as those are."""
        return self._on_cells if self.limit is None and not self._convention.keys else None

    @once
    def _cell_boundaries(self) -> list[CellBoundaries | None]:
        masks = [shape for shape in self.shapes if isinstance(shape, Mask)]
        return self.workers.map(lambda own: cell_boundary(own, self.limit, self._convention), masks)

    @once
    def lesions(self) -> Lesions | None:
        """Both sides' lesions and their matches; None if a side has no volume."""
        from .lesions.matching import lesions_of  # SciPy's import is slow.

        return lesions_of(self, self._options)

    def on_own_surfaces(self) -> SegmentPair:
        """This pair as the convention `surface` measures it."""
        if self._options.convention == "surface":
            return self
        return SegmentPair(self._pair, replace(self._options, convention="surface"), self.workers)

    def instance_name(self, side: int, index: int | None) -> str:
        segment = (self._pair.reference, self._pair.candidate)[side]
        instances = segment.instances if segment else ()
        return instances[index].name if instances and index is not None else ""

    def axes(self, mask: Mask) -> np.ndarray:
        """Which of a mask's axes are measured: in 2D, all but the one across the slice."""
        across = mask.stored_axes[:, 2] != 0
        return ~across if self._pair.thickness_mm else np.ones(3, bool)


def measured_shapes(pair: Pair, options: Options) -> Shapes:
    """The pair's shapes as they are measured."""
    return _measured(pair, options)[0]


def _measured(pair: Pair, options: Options) -> tuple[Shapes, OnLattice | None]:
    """Also how they lie on one lattice, if they do."""
    reference, candidate = pair.shapes
    if masks := on_lattice(reference, candidate):  # The headers' noise must not show as distance.
        first, second, offset = masks
        affine = shifted(first.affine, np.array(offset))
        if affine.tobytes() != second.affine.tobytes():
            candidate = Mask(second.labels, second.code, affine, second.count, second.stored_axes)
            masks = OnLattice(first, candidate, offset)
    if options.surface == "slicer":
        smoothing = options.smoothing
        return (_smoothed(reference, smoothing), _smoothed(candidate, smoothing)), None
    return (reference, candidate), masks


def measured_instances(
    segment: Segment | None, options: Options
) -> tuple[list[Shape], np.ndarray | None]:
    """A segment's instances as they are measured, and each voxel's if they are disjoint masks."""
    shapes = [instance.shape for instance in segment.instances] if segment else []
    if options.surface == "slicer":
        return [own for shape in shapes if (own := _smoothed(shape, options.smoothing))], None
    return [*filter(None, shapes)], segment.painted[1] if segment and segment.painted else None


def _smoothed(shape: Shape | None, smoothing: float) -> Shape | None:
    from ..geometry.mesh.smoothing import slicer_surface  # VTK's import is slow.

    if isinstance(shape, WarpedMask):
        return shape.warped(slicer_surface(shape.mask, smoothing))
    return slicer_surface(shape, smoothing) if isinstance(shape, Mask) else shape
