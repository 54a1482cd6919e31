"""What a comparison returns: tables, notes and provenance."""

from __future__ import annotations

import html
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from ..columns import Column
from ..options import Options
from ..options.describing import protocol_cells
from ..runtime.exceptions import InputError
from ..version import VERSION
from ..wording import counted, listing
from . import saving
from .notes import Note
from .table import HasTables, Table

if TYPE_CHECKING:
    from ..geometry.segmentation import Pair, Source

FORMAT_VERSION = 1
"""Of the JSON that `Result.save` writes."""


@dataclass(frozen=True, eq=False)
class Result(HasTables):
    """The rows of one comparison, with what is needed to trust and to repeat it.

    Further tables are attributes too, such as `lesions` and `errors`; `table_names` lists them.
    """

    rows: Table
    """A dict of plain values for each segment; in 2D, for each segment and slice."""
    notes: list[Note]
    """What the user should know, in sentences."""
    options: Options
    """The options with which it was measured."""
    sources: Mapping[str, Source]
    """Where each input came from, by its role."""
    pairs: Sequence[Pair] = field(default=(), repr=False)
    """The segments that were compared, one pair for each of `segment_rows`."""
    tables: dict[str, Table] = field(default_factory=dict, repr=False)
    """The further tables that have been measured so far."""
    on_demand: Mapping[str, Callable[[], Table]] = field(default_factory=dict, repr=False)
    """What measures each table that waits until it is asked for."""
    asked_for: Sequence[str] = field(default=(), repr=False)
    """Those of them that belong to the result wherever it is stored."""
    kind: Literal["3d", "slices", "ranking", "raters"] = "3d"
    """Whether a row is a segment, a slice of one, a candidate, or a segment of a pair."""

    def __init_subclass__(cls) -> None:
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]  # Or `dataclass` lists all rows.

    def __repr__(self) -> str:
        names = listing(dict.fromkeys(row["segment"] for row in self.segment_rows), 5)
        return (
            f"<{type(self).__name__} for {names}: {counted(len(self.rows), 'row')}, "
            f"{counted(len(self.notes), 'note')}; tables {', '.join(self.table_names)}>"
        )

    def _repr_html_(self) -> str:
        """For Jupyter: the table that the command prints, and the notes."""
        table = self.rows if self.kind == "ranking" else self.segment_rows
        return table._repr_html_() + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)

    @property
    def table_names(self) -> list[str]:
        """The names that `table` and `save` take."""
        return [*dict.fromkeys(("rows", *self.tables, *self.on_demand))]

    def table(self, name: str) -> Table:
        """The table of that name, which is measured now if it has waited."""
        if name not in self.table_names:
            names = ", ".join(self.table_names)
            raise InputError(f"This result has no table {name}. Choose one of {names}.")
        if name in self.on_demand and name not in self.tables:
            self.tables[name] = self.on_demand[name]()
        return self.tables.get(name, self.rows)

    @property
    def segment_rows(self) -> Table:
        """A row for each segment: in 3D `rows`, and otherwise `summary`."""
        return self.rows if self.kind == "3d" else self.summary

    @property
    def verdict(self) -> str:
        """`fail` if any segment fails, else `pass`; empty if no limit or not all were judged."""
        verdicts = {row.get("verdict") for row in self.segment_rows}
        if any(note.kind == "unjudged_limit" for note in self.notes):
            verdicts.discard("pass")
        return next((verdict for verdict in ("fail", "pass") if verdict in verdicts), "")

    @property
    def columns(self) -> tuple[Column, ...]:
        """The name, unit and meaning of each column of `rows`."""
        return self.rows.columns

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that repeat this result, as plain values."""
        return self.options.settings()

    def further_tables(self) -> dict[str, Table]:
        """The tables measured so far, and those that the option `metrics` asks for."""
        return {name: self.table(name) for name in (*self.tables, *self.asked_for)}

    def to_pandas(self) -> Any:
        """`rows` as a pandas DataFrame."""
        return self.rows.to_pandas()

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        image: str | os.PathLike[str] | None = None,
        measure: str | None = None,
    ) -> Any:
        """A matplotlib figure of the worst segments' worst slices, with their errors in colour.

        It is also saved to `path`, as .png, .svg or .pdf. `image` is the scan's file, to show
        underneath. `measure` is the column that says what is worst; by default `q`.
        """
        plotting = import_module("..plotting", __package__)  # It builds on this module.
        return plotting.plot_worst_slices(self, path, image, measure)

    def report(
        self, path: str | os.PathLike[str], *, image: str | os.PathLike[str] | None = None
    ) -> None:
        """Write one .html file with the table, the notes and every segment's worst slice.

        `image` is the scan's file, to show underneath.
        """
        pair = import_module("..study.report.pair", __package__)  # It builds on this module.
        pair.write_pair_report(self, path, image)

    def save(self, path: str | os.PathLike[str], table: str = "rows") -> None:
        """Write `.csv`, `.tsv` or `.json` at full precision: whole, and never over an input.

        CSV and TSV hold the one table that `table` names. JSON holds that table as its rows, and
        the notes, the settings, the inputs' hashes and every other table measured so far.
        """
        rows = self.table(table)
        inputs = [file for source in self.sources.values() for file in source.files]
        inputs += self.options.files
        target = saving.checked_output(path, inputs, saving.TABLE_SUFFIXES)
        if target.suffix.lower() == ".json":
            saving.write_json(target, self._document(rows))
        else:
            cells = protocol_cells(self.options)
            names = dict.fromkeys([*(column.name for column in rows.columns), *cells])
            saving.write_table(target, [*names], (row | cells for row in rows))

    def _document(self, rows: Table) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "version": VERSION,
            "rows": rows,
            **{name: table for name, table in self.further_tables().items() if table is not rows},
            "notes": self.notes,
            "settings": self.settings,
            "inputs": {
                role: {"name": source.name, "sha256": source.sha256}
                for role, source in self.sources.items()
            },
        }
