"""The table of structures: names, aliases, unions, tolerances and limits."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..wording import folded, name_key
from .fields import accepting, listed, number
from .typed_files import read_text, table_in

DEFAULTS = "*"
"""The name of the row that gives the defaults, and takes in the segments that no row names."""
NO_LIMIT = "none"
"""In a limit's cell, it lifts the limit that the defaults set."""

_LISTS = {"aliases": r"[|\r\n]", "members": r"[+\r\n]"}
_JOINTS = {"aliases": "|", "members": "+"}
_STRAY_JOINT = r"\s*[,;|]\s*"
"""It may part two names, or be part of one. Names compare alike with a space in its place."""
_TOLERANCES = "tolerance_mm", "path_tolerance_mm"
_COLUMNS = "name", *_LISTS, *_TOLERANCES
_LIMIT = re.compile(r"(min|max)_.+")
_MEANT_AS_SETTING = re.compile(
    r"(^|_)(min|max|tol|limit|thresh|dice|hausdorff|(hd\d*|s?dsc|nsd|assd|msd|iou)(_|$)|mm$|"
    r"alias|synonym|member)"
)
_MAY_BE_THOUSANDS = re.compile(r"(mm[23]|path_mm)$")
_BLANK = "", "-", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "nan", "null"


@dataclass(frozen=True)
class Structure:
    """What the options say about one name: a row of the table, a group, a pair or a tolerance."""

    name: str
    option: str = "structures"
    """The option that declares it."""
    aliases: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    partner: str | None = None
    """The candidate's segment that goes with it, where that is told; empty for none."""
    tolerance_mm: float | None = None
    path_tolerance_mm: float | None = None
    limits: Mapping[str, float | None] = field(default_factory=dict)
    """By heading, such as `min_dice`; None lifts a default."""

    def over(self, below: Structure) -> Structure:
        """This structure, with the tolerances and limits that it lacks taken from `below`."""
        lacking = {n: getattr(below, n) for n in _TOLERANCES if getattr(self, n) is None}
        return replace(self, **lacking, limits={**below.limits, **self.limits})


class StructureTable(list[dict[str, Any]]):
    """Checked rows, which hold only their filled cells, as JSON can store them."""

    path: Path | None = None

    def structures(self) -> list[Structure]:
        return [
            Structure(
                row["name"],
                aliases=tuple(row.get("aliases", ())),
                members=tuple(row.get("members", ())),
                tolerance_mm=row.get("tolerance_mm"),
                path_tolerance_mm=row.get("path_tolerance_mm"),
                limits={k: None if v == NO_LIMIT else v for k, v in row.items() if _LIMIT.match(k)},
            )
            for row in self
        ]


@accepting("str | PathLike[str] | Iterable[Mapping[str, Any]]")
def read_structures(value: Any) -> StructureTable:
    if isinstance(value, StructureTable):
        return value
    if not isinstance(value, str | os.PathLike):
        rows = listed(value.to_dict("records") if hasattr(value, "itertuples") else value)
        if not all(isinstance(row, Mapping) for row in rows):
            raise ValueError(
                "give a CSV file, a DataFrame, or a list with a dict for each structure"
            )
        return _table({number: row.items() for number, row in enumerate(rows, 1)})
    path = Path(value).expanduser()
    header, lines = table_in(read_text(path), ("name",), _heading)
    titles = header + [""] * max(map(len, lines.values()), default=0)
    table = _table({number: zip(titles, cells, strict=False) for number, cells in lines.items()})
    table.path = path.absolute()
    return table


def _heading(title: str) -> str:
    """`Max HD95 (mm)` is `max_hd95_mm`."""
    words = re.findall(r"(?:[^\W_]|(?<=\d)\.(?=\d))+", str(title).lower().replace("³", "3"))
    return "_".join(words)


