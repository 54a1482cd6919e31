"""Boundary IoU, after Cheng et al. (2021), with the bands' width in millimetres."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..columns import Column, Row
from ..measure.error_regions import distances_to_side
from ..measure.voxelised import Voxelised, lattice_column, lattices_of, voxelised
from ..options import Options
from ..results.notes import Note
from . import Family, Manner, Mode

if TYPE_CHECKING:
    from ..measure.bands import Distances
    from ..measure.pair import SegmentPair
    from ..measure.planar.pair import SlicePair

_LATTICE = lattice_column("boundary")
_iou = partial(Column, better="higher", aggregate="pooled", optional=True, symmetric=True)
_MEANING = "The Q of the parts of each side that lie less than {} inside its boundary."
_OWN = _iou("boundary_iou", "Boundary IoU", _MEANING.format("the segment's tolerance"), main=True)


def _column(width_mm: float, main: bool = False) -> Column:
    name, title = f"boundary_iou_{width_mm:g}mm", f"Boundary IoU {width_mm:g} mm"
    return _iou(name, title, _MEANING.format(f"{width_mm:g} mm"), main=main)


def columns(options: Options) -> tuple[Column, ...]:
    own, common = (_OWN,) if options.has_own_tolerances else (), options.common_tolerances
    return *own, *(_column(t, t == common[0] and not own) for t in common), _LATTICE


def measure(pair: SegmentPair, options: Options) -> Row:
    voxels = voxelised(pair)
    if voxels is None:
        if any(pair.shapes):
            pair.note("no_band", "a side encloses no volume, so it has no Boundary IoU")
        return {}
    if not all(pair.shapes):
        return dict.fromkeys(_widths_mm(pair, options), 0.0) | {_LATTICE.name: voxels.lattice}
    return _measured(pair, voxels, [distances_to_side(pair, side) for side in (0, 1)], options)


def _in_plane(pair: SlicePair, options: Options) -> Row:
    surfaces = [partial(pair.distances_to_side, side) for side in (0, 1)]
    return _measured(pair, pair.pixels, surfaces, options)


def _widths_mm(pair: SegmentPair | SlicePair, options: Options) -> dict[str, float]:
    own = options.structure(pair.name).tolerance_mm
    widths = {_column(width).name: width for width in options.common_tolerances}
    return widths if own is None else widths | {_OWN.name: own}


def _measured(
    pair: SegmentPair | SlicePair,
    voxels: Voxelised,
    surfaces: Sequence[Distances],
    options: Options,
) -> Row:
    from ..measure.bands import band_counts  # Other families need none of its kernels.

    widths, bands = _widths_mm(pair, options), {}
    if rising := sorted(set(widths.values())):
        counts = band_counts(voxels, surfaces, rising, pair.workers) * voxels.voxel_size
        bands = {name: counts[rising.index(width)] for name, width in widths.items()}
    for name in (name for name, (_, union) in bands.items() if not union):
        text = (
            f"Where no voxel centre lies less than {widths[name]:g} mm inside a boundary, {name} "
            "is undefined. Give a tolerance above half the longest edge of a voxel."
        )
        pair.notes.append(Note("no_band", text))  # Told once, since the voxels are the cause.
    return _ratios([{"bands": bands}]) | {"bands": bands, _LATTICE.name: voxels.lattice}


def _ratios(rows: Sequence[Row]) -> Row:
    sums = {name: np.sum([row["bands"][name] for row in rows], axis=0) for name in rows[0]["bands"]}
    return {name: shared / union if union else None for name, (shared, union) in sums.items()}


def _sentence(options: Options, manner: Manner) -> str:
    unit, boundary = ("voxels", "surface") if manner == "3d" else ("pixels", "contour")
    return (
        f"Boundary IoU (Cheng et al. 2021) counted the {unit} of each segmentation whose centres "
        f"lay nearer its {boundary} than the tolerance."
    )


FAMILY = Family(
    _sentence,
    Mode(columns, measure),
    Mode(
        columns, _in_plane, pool=lambda rows, options: _ratios(rows) | lattices_of(rows, _LATTICE)
    ),
)
