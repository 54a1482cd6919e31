"""What the commands show: tables on standard output, notes and progress on standard error."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from ..columns import Row
from ..results.result import Result
from ..results.table import Table
from ..runtime.threads import Progress

_STYLES = {"fail": "red", "missed": "bold red", "spurious": "bold yellow", "error": "bold red"}
_COMPILING = "Compiling for this processor; later runs skip this step."
_UNLIMITED = 10_000
_LINE = 100


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar in a terminal, and nothing in a log. Either way it says when kernels are compiled."""
    from ..kernels.compiling import announcing

    with ExitStack() as stack:
        show, reading = stack.enter_context(plain_bar()), True

        def report(share: float, step: str) -> None:
            nonlocal reading
            if reading and share:  # Not sooner: a bad input should get its own message alone.
                stack.enter_context(announcing(lambda: print(_COMPILING, file=sys.stderr)))
                reading = False
            show(share, step)

        yield report


@contextmanager
def plain_bar() -> Iterator[Progress]:
    """The bar alone, for work in child processes. It spares this one the import of Numba."""
    if not sys.stderr.isatty():
        yield lambda share, step: None
        return
    from rich import progress
    from rich.console import Console

    parts = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(*parts, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=step)


def print_table(table: Table) -> None:
    """Its main columns. A narrow terminal never cuts a number short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table as Layout
    from rich.text import Text

    columns = [column for column in table.columns if column.main]
    layout = Layout(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        lines = textwrap.wrap(column.title, 12) + ([column.unit] if column.unit else [])
        layout.add_column(Text("\n".join(lines)), justify="left" if column.kind is str else "right")
    for row in table:
        cells = (Text(_printable(column.shown(row[column.name]))) for column in columns)
        style = _STYLES.get(row.get("status", "")) or _STYLES.get(row.get("verdict", ""))
        layout.add_row(*cells, style=style)
    Console(width=_UNLIMITED).print(layout)


def print_findings(findings: Mapping[str, Sequence[str]]) -> None:
    for heading, sentences in findings.items():
        print(
            "\n"
            + textwrap.fill(
                _printable(f"{heading}: {' '.join(sentences)}"), _LINE, break_on_hyphens=False
            )
        )


def print_notes(notes: Sequence[str]) -> None:
    for note in notes:
        print(f"Note: {_printable(note)}", file=sys.stderr)


def printable_row(row: Row) -> Row:
    return {name: _printable(str(value)) for name, value in row.items()}


def _printable(text: str) -> str:
    """Names come from files, and must not drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def exit_status(result: Result) -> int:
    """1 if a row fails or a limit went unjudged, which a script must not take for a pass."""
    return int(result.verdict == "fail" or any(n.kind == "unjudged_limit" for n in result.notes))
