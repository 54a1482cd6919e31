"""The folder `paper` of a study."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...columns import Row
from ...results.table import Table
from ...scoring.scores import Scores
from ...scoring.sizes import bland_altman
from ...scoring.standings import place_shares
from ..execution.scheduling import WorkerPool
from ..finished import Study
from ..ownership import own_file
from ..presenting import grouped, in_unit, leading
from .captions import CAPTIONS
from .markup import with_citations
from .table import SUFFIXES

_QUARTILES = ("lower_quartile", "median", "upper_quartile")
_SIZES = {"volume": ("volume_mm3", "mL", 1000), "area": ("area_mm2", "mm²", 1)}


class Sizes:
    """The reference's and the candidate's size wherever both have a segment, by method."""

    def __init__(self) -> None:
        self.kind = "volume"
        self.pairs: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def noting(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The same rows. Reading them as they are written spares a pass over the records."""
        for row in rows:
            for kind, (name, _, _) in _SIZES.items():
                both = row.get(f"reference_{name}", 0), row.get(f"candidate_{name}", 0)
                if row["status"] == "ok" and both[0] > 0 and both[1] > 0:
                    self.kind = kind
                    self.pairs[row["method"]].append(both)
            yield row


def write_texts(folder: Path, study: Study, paragraph: str, word: bool) -> None:
    """The methods paragraph with its references, and the table, for Word too if `word`."""
    latex, references = with_citations(paragraph)
    texts = {"methods.txt": paragraph + "\n", "methods.tex": latex, "references.bib": references}
    for name, text in texts.items():
        with own_file(folder / name) as scratch:
            scratch.write_text(text, "utf-8", "backslashreplace")
    if study.summary:
        table = study.table()
        for suffix in (suffix for suffix in SUFFIXES if word or suffix != ".docx"):
            with own_file(folder / f"table{suffix}") as scratch:
                table.save(scratch)


def start_figures(
    folder: Path,
    study: Study,
    scores: Scores,
    tables: Mapping[str, Table],
    sizes: Sizes,
    pool: WorkerPool,
) -> Callable[[], None]:
    """Have children draw the figures. The function returned waits for them and writes them."""
    figures, count = [*_figures(study, scores, tables, sizes)], pool.drawer_count

    def draw(own: Sequence[Any], _: object) -> dict[str, bytes]:
        return pool.drawers.call("draw_figures", own)

    jobs = {n: partial(draw, figures[n::count]) for n in range(min(count, len(figures)))}
    drawn = pool.as_finished(pool.local, jobs)

    def write() -> None:
        captions = "".join(f"{name}: {CAPTIONS[name]}\n\n" for name, _ in figures).encode()
        files = {name: content for _, own in drawn for name, content in own.items()}
        for name, content in (files | {"captions.txt": captions}).items():
            with own_file(folder / name) as scratch:
                scratch.write_bytes(content)

    return write


def _figures(
    study: Study, scores: Scores, tables: Mapping[str, Table], sizes: Sizes
) -> Iterator[tuple[str, Sequence[Any]]]:
    """The name and the arguments of each function of `figures` that has something to show."""
    methods, segments = scores.methods, [segment.name for segment in scores.segments]
    if any(np.isfinite(row["williams_index"]) for row in tables.get("raters", ())):
        yield "against_raters", (methods, [*tables["raters"]])
    if not (study.by and segments):
        return
    summary, measures = grouped(tables["summary"], "measure", "segment"), {}
    for measure in leading(study.measures, study.by):
        values = np.array([scores.counted(segment, measure.column) for segment in scores.segments])
        quartiles = [
            [[r[q] for q in _QUARTILES] for r in summary[measure.name, s]] for s in segments
        ]
        measures[measure.heading] = values[..., scores.kept], np.array(quartiles)
    yield "distributions", (methods, segments, measures)
    if "ranking" in tables and scores.kept.sum() > 1:
        by = study.measures[study.by].column
        shares = place_shares(scores, by, study.settings["ranking"])
        yield "rank_stability", (methods, [*tables["ranking"]], shares, by.title)
    if sizes.pairs:
        (_, unit, per_unit), relative = _SIZES[sizes.kind], len(segments) > 1
        agreements = {
            method: bland_altman(*np.transpose(sizes.pairs[method]) / per_unit, relative)  # type: ignore[call-arg]
            for method in methods
            if method in sizes.pairs
        }
        yield (
            "bland_altman",
            (methods, agreements, sizes.kind, in_unit(unit, study.length_unit), relative),
        )
    if any(row["measure"].startswith("bias_") for row in tables.get("biases", ())):
        yield "directional_bias", (methods, segments, [*tables["biases"]], study.length_unit)
