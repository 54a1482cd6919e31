"""Lists and counts, as notes and messages give them."""

from collections.abc import Iterable


def listing(names: Iterable[str], most: int = 12) -> str:
    """The first few names and how many more there are, or "none"."""
    every = list(names)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return (", ".join(every[:most]) or "none") + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")
