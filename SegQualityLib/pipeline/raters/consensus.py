"""What several raters agree on, as a segmentation that can be compared and saved."""

from __future__ import annotations

import colorsys
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...columns import SEGMENT, Column, Row, count_column, volume_column
from ...geometry.labelmap import Labelmap
from ...geometry.mask import Mask
from ...geometry.segmentation import Segment, Segmentation, Source
from ...measure.raters.common_lattice import CommonLattice, common_lattice
from ...measure.raters.spread import Spread, spread_of
from ...measure.raters.votes import Votes
from ...measure.voxelised import inside_limit
from ...options.consensus import Rule
from ...pairing.names import find
from ...pairing.several import segment_named
from ...results.notes import Note
from ...results.table import Table
from ...runtime.exceptions import InputError
from ...runtime.threads import Workers, running
from ...scoring.agreement import DRAWN_BY, RATER, RATERS
from ...wording import counted, suggestion
from .rater_set import RaterSet

_VOTES_NEEDED = count_column("votes_needed", "How many raters must have a voxel.", main=True)
_VOLUME = volume_column("volume_mm3", "Volume", "The volume of the consensus.", main=True)
_AREA = Column("area_mm2", "Area", "The area of the consensus.", "mm²", main=True)
_RATES = (
    Column("sensitivity", "Sensitivity", "STAPLE's, for this rater.", main=True),
    Column(
        "specificity", "Specificity", "STAPLE's, in the box round the raters' union.", main=True
    ),
)
_GOLDEN_TURN = 0.381966

Masks = Mapping[str, Mask | None]
"""One segment on the common lattice, by each rater who rated it."""


@dataclass(frozen=True, eq=False)
class LabelledVoxels(Segmentation):
    """Segments on one grid."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .seg.nrrd, or a .nii or .nii.gz, whole and never over an input.

        A NIfTI file cannot hold overlapping segments, and its names and colours go beside it.
        """
        from ...files.writing import write_segmentation

        write_segmentation(self, path)


@dataclass(frozen=True, eq=False, repr=False)
class Consensus(LabelledVoxels):
    """What the raters agree on. It is an input like any other."""

    summary: Table = field(default_factory=lambda: Table(()))
    """A row for each segment."""
    raters: Table = field(default_factory=lambda: Table(()))
    """For STAPLE, each rater's sensitivity and specificity on each segment."""
    error_mm: float = 0.0
    """The most by which a rater's boundary moved on the way to the lattice; 0 if none did."""
    drawn: Mapping[str, Segmentation] = field(default_factory=dict)
    """Each rater's own shapes, under the names of these segments."""
    masks: Mapping[str, Masks] = field(default_factory=dict)
    """The votes that were counted, by segment and rater."""

    def __repr__(self) -> str:
        return f"<Consensus of {', '.join(self.drawn)} on {counted(len(self.segments), 'segment')}>"

    def votes(self, segment: str | int | None = None) -> Labelmap | None:
        """How many raters have each voxel of a segment, in the box round them; None if none has."""
        masks = list(self.masks[self._segment(segment).name].values())
        return Votes(masks).counts() if any(masks) else None

    def vote_map(self) -> LabelledVoxels:
        """A segment for each structure and number of votes, such as `liver: 3 of 4`.

        For a single structure, a voxel's label value is its number of votes.
        """
        levels = (level for n, s in enumerate(self.segments) for level in self._levels(n, s))
        source = replace(self.source, name="votes")
        return LabelledVoxels(source, tuple(levels), self.grid, self.planar)

    def spread(self, segment: str | int | None = None) -> Spread | None:
        """The consensus surface, with how far apart the raters' own surfaces lie at each vertex.

        None if the consensus is empty, or fewer than two raters drew the segment.
        """
        own = self._segment(segment)
        theirs = (segment_named(rater, own.name) for rater in self.drawn.values())
        shapes = [each.shape for each in theirs if each and each.shape]
        if not isinstance(own.shape, Mask) or len(shapes) < 2:
            return None
        with running() as workers:
            return spread_of(self, own.shape, shapes, workers)

    def _segment(self, word: str | int | None) -> Segment:
        rated = [segment for segment in self.segments if segment.name in self.masks]
        found = rated if word is None else find(str(word), rated)
        if len(found) != 1:
            nearest = suggestion(str(word), (segment.name for segment in rated))
            raise InputError(f"Name one segment of the consensus. {nearest}")
        return found[0]

    def _levels(self, index: int, segment: Segment) -> Iterator[Segment]:
        counts = self.votes(segment.name) if segment.name in self.masks else None
        for votes, mask in counts.masks().items() if counts else ():
            raters = len(self.masks[segment.name])
            red, green, blue = 1 - (1 - np.array(segment.color)) * votes / raters
            name, value = f"{segment.name}: {votes} of {raters}", index * len(self.drawn) + votes
            yield Segment(name, mask, value, True, color=(float(red), float(green), float(blue)))


class _Fused(NamedTuple):
    segment: Segment
    summary: Row
    rates: list[Row]


