"""Options that say what is measured, and on which surface."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .fields import by_name, choice, listed, number, option, several


def _tolerances(value: Any) -> tuple[float, ...] | dict[str, float]:
    named = isinstance(value, Mapping) or any("=" in str(item) for item in listed(value))
    return (by_name if named else several)(number(0))(value)


@dataclass(frozen=True)
class MeasuringOptions:
    """What to measure"""

    metrics: tuple[str, ...] = option(
        ("overlap", "distance"),
        several(choice("overlap", "distance")),
        "The families of columns to compute: overlap, distance.",
        many=True,
    )
    percentiles: tuple[float, ...] = option(
        (95.0,),
        several(number(0, 100, above=True)),
        "Percentiles of the surface distance; each adds a column such as hd95_mm.",
        many=True,
    )
    tolerances: tuple[float, ...] | dict[str, float] = option(
        (1.0, 2.0),
        _tolerances,
        "Surface Dice tolerances in mm; each adds a column such as surface_dice_1mm. Given by "
        "segment (liver=2), they add surface_dice and tolerance_mm.",
        many=True,
    )
    surface: str = option(
        "voxels",
        choice("voxels", "slicer"),
        "What stands for a label map: voxels, its exact boundary; or slicer, the closed surface "
        "that 3D Slicer makes of it.",
    )
    smoothing: float = option(
        0.5, number(0, 1), "Slicer's smoothing factor, from 0 to 1, where surface is slicer."
    )
    sample_mm: float | None = option(
        None,
        number(0, above=True),
        "Sample the surfaces at least this finely. By default a label map has one sample for "
        "each triangle, and a mesh's large triangles have several.",
    )
    cells: int | None = option(
        None,
        number(1, 16384, whole=True),
        "Estimate volumes plainly from N x N rays along z, without known volumes or refinement.",
    )
    threads: int | None = option(
        None,
        number(1, 1024, whole=True),
        "How many threads to use; by default, the cores available. Results do not depend on it.",
    )
