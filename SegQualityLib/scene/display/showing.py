"""Putting a result into the scene."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ...results.result import Result
from ...runtime.exceptions import InputError
from ...wording import suggestion
from ..state.folder import ResultNodes, hide_results
from ..tables.presenting import worst_measured
from ..tasks import run_now
from .models import building_models, remove_stale_models, showing_segment


def show_result(
    mrml_scene: Any, result: Result, segments: Collection[str] | None = None
) -> ResultNodes:
    """Write `result` into one folder, in place of an earlier one for the same inputs.

    Besides its tables, a 3D result gets models for `segments`, by default all, and a 2D result a
    plot. The worst of those segments is left showing. The views do not move.
    """
    nodes = write_tables(mrml_scene, result)
    if nodes.kind == "ranking":
        return nodes
    rows = result.segment_rows
    names = [row["segment"] for row in rows]
    for name in set(segments or ()) - set(names):
        raise InputError(f"The result has no segment {name}. {suggestion(name, names)}")
    chosen = [n for n, name in enumerate(names) if segments is None or name in segments]
    worst = worst_measured(rows, chosen)
    if worst is not None and nodes.kind == "3d":
        for index in chosen:
            run_now(building_models(nodes, index))
        run_now(showing_segment(nodes, worst, move_views=False))
    elif worst is not None:
        from .profiles import plot_profile

        plot_profile(nodes, worst)
    return nodes


def write_tables(mrml_scene: Any, result: Result, spared: Collection[int] = ()) -> ResultNodes:
    """Only the tables. What was drawn for an earlier result stays where it is still true.

    The models of `spared` rows stay too, to be redrawn in place.
    """
    found = {
        role: mrml_scene.GetNodeByID(getattr(source, "node_id", ""))
        for role, source in result.sources.items()
    }
    inputs = {role: node for role, node in found.items() if node is not None}
    nodes = ResultNodes.write(mrml_scene, result, inputs)
    if result.kind != "slices":
        remove_stale_models(nodes, spared)
    for passing in ("piece", "contours", "profile"):
        nodes.remove(passing)
    if not spared:
        hide_results(mrml_scene)
        nodes.remove("marker")
    return nodes
