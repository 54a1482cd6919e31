"""Added path length: how much of the reference contour an editor must draw."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..columns import Column, Row
from ..measure.overlap import has_volume
from ..options import Options
from . import Family, Manner, Mode
from .distance import ADDED_PATH

if TYPE_CHECKING:
    from ..measure.pair import SegmentPair
    from ..measure.planar.pair import SlicePair

_SHOWN = replace(ADDED_PATH, main=True)


def measure(pair: SegmentPair, options: Options) -> Row:
    from ..measure.planar.own_slices import added_path_mm  # Other 3D runs need none of its kernels.

    if not all(has_volume(shape) for shape in pair.shapes if shape):
        pair.note("no_path", "a side encloses no volume, so its slices have no added path")
        return {}
    return (
        {ADDED_PATH.name: added_path_mm(pair.given, options, pair.workers)}
        if any(pair.shapes)
        else {}
    )


def _planar_columns(options: Options) -> tuple[Column, ...]:
    return () if "distance" in options.metrics else (_SHOWN,)


def _in_plane(pair: SlicePair, options: Options) -> Row:
    return {ADDED_PATH.name: pair.added_path_mm}


def _sentence(options: Options, manner: Manner) -> str:
    within = f"{options.path_tolerance:g} mm"
    if any(structure.path_tolerance_mm is not None for structure in options.declared):
        within = "each structure's tolerance"
    summed = "" if manner == "image" else ", summed over the slices,"
    return (
        f"The added path was the length of reference contour{summed} that lay "
        f"farther than {within} from the candidate contour."
    )


FAMILY = Family(
    _sentence, Mode(lambda options: [_SHOWN], measure), Mode(_planar_columns, _in_plane)
)
