"""Which segment goes with which, where the user has not said."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from ..files.values.labels import TabledSegment, without_names
from ..geometry.segmentation import MASK_VALUES, Segment, Segmentation
from ..runtime.exceptions import InputError
from ..runtime.threads import Workers
from ..wording import listing, name_key

Segments = Sequence[Segment]
Links = dict[Segment, Segment]
"""From a reference segment to its candidate."""


class CannotPair(InputError):
    """The inputs do not say which segments belong together, so the user must."""


def cannot_pair(cause: str, references: Segments, candidates: Segments, remedy: str) -> CannotPair:
    return CannotPair(
        f"The segments cannot be paired: {cause}. The reference has "
        f"{listing(s.name for s in references)}. The candidate has "
        f"{listing(s.name for s in candidates)}. {remedy}"
    )


def is_anonymous(segment: Segment) -> bool:
    """Whether it is a mesh, or a binary mask."""
    return not segment.named and segment.value in (None, *MASK_VALUES)


def with_one_naming(*inputs: Segmentation) -> list[Segmentation]:
    """Label maps pair by value unless their headers name them by different tables."""
    segments = [segment for loaded in inputs for segment in loaded.segments]
    tables = [segment.table for segment in segments if isinstance(segment, TabledSegment)]
    are_maps = all(
        isinstance(s, TabledSegment) or not (s.named or s.value is None) for s in segments
    )
    if tables and are_maps and all(table is tables[0] or table == tables[0] for table in tables):
        return list(map(without_names, inputs))
    return list(inputs)


def by_key(
    key: Callable[[Segment], Hashable | None], references: Segments, candidates: Segments
) -> Links:
    """Segments whose key is the same, and unique on both sides."""
    ours, theirs = _unique(key, references), _unique(key, candidates)
    return {own: other for k, own in ours.items() if own and (other := theirs.get(k))}


def _unique(
    key: Callable[[Segment], Hashable | None], side: Segments
) -> dict[Hashable, Segment | None]:
    """Each key's only segment; None if it has several."""
    found: dict[Hashable, Segment | None] = {None: None}
    for segment in side:
        own = key(segment)
        found[own] = None if own in found else segment
    return found


def identity(segment: Segment) -> Hashable | None:
    return name_key(segment.name) if segment.named else segment.value


def by_identity(references: Segments, candidates: Segments) -> Links:
    """By name or plain value, and what is left by terminology."""
    links = _by_key_and_place(identity, "name", references, candidates)
    taken = set(links.values())
    coded = by_key(lambda segment: segment.code, references, candidates)
    return links | {r: c for r, c in coded.items() if r not in links and c not in taken}


def _by_key_and_place(
    key: Callable[[Segment], Hashable | None], what: str, references: Segments, candidates: Segments
) -> Links:
    """Segments whose key repeats pair by where they lie, unless that is in doubt.

    The same shapes pair first, then those that share most of their union, then those that meet.
    """
    links = by_key(key, references, candidates)
    if len(links) == len(references) == len(candidates):
        return links
    counts = Counter(map(key, references)) | Counter(map(key, candidates))
    for repeated in (k for k, count in counts.items() if k is not None and count > 1):
        ours, theirs = (
            [s for s in side if key(s) == repeated] for side in (references, candidates)
        )
        scores = _overlaps(ours, theirs, Workers())
        for least in (0.99, 0.5, 0):
            meets = scores > least
            alone = meets & (meets.sum(axis=0) == 1) & (meets.sum(axis=1, keepdims=True) == 1)
            for row, column in np.argwhere(alone):
                links[ours[row]] = theirs[column]
                scores[row] = scores[:, column] = 0
        empty = ([s for s in side if s.shape is None] for side in (ours, theirs))
        links.update(zip(*empty, strict=False))
        if scores.any():
            role, twins = ("reference", ours) if len(ours) > 1 else ("candidate", theirs)
            raise cannot_pair(
                f"in the {role}, {listing(s.name for s in twins)} have the same {what}, and their "
                "places do not tell them apart",
                references,
                candidates,
                "Rename one, set pairs (where #2 is the second segment), or set match to order "
                "or overlap.",
            )
    return links


def by_value(references: Segments, candidates: Segments) -> Links:
    if any(segment.value is None for segment in (*references, *candidates)):
        remedy = "Set pairs, or set match to order or overlap."
        raise cannot_pair("some have no label value", references, candidates, remedy)
    return _by_key_and_place(lambda segment: segment.value, "label value", references, candidates)


def by_overlap(references: Segments, candidates: Segments, workers: Workers) -> Links:
    """The pairs with the best total Q. Segments that do not overlap never pair."""
    from scipy.optimize import linear_sum_assignment

    scores = _overlaps(references, candidates, workers)
    best = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
    return {references[row]: candidates[column] for row, column in best if scores[row, column] > 0}


def _overlaps(references: Segments, candidates: Segments, workers: Workers) -> np.ndarray:
    """The Q of every reference with every candidate."""
    from ..measure.overlap import overlap_of

    scores = np.zeros((len(references), len(candidates)))
    ours, theirs = (
        [(n, s.shape) for n, s in enumerate(side) if s.shape] for side in (references, candidates)
    )
    if not ours or not theirs:
        return scores
    first, second = (np.array([shape.bounds() for _, shape in side]) for side in (ours, theirs))
    near = np.argwhere(
        ((first[:, None, 0] < second[:, 1]) & (second[:, 0] < first[:, None, 1])).all(axis=2)
    )
    found = workers.map(
        lambda at: overlap_of(ours[at[0]][1], theirs[at[1]][1], workers, 1e-3), near
    )
    for (row, column), q in zip(near, found, strict=True):
        scores[ours[row][0], theirs[column][0]] = q
    return np.nan_to_num(scores)
