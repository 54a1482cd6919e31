"""Several inputs' masks, each indexed once for all the pairs that it is in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...geometry.mask import Mask, on_lattice
from ...geometry.segmentation import Pair, Segmentation
from ...options import Options
from ...runtime.threads import Workers
from ..distances.conventions import CONVENTIONS
from ..distances.lattice import CellBoundaries, both_ways_on_cells, on_one_lattice, whole_boundaries
from ..pair import SegmentPair

_MOST_VOXELS = 2**27
"""In the boxes of all the masks that are indexed. The index takes a byte for each."""


class IndexedMasks:
    """Inputs for which there is no room, and other shapes, are left to each pair."""

    def __init__(self, inputs: Iterable[Segmentation], options: Options, workers: Workers) -> None:
        self._options, self._convention = options, CONVENTIONS[options.convention]
        chosen, room = [], _MOST_VOXELS
        for each in inputs if options.surface == "voxels" and not self._convention.keys else ():
            masks = list(_masks(each).values())
            room -= sum(mask.labels.size for mask in masks)
            if room >= 0 and len({mask.grid.axes for mask in masks}) == 1:
                chosen.append((each, masks))
        found = workers.map(lambda own: whole_boundaries(own[1], self._convention.pattern), chosen)
        self._boundaries = {each: own for (each, _), own in zip(chosen, found, strict=True)}

    def pairs(
        self, first: Segmentation, second: Segmentation, workers: Workers
    ) -> dict[str, SegmentPair]:
        """By name, the segments that both have, with their volumes and distances measured whole."""
        ours, theirs = self._boundaries.get(first), self._boundaries.get(second)
        if not (ours and theirs and ours.masks[0].grid.axes == theirs.masks[0].grid.axes):
            return {}
        by_name, pairs, offsets = {s.name: s for s in second.segments}, [], []
        for pair in (Pair(segment, by_name.get(segment.name)) for segment in first.segments):
            masks = on_lattice(*pair.shapes)
            if masks and on_one_lattice(masks, None, self._convention, self._options.sample_mm):
                pairs.append(SegmentPair(pair, self._options, workers))
                offsets.append(masks.offset)
        if pairs:
            SegmentPair.volume_parts_together(pairs)
            sides = _side(first, ours, pairs, 0), _side(second, theirs, pairs, 1)
            for own, ways in zip(pairs, both_ways_on_cells(*sides, offsets, workers), strict=True):
                vars(own)["distances"] = ways
        return {own.name: own for own in pairs}


def _masks(given: Segmentation) -> dict[str, Mask]:
    """By name. Segments may share a mask, but each needs its own place for its samples."""
    return {s.name: s.shape for s in given.segments if isinstance(s.shape, Mask)}


def _side(
    given: Segmentation, whole: CellBoundaries, pairs: Sequence[SegmentPair], side: int
) -> CellBoundaries:
    """Of an input's boundaries, those that are that side of the pairs, in their order."""
    places = {name: place for place, name in enumerate(_masks(given))}
    masks = [mask for pair in pairs if isinstance(mask := pair.shapes[side], Mask)]
    return replace(whole.chosen([places[pair.name] for pair in pairs]), masks=masks)
