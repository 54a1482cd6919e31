"""A row of a detail table in words, such as "too much, superior, 1.1 cm³, 10 mm deep, 3 slices"."""

from __future__ import annotations

import math

import numpy as np

from ...geometry.mask import Mask
from ...geometry.segmentation import Pair
from ...geometry.shape import Shape
from ...results.table import Table
from ...wording import counted
from .presenting import MINOR
from .reporting import WORDS, cell_text, shown_unit

_SIDES = (("left", "right"), ("posterior", "anterior"), ("inferior", "superior"))
_PICTURE_SIDES = (("right", "left"), ("bottom", "top"))
_UNTOLD = ("segment", "lesion", *MINOR)
_BREAKS = {
    ("break", True): "broken apart",
    ("break", False): "a loop is cut open",
    ("join", True): "separate pieces are joined",
    ("join", False): "a false loop is closed",
}
_CENTRAL = 0.3
"""The share of the way from a segment's middle to its edge within which a place has no side."""


def describe(table: Table, index: int, pair: Pair, planar: bool, in_pixels: bool) -> str:
    """An error region by its place and size; any other row by its main columns."""
    row, own = table[index], table.pair_of(index).shapes if table.pair_of else ()
    region = next(filter(None, own), None)

    def amount(name: str) -> str:
        column = next(column for column in table.columns if column.name == name)
        small = column.volume and abs(row[name]) < 100
        unit, factor = (column.unit, 1) if small else shown_unit(column, in_pixels)
        value = row[name] * factor
        return f"{value:.0f} {unit}" if abs(value) >= 10 else f"{value:.2g} {unit}".strip()

    if "separates" in row:
        what = _BREAKS[row["kind"], bool(row["separates"])]
        return f"{what}, over {amount('length_mm')} of the yellow centreline"
    if "depth_mm" not in row or region is None:
        told = [c for c in table.columns if c.main and c.kind is not bool and c.name not in _UNTOLD]
        texts = [cell_text(c, row[c.name]) for c in told if c.kind is str]
        numbers = [
            c for c in told if c.kind is not str and row[c.name] and math.isfinite(row[c.name])
        ]
        return ", ".join(
            [
                *filter(None, texts),
                *(f"{_in_a_sentence(c.title)} {amount(c.name)}" for c in numbers[:4]),
            ]
        )
    words = [WORDS[row["kind"]], _side(region, pair, planar) if all(pair.shapes) else "all of it"]
    words.append(amount("area_mm2" if planar else "volume_mm3"))
    if math.isfinite(row["depth_mm"]):
        words.append(f"{amount('depth_mm')} deep")
    if not planar and (mask := next((s for s in pair.shapes[::-1] if isinstance(s, Mask)), None)):
        words.append(counted(_slices(region, mask), "slice"))
    if row["other_segment"]:
        side = "reference" if row["kind"] == "false_positive" else "candidate"
        words.append(f"the {side} has {row['other_segment']} there")
    return ", ".join(words)


def _in_a_sentence(title: str) -> str:
    """Names, such as Dice, keep their capital."""
    return title.lower() if title.startswith(("Reference ", "Candidate ")) else title


def _side(region: Shape, pair: Pair, planar: bool) -> str:
    whole = next(filter(None, pair.shapes)).bounds()
    away = (region.bounds().mean(axis=0) - whole.mean(axis=0)) / np.ptp(whole, axis=0) * 2
    sides = _PICTURE_SIDES if planar else _SIDES
    axis = int(np.abs(away[: len(sides)]).argmax())
    return sides[axis][int(away[axis] > 0)] if abs(away[axis]) > _CENTRAL else "central"


def _slices(region: Shape, mask: Mask) -> int:
    """On how many of the slices in which the mask was stored the region lies."""
    axis = int(np.abs(mask.stored_axes[:, 2]).argmax())
    assert isinstance(region, Mask)
    heights = (mask.grid.inverse @ region.affine)[axis] @ np.vstack(
        [np.nonzero(region.voxels()), np.ones(region.count)]
    )
    return len(np.unique(np.rint(heights)))
