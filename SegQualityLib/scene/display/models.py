"""The models of one segment: built when first shown, and kept while its shapes stay the same."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy

from ...geometry.mask import Mask
from ...measure.pair import measured_shapes
from ...results.result import Result
from ..comparing import recovering_shapes
from ..inputs.fingerprints import pair_fingerprint
from ..state.folder import ResultNodes, hide_results
from ..tables.presenting import segment_key
from ..tasks import Task, breathe, on_workers
from . import colors
from .annotations import mark, plain_model_display
from .color_maps import Drawing, draw_pair
from .overlay import overlay_images, show_overlay
from .views import aim_cameras, around, zoom_slices

ERROR_OPACITY = 0.35
"""Of an error model that would otherwise cover a colour map."""

LEAST_VIEW_VOXELS = 12

_SKIN_OF = {"false_positive": "candidate_map", "false_negative": "reference_map"}
_DRAWN_FROM, _SIGNED = "SegQuality.DrawnFrom", "SegQuality.Signed"


def models_of(nodes: ResultNodes, index: int) -> dict[str, Any]:
    """The model nodes that have been built for a row, by the part that each shows."""
    outputs = nodes.outputs("segment", segment_key(nodes.result.segment_rows[index]))
    return {part: model for (_, _, part), model in outputs.items() if part in colors.PARTS}


def building_models(nodes: ResultNodes, index: int) -> Task[dict[str, Any]]:
    """`models_of` the row, once they are up to date."""
    models = models_of(nodes, index)
    if models and (not nodes.result.pairs or _are_current(models, nodes.result, index)):
        return models
    yield from recovering_shapes(nodes)
    result = nodes.result
    pair, options = result.pairs[index], result.options
    drawing = yield on_workers(
        lambda workers: draw_pair(*measured_shapes(pair, options), pair.limit, workers),
        options.threads,
    )
    nodes.require()
    _write(nodes, index, drawing)
    return models_of(nodes, index)


def remove_stale_models(nodes: ResultNodes, spared: Collection[int] = ()) -> None:
    """`spared` rows keep theirs, to be redrawn in place without flicker."""
    indices = {segment_key(row): n for n, row in enumerate(nodes.result.segment_rows)}
    for key, model in nodes.outputs("segment").items():
        index = indices.get(key[1])
        if index is None or not (index in spared or _are_current({"": model}, nodes.result, index)):
            nodes.remove(*key)


def showing_segment(
    nodes: ResultNodes,
    index: int,
    parts: Collection[str] = colors.DEFAULT_PARTS,
    limit_mm: float | None = None,
    move_views: bool = True,
) -> Task[dict[str, Any]]:
    """Show `parts` of one row and nothing else. The colours span `limit_mm`, or all distances."""
    if nodes.kind == "slices":
        yield from recovering_shapes(nodes)
    models = {} if nodes.kind == "slices" else (yield from building_models(nodes, index))
    fill = yield from overlaying(nodes, index)
    hide_results(nodes.scene)
    # Cutting a large model is slow, so only what the overlay cannot show is cut.
    candidate = nodes.result.pairs[index].shapes[1] if fill else None
    outlined = (
        "candidate_map" in models and "candidate_map" in parts and not isinstance(candidate, Mask)
    )
    maps = {part: model for part, model in models.items() if part.endswith("_map")}
    largest = max((abs(end) for m in maps.values() for end in _distance_range(m)), default=0)
    limit_mm = limit_mm or colors.round_limit(largest)
    shown_maps = [part for part in colors.PARTS if part in maps and part in parts]
    for part, model in models.items():
        display = model.GetDisplayNode()
        if part in maps:
            display.SetScalarRange(-limit_mm if model.GetAttribute(_SIGNED) else 0, limit_mm)
            if legend := legend_of(model):
                legend.SetVisibility(part in shown_maps[:1])
        else:
            display.SetOpacity(ERROR_OPACITY if shown_maps else 1)
            # Where an error's outside is the coloured surface itself, the two would flicker.
            covered = _SKIN_OF[part] in shown_maps
            display.SetFrontfaceCulling(covered)
            display.SetBackfaceCulling(bool(shown_maps) and not covered)
        display.SetVisibility2D(not fill or (outlined and part == "candidate_map"))
        display.SetVisibility(part in parts)
    show_overlay(
        nodes.scene, fill, {*colors.PARTS, *(["candidate"] if outlined else [])} - {*parts}
    )
    if models or fill:
        yield from _pointing_out(nodes, index, list(models.values()), move_views)
    return models


def overlaying(nodes: ResultNodes, index: int) -> Task[dict[str, Any]]:
    """The `overlay_images` of a segment; none for a reopened result without its shapes."""
    result = nodes.result
    if not result.pairs:
        return {}
    if nodes.overlay is None or nodes.overlay[0] != index:
        pair = result.pairs[index]
        images = yield lambda progress, cancel: overlay_images(
            *measured_shapes(pair, result.options), pair.limit
        )
        nodes.require()
        nodes.overlay = index, images
    return nodes.overlay[1]


def least_view_mm(nodes: ResultNodes, index: int) -> float:
    """The size below which a view would show a segment's voxels and none of their surroundings."""
    shapes = nodes.result.pairs[index].shapes if nodes.result.pairs else ()
    edges = (shape.grid.spacing_mm.min() for shape in shapes if isinstance(shape, Mask))
    return LEAST_VIEW_VOXELS * max(edges, default=0.0)


