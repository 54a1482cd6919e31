"""Nodes and segments as raters: their agreement, its matrix, and their consensus as a node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..columns import Column, Row
from ..geometry.segmentation import Segment, Segmentation
from ..options.consensus import Rule
from ..results.result import Result
from ..runtime.exceptions import InputError
from .choices import listing_choices
from .display.segmentations import fill_segmentation, new_segmentation, node_name
from .tasks import Task
from .versions import Entry

if TYPE_CHECKING:
    from ..pipeline.raters.agreement import RatersResult

UNNAMED = "structure"
"""The name of what single segments of different names stand for."""

_ROLE = "rater "


def comparing_raters(
    entries: Sequence[Entry], keywords: Mapping[str, Any], method: str | None = None
) -> Task[tuple[RatersResult, dict[str, Entry]]]:
    """The agreement, and the raters by their names there.

    Whole nodes pair their segments as usual. Raters of one segment each are compared whatever its
    names; beside those, a node with several gives its segment of the name that they share.
    """
    from ..pipeline.ranking import distinct
    from ..pipeline.raters.agreement import run_raters
    from .comparing import completed, on_nodes

    nodes = list(dict.fromkeys(entry.node for entry in entries))
    roles = {f"{_ROLE}{n}": node for n, node in enumerate(nodes, 1)}
    read, options = yield from on_nodes(roles, keywords, lambda *read: read[:2])
    inputs, titles, raters = dict(zip(nodes, read, strict=True)), {}, {}
    for entry in entries:
        whole = inputs[entry.node]
        if entry.key is None:
            titles[entry], raters[entry] = whole.source.name, whole
            continue
        for place, choice in enumerate((yield from listing_choices(entry.node, keywords))):
            if choice.key == entry.key:
                titles[entry] = f"{whole.source.name}: " * (len(nodes) > 1) + choice.title
                raters[entry] = replace(whole, segments=(whole.segments[place],))
    if len(raters) < 2:
        raise InputError("Agreement needs at least two raters. Tick more nodes or segments.")
    picked = [rater.segments[0] for entry, rater in raters.items() if entry.key]
    singles = [rater.segments[0] for rater in raters.values() if len(rater.segments) == 1]
    if picked or (len(singles) == len(raters) and len({s.name for s in singles}) > 1):
        raters = {entry: _as_one(rater, picked or singles) for entry, rater in raters.items()}
        options = replace(options, segments=None, groups=None)
    named = dict(zip(distinct([*titles.values()]), raters, strict=True))
    given = {name: raters[entry] for name, entry in named.items()}
    rule = Rule.checked(method, None, len(given), options)
    result = yield lambda progress, cancel: completed(
        run_raters(given, {}, rule, False, options, progress, cancel)
    )
    return result, named


def _as_one(rater: Segmentation, picked: Sequence[Segment]) -> Segmentation:
    from ..pairing.names import find
    from ..pipeline.ranking import standing_for

    alike = len({segment.name for segment in picked}) == 1
    target = picked[0] if alike else Segment(UNNAMED, None, named=True)
    own = rater.segments if len(rater.segments) == 1 else find(target.name, rater.segments)
    if len(own) != 1:
        raise InputError(
            f'"{rater.source.name}" is ticked as a whole, beside single segments. Tick the one of '
            "its segments that goes with them."
        )
    return standing_for(target, own[0], rater)


def rater_names(result: Result) -> list[str]:
    return [role.removeprefix(_ROLE) for role in result.sources if role.startswith(_ROLE)]


def matrix_measures(result: Result) -> list[Column]:
    """The columns that are the same whichever of two raters is the reference, Dice first."""
    symmetric = (column for column in result.columns if column.symmetric)
    return sorted(symmetric, key=lambda column: column.name != "dice")


def matrix(result: Result, segment: str) -> list[list[Row | None]]:
    """Each two raters' row; None on the diagonal, and where one has not rated the segment."""
    rows = {frozenset((r["rater"], r["other"])): r for r in result.rows if r["segment"] == segment}
    names = rater_names(result)
    return [[rows.get(frozenset((first, second))) for second in names] for first in names]


def making_consensus(mrml_scene: Any, result: RatersResult) -> Task[Any]:
    """A new node with the consensus on every segment. It is the user's, and no run replaces it."""
    shared = yield lambda progress, cancel: result.consensus
    if not any(segment.shape for segment in shared.segments):
        raise InputError("The consensus is empty: too few of the raters agree on any voxel.")
    by_staple = result.settings["consensus"] == "staple"
    node = new_segmentation(mrml_scene, "Consensus by STAPLE" if by_staple else "Consensus by vote")
    fill_segmentation(node, [replace(s, name=node_name(s)) for s in shared.segments], shared.grid)
    return node
