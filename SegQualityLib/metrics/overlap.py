"""Overlap by volume or area, after D'Amato, del Fresno and Vénere (2008), equations 1 to 3."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ..columns import Column, Row, volume_column
from ..measure import error_regions
from ..measure.overlap import q_error
from ..measure.pair import SegmentPair
from ..options import Options
from . import DetailTable, Family, Manner, Mode

if TYPE_CHECKING:
    from ..measure.planar.pair import SlicePair

_share = partial(Column, better="higher", aggregate="pooled")
_excess = partial(Column, better="lower", aggregate="pooled", worst=1.0, main=True)
_area = partial(Column, unit="mm²", aggregate="sum")


def _difference_column(size: str) -> Column:
    meaning = f"The candidate's {size} less the reference's, over the reference's."
    name, title = f"{size}_difference_percent", f"{size.capitalize()} difference"
    return Column(name, title, meaning, "%", aggregate="pooled")


RATIO_COLUMNS = (
    _share("q", "Q", "What both share, over their union.", main=True, symmetric=True),
    _excess("q_plus", "Q+", "The candidate alone, over the union."),
    _excess("q_minus", "Q-", "The reference alone, over the union."),
    _share("dice", "Dice", "What both share, over their mean size.", main=True, symmetric=True),
    _share("precision", "Precision", "What both share, over the candidate."),
    _share("recall", "Recall", "What both share, over the reference."),
)
SIZE_COLUMNS = (
    volume_column("reference_volume_mm3", "Reference volume", "The volume of the reference."),
    volume_column("candidate_volume_mm3", "Candidate volume", "The volume of the candidate."),
)
_EXTRA = "False positive", "The candidate alone."
_LACKING = "False negative", "The reference alone."
_VOLUME_COLUMNS = (
    Column("q_error", "Q error", "An estimated bound on the numerical error of Q, Q+ and Q-."),
    *SIZE_COLUMNS,
    volume_column("false_positive_mm3", *_EXTRA, better="lower", charges="spurious"),
    volume_column("false_negative_mm3", *_LACKING, better="lower", charges="missed"),
    _difference_column("volume"),
)
_AREA_COLUMNS = (
    _area("reference_area_mm2", "Reference area", "The area of the reference."),
    _area("candidate_area_mm2", "Candidate area", "The area of the candidate."),
    _area("false_positive_mm2", *_EXTRA, better="lower", charges="spurious"),
    _area("false_negative_mm2", *_LACKING, better="lower", charges="missed"),
)
_AREA_DIFFERENCE = _difference_column("area")


def _percent(excess: float, whole: float) -> float:
    return 100 * excess / whole if whole else math.inf * excess


def ratios(shared: float, reference_only: float, candidate_only: float) -> Row:
    """The values of `RATIO_COLUMNS`; NaN where they are 0 over 0."""
    differing = reference_only + candidate_only
    fractions = {
        "q": (shared, shared + differing),
        "q_plus": (candidate_only, shared + differing),
        "q_minus": (reference_only, shared + differing),
        "dice": (2 * shared, 2 * shared + differing),
        "precision": (shared, shared + candidate_only),
        "recall": (shared, shared + reference_only),
    }
    return {name: part / whole if whole else math.nan for name, (part, whole) in fractions.items()}


def _by_volume(pair: SegmentPair, options: Options) -> Row:
    parts = pair.volume_parts
    if parts is None:
        return {"missed": ratios(0, 1, 0), "spurious": ratios(0, 0, 1)}.get(pair.status, {})
    whole = parts.shared + parts.reference_only
    return ratios(parts.shared, parts.reference_only, parts.candidate_only) | {
        "volume_difference_percent": _percent(parts.candidate_only - parts.reference_only, whole),
        "q_error": q_error(parts, pair.shapes),
        "reference_volume_mm3": whole,
        "candidate_volume_mm3": parts.shared + parts.candidate_only,
        "false_positive_mm3": parts.candidate_only,
        "false_negative_mm3": parts.reference_only,
    }


def _by_area(pair: SlicePair, options: Options) -> Row:
    (shared, reference_only, candidate_only), unit_mm2 = pair.area_parts
    return ratios(shared, reference_only, candidate_only) | {
        "reference_area_mm2": (shared + reference_only) * unit_mm2,
        "candidate_area_mm2": (shared + candidate_only) * unit_mm2,
        "false_positive_mm2": candidate_only * unit_mm2,
        "false_negative_mm2": reference_only * unit_mm2,
        _AREA_DIFFERENCE.name: _percent(candidate_only - reference_only, shared + reference_only),
    }


def _over_slices(rows: Sequence[Row], options: Options) -> Row:
    whole, _, extra, lacking = (math.fsum(row[c.name] for row in rows) for c in _AREA_COLUMNS)
    return ratios(whole - lacking, lacking, extra) | {
        _AREA_DIFFERENCE.name: _percent(extra - lacking, whole)
    }


def _sentence(options: Options, manner: Manner) -> str:
    if manner != "slices":
        return f"Overlap was measured by {'volume' if manner == '3d' else 'area'}."
    return "A structure's overlap came from the areas of all its slices together."


_ERRORS = DetailTable(
    lambda options: error_regions.COLUMNS,
    lambda pair, options, segments: error_regions.error_rows(pair, segments, options),
    order=lambda row: (row["skin"], -row["volume_mm3"]),
    on_demand=True,
)
FAMILY = Family(
    _sentence,
    Mode(
        lambda options: RATIO_COLUMNS + _VOLUME_COLUMNS,
        _by_volume,
        {"errors": _ERRORS},
        together=SegmentPair.volume_parts_together,
    ),
    Mode(
        lambda options: (*RATIO_COLUMNS, *_AREA_COLUMNS, _AREA_DIFFERENCE),
        _by_area,
        pool=_over_slices,
    ),
)
