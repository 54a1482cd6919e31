"""A study's output folder, read back."""

from __future__ import annotations

import csv
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from ..columns import Column
from ..options import Options
from ..options.protocol import arguments_in
from ..results.codec import decode_columns
from ..results.saving import as_cell
from ..results.table import HasTables, Table
from ..runtime.exceptions import InputError
from ..runtime.lazy import once
from .presenting import Shown, Style, shown_measures

if TYPE_CHECKING:
    from .paper.table import ResultsTable

FORMAT = "SegQuality study"
FORMAT_VERSION = 2
DOCUMENT_NAME = "study.json"
REPORT_NAME = "report.html"
PAPER_FOLDER = "paper"
REPORT_PACKAGES = {"jinja2": "jinja2", "plotly": "plotly"}
"""The modules that the report needs, and their names for pip."""


class Study(HasTables):
    """A finished study. Its tables are read when first used, and are also attributes.

    They are `rows` (results.csv) and `summary`; `ranking` and `tests` with several methods; and
    whichever others `table_names` lists.
    """

    def __init__(
        self, folder: Path, document: dict[str, Any], tables: dict[str, Table] | None = None
    ) -> None:
        self.folder = folder
        self.notes: list[str] = document["notes"]
        self.methods: list[str] = document["methods"]
        self.cases: list[str] = list(document["cases"])
        self.slices: bool = document["slices"]
        self.length_unit: str = document.get("length_unit", "mm")
        """It is px if no image has a pixel size; the columns in mm then hold pixels."""
        self.by: str | None = document["statistics"]["by"]
        """The measure that ranks; None if no case could be measured."""
        self.settings: dict[str, Any] = document["settings"] | arguments_in(document)
        """The keywords of `run_study` that say how it measured and ranked."""
        self.versions: dict[str, str] = document["versions"]
        self.failed: int = document["failed"]
        """How many rows have the status `error`."""
        self.cases_left_out: list[str] = document.get("cases_left_out", [])
        """The cases that `delivered_only` left out, as some method did not deliver them."""
        self.findings: dict[str, list[str]] = document.get("findings", {})
        """What the report's first screen says: sentences, by their heading."""
        self._document = document
        self._tables = dict(tables or {})

    def __repr__(self) -> str:
        return f"<Study of {', '.join(self.methods)} on {len(self.cases)} cases in {self.folder}>"

    @property
    def table_names(self) -> list[str]:
        """The stems of the study's CSV files, which `table` takes."""
        return list(self._document["tables"])

    if TYPE_CHECKING:
        overall: Table
        overall_tests: Table
        pass_rates: Table
        ranking: Table
        tests: Table
        subgroups: Table
        biases: Table
        agreement: Table
        raters: Table
        disputed: Table
        tolerances: Table
        pairs: Table
        rater_results: Table
        segments: Table
        results: Table
        case_notes: Table

    @property
    def rows(self) -> Table:
        return self.table("results")

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.columns_of("results")

    @once
    def measures(self) -> dict[str, Shown]:
        """The summary's measures by name, each with its column and the decimals that it shows."""
        stem = "segments" if "segments" in self.table_names else "results"
        measures = (column for column in self.columns_of(stem) if column.better)
        return shown_measures(measures, self.summary, self.length_unit)

    @property
    def report(self) -> Path | None:
        path = self.folder / REPORT_NAME
        return path if path.is_file() else None

    @property
    def options(self) -> Options:
        """The options with which a case can be measured again."""
        if in_memory := self._document["options_in_memory"]:
            raise InputError(
                f"Study {self.folder} was given {', '.join(in_memory)} as an object, which is not "
                "saved. Run it with a file instead."
            )
        return Options.from_settings(self.settings)

    def files(self, case: str, method: str) -> tuple[Path, Path | None]:
        """The reference and the candidate, which is None if the method delivered none."""
        entry = self._document["cases"][case]
        candidate = entry["candidates"][method]
        return self._found(entry["reference"]), self._found(candidate) if candidate else None

    def image(self, case: str) -> Path | None:
        """The scan that was segmented, or None if the study was given none for this case."""
        written = self._document["cases"][case].get("image")
        return self._found(written) if written else None

    def columns_of(self, name: str) -> tuple[Column, ...]:
        if name not in self.table_names:
            names = ", ".join(self.table_names)
            raise InputError(f"Study {self.folder} has no table {name}. Choose one of {names}.")
        return tuple(decode_columns(self._document["tables"][name]))

    @overload
    def table(self, name: str) -> Table: ...

    @overload
    def table(
        self, *, measures: str | Sequence[str] | None = None, style: Style = "median"
    ) -> ResultsTable: ...

    def table(
        self,
        name: str | None = None,
        *,
        measures: str | Sequence[str] | None = None,
        style: Style = "median",
    ) -> Table | ResultsTable:
        """The CSV file of that name, or without a name the results table for a paper.

        That has the `measures`, by default Dice, HD95 and surface Dice, in the `style` "median"
        [IQR] or "mean" (SD). Its `save` writes LaTeX, Word or Markdown.
        """
        if name is None:
            from .paper.table import results_table

            return results_table(self, measures, style)
        if measures is not None or style != "median":
            raise InputError("Only the results table has measures and a style. Leave out the name.")
        if name not in self._tables:
            self._tables[name] = _read_table(self.folder / f"{name}.csv", self.columns_of(name))
        return self._tables[name]

    def to_pandas(self) -> Any:
        return self.rows.to_pandas()

    def _found(self, written: str) -> Path:
        """Where the file is now, if the study and its inputs were moved together."""
        path, origin = Path(written), self._document["folder"]
        if path.exists() or path.anchor != Path(origin).anchor:
            return path
        moved = (self.folder / os.path.relpath(path, origin)).resolve()
        return moved if moved.exists() else path


