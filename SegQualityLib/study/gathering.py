"""From the saved records to a study's tables. Only one case's rows are in memory at a time."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from ..columns import SEGMENT_COLUMNS, Column, Row
from ..options.describing import under_protocol
from ..pipeline.pictures.legend import length_unit
from ..results.notes import Note
from ..results.table import Table
from ..scoring.scores import Scores
from ..scoring.summaries import METHOD
from ..wording import counted, listing
from .discovery.cohort import AGREEMENT, Case, Cohort
from .execution.records import Plan, Record
from .execution.store import Store

CASE = Column("case", "Case", "The case's name.", kind=str, main=True)
MESSAGE = Column("message", "Message", "Why nothing was measured.", kind=str, main=True)
NOTE = Column("note", "Note", "What the user should know about this case.", kind=str, main=True)
UNDELIVERED = "The method delivered no file for this case."
_MOST_NOTES = 20

# A result's tables go by their own names, except for these.
_FILE_STEMS = {"rows": "results", "summary": "segments"}


class Gathered:
    """What one pass over the records gives: the scores, each table's columns, and the notes."""

    def __init__(self, cohort: Cohort, plan: Plan, store: Store, by: str | None) -> None:
        self.cohort, self.plan, self._store = cohort, plan, store
        names, options = [case.name for case in cohort.cases], plan.options
        self.scores = Scores(
            names, cohort.methods, options.miss_mm, options.both_empty, options.unannotated
        )
        self._by = by
        self.case_notes = Table((CASE, METHOD, NOTE))
        self.failures = Table((CASE, METHOD, MESSAGE))
        self.sliced = plan.slices
        self.in_pixels: dict[str, None] = {}
        """The cases whose reference has no pixel size."""
        self.sentences: dict[str, None] = {}
        self._columns: dict[str, dict[str, Column]] = defaultdict(dict)
        for index, case in enumerate(cohort.cases):
            records = [store.load(case, method) for method in cohort.methods]
            self.scores.kept[index] = all(r.outcome != "bad reference" for r in records)
            if case.raters:
                agreement = store.load(case, AGREEMENT)
                self.scores.kept[index] &= not agreement.is_error
                if not (agreement.is_error and records):  # The methods' rows tell the error.
                    self._add(case, AGREEMENT, agreement)
            for number, record in enumerate(records):
                self._add(case, cohort.methods[number], record)
                if self.scores.kept[index]:
                    self.scores.unreadable[number, index] = record.outcome == "bad candidate"
                    self.scores.undelivered[number, index] = record.outcome == "undelivered"
                    self.scores.add(number, index, record.segment_rows, record.nameless)
        self.scores.pool_binary_masks()

    @property
    def length_unit(self) -> str:
        return "px" if len(self.in_pixels) >= max(self.scores.kept.sum(), 1) else "mm"

    def _add(self, case: Case, method: str, record: Record) -> None:
        heading = {"case": case.name, "method": method}
        self.sliced |= record.sliced
        self.sentences |= dict.fromkeys(record.sentences)
        if length_unit(record.notes) == "px":
            self.in_pixels[case.name] = None
        if record.is_error:
            self.failures.append(heading | {"message": _message(case, method, record)})
        else:
            specks = []
            if regions := record.tables.get("regions"):
                from ..diagnosis.specks import deciding_specks  # Its package loads Numba.

                specks = deciding_specks(regions, self._by)
            # Without the file's name, a note that many cases have is told once.
            own = (note for note in record.notes + specks if note.kind != "protocol")
            notes = (_without_folders(note.brief, case, method) for note in own)
            self.case_notes += [heading | {"note": note} for note in notes]
        for name, table in record.tables.items():
            self._columns[name] |= {column.name: column for column in table.columns}

    def tables(self) -> dict[str, tuple[list[Column], Iterator[Row]]]:
        """Each table of the cases' results, by the stem of its file."""
        tables = {}
        for name, own in {"rows": {c.name: c for c in SEGMENT_COLUMNS}, **self._columns}.items():
            columns = [CASE, METHOD, *own.values()]
            details = {}
            if name in ("rows", "summary"):
                details = self._detail_columns([*columns, MESSAGE])
                columns += [MESSAGE, *details.values()]
            tables[_FILE_STEMS.get(name, name)] = columns, self._rows(name, columns, details)
        return tables

    def _detail_columns(self, taken: list[Column]) -> dict[str, Column]:
        names = {column.name for column in taken}
        plain = Column("", "", "From the manifest.", kind=str)
        return {
            heading: replace(
                plain, name=f"manifest_{heading}" if heading in names else heading, title=heading
            )
            for heading in self.cohort.headings
        }

    def _rows(self, name: str, columns: list[Column], details: dict[str, Column]) -> Iterator[Row]:
        for case in self.cohort.cases:
            for method in self.cohort.methods or (AGREEMENT,):
                record = self._store.load(case, method)
                rows: list[Row] = record.tables.get(name, [])
                if record.is_error:
                    rows = [{"status": "error"}] if MESSAGE in columns else []
                shared = {c.name: case.details[method][h] for h, c in details.items()}
                shared |= {"case": case.name, "method": method}
                shared["message"] = _message(case, method, record)
                yield from Table(columns, (shared | row for row in rows))

    def notes(self) -> list[str]:
        """What went wrong, and then each note of the cases once, with the cases that have it."""
        scores, notes = self.scores, list[str](self.cohort.notes)

        def tell(text: str, marked: np.ndarray) -> None:
            if names := list(compress(scores.cases, marked)):
                notes.append(f"{text} in {counted(len(names), 'case')}: {listing(names)}.")

        if self.plan.options.protocol:
            notes.append(Note("protocol", f"Measured {under_protocol(self.plan.options)}."))
        tell("Left out of all statistics, because the reference is unusable", ~scores.kept)
        for index, method in enumerate(scores.methods):
            tell(f"Counted as missed, as {method} gave a bad file", scores.unreadable[index])
            tell(f"Counted as missed, as {method} gave no file", scores.undelivered[index])
        if self.failures:
            first = self.failures[0]["message"]
            notes.append(f"The rows of results.csv give each error's cause. The first: {first}")
        where: dict[str, dict[str, None]] = defaultdict(dict)
        for row in self.case_notes:
            method = f" by {row['method']}" if len(scores.methods) > 1 else ""
            where[row["note"]][row["case"] + method] = None
        common = sorted(where, key=lambda note: -len(where[note]))
        notes += [f"{listing(where[note], 3)}: {note}" for note in common[:_MOST_NOTES]]
        if len(common) > _MOST_NOTES:
            notes.append(f"case_notes.csv has {counted(len(common) - _MOST_NOTES, 'more note')}.")
        return notes


def _message(case: Case, method: str, record: Record) -> str:
    if record.outcome == "undelivered":
        return UNDELIVERED
    return _without_folders(record.message, case, method)


def _without_folders(text: str, case: Case, method: str) -> str:
    """Tables and reports get passed around, so they name a file by its own folder alone."""
    paths = case.reference, *case.raters.values(), case.wanted[method]
    folders = {str(path.parent.parent) for path in paths if path}
    for folder in sorted(folders, key=len, reverse=True):
        if not folder.endswith(os.sep):
            text = text.replace(folder + os.sep, "")
    return text
