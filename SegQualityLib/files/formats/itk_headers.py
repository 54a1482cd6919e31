"""What ITK does not tell of a NRRD or MetaImage header: where the data is, and the units."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..reading import unsupported
from .streams import Stream
from .units import mm_per

_BLOCK = 2**20
_MAX_LINES = 2_000_000
_LIST = re.compile(r"LIST(?:\s+(\d)D?)?")
_SERIES = re.compile(r"(.*%\d*d\S*)(?:\s+(-?\d+))?(?:\s+(-?\d+))?(?:\s+(-?\d+))?.*")
"""A pattern for the names, then the first number, the last and the step."""


@dataclass(frozen=True)
class Header:
    text: str
    data_paths: list[Path]
    data_offset: int

    def field(self, name: str) -> str:
        return _field(self.text, name)

    @property
    def has_voxel_size(self) -> bool:
        return bool(self.field("space ?directions|spacings|ElementSpacing|ElementSize"))

    @property
    def units(self) -> list[str]:
        """The unit of each axis of space, if any is named."""
        return re.findall(r'"([^"]+)"', self.field("space ?units") or self.field("units"))[:3]

    def notes(self) -> list[Note]:
        if not (unknown := [unit for unit in self.units if not mm_per(unit)]):
            return []
        text = f"Its unit is {unknown[0]}, which was taken for mm: lengths are in that unit."
        return [Note("unknown_unit", text)]

    def check_supported(self) -> None:
        """Names what ITK cannot read, which it would report as it does damage."""
        remedy = "Save it again as one file, raw or with gzip."
        if (encoding := self.field("encoding").lower()) in ("bz2", "bzip2", "zstd"):
            raise unsupported(f"the encoding {encoding}", remedy)
        steps = re.findall(r"\(([^)]*)\)", self.field("space ?directions"))
        if steps and len(steps) <= steps[0].count(","):
            raise unsupported(
                "fewer axes than its space has", "Save it with a third axis of size 1."
            )
        if self.field("spacings") and self.field("space|space ?dimension") and not steps:
            raise unsupported(
                "a space without directions",
                "Remove the header's line `space`, or give `space directions` for `spacings`.",
            )
        if self.field("dimension|NDims") == "1":
            raise unsupported("a single axis", "Give a 2D or 3D label map.")
        if self.field("type").lower() == "block":
            raise unsupported("the type block", "Store labels as integers.")

    def check_series(self) -> None:
        """MetaIO leaves the slices blank that it has no file for, and all of a falling series."""
        name, sizes = self.field("ElementDataFile"), list(map(int, self.field("DimSize").split()))
        listed, series = _LIST.fullmatch(name), _SERIES.fullmatch(name)
        if not (listed or series):
            return
        if series and int(series[4] or 1) < 0:
            raise unsupported("a series of files whose numbers fall", "Name them in a LIST.")
        axes = int(self.field("NDims"))
        in_each = int(listed[1]) if listed and 0 < int(listed[1] or 0) <= axes else axes - 1
        if (needed := math.prod(sizes[in_each:axes])) != len(self.data_paths):
            raise InputError(
                f"Its header names {len(self.data_paths)} data files, but its size needs {needed}. "
                "Correct ElementDataFile or DimSize."
            )

    def slabs(self, dtype: np.dtype, count: int) -> Iterator[np.ndarray]:
        """`count` plain values, of which each data file holds an equal share."""
        for stream in self.streams:
            yield from stream.slabs(dtype, count // len(self.data_paths))

    @property
    def streams(self) -> list[Stream]:
        packed = self.field("encoding|CompressedData").lower().startswith(("gz", "true"))
        return [Stream(path, self.data_offset, packed) for path in self.data_paths]

    @property
    def byte_order(self) -> Literal["<", ">"]:
        stated = self.field("endian|(?:BinaryData|Element)ByteOrderMSB").lower()
        return ">" if stated in ("big", "true", "t", "1") else "<"

    @property
    def is_plain(self) -> bool:
        """Whether the data is nothing but the voxels' bytes, packed or not."""
        usual = {
            "encoding": ("raw", "gz", "gzip"),
            "BinaryData": ("true",),
            "CompressedData": ("true", "false"),
            "byte ?skip": ("0",),
            "line ?skip": ("0",),
            "HeaderSize": ("0",),
        }
        return all(self.field(name).lower() in ("", *values) for name, values in usual.items())


def read_header(path: Path, is_meta: bool) -> Header:
    lines = []
    with path.open("rb") as file:
        for _ in range(_MAX_LINES):
            lines.append(line := file.readline(_BLOCK))
            if not line or (line.startswith(b"ElementDataFile") if is_meta else line.isspace()):
                break
        offset = file.tell()
        if is_meta and re.search(rb"= *LIST\b", lines[-1]):
            lines.append(file.read(_BLOCK * 64))
    text = b"".join(lines).decode(errors="replace")
    name = _field(text, "data ?file|ElementDataFile")
    if name.upper() in ("", "LOCAL"):
        return Header(text, [path], offset)
    return Header(text, [path.parent / part for part in _data_names(name, text)], 0)


def _data_names(field: str, text: str) -> list[str]:
    """The files that the field stands for: itself, the lines below LIST, or a numbered series."""
    if _LIST.fullmatch(field):
        below = re.split(r"(?m)^[^#\n]*[:=] *LIST\b.*", text, maxsplit=1)[1]
        return [line.strip() for line in below.splitlines() if line.strip()]
    if series := _SERIES.fullmatch(field):
        first, step = int(series[2] or 1), int(series[4] or 1)
        last = int(series[3] or first + int(_field(text, "DimSize|sizes").split()[-1]) - 1)
        numbers = range(first, last + (1 if step > 0 else -1), step)
        return [series[1] % number for number in numbers[:_MAX_LINES]]
    return [field]


def _field(text: str, name: str) -> str:
    found = re.search(rf"^(?:{name}) *(?::(?!=)|=)(.*)", text, re.MULTILINE | re.IGNORECASE)
    return found[1].strip() if found else ""
