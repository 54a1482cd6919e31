"""Whether a mesh file is as long as it says. VTK reads some cut ones without complaint."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from ..decoded import Mesh

_SMALLEST_TEXT = int.from_bytes(b"\t\t\t\t", "little")
_PLY_BYTES = {"char": 1, "short": 2, "int": 4, "float": 4, "double": 8}
_PLY_BYTES |= {"int8": 1, "int16": 2, "int32": 4, "float32": 4, "float64": 8}


def stl_is_whole(path: Path, header: bytes) -> bool:
    """A text file has letters where a binary one has its count, and VTK checks its end."""
    count = int.from_bytes(header[80:84], "little")
    size = path.stat().st_size
    if count >= _SMALLEST_TEXT:
        return b"solid" in header[:80].lower()
    return size >= 84 + 50 * count if count else (size - 84) % 50 == 0


def ply_is_whole(path: Path, corners: int) -> bool:
    """`corners` is the number of indices in the faces that were read, or 0 before reading."""
    lines = size = count = 0
    is_text = is_face = False
    with path.open("rb") as file:
        for line in file:
            match line.decode(errors="replace").split():
                case ["format", kind, *_]:
                    is_text = kind == "ascii"
                case ["element", _, number]:
                    count = int(number)
                    lines += count
                    is_face = False
                case ["property", "list", length, item, name]:
                    is_face = name.startswith("vertex_ind")
                    size += count * _bytes(length)
                    size += max(corners, 3 * count) * _bytes(item) if is_face else 0
                case ["property", kind, _]:
                    size += count * _bytes(kind)
                    is_face = False
                case ["end_header"]:
                    break
        else:
            return False
        if not is_text:
            return path.stat().st_size >= file.tell() + size
        body = [line for line in file if not line.isspace()]
    return len(body) >= lines and (not (count and is_face) or _is_a_whole_face(body[lines - 1]))


def _bytes(kind: str) -> int:
    return _PLY_BYTES[kind.removeprefix("u")]


def _is_a_whole_face(line: bytes) -> bool:
    length, *indices = line.split()
    return len(indices) >= int(length)


def last_face_is_whole(path: Path, mesh: Mesh) -> bool:
    """Text may be cut in a line that still makes sense.

    The signs are a file that ends in a digit, and a last face on an open edge: either points are
    left unused, or its last index was shortened and now reaches across to another point.
    """
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        if not file.read(1).isdigit() or len(mesh.triangles) < 3:
            return True
    at_corner = [(mesh.triangles[:-1] == corner).any(axis=1) for corner in mesh.triangles[-1]]
    lone_edges = sum(not (at_corner[n] & at_corner[n - 1]).any() for n in range(3))
    has_unused = len(np.unique(mesh.triangles)) < len(mesh.vertices)
    return not (lone_edges and has_unused) and not (lone_edges >= 2 and at_corner[2].any())
