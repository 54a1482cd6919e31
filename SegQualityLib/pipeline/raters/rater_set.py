"""Several raters' inputs, each read and paired once, ready to be set against each other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...diagnosis.field_of_view import on_reference_grid
from ...files.arrays import NO_PIXEL_SIZE
from ...files.loading import is_small, load
from ...geometry.derived_limits import Intersection
from ...geometry.limit import Limit
from ...geometry.segmentation import Pair, Segment, Segmentation
from ...options import Options
from ...pairing.several import Roster, as_paired, side_by_side
from ...results.notes import Note
from ...results.result import Result
from ...runtime.exceptions import InputError
from ...runtime.lazy import once
from ...runtime.threads import Workers
from ..comparison import run_comparison
from ..ignoring import without_ignored
from ..judging import record_protocol
from ..limits import limited
from ..mode import mode_of
from ..solids import Measure, measure_pair


class RaterSet:
    """The raters under shared names, and the part of space that all of them annotated."""

    def __init__(self, given: Mapping[str, Any], options: Options, workers: Workers) -> None:
        if options.align:
            raise InputError(
                "Option align would move each pair of raters in its own way. Leave it out, and "
                "bring the inputs into one space first."
            )
        readers = workers.only_if(not all(map(is_small, given.values())))
        read = readers.map(lambda n: load(given[n], role_of("rater", n), options, workers), given)
        inputs = dict(zip(given, read, strict=True))
        self._first_name = min(inputs, key=lambda name: (_lacks_size(inputs[name]), name))
        self._first = inputs[self._first_name]
        self.options = options
        self.planar = all(mode_of(self._first, each, False) == "image" for each in read)
        self.sources = {f"rater {name}": each.source for name, each in inputs.items()}
        self.notes: list[Note] = []
        self.ignored: list[Segment] = []
        """The segments that mark what a rater did not annotate."""
        self.limit: Limit | None = None
        for name, each in inputs.items():
            each = replace(self._laid_over(each, role_of("rater", name)), planar=self.planar)
            inputs[name] = self._annotated(name, each)
        self._roster = Roster(inputs, options, workers)
        self.raters, self.names = self._roster.raters, self._roster.names
        if not options.is_sparse:
            self.notes += self._narrow(inputs[self._roster.leader])
        self.notes = list(dict.fromkeys(self.notes + self._roster.notes))

    @once
    def _paired_options(self) -> Options:
        return replace(as_paired(self.options), within=self.limit)

    def candidate(self, name: str, given: Any, workers: Workers) -> Segmentation:
        """Read a candidate, and give it the raters' names. It has any notes on that."""
        role = role_of("candidate", name)
        read = self._laid_over(load(given, role, self.options, workers), role)
        if self.planar and mode_of(self._first, read, False) != "image":
            raise InputError(f"The raters are 2D images, but {name} is not one in their plane.")
        read = without_ignored(self._first, read, self.options)[1]
        paired, notes = self._roster.candidate(name, read, workers)
        return replace(paired, planar=self.planar, notes=(*read.notes, *notes))

    def compare(
        self,
        first: Segmentation,
        second: Segmentation,
        slices: bool,
        workers: Workers,
        measure: Measure = measure_pair,
    ) -> Result:
        """Two of the raters, candidates and consensuses, on the segments that both rated."""
        extras = {segment.name for segment in second.segments}.difference(self.names)
        sides = [replace(side, notes=()) for side in side_by_side(first, second, extras)]
        names = {segment.name for segment in sides[0].segments}
        options = self._paired_options
        if options.instances:
            sides = [replace(s, segments=(*_instances(s),)) for s in sides]
        result = run_comparison(sides[0], sides[1], options, workers, slices, measure)
        if self.options.protocol:
            record_protocol(replace(result, options=self.options))
        # A table of structures has rows for what was not rated, too.
        for table in (result.rows, result.segment_rows):
            table[:] = [row for row in table if row["segment"] in names]
        kept = [pair for pair in result.pairs if pair.name in names]
        return result if len(kept) == len(result.pairs) else replace(result, pairs=kept)

    def _laid_over(self, read: Segmentation, role: str) -> Segmentation:
        try:
            return on_reference_grid(self._first, read, role)
        except InputError as error:
            raise InputError(f"With {self._first_name} as the reference: {error}") from None

    def _annotated(self, name: str, rater: Segmentation) -> Segmentation:
        kept, _, annotated, notes = without_ignored(rater, rater, self.options)
        self.ignored += [s for s in rater.segments if s.shape and s not in kept.segments]
        if annotated:
            self.limit = Intersection(self.limit, annotated) if self.limit else annotated
        if self.options.is_sparse:
            notes += self._narrow(kept)
        self.notes += rater.notes
        self.notes += (Note(n.kind, f"With {name} as the reference: {n}", n.subject) for n in notes)
        return kept

    def _narrow(self, rater: Segmentation) -> list[Note]:
        """Narrow the limit to what `within` leaves for that rater, and give notes on that."""
        (pair,), notes, read = limited([Pair(None, None)], rater, self.options, self.limit)
        self.limit = pair.limit
        self.sources |= read
        return notes


def role_of(kind: str, name: str) -> str:
    """How messages speak of a rater or a candidate, who may be called `rater 1` already."""
    return f"{kind} {name.removeprefix(f'{kind} ')}"


def _lacks_size(rater: Segmentation) -> bool:
    return any(note.kind == NO_PIXEL_SIZE.kind for note in rater.notes)


def _instances(paired: Segmentation) -> list[Segment]:
    return [part for segment in paired.segments for part in segment.instances or [segment]]
