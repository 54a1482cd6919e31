"""Lesions: a segment's separate pieces, and which of them match."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ...geometry.mask import Mask
from ...geometry.runs import members
from ...options import Options
from ...runtime.lazy import once
from ..overlap import has_volume
from ..pair import SegmentPair, measured_instances
from .components import Components, connected_components, separate_parts, shared_volumes
from .groups import Grouped, merged_by_dilation

_ALONE = "missed", "spurious"
_JOINED = "merged", "split"
"""What a lesion of the reference, and one of the candidate, is called if it has no match."""
_MOSTLY = 0.5


class Lesion(NamedTuple):
    """A match, or a lesion that has none."""

    status: str
    side: int
    """Whose lesion it is: 0 for the reference's, and 1 for the candidate's if it has no match."""
    ends: tuple[int | None, int | None]
    """Each side's component. A merged or split lesion stands with the one that covers it most."""
    shared_mm3: float
    covered: float
    """The share of it that any of the other side's lesions cover."""
    split: bool
    merged: bool


@dataclass(frozen=True, eq=False)
class Lesions:
    """Both sides' components, and how they overlap."""

    sides: list[Components]
    kept: list[np.ndarray]
    """For each side, which components are large enough to count."""
    links: np.ndarray
    """(n, 2): the components that overlap."""
    shared_mm3: np.ndarray
    """The volume that each link's components share."""
    threshold: float
    """The Q above which lesions can match."""

    @once
    def q(self) -> np.ndarray:
        """The Q of each link."""
        return (self.shared_mm3 / (sum(self._linked_mm3) - self.shared_mm3)).clip(0, 1)

    @property
    def mean_count(self) -> float:
        """The mean number of lesions on the two sides."""
        return sum(int(kept.sum()) for kept in self.kept) / 2

    @once
    def matches(self) -> np.ndarray:
        """The links that are matches."""
        return self.matches_above(self.threshold)

    def matches_above(self, threshold: float) -> np.ndarray:
        """The links that match one to one for the best total, of those with a higher Q."""
        above = np.flatnonzero(self.q > threshold + 1e-12)
        return above[_best_total(self.links[above], self.q[above])]

    @once
    def unmatched(self) -> dict[str, np.ndarray]:
        """The components that have no match, by status."""
        found = {}
        for side in (0, 1):
            left = self.kept[side].copy()
            left[self.links[self.matches, side]] = False
            joined = left[self.links[:, side]].any() and self._is_joined(side)
            found[_ALONE[side]] = np.flatnonzero(left & ~joined)
            found[_JOINED[side]] = np.flatnonzero(left & joined)
        return found

    @property
    def one_to_one(self) -> Lesions:
        """The components as they stand, for scores whose definitions say how they match."""
        return self

    def components(self, side: int, index: int) -> Sequence[int]:
        """The components of `one_to_one` that make up a lesion."""
        return [index]

    def listed(self) -> list[Lesion]:
        """The matches, and then the lesions that have none."""
        covered = [self._covered(side, self.shared_mm3) for side in (0, 1)]
        firm, several = self._firm, self._several

        def lesion(status: str, side: int, index: int, link: int | None) -> Lesion:
            ends = (None, index) if side else (index, None)
            if link is not None:
                ends = tuple(self.links[link].tolist())
            flags = [
                several[s][ends[s]]
                if s == side or status == "found"
                else several[s][firm[firm[:, side] == index, s]].any()
                for s in (0, 1)
            ]
            shared = 0.0 if link is None else self.shared_mm3[link]
            return Lesion(status, side, ends, shared, covered[side][index], *map(bool, flags))

        lesions = [lesion("found", 0, self.links[link, 0], link) for link in self.matches]
        by_size = np.argsort(self.shared_mm3, kind="stable")
        for side in (0, 1):
            largest = dict(zip(self.links[by_size, side].tolist(), by_size, strict=True))
            alone, joined = _ALONE[side], _JOINED[side]
            lesions += [lesion(alone, side, index, None) for index in self.unmatched[alone]]
            lesions += [lesion(joined, side, n, largest[n]) for n in self.unmatched[joined]]
        return lesions

    @property
    def _linked_mm3(self) -> list[np.ndarray]:
        return [self.sides[side].volumes_mm3[self.links[:, side]] for side in (0, 1)]

    @once
    def _firm(self) -> np.ndarray:
        """The links that share more than the threshold of their smaller component."""
        return self.links[self.shared_mm3 > self.threshold * np.minimum(*self._linked_mm3)]

    @once
    def _several(self) -> list[np.ndarray]:
        """For each side, which components have several firm links."""
        return [np.bincount(self._firm[:, s], minlength=len(self.kept[s])) > 1 for s in (0, 1)]

    def _covered(self, side: int, shared_mm3: np.ndarray) -> np.ndarray:
        volumes = self.sides[side].volumes_mm3
        sums = np.bincount(self.links[:, side], shared_mm3, len(volumes))
        return (sums / np.where(volumes, volumes, 1)).clip(0, 1)

    def _is_joined(self, side: int) -> np.ndarray:
        """Which components would be merged or split, and not missed or spurious, without a match.

        Lesions that also match or hold a neighbour cover more of it than the threshold. So that no
        covered lesion is missed, it is enough that one too large to match covers most of it.
        """
        others = self.links[:, 1 - side]
        taken = np.isin(others, others[self.matches]) | self._several[1 - side][others]
        joined = self._covered(side, self.shared_mm3 * taken) > self.threshold
        if side:
            return joined
        dwarfed = self._linked_mm3[0] <= self.threshold * self._linked_mm3[1]
        return joined | (self._covered(0, self.shared_mm3 * dwarfed) > _MOSTLY)


