"""Distances between two boundaries: surfaces weighted by area, or contours by length."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ..columns import Column, Row, distance_column
from ..measure.distances.conventions import CONVENTIONS
from ..measure.distances.directed import Directed
from ..measure.distances.samples import Samples, first_of_largest
from ..measure.pair import SegmentPair
from ..options import Options
from . import Family, Manner, Mode

if TYPE_CHECKING:
    from ..measure.planar.pair import SlicePair

_two_way = partial(distance_column, symmetric=True)
_HAUSDORFF = _two_way(
    "hd_mm", "HD", "The largest distance between the boundaries.", main=True, aggregate="max"
)
_ASSD = _two_way(
    "assd_mm", "ASSD", "The mean distance over both boundaries.", main=True, aggregate="pooled"
)
_MASD = _two_way("masd_mm", "MASD", "The mean of the two directed mean distances.")
_DIRECTED = tuple(
    distance_column(f"{name}_{side}_mm", f"{title} from {side}", f"{what} from the {side}.")
    for name, title, what in (
        ("hd", "HD", "The largest distance"),
        ("mean", "Mean", "The mean distance"),
    )
    for side in ("reference", "candidate")
)
ADDED_PATH = Column(
    "added_path_mm",
    "Added path",
    "The length of reference contour that is farther than path_tolerance from the candidate's.",
    "mm",
    "lower",
    aggregate="sum",
    charges="missed",
)
_WHERE = (
    Column(
        "signed_mean_mm",
        "Signed mean",
        "As ASSD, but positive where the candidate lies outside the reference, else negative.",
        "mm",
    ),
    *(
        Column(
            f"worst_{a}_mm", f"Worst {a.upper()}", f"Where HD is reached, along {a.upper()}.", "mm"
        )
        for a in "ras"
    ),
)
_METHOD = (Column("convention", "Convention", "Whose definition the distances follow.", kind=str),)
_BY_SEGMENT = (
    Column(
        "surface_dice",
        "Surface Dice",
        "The share of both boundaries within the segment's own tolerance of the other.",
        better="higher",
        main=True,
        optional=True,
        symmetric=True,
    ),
    Column("tolerance_mm", "Tolerance", "The segment's tolerance for surface Dice.", "mm"),
)


@cache
def _percentile_column(percent: float) -> Column:
    meaning = f"The larger of the two distances within which {percent:g}% of a boundary lies."
    name, title = f"hd{percent:g}_mm", f"HD{percent:g}"
    return _two_way(name, title, meaning, main=True, aggregate="pooled")


@cache
def _dice_column(tolerance_mm: float, main: bool = False) -> Column:
    name, title = f"surface_dice_{tolerance_mm:g}mm", f"Surface Dice {tolerance_mm:g} mm"
    meaning = f"The share of both boundaries within {tolerance_mm:g} mm of the other."
    return Column(name, title, meaning, better="higher", main=main, symmetric=True)


def _dice_columns(options: Options) -> tuple[Column, ...]:
    own, common = _BY_SEGMENT if options.has_own_tolerances else (), options.common_tolerances
    return *own, *(_dice_column(t, t == common[0] and not own) for t in common)


def _tolerances_mm(segment: str, options: Options) -> dict[str, float]:
    tolerances = {_dice_column(t).name: t for t in options.common_tolerances}
    own = options.structure(segment).tolerance_mm if options.declared else None
    return tolerances if own is None else tolerances | {"surface_dice": own}


def columns(options: Options) -> tuple[Column, ...]:
    dice = _dice_columns(options)
    percentiles = map(_percentile_column, options.percentiles)
    return (_HAUSDORFF, *percentiles, _ASSD, _MASD, *dice, *_DIRECTED, *_WHERE, *_METHOD)


def measure(pair: SegmentPair, options: Options) -> Row:
    tolerances = _tolerances_mm(pair.name, options)
    row: Row = {"convention": options.convention, "tolerance_mm": tolerances.get("surface_dice")}
    if pair.distances:
        row["farthest"] = pair.farthest  # No column; it spares the error regions a second search.
        return row | _reduced(*pair.distances, tolerances=tolerances, options=options)
    if not pair.has_surface:
        return row
    lengths = [column.name for column in columns(options) if column.better == "lower"]
    return row | dict.fromkeys(lengths, math.inf) | dict.fromkeys(tolerances, 0.0)


def _reduced(*ways: Directed, tolerances: dict[str, float], options: Options) -> Row:
    forth, back = ways
    sides = ours, theirs = forth.samples, back.samples
    area, means = ours.total + theirs.total, (ours.mean(), theirs.mean())
    largest = forth.largest_mm, back.largest_mm
    r, a, s = ways[first_of_largest(largest)].worst_ras
    row = _pooled(sides, options) | {
        "hd_mm": max(largest),
        "masd_mm": sum(means) / 2,
        "hd_reference_mm": forth.largest_mm,
        "hd_candidate_mm": back.largest_mm,
        "mean_reference_mm": means[0],
        "mean_candidate_mm": means[1],
        "signed_mean_mm": (back.outward_moment - forth.outward_moment) / area,
        "worst_r_mm": r,
        "worst_a_mm": a,
        "worst_s_mm": s,
    }
    for name, tolerance in tolerances.items():
        within = tolerance + forth.margin_mm
        row[name] = (ours.weight_within(within) + theirs.weight_within(within)) / area
    return row


def _pooled(sides: Sequence[Samples], options: Options) -> Row:
    percentile = CONVENTIONS[options.convention].percentile
    row = {_percentile_column(p).name: percentile(sides, p) for p in options.percentiles}
    ours, theirs = sides
    return row | {"assd_mm": (ours.moment + theirs.moment) / (ours.total + theirs.total)}


def _planar_columns(options: Options) -> tuple[Column, ...]:
    others = *map(_percentile_column, options.percentiles), _ASSD
    dice = (replace(c, main=False, aggregate="pooled") for c in _dice_columns(options))
    return (_HAUSDORFF, *(replace(column, main=False) for column in others), ADDED_PATH, *dice)


def _in_plane(pair: SlicePair, options: Options) -> Row:
    (sides, hausdorff_mm), tolerances = pair.distances, _tolerances_mm(pair.name, options)
    row: Row = {"hd_mm": hausdorff_mm, "added_path_mm": pair.added_path_mm, "samples": sides}
    row["tolerance_mm"] = tolerances.get("surface_dice")
    row["contour_mm"] = sum(side.total for side in sides) or pair.contour_mm
    row["within_mm"] = {
        name: sum(side.weight_within(tolerance + pair.zero_mm) for side in sides)
        for name, tolerance in tolerances.items()
    }
    row |= _dice_of_slices([row])
    if not sides:
        return {c.name: hausdorff_mm for c in _planar_columns(options) if c.better == "lower"} | row
    return row | _pooled(sides, options)


def _dice_of_slices(rows: Sequence[Row]) -> Row:
    """A slice that only one side has adds its contour, and none of it is within a tolerance."""
    length = sum(row["contour_mm"] for row in rows)
    names = rows[0]["within_mm"] if length else ()
    return {name: sum(row["within_mm"][name] for row in rows) / length for name in names}


def _over_slices(rows: Sequence[Row], options: Options) -> Row:
    sides = [
        Samples(np.hstack([s.distances_mm for s in side]), np.hstack([s.weights for s in side]))
        for side in zip(*(row["samples"] for row in rows if row["samples"]), strict=True)
    ]
    return _dice_of_slices(rows) | (_pooled(sides, options) if sides else {})


def _sentence(options: Options, manner: Manner) -> str:
    if options.convention != "surface":
        tool = {
            "medpy": "MedPy",
            "monai": "MONAI",
            "deepmind": "DeepMind's surface-distance",
            "slicerrt": "SlicerRT's Segment Comparison",
        }
        name = tool[options.convention]
        return f"Distances followed the boundary samples and reductions of {name}."
    boundary, weight = ("surfaces", "area") if manner == "3d" else ("contours", "length")
    if options.surface == "voxels":
        element = "pixel" if manner == "image" else "voxel"
        boundary += f" (for label maps, unsmoothed and midway between {element} centres)"
    where = ", over the slices that both segmentations had" if manner == "slices" else ""
    return f"Distances were measured between the {boundary} and weighted by {weight}{where}."


FAMILY = Family(
    _sentence,
    Mode(columns, measure, together=SegmentPair.distances_together),
    Mode(_planar_columns, _in_plane, pool=_over_slices),
)
