"""Raters in the views: their outlines over their votes, with their spread in 3D; or one pair."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk

from ...columns import Row
from ...geometry.labelmap import Labelmap
from ...geometry.mesh.polydata import to_polydata
from ...geometry.segmentation import Segment
from ...geometry.shape import transformed
from ...measure.raters.spread import Spread
from ...pairing.several import segment_named
from ..raters import input_names
from ..state.folder import ResultNodes, hide_results
from ..tables.reporting import in_pixels
from ..tasks import Task
from . import colors
from .annotations import draw, mark
from .color_maps import shaded, with_normals
from .models import LEAST_VIEW_VOXELS, color_by_distance, legend_of, showing_segment
from .segmentations import fill_segmentation
from .views import aim_cameras, around, zoom_slices

VOTES_OPACITY = 0.35
MOST_NESTED_OUTLINES = 4
"""Up to so many outlines each have a width of their own, and so show where they coincide."""
CLOSE_UP = 0.4
"""How much of a segment the slices show round its greatest spread."""


def showing_raters(
    nodes: ResultNodes,
    segment: str,
    move_views: bool = True,
    close_up: bool = False,
    limit_mm: float | None = None,
    **style: Any,
) -> Task[Spread | None]:
    """Show a segment through the place where the raters differ most, and give their spread."""
    result: Any = nodes.result
    names = input_names(result)

    def prepared(progress: Any, cancel: Any) -> Any:
        progress(0.0, "Drawing")
        shared = result.consensus
        if segment not in shared.masks or (votes := shared.votes(segment)) is None:
            return None
        drawn = {name: segment_named(result.drawn[name], segment) for name in names}
        outlines = {name: shaded(own.shape) for name, own in drawn.items() if own and own.shape}
        spread, count = shared.spread(segment), len(shared.masks[segment])
        levels = [
            Segment(f"{n} of {count}", mask, n, color=(0.25 + 0.75 * n / count,) * 3)
            for n, mask in votes.masks().items()
        ]
        return votes, levels, outlines, spread, spread and _colored(spread)

    found = yield prepared
    nodes.require()
    hide_results(nodes.scene)
    nodes.remove("piece", "rater")  # Slice views draw things in the order in which they were made.
    nodes.remove("marker")
    if found is None:
        return None
    votes, levels, outlines, spread, surface = found
    _draw_votes(nodes, segment, levels, votes)
    for place, (name, mesh) in enumerate(outlines.items()):
        color = colors.of_rater(names.index(name))
        display = draw(nodes, ("piece", "rater", str(place)), f"{segment}: {name}", mesh, color)
        display.SetVisibility3D(spread is None)
        nested = len(outlines) <= MOST_NESTED_OUTLINES
        display.SetSliceIntersectionThickness(2 * (len(outlines) - place) if nested else 2)
    corners = np.vstack([level.shape.bounds() for level in levels])
    bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
    point = bounds.mean(axis=0)
    if spread:
        point = np.array(spread.greatest_ras)
        _draw_spread(nodes, segment, surface, limit_mm or colors.round_limit(spread.greatest_mm))
        mark(nodes, point, greatest_text(nodes, spread))
    if move_views:
        least_mm = LEAST_VIEW_VOXELS * votes.grid.spacing_mm.min()
        near = around(np.array([point, point]), CLOSE_UP * np.ptp(bounds, axis=0).max())
        shown = around(near if close_up else bounds, least_mm)
        zoom_slices(nodes.scene, _voxel_beside(point, votes), shown)
        aim_cameras(nodes.scene, point, bounds)
    return spread


def showing_pair(nodes: ResultNodes, row: Row, **style: Any) -> Task[dict[str, Any]]:
    """Show a row of the raters' table as any comparison is shown, with `rater` as the reference."""
    result: Any = nodes.result
    own = result.results[row["rater"], row["other"]]
    index = [each["segment"] for each in own.segment_rows].index(row["segment"])
    if not any(own.pairs[index].shapes):
        hide_results(nodes.scene)
        return {}
    return (yield from showing_segment(replace(nodes, result=own, overlay=None), index, **style))


def greatest_text(nodes: ResultNodes, spread: Spread) -> str:
    return f"{spread.greatest_mm:.3g} {'px' if in_pixels(nodes.result) else 'mm'}"


def _colored(spread: Spread) -> Any:
    values = numpy_to_vtk(np.nan_to_num(spread.spread_mm).astype(np.float32), deep=True)
    values.SetName(colors.DISTANCE_ARRAY)
    mesh = to_polydata(spread.surface)
    mesh.GetPointData().SetScalars(values)
    return with_normals(mesh)


def _draw_votes(nodes: ResultNodes, segment: str, levels: list[Segment], votes: Labelmap) -> None:
    node = nodes.output(("piece", "votes"), "vtkMRMLSegmentationNode", f"{segment}: votes")
    fill_segmentation(node, levels, votes.grid)
    if display := node.GetDisplayNode():
        display.SetOpacity2DFill(VOTES_OPACITY)
        display.SetVisibility2DOutline(False)
        display.SetVisibility(True)


def _draw_spread(nodes: ResultNodes, segment: str, mesh: Any, limit_mm: float) -> None:
    name = f"{segment}: consensus by spread"
    display = draw(nodes, ("piece", "spread"), name, mesh, (1, 1, 1), cut=False)
    color_by_distance(display.GetDisplayableNode(), signed=False)
    display.SetScalarRange(0, limit_mm)
    if legend := legend_of(display.GetDisplayableNode()):
        legend.SetVisibility(True)


def _voxel_beside(point_ras: np.ndarray, votes: Labelmap) -> np.ndarray:
    """The centre of the neighbouring voxel with most votes. A slice along faces cuts no outline."""
    ijk = transformed(point_ras[None], votes.grid.inverse)[0]
    near = np.array([*product(*zip(np.floor(ijk), np.ceil(ijk), strict=True))], int)
    near = near.clip(0, np.subtract(votes.array.shape, 1))
    return transformed(near[[votes.array[tuple(near.T)].argmax()]].astype(float), votes.affine)[0]
