"""`segquality structures`."""

from __future__ import annotations

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from ..options import Options
from ..results import saving
from ..results.notes import Note
from ..runtime.exceptions import InputError
from ..wording import name_key
from . import flags, terminal

SUMMARY = "Draft a table of structures from a cohort: each name, its count and its likely aliases."
_ADVICE = "Check the aliases, delete the rows that you do not need, and add tolerances and limits."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        nargs="+",
        type=Path,
        metavar="FOLDER",
        help="Folders or patterns of cases, as batch takes them: the references and each method.",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="Save the table as .csv or .tsv, and not print it."
    )
    flags.add_option_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..files import load
    from ..pairing.drafting import HEADINGS, Draft
    from ..runtime.threads import running
    from ..study.discovery.folders import entries_in

    options, notes = Options.from_keywords(flags.keywords_from(arguments)), list[Note]()
    target = arguments.output and saving.checked_output(arguments.output, (), (".csv", ".tsv"))
    if target and target.exists():
        raise InputError(f"Output {target} exists, and may hold your edits. Choose another name.")
    folders = [folder.expanduser().absolute() for folder in arguments.folders]
    cases = defaultdict(list)
    for folder in folders:
        if not (entries := entries_in([folder], folder.name, folders, notes)):
            raise InputError(f"Folder {folder} holds no segmentation. Give a folder of cases.")
        for key, entry in entries.items():
            cases[name_key(key)].append(entry.path)

    draft = Draft(options.label_names or {})
    with terminal.progress_bar() as progress, running(options.threads, progress) as workers:
        for done, paths in enumerate(cases.values()):
            workers.report(done / len(cases), "Reading")
            inputs = []
            for path in paths:
                try:
                    inputs.append(load(path, "input", options, workers))
                except InputError as error:
                    notes.append(Note("unreadable", str(error)))
            draft.add(inputs, workers)
    if not (rows := draft.rows()):
        raise InputError(f"No segment was found. {notes[0] if notes else 'All files are empty.'}")
    if target:
        # Without the byte order mark, Excel garbles accents and then saves them so.
        saving.write_table(target, HEADINGS, rows, "utf-8-sig")
    else:
        saving.write_delimited(sys.stdout, HEADINGS, map(terminal.printable_row, rows), ",")
    terminal.print_notes([*notes, _ADVICE])
    return 0
