"""GIFTI and FreeSurfer surfaces, in the scanner's RAS, where the subject's label maps lie."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import nibabel
import numpy as np
from nibabel.freesurfer import read_geometry
from nibabel.nifti1 import xform_codes

from ...results.notes import Note
from ...runtime.exceptions import InputError
from ..decoded import Decoded, Mesh
from ..limits import check_geometry, check_triangles
from ..reading import Reading, unsupported
from ..suffixes import FREESURFER_QUADRANGLES, FREESURFER_TRIANGLES
from .streams import Stream

_SURFACE_AXES = np.array([[-1, 0, 0], [0, 0, 1], [0, -1, 0]])
"""FreeSurfer's surface coordinates take every volume's axes to run left, inferior and anterior."""
_IN_SCANNER_RAS = np.array([2, 1], ">i4").tobytes()
"""The tag with which FreeSurfer marks a surface that it has moved there itself."""
_NO_VOLUME = Note(
    "no_position",
    "It does not name its volume's centre (c_ras), so it may lie apart from that volume's labels.",
)


def decode(reading: Reading) -> Decoded:
    read = _read_gifti if reading.suffix.startswith(".gii") else _read_freesurfer
    vertices, triangles, to_scanner, notes = read(reading)
    vertices = np.array(vertices, float)
    if to_scanner is not None and not np.allclose(to_scanner, np.eye(4), atol=1e-6):
        check_geometry(np.linalg.norm(to_scanner[:3, :3], axis=0), to_scanner)
        vertices = vertices @ to_scanner[:3, :3].T + to_scanner[:3, 3]
        text = "It was moved to the scanner's coordinates, by ({:.4g}, {:.4g}, {:.4g}) mm in RAS."
        notes.append(Note("surface_moved", text.format(*to_scanner[:3, 3])))
    mesh = Mesh(vertices, np.array(triangles, np.int64)) if len(triangles) else None
    return Decoded(parts=[(None, mesh)], notes=notes)


_Read = tuple[np.ndarray, np.ndarray, np.ndarray | None, list[Note]]


def _read_freesurfer(reading: Reading) -> _Read:
    with reading.path.open("rb") as file:
        if (start := file.read(3)) == FREESURFER_QUADRANGLES:
            raise unsupported("FreeSurfer's quadrangles", "Give a later surface, such as lh.white.")
        if start != FREESURFER_TRIANGLES:
            raise reading.damaged()
        file.readline(), file.readline()
        counts = np.frombuffer(file.read(8), ">u4").tolist()
        check_triangles(max(counts))
        file.seek(12 * sum(counts), 1)
        footer = file.read(2**16)
    vertices, triangles, volume = read_geometry(reading.path, read_metadata=True)
    if footer.startswith(_IN_SCANNER_RAS):
        return vertices, triangles, None, []
    if 0 < len(footer) < 12 or (volume and not re.search(rb"\ncras *=.*\n", footer)):
        raise reading.damaged()
    if not volume or not volume["valid"].startswith("1"):
        return vertices, triangles, None, [_NO_VOLUME]
    return vertices, triangles, _to_scanner([volume[f"{axis}ras"] for axis in "xyzc"]), []


def _to_scanner(columns: Any) -> np.ndarray:
    """From a volume's surface coordinates, given the directions of its axes and its centre."""
    matrix = np.eye(4)
    matrix[:3] = np.array(columns, float).T
    matrix[:3, :3] = matrix[:3, :3] @ _SURFACE_AXES.T
    return matrix


def _read_gifti(reading: Reading) -> _Read:
    text = b"".join(Stream.of_file(reading.path).blocks())
    check_triangles(max(map(int, re.findall(rb'Dim0="(\d+)"', text)), default=0))
    for name in sorted(set(re.findall(rb'ExternalFileName="([^"]+)"', text))):
        reading.use(reading.path.parent / name.decode())
    image = nibabel.GiftiImage.from_filename(reading.path)
    points, faces = (image.get_arrays_from_intent(intent) for intent in ("pointset", "triangle"))
    if len(points) != 1 or len(faces) != 1:
        raise InputError(
            "It does not hold one surface: labels and other values on vertices have no shape. "
            "Give a .surf.gii file."
        )
    return points[0].data, faces[0].data, *_gifti_placement(points[0].coordsys, points[0].meta)


def _gifti_placement(system: Any, meta: Mapping[str, str]) -> tuple[np.ndarray | None, list[Note]]:
    """Programs that move a surface keep FreeSurfer's volume in it, but then name its space."""
    stored, target = (xform_codes.label[code] for code in (system.dataspace, system.xformspace))
    matrix = np.reshape(system.xform, (4, 4))
    if target == "scanner" != stored:
        return matrix, []
    if stored == "unknown" and "VolGeomC_R" in meta:
        return _to_scanner([[meta[f"VolGeom{a}_{b}"] for b in "RAS"] for a in "XYZC"]), []
    if np.allclose(matrix, np.eye(4)):
        return None, []
    text = f"Its transform to the space {target} was not applied, as that is not the scanner's."
    return None, [Note("transform_unused", text)]
