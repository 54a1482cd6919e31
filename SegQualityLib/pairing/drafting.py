"""A first table of structures for a cohort: its names, and which of them are likely the same."""

from __future__ import annotations

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from ..columns import Row
from ..geometry.segmentation import Segmentation
from ..measure.overlap import overlap_of
from ..options.structures import as_cell
from ..runtime.threads import Workers
from ..wording import folded, name_key, natural_order
from .names import with_label_name
from .rules import by_overlap

HEADINGS = "name", "aliases", "members", "tolerance_mm", "min_dice", "max_hd95_mm", "count", "notes"
SAME_Q = 0.5
"""Two segments with at least this Q are likely one structure."""
_ALIKE = 0.85
"""Of difflib's ratio: about one letter in seven may differ."""
_SIDES = {
    "left": r"l|lt|lft|lh|li|g|sx|sin|left|links|linke[rs]?|gauche|izq\w*|sinistr\w*|esq\w*",
    "right": r"r|rt|rgt|rh|re|d|dx|dex|right|rechts|rechte[rs]?|droite?|der|derech\w|dextr\w*|"
    r"destr\w|dir|direit\w",
}

Names = frozenset[str]
"""The keys of two names."""


class Draft:
    """Gathers the names of a cohort, one case at a time."""

    def __init__(self, label_names: Mapping[str, str]) -> None:
        self._label_names = label_names
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self._distinct: set[Names] = set()
        """Names that one input has both of."""
        self._met: Counter[Names] = Counter()
        """How often two inputs of a case have one of the names each, and lack the other."""
        self._overlapped: Counter[Names] = Counter()
        """How often the two then lie in one place."""

    def add(self, inputs: Sequence[Segmentation], workers: Workers) -> None:
        """The inputs of one case. Empty segments do not count."""
        named = ((with_label_name(s, self._label_names) for s in i.segments) for i in inputs)
        sides = [{name_key(s.name): s for s in segments if s.shape} for segments in named]
        for side in sides:
            self._distinct.update(map(frozenset, combinations(side, 2)))
            for key, segment in side.items():
                self._spellings[key][segment.name] += 1
        for first, second in combinations(sides, 2):
            self._met.update(
                frozenset((a, b)) for a in first.keys() - second for b in second.keys() - first
            )
            ours = [segment for key, segment in first.items() if key not in second]
            theirs = [segment for key, segment in second.items() if key not in first]
            for a, b in by_overlap(ours, theirs, workers).items():
                if a.shape and b.shape and overlap_of(a.shape, b.shape, workers, 1e-2) >= SAME_Q:
                    self._overlapped[frozenset(map(name_key, (a.name, b.name)))] += 1

    def rows(self) -> list[Row]:
        """Rows of `HEADINGS`. A structure takes its commonest name, unless that is a number."""
        names = {key: own.most_common(1)[0][0] for key, own in self._spellings.items()}
        counts = {key: own.total() for key, own in self._spellings.items()}
        groups, reasons = {key: [key] for key in names}, dict[str, str]()
        for one, other, reason in self._likely(names):
            joined = groups[one] + groups[other]
            if groups[one] is groups[other] or not self._may_join(joined, names):
                continue
            groups |= dict.fromkeys(joined, joined)
            reasons = {one: reason, other: reason} | reasons
        rows = []
        for group in {id(group): group for group in groups.values()}.values():
            first, *others = sorted(group, key=lambda key: (key.isdigit(), -counts[key], key))
            name = re.sub(r"[*|]", "_", names[first])
            aliases = [
                names[key].replace("|", "*") for key in (first, *others) if names[key] != name
            ]
            notes = (f"{names[key]} ({counts[key]}) by {reasons[key]}" for key in others)
            row = {"name": name, "aliases": as_cell("aliases", aliases), "notes": "; ".join(notes)}
            rows.append(
                dict.fromkeys(HEADINGS, "") | row | {"count": sum(map(counts.__getitem__, group))}
            )
        return sorted(rows, key=lambda row: natural_order(row["name"]))

    def _likely(self, names: dict[str, str]) -> Iterator[tuple[str, str, str]]:
        """Two names that may be one, and why, with the strongest evidence first."""
        parts = {key: _side_and_rest(name) for key, name in names.items()}
        alike = []
        for one, other in combinations(sorted(names), 2):
            (side, text), (other_side, other_text) = parts[one], parts[other]
            if side == other_side and (likeness := _likeness(text, other_text)) >= _ALIKE:
                alike.append((likeness, one, other))
        yield from ((one, other, "spelling") for likeness, one, other in alike if likeness == 1)
        touched = defaultdict(set)
        for one, other in self._overlapped:
            touched[one].add(parts[other][0])
            touched[other].add(parts[one][0])
        for both, count in self._overlapped.most_common():
            two_sided = any(not parts[key][0] and touched[key] >= _SIDES.keys() for key in both)
            if 2 * count > self._met[both] and not two_sided:
                yield min(both), max(both), "overlap"
        for _, one, other in sorted(alike, reverse=True):
            if not self._met[both := frozenset((one, other))] or self._overlapped[both]:
                yield one, other, "spelling"

    def _may_join(self, keys: list[str], names: dict[str, str]) -> bool:
        if {_side_and_rest(names[key])[0] for key in keys} >= _SIDES.keys():
            return False
        return not any(
            frozenset((one, other)) in self._distinct
            or one.replace("l", "r") == other.replace("l", "r")  # As in PAROTIDL and PAROTIDR.
            or (one.isdigit() and other.isdigit())
            for one, other in combinations(keys, 2)
        )


def _side_and_rest(name: str) -> tuple[str, str]:
    """`left`, `right` or nothing, and the other words in an order of their own."""
    spaced = folded(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name))
    words = re.findall(r"[^\W\d_]+|\d+|\+", re.sub(r"(left|right|links|rechts)", r" \1 ", spaced))
    found, rest = set(), []
    for word, after in zip(words, [*words[1:], ""], strict=False):
        sides = {side for side, forms in _SIDES.items() if re.fullmatch(forms, word)}
        if sides and not (len(word) == 1 and after.isdigit() and word == words[0]):  # L5 is none.
            found |= sides
        else:
            rest.append(word)
    numbers = [word for word in rest if word.isdigit()]
    text = " ".join([*sorted(word for word in rest if not word.isdigit()), *numbers])
    return "+".join(sorted(found)), text


def _likeness(one: str, other: str) -> float:
    """From 0 to 1. Other numbers, or another first letter as in CTV and PTV, give 0."""
    if one[:1] != other[:1] or re.findall(r"\d+|\+", one) != re.findall(r"\d+|\+", other):
        return 0.0
    return difflib.SequenceMatcher(None, one, other).ratio()
