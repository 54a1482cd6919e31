"""Nodes and segments as raters: their agreement, its matrix, and their consensus as a node."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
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
    from .state.settings import Settings

UNNAMED = "structure"
"""The name of what single segments of different names stand for."""


def marked_candidates(settings: Settings) -> list[Entry]:
    """Those of the ticked nodes and segments that are judged, and are no raters."""
    keys = enumerate(settings.get("judged", ()))
    marked = [(settings.node(f"judged_{n}"), key) for n, key in keys]
    return [Entry(*entry) for entry in settings.ranked() if entry in marked]


def mark_candidates(settings: Settings, entries: Sequence[Entry]) -> None:
    for n, entry in enumerate(entries):  # By role, as an opened scene may change the IDs of nodes.
        settings.set_node(f"judged_{n}", entry.node)
    settings.set("judged", [entry.key for entry in entries] or None)


def comparing_raters(
    entries: Sequence[Entry],
    keywords: Mapping[str, Any],
    method: str | None = None,
    candidates: Collection[Entry] = (),
) -> Task[tuple[RatersResult, dict[str, Entry]]]:
    """The agreement, and the entries by their names there. `candidates` are some of the entries.

    Whole nodes pair their segments as usual. Raters of one segment each are compared whatever its
    names; beside those, a node with several gives its segment of the name that they share.
    """
    from ..pipeline.ranking import distinct
    from ..pipeline.raters.agreement import run_raters
    from .comparing import completed, on_nodes

    nodes = list(dict.fromkeys(entry.node for entry in entries))
    roles = {f"input {n}": node for n, node in enumerate(nodes, 1)}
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
    if len(raters.keys() - candidates) < 2:
        raise InputError("Agreement needs at least two raters. Tick more nodes or segments.")
    picked = [rater.segments[0] for entry, rater in raters.items() if entry.key]
    singles = [rater.segments[0] for rater in raters.values() if len(rater.segments) == 1]
    if picked or (len(singles) == len(raters) and len({s.name for s in singles}) > 1):
        raters = {entry: _as_one(rater, picked or singles) for entry, rater in raters.items()}
        options = replace(options, segments=None, groups=None)
    named = dict(zip(distinct([*titles.values()]), raters, strict=True))
    given = {name: raters[entry] for name, entry in named.items() if entry not in candidates}
    judged = {name: raters[entry] for name, entry in named.items() if entry in candidates}
    rule = Rule.checked(method, None, len(given), options)
    result = yield lambda progress, cancel: completed(
        run_raters(given, judged, rule, False, options, progress, cancel)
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


def input_names(result: Result) -> list[str]:
    """The raters' names, and then the candidates'."""
    return [role.partition(" ")[2] for role in result.sources if role != "within"]


def williams_rows(result: Result, segment: str) -> list[Row | None]:
    """Each input's row against the other raters; None for one that has not rated the segment."""
    rows = {row["rater"]: row for row in result.table("raters") if row["segment"] == segment}
    return [rows.get(name) for name in input_names(result)]


def matrix_measures(result: Result) -> list[Column]:
    """The columns that are the same whichever of two raters is the reference, Dice first."""
    symmetric = (column for column in result.columns if column.symmetric)
    return sorted(symmetric, key=lambda column: column.name != "dice")


def matrix(result: Result, segment: str) -> list[list[Row | None]]:
    """Each two inputs' row; None on the diagonal, between candidates, and where not rated."""
    rows = {frozenset((r["rater"], r["other"])): r for r in result.rows if r["segment"] == segment}
    names = input_names(result)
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
