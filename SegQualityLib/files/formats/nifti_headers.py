"""The fields of a NIfTI header, of either version, that say what its voxels are and where."""

from __future__ import annotations

from typing import Any

import numpy as np

from .streams import Stream

_FIELDS = {  # Type and offset in nifti1.h, and in nifti2.h.
    "sizeof_hdr": (("i4", 0), ("i4", 0)),
    "dim": (("8i2", 40), ("8i8", 16)),
    "datatype": (("i2", 70), ("i2", 12)),
    "pixdim": (("8f4", 76), ("8f8", 104)),
    "vox_offset": (("f4", 108), ("i8", 168)),
    "scl": (("2f4", 112), ("2f8", 176)),
    "xyzt_units": (("u1", 123), ("i4", 500)),
    "qform_code": (("i2", 252), ("i4", 344)),
    "sform_code": (("i2", 254), ("i4", 348)),
    "quatern": (("6f4", 256), ("6f8", 352)),
    "srow": (("(3,4)f4", 280), ("(3,4)f8", 400)),
    "magic": (("S4", 344), ("S4", 4)),
}
_BYTES = {1: 348, 2: 540}


def _layout(version: int) -> np.dtype:
    fields: Any = {name: places[version - 1] for name, places in _FIELDS.items()}
    return np.dtype(fields)


def read_header(stream: Stream) -> Any:
    """A record in the file's byte order; None if the file is not NIfTI."""
    start = stream.start(max(_BYTES.values())).ljust(max(_BYTES.values()), b"\0")
    for version, size in _BYTES.items():
        for order in ("<", ">"):
            header = np.frombuffer(start, _layout(version).newbyteorder(order), 1)[0]
            magics = (b"n+%d" % version, b"ni%d" % version)  # One file, or a .hdr and an .img.
            if header["sizeof_hdr"] == size and header["magic"] in magics:
                return header
    return None


def is_whole_header(stream: Stream) -> bool:
    """Whether it begins with a header's size, as NIfTI and Analyze do, and is at least so long."""
    start = stream.start(max(_BYTES.values()))
    sizes = {int.from_bytes(start[:4], order) for order in ("little", "big")}
    return any(size in sizes and len(start) >= size for size in _BYTES.values())


def as_first_version(header: Any, **changes: Any) -> bytes:
    """The start of a NIfTI-1 file that is placed as `header` is, for ITK, which reads no other."""
    fields = {name: header[name] for name in _FIELDS}
    fields |= {"sizeof_hdr": _BYTES[1], "magic": b"n+1", "vox_offset": _BYTES[1] + 4}
    fields["dim"] = header["dim"].clip(max=np.iinfo(np.int16).max)
    first = np.zeros((), _layout(1))
    for name, value in (fields | changes).items():
        first[name] = value
    return first.tobytes() + bytes(4)
