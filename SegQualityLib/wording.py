"""When two names are the same, and how messages give lists and counts."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_SEPARATOR = r"[\s_\-.,:;/\\()\[\]]+"


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, or in how macOS stores an accent."""
    return unicodedata.normalize("NFKC", name).casefold()


@lru_cache(4096)
def name_key(name: str) -> str:
    """Equal for names that differ only in case and separators; `T1-2` is not `T12`."""
    text = folded(name)
    text = re.sub(rf"(?<=\d){_SEPARATOR}(?=\d)", "\0", text)
    return re.sub(_SEPARATOR, "", text) or text


def listing(names: Iterable[str], most: int = 12) -> str:
    """The first few names and how many more there are, or "none"."""
    every = list(names)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return (", ".join(every[:most]) or "none") + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def natural_order(name: str) -> list[object]:
    """A sort key that puts case2 before case10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [[int(part) if index % 2 else part for index, part in enumerate(parts)], name]


def suggestion(word: str, names: Iterable[str]) -> str:
    """A sentence with the names nearest to a mistyped one."""
    known = {name_key(name): name for name in names}
    nearest = difflib.get_close_matches(name_key(word), known)
    if nearest:
        return f"Did you mean {' or '.join(known[key] for key in nearest)}?"
    return f"There are: {listing(known.values())}."