@dataclass(frozen=True, eq=False)
class TouchingLesions(Lesions):
    """Each lesion of the reference matches the union of all the candidate's that touch it."""

    separate: Lesions
    groups: list[np.ndarray]
    """The candidate's components in each of those unions, and then each spurious one."""

    @classmethod
    def of(cls, separate: Lesions, touching: np.ndarray) -> TouchingLesions:
        """`touching` has the (n, 2) components that touch, of which `separate` links some."""
        (ours, theirs), kept = separate.sides, separate.kept
        found, owners = np.unique(touching[:, 0], return_inverse=True)
        spurious = np.setdiff1d(np.flatnonzero(kept[1]), touching[:, 1])
        groups = [touching[own, 1] for own in members(owners, len(found))] + [*spurious[:, None]]
        shared = np.bincount(separate.links[:, 0], separate.shared_mm3, len(kept[0]))[found]
        links = np.column_stack([found, np.arange(len(found))])
        sides, kept = [ours, Grouped(theirs, groups)], [kept[0], np.ones(len(groups), bool)]
        return cls(sides, kept, links, shared, 0.0, separate, groups)

    @once
    def matches(self) -> np.ndarray:
        return np.arange(len(self.links))

    @property
    def one_to_one(self) -> Lesions:
        return self.separate

    def components(self, side: int, index: int) -> Sequence[int]:
        return self.groups[index].tolist() if side else [index]

    @once
    def _several(self) -> list[np.ndarray]:
        split = np.zeros(len(self.kept[0]), bool)
        split[self.links[:, 0]] = [len(self.groups[index]) > 1 for index in self.links[:, 1]]
        uses = np.bincount(np.concatenate([np.empty(0, int), *self.groups]))
        return [split, np.array([uses[group].max() > 1 for group in self.groups], bool)]


def lesions_of(pair: SegmentPair, options: Options) -> Lesions | None:
    """The pair's lesions; None if a side has no volume. `pair.lesions` keeps them."""
    shapes, limit, workers = pair.shapes, pair.limit, pair.workers
    present = [shape for shape in shapes if shape]
    if not all(map(has_volume, present)):
        pair.note("no_volume", "a side encloses no volume, so it has no lesions")
        return None
    axes = next((s.fastest_axes for s in present if isinstance(s, Mask)), [0, 1, 2])
    parts = []
    if limit and not all(isinstance(shape, Mask) and limit.follows(shape) for shape in present):
        corners = np.vstack([shape.bounds() for shape in present])
        parts = separate_parts(limit, np.array([corners.min(axis=0), corners.max(axis=0)]), workers)
    given = [measured_instances(s, options) for s in (pair.given.reference, pair.given.candidate)]
    sides = workers.map(
        lambda side: connected_components(
            shapes[side], *given[side], options.connectivity, axes, limit, parts, workers
        ),
        (0, 1),
    )
    reach = sides[0]
    if options.lesion_dilation:
        sides[0], reach = merged_by_dilation(reach, options.lesion_dilation, options.connectivity)
    least = options.min_lesion_mm3 * pair.thickness_mm * (1 - 1e-9)
    kept = [(side.volumes_mm3 > 0) & (side.volumes_mm3 >= least) for side in sides]
    dropped = [np.count_nonzero(s.volumes_mm3) - k.sum() for s, k in zip(sides, kept, strict=True)]
    if any(dropped):
        pair.note(
            "dropped_lesions",
            f"min_lesion_mm3 dropped {dropped[0]} lesions of the reference and {dropped[1]} of the "
            "candidate",
        )
    *ends, shared = shared_volumes(sides[0], sides[1], limit, workers)
    links = touching = np.column_stack(ends)
    by_overlap = options.lesion_matching == "overlap"
    if by_overlap and reach is not sides[0]:
        touching = np.column_stack(shared_volumes(reach, sides[1], limit, workers)[:2])

    def counted(links: np.ndarray) -> np.ndarray:
        return kept[0][links[:, 0]] & kept[1][links[:, 1]]

    if most := options.unscored_lesion_mm3 * pair.thickness_mm * (1 + 1e-9):
        kept_before = touching[counted(touching), 1]
        small = kept[0] & (sides[0].volumes_mm3 <= most)
        kept[0] &= ~small
        kept[1][np.setdiff1d(kept_before, touching[counted(touching), 1])] = False
        if small.any():
            clause = f"unscored_lesion_mm3 leaves out {small.sum()} of the reference's lesions"
            pair.note("unscored_lesions", clause)
    scored = counted(links)
    lesions = Lesions(sides, kept, links[scored], shared[scored], options.lesion_match_q)
    return TouchingLesions.of(lesions, touching[counted(touching)]) if by_overlap else lesions


def _best_total(links: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Which links to take, no two sharing an end, for the greatest sum of scores."""
    rows, columns = (np.unique(ends, return_inverse=True)[1] for ends in links.T)
    alone = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    if alone.all():
        return alone
    # Each row gets a column of its own that stands for no match, and costs what a score of 0 would.
    height, width = rows.max() + 1, columns.max() + 1
    spare = np.arange(height)
    ends = (
        np.append(rows, spare).astype(np.int32),
        np.append(columns, width + spare).astype(np.int32),
    )
    costs = csr_matrix((np.append(2 - scores, np.full(height, 2.0)), ends))
    return min_weight_full_bipartite_matching(costs)[1][rows] == columns
