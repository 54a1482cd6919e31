"""Stopping a study as soon as it is certain that none of its cases can be measured."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from ..options import Options
from ..runtime.exceptions import InputError
from .discovery.cohort import Case, Cohort
from .execution.records import Record
from .execution.store import Store


class Failures:
    """One good file is enough for a study, so each delivered one must be read before it stops."""

    def __init__(self, cohort: Cohort, options: Options) -> None:
        self.cohort = replace(cohort, cases=tuple(sorted(cohort.cases, key=_has_no_delivery)))
        """With the cases first that a method delivered."""
        self._options = options
        self._hopes = sum(map(_deliveries, cohort.cases))
        self._cause, self._any_measured = "", False

    def add(self, record: Record) -> None:
        self._any_measured |= record.outcome == "measured"
        if record.is_error and not self._cause:
            self._cause = record.message
            self._check_region()
        if record.outcome == "bad candidate":
            self._hopes -= 1
            if not self._hopes:
                raise _nothing_measured(self._cause)

    def with_cause(self, step: str) -> str:
        """The text of a progress bar, which tells early what may become the study's end."""
        if self._any_measured or not self._cause:
            return step
        return f"{step}. Failed: {re.sub(r'^(Reference|Candidate) .*?: ', '', self._cause)}"

    def check_any_measured(self, store: Store) -> None:
        """At the end, when the cases of earlier runs count too."""
        for case in self.cohort.cases:
            for method in self.cohort.methods or case.wanted:
                if store.load(case, method).outcome == "measured":
                    self._any_measured = True
                    return
        raise _nothing_measured(self._cause or "None was delivered.")

    def _check_region(self) -> None:
        """Every case needs the file that `within` names."""
        if isinstance(self._options.within, Path):
            from ..files import load

            try:
                load(self._options.within, "within", replace(self._options, label_names=None))
            except InputError as error:
                raise _nothing_measured(str(error)) from None


def _deliveries(case: Case) -> int:
    return sum(path is not None and os.path.lexists(path) for path in case.candidates.values())


def _has_no_delivery(case: Case) -> bool:
    return not _deliveries(case)


def _nothing_measured(cause: str) -> InputError:
    return InputError(f"No case could be measured. {cause}")
