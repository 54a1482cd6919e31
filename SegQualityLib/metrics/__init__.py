"""The families of columns, one in each file. `options/families.py` lists them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from ..columns import Column, Row
from ..options import Options
from ..options.families import FAMILIES

if TYPE_CHECKING:
    from ..measure.pair import SegmentPair
    from ..measure.planar.pair import SlicePair

Measured = TypeVar("Measured")
Columns = Callable[[Options], Sequence[Column]]


Manner = Literal["3d", "slices", "image"]
"""Two volumes whole, two volumes slice by slice, or two 2D images."""


@dataclass(frozen=True)
class DetailTable:
    """A further table, with any number of rows for each pair."""

    columns: Columns
    rows: Callable[..., Any]
    """In 3D it takes the pair, the options and both sides' nearby segments, and gives each row with
    what makes its shapes. In 2D it takes the pair and the options, and gives an array a column."""
    order: Callable[[Row], Any] = lambda row: 0
    """The sort key of a row, among those of all segments."""
    on_demand: bool = False
    """Whether it waits to be asked for even where its family is chosen."""


@dataclass(frozen=True)
class Mode(Generic[Measured]):
    """What a family measures in 3D, or in a plane."""

    columns: Columns
    measure: Callable[[Measured, Options], Row]
    """A pair's values. A column that it leaves out is undefined."""
    tables: Mapping[str, DetailTable] = field(default_factory=dict)
    pool: Callable[[Sequence[Row], Options], Row] = lambda rows, options: {}
    """A segment's `pooled` columns, from all that `measure` gave for its slices."""
    together: Callable[[Sequence[Measured]], bool] | None = None
    """Makes what `measure` reads for several small pairs at once, which is quicker, and tells
    whether nothing slow is left."""


@dataclass(frozen=True)
class Family:
    """Without a `planar` mode, a family still serves two 2D images, as volumes of one slice."""

    sentence: Callable[[Options, Manner], str]
    """For the methods paragraph."""
    solid: Mode[SegmentPair] | None = None
    planar: Mode[SlicePair] | None = None
    label_maps_only: bool = False
    """Whether its 3D columns are undefined, with a note, for meshes and contours."""


def families(words: Iterable[str] = FAMILIES) -> list[Family]:
    """The families that these words of the option `metrics` stand for, in their listed order."""
    return [module.FAMILY for module in _imported(tuple(words))]


@cache
def _imported(words: tuple[str, ...]) -> list[ModuleType]:
    return [import_module(m, __name__) for w, own in FAMILIES.items() if w in words for m in own]
