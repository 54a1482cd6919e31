"""The pairing as a table that is shown before a run, and the options that changing it gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..geometry.segmentation import Pair, Segment, Segmentation
from ..options import Options
from ..pairing import CannotPair, pair_segments
from ..runtime.exceptions import InputError
from ..runtime.threads import Workers
from .choices import words_for
from .tables.presenting import status_counts

ONE_NODE = "Both inputs are one node. Choose which of its segments goes with which."


@dataclass(frozen=True)
class Line:
    """Segments are given by the words that `pairs` and `segments` take; "" is none."""

    reference: str
    candidate: str
    included: bool
    fixed: bool = False
    """Whether it is a group, whose two sides the options settle."""

    @property
    def word(self) -> str:
        return self.reference or self.candidate


@dataclass(frozen=True)
class PairingTable:
    lines: list[Line]
    reference_titles: dict[str, str]
    candidate_titles: dict[str, str]
    """What to show for each word."""
    pairs: dict[str, str]
    summary: str
    problem: str = ""

    def choosing(self, index: int, candidate: str) -> dict[str, Any]:
        """The options after a line's reference segment has been given another partner."""
        line = self.lines[index]
        lines = [*self.lines[:index], replace(line, included=True), *self.lines[index + 1 :]]
        return _keywords(lines, self.pairs | {line.reference: candidate})

    def including(self, index: int, included: bool) -> dict[str, Any]:
        """The options after a line has been ticked or cleared."""
        lines = [*self.lines]
        lines[index] = replace(lines[index], included=included)
        return _keywords(lines, self.pairs)


def _keywords(lines: list[Line], pairs: dict[str, str]) -> dict[str, Any]:
    words = [line.word for line in lines if line.included]
    return {"pairs": pairs or None, "segments": words if 0 < len(words) < len(lines) else None}


def pairing_table(
    reference: Segmentation, candidate: Segmentation, options: Options, workers: Workers
) -> PairingTable:
    """What a comparison with these options would pair; where it could not, the reason."""

    def attempt(options: Options) -> tuple[list[Pair], str]:
        try:
            return pair_segments(reference, candidate, options, workers)[0], ""
        except CannotPair:
            return [], "The names do not say which segments belong together. Choose the partners."
        except InputError as error:
            return [], str(error)

    if options.instances:
        return PairingTable([], {}, {}, {}, "all labels are instances of one segment")
    measured, problem = attempt(options)
    every = attempt(replace(options, segments=None))[0] if options.segments else []
    one_node = getattr(reference.source, "node_id", 0) == getattr(candidate.source, "node_id", 1)
    if one_node and not options.pairs:
        measured, every, problem = [], [], ONE_NODE
    ours, theirs = _Side(reference.segments), _Side(candidate.segments)
    lines = {word: Line(word, "", False) for word in ours.titles}
    spurious = {word: Line("", word, False) for word in theirs.titles}
    for pair in [*every, *measured]:
        line = Line(ours.word(pair.reference), theirs.word(pair.candidate), pair in measured)
        if line.reference:
            lines[line.reference] = line
            spurious.pop(line.candidate, None)
        elif line.candidate:
            spurious[line.candidate] = line
        else:
            lines[pair.name] = Line(pair.name, pair.name, line.included, fixed=True)
    return PairingTable(
        [*lines.values(), *([] if one_node else spurious.values())],
        ours.titles,
        theirs.titles,
        options.pairs or {},
        status_counts([pair.status for pair in measured]),
        problem,
    )


class _Side:
    def __init__(self, segments: Sequence[Segment]) -> None:
        names = [segment.name for segment in segments]
        words = words_for(names)
        self.titles = {w: n if w == n else f"{n} ({w})" for w, n in zip(words, names, strict=True)}
        # Pairing may rename a segment, but keeps its shape.
        self._words = {s.shape or s.name: word for s, word in zip(segments, words, strict=True)}

    def word(self, segment: Segment | None) -> str:
        return self._words.get(segment.shape or segment.name, "") if segment else ""
