"""Topology: Betti numbers, clDice after Shit et al. (2021), and the centreline's recall."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..columns import Column, Row, count_column
from ..geometry.mask import Mask
from ..geometry.shape import Shape
from ..geometry.warped import WarpedMask
from ..measure.topology import breaks
from ..measure.topology.betti import Betti, betti_of_surface
from ..measure.voxelised import Voxelised, inside_limit, lattice_column, lattices_of, voxelised
from ..options import Options
from ..runtime.threads import Workers
from . import DetailTable, Family, Manner, Mode

if TYPE_CHECKING:
    from ..measure.pair import SegmentPair
    from ..measure.planar.pair import SlicePair
    from ..measure.topology.skeletons import Skeleton

_SIDES = "reference", "candidate"
_LATTICE = lattice_column("topology")


def _betti_columns(order: int, things: str) -> tuple[Column, ...]:
    name, title = f"betti{order}", f"Betti {order}"
    counts = (
        count_column(
            f"{name}_{side}", f"How many {things} the {side} has.", title=f"{title}, {side}"
        )
        for side in _SIDES
    )
    meaning = f"By how many the two numbers of {things} differ."
    error = count_column(
        f"{name}_error",
        meaning,
        title=f"{title} error",
        better="lower",
        main=order < 2,
        symmetric=True,
    )
    return *counts, error


_share = partial(Column, better="higher", main=True, aggregate="pooled")
_PIECES = *_betti_columns(0, "components"), *_betti_columns(1, "loops")
_LINES = (  # They come first, so that clDice ranks where Q is not measured.
    _share(
        "cl_dice",
        "clDice",
        "The harmonic mean of the shares of each skeleton in the other side.",
        symmetric=True,
    ),
    _share(
        "centreline_recall",
        "Centreline recall",
        "The share of the length of the reference centreline that lies in the candidate.",
    ),
)


def measure(pair: SegmentPair, options: Options) -> Row:
    voxels = voxelised(pair)
    if voxels is None:
        if any(pair.shapes):
            pair.note("no_topology", "a side encloses no volume, so it has no topology")
        return {}
    row, numbers = _on_lattice(voxels, pair.workers)
    for side, shape in enumerate(pair.shapes):
        if shape and not voxels.masks[side]:
            pair.note("between_voxels", f"the {_SIDES[side]} holds no voxel centre of the lattice")
        if shape and not voxels.shared:
            numbers[side] = _own_betti(shape, pair, _SIDES[side]) or numbers[side]
    if row.get("erased"):
        clause = "the usual thinning leaves nothing of a side, so clDice takes its centreline"
        pair.note("empty_skeleton", clause)
    return row | _betti_values(numbers)


def _own_betti(shape: Shape, pair: SegmentPair, side: str) -> Betti | None:
    """Without resampling; None where only the common lattice can give them."""
    from ..measure.topology.skeletons import Bits

    if isinstance(shape, WarpedMask) and pair.limit is None:
        shape = shape.mask
    if isinstance(shape, Mask):
        mask = inside_limit(shape, pair.limit)
        return Bits(mask).betti if mask else None
    numbers = betti_of_surface(shape) if pair.limit is None else None
    if numbers is None:
        why = "is cut by the limit" if pair.limit else "touches or crosses itself"
        pair.note("betti_on_lattice", f"the {side} {why}, so its Betti numbers are its voxels'")
    return numbers


def _on_lattice(voxels: Voxelised, workers: Workers) -> tuple[Row, list[Betti]]:
    """The values that need skeletons, with the sums from which slices pool them."""
    from ..measure.topology.skeletons import Bits  # Other families need none of its kernels.

    workers = voxels.sharing(workers)
    sides = workers.map(lambda mask: Bits(mask, voxels.across) if mask else None, voxels.masks)
    numbers = [side.betti if side else (0, 0, 0) for side in sides]
    row: Row = {_LATTICE.name: voxels.lattice}
    if voxels.across is None and not all(sides):  # Nothing is pooled, so no size is needed.
        return row | {"cl_dice": 0.0, "centreline_recall": 0.0 if sides[0] else None}, numbers

    def thinned(side: int, careful: bool) -> Skeleton | None:
        return own.thinned(sides[1 - side], careful) if (own := sides[side]) else None

    tasks = [(0, False), (1, False), (0, True)][: 3 if voxels.across is None else 2]
    lines = workers.map(lambda task: thinned(*task), tasks)
    weight = voxels.voxel_size**0.5  # Slices with larger pixels have fewer along a line.
    centreline = lines[2 if voxels.across is None else 0]
    for side, skeleton in enumerate(lines[:2]):
        if skeleton and not len(skeleton.held):
            skeleton, row["erased"] = thinned(1, True) if side else centreline, True
        if skeleton:
            row[f"held{side}"] = np.count_nonzero(skeleton.held) * weight
            row[f"all{side}"] = len(skeleton.held) * weight
    if centreline:
        lengths, held = centreline.lengths_mm, centreline.held
        row |= {"held_mm": lengths[held].sum(), "all_mm": lengths.sum()}
        row |= {"held_dots": np.count_nonzero(held), "all_dots": len(held)}
    return row | _shares([row]), numbers


def _shares(rows: Sequence[Row]) -> Row:
    def share(name: str) -> float | None:
        held, whole = (sum(row.get(f"{part}{name}", 0) for row in rows) for part in ("held", "all"))
        return held / whole if whole else None

    sensitivity, precision, by_length = share("0") or 0.0, share("1") or 0.0, share("_mm")
    return {
        "cl_dice": 2 * sensitivity * precision / (sensitivity + precision or 1),
        "centreline_recall": share("_dots") if by_length is None else by_length,
    }


def _betti_values(numbers: Sequence[Betti]) -> Row:
    row: Row = {}
    for order, (first, second) in enumerate(zip(*numbers, strict=True)):
        row |= {f"betti{order}_reference": first, f"betti{order}_candidate": second}
        row[f"betti{order}_error"] = abs(second - first)
    return row


def _in_plane(pair: SlicePair, options: Options) -> Row:
    row, numbers = _on_lattice(pair.pixels, pair.workers)
    return row | _betti_values(numbers)


def _sentence(options: Options, manner: Manner) -> str:
    planar = manner != "3d"
    near, far, method = (8, 4, "Zhang and Suen 1984") if planar else (26, 6, "Lee et al. 1994")
    return (
        f"Betti numbers took the foreground as {near}-connected and the background as "
        f"{far}-connected, and clDice (Shit et al. 2021) took skeletons by thinning ({method}) "
        "in RAS order."
    )


_BREAKS = DetailTable(
    lambda options: breaks.COLUMNS,
    lambda pair, options, segments: breaks.break_rows(pair),
    order=breaks.worst_first,
)
FAMILY = Family(
    _sentence,
    Mode(
        lambda options: (*_LINES, *_PIECES, *_betti_columns(2, "cavities"), _LATTICE),
        measure,
        {"breaks": _BREAKS},
    ),
    Mode(
        lambda options: (*_LINES, *_PIECES, _LATTICE),
        _in_plane,
        pool=lambda rows, options: _shares(rows) | lattices_of(rows, _LATTICE),
    ),
)
