"""Protocols: settings under a name, built in or in a JSON file."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..runtime.exceptions import InputError
from .fields import Reader, accepting, choice, flag, number, option
from .measuring import ANNOTATED_SLICES
from .typed_files import read_text

_FOLDER = Path(__file__).with_name("protocols")
BUILT_IN = tuple(sorted(path.stem for path in _FOLDER.glob("*.json")))
NOT_SETTINGS = "protocol", "protocol_settings", "threads", "description"
_MAY_BE_FILES = "structures", "label_names", "within"


@accepting("str | PathLike[str]")
def _source(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"give a JSON file, or one of {', '.join(BUILT_IN)}")
    return str(value).lower() if str(value).lower() in BUILT_IN else os.fspath(value)


@accepting("Mapping[str, Any]")
def read_record(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("leave it out, and give protocol")
    return dict(value)


def _column(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("give a column's name")
    return value


_READERS: dict[str, Reader] = {
    "by": _column,
    "slices": flag,
    "consensus": choice("vote", "staple"),
    "votes": number(1, whole=True),
    "margin": number(0, 1),
}
ARGUMENTS = tuple(_READERS)
"""A protocol may hold these beside options; rankings, raters and studies take them."""


def checked_argument(name: str, value: Any) -> Any:
    """One of `ARGUMENTS`, as a plain value."""
    try:
        return _READERS[name](value)
    except ValueError as error:
        raise InputError(f"The setting {name} cannot be {value!r}: {error}.") from None


@dataclass(frozen=True)
class ProtocolOptions:
    """Protocol"""

    protocol: str | None = option(
        None,
        _source,
        f"Settings to start from: a JSON file of them, or {', '.join(BUILT_IN)}. Options given "
        "beside it win.",
    )


def protocol_file(source: str | os.PathLike[str]) -> Path:
    """The file of a built-in protocol's name, or of a path."""
    name = _source(source)
    return _FOLDER / f"{name}.json" if name in BUILT_IN else Path(name).expanduser().absolute()


def stored_settings(source: str | os.PathLike[str]) -> dict[str, Any]:
    """What a protocol's file holds, unchecked. A saved result or study.json serves as one too."""
    try:
        path = protocol_file(source)
        if not path.exists():
            raise ValueError(f"it is neither a file nor one of {', '.join(BUILT_IN)}")
        settings = _parsed(read_text(path))
    except ValueError as error:
        raise InputError(f"Option protocol cannot be {str(source)!r}: {error}.") from None
    base = settings.get("protocol") if "protocol_settings" not in settings else None
    if base is not None and str(base).lower() not in BUILT_IN:
        raise InputError(f"Protocol {source} can build only on one of {', '.join(BUILT_IN)}.")
    own = {n: v for n, v in settings.items() if v is not None and n not in NOT_SETTINGS}
    for name in _MAY_BE_FILES:
        if isinstance(word := own.get(name), str) and word != ANNOTATED_SLICES and "=" not in word:
            own[name] = str(path.parent / Path(word).expanduser())
    return (stored_settings(base) if base else {}) | own


def _parsed(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"the file is not valid JSON ({error})") from None
    settings = document.get("settings", document) if isinstance(document, dict) else None
    if not isinstance(settings, dict):
        raise ValueError('the file needs options and their values, such as {"tolerances": 2}')
    return settings if settings is document else arguments_in(document) | settings


def arguments_in(document: dict[str, Any]) -> dict[str, Any]:
    """The `ARGUMENTS` that a saved result or study has outside its settings."""
    parts = (
        document["settings"].get("protocol_settings"),
        document.get("statistics"),
        document.get("consensus"),
    )
    its, statistics, rule = (part if isinstance(part, dict) else {} for part in parts)
    found = its | statistics | rule
    if "volumes_sliced" in document:  # A study's "slices" is true for 2D images too.
        found["slices"] = document["volumes_sliced"]
    if rule:
        found["consensus"] = rule.get("method")
    return {name: found[name] for name in ARGUMENTS if found.get(name) is not None}
