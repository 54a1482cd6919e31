"""What ITK passes over in NRRD and MetaImage files: their parts, checksums and units."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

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

    def verify_checksum(self) -> None:
        """Raises `zlib.error` for corrupted data, which ITK would unpack into wrong voxels."""
        if not self.field("encoding|CompressedData").lower().startswith(("gz", "true")):
            return
        unpacker = zlib.decompressobj(32 + zlib.MAX_WBITS)  # Takes gzip's framing and zlib's.
        with self.data_path.open("rb") as file:
            file.seek(self.data_offset)
            while not unpacker.eof:
                packed = unpacker.unconsumed_tail or file.read(_BLOCK // 16)
                if not unpacker.decompress(packed, _BLOCK) and not packed:
                    raise zlib.error("the data ends early")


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
