"""Each case's file in a place: a folder of cases, or a pattern with `{case}` and `*`."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...files import suffix_of, without_suffix
from ...files.suffixes import format_by_content
from ...runtime.exceptions import InputError
from ...wording import folded, natural_order

CASE = "{case}"
_OF_THE_SYSTEM = ("__macosx", "thumbs.db", "desktop.ini")
_OF_NNUNET = ("summary.json", "dataset.json", "plans.json", "predict_from_raw_data_args.json")


class Entry(NamedTuple):
    case: str
    path: Path


def is_pattern(place: Path) -> bool:
    return any(map(_is_wild, place.parts)) and not os.path.lexists(place)


def fixed_parts(place: Path) -> Path:
    """The place without the parts that vary, from which a method can take its name."""
    if not is_pattern(place):
        return place
    first = next(index for index, part in enumerate(place.parts) if _is_wild(part))
    return Path(*place.parts[:first])


def cases_in(
    places: Sequence[Path], others: Collection[Path] = ()
) -> tuple[dict[str, Entry], list[str]]:
    """The cases in order by their folded names, and the names of files of no known format.

    `others` are the study's other places, which are no cases even if they lie among them.
    """
    apart = {folder for other in others for folder in (other, *other.parents)}
    # A file that `{case}_pred` matches as case `a` is not also case `a_pred`.
    roots = set(map(fixed_parts, places))
    beside = (other for other in others if is_pattern(other) and fixed_parts(other) in roots)
    claims = sorted((e for other in beside for e in _entries(other)), key=lambda e: -len(e.case))
    shortest = {entry.path: entry.case for entry in claims}
    found = [
        entry
        for place in places
        for entry in _entries(place)
        if entry.path not in apart and len(entry.case) <= len(shortest.get(entry.path, entry.case))
    ]
    # A DICOMDIR or a .json file beside ordinary cases is no case, so contents decide only alone.
    known = [entry for entry in found if entry.path.is_dir() or suffix_of(entry.path.name)] or [
        _without_ending(entry) for entry in found if _has_known_content(entry.path)
    ]
    used = {entry.path for entry in known}
    unknown = [entry.path.name for entry in sorted(found, key=_order) if entry.path not in used]
    cases: dict[str, Entry] = {}
    for entry in sorted(known, key=_order):
        if (first := cases.setdefault(folded(entry.case), entry)) != entry:
            folder = os.path.commonpath([first.path, entry.path])
            raise InputError(
                f"Folder {folder} has case {entry.case} twice, as {first.path.relative_to(folder)} "
                f"and {entry.path.relative_to(folder)}. Choose with a pattern that has {CASE}, or "
                "in a manifest."
            )
    # What shares a case's name is part of it, as a .raw is of its .mhd.
    stems = {folded(without_suffix(entry.path.name)) for entry in cases.values()}
    strays = (name for name in unknown if not _belongs(folded(name), stems))
    return cases, list(dict.fromkeys(strays))


def contents(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files and the lesser parts of other files."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(
            f"Folder {folder} cannot be read: {error.strerror}. Give a folder with one file for "
            f"each case, or a pattern with {CASE}."
        ) from error
    # The pieces of a .vtm file lie in a folder of its name.
    lesser = {path.with_suffix("") for path in paths if path.suffix.lower() == ".vtm"}
    # Beside its labels, nnU-Net can keep its probabilities as a .npz and a .pkl file.
    lesser |= {path.with_suffix(".npz") for path in paths if path.suffix == ".pkl"}
    lesser |= {folder / name for name in _OF_NNUNET}
    return [p for p in paths if p not in lesser and p.name.lower() not in _OF_THE_SYSTEM]


def _order(entry: Entry) -> tuple[object, ...]:
    return natural_order(entry.case), entry.path


def _has_known_content(path: Path) -> bool:
    try:
        return path.is_file() and format_by_content(path) is not None
    except OSError:
        return False


def _without_ending(entry: Entry) -> Entry:
    """`a.json` is case `a`, but the numbers of `RS.1.2.3` are no ending."""
    ending = entry.path.suffix
    return entry._replace(case=entry.case.removesuffix(ending)) if ending[1:].isalpha() else entry


def _entries(place: Path) -> Iterable[Entry]:
    if not is_pattern(place):
        return [Entry(_stem(path), path) for path in contents(place)]
    root = fixed_parts(place)
    parts = place.relative_to(root).parts
    if CASE not in "".join(parts):
        parts = (*parts, CASE) if parts[-1] != "*" else (*parts[:-1], CASE)
    elif parts[-1] == "*":  # All the files of a case's folder are that folder.
        parts = parts[:-1]
    if not (entries := list(_matching(root, parts, None))):
        raise InputError(f"Nothing matches the pattern {place}. Check its folders and its ending.")
    return entries


def _matching(folder: Path, parts: Sequence[str], case: str | None) -> Iterator[Entry]:
    """Letter case makes no difference, and the last part may leave out the ending."""
    part, *rest = parts
    regex = _regex(part, case)
    for path in contents(folder):
        names = (path.name,) if rest else (_stem(path), path.name)
        if match := next(filter(None, map(regex.fullmatch, names)), None):
            found = case or match.groupdict().get("case")
            if not rest:
                yield Entry(str(found), path)
            elif path.is_dir():
                yield from _matching(path, rest, found)


def _regex(part: str, case: str | None) -> re.Pattern[str]:
    text = re.escape(part).replace(re.escape("*"), ".*")
    first, later = (re.escape(case),) * 2 if case else ("(?P<case>.+?)", "(?P=case)")
    text = text.replace(re.escape(CASE), first, 1).replace(re.escape(CASE), later)
    return re.compile(text, re.IGNORECASE)


def _is_wild(part: str) -> bool:
    return CASE in part or "*" in part


def _belongs(name: str, stems: Collection[str]) -> bool:
    return any(name.rsplit(".", endings)[0] in stems for endings in (1, 2))


def _stem(path: Path) -> str:
    return without_suffix(path.name) if suffix_of(path.name) and not path.is_dir() else path.name
