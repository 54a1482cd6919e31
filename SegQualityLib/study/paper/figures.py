"""The paper's figures, at a journal's column widths. They are drawn in a child process."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from fontTools import subset
from matplotlib import style
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from ...columns import Row
from ...scoring.sizes import SizeAgreement
from ..presenting import METHOD_COLORS, grouped
from .markup import printable

SINGLE_MM, DOUBLE_MM = 85, 175
_TALLEST_MM = 225
_DPI = 300
_STYLE = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.5,
    "ytick.major.width": 0.5,
    "lines.linewidth": 0.8,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "text.parse_math": False,  # Names are text.
}
_LETTER_MM = 1.5
_LONGEST_NAME = 24
_MOST_DOTS = 2000
"""A panel with more has only boxes, or its dots as an image within the PDF."""
_WIDEST_RATIO = 15
_STEPS = (1, 2, 5, 10)
_GOLDEN = (math.sqrt(5) - 1) / 2
_SIDES = ("right", "left", "anterior", "posterior", "superior", "inferior")
_SAVING: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}
# A PDF needs no tables for laying out text, and trimming them takes longer than drawing it.
getattr(subset.Options, "_drop_tables_default", []).extend(["GSUB", "GPOS", "GDEF", "MATH", "kern"])


def draw_figures(figures: Sequence[tuple[str, Sequence[Any]]]) -> dict[str, bytes]:
    """The files by name, for each function's name with its arguments."""
    files = {}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        for name, arguments in figures:
            figure = globals()[name](*arguments)
            for kind, settings in _SAVING.items():
                figure.savefig(buffer := io.BytesIO(), format=kind, dpi=_DPI, **settings)
                files[f"{name}.{kind}"] = buffer.getvalue()
    return files


def distributions(
    methods: Sequence[str],
    segments: Sequence[str],
    measures: Mapping[str, tuple[np.ndarray, np.ndarray]],
) -> Figure:
    """By heading: the counted values [segment, method, case], and their three quartiles."""
    figure, panels, rows = _strips(methods, segments, len(measures))
    colors = np.broadcast_to(_colors(methods), rows.shape)
    for axes, (heading, (values, quartiles)) in zip(panels, measures.items(), strict=True):
        finite = values[np.isfinite(values)]
        ticks = np.array(MaxNLocator(4, steps=_STEPS).tick_values(*_range(finite)))
        places = ticks
        if len(sizes := finite[finite > 0]) and sizes.max() > _WIDEST_RATIO * np.median(sizes):
            # One far outlier would squeeze all else together, so the axis is logarithmic but for 0.
            unit = 10 ** np.floor(np.log10(np.median(sizes)))
            ticks = np.r_[0, unit * 10.0 ** np.arange(np.log10(sizes.max() / unit))]
            values, quartiles, finite, places = (
                np.arcsinh(own / unit) for own in (values, quartiles, finite, ticks)
            )
        low, high = _range(finite)
        span = high - low
        edge, reach = high + 0.12 * span, 0.42 * _pitch(rows)
        first, middle, third = np.minimum(quartiles, edge).reshape(-1, 3).T
        top, bottom = rows.ravel() - reach, rows.ravel() + reach
        corners = np.transpose(
            [[first, top], [third, top], [third, bottom], [first, bottom]], (2, 0, 1)
        )
        axes.add_collection(PolyCollection([*corners], color=colors.ravel(), alpha=0.3, lw=0))
        for method, color in enumerate(_colors(methods)):
            x = np.minimum(values[:, method], edge)
            jitter = (0.5 + np.arange(x.shape[1]) * _GOLDEN) % 1 - 0.5
            y = rows[:, method, np.newaxis] + 1.4 * reach * jitter
            if values.size > _MOST_DOTS:
                x = np.array([np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1)])
                axes.hlines(rows[:, method], *x, color=color, lw=0.4)
            else:
                axes.plot(x.ravel(), y.ravel(), "o", ms=1.7, mew=0, color=color)
        axes.vlines(middle, top, bottom, color="k", lw=0.8, zorder=3)
        shown = (places >= low - 0.04 * span) & (places <= high + 0.04 * span)
        labels = {
            place: f"{tick:g}" for place, tick in zip(places[shown], ticks[shown], strict=True)
        }
        if endless := np.isinf(values).any():
            labels[edge] = "∞"
            axes.axvspan(edge - 0.04 * span, edge + 0.04 * span, color="0.93", lw=0, zorder=0)
        axes.set_xticks([*labels], labels.values())
        axes.set(
            xlabel=heading, xlim=(low - 0.04 * span, (edge if endless else high) + 0.04 * span)
        )
    return figure


