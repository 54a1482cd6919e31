"""Distances between all the rings of two sections, weighted by length."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.planar.rings import starts_of
from ...geometry.planar.section import Section
from ...kernels.planar.hausdorff import ring_hausdorff
from ...kernels.planar.paths import length_beyond
from ...kernels.planar.trees import Tree, distances_to
from ...options import Options
from ..distances.samples import Samples

_LEAST_SAMPLES = 2048
"""For contours that are no pixels' and may have few, long edges."""


class ContourDistances(NamedTuple):
    sides: Sequence[Samples]
    """From the reference and from the candidate; empty unless both have a contour."""
    hausdorff_mm: float


def contour_distances(
    sections: Sequence[Section], options: Options, zero_mm: float
) -> ContourDistances:
    reference, candidate = sections
    first, second = reference.contour, candidate.contour
    if first is None or second is None:
        return ContourDistances((), math.nan if first is second else math.inf)
    forth = _samples(reference, second, options.sample_mm, zero_mm)
    back = _samples(candidate, first, options.sample_mm, zero_mm)
    guess = 0.99 * max(forth.distances_mm.max(), back.distances_mm.max())
    return ContourDistances((forth, back), ring_hausdorff(first, second, guess, zero_mm).distance)


def added_path(sections: Sequence[Section], options: Options, zero_mm: float) -> float:
    """The length of the reference's contour that is beyond the tolerance of the candidate's."""
    reference, candidate = sections
    if not reference.count or candidate.contour is None:
        return contour_mm(reference)
    return length_beyond(reference.edges, candidate.contour, options.path_tolerance, zero_mm)


def contour_mm(section: Section) -> float:
    return float(np.abs(np.diff(section.edges)).sum()) if section.count else 0.0


def _samples(section: Section, other: Tree, sample_mm: float | None, zero_mm: float) -> Samples:
    """From the middle of each edge, as MeshMetrics measures pixels, or of each piece of it."""
    tails, steps = section.rings.points, section.rings.following - section.rings.points
    if section.drawn is not None:
        tails, steps = tails[section.drawn], steps[section.drawn]
    lengths = np.abs(steps)
    if sample_mm is None and section.pixel_mm2 is None:
        sample_mm = lengths.sum() / max(_LEAST_SAMPLES, 2 * len(lengths))
    if sample_mm is not None:
        pieces = np.ceil(lengths / sample_mm).astype(np.int64)
        places = np.arange(pieces.sum()) - starts_of(pieces)[:-1].repeat(pieces)
        steps = (steps / pieces).repeat(pieces)
        tails, lengths = tails.repeat(pieces) + places * steps, np.abs(steps)
    distances = distances_to(other, tails + steps / 2)
    distances[distances < zero_mm] = 0.0
    return Samples(distances, lengths)
