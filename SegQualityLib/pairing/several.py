"""Pairing the segments of any number of inputs at once, by the rules that pair two."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ..geometry.segmentation import Pair, Segment, Segmentation, Unmeasurable
from ..options import Options
from ..options.structures import DEFAULTS
from ..results.notes import Note
from ..runtime.exceptions import InputError
from ..runtime.threads import Workers
from ..wording import listing, name_key
from . import pair_segments
from .aliases import Aliases
from .groups import Joined
from .instances import INSTANCES
from .unions import union

NO_PAIRS = "With raters, give the names that mean one structure as its aliases in structures."


class Roster:
    """Every segment that any rater has, under one name. Each input is paired with this list.

    An input then has a segment for each name that it rated, which is empty if it drew none.
    """

    def __init__(
        self, raters: Mapping[str, Segmentation], options: Options, workers: Workers
    ) -> None:
        if options.pairs or options.match == "pairs":
            raise InputError(f"Option pairs is for two inputs. {NO_PAIRS}")
        self._options = replace(options, unannotated="spurious")
        self._skips = options.unannotated == "skip"
        self.leader, *others = sorted(raters, key=lambda name: (*_rank(raters[name]), name))
        """The rater whose names and order of segments are used."""
        self._listed = raters[self.leader]
        for name in others if not options.instances else ():
            self._extend(raters[name], workers)
        self.notes: list[Note] = []
        paired = {name: self._paired(each, name, workers) for name, each in raters.items()}
        self._members: dict[str, set[str]] = defaultdict(set)
        """Of each union, the members that any rater drew; its own name if one drew it whole."""
        for segment in (s for each in paired.values() for s in each.segments):
            self._members[segment.name].update(_parts(segment))
        self.raters = {name: self._rated(each) for name, each in paired.items()}
        first = (paired[name].segments for name in (self.leader, *others))
        self.names = list(dict.fromkeys(s.name for segments in first for s in segments))
        self.notes += filter(None, map(self._note_on_lacking, self.names))
        if not any(segment.shape for each in raters.values() for segment in each.segments):
            self.notes.append(Note("empty", "All raters' inputs are empty."))

    def candidate(
        self, name: str, candidate: Segmentation, workers: Workers
    ) -> tuple[Segmentation, list[Note]]:
        """A candidate under the raters' names, and notes. What it lacks, it has missed."""
        notes: list[Note] = []
        paired = self._paired(candidate, name, workers, notes)
        rated = {s.name for rater in self.raters.values() for s in rater.segments}
        kept = [s for s in paired.segments if s.name in rated or s.name not in self.names]
        if self._skips and (extra := [s.name for s in kept if s.name not in rated and s.shape]):
            text = f"No rater has {listing(extra)}, so it is not scored for {name}."
            notes.append(Note("unannotated", text))
        kept = [s for s in kept if s.name in rated or (s.shape and not self._skips)]
        if self._skips:
            kept = [self._as_annotated(segment, name, notes) for segment in kept]
        return replace(paired, segments=tuple(kept)), notes

    def _as_annotated(self, segment: Segment, name: str, notes: list[Note]) -> Segment:
        """A candidate's union without the members that no rater drew."""
        parts, drawn = _parts(segment), self._members[segment.name]
        if name_key(segment.name) in {*parts, *drawn} or parts.keys() <= drawn:
            return segment
        extra = listing(part.name for key, part in parts.items() if key not in drawn)
        clause = f"no rater has {extra}, so it is left out for {name}"
        notes.append(Note.on_segment("unannotated", segment.name, clause))
        shapes = [part.shape for key, part in parts.items() if key in drawn and part.shape]
        return replace(segment, shape=union(segment.name, shapes))

    def _extend(self, rater: Segmentation, workers: Workers) -> None:
        listed = {(s.name, s.named) for s in self._listed.segments}
        if self._options.match == "auto" and all(
            (s.name, s.named) in listed for s in rater.segments
        ):
            return
        whole = replace(self._options, segments=None, groups=None)
        with suppress(InputError):  # The part that was asked for may still pair.
            pairs = pair_segments(self._listed, rater, whole, workers)[0]
            alone = {id(p.candidate.shape) for p in pairs if p.candidate and not p.reference}
            new = [s for s in rater.segments if s.shape and id(s.shape) in alone]
            if whole.match != "overlap":  # Shapes of several raters may not join into groups.
                new = [replace(segment, shape=None) for segment in new]
            self._listed = replace(self._listed, segments=(*self._listed.segments, *new))

    def _paired(
        self, given: Segmentation, name: str, workers: Workers, notes: list[Note] | None = None
    ) -> Segmentation:
        if self._options.instances:
            parts = tuple(segment for segment in given.segments if segment.shape)
            shape = union(INSTANCES, [part.shape for part in parts if part.shape])
            return replace(given, segments=(Segment(INSTANCES, shape, instances=parts),), notes=())
        try:
            pairs, told = pair_segments(self._listed, given, self._options, workers)
        except InputError as error:
            instead = f" {NO_PAIRS}" * ("pairs" in str(error))
            whom = "" if name == self.leader else f" for {name}"
            error.args = (f"With {self.leader} as the reference{whom}: {error}{instead}",)
            raise
        (self.notes if notes is None else notes).extend(
            Note(note.kind, note.replace("The candidate's", f"{name}'s"), note.subject)
            for note in told
            if note.kind != "empty" and (note.kind != "alias" or "The candidate's" in note)
        )
        segments: dict[str, Segment] = {}
        for segment in map(_under_shared_name, pairs):
            while segment.name in segments:  # Under `match`, a left-over segment may share a name.
                segment = replace(segment, name=f"{segment.name} (another)", named=True)
            segments[segment.name] = segment
        return replace(given, segments=tuple(segments.values()), notes=())

    def _rated(self, rater: Segmentation) -> Segmentation:
        rated = (s for s in rater.segments if not self._skips or self._is_complete(s))
        kept = tuple(s for s in rated if not isinstance(s.shape, Unmeasurable))
        return replace(rater, segments=kept)

    def _is_complete(self, segment: Segment) -> bool:
        """Whether a rater drew it; a union whole, or with every member that any rater drew."""
        parts, whole = _parts(segment), name_key(segment.name)
        has_all = whole in parts or parts.keys() >= self._members[segment.name] - {whole}
        return bool(segment.shape) and has_all

    def _note_on_lacking(self, name: str) -> Note | None:
        own = {rater: segment_named(each, name) for rater, each in self.raters.items()}
        if not any(segment and segment.shape for segment in own.values()):
            return None
        if empty := [rater for rater, segment in own.items() if segment and not segment.shape]:
            clause = (
                f"it is lacking in {listing(empty)}, which counts as disagreeing. If it was not "
                'rated there, set unannotated to "skip"'
            )
            return Note.on_segment("rater_disagrees", name, clause)
        if unrated := [rater for rater, segment in own.items() if not segment]:
            clause = f"it is lacking in {listing(unrated)}, which counts as not having rated it"
            clause = f"all or part of {clause}" if len(self._members[name]) > 1 else clause
            return Note.on_segment("unannotated", name, clause)
        return None


