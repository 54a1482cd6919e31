"""GeoJSON as QuPath exports it: objects with a class, in the pixels of the whole image."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from shapely import Polygon, STRtree
from shapely.geometry import shape

from ...results.notes import Note
from ..decoded import Color, Decoded, Entry
from ..limits import check_text_bytes
from ..reading import Reading
from .outlines import Outline, decode_outlines


def decode(reading: Reading) -> Decoded:
    check_text_bytes(reading.path.stat().st_size)
    document = json.loads(reading.path.read_bytes())
    features = document.get("features", [document]) if isinstance(document, dict) else document
    features = [feature for feature in features if feature.get("geometry", True)]
    outlines = list(map(_outline, features))
    regions = _searched_regions(list(map(_kind, features)), outlines, reading.instances)
    decoded = decode_outlines([o for n, o in enumerate(outlines) if n not in regions], reading)
    if regions:
        text = (
            f"Of its annotations, {len(regions)} are regions in which its cells or other "
            "detections were found, and were left out."
        )
        decoded.notes.append(Note("searched_regions", text))
    return decoded


def _kind(feature: dict[str, Any]) -> str:
    """QuPath's type of object, which it has written under three keys."""
    properties = feature.get("properties") or {}
    kind = properties.get("objectType") or properties.get("object_type") or feature.get("id")
    return str(kind).lower().removeprefix("path").removesuffix("object")


def _searched_regions(kinds: list[str], outlines: list[Outline], instances: bool) -> set[int]:
    """The annotations that hold detections of their own segment, and so would swallow them."""
    found = [o for o, kind in zip(outlines, kinds, strict=True) if kind in ("cell", "detection")]
    tree = STRtree([outline.area.centroid for outline in found])

    def place(outline: Outline) -> tuple[Any, ...]:
        name = outline.entry.name if outline.entry and not instances else None
        return name, outline.slice, outline.frame

    return {
        index
        for index, (outline, kind) in enumerate(zip(outlines, kinds, strict=True))
        if kind == "annotation"
        and found
        and any(
            place(found[n]) == place(outline) and 2 * found[n].area.area < outline.area.area
            for n in tree.query(outline.area, "contains")
        )
    }


def _outline(feature: dict[str, Any]) -> Outline:
    geometry = feature.get("geometry", feature)
    properties, plane = feature.get("properties") or {}, geometry.get("plane", {})
    given = properties.get("classification") or {}
    given = given if isinstance(given, dict) else {"name": given}
    name = given.get("name") or ": ".join(given.get("names", ())) or properties.get("name")
    entry = Entry(str(name), color=_color(given)) if name else None
    return Outline(_area(geometry), entry, plane.get("z", 0), plane.get("t", 0))


def _area(geometry: dict[str, Any]) -> Any:
    """Shapely takes an array whole, but a list point by point."""
    if geometry["type"] == "Polygon" and (rings := geometry["coordinates"]):
        shell, *holes = (np.array(ring, float) for ring in rings)
        return Polygon(shell, holes)
    return shape(geometry)


def _color(classification: dict[str, Any]) -> Color | None:
    """Before version 0.4, QuPath packed a colour into one number."""
    rgb = classification.get("color")
    if isinstance(packed := classification.get("colorRGB"), int):
        rgb = list((packed & 0xFFFFFF).to_bytes(3, "big"))
    return (rgb[0] / 255, rgb[1] / 255, rgb[2] / 255) if isinstance(rgb, list) else None
