"""A result as text that a scene keeps, since Slicer's table files keep only six digits."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from ...geometry.segmentation import Source
from ...options import Options
from ...results import codec
from ...results.result import Result
from ...runtime.exceptions import InputError

FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class _Reopened(Result):
    saved_settings: dict[str, Any] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        """As they were, whatever options this version has added."""
        return self.saved_settings


def write_record(result: Result) -> str:
    tables = {"rows": result.rows, **result.further_tables()}
    return json.dumps(
        {
            "format_version": FORMAT_VERSION,
            **codec.encode(tables, result.notes),
            "settings": result.settings,
            "inputs": {role: [s.name, s.sha256] for role, s in result.sources.items()},
        },
        separators=(",", ":"),
    )


def read_record(text: str, kind: Any) -> Result:
    """The result without its shapes."""
    record = json.loads(text)
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(
            "The scene holds a result that a newer SegQuality saved. Update the extension to see "
            "it, or compare again."
        )
    tables, notes = codec.decode(record)
    sources = {role: _source(*stored) for role, stored in record["inputs"].items()}
    settings = record["settings"]
    options = Options.from_settings(settings)
    rows = tables.pop("rows")
    return _Reopened(
        rows, notes, options, sources, tables=tables, kind=kind, saved_settings=settings
    )


def _source(name: str, sha256: str | None) -> Source:
    return Source(name, digest=lambda: sha256)
