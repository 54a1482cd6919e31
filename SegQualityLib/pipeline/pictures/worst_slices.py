"""The slice that shows a segment's error best, as a picture of false positives and negatives."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ...columns import Row
from ...files.scans import Scan
from ...geometry.mask import Mask, on_one_array
from ...geometry.planar.planes import PARALLEL, Planes
from ...geometry.planar.section import Section
from ...measure.planar.pair import SlicePair
from ...measure.planar.stack import Stack
from ...options import Options
from ...runtime.threads import Workers
from .legend import BACKGROUND, KEY, Error

_REASONS: dict[Error, str] = {
    "both": "where the two differ by the largest area",
    "extra": "with the largest false-positive area",
    "lacking": "with the largest false-negative area",
    "distance": "where the boundaries lie farthest apart",
}
# By the sum of 1 for the reference and 2 for the candidate; 4 is the rim of what both have.
_COLORS = (BACKGROUND, KEY["False negative"], KEY["False positive"], "#c9d1db", "#ffffff")
_OPACITIES = bytes([0, 205, 205, 36, 210])
_BRIGHTEST = 165
"""Of the scan, so that colours and white marks stand out from it."""
_MARGIN = 1.35
_FEWEST_PIXELS = 24
"""Of the reference, across a picture: a tiny structure is shown with its surroundings."""


@dataclass(frozen=True, eq=False)
class SlicePicture:
    """A square picture, turned as radiologists look, or for a 2D image as viewers show it."""

    errors: Image.Image
    """Transparent where neither side is."""
    scan: Image.Image | None
    width_mm: float
    sides: str
    """The patient's directions at the left, right, top and bottom; empty for a 2D image."""
    place: str
    """Where the slice lies, such as "S 12.5 mm"; empty for a 2D image."""
    reason: str = ""
    """Why it was chosen."""

    @property
    def bar_mm(self) -> float:
        """A round length for a scale bar."""
        power = 10.0 ** np.floor(np.log10(self.width_mm / 4))
        return float(max(n * power for n in (1, 2, 5) if n * power <= self.width_mm / 3.99))

    def for_web(self, unit: str) -> dict[str, Any]:
        """Plain values, with the images as data URLs."""
        return {
            "errors": _data_url(self.errors, "png"),
            "scan": self.scan and _data_url(self.scan, "jpeg"),
            "sides": self.sides,
            "bar": [round(100 * self.bar_mm / self.width_mm, 1), f"{self.bar_mm:g} {unit}"],
            "caption": self.place and f"The slice at {self.place}, {self.reason}.",
        }


def worst_slices_of(
    stack: Stack,
    errors: Iterable[Error],
    rows: Sequence[Row],
    scan: Scan | None,
    planar: bool,
    pixels: int,
) -> dict[Error, SlicePicture]:
    """A picture for each kind of error; none if no plane cuts the segment.

    The segment's measured `rows` say where distances are largest.
    """
    planes, indices = stack.planes, np.array(stack.indices, int)
    shared, lacking, extra = _areas(stack).T
    if not (shown := shared + lacking + extra > 0).any():
        return {}
    merits = {"both": lacking + extra, "extra": extra, "lacking": lacking}
    merits = {kind: merit for kind, merit in merits.items() if kind == "both" or merit.any()}
    if (position := _farthest_mm(rows, planes)) is not None:
        merits["distance"] = -np.abs(planes.positions_mm[indices] - position).round(3)
    draw = cache(lambda index: _picture(stack, index, scan, planar, pixels))
    pictures = {}
    for error in errors:
        kind = error if error in merits else "both"
        index = indices[np.lexsort((shared, lacking + extra, merits[kind], shown))[-1]]
        pictures[error] = replace(draw(index), reason=_REASONS[kind])
    return pictures


