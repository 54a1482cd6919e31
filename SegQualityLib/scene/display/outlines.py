"""One slice of a 2D result in the views: both contours, and the two points that set a distance."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...drawing import drawing_of
from ..comparing import recovering_shapes
from ..state.folder import ResultNodes, hide_results
from ..tables.presenting import segment_key
from ..tasks import Task
from . import colors
from .annotations import dots, draw, ribbons
from .models import overlaying
from .overlay import show_overlay
from .profiles import DEFAULT_MEASURE
from .views import aim_cameras, around, show_plane

RIBBON_WIDTH, DOT_RADIUS = 0.001, 0.012
"""As shares of the contours' diagonal."""
LINE_PIXELS = {"reference contour": 5, "distance": 4}


def showing_slice(
    nodes: ResultNodes, index: int, measure: str = DEFAULT_MEASURE, keypoints: bool = False
) -> Task[dict[str, Any]]:
    """Draw a row, and bring a slice view onto its plane. Gives the models by what they show."""
    yield from recovering_shapes(nodes)
    result: Any = nodes.result
    drawing = yield lambda progress, cancel: drawing_of(result, result.rows[index], measure)
    keys = [segment_key(row) for row in result.summary]
    fill = yield from overlaying(nodes, keys.index(segment_key(result.rows[index])))
    nodes.require()
    hide_results(nodes.scene)
    show_overlay(nodes.scene, fill, hidden=("reference", "candidate"))
    nodes.remove("contours")  # Slice views draw models in the order in which they were made.
    points = np.concatenate(
        [[drawing.origin_ras], *drawing.reference_rings, *drawing.candidate_rings]
    )
    bounds = np.array([points.min(axis=0), points.max(axis=0)])
    size = float(np.linalg.norm(bounds[1] - bounds[0])) or 1.0
    across = drawing.normal_ras * size * RIBBON_WIDTH
    meshes = {}
    for side, rings, marked, color in (
        ("reference", drawing.reference_rings, drawing.reference_keypoints, colors.REFERENCE_LINE),
        ("candidate", drawing.candidate_rings, drawing.candidate_keypoints, colors.CANDIDATE_LINE),
    ):
        if rings:
            meshes[f"{side} contour"] = (
                ribbons([np.vstack([r, r[:1]]) for r in rings], across),
                color,
            )
        if keypoints and len(marked):
            meshes[f"{side} key points"] = dots(marked, size * DOT_RADIUS), color
    if drawing.witness is not None:
        meshes["distance"] = ribbons([drawing.witness], across), colors.MARKER
    for part, (mesh, color) in meshes.items():
        display = draw(nodes, ("contours", part), f"Slice: {part}", mesh, color)
        display.SetLighting(False)
        display.SetRepresentation(display.WireframeRepresentation)
        display.SetLineWidth(2)
        # Where the contours coincide, the wider one shows on both sides of the other.
        display.SetSliceIntersectionThickness(LINE_PIXELS.get(part, 2))
    center = drawing.origin_ras if drawing.witness is None else drawing.witness.mean(axis=0)
    show_plane(nodes.scene, center, drawing.normal_ras, around(bounds, size))
    aim_cameras(nodes.scene, bounds.mean(axis=0) + drawing.normal_ras, bounds)
    return {part: model for (_, part), model in nodes.outputs("contours").items()}