def rank_stability(
    methods: Sequence[str], ranking: Sequence[Row], shares: np.ndarray, by: str
) -> Figure:
    """`shares` is how often each method takes each place when the cases are resampled."""
    names, count = [row["method"] for row in ranking], len(methods)
    figure, (axes,) = _panels(SINGLE_MM, 14 + 8 * count, 1, _label_mm(names))
    for y, name in enumerate(names):
        own, color = shares[methods.index(name)], _colors(methods)[methods.index(name)]
        places = np.flatnonzero(own)
        axes.scatter(places + 1, np.full(len(places), y), 170 * own[places], color, lw=0)
        for place in places[own[places] >= 0.005] if count < 7 else ():
            axes.text(place + 1, y, f"     {own[place]:.0%}", va="center", fontsize=6)
    axes.set_yticks(range(count), map(_short, names))
    axes.set(xticks=range(1, count + 1), xlim=(0.6, count + 0.7), ylim=(count - 0.5, -0.5))
    axes.set_xlabel(f"Place by {by} in bootstrap samples")
    return figure


def bland_altman(
    methods: Sequence[str],
    agreements: Mapping[str, SizeAgreement],
    size: str,
    unit: str,
    relative: bool,
) -> Figure:
    count = len(agreements)
    down = math.ceil(count / 3)
    width = SINGLE_MM if count == 1 else DOUBLE_MM
    figure, panels = _panels(width, 56 * down, math.ceil(count / down), 15, top_mm=6, down=down)
    for axes in panels[count:]:
        axes.remove()
    for axes, (method, own) in zip(panels, agreements.items(), strict=False):
        dots = {"ms": 2.2, "mew": 0, "alpha": 0.7, "color": _colors(methods)[methods.index(method)]}
        axes.plot(own.means, own.differences, "o", rasterized=len(own.means) > _MOST_DOTS, **dots)
        axes.axhline(0, color="0.8", lw=0.5, zorder=0)
        for level, dashes in ((own.bias, "-"), *((limit, "--") for limit in own.limits)):
            axes.axhline(level, color="k", ls=dashes, lw=0.6)
        reach = np.nanmax(np.abs([own.bias, *own.limits])) or 1
        written = f"{{:.{max(0, 2 - math.floor(math.log10(reach)))}f}}".format
        limits = " ({} to {})".format(*map(written, own.limits)) if len(own.means) > 1 else ""
        numbers = (written(own.bias) + limits).replace("-", "\N{MINUS SIGN}")
        axes.set_title(f"{_short(method)}: {numbers}", y=1)
        axes.set_xlabel(f"Mean {size} ({unit})")
        if relative and own.means.max() > _WIDEST_RATIO * own.means.min():
            axes.set_xscale("log")
            axes.xaxis.set(
                major_formatter=FuncFormatter(lambda x, _: f"{x:g}"), minor_locator=NullLocator()
            )
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=_STEPS))
    for axes in panels[:: math.ceil(count / down)]:
        axes.set_ylabel(f"Method \N{MINUS SIGN} reference ({'% of mean' if relative else unit})")
    return figure


def directional_bias(
    methods: Sequence[str], segments: Sequence[str], biases: Sequence[Row], unit: str
) -> Figure:
    """A panel for each side that was measured, all on one scale."""
    by_measure = grouped(biases, "measure")
    sides = {side: own for side in _SIDES if (own := by_measure[(f"bias_{side}_mm",)])}
    figure, panels, rows = _strips(methods, segments, len(sides))
    cells = itemgetter("method", "segment", "mean_mm", "mean_low_mm", "mean_high_mm")
    for axes, (side, own) in zip(panels, sides.items(), strict=True):
        _intervals(axes, methods, segments, rows, [(*cells(r), r["systematic"]) for r in own], 0)
        axes.set_xlabel(f"{side.capitalize()} ({unit})")
    reach = np.abs([axes.get_xlim() for axes in panels]).max()
    tick = max(t for t in MaxNLocator(4, steps=_STEPS).tick_values(0, reach) if t <= 0.7 * reach)
    for axes in panels:  # No number stands at an end, where it would meet the next panel's.
        axes.set(xticks=[-tick, 0, tick], xlim=(-reach, reach))
    return figure


