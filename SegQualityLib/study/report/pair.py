"""The report of one comparison: its table, notes and worst slices in one HTML file."""

from __future__ import annotations

import os
from importlib.util import find_spec
from pathlib import Path

from ...pipeline.pictures.gallery import worst_slices
from ...pipeline.pictures.legend import length_unit
from ...results.result import Result
from ...results.saving import checked_output, whole_file
from ...runtime.exceptions import MissingPackage


def write_pair_report(
    result: Result, path: str | os.PathLike[str], image: str | os.PathLike[str] | None = None
) -> None:
    """Reports get passed around, so it names the inputs without their folders."""
    if not find_spec("jinja2"):
        raise MissingPackage("A report needs jinja2: pip install jinja2.", ("jinja2",))
    from .templates import render

    inputs = [file for source in result.sources.values() for file in source.files]
    target, unit = checked_output(path, inputs, (".html",)), length_unit(result.notes)
    pictures = [
        (name, value, own.for_web(unit)) for name, value, own in worst_slices(result, image)
    ]
    names = {role: Path(result.sources[role].name).name for role in ("reference", "candidate")}
    notes = dict.fromkeys(note.brief for note in result.notes)
    with whole_file(target) as scratch:
        render("pair", scratch, unit, result=result, pictures=pictures, notes=notes, **names)