def segment_named(paired: Segmentation, name: str) -> Segment | None:
    """A segment of an input that a `Roster` has paired; None if that input did not rate it."""
    return next((segment for segment in paired.segments if segment.name == name), None)


def side_by_side(
    first: Segmentation, second: Segmentation, extras: set[str]
) -> tuple[Segmentation, Segmentation]:
    """Two paired inputs with the segments that both rated, in one order.

    The second's `extras` are those that no rater knows of, which the first therefore lacks.
    """
    ours = {segment.name: segment for segment in first.segments}
    theirs = [s for s in second.segments if s.name in ours or s.name in extras]
    own = [ours.get(s.name) or replace(s, shape=None, instances=()) for s in theirs]
    return replace(first, segments=tuple(own)), replace(second, segments=tuple(theirs))


def as_paired(options: Options) -> Options:
    """The options for inputs that are `side_by_side`: nothing is left to name, join or choose."""
    rows = [
        {key: cell for key, cell in row.items() if key not in ("aliases", "members")}
        for row in options.structures or ()
    ]
    if rows and all(row["name"] != DEFAULTS for row in rows):
        rows.append({"name": DEFAULTS})
    done: dict[str, object]
    done = dict.fromkeys(("segments", "groups", "label_names", "ignore", "unannotated"))
    done |= {"protocol": None, "protocol_settings": None, "structures": rows or None}
    if isinstance(options.tolerances, dict):
        table = Aliases(options)
        done["tolerances"] = {table.name_for(word): mm for word, mm in options.tolerances.items()}
    return Options.from_keywords(options.keywords() | done | {"match": "order"})


def _rank(rater: Segmentation) -> tuple[int, int, int]:
    """The rater with the most segments leads; then the one with names, or with label values."""
    drawn = [segment for segment in rater.segments if segment.shape]
    return -len(drawn), -sum(s.named for s in drawn), sum(s.value is None for s in drawn)


def _under_shared_name(pair: Pair) -> Segment:
    heading = pair.reference or pair.candidate
    assert heading is not None
    own = pair.candidate or replace(heading, shape=None, frame_of_reference=None)
    if not heading.named and heading.value is None:  # A mesh goes by its file's name.
        heading = replace(heading, name="1", value=1)
    if isinstance(own, Joined):
        return replace(own, name=heading.name, color=heading.color)
    return replace(heading, shape=own.shape, frame_of_reference=own.frame_of_reference)


def _parts(segment: Segment) -> Mapping[str, Segment]:
    return segment.parts if isinstance(segment, Joined) and segment.shape else {}
