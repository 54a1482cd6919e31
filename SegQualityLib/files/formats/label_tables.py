"""The names that TotalSegmentator and MITK store in a label map's header."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree import ElementTree

from ..decoded import Color, Entry

Table = dict[int, Entry]

_CARET_TABLE = re.compile(rb"<CaretExtension.*?(<LabelTable>.*?</LabelTable>)", re.DOTALL)
_MITK_GROUPS = "org.mitk.multilabel.segmentation.labelgroups"
_OLD_MITK_LABEL = re.compile(r"org\.mitk\.label_(\d{3})_\d+")
_AUTOMATIC_NAME = re.compile(r"(?:new )?label ?\d*", re.IGNORECASE)


def caret_table(extensions: bytes) -> Table:
    """From a NIfTI extension in Caret's XML, which Connectome Workbench writes too."""
    if not (found := _CARET_TABLE.search(extensions)):
        return {}
    return _table(
        (label.get("Key", label.get("Index")), label.text, map(label.get, ("Red", "Green", "Blue")))
        for label in ElementTree.fromstring(found[1].decode(errors="replace")).iter("Label")
    )


def mitk_tables(header: Mapping[str, str]) -> list[Table]:
    """One table for each group of labels; none if the header is not MITK's."""
    if _MITK_GROUPS in header:
        groups = [group or {} for group in json.loads(header[_MITK_GROUPS])]  # Null if empty.
        return [_table(map(_from_json, group.get("labels") or ())) for group in groups]
    layers: dict[int, list[Any]] = {}
    for key, text in header.items():
        if found := _OLD_MITK_LABEL.fullmatch(key):
            layers.setdefault(int(found[1]), []).append(_from_xml(text))
    return [_table(layers.get(index, ())) for index in range(max(layers, default=-1) + 1)]


def _from_json(label: dict[str, Any]) -> tuple[Any, ...]:
    color = label.get("color", ())
    return label["value"], label.get("name"), color["value"] if isinstance(color, dict) else color


def _from_xml(text: str) -> tuple[Any, ...]:
    found = {p.get("key"): p[0] for p in ElementTree.fromstring(text).iter("property") if len(p)}
    color = map(found["color"].get, "rgb") if "color" in found else ()
    return found["value"].get("value"), found["name"].get("value"), color


def _table(labels: Iterable[tuple[Any, ...]]) -> Table:
    """A name such as `Label 2` says no more than the value does, and is left empty."""
    table = {}
    for value, text, color in labels:
        name = "" if _AUTOMATIC_NAME.fullmatch(text := (text or "").strip()) else text
        table[int(value)] = Entry(name, int(value), color=_color(list(color)))
    return table


def _color(parts: list[Any]) -> Color | None:
    if len(parts) != 3 or None in parts:
        return None
    return float(parts[0]), float(parts[1]), float(parts[2])