class Ballot:
    """The raters' segments on one lattice, from which any of their consensuses is made."""

    def __init__(self, raters: RaterSet, workers: Workers, whole_voxels: bool = False) -> None:
        """With `whole_voxels`, the limit takes each voxel by its centre, even one that it cuts."""
        self._raters, self._whole_voxels = raters, whole_voxels
        # In the order of their names, so that not even rounding depends on the order given.
        self._inputs = dict(sorted(raters.raters.items()))
        if raters.options.instances:
            self._inputs = {name: _without_instances(each) for name, each in self._inputs.items()}
        self._lattice = common_lattice(list(self._inputs.values()), raters.planar)
        tasks = [(name, s) for name, each in self._inputs.items() for s in each.segments]
        samplers = workers.only_if(bool(raters.limit) or not self._lattice.exact)
        masks = samplers.map(lambda task: self._sampled(*task, workers), tasks)
        self._masks: dict[str, dict[str, Mask | None]] = {name: {} for name in raters.names}
        self._headings: dict[str, Segment] = {}
        for (rater, segment), mask in zip(tasks, masks, strict=True):
            self._masks[segment.name][rater] = mask
            self._headings.setdefault(segment.name, segment)

    def consensus(self, rule: Rule, workers: Workers, without: str | None = None) -> Consensus:
        """That of all raters, or of all but one, on the segments that any of those rated."""
        masks = {
            name: own
            for name, every in self._masks.items()
            if (own := {rater: mask for rater, mask in every.items() if rater != without})
        }
        fused = workers.map(lambda name: self._fused(name, masks[name], rule), masks)
        segments = [each.segment for each in fused] + self._ignored(workers)
        files = tuple(file for source in self._raters.sources.values() for file in source.files)
        lattice, by_vote = self._lattice, [_VOTES_NEEDED] * (rule.method == "vote")
        columns = SEGMENT, RATERS, DRAWN_BY, *by_vote, _AREA if lattice.planar else _VOLUME
        return Consensus(
            Source("consensus", files),
            tuple(replace(s, color=s.color or _color(n)) for n, s in enumerate(segments)),
            lattice.grid,
            lattice.planar,
            tuple(_notes(lattice, self._raters.options.instances)),
            Table(columns, (each.summary for each in fused)),
            Table((SEGMENT, RATER, *_RATES), (row for each in fused for row in each.rates)),
            lattice.error_mm,
            {name: each for name, each in self._raters.raters.items() if name != without},
            masks,
        )

    def _sampled(self, rater: str, segment: Segment, workers: Workers) -> Mask | None:
        shape, limit = segment.shape, self._raters.limit
        try:
            mask = self._lattice.sampled(shape, workers) if shape else None
        except InputError as error:
            raise InputError(f'Segment "{segment.name}" of {rater} has no votes: {error}') from None
        if mask and limit and (self._whole_voxels or limit.follows(mask)):
            return inside_limit(mask, limit)
        return mask

    def _fused(self, name: str, masks: Masks, rule: Rule) -> _Fused:
        mask, rates, needed = None, [], rule.needed(len(masks))
        if any(masks.values()) and rule.method == "vote":
            mask = Votes(list(masks.values())).at_least(needed)
        elif any(masks.values()):
            mask, found = Votes(list(masks.values())).staple()
            by_rater = dict(zip(masks, found.tolist(), strict=True))
            rates = [
                {"segment": name, "rater": rater, "sensitivity": own[0], "specificity": own[1]}
                for rater in self._raters.raters
                if (own := by_rater.get(rater))
            ]
        volume = mask.volume_mm3 if mask else 0.0
        summary = {
            "segment": name,
            "raters": len(masks),
            "drawn_by": sum(map(bool, masks.values())),
            "votes_needed": needed,
            "volume_mm3": volume,
            "area_mm2": volume / self._lattice.grid.spacing_mm[2],
        }
        return _Fused(
            replace(self._headings[name], shape=self._lattice.as_stored(mask)), summary, rates
        )

    def _ignored(self, workers: Workers) -> list[Segment]:
        """What any rater marked as not annotated stays marked, under its own name and value."""
        marks: dict[str, list[Segment]] = {}
        for segment in self._raters.ignored:
            marks.setdefault(segment.name, []).append(segment)
        return [replace(own[0], shape=self._union(own, workers)) for own in marks.values()]

    def _union(self, segments: Sequence[Segment], workers: Workers) -> Mask | None:
        masks = [
            self._lattice.sampled(segment.shape, workers) for segment in segments if segment.shape
        ]
        return self._lattice.as_stored(Votes(masks).at_least(1)) if any(masks) else None


def _without_instances(rater: Segmentation) -> Segmentation:
    return replace(rater, segments=tuple(replace(s, instances=()) for s in rater.segments))


def _color(index: int) -> tuple[float, float, float]:
    red, green, blue = colorsys.hsv_to_rgb(index * _GOLDEN_TURN % 1, 0.65, 0.9)
    return round(red, 3), round(green, 3), round(blue, 3)


def _notes(lattice: CommonLattice, instances: bool) -> Iterator[Note]:
    if instances:
        yield Note(
            "consensus_instances",
            "The consensus is one mask, in which instances that touch are one, and that lowers the "
            "lesion scores against it. The pairs of raters and candidates keep their instances.",
        )
    if not lattice.exact:
        sizes = lattice.grid.spacing_mm[: 2 if lattice.planar else 3]
        yield Note(
            "consensus_lattice",
            "The raters are not label maps on one lattice, so their consensus was counted at the "
            f"centres of voxels of {' x '.join(f'{size:.3g}' for size in sizes)} mm. That moves a "
            f"boundary by at most {lattice.error_mm:.2g} mm. Pairs of raters are not resampled.",
        )
