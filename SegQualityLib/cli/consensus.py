"""`segquality consensus`."""

from __future__ import annotations

import argparse

from ..files.suffixes import WRITTEN
from . import flags, terminal
from .raters import add_raters, add_rule, checked_outputs, named_paths

SUMMARY = "Make one segmentation of what several raters agree on, by vote or STAPLE."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_raters(parser)
    add_rule(parser, "--method")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="Save the consensus as .seg.nrrd, .nii or .nii.gz."
    )
    parser.add_argument("--vote-map", metavar="FILE", help="Save the map of votes there.")
    flags.add_option_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    raters = named_paths(arguments.inputs, "rater")
    # Votes overlap wherever the consensus does, so a refusal comes before anything is written.
    asked = {"votes": arguments.vote_map, "consensus": arguments.output}
    outputs = checked_outputs(asked, [raters], WRITTEN)
    from ..api.raters import consensus

    with terminal.progress_bar() as progress:
        keywords = flags.keywords_from(arguments)
        shared = consensus(
            raters, arguments.consensus, votes=arguments.votes, progress=progress, **keywords
        )
        for what, path in outputs.items():
            (shared.vote_map() if what == "votes" else shared).save(path)
    terminal.print_table(shared.summary)
    if shared.raters:
        print()
        terminal.print_table(shared.raters)
    terminal.print_notes(shared.notes)
    return 0