def _pointing_out(
    nodes: ResultNodes, index: int, models: list[Any], move_views: bool
) -> Task[None]:
    yield breathe
    nodes.require()
    row = nodes.result.segment_rows[index]
    boxes = [np.reshape(model.GetMesh().GetBounds(), (3, 2)).T for model in models]
    corners = np.vstack(boxes or [s.bounds() for s in nodes.result.pairs[index].shapes if s])
    bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
    point = np.array([row.get(f"worst_{axis}_mm", np.nan) for axis in "ras"])
    if models and np.isfinite(point).all() and row["hd_mm"] > 0:
        mark(nodes, point, f"{row['hd_mm']:.3g} mm")
    else:
        point = _in_the_thick_of(models[0].GetMesh()) if models else bounds.mean(axis=0)
    if move_views:
        yield breathe
        nodes.require()
        zoom_slices(nodes.scene, point, around(bounds, least_view_mm(nodes, index)))
        aim_cameras(nodes.scene, point, bounds)


def _in_the_thick_of(mesh: Any) -> np.ndarray:
    """A place whose three slices cut the mesh, even if its pieces lie far apart."""
    return np.quantile(vtk_to_numpy(mesh.GetPoints().GetData()), 0.5, axis=0, method="nearest")


def _drawn_from(result: Result, index: int) -> str:
    return pair_fingerprint(result.pairs[index], result.options)


def _are_current(models: dict[str, Any], result: Result, index: int) -> bool:
    return all(m.GetAttribute(_DRAWN_FROM) == _drawn_from(result, index) for m in models.values())


def _write(nodes: ResultNodes, index: int, drawing: Drawing) -> None:
    row = nodes.result.segment_rows[index]
    for part, words in colors.PARTS.items():
        key = ("segment", segment_key(row), part)
        if part not in drawing.meshes or not drawing.meshes[part].GetNumberOfPolys():
            nodes.remove(*key)
            continue
        model = nodes.output(key, "vtkMRMLModelNode", f"{row['segment']}: {words}")
        # While a model shows, each slice view cuts it anew at every one of the events to come.
        model.SetDisplayVisibility(False)
        model.SetAndObserveMesh(drawing.meshes[part])
        model.SetAttribute(_DRAWN_FROM, _drawn_from(nodes.result, index))
        if part.endswith("_map"):
            color_by_distance(model, drawing.signed)
        else:
            plain_model_display(model, colors.ERROR_COLORS[part])


def color_by_distance(model: Any, signed: bool) -> None:
    model.SetAttribute(_SIGNED, "1" if signed else None)
    display = plain_model_display(model, (1, 1, 1))
    display.SetActiveScalar(colors.DISTANCE_ARRAY, 0)
    display.SetAndObserveColorNodeID(colors.distance_colors(model.GetScene(), signed).GetID())
    display.SetScalarRangeFlag(display.UseManualScalarRange)
    display.SetScalarVisibility(True)


def legend_of(model: Any) -> Any:
    """None in a scene that has no Colors module, and so no legends."""
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(model)
    if legend is None and model.GetScene().IsNodeClassRegistered("vtkMRMLColorLegendDisplayNode"):
        legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model)
        legend.SetVisibility(False)
        legend.SetLabelFormat("%.4g")
        legend.SetTitleText("(mm)")
        legend.SetSize(0.1, 0.4)
        legend.SetPosition(0.97, 0.4)
        legend.SetNumberOfLabels(5)
        legend.GetLabelTextProperty().SetFontFamilyToArial()
        for view in model.GetScene().GetNodesByClass("vtkMRMLViewNode"):
            legend.AddViewNodeID(view.GetID())
    return legend


def _distance_range(model: Any) -> tuple[float, float]:
    return model.GetMesh().GetPointData().GetArray(colors.DISTANCE_ARRAY).GetRange()
