"""Distances after an edit: those that it can have changed are measured, and the rest are kept."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..shapes.edits import Edit, Window, edit_between
from ..shapes.mask import Mask
from ..shapes.shape import Shape
from ..workers import Workers
from .boundary import boundaries
from .conventions import CONVENTIONS
from .directed import Directed, both_ways
from .samples import Samples

_ROUNDING = 1e-10
"""Of a surface's area."""


@dataclass
class Memory:
    """Two masks' distances, from each to the other, kept for when they have been edited."""

    masks: Sequence[Mask] = ()
    ways: Sequence[Directed] = ()

    def keep(self, shapes: Sequence[Shape | None], ways: Sequence[Directed]) -> None:
        masks = [shape for shape in shapes if isinstance(shape, Mask)]
        self.masks, self.ways = (masks, ways) if len(masks) == len(ways) else ((), ())

    def revised(self, shapes: Sequence[Shape | None], workers: Workers) -> Sequence[Directed]:
        """Move on to `shapes`. Nothing is left if they are no small edit of the masks."""
        edit = edit_between(self.masks, shapes)
        self.keep(shapes, (edit and _revised(self.ways, edit, workers)) or ())
        return self.ways

    def stored_in(self, twins: Sequence[Shape | None]) -> Memory:
        """With the arrays of equal masks, so that the label maps read earlier can be freed."""
        masks = [
            replace(mask, labels=twin.labels, code=twin.code)
            for mask, twin in zip(self.masks, twins, strict=False)
            if isinstance(twin, Mask)
        ]
        return Memory(masks, self.ways)


def _revised(ways: Sequence[Directed], edit: Edit, workers: Workers) -> list[Directed] | None:
    # A triangle lies within one cell of its sample, and so its nearest points within two more.
    window, extra_mm = edit.window, 2 * edit.window.cell_mm
    for way, target_changed in zip(ways, edit.changed[::-1], strict=True):
        if target_changed:
            reached = edit.window.reached_from(way.points, way.samples.distances_mm, extra_mm)
            window = window.joined(reached)
    stale = [window.holds(way.points) for way in ways]
    usual_mm = max(
        w.samples.distances_mm[s].max(initial=0) for w, s in zip(ways, stale, strict=True)
    )
    fresh = _within(window, edit.after, usual_mm, workers)
    if fresh is None:
        return None

    def revised_way(side: int) -> Directed | None:
        old, new = ways[side], fresh[side]
        way = _spliced(old, ~stale[side], new, _area_gained(edit, side))
        near_worst = window.grown(window.cell_mm).holds(np.array([old.worst_ras]))[0]
        if near_worst and new.largest_mm < old.largest_mm:
            return _with_next_worst(way, side, edit, workers)
        return _with_worse(way, old)

    first, second = workers.map(revised_way, (0, 1))
    return [first, second] if first and second else None


def _within(
    window: Window, masks: Sequence[Mask], expected_mm: float, workers: Workers
) -> list[Directed] | None:
    """Both ways, from the triangles whose centroids the window holds."""

    def measure(crops: list[Mask]) -> tuple[list[Directed], float]:
        first, second = boundaries((crops[0], crops[1]), None, CONVENTIONS["surface"], workers)
        assert first and second
        ways = both_ways(first.limited(window.holds), second.limited(window.holds), None, workers)
        return ways, max(way.largest_mm for way in ways) + window.cell_mm

    return window.measured(masks, expected_mm + 2 * window.cell_mm, measure)


def _area_gained(edit: Edit, side: int) -> float:
    """Both crops are closed alike, since the edit does not reach their cuts."""
    if not edit.changed[side]:
        return 0.0
    crops = (edit.window.crop(masks[side]) for masks in (edit.before, edit.after))
    old, new = (crop.surface().area_mm2 if crop else 0.0 for crop in crops)
    return new - old


def _spliced(old: Directed, kept: np.ndarray, new: Directed, area_gained: float) -> Directed:
    """The kept samples and the new ones, with the new ones' worst point."""
    chosen = np.flatnonzero(kept)

    def joined(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        return np.concatenate([earlier.take(chosen, axis=0), later])

    assert old.inside is not None and new.inside is not None
    distances = joined(old.samples.distances_mm, new.samples.distances_mm)
    weights, area = (
        joined(old.samples.weights, new.samples.weights),
        old.samples.total + area_gained,
    )
    coincident = area - float(weights.sum())
    return replace(
        new,
        samples=Samples(distances, weights, coincident if coincident > _ROUNDING * area else 0.0),
        points=joined(old.points, new.points),
        reaches_mm=joined(old.reaches_mm, new.reaches_mm),
        inside=joined(old.inside, new.inside),
    )


def _with_next_worst(way: Directed, side: int, edit: Edit, workers: Workers) -> Directed | None:
    """The edit may have mended the worst place, so look wherever the next worst can be."""
    distances = way.samples.distances_mm
    least_mm = distances.max(initial=way.largest_mm)
    suspects = way.points[distances + way.reaches_mm > least_mm]
    if not len(suspects):
        return way
    found = _within(edit.window.moved_over(suspects), edit.after, least_mm, workers)
    return None if found is None else _with_worse(way, found[side])


def _with_worse(way: Directed, other: Directed) -> Directed:
    worse = max(way, other, key=lambda each: each.largest_mm)
    return replace(way, largest_mm=worse.largest_mm, worst_ras=worse.worst_ras)
