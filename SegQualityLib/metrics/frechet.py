"""Berezsky's Fréchet and Gromov-Hausdorff distances between regions, and their sum D."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ..columns import Column, Row, distance_column
from ..options import Options
from . import DetailTable, Family, Manner, Mode

if TYPE_CHECKING:
    from ..measure.planar.pair import SlicePair

_largest = partial(distance_column, aggregate="max")


def _percent(name: str, title: str, main: bool = False) -> Column:
    meaning = f"{title} over the reference's diameter."
    name, title = f"{name}_percent", f"Relative {title}"
    return Column(name, title, meaning, "%", "lower", main=main, worst=100.0)


_FRECHET = _largest(
    "frechet_mm", "Fréchet", "The Fréchet distance to the nearest closed outer ring.", main=True
)
_REGION_HD = _largest(
    "region_hd_mm", "Region HD", "The Hausdorff distance to the nearest filled region."
)
_GROMOV_HAUSDORFF = _largest(
    "gromov_hausdorff_mm",
    "Gromov-Hausdorff",
    "What is left of Region HD when the two regions are aligned.",
    main=True,
)
_D = _largest("d_mm", "D", "alpha x Fréchet + (1 - alpha) x Gromov-Hausdorff.", main=True)
_COLUMNS = (
    _FRECHET,
    _largest(
        "frechet_keypoints_mm",
        "Key point sum",
        "The sum of distances between the key points of the rings that give Fréchet.",
    ),
    _REGION_HD,
    _GROMOV_HAUSDORFF,
    _D,
    distance_column(
        "d_mean_mm",
        "Mean D",
        "The mean of the single regions' D, weighted by area.",
        main=True,
        aggregate="pooled",
    ),
    _percent("frechet", "Fréchet"),
    _percent("gromov_hausdorff", "Gromov-Hausdorff"),
    _percent("d", "D", True),
    Column("diameter_mm", "Diameter", "The reference's longest chord.", "mm", aggregate="max"),
)
_REGION_COLUMNS = (
    Column("side", "Side", "reference or candidate.", kind=str, main=True),
    Column("region", "Region", "The region's number on its side, from 1.", kind=int, main=True),
    Column("label", "Label", "With instances, the region's label value or name.", kind=str),
    Column("area_mm2", "Area", "The region's area.", "mm²", main=True),
    Column("holes", "Holes", "How many holes the region has.", kind=int),
    *(
        Column(f"centre_{a}_mm", f"Centre {a.upper()}", "The middle of the region's box.", "mm")
        for a in "ras"
    ),
    Column("counterpart", "Counterpart", "The nearest region by Region HD.", kind=int, main=True),
    Column("frechet_counterpart", "Fréchet counterpart", "The nearest by Fréchet.", kind=int),
    _FRECHET,
    _REGION_HD,
    _GROMOV_HAUSDORFF,
    _D,
)


def weighted_sum(frechet: Any, gromov_hausdorff: Any, alpha: float) -> Any:
    """The distance D between two images."""
    return alpha * frechet + (1 - alpha) * gromov_hausdorff


def _regions(pair: SlicePair, options: Options) -> dict[str, Any]:
    values = pair.regions.values
    if pair.status != "ok":  # An alpha of 0 or 1 times infinity would be undefined.
        return values | {"d_mm": values["frechet_mm"]}
    terms = values["frechet_term"], values["gromov_hausdorff_mm"]
    return values | {"d_mm": weighted_sum(*terms, options.alpha)}


def _measure(pair: SlicePair, options: Options) -> Row:
    values, (_, diameter, keypoints) = _regions(pair, options), pair.regions
    if pair.status != "ok":
        return {column.name: math.inf for column in _COLUMNS} | {"diameter_mm": diameter}
    row = {c.name: values[c.name].max() for c in (_FRECHET, _REGION_HD, _GROMOV_HAUSDORFF)}
    term = keypoints if options.frechet == "keypoints" else row["frechet_mm"]
    row["d_mm"] = weighted_sum(term, row["gromov_hausdorff_mm"], options.alpha)
    for name in ("frechet", "gromov_hausdorff", "d"):
        row[f"{name}_percent"] = 100 * row[f"{name}_mm"] / diameter
    hausdorff_mm = pair.distances.hausdorff_mm
    if 0 < hausdorff_mm - row["frechet_mm"] < 1e-6 * hausdorff_mm:
        row["frechet_mm"] = hausdorff_mm  # One distance, found twice: rounding must not part them.
    area = values["area_mm2"].sum()
    row |= {"d_mean_mm": (values["d_mm"] * values["area_mm2"]).sum() / area, "area": area}
    return row | {"frechet_keypoints_mm": keypoints, "diameter_mm": diameter}


def _over_slices(rows: Sequence[Row], options: Options) -> Row:
    shared = [row for row in rows if row["status"] == "ok"]
    moment = math.fsum(row["d_mean_mm"] * row["area"] for row in shared)
    return {"d_mean_mm": moment / math.fsum(row["area"] for row in shared)} if shared else {}


def _sentence(options: Options, manner: Manner) -> str:
    if manner == "image":
        return f"Berezsky's D had an alpha of {options.alpha:g}."
    return (
        f"Berezsky's D had an alpha of {options.alpha:g}; its percentages were averaged over all "
        "slices, each capped at 100 and counting 100 where only one segmentation had the structure."
    )


_TABLES = {"regions": DetailTable(lambda options: _REGION_COLUMNS, _regions)}
FAMILY = Family(_sentence, planar=Mode(lambda options: _COLUMNS, _measure, _TABLES, _over_slices))