def _picture(
    stack: Stack, index: int, scan: Scan | None, planar: bool, pixels: int
) -> SlicePicture:
    planes = stack.planes
    sections, position = stack.sections(index), planes.positions_mm[index]

    # The patient's right is on the left, and anterior or superior at the top.
    across, upward, normal = planes.axes
    down = -np.sign(upward[np.abs(upward).argmax()])
    points = np.concatenate([section.outline.points for section in sections])
    low, high = (complex(end(points.real), end(points.imag)) for end in (np.min, np.max))
    width = max((high - low).real, (high - low).imag) * (1.06 if planar else _MARGIN)
    middle, width = (low + high) / 2, max(width, _FEWEST_PIXELS * planes.pixel_mm)
    steps = np.array([-width, down * width]) / pixels

    labels = _filled(sections[0], middle, steps, pixels) + 2 * _filled(
        sections[1], middle, steps, pixels
    )
    inner, inside = labels[1:-1, 1:-1], labels > 0  # The margin keeps the border empty.
    rim = ~(inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:])
    inner += rim & (inner == 3)
    errors = Image.fromarray(labels)
    errors.putpalette(bytes.fromhex("".join(color[1:] for color in _COLORS)))
    errors.info["transparency"] = _OPACITIES

    grey = None
    if scan is not None:
        count = int(np.clip(2 * width / planes.pixel_mm, 64, pixels))
        x, y = steps[:, np.newaxis] * pixels * ((np.arange(count) + 0.5) / count - 0.5)
        grey = _sampled(scan, planes.in_ras((middle + x + 1j * y[:, np.newaxis]).ravel(), position))
    if planar:
        return SlicePicture(errors, grey, width, "", "")
    sides = "".join(map(_direction, (across, -across, -down * upward, down * upward)))
    place = f"{_direction(normal)} {position:.4g} mm"
    return SlicePicture(errors, grey, width, sides, place)


def _areas(stack: Stack) -> np.ndarray:
    """For each plane: what both have, the reference alone and the candidate alone, in any unit."""
    masks = [shape for shape in stack.pair.shapes if isinstance(shape, Mask)]
    whole = len(masks) == 2 and not (stack.pair.limit or stack.least_mm2)
    if whole and (joint := on_one_array(masks)):
        (reference, candidate), affine = joint
        rates = stack.planes.normal @ affine[:3]
        axis = int(np.abs(rates[:3]).argmax())
        if (np.abs(rates[:3]) > PARALLEL * abs(rates[axis])).sum() == 1:
            # The planes are slices of both masks, so counting spares cutting every one.
            others = tuple(n for n in range(3) if n != axis)
            both, *each = (v.sum(others) for v in (reference & candidate, reference, candidate))
            counts = np.pad(np.column_stack([both, each[0] - both, each[1] - both]), [[1], [0]])
            slices = np.rint((stack.planes.positions_mm[stack.indices] - rates[3]) / rates[axis])
            return counts.take(slices.astype(int) + 1, axis=0, mode="clip")
    options = Options()
    pairs = (
        SlicePair("", stack.sections(n), stack.planes, options, Workers()) for n in stack.indices
    )
    return np.reshape([np.multiply(*pair.area_parts) for pair in pairs], (-1, 3))


def _farthest_mm(rows: Sequence[Row], planes: Planes) -> float | None:
    """Where along the normal the Hausdorff distance is reached."""
    if not (known := [row for row in rows if np.isfinite(row.get("hd_mm", np.nan))]):
        return None
    row = max(known, key=lambda row: row["hd_mm"])
    point = [row.get(f"worst_{axis}_mm", np.nan) for axis in "ras"]
    position = row.get("position_mm", planes.normal @ point)
    return position if np.isfinite(position) else None


def _filled(section: Section, middle: complex, steps: np.ndarray, pixels: int) -> np.ndarray:
    image, rings = Image.new("L", (pixels, pixels)), section.outline
    pen, outlines = ImageDraw.Draw(image), []
    for number in range(len(rings)):
        ring = rings[number] - middle
        outlines.append(((ring.conj() * np.roll(ring, -1)).imag.sum(), ring))
    for area, ring in sorted(outlines, key=lambda item: -abs(item[0])):  # Holes follow their ring.
        corners = np.column_stack([ring.real, ring.imag]) / steps + pixels / 2
        pen.polygon(corners.ravel().tolist(), fill=int(area > 0))
    return np.asarray(image)


def _sampled(scan: Scan, points_ras: np.ndarray) -> Image.Image | None:
    """The scan at a square of points, in a window that suits them; None if it lies elsewhere."""
    from scipy.ndimage import map_coordinates

    array, affine = scan
    indices = np.linalg.inv(affine[:3, :3]) @ (points_ras - affine[:3, 3]).T
    inside = ((indices >= -0.5) & (np.array(array.shape) - 0.5 >= indices.T).T).all(axis=0)
    values = map_coordinates(array, indices, np.float32, order=1, mode="nearest")
    if not (inside := inside & np.isfinite(values)).any():
        return None
    low, high = np.percentile(values[inside], [2, 98])
    grey = np.where(inside, np.clip((values - low) / (high - low or 1), 0, 1) * _BRIGHTEST, 0)
    return Image.fromarray(grey.astype(np.uint8).reshape(round(len(grey) ** 0.5), -1))


def _direction(vector: np.ndarray) -> str:
    axis = np.abs(vector).argmax()
    return ("RAS" if vector[axis] > 0 else "LPI")[axis]


def _data_url(image: Image.Image, kind: str) -> str:
    image.save(buffer := io.BytesIO(), kind)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
