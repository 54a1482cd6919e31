"""Coded names of structures, as DICOM and Slicer's segment tags give them."""

from collections.abc import Iterable

_TISSUE = {"SCT^85756007", "SRT^T-D0050"}


def code_of(concepts: Iterable[tuple[str, str]]) -> str | None:
    """One key from the (scheme, value) of a type, its modifier, a region and its modifier.

    None without a type, or for Tissue, which Slicer gives every new segment.
    """
    codes = [f"{scheme}^{value}" if value else "" for scheme, value in concepts]
    if not codes or not codes[0] or codes[0] in _TISSUE:
        return None
    return "~".join(filter(None, codes))


def code_of_entry(entry: str) -> str | None:
    """The code in the value of a segment's TerminologyEntry tag."""
    fields = entry.split("~")  # Context, category, type, modifier, context, region, modifier.
    concepts = [f"{field}^".split("^") for field in fields[2:4] + fields[5:7]]
    return code_of((concept[0], concept[1]) for concept in concepts)


def code_of_tags(tags: str) -> str | None:
    """The code in a segment's tags as files hold them: `name:value|name:value|`."""
    return code_of_entry(tags.partition("TerminologyEntry:")[2].partition("|")[0])


def tags_of_code(code: str | None) -> str:
    """Tags from which `code_of_tags` gives `code` again."""
    if code is None:
        return ""
    kind, modifier, region, side = [*(f"{c}^" for c in code.split("~")), "^^", "^^", "^^"][:4]
    return f"TerminologyEntry:~{kind}~{kind}~{modifier}~~{region}~{side}|"
