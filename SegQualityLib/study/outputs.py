"""Writing a study's files, over nothing but its own unchanged ones."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..columns import Column, Row
from ..options import Options
from ..results import saving
from ..results.codec import encode_columns
from ..results.notes import Note
from ..runtime.exceptions import InputError
from ..version import VERSION
from .execution.fingerprints import versions
from .finished import (
    DOCUMENT_NAME,
    FORMAT,
    FORMAT_VERSION,
    PAPER_FOLDER,
    REPORT_NAME,
    read_document,
)
from .ownership import KEPT_FOLDER, is_owned, keep_if_changed, make_owned, own_file
from .paper.captions import CAPTIONS

if TYPE_CHECKING:
    from .gathering import Gathered

Tables = Mapping[str, tuple[Sequence[Column], Iterable[Row]]]

_USUAL_TABLES = ("results", "summary", "overall", "ranking", "tests", "overall_tests")
_PAPER_FILES = [
    f"{PAPER_FOLDER}/{name}"
    for name in (
        *("table.tex", "table.docx", "table.md", "methods.txt", "methods.tex", "references.bib"),
        "captions.txt",
        *(figure + suffix for figure in CAPTIONS for suffix in (".pdf", ".png")),
    )
]
_SCRATCH = "." + "[0-9a-f]" * 8 + "."
"""How `saving.whole_file` begins a name; a run that is killed leaves such files."""


def check_free(folder: Path, tables: Iterable[str] = _USUAL_TABLES) -> None:
    names = _file_names(tables) | ({PAPER_FOLDER} if (folder / PAPER_FOLDER).is_file() else set())
    for name in sorted(names - _written_before(folder)):
        if os.path.lexists(folder / name):
            raise InputError(
                f"Output {folder} has a {name} that no study wrote. Move it, or choose another "
                "folder."
            )


def _file_names(tables: Iterable[str]) -> set[str]:
    own = (f"{name}.csv" for name in tables if name.isidentifier())
    return {DOCUMENT_NAME, REPORT_NAME, *_PAPER_FILES, *own}


def _written_before(folder: Path) -> set[str]:
    document = read_document(folder)
    names = set() if document is None else _file_names(document["tables"])
    return names if is_owned(folder / PAPER_FOLDER) else names - {*_PAPER_FILES}


def write_tables(
    folder: Path, document: dict[str, Any], tables: Tables, check: Callable[[], object]
) -> dict[str, Any]:
    """The tables and then study.json, which is returned.

    No file of an earlier run is left in its place, and any that may have been changed is kept.
    """
    check_free(folder, tables)
    earlier = _written_before(folder)
    try:
        copies = filter(None, (keep_if_changed(folder / name) for name in sorted(earlier)))
        kept = [
            copy.relative_to(folder).as_posix().removeprefix(f"{KEPT_FOLDER}/") for copy in copies
        ]
        for name in earlier - {DOCUMENT_NAME}:
            (folder / name).unlink(missing_ok=True)
        make_owned(folder / PAPER_FOLDER)
        for file in (folder / name for name in earlier | _file_names(tables)):
            for depth in (1, 2):
                for scratch in file.parent.glob(depth * _SCRATCH + file.name):
                    scratch.unlink()
    except OSError as error:
        raise InputError(
            f"Output {error.filename} cannot be replaced: {error.strerror}. Close it in other "
            "programs and run the study again; its measurements are saved."
        ) from error
    described = {name: encode_columns(columns) for name, (columns, _) in tables.items()}
    document = {**document, "folder": str(folder), "tables": described}
    if kept:
        text = (
            "Files of an earlier run that may have been changed since were kept in the folder "
            f"{KEPT_FOLDER}, as {', '.join(kept)}."
        )
        document["notes"] = [*document["notes"], Note("kept_files", text)]
    with own_file(folder / DOCUMENT_NAME) as scratch:
        saving.write_json(scratch, document | {"finished": False})
    for name, (columns, rows) in tables.items():
        check()
        with own_file(folder / f"{name}.csv") as scratch:
            saving.write_table(scratch, [column.name for column in columns], rows)
    with own_file(folder / DOCUMENT_NAME) as scratch:
        saving.write_json(scratch, document | {"finished": True})
    return document


def describe(gathered: Gathered, statistics: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    """The content of study.json. It holds no date, so that a resumed run writes the same."""
    plan, cohort = gathered.plan, gathered.cohort
    keywords = plan.keywords()
    settings = Options(**keywords).settings()
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "version": VERSION,
        "versions": versions(),
        "slices": gathered.sliced,
        "length_unit": gathered.length_unit,
        "volumes_sliced": plan.slices,
        "settings": settings,
        "options_in_memory": [
            name for name in settings if settings[name] == f"<{type(keywords[name]).__name__}>"
        ],
        "statistics": statistics,
        "methods": list(cohort.methods),
        "raters": list(cohort.raters),
        "consensus": plan.rule and vars(plan.rule) | {"margin": plan.margin},
        "delivered_only": cohort.left_out is not None,
        "cases_left_out": list(cohort.left_out or ()),
        "failed": len(gathered.failures),
        "notes": notes,
        "cases": {
            case.name: {
                "reference": str(case.reference),
                "raters": {name: str(path) for name, path in case.raters.items()},
                "image": str(case.image) if case.image else None,
                "candidates": {
                    method: str(path) if path and os.path.lexists(path) else None
                    for method, path in case.candidates.items()
                },
            }
            for case in cohort.cases
        },
    }