def against_raters(methods: Sequence[str], raters: Sequence[Row]) -> Figure:
    names = [*dict.fromkeys([*methods, *(row["rater"] for row in raters)])]
    segments = [*dict.fromkeys(row["segment"] for row in raters)]
    figure, (axes,), rows = _strips(names, segments, 1)
    cells = itemgetter("rater", "segment", "williams_index", "williams_low", "williams_high")
    points = [(*cells(row), row["role"] != "rater") for row in raters]
    _intervals(axes, names, segments, rows, points, 1)
    axes.set_xlabel("Williams index (1: as good as a rater)")
    return figure


def _intervals(
    axes: Any,
    names: Sequence[str],
    segments: Sequence[str],
    rows: np.ndarray,
    points: Sequence[tuple[str, str, float, float, float, bool]],
    neutral: float,
) -> None:
    axes.axvline(neutral, color="0.6", lw=0.5, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=_STEPS))
    if points:
        who, where, middle, low, high, filled = zip(*points, strict=True)
        places = [*map(names.index, who)]
        y, colors = rows[[*map(segments.index, where)], places], _colors(names)[places]
        axes.hlines(y, low, high, colors, lw=0.7)
        axes.scatter(
            middle, y, 8, np.where(filled, colors, "white"), edgecolors=colors, lw=0.6, zorder=3
        )


def _strips(
    names: Sequence[str], segments: Sequence[str], count: int
) -> tuple[Figure, Any, np.ndarray]:
    """Panels side by side, and the y of each segment and name in them."""
    lone = len(segments) == 1
    labels, across = names if lone else segments, 6 if count > 1 else 3
    offsets = np.arange(len(names)) - (len(names) - 1) / 2
    rows = np.arange(len(segments))[:, np.newaxis] + offsets * 0.8 / len(names)
    rows = np.arange(len(names), dtype=float)[np.newaxis] if lone else rows
    legend_mm = 0 if lone or len(names) == 1 else 4 * math.ceil(len(names) / across)
    height = 14 + legend_mm + len(labels) * (8 if lone else max(4, 2.6 * len(names)))
    width = SINGLE_MM if count == 1 else DOUBLE_MM
    figure, panels = _panels(
        width, min(height, _TALLEST_MM), count, _label_mm(labels), 2 + legend_mm, sharey=False
    )
    for axes in panels:
        axes.set(yticks=[], ylim=(len(labels) - 0.5, -0.5))
        axes.hlines(
            np.arange(1, len(labels)) - 0.5,
            0,
            1,
            "0.88",
            lw=0.4,
            transform=axes.get_yaxis_transform(),
        )
    size = min(7, 2.6 * (_TALLEST_MM - 20) / len(labels))
    for y, label in enumerate(labels):  # Texts cost a fraction of what ticks do.
        at = panels[0].get_yaxis_transform()
        panels[0].text(0, y, f"{_short(label)}  ", ha="right", va="center", size=size, transform=at)
    if legend_mm:
        keys = [Line2D([], [], marker="o", ms=3, ls="", color=color) for color in _colors(names)]
        figure.legend(
            keys,
            map(_short, names),
            loc="upper center",
            ncols=across,
            frameon=False,
            borderaxespad=0,
        )
    return figure, panels, rows


def _panels(
    width_mm: float,
    height_mm: float,
    across: int,
    left_mm: float,
    top_mm: float = 2,
    down: int = 1,
    sharey: bool = True,
) -> tuple[Figure, Any]:
    """Margins are set by hand, as a layout engine would double the time."""
    figure = Figure((width_mm / 25.4, height_mm / 25.4))
    margins = {
        "left": left_mm / width_mm,
        "right": 1 - 3 / width_mm,
        "bottom": 11 / height_mm,
        "top": 1 - top_mm / height_mm,
        "wspace": 0.14,
        "hspace": 0.45,
    }
    return figure, figure.subplots(
        down, across, sharey=sharey, squeeze=False, gridspec_kw=margins
    ).ravel()


def _range(values: np.ndarray) -> tuple[float, float]:
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    return (low, high) if high - low > 1e-9 * abs(high) else (0, high or 1)


def _pitch(rows: np.ndarray) -> float:
    return rows[0, 1] - rows[0, 0] if rows.shape[1] > 1 else 0.8


def _colors(names: Sequence[str]) -> np.ndarray:
    return np.resize(METHOD_COLORS, len(names))


def _short(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…")


def _label_mm(names: Sequence[str]) -> float:
    return 4 + _LETTER_MM * max(len(_short(name)) for name in names)
