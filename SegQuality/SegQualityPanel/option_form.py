"""The folded-away options, built from their own descriptions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import Field, fields
from functools import partial
from typing import Any

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from SegQualityLib.options import Options

from .context import Context, Part
from .wording import tooltip

ELSEWHERE = {"surface", "plane", "through"}
"""Options that have controls of their own."""


class OptionForm(Part):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._setters: list[tuple[Field[Any], Callable[[Any], object]]] = []
        for title, options in _groups():
            group = ctk.ctkCollapsibleGroupBox()
            group.title = title
            form = qt.QFormLayout(group)
            for option in options:
                label = qt.QLabel(option.name.replace("_", " ").capitalize() + ":")
                editor = self._editor(option)
                editor.objectName = f"{option.name}Option"
                label.toolTip = editor.toolTip = tooltip(option.metadata["meaning"])
                form.addRow(label, editor)
                if option.name == "within":
                    form.addRow(_("Within node:"), self._within_selector())
            context.ui.optionsSlot.layout().addWidget(group)
            group.collapsed = context.ui.optionsSlot.layout().count() > 1
        context.on(context.ui.optionsResetButton, "clicked()", self._reset)

    def sync(self) -> None:
        settings = self._context.settings
        chosen = settings.get("options", {})
        for option, set_value in self._setters:
            set_value(chosen.get(option.name))
        self._within.setCurrentNode(settings.node("within"))
        changed = sorted(
            chosen.keys() - ELSEWHERE | {"within" for _node in settings.nodes("within")}
        )
        title = _("Options: {names}").format(names=", ".join(changed)) if changed else _("Options")
        self._context.ui.optionsBox.text = title

    def _editor(self, option: Field[Any]) -> Any:
        choices = getattr(option.metadata["read"], "choices", None)
        default: Any = option.default
        store = partial(self._store, option)
        if choices and option.metadata["many"]:
            editor = qt.QWidget()
            row = qt.QHBoxLayout(editor)
            row.setContentsMargins(0, 0, 0, 0)
            boxes = {name: qt.QCheckBox(name) for name in choices}

            def set_value(value: Any) -> None:
                for name, box in boxes.items():
                    box.checked = name in (value or default)

            for name, box in boxes.items():
                box.objectName = f"{name}Choice"
                row.addWidget(box)
                self._context.on(
                    box, "clicked()", lambda: store(tuple(n for n, b in boxes.items() if b.checked))
                )
        elif choices:
            editor = ctk.ctkComboBox()
            editor.scrollWheelEffect = editor.NeverScroll
            editor.addItems(list(choices))
            self._context.on(editor, "currentTextChanged(QString)", store)

            def set_value(value: Any) -> None:
                editor.setCurrentText(value or default)
        elif isinstance(default, bool):
            editor = qt.QCheckBox()
            self._context.on(editor, "toggled(bool)", store)

            def set_value(value: Any) -> None:
                editor.checked = default if value is None else value
        else:
            editor = qt.QLineEdit()
            editor.placeholderText = _words(default)
            self._context.on(editor, "textEdited(QString)", lambda text: store(text.strip()))

            def set_value(value: Any) -> None:
                if editor.text.strip() != _words(value):
                    editor.text = _words(value)

        self._setters.append((option, set_value))
        return editor

    def _within_selector(self) -> Any:
        self._within = selector = slicer.qMRMLNodeComboBox()
        selector.objectName = "withinSelector"
        selector.nodeTypes = [
            "vtkMRMLMarkupsROINode",
            *self._context.ui.referenceSelector.nodeTypes,
        ]
        selector.noneEnabled, selector.addEnabled, selector.removeEnabled = True, False, False
        selector.toolTip = _("Compare only inside this ROI, mask or model.")
        selector.setMRMLScene(slicer.mrmlScene)
        self._context.on(
            selector,
            "currentNodeChanged(vtkMRMLNode*)",
            lambda node: self._context.settings.set_node("within", node),
        )
        return selector

    def _store(self, option: Field[Any], value: Any) -> None:
        unchanged = value == option.default or value == ()
        self._context.settings.set_option(option.name, None if unchanged else value)
        self._context.parameter_node().Modified()

    def _reset(self) -> None:
        settings = self._context.settings
        for name in settings.get("options", {}).keys() - ELSEWHERE:
            settings.set_option(name, None)
        settings.set_node("within", None)


def _groups() -> Iterator[tuple[str, list[Field[Any]]]]:
    for group in reversed(Options.__bases__):
        yield group.__doc__ or "", [f for f in fields(group) if f.name not in ELSEWHERE]


def _words(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_words, value))
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
