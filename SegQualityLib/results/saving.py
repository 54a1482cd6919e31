"""Writing outputs: whole or not at all, never over an input, and with names kept as text."""

import csv
import json
import math
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..columns import Row
from ..runtime.exceptions import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".json")

# What a spreadsheet would run as a formula. A negative label value is only a number.
_FORMULA = re.compile(r"(?!-\d+\Z)(\s*[=+\-@]|[\t\r])")


def checked_output(
    path: str | os.PathLike[str], inputs: Iterable[Path], suffixes: Sequence[str]
) -> Path:
    """`path`, if an output may go there."""
    target = Path(path).expanduser()
    if target.exists() and any(file.exists() and target.samefile(file) for file in inputs):
        raise InputError(f"Output {target} is one of the inputs. Choose another name.")
    if not target.name.lower().endswith(tuple(suffixes)):
        raise InputError(f"Output {target} has no known format. End it in {', '.join(suffixes)}.")
    if not target.parent.is_dir():
        raise InputError(f"Output {target} is in a folder that does not exist. Create it first.")
    return target


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """A scratch path with the same ending, which replaces `target` once the block succeeds."""
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Output {target} cannot be written: {cause}.") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def as_cell(value: Any) -> Any:
    """`value` as a spreadsheet may safely read it."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_delimited(file: Any, names: Sequence[str], rows: Iterable[Row], delimiter: str) -> None:
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(map(as_cell, names))
    writer.writerows([as_cell(row[name]) for name in names] for row in rows)


def write_table(
    target: Path, names: Sequence[str], rows: Iterable[Row], encoding: str = "utf-8"
) -> None:
    with whole_file(target) as scratch, _open_text(scratch, encoding) as file:
        write_delimited(file, names, rows, "\t" if target.suffix.lower() == ".tsv" else ",")


def append_table(target: Path, names: Sequence[str], rows: Iterable[Row]) -> None:
    """Add rows to the table in a file. Its own cells stay as they are, and it gains new columns."""
    if not target.exists() or not target.stat().st_size:
        write_table(target, names, rows)
        return
    delimiter = "\t" if target.suffix.lower() == ".tsv" else ","
    try:
        with target.open(encoding="utf-8-sig", newline="") as file:
            header, *lines = csv.reader(file, delimiter=delimiter)
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"Output {target} cannot be read ({error}). Choose another.") from error
    added = {as_cell(name): name for name in names}
    if not set(names[:2]) <= set(header) or any(len(line) > len(header) for line in lines):
        raise InputError(
            f"Output {target} holds another kind of table, or a spreadsheet has changed its "
            "separator. Choose a file that was exported like this one, or a new name."
        )
    header += [name for name in added if name not in header]
    lines = [line + [""] * (len(header) - len(line)) for line in lines]
    lines += [[as_cell(row[added[h]]) if h in added else "" for h in header] for row in rows]
    with whole_file(target) as scratch, _open_text(scratch) as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *lines])


def write_json(target: Path, document: Any) -> None:
    with whole_file(target) as scratch, _open_text(scratch) as file:
        json.dump(_with_nulls(document), file, indent=1, ensure_ascii=False)


def _open_text(path: Path, encoding: str = "utf-8") -> Any:
    return path.open("w", encoding=encoding, errors="backslashreplace", newline="")


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_nulls(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
