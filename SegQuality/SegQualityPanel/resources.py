"""The icon and the .ui files, which lie beside the library in a clone and once installed."""

from pathlib import Path
from typing import Any

import slicer

import SegQualityLib

RESOURCES = Path(SegQualityLib.__file__).parents[1] / "Resources"
ICON = str(RESOURCES / "Icons" / "SegQuality.svg")


def load_ui(name: str, layout: Any) -> tuple[Any, Any]:
    """The widget, added to `layout`, and its children by name."""
    widget = slicer.util.loadUI(str(RESOURCES / "UI" / f"{name}.ui"))
    layout.addWidget(widget)
    return widget, slicer.util.childWidgetVariables(widget)
