"""What the report's script needs to show any measure, segment and subgroup.

All statistics and their rounding are done here, so the script only chooses and lays out.
"""

from __future__ import annotations

import base64
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...columns import Row
from ...pipeline.pictures.legend import error_of
from ...results.table import Table
from ...scoring import summaries
from ...scoring.misses import STATUSES
from ...scoring.ranks import case_values
from ...scoring.scores import Groups, Scores
from ...scoring.standings import SIGNIFICANCE, distinctions
from ..presenting import METHOD_COLORS, STYLES, Shown, grouped, p_value


def view_data(
    scores: Scores, tables: Mapping[str, Table], measures: Sequence[Shown], groups: Groups
) -> dict[str, Any]:
    """The last segment of each array stands for all segments together."""
    segments = [*(segment.name for segment in scores.segments), None]
    summary = [*tables["summary"], *tables["overall"], *tables.get("subgroups", ())]
    for (heading, value), chosen in groups.items():
        cells = {"subgroup": heading, "value": value}
        summary += Table(
            summaries.GROUP_COLUMNS[:2] + summaries.OVERALL_COLUMNS,
            (cells | row for row in summaries.overall(scores, chosen)),
        )
    rows = grouped(summary, "subgroup", "value", "measure", "segment")
    tests = grouped(
        [*tables.get("tests", ()), *tables.get("overall_tests", ())], "measure", "segment"
    )
    everyone: dict[Any, np.ndarray] = {(None, None): scores.kept}
    status = np.array([segment.status for segment in scores.segments])
    return {
        "cases": scores.cases,
        "methods": scores.methods,
        "colors": METHOD_COLORS,
        "segments": segments[:-1],
        "statuses": [*STATUSES, "no usable file"],
        "status": _packed(np.where(scores.failed, len(STATUSES), status)),
        "groups": [
            {
                "heading": heading,
                "value": value,
                "cases": np.flatnonzero(own & scores.kept).tolist(),
            }
            for (heading, value), own in (everyone | groups).items()
        ],
        "measures": [
            {
                "name": measure.name,
                "heading": measure.heading,
                "meaning": measure.column.meaning,
                "better": measure.column.better,
                "summed": measure.column.aggregate == "sum",
                "error": error_of(measure.column),
                "decimals": measure.decimals,
                "values": _packed(_values(scores, measure)),
                "cells": [
                    [
                        _cells(
                            measure,
                            rows[(*group, measure.name, segment)],
                            () if group[0] else tests[measure.name, segment],
                        )
                        for segment in segments
                    ]
                    for group in everyone | groups
                ],
                "tests": [[*map(_test, tests[measure.name, segment])] for segment in segments],
            }
            for measure in measures
        ],
    }


def _values(scores: Scores, measure: Shown) -> np.ndarray:
    """[segment, method, case], in units of the last decimal shown: whole numbers pack well."""
    counted = [scores.counted(segment, measure.column) for segment in scores.segments]
    values = np.array([*counted, case_values(scores, measure.column)])
    return np.rint(np.where(scores.kept, values, np.nan) * 10.0**measure.decimals)


def _packed(array: np.ndarray) -> str:
    """32-bit floats, with all first bytes ahead of all second ones, deflated and in Base64."""
    planes = array.astype("<f4").reshape(-1, 1).view(np.uint8).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 1)).decode()


def _cells(measure: Shown, rows: Sequence[Row], tests: Sequence[Row]) -> list[dict[str, Any]]:
    """For each method. Under each style are the middle, the spread and the distinction."""
    marks = {style: distinctions(measure.column, rows, style, tests) for style in STYLES}
    return [
        {
            **{style: [*measure.estimate(row, style), marks[style][n]] for style in STYLES},
            "box": [_plain(row[name]) for name in ("lower_quartile", "median", "upper_quartile")],
            "lost": [int(row["missed"]), int(row["spurious"])],
        }
        for n, row in enumerate(rows)
    ]


def _plain(value: float) -> float | str:
    """JSON has no word for what is not finite; JavaScript's `Number` reads these."""
    return float(f"{value:.5g}") if math.isfinite(value) else "Infinity" if value > 0 else "NaN"


def _test(row: Row) -> list[Any]:
    counts = [
        row[name] for name in ("method", "other_method", "cases", "wins", "losses", "favours")
    ]
    return [*counts, p_value(row["p"]), p_value(row["p_holm"]), row["p_holm"] <= SIGNIFICANCE]