def _table(rows: Mapping[int, Iterable[tuple[str, Any]]]) -> StructureTable:
    table, owners = StructureTable(), dict[str, int]()
    for line, cells in rows.items():
        try:
            row = _row(cells)
        except ValueError as error:
            raise ValueError(f"in row {line}, {error}") from None
        for word in (row["name"], *row.get("aliases", ())) if row else ():
            if owners.setdefault(name_key(word), line) != line:
                raise ValueError(f"rows {owners[name_key(word)]} and {line} both have {word}")
        table += [row] if row else []
    if not table:
        raise ValueError("it names no structure")
    return table


def _row(cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for place, (title, cell) in enumerate(cells):
        heading = _heading(title)
        if cell is None or str(cell).strip().lower() in _BLANK or not listed(cell):
            continue
        if heading in row:
            raise ValueError(f"{heading} is given twice")
        if heading == "name":
            row[heading] = _word(cell)
        elif heading in _LISTS:
            parts = _split(heading, cell) if isinstance(cell, str) else listed(cell)
            row[heading] = [word for word in map(_word, parts) if word]
        elif _LIMIT.match(heading) and str(cell).strip().lower() == NO_LIMIT:
            row[heading] = NO_LIMIT
        elif heading in _TOLERANCES or _LIMIT.match(heading):
            row[heading] = _amount(heading, cell)
        elif not heading and place and not str(title).strip():
            raise ValueError(f"{cell} has no heading; put quotes round a cell that holds a comma")
        elif _MEANT_AS_SETTING.search(heading) or difflib.get_close_matches(
            heading, _COLUMNS, 1, 0.8
        ):
            raise ValueError(
                f"the column {title} is unknown; use {', '.join(_COLUMNS)}, or a limit such as "
                "min_dice or max_hd95_mm"
            )
    if row and "name" not in row:
        raise ValueError("the name is missing")
    if row.get("name") == DEFAULTS and row.keys() & _LISTS:
        raise ValueError(f"{DEFAULTS} gives defaults, and can have no aliases or members")
    if row and row["name"] != DEFAULTS and "*" in row["name"]:
        raise ValueError(f"the name {row['name']} holds a *; give that as an alias of a plain name")
    return row


def _split(heading: str, cell: str) -> list[str]:
    parts = re.split(_LISTS[heading], cell)
    for part in parts:
        if re.search(_STRAY_JOINT, part):
            raise ValueError(
                f"{heading} has {part.strip()}, which may be one name or several; put "
                f"{_JOINTS[heading]} between names, and only spaces within one"
            )
    return parts


def as_cell(heading: str, words: Iterable[str]) -> str:
    """Aliases or members as a table holds them."""
    return _JOINTS[heading].join(re.sub(_STRAY_JOINT, " ", word) for word in words)


def _word(cell: Any) -> str:
    """A spreadsheet or pandas may turn the label 3 into 3.0, and a leading ' marks text."""
    return re.sub(r"^'(?=[=+\-@])|^(\d+)\.0$", r"\1", str(cell).strip())


def _amount(heading: str, cell: Any) -> float:
    """A number as a spreadsheet shows it: with a decimal comma, a percent sign or its unit."""
    text = re.sub(r"\s", "", folded(str(cell))).replace("\N{MINUS SIGN}", "-")
    marks = "[,.]" if isinstance(cell, str) and _MAY_BE_THOUSANDS.search(heading) else ","
    if re.fullmatch(rf"-?[1-9]\d{{0,2}}{marks}\d{{3}}", text):
        raise ValueError(
            f"{heading} is {cell}, which has two readings; write thousands without a separator, or "
            "another number of decimals"
        )
    is_share = text.endswith("%") and not heading.endswith(("_mm", "_mm2", "_mm3"))
    text = text.removesuffix("%" if is_share else "mm" if heading.endswith("_mm") else "")
    if is_share and not heading.endswith("_percent"):
        text += "e-2"
    try:
        return float((number(0) if heading in _TOLERANCES else number())(text.replace(",", ".")))
    except ValueError as error:
        raise ValueError(f"{heading} is {cell}; {error}") from None
