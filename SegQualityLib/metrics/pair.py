"""Two segments under measurement, as every family of columns sees them."""

from __future__ import annotations

from dataclasses import replace

from ..options import Options
from ..shapes.grid import shifted
from ..shapes.mask import Mask
from ..shapes.segmentation import Pair
from ..shapes.shape import Shape
from ..shapes.warped import WarpedMask
from ..workers import Workers


class SegmentPair:
    def __init__(self, pair: Pair, options: Options, workers: Workers) -> None:
        self.name = pair.name
        self.status = pair.status
        self.region = pair.region
        self.shapes = measured_shapes(pair, options)
        self.workers = workers
        self.notes: list[str] = []


def measured_shapes(pair: Pair, options: Options) -> tuple[Shape | None, Shape | None]:
    """The pair's shapes as they are measured."""
    reference, candidate = pair.shapes
    if isinstance(reference, Mask) and isinstance(candidate, Mask):
        offset = reference.grid.offset_of(candidate.grid)
        if offset is not None:  # One lattice, so the headers' noise must not show as distance.
            candidate = replace(candidate, affine=shifted(reference.affine, offset))
    if options.surface == "slicer":
        return _smoothed(reference, options.smoothing), _smoothed(candidate, options.smoothing)
    return reference, candidate


def _smoothed(shape: Shape | None, smoothing: float) -> Shape | None:
    from ..shapes.smoothing import slicer_surface  # VTK's import is slow.

    if isinstance(shape, WarpedMask):
        return shape.warped(slicer_surface(shape.mask, smoothing))
    return slicer_surface(shape, smoothing) if isinstance(shape, Mask) else shape
