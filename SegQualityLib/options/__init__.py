"""Every option, as one frozen dataclass: each is a keyword in Python and a flag in the CLI."""

from __future__ import annotations

import dataclasses
import difflib
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..runtime.exceptions import InputError
from ..runtime.lazy import once
from ..wording import name_key
from .fields import option
from .inputs import InputOptions
from .label_names import IGNORE
from .measuring import MeasuringOptions
from .pairing import PairingOptions
from .protocol import (
    ARGUMENTS,
    NOT_SETTINGS,
    ProtocolOptions,
    checked_argument,
    protocol_file,
    read_record,
    stored_settings,
)
from .scoring import ScoringOptions
from .slices import SliceOptions
from .structures import DEFAULTS, Structure


@dataclasses.dataclass(frozen=True)
class Options(
    ScoringOptions, SliceOptions, PairingOptions, InputOptions, MeasuringOptions, ProtocolOptions
):
    """The settings of a run. Each base class is one group of them."""

    protocol_settings: dict[str, Any] | None = option(
        None,
        read_record,
        "What the protocol held, as results record it. With this, its file is not read again.",
    )

    def __post_init__(self) -> None:
        if self.protocol is not None and self.protocol_settings is None:
            given = {n: v for n, v in self.keywords().items() if v is not getattr(Options, n)}
            vars(self).update(_under_protocol(given))
        for name, value in list(vars(self).items()):
            field = self.__dataclass_fields__[name]
            if value is field.default:
                continue
            try:
                value = field.default if value is None else field.metadata["read"](value)
            except ValueError as error:
                shown = "as given" if len(repr(value)) > 300 else repr(value)
                raise InputError(f"Option {field.name} cannot be {shown}: {error}.") from None
            object.__setattr__(self, field.name, value)
        if IGNORE in (self.label_names or {}).values() and IGNORE not in (self.ignore or ()):
            object.__setattr__(self, "ignore", (*(self.ignore or ()), IGNORE))
        if self.convention != "surface" and self.surface != "voxels":
            raise InputError(
                f"The convention {self.convention} is defined on voxels. Leave out surface."
            )
        if self.align and self.convention != "surface":
            raise InputError(
                f"The convention {self.convention} needs one grid, and align moves the candidate "
                "off it. Leave out align, or set convention to surface."
            )
        if self.both_empty == "perfect" and self.unannotated == "skip":
            raise InputError(
                "With both_empty=perfect, a structure that unannotated=skip leaves out would score "
                "as perfect. Set both_empty to undefined, or unannotated to spurious."
            )
        if self.instances and self.lesion_dilation:
            raise InputError("Instances are lesions as they stand. Leave out lesion_dilation.")

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Options:
        """As `Options(**keywords)`, but a mistyped keyword gets the nearest real ones."""
        names = cls.__dataclass_fields__
        for keyword in keywords.keys() - names.keys():
            nearest = difflib.get_close_matches(keyword, names) or sorted(names)
            raise InputError(f"There is no option {keyword}. Did you mean {', '.join(nearest)}?")
        unread = keywords.get("protocol") is not None and keywords.get("protocol_settings") is None
        options = object.__new__(cls)  # The class has the defaults, which are slow to set.
        vars(options).update(_under_protocol(keywords) if unread else keywords)
        options.__post_init__()
        return options

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Options:
        """The options among a result's or a study's settings, which may hold `ARGUMENTS` too."""
        return cls.from_keywords({name: settings[name] for name in settings.keys() - ARGUMENTS})

    def keywords(self) -> dict[str, Any]:
        """The keywords that give these options again."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @once
    def declared(self) -> list[Structure]:
        """All that the options say about single names. Of two on one name, the later wins."""
        unions = {name: key.split("+") for key, name in (self.label_names or {}).items()}
        tolerances = self.tolerances if isinstance(self.tolerances, dict) else {}
        return [
            *(Structure(n, "label_names", members=tuple(m)) for n, m in unions.items() if m[1:]),
            *(self.structures.structures() if self.structures else ()),
            *(Structure(n, "groups", members=m) for n, m in (self.groups or {}).items()),
            *(Structure(n, "pairs", partner=p) for n, p in (self.pairs or {}).items()),
            *(Structure(n, "tolerances", tolerance_mm=t) for n, t in tolerances.items()),
        ]

    def structure(self, name: str) -> Structure:
        """The tolerances and limits of the row of that name."""
        found = Structure(name)
        for key in (DEFAULTS, name_key(name)) if self.declared else ():
            for structure in self._by_key.get(key, ()):
                found = structure.over(found)
        return found

    @once
    def _by_key(self) -> dict[str, list[Structure]]:
        by_key: dict[str, list[Structure]] = {}
        for structure in self.declared:
            by_key.setdefault(name_key(structure.name), []).append(structure)
        return by_key

    @property
    def common_tolerances(self) -> tuple[float, ...]:
        """The tolerances that apply to every segment, each with a column of its own."""
        return () if isinstance(self.tolerances, dict) else self.tolerances

    @once
    def has_own_tolerances(self) -> bool:
        """Whether segments have tolerances of their own, for the column `surface_dice`."""
        given = (structure.tolerance_mm is not None for structure in self.declared)
        return isinstance(self.tolerances, dict) or any(given)

    @once
    def limits(self) -> list[str]:
        """The headings of the limits that any structure has, such as `min_dice`."""
        every = (h for s in self.declared for h, limit in s.limits.items() if limit is not None)
        return list(dict.fromkeys(every))

    def for_segment(self, name: str) -> Options:
        """These options, with that row's own `path_tolerance`."""
        own = self.structure(name).path_tolerance_mm if self.declared else None
        return self if own is None else dataclasses.replace(self, path_tolerance=own)

    def changed(self, names: Iterable[str]) -> list[str]:
        """Those of the named options that do not have their default."""
        return [name for name in names if getattr(self, name) != getattr(Options, name)]

    def settings(self) -> dict[str, Any]:
        """What the results depend on, as JSON can hold it."""
        return {name: _plain(v) for name, v in self.keywords().items() if name != "threads"}

    def changed_settings(self) -> dict[str, Any]:
        """The settings that do not have their default, whether a protocol set them or not."""
        return self._settings_unlike({})

    def from_protocol(self, name: str) -> Any:
        """What the protocol says of an option, or of one of `ARGUMENTS`; None if nothing."""
        return (self.protocol_settings or {}).get(name) if self.protocol else None

    def beside_protocol(self) -> dict[str, Any]:
        """The settings that are not the protocol's."""
        return self._settings_unlike(self.protocol_settings or {})

    def _settings_unlike(self, others: dict[str, Any]) -> dict[str, Any]:
        its = _default_settings() | others
        return {n: v for n, v in self.settings().items() if n not in NOT_SETTINGS and v != its[n]}

    @property
    def files(self) -> list[Path]:
        """The files that options were read from, which no output may replace."""
        tables = (getattr(table, "path", None) for table in (self.label_names, self.structures))
        return list(
            filter(None, (*tables, protocol_file(self.protocol) if self.protocol else None))
        )


def read_protocol(source: str | os.PathLike[str]) -> tuple[Options, dict[str, Any]]:
    """A protocol's options, and its settings without those that have their default."""
    stored = stored_settings(source)
    try:
        ranking = {n: checked_argument(n, stored.pop(n)) for n in ARGUMENTS if n in stored}
        options = Options.from_keywords(stored)
    except InputError as error:
        raise InputError(f"In the protocol {source}: {error}") from None
    return options, options.changed_settings() | ranking


@cache
def _default_settings() -> dict[str, Any]:
    return Options().settings()


def _under_protocol(keywords: Mapping[str, Any]) -> dict[str, Any]:
    options, settings = read_protocol(keywords["protocol"])
    given = {name: value for name, value in keywords.items() if value is not None}
    return options.keywords() | given | {"protocol_settings": settings}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | int | float):
        return value
    return f"<{type(value).__name__}>"
