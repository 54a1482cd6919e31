"""Where the candidate is broken, or joins what the reference keeps apart.

A gap is a stretch of one side's centreline that the other side lacks. It counts if the other side
holds the centreline at two of its ends, and does not connect those nearby. So a branch that stops
short is none, and nor is a centreline that only strays from a thinner copy.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...columns import SEGMENT, Column, Row
from ...geometry.grid import shifted
from ...geometry.mask import Mask
from ...geometry.runs import Runs, members
from ...geometry.segmentation import Pair, Segment
from ...geometry.shape import transformed
from ...kernels.mesh.checks import connected
from ..voxelised import first_voxel, voxelised

if TYPE_CHECKING:
    from ..pair import SegmentPair
    from .skeletons import Skeleton

COLUMNS = (
    SEGMENT,
    Column(
        "kind",
        "Kind",
        "break, where the candidate lacks a link of the reference; or join, where it adds one.",
        kind=str,
        main=True,
    ),
    Column("number", "Number", "Its number in the segment, worst first.", kind=int, main=True),
    Column(
        "separates",
        "Separates",
        "Whether its ends lie in different components of the side that lacks it; if not, it "
        "opens or closes a loop.",
        kind=bool,
        main=True,
    ),
    Column("length_mm", "Length", "The length of centreline that is lacking.", "mm", main=True),
    *(Column(f"{a}_mm", a.upper(), f"Its middle along {a.upper()}.", "mm") for a in "ras"),
)
_KINDS = "break", "join"
_NEARBY_RADII = 2.0
"""How far round a gap the other side may connect its ends, in the mean radius of the lines."""


def centreline(pair: SegmentPair, side: int = 0) -> list[np.ndarray]:
    """The centreline of the reference, or with 1 the candidate, as (n, 3) polylines in RAS."""
    from .skeletons import Bits  # The default comparison needs none of its kernels.

    voxels = voxelised(pair)
    if not voxels or not (mask := voxels.masks[side]):
        return []
    return Bits(mask, voxels.across).thinned().polylines_ras()


def break_rows(pair: SegmentPair) -> list[tuple[Row, Callable[[], Pair]]]:
    """Each row, and what makes its shape: the voxels that one side has alone there."""
    from .skeletons import Bits

    voxels = voxelised(pair) if all(pair.shapes) else None
    masks = [mask for mask in voxels.masks if mask] if voxels else []
    if not voxels or len(masks) < 2:
        return []
    bits = pair.workers.map(lambda mask: Bits(mask, voxels.across), masks)

    def of_side(side: int) -> list[tuple[Row, Callable[[], Pair]]]:
        lines = bits[side].thinned(bits[1 - side])
        return [
            (
                row | {"segment": pair.name, "kind": _KINDS[side]},
                partial(_as_pair, pair.name, side, shape),
            )
            for row, shape in _gaps(lines, masks[1 - side], voxels.across)
        ]

    found = [item for items in pair.workers.map(of_side, (0, 1)) for item in items]
    found.sort(key=lambda item: worst_first(item[0]))
    return [(row | {"number": number}, shape) for number, (row, shape) in enumerate(found, 1)]


def worst_first(row: Row) -> tuple[bool, float]:
    return not row["separates"], -row["length_mm"]


def _as_pair(name: str, side: int, shape: Callable[[], Mask]) -> Pair:
    return Pair(None, Segment(name, shape())) if side else Pair(Segment(name, shape()), None)


def _gaps(
    lines: Skeleton, other: Mask, across: int | None
) -> Iterator[tuple[Row, Callable[[], Mask]]]:
    held = lines.held
    ends_held = held[lines.links]
    exits = lines.links[:, ends_held[0] != ends_held[1]]
    if exits.shape[1] < 2:
        return
    lacking, holding = np.where(held[exits[0]], exits[::-1], exits)
    inner = lines.links[:, ~ends_held.any(axis=0)][[0, 1, 1]]
    gaps, count = connected(np.ascontiguousarray(inner.T, np.int32), len(held))
    gaps = gaps.astype(np.int64)
    order, starts = (
        np.argsort(gaps, kind="stable"),
        np.append(0, np.bincount(gaps, minlength=count).cumsum()),
    )
    offset, reach = first_voxel(lines.mask, other), _reach_voxels(lines, across)
    components = _pieces_at(_runs_of(other), lines.ijk[holding] + offset + 1)
    numbers, owners = np.unique(gaps[lacking], return_inverse=True)
    for gap, own in zip(numbers.tolist(), members(owners, len(numbers)), strict=True):
        if len(own) < 2:
            continue
        chosen, separates = order[starts[gap] : starts[gap + 1]], bool(np.ptp(components[own]))
        low = lines.ijk[chosen].min(axis=0) - reach
        size = lines.ijk[chosen].max(axis=0) + reach + 1 - low
        if not separates:
            nearby = _runs_of(_crop(other, low + offset, size))
            if not np.ptp(_pieces_at(nearby, lines.ijk[holding[own]] - low + 1)):
                continue
        points = transformed(lines.ijk[chosen], lines.mask.affine)
        middle = np.square(points - points.mean(axis=0)).sum(axis=1).argmin()
        row = {"separates": separates, "length_mm": lines.lengths_mm[chosen].sum()}
        row |= {f"{axis}_mm": at for axis, at in zip("ras", points[middle], strict=True)}
        yield row, partial(_lone_voxels, lines.mask, other, low, size, lines.ijk[chosen[middle]])


def _reach_voxels(lines: Skeleton, across: int | None) -> np.ndarray:
    spacing, section_mm2 = (
        lines.mask.grid.spacing_mm,
        lines.mask.volume_mm3 / lines.lengths_mm.sum(),
    )
    radius = (
        math.sqrt(section_mm2 / math.pi) if across is None else section_mm2 / spacing[across] / 2
    )
    return (
        np.ceil(_NEARBY_RADII * radius / spacing)
        .astype(int)
        .clip(2, np.add(lines.mask.labels.shape, 1))
    )


def _crop(mask: Mask, low: np.ndarray, size: np.ndarray) -> Mask:
    voxels = mask.in_box(low, size.tolist())
    return Mask(voxels.view(np.uint8), 1, shifted(mask.affine, low), int(np.count_nonzero(voxels)))


def _runs_of(mask: Mask) -> Runs:
    grid = mask.padded_grid
    return Runs.of_labels(mask.in_box(np.full(3, -1), grid.shape), grid.affine)[0]


def _pieces_at(runs: Runs, ijk: np.ndarray) -> np.ndarray:
    """The piece of each of these voxels, which the runs must hold."""
    return runs.pieces()[0][_runs_at(runs, ijk)]


def _runs_at(runs: Runs, ijk: np.ndarray) -> np.ndarray:
    numbers = np.ravel_multi_index(tuple(ijk.T), runs.shape, order="F")
    return runs.stops.searchsorted(numbers, "right")


def _lone_voxels(
    own: Mask, other: Mask, low: np.ndarray, size: np.ndarray, ijk: np.ndarray
) -> Mask:
    """The piece round that voxel of what `own` has alone in the box."""
    box = _crop(own, low, size)
    box.labels[other.in_box(low + first_voxel(own, other), size.tolist())] = 0
    runs = _runs_of(box)
    pieces = runs.pieces()[0]
    return runs.taken(pieces == pieces[_runs_at(runs, ijk[None] - low + 1)]).mask()