def open_study(path: str | os.PathLike[str]) -> Study:
    """Read a finished study back from its output folder.

    Parameters
    ----------
    path : path
        The study's output folder, or its `study.json`.

    Returns
    -------
    study : Study
        Its tables, notes and settings. A table is read when it is first used.

    Raises
    ------
    InputError
        If the folder holds no finished study, or one that a newer SegQuality wrote.

    Examples
    --------
    >>> open_study("study").summary.to_pandas()  # doctest: +SKIP
    """
    folder = Path(path).expanduser().absolute()
    folder = folder.parent if folder.name == DOCUMENT_NAME else folder
    document = read_document(folder)
    if document is None or not document["finished"]:
        raise InputError(
            f"Folder {folder} holds no finished study. Choose a study's output folder, or run that "
            "study again to finish it."
        )
    return Study(folder, document)


def read_document(folder: Path) -> dict[str, Any] | None:
    """The folder's study.json; None if it has none that SegQuality wrote."""
    try:
        document = json.loads((folder / DOCUMENT_NAME).read_bytes())
    except (OSError, ValueError):
        return None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        return None
    if document["format_version"] > FORMAT_VERSION:
        raise InputError(f"Study {folder} was written by a newer SegQuality. Update this one.")
    return document


def _read_table(path: Path, columns: tuple[Column, ...]) -> Table:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = csv.reader(file)
            if next(lines, None) != [as_cell(column.name) for column in columns]:
                raise ValueError("its columns have changed")
            rows = (
                {c.name: _value(c, cell) for c, cell in zip(columns, line, strict=True)}
                for line in lines
            )
            return Table(columns, rows)
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(
            f"Table {path} cannot be read ({error}). Run the study again to write it anew."
        ) from error


def _value(column: Column, cell: str) -> Any:
    if column.kind is str:
        return cell[1:] if as_cell(cell[1:]) == cell else cell
    if not cell:
        return None
    return cell == "True" if column.kind is bool else cell
