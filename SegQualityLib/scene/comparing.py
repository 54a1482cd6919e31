"""Comparing nodes. Nothing here changes the scene."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..files.segments import named_segment
from ..geometry.segmentation import Segmentation
from ..options import Options
from ..pipeline import solids
from ..pipeline.comparison import run_comparison
from ..results.result import Result
from ..runtime.exceptions import InputError
from ..runtime.threads import Progress, Workers
from .inputs.reading import NodeCopy, copy_node
from .pairing_choice import PairingTable, pairing_table
from .state.folder import ResultNodes
from .tables.presenting import heading
from .tasks import Task, on_workers, run_now
from .versions import Entry, ranking_entries

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ..api.keywords import Keywords

Copies = dict[str, NodeCopy]
"""By role. Whoever keeps these between runs is spared reading what has not changed."""


def compare_nodes(
    reference: Any,
    candidate: Any,
    *,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    **keywords: Unpack[Keywords],
) -> Result:
    """`compare` for segmentation nodes, label map volumes and models, where they lie in the world.

    `within` may be such a node too, or an ROI.
    """
    return run_now(comparing(reference, candidate, keywords), progress, cancel)


def compare_node_slices(
    reference: Any,
    candidate: Any,
    *,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    **keywords: Unpack[Keywords],
) -> Result:
    """`compare_slices` for nodes."""
    return run_now(comparing(reference, candidate, keywords, slices=True), progress, cancel)


def rank_nodes(
    reference: Any,
    candidates: Sequence[Any],
    *,
    by: str | None = None,
    slices: bool | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    **keywords: Unpack[Keywords],
) -> Result:
    """`rank` for nodes, which go by their names. A candidate may be (node, segment ID) too."""
    entries = [Entry(*c) if isinstance(c, tuple) else Entry(c) for c in candidates]
    task = ranking_entries(reference, entries, {**keywords, "by": by, "slices": slices})
    return run_now(task, progress, cancel)[0]


def comparing(
    reference: Any,
    candidate: Any,
    keywords: Mapping[str, Any],
    copies: Copies | None = None,
    measure: solids.Measure = solids.measure_pair,
    slices: bool = False,
) -> Task[Result]:
    def work(inputs: list[Segmentation], options: Options, workers: Workers) -> Result:
        return completed(run_comparison(inputs[0], inputs[1], options, workers, slices, measure))

    return on_nodes({"reference": reference, "candidate": candidate}, keywords, work, copies)


def ranking_measures(keywords: Mapping[str, Any]) -> dict[str, str]:
    """The titles of what `by` may name, after "" for the default."""
    from ..pipeline.slices import summary_columns

    options = Options.from_keywords(keywords)
    solid = {c.name: heading(c) for c in solids.columns(options) if c.better}
    flat = {c.name: f"{heading(c)}, by slices" for c in summary_columns(options) if c.better}
    others = solid | {n: title for n, title in flat.items() if n not in solid}
    return {"": others.pop(options.from_protocol("by") or "q", "Default")} | others


def previewing(
    reference: Any, candidate: Any, keywords: Mapping[str, Any], copies: Copies | None = None
) -> Task[PairingTable]:
    def work(inputs: list[Segmentation], options: Options, workers: Workers) -> PairingTable:
        return pairing_table(inputs[0], inputs[1], options, workers)

    return on_nodes({"reference": reference, "candidate": candidate}, keywords, work, copies)


def recovering_shapes(nodes: ResultNodes) -> Task[None]:
    """Give a result from a reopened scene its shapes again, if its inputs are still the same."""
    saved = nodes.result
    if saved.pairs:
        return
    changed = InputError(
        "The inputs of this result have been changed or deleted, so it cannot be drawn any more. "
        "Compare again."
    )
    keywords = saved.options.keywords()
    if "within" in saved.sources:
        keywords["within"] = nodes.within or keywords["within"]
    if len(nodes.inputs) != 2 or saved.kind == "ranking":
        raise changed
    fresh = yield from comparing(
        nodes.inputs[0],
        nodes.inputs[1],
        keywords,
        slices=saved.kind == "slices" and not nodes.planar,
    )
    nodes.require()
    if not _agree(fresh, saved):
        raise changed
    # A stored table of lesions or errors has no shapes, so those are measured again when asked for.
    tables = {name: saved.tables[name] for name in fresh.tables if name not in fresh.on_demand}
    nodes.result = replace(fresh, rows=saved.rows, sources=saved.sources, tables=tables)


def checking(nodes: ResultNodes) -> Task[bool]:
    """Whether a result from a reopened scene is still that of its inputs."""
    try:
        if nodes.kind not in ("ranking", "raters"):
            yield from recovering_shapes(nodes)
            return True
        saved = nodes.result
        inputs = {f"input {n}": node for n, node in enumerate(nodes.inputs)}
        hashes = yield from on_nodes(
            inputs, saved.options.keywords(), lambda read, *_: {s.source.sha256 for s in read}
        )
    except InputError:
        return False
    return hashes >= {s.sha256 for role, s in saved.sources.items() if role != "within"}


def is_node(value: Any) -> bool:
    return hasattr(value, "GetScene")


def on_nodes(
    nodes: dict[str, Any],
    keywords: Mapping[str, Any],
    work: Callable[[list[Segmentation], Options, Workers], Any],
    copies: Copies | None = None,
) -> Task[Any]:
    options = Options.from_keywords(dict(keywords))
    kept = {} if copies is None else copies
    limit = {"within": options.within} if is_node(options.within) else {}
    now = {role: copy_node(node, role, kept.get(role)) for role, node in (nodes | limit).items()}
    kept.clear()
    kept.update(now)

    def step(workers: Workers) -> Any:
        workers.report(0.0, "Reading")
        read = workers.map(lambda copy: copy.segmentation(options), now.values())
        used = replace(options, within=read.pop()) if limit else options
        return work(_with_color_names(read, now.values()), used, workers)

    return (yield on_workers(step, options.threads))


def _with_color_names(inputs: list[Segmentation], copies: Iterable[NodeCopy]) -> list[Segmentation]:
    """Label map volumes take their colour tables' names, unless that leaves an input without."""
    renamed = []
    for segmentation, copy in zip(inputs, copies, strict=False):
        names = [copy.label_names.get(s.value or 0) for s in segmentation.segments]
        segments = tuple(
            named_segment(name, s.shape, s.value) if name else s
            for s, name in zip(segmentation.segments, names, strict=True)
        )
        renamed.append(replace(segmentation, segments=segments))
    by_name = all(any(s.named or s.value is None for s in each.segments) for each in renamed)
    return renamed if by_name else inputs


def completed(result: Result) -> Result:
    """Do here what the main thread would otherwise have to do when it stores the result."""
    result.further_tables()
    for source in result.sources.values():
        _ = source.sha256
    return result


def _agree(fresh: Result, saved: Result) -> bool:
    """Saving may round geometry or reorder a mesh, so equal hashes or equal scores will do."""
    if len(fresh.rows) != len(saved.rows):
        return False
    hashes = [[source.sha256 for source in result.sources.values()] for result in (fresh, saved)]
    for column in (c for c in saved.columns if c.name in [f.name for f in fresh.columns]):
        ours, theirs = ([row[column.name] for row in result.rows] for result in (fresh, saved))
        if column.kind is str and ours != theirs:
            return False
        scored = column.kind is float and column.better and hashes[0] != hashes[1]
        if scored and not np.allclose(ours, theirs, rtol=1e-4, atol=1e-4, equal_nan=True):
            return False
    return True
