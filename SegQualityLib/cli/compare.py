"""`segquality compare`."""

from __future__ import annotations

import argparse
from pathlib import Path

from .. import saving
from . import flags, terminal

SUMMARY = "Compare two segmentations in 3D: one row for each segment."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, help="The segmentation taken as right.")
    parser.add_argument("candidate", type=Path, help="The segmentation to judge.")
    add_outputs(parser)
    flags.add_option_flags(parser)


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="Save every column as .csv, .tsv or .json."
    )


def run(arguments: argparse.Namespace) -> int:
    from ..comparison import compare

    inputs = arguments.reference, arguments.candidate
    if arguments.output:  # A bad name is better refused before the work than after it.
        saving.checked_output(arguments.output, inputs, saving.TABLE_SUFFIXES)
    with terminal.progress_bar() as progress:
        result = compare(*inputs, progress=progress, **flags.keywords_from(arguments))
    if arguments.output:
        result.save(arguments.output)
    terminal.print_table(result.rows)
    terminal.print_notes(result.notes)
    return 0
