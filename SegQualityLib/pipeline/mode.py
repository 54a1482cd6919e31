"""The one choice between 3D and 2D."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..columns import Column
from ..geometry.segmentation import Segmentation
from ..geometry.shape import box_corners, transformed
from ..metrics import Manner, families
from ..options import Options
from ..options.families import FAMILIES
from ..options.slices import SliceOptions
from ..results.notes import Note
from ..runtime.exceptions import InputError
from ..scoring.scores import cannot_rank
from ..scoring.slices import LONE_SLICES
from ..scoring.verdicts import limited_column
from ..wording import suggestion


def mode_of(reference: Segmentation, candidate: Segmentation, slices: bool) -> Manner:
    """Two 2D images are measured in their plane, whatever was asked."""
    if _in_one_plane(reference, candidate):
        return "image"
    return "slices" if slices else "3d"


def for_ranking(options: Options, by: str | None, slices: bool | None) -> tuple[Options, bool]:
    """The options with the family of the column `by`, and whether volumes are cut into slices.

    Unless `slices` says, they are where an option places the slices or only 2D has that column.
    """
    options = _with_numbers_of([by], options) if by else options
    every = _every_column(options) if by else ()
    measures = [(column.name, word, solid) for column, word, solid in every if column.better]
    owners = [(word, solid) for name, word, solid in measures if name == by]
    if by and not owners:
        raise cannot_rank(by, (name for name, _, _ in measures))
    if slices is None:
        plane = None if options.is_sparse else options.plane
        asked = [owner for owner in owners if owner[0] in options.metrics] or owners
        only_2d = asked and not any(solid for _, solid in asked)
        placed = {"plane": plane, "step": options.step, "through": options.through}
        if (stated := options.from_protocol("slices")) is not None:  # Only what is beside it wins.
            placed = {name: v for name, v in placed.items() if not options.from_protocol(name)}
        slices = bool(stated or any(placed.values()) or only_2d)
    serving = [word for word, solid in owners if solid != slices] or [word for word, _ in owners]
    return replace(options, metrics=(*options.metrics, *serving[:1])), slices


def with_limited_columns(options: Options, mode: Manner) -> Options:
    """The options with the families, percentiles and tolerances that the limits need."""
    if not options.limits:
        return options
    names = [limited_column(heading) for heading in options.limits]
    options = _with_numbers_of(names, options)
    numeric = [item for item in _every_column(options) if item[0].kind in (int, float)]
    known = {column.name for column, _, _ in numeric}
    for heading, name in zip(options.limits, names, strict=True):
        if name not in known:
            remedy = "Give a tolerance_mm." if name == "surface_dice" else suggestion(name, known)
            raise InputError(f"Option structures has {heading}, but {name} is no column. {remedy}")
    shares = {c.name for c, _, _ in numeric if c.better and c.kind is float and not c.unit}
    for heading, limit in (item for s in options.declared for item in s.limits.items()):
        if limited_column(heading) in shares and limit is not None and limit > 1:
            raise InputError(
                f"Option structures has {heading} {limit:g}, but {limited_column(heading)} is at "
                f"most 1. Write {limit / 100:g} or {limit:g}%."
            )
    served = {"3d": (True,), "slices": (False,), "image": (True, False)}[mode]
    words = (word for column, word, solid in numeric if column.name in names and solid in served)
    return replace(options, metrics=(*options.metrics, *words))


def _with_numbers_of(names: list[str], options: Options) -> Options:
    """The options with the percentiles and tolerances in names such as `hd90_mm`."""

    def numbers_in(pattern: str) -> list[float]:
        return [float(found[1]) for name in names if (found := re.search(pattern, name))]

    percents, widths = numbers_in(r"^hd(\d+(\.\d+)?)_mm$"), numbers_in(r"_(\d+(\.\d+)?)mm$")
    given = options.tolerances
    tolerances = given if isinstance(given, dict) else (*given, *widths)
    return replace(options, percentiles=(*options.percentiles, *percents), tolerances=tolerances)


def _every_column(options: Options) -> Iterator[tuple[Column, str, bool]]:
    """Each column, its word of the option `metrics`, and whether it is measured in 3D."""
    for word in FAMILIES:
        for family in families([word]):
            for mode in (family.solid, family.planar):
                columns = mode.columns(options) if mode else ()
                yield from ((column, word, mode is family.solid) for column in columns)
    yield from ((column, options.metrics[0], False) for column in LONE_SLICES)


def for_raters(options: Options) -> Options:
    """The options with the overlap, on which conformity and the Williams index rest."""
    return replace(options, metrics=(*options.metrics, "overlap"))


def check_options(options: Options, mode: Manner) -> list[Note]:
    """Refuse what the mode cannot measure, and give a note on options that it has no use for."""
    if mode != "3d" and options.convention != "surface":
        raise InputError(
            f"The convention {options.convention} is for volumes, and the 2D mode measures "
            "between contours. Leave it out, or compare volumes in 3D."
        )
    for word in options.metrics if mode != "image" else ():
        if not any(f.solid if mode == "3d" else f.planar for f in families([word])):
            how, other = ("in 3D", "slices") if mode == "3d" else ("slice by slice", "compare")
            raise InputError(
                f"The metrics {word} are not scored {how}. Leave them out, or use {other}."
            )
    if mode == "3d":
        used = {"instances", "plane"} if options.within is not None else {"instances"}
        used |= (
            {"path_tolerance"} if "path" in with_limited_columns(options, mode).metrics else set()
        )
        unused = [
            name for name in options.changed(SliceOptions.__dataclass_fields__) if name not in used
        ]
        text = "Options of the 2D mode have no effect in 3D"
    else:
        unused = options.changed(["cells"])
        text = "Options of the 3D mode have no effect in 2D"
    text = f"{text}: {', '.join(unused)}."
    return [Note("unused_option", text, remedy=dict.fromkeys(unused))] if unused else []


def _in_one_plane(reference: Segmentation, candidate: Segmentation) -> bool:
    """Whether both are 2D. One slice is a thin volume if the other input lies off its plane."""
    first, second = reference.grid, candidate.grid
    if first is None or not reference.planar:
        return False
    if second is None or not candidate.planar:
        return not any(segment.shape for segment in candidate.segments)
    corners = box_corners(np.zeros(3), np.array([*second.shape[:2], 0]).clip([1, 1, 0]))
    heights = transformed(corners, np.linalg.solve(first.affine, second.affine))[:, 2]
    return bool(np.abs(heights).max() < 0.5)
