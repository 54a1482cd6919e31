"""The families of 3D columns. Each module has `columns(options)` and `measure(pair, options)`."""

from ..columns import SEGMENT_COLUMNS, Column, Row
from ..options import Options
from ..shapes.segmentation import Pair
from ..workers import Workers
from . import distance, overlap
from .pair import SegmentPair

FAMILIES = {"overlap": overlap, "distance": distance}


def columns(options: Options) -> tuple[Column, ...]:
    chosen = [family for name, family in FAMILIES.items() if name in options.metrics]
    return SEGMENT_COLUMNS + tuple(c for family in chosen for c in family.columns(options))


def measure(pair: Pair, options: Options, workers: Workers) -> tuple[Row, list[str]]:
    """One pair's row, and what the user should know about it."""
    measured = SegmentPair(pair, options, workers)
    row: Row = dict(pair.heading())
    for name in options.metrics:
        row |= FAMILIES[name].measure(measured, options)
    return row, measured.notes
