"""`segquality batch`: a study of many cases and several methods."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ..columns import Column
from ..options.consensus import MARGIN
from ..study.execution.worker import starting_early
from .flags import add_option_flags, keywords_from
from .raters import add_rule, named_paths

if TYPE_CHECKING:
    from ..results.table import Table
    from ..study import Study

SUMMARY = "Measure many cases and several methods, with statistics and a report."
_SHOWN_DISPUTES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "references",
        nargs="?",
        metavar="REFERENCE_DIR",
        help="A folder with one file for each case, or a pattern such as 'data/{case}/mask'.",
    )
    add(
        "candidates",
        nargs="*",
        metavar="CANDIDATE_DIR",
        help="A folder or pattern for each method, or NAME=FOLDER. Cases pair by name, whatever "
        "the ending.",
    )
    add(
        "--manifest",
        metavar="FILE",
        help="Instead of folders, a CSV table with the columns case, reference, candidate and "
        "optionally method.",
    )
    add(
        "--raters",
        nargs="+",
        metavar="DIR",
        help="Instead of REFERENCE_DIR, a folder or pattern for each rater, or NAME=FOLDER. Every "
        "other folder is then a method, and there need be none.",
    )
    add_rule(parser, "--consensus")
    add(
        "--margin",
        type=float,
        metavar="INDEX",
        help="The Williams index that a method must exceed to be as good as a rater. "
        f"Default: {MARGIN}.",
    )
    add("--images", metavar="DIR", help="A folder or a pattern of the scans, for viewing a case.")
    add(
        "-o",
        "--output",
        required=True,
        metavar="DIR",
        help="The folder for the tables and the report; a study already there is continued.",
    )
    add(
        "--slices",
        action="store_true",
        default=None,
        help="Measure volumes slice by slice; --plane, --step, --through and a 2D --by imply it.",
    )
    add(
        "--delivered-only",
        action="store_true",
        help="Score only the cases that every method delivered; by default the rest are misses.",
    )
    add("--errors", action="store_true", help="Also write the error regions to errors.csv.")
    add("--subgroups", nargs="+", default=(), metavar="COLUMN", help="Group by manifest columns.")
    add("--by", metavar="COLUMN", help="The measure that ranks. Default: q.")
    add("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    add_option_flags(parser)


@starting_early()
def run(arguments: argparse.Namespace) -> int:
    from ..study import run_study
    from .terminal import plain_bar

    references, methods = arguments.references, arguments.candidates
    if arguments.raters and references:
        references, methods = None, [references, *methods]
    with _resumable(), plain_bar() as progress:
        study = run_study(
            references,
            named_paths(methods, "candidate folder"),
            arguments.output,
            raters=arguments.raters and named_paths(arguments.raters, "rater"),
            consensus=arguments.consensus,
            votes=arguments.votes,
            margin=arguments.margin,
            manifest=arguments.manifest,
            images=arguments.images,
            delivered_only=arguments.delivered_only,
            slices=arguments.slices,
            errors=arguments.errors,
            subgroups=arguments.subgroups,
            by=arguments.by,
            scheduler=arguments.scheduler,
            progress=progress,
            **keywords_from(arguments),
        )
    print_study(study)
    return 1 if study.failed else 0


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Finished cases are saved, and the same command goes on from there.", file=sys.stderr)
        raise


def _overview(study: Study) -> Table:
    """A row for each method, best first, with the leading measures as median [IQR] over cases."""
    from ..results.table import Table
    from ..study.presenting import grouped, leading

    measures, overall = (
        leading(study.measures, study.by),
        grouped(study.overall, "method", "measure"),
    )
    names = {column.name: column for column in study.overall.columns}
    columns = [replace(measure.column, kind=str, main=True) for measure in measures]
    columns = [names["method"], *columns, names["missed"], names["spurious"]]
    rates = grouped(study.pass_rates if "pass_rates" in study.table_names else (), "method")
    if rates:
        columns.append(Column("passed", "Passed", "Structures within limits.", kind=str, main=True))
    rows = []
    for method in [row["method"] for row in study.ranking] if study.methods[1:] else study.methods:
        own = {m.name: " ".join(m.estimate(overall[method, m.name][0], "median")) for m in measures}
        passed, judged = (sum(r[name] for r in rates[(method,)]) for name in ("passed", "judged"))
        rows.append(
            overall[method, measures[0].name][0] | own | {"passed": f"{passed} of {judged}"}
        )
    return Table(columns, rows)


def print_study(study: Study) -> None:
    from ..results.table import Table
    from .terminal import print_findings, print_notes, print_table

    if study.summary:
        print_table(_overview(study))
        print("Median [IQR] over the cases, each with all its segments together.")
    if "agreement" in study.table_names:
        print("\nBetween the raters, as medians over the cases:")
        print_table(study.agreement)
        if len({row["rater"] for row in study.raters}) > 2:
            print("\nEach one beside the other raters:")
            print_table(study.raters)
        print("\nThe most disputed:")
        print_table(Table(study.disputed.columns, study.disputed[:_SHOWN_DISPUTES]))
    print_findings(study.findings)
    print_notes(study.notes)
    ending = f": open {study.report.name}." if study.report else "."
    print(f"Saved in {study.folder}{ending}", file=sys.stderr)
