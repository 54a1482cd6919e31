"""What ITK does not tell of a NRRD or MetaImage header: where the data is, and the units."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..streams import Stream

_BLOCK = 2**20
_MAX_LINES = 2_000_000


@dataclass(frozen=True)
class Header:
    text: str
    data_path: Path
    data_offset: int

    def field(self, name: str) -> str:
        return _field(self.text, name)

    def notes(self) -> list[str]:
        notes = []
        if not self.field("space ?directions|spacings|ElementSpacing|ElementSize"):
            notes.append("Its header has no voxel size, so 1 mm was assumed. Check that.")
        if units := set(re.findall(r'"([^"]+)"', self.field("space ?units"))) - {"mm"}:
            notes.append(
                f"Its unit is {min(units)}, which was taken for mm, as in Slicer: lengths and "
                "tolerances are in that unit."
            )
        return notes

    @property
    def stream(self) -> Stream:
        packed = self.field("encoding|CompressedData").lower().startswith(("gz", "true"))
        return Stream(self.data_path, self.data_offset, packed)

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
    text = b"".join(lines).decode(errors="replace")
    name = _field(text, "data ?file|ElementDataFile")
    if name.upper() in ("", "LOCAL"):
        return Header(text, path, offset)
    return Header(text, path.parent / name, 0)


def _field(text: str, name: str) -> str:
    found = re.search(rf"^(?:{name}) *(?::(?!=)|=)(.*)", text, re.MULTILINE | re.IGNORECASE)
    return found[1].strip() if found else ""
