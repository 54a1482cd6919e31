"""ImageJ's selections: one in a .roi file, or the ROI Manager's set of them in a .zip file."""

from __future__ import annotations

import re
from functools import reduce
from pathlib import PurePosixPath
from typing import Any
from zipfile import ZipFile

import numpy as np
import shapely
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from ...runtime.exceptions import InputError
from ..decoded import Decoded, Entry
from ..limits import check_triangles
from ..reading import Reading, unsupported
from .outlines import Outline, decode_outlines

_AUTOMATIC_NAME = re.compile(r"[\d_-]*")
_POLYGONS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_LEAST_POINT_BYTES = 4
_QUARTER_EDGES = 90
"""With these, a polygon lacks 0.005% of its ellipse's area."""
_REDRAW = "In ImageJ, apply Edit > Selection > Interpolate or Create Mask to it first."


def decode(reading: Reading) -> Decoded:
    if reading.suffix == ".roi":
        check_triangles(reading.path.stat().st_size // _LEAST_POINT_BYTES)
        roi = ImagejRoi.frombytes(reading.path.read_bytes())
        return decode_outlines([_outline(roi, None)], reading)
    with ZipFile(reading.path) as archive:
        members = [
            member
            for member in archive.infolist()
            if re.fullmatch(r"[^.].*\.roi", PurePosixPath(member.filename).name, re.IGNORECASE)
        ]
        if not members:
            raise InputError("It is a .zip file, but not a set of ImageJ ROIs. Unpack it first.")
        check_triangles(sum(member.file_size for member in members) // _LEAST_POINT_BYTES)
        rois = [(ImagejRoi.frombytes(archive.read(m)), m.filename) for m in members]
    return decode_outlines([_outline(roi, _entry(roi, name)) for roi, name in rois], reading)


def _entry(roi: ImagejRoi, file_name: str) -> Entry | None:
    if roi.group:
        return Entry("", roi.group)
    name = roi.name or PurePosixPath(file_name).stem
    return None if _AUTOMATIC_NAME.fullmatch(name) else Entry(name)


def _outline(roi: ImagejRoi, entry: Entry | None) -> Outline:
    """Positions count from 1, and are 0 where they are not set."""
    is_hyperstack = roi.c_position or roi.z_position or roi.t_position
    position = roi.z_position if is_hyperstack else roi.position
    return Outline(_area(roi), entry, max(position - 1, 0), max(roi.t_position - 1, 0))


def _area(roi: ImagejRoi) -> Any:
    if roi.composite:
        try:
            paths = [_polygon(path) for path in roi.coordinates(multi=True)]
        except NotImplementedError:
            raise unsupported("a composite selection with curves", _REDRAW) from None
        return reduce(shapely.symmetric_difference, paths)
    if roi.roitype in _POLYGONS:
        if roi.options & ROI_OPTIONS.SPLINE_FIT:
            raise unsupported("a spline, of which it stores only the control points", _REDRAW)
        return _polygon(roi.coordinates())
    is_marking = roi.subtype in (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.IMAGE)
    if is_marking or roi.roitype not in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        return shapely.Point(roi.left, roi.top)
    box = (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
    corner, size = np.reshape(
        (roi.xd, roi.yd, roi.widthd, roi.heightd) if roi.subpixelrect else box, (2, 2)
    )
    radii = np.minimum(size, np.inf if roi.roitype == ROI_TYPE.OVAL else roi.rounded_rect_arc_size)
    return _rounded_box(corner + size / 2, size / 2, radii / 2)


def _rounded_box(centre: np.ndarray, reach: np.ndarray, radii: np.ndarray) -> Any:
    """A rectangle whose corners are quarters of an ellipse, which may have no size or fill it."""
    angles = np.linspace(0, np.pi / 2, _QUARTER_EDGES + 1 if radii.any() else 1)
    arc = reach - radii + radii * np.column_stack([np.cos(angles), np.sin(angles)])
    quarters = [arc, arc[::-1] * (-1, 1), -arc, arc[::-1] * (1, -1)]
    return _polygon(centre + np.concatenate(quarters))


def _polygon(points: Any) -> Any:
    """What an odd number of its turns surround, as ImageJ fills it."""
    if len(points) < 3:
        return shapely.MultiPoint(points)
    if (polygon := shapely.polygons(points)).is_valid:
        return polygon
    parts = shapely.get_parts(shapely.make_valid(polygon))
    return shapely.union_all(parts[shapely.get_dimensions(parts) == 2])
