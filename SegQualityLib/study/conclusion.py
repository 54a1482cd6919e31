"""What follows the measuring: the statistics, the tables, the report and the paper."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..columns import Column, Row
from ..options.describing import PROTOCOL_COLUMNS, protocol_cells
from ..results.notes import Note
from ..results.table import Table
from ..scoring import standings, summaries
from ..scoring.scores import ranking_measure
from . import outputs
from .discovery.cohort import Cohort
from .discovery.subgroups import Groups
from .execution.records import Plan
from .execution.scheduling import MEASURING_SHARE, WorkerPool
from .execution.store import Store
from .findings import findings
from .finished import PAPER_FOLDER, REPORT_NAME, REPORT_PACKAGES, Study
from .gathering import Gathered
from .paper.folder import Sizes, start_figures, write_texts
from .paper.paragraph import methods_paragraph
from .presenting import in_prose, leading, shown_measures

LEFT_OUT = Column(
    "cases_left_out",
    "Cases left out",
    "Only the cases that every method delivered were scored; this many others were left out.",
    kind=int,
)
_REPORT, _FIGURES, _WORD = "report", "figures", "table for Word"
_NEEDS = {
    _REPORT: REPORT_PACKAGES,
    _FIGURES: {"matplotlib": "matplotlib"},
    _WORD: {"docx": "python-docx"},
}
"""For each output that can be done without: the modules that it needs, and their names for pip."""


def conclude(
    folder: Path,
    cohort: Cohort,
    plan: Plan,
    store: Store,
    groups: Groups,
    by: str | None,
    pool: WorkerPool,
) -> Study:
    pool.workers.report(MEASURING_SHARE, "Statistics")
    lacking = {
        output: [package for module, package in needs.items() if not find_spec(module)]
        for output, needs in _NEEDS.items()
    }
    if not lacking[_FIGURES]:
        pool.prepare_drawers()  # They load while the statistics leave the other cores idle.
    gathered = Gathered(cohort, plan, store, by)
    scores, check = gathered.scores, pool.workers.check
    measures = list(scores.measures.values())
    measure = ranking_measure(measures, by) if measures else None
    tables = _statistics(gathered, measure, groups, check)
    raters = None
    if cohort.raters:
        from .raters import RaterStudy

        raters = RaterStudy(cohort, plan, store)
        tables |= raters.statistics(check)
        gathered.sentences |= dict.fromkeys(raters.sentences())
        gathered.sliced |= raters.agreement.size == "area"
    if gathered.case_notes:
        tables["case_notes"] = gathered.case_notes

    statistics = {
        "by": measure and measure.name,
        "resamples": summaries.RESAMPLES,
        "seed": summaries.SEED,
        "confidence": summaries.CONFIDENCE,
    }
    notes = [*gathered.notes(), *_on_lacking(lacking)]
    files: outputs.Tables = {
        **gathered.tables(),
        **(raters.tables() if raters else {}),
        **{name: (t.columns, t) for name, t in tables.items()},
    }
    sizes, stem = Sizes(), "segments" if "segments" in files else "results"
    files = {**files, stem: (files[stem][0], sizes.noting(files[stem][1]))}
    if cohort.left_out is not None:
        files = _with_cells(files, [LEFT_OUT], {LEFT_OUT.name: len(cohort.left_out)})
    if plan.options.protocol:
        files = _with_cells(files, PROTOCOL_COLUMNS, protocol_cells(plan.options))
    shown = shown_measures(measures, tables["summary"], gathered.length_unit)
    described = outputs.describe(gathered, statistics, notes)
    described["findings"] = findings(
        scores, tables, shown, measure.name if measure else None, gathered.in_pixels
    )
    document = outputs.write_tables(folder, described, files, check)

    study = Study(folder, document, tables)  # It spares reading back what is at hand.
    reported = [own.column for own in leading(shown, study.by)]
    paragraph = methods_paragraph(gathered, reported, measure)
    paper, write_figures, write_report = folder / PAPER_FOLDER, None, None
    if not lacking[_FIGURES]:
        write_figures = start_figures(paper, study, scores, tables, sizes, pool)
    if not lacking[_REPORT]:
        from .report.page import start_report

        write_report = start_report(study, gathered, store, tables, groups, paragraph, pool)
    # The children draw meanwhile.
    write_texts(paper, study, paragraph, word=not lacking[_WORD])
    if write_report:
        pool.workers.report((1 + MEASURING_SHARE) / 2, "Writing the report")
        write_report(folder / REPORT_NAME)
    if write_figures:
        pool.workers.report((3 + MEASURING_SHARE) / 4, "Drawing the figures")
        write_figures()
    return Study(folder, document)


def _statistics(
    gathered: Gathered, by: Column | None, groups: Groups, check: Callable[[], object]
) -> dict[str, Table]:
    """The tables by name. Those that need SciPy, whose import is slow, load it only if asked."""
    scores, rule = gathered.scores, gathered.plan.options.ranking
    everything = np.ones(len(scores.cases), bool)
    tables = {"summary": Table(summaries.COLUMNS, summaries.summarise(scores, everything, check))}
    tables["overall"] = Table(summaries.OVERALL_COLUMNS, summaries.overall(scores, everything))
    if any(segment.failed_limits for segment in scores.segments):
        from ..scoring import pass_rates

        tables["pass_rates"] = Table(pass_rates.COLUMNS, pass_rates.pass_rates(scores))
    if by is not None and len(scores.methods) > 1:
        tables["ranking"] = Table(standings.RANKING_COLUMNS, standings.ranking(scores, by, rule))
        tables["tests"] = Table(standings.TEST_COLUMNS, standings.paired_tests(scores, check))
        tables["overall_tests"] = Table(
            standings.OVERALL_TEST_COLUMNS, standings.overall_tests(scores)
        )
    if scores.signed:
        from ..scoring import biases

        tables["biases"] = Table(biases.COLUMNS, biases.biases(scores, gathered.length_unit, check))
    if groups:
        tables["subgroups"] = Table(
            summaries.GROUP_COLUMNS, summaries.by_group(scores, groups, check)
        )
    return tables


def _on_lacking(lacking: dict[str, list[str]]) -> list[Note]:
    if not (packages := [package for own in lacking.values() for package in own]):
        return []
    text = (
        f"The {in_prose([output for output, own in lacking.items() if own])} could not be made. "
        f"Run pip install {' '.join(packages)}, and then the study again: the measurements are "
        "saved."
    )
    return [Note("missing_package", text)]


def _with_cells(files: outputs.Tables, added: Sequence[Column], cells: Row) -> outputs.Tables:
    """The tables with the same cells in every row."""
    return {
        name: ([*columns, *(c for c in added if c not in columns)], (row | cells for row in rows))
        for name, (columns, rows) in files.items()
    }
