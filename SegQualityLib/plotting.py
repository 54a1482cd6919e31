"""Pictures of a result, made with matplotlib."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .columns import Column, Row
from .geometry.planar.section import Section
from .kernels.planar.trees import distances_to
from .options import Options
from .pipeline.pictures.legend import BACKGROUND, KEY, length_unit
from .pipeline.slices import SliceResult, measured_columns
from .results import saving
from .results.result import Result
from .runtime.exceptions import InputError, MissingPackage

SUFFIXES = (".png", ".svg", ".pdf")
MOST_PROFILES, MOST_PICTURES, MOST_SLICES = 36, 6, 12
_NAMES_ARE_TEXT: Any = {"text.parse_math": False, "text.usetex": False}
_ERROR_COLORS = ("#c4c9d1", "#f5a623", "#e0195b", "#4a0033")
"""From no error to the largest."""
_LINES = ({"c": "#0072B2", "ms": 7}, {"c": "#5CC39B", "ms": 3, "ls": ":"})
_MARKS = {"missed": ("v", "#D55E00"), "spurious": ("^", "#E69F00")}


def check_matplotlib() -> None:
    """Raise `MissingPackage` if nothing can be plotted."""
    if not find_spec("matplotlib"):
        raise MissingPackage("A plot needs matplotlib: pip install matplotlib.", ("matplotlib",))


def plot_worst_slices(
    result: Result,
    path: str | os.PathLike[str] | None = None,
    image: str | os.PathLike[str] | None = None,
    measure: str | None = None,
) -> Any:
    """The figure of `Result.plot`."""
    check_matplotlib()
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    from .pipeline.pictures.gallery import worst_slices

    inputs = [file for source in result.sources.values() for file in source.files]
    target = path and saving.checked_output(
        path, [*inputs, *map(Path, filter(None, [image]))], SUFFIXES
    )
    shown = list(islice(worst_slices(result, image, measure), MOST_SLICES))
    down = math.ceil(len(shown) / 4) or 1
    across = math.ceil(len(shown) / down) or 1
    side = 7 if len(shown) == 1 else 2.9
    with rc_context(_NAMES_ARE_TEXT):
        figure: Any = Figure((side * across, (side + 0.55) * down + 0.5), layout="constrained")
        for number, (name, value, picture) in enumerate(shown, 1):
            axes = figure.add_subplot(
                down, across, number, facecolor=BACKGROUND, xticks=[], yticks=[]
            )
            axes.set_title(f"{name}\n{', '.join(filter(None, [value, picture.place]))}", size=10)
            _draw_slice(axes, picture, length_unit(result.notes))
        if not shown:
            figure.suptitle("There is no slice to draw.")
        elif len(shown) == MOST_SLICES < len(result.pairs):
            figure.suptitle(f"The worst {MOST_SLICES} of {len(result.pairs)} segments")
        keys = [Patch(color=color, label=name) for name, color in KEY.items()]
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
        if target:
            with saving.whole_file(Path(target)) as scratch:
                figure.savefig(scratch, dpi=150)

    def as_png() -> bytes:
        figure.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()

    figure._repr_png_ = as_png  # Jupyter shows a figure by itself only after pyplot has been used.
    return figure


def _draw_slice(axes: Any, picture: Any, unit: str) -> None:
    square = {"extent": (0, 1, 0, 1)}
    if picture.scan:
        axes.imshow(picture.scan, cmap="gray", vmin=0, vmax=255, interpolation="bilinear", **square)
    axes.imshow(picture.errors.convert("RGBA"), **square)
    places = (0.04, 0.5), (0.96, 0.5), (0.5, 0.95), (0.5, 0.04)
    for place, letter in zip(places, picture.sides, strict=False):
        axes.text(*place, letter, color="w", weight="bold", ha="center", va="center")
    axes.plot(
        [0.03, 0.03 + picture.bar_mm / picture.width_mm],
        [0.03, 0.03],
        "w",
        scalex=False,
        scaley=False,
    )
    axes.text(0.03, 0.05, f"{picture.bar_mm:g} {unit}", color="w", size=8)


def check_plot(
    path: str | os.PathLike[str], inputs: Iterable[Path], options: Options, measure: str | None
) -> tuple[Path, list[Column]]:
    """The file and the columns to draw, or an `InputError` that need not wait for the result."""
    check_matplotlib()
    columns = {column.name: column for column in measured_columns(options)}
    names = [measure] if measure else ["d_mm", "d_mean_mm"] if "d_mm" in columns else ["q"]
    if not columns:
        raise InputError("A plot needs overlap or distance among the metrics.")
    if names[0] not in columns:
        raise InputError(f"There is no column {names[0]} to plot. Use one of {', '.join(columns)}.")
    return saving.checked_output(path, inputs, SUFFIXES), [columns[name] for name in names]


def save_plot(
    result: SliceResult, path: str | os.PathLike[str], measure: str | None = None
) -> None:
    """Draw a column along the slices, or for a 2D image the contours coloured by their error."""
    inputs = [file for source in result.sources.values() for file in source.files]
    target, columns = check_plot(path, inputs, result.options, measure)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_NAMES_ARE_TEXT):
        figure = Figure(layout="constrained")
        if not any(row["slices"] for row in result.summary):
            figure.suptitle("Neither input has anything on these slices.")
        elif result.planar:
            _draw_contours(figure, result)
        else:
            _draw_profiles(figure, result, columns)
        with saving.whole_file(target) as scratch:
            figure.savefig(scratch, dpi=130)


def _shown(figure: Any, result: SliceResult, most: int) -> list[int]:
    """The places in `result.summary` of the segments to draw."""
    places = [place for place, row in enumerate(result.summary) if row["slices"]]
    if len(places) > most:
        figure.suptitle(f"The worst {most} of {len(places)} segments")
        rows = result.summary
        places.sort(key=lambda place: -rows[place].get("d_percent", -rows[place].get("q", 0)))
    return places[:most]


def _draw_profiles(figure: Any, result: SliceResult, columns: list[Column]) -> None:
    places = _shown(figure, result, MOST_PROFILES)
    across = math.ceil(math.sqrt(len(places))) if len(places) > 3 else len(places)
    down = math.ceil(len(places) / across)
    figure.set_size_inches(max(6.5, 3.2 * across), 0.9 + max(2.8, 2.1 * down))
    ends = np.cumsum([row["slices"] for row in result.summary])
    legend: dict[str, Any] = {}
    for number, place in enumerate(places, 1):
        segment = result.summary[place]
        axes = figure.add_subplot(down, across, number, title=segment["segment"])
        _draw_profile(axes, result.rows[ends[place] - segment["slices"] : ends[place]], columns)
        handles, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    figure.supxlabel("Position along the normal (mm)")
    figure.supylabel(columns[0].title + (f" ({columns[0].unit})" if columns[0].unit else ""))
    figure.legend(legend.values(), legend, loc="outside upper right", ncols=4, frameon=False)


def _draw_profile(axes: Any, rows: list[Row], columns: list[Column]) -> None:
    positions = np.array([row["position_mm"] for row in rows])
    gaps = np.flatnonzero(np.diff([row["slice"] for row in rows]) > 1) + 1
    for column, style in zip(columns, _LINES, strict=False):
        line = np.insert([positions, [row[column.name] for row in rows]], gaps, np.nan, axis=1)
        axes.plot(*line, marker=".", label=column.title, **style)
    for status, (marker, color) in _MARKS.items():
        if len(lone := positions[[row["status"] == status for row in rows]]):
            along_top = {"transform": axes.get_xaxis_transform(), "label": f"{status} slice"}
            axes.plot(lone, np.full(len(lone), 0.96), marker, color=color, ms=4, **along_top)
    axes.set_ylim(0, axes.get_ylim()[1] * 1.08)
    axes.locator_params(nbins=5)
    axes.yaxis.set_visible(any(math.isfinite(row[columns[0].name]) for row in rows))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_contours(figure: Any, result: SliceResult) -> None:
    places = _shown(figure, result, MOST_PICTURES)
    sections = [result.stacks[place].sections(0) for place in places]
    points = np.concatenate([side.rings.points for sides in sections for side in sides])
    aspect = np.clip(np.ptp(points.imag) / np.ptp(points.real), 0.3, 1.5)
    figure.set_size_inches(11, len(places) * (4.5 * aspect + 0.7))
    grid = figure.subplots(len(places), 2, squeeze=False, sharex=True, sharey=True)
    for panels, place, sides in zip(grid, places, sections, strict=True):
        name = result.summary[place]["segment"]
        lines = [_draw_errors(panels[0], *sides), _draw_errors(panels[1], *sides[::-1])]
        panels[0].set_title(f"{name}: reference, by distance to the candidate")
        panels[1].set_title(f"{name}: candidate, by distance to the reference")
        errors = np.concatenate([line.get_array().compressed() for line in lines])
        top = (np.percentile(errors, 99) or errors.max() or 1.0) if len(errors) else 1.0
        for line in lines:
            line.set_clim(0, top)
            share = np.clip(line.get_array().filled(top) / top, 0, 1)
            line.set_linewidth(line.get_linewidth()[0] * (0.4 + 1.4 * share))
        figure.colorbar(
            lines[0], ax=panels, label=f"Distance ({length_unit(result.notes)})", extend="max"
        )
    grid[0, 0].invert_yaxis()


def _draw_errors(axes: Any, own: Section, other: Section) -> Any:
    """The plane is turned by half a circle, which stands a picture as image viewers show it."""
    from matplotlib.collections import LineCollection
    from matplotlib.colors import LinearSegmentedColormap

    def edges(section: Section) -> np.ndarray:
        ends = -np.column_stack([section.rings.points, section.rings.following])
        return ends.view(float).reshape(-1, 2, 2)[... if section.drawn is None else section.drawn]

    lines = edges(own)
    distances = np.full(len(lines), np.nan)
    if other.contour is not None:
        distances = distances_to(other.contour, -lines.mean(axis=1).view(complex).ravel())
    width = 0.9 if len(lines) > 5000 else 2.0
    colors = LinearSegmentedColormap.from_list("errors", _ERROR_COLORS).with_extremes(bad="black")
    coloured = LineCollection(list(lines), array=distances, cmap=colors, linewidths=width)
    coloured.set_capstyle("round")
    axes.add_collection(LineCollection(list(edges(other)), colors="0.88", linewidths=width / 3))
    axes.add_collection(coloured)
    axes.set_aspect("equal")
    axes.autoscale_view()
    return coloured
