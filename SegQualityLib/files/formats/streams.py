"""Voxels straight from a file, a slab at a time.

ITK unpacks corrupted data into wrong voxels without complaint, and holds the whole image in its
stored type. A stream verifies the checksum, and only the labels are kept.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

try:
    from zlib_ng import zlib_ng as zlib  # Ten times as fast on label maps.
except ImportError:  # Slicer does not ship it.
    import zlib  # type: ignore[no-redef]

_BLOCK = 2**19
_GZIP = b"\x1f\x8b"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


@dataclass(frozen=True)
class Stream:
    path: Path
    offset: int
    packed: bool

    @classmethod
    def of_file(cls, path: Path) -> Stream:
        """A whole file, which is packed if it begins as gzip does, whatever its ending."""
        with path.open("rb") as file:
            return cls(path, 0, file.read(2) == _GZIP)

    def start(self, size: int) -> bytes:
        """At least the first `size` bytes, if there are so many."""
        start = b""
        for block in self.blocks():
            start += block
            if len(start) >= size:
                break
        return start

    def blocks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            if not self.packed:
                yield from iter(lambda: file.read(_BLOCK), b"")
                return
            unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
            packed = b""
            while True:
                packed = packed or file.read(_BLOCK // 16)
                block = unpacker.decompress(packed, _BLOCK)
                if not (block or packed or unpacker.eof):
                    raise EOFError
                yield block
                packed = unpacker.unconsumed_tail
                if unpacker.eof:  # Parallel compressors write several gzip members in a row.
                    packed = unpacker.unused_data + file.read(2)
                    if not packed.startswith(_GZIP):
                        return
                    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)

    def verify(self) -> None:
        """Raises an error if packed data is cut short or fails its checksum."""
        if self.packed:
            deque(self.blocks(), maxlen=0)

    def slabs(self, dtype: np.dtype, count: int, skip: int = 0) -> Iterator[np.ndarray]:
        """`count` values that begin `skip` bytes in. Reads on to the end, for the checksum."""
        rest = b""
        for block in self.blocks():
            data, skip = rest + block[skip:], max(0, skip - len(block))
            slab = np.frombuffer(data, dtype, min(count, len(data) // dtype.itemsize))
            count -= slab.size
            rest = data[slab.nbytes :] if count else b""
            if slab.size:
                yield slab
        if count:
            raise EOFError
