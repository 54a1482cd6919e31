"""The report: one HTML file that needs no network and no other file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from ...results.table import Table
from ...scoring.misses import MISSED, SPURIOUS
from ...scoring.scores import Groups, Scores
from ...wording import listing
from ..execution.scheduling import WorkerPool
from ..execution.store import Store
from ..findings import DATA
from ..finished import Study
from ..gathering import Gathered
from ..ownership import own_file
from ..presenting import leading
from .templates import render
from .view import view_data
from .worst import start_pictures

_BESIDE = ("q", "q_plus", "q_minus")
_MOST_DISPUTES = 50


def start_report(
    study: Study,
    gathered: Gathered,
    store: Store,
    tables: Mapping[str, Table],
    groups: Groups,
    paragraph: str,
    pool: WorkerPool,
) -> Callable[[Path], None]:
    """Have children draw the pictures. The function returned waits for them and writes the page."""
    scores, measures, pictures = gathered.scores, study.measures, None
    lead = leading(measures, study.by)
    if study.by and scores.segments:
        main = [measure.column for measure in dict.fromkeys([*lead, measures[study.by]])]
        pictures = start_pictures(gathered, store, main, pool)

    def write(target: Path) -> None:
        view: dict[str, Any] | None = None
        if pictures:
            headline = [*dict.fromkeys([*lead, *(measures[n] for n in _BESIDE if n in measures)])]
            ordered = [*dict.fromkeys([*headline, *measures.values()])]
            order = [scores.methods.index(row["method"]) for row in tables.get("ranking", ())]
            view = view_data(scores, tables, ordered, groups) | {
                "headline": len(headline),
                "order": order or [0],
            }
        with own_file(target) as scratch:
            render(
                "report",
                scratch,
                study.length_unit,
                study=study,
                scores=scores,
                raters=gathered.cohort.raters,
                view=view,
                pictures=pictures,
                plotly=view and (files("plotly") / "package_data/plotly.min.js").read_text("utf-8"),
                tables=tables,
                biased=_biased(tables),
                most_disputes=_MOST_DISPUTES,
                data_heading=DATA,
                misses=_misses(scores),
                left_out=gathered.cohort.left_out,
                failures=gathered.failures,
                paragraph=paragraph,
            )

    return write


def _biased(tables: Mapping[str, Table]) -> Table:
    biases = tables.get("biases", Table(()))
    return Table(biases.columns, (row for row in biases if row["finding"]))


def _misses(scores: Scores) -> list[tuple[str, str, str, str]]:
    """The segment, the method, and the cases in which it was missed and was spurious."""
    names = np.array(scores.cases, object)
    rows = [
        (segment.name, method, names[status == MISSED], names[status == SPURIOUS])
        for segment in scores.segments
        for method, status in zip(scores.methods, segment.status, strict=True)
    ]
    return [
        (segment, method, listing(missed), listing(spurious))
        for segment, method, missed, spurious in rows
        if len(missed) or len(spurious)
    ]
