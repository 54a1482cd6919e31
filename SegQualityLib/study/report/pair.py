"""The report of one comparison: its table, notes and worst slices in one HTML file."""

from __future__ import annotations

from pathlib import Path

from ...pipeline.pictures.gallery import worst_slices
from ...pipeline.pictures.legend import length_unit
from ...results.result import Result
from ...results.saving import whole_file
from .templates import render


def write_pair_report(result: Result, target: Path, image: Path | None = None) -> None:
    """Reports get passed around, so it names the inputs without their folders."""
    unit = length_unit(result.notes)
    pictures = [
        (name, value, own.for_web(unit)) for name, value, own in worst_slices(result, image)
    ]
    names = {role: Path(result.sources[role].name).name for role in ("reference", "candidate")}
    notes = [note.brief for note in result.notes]
    with whole_file(target) as scratch:
        render("pair", scratch, result=result, pictures=pictures, notes=notes, **names)
