"""A pair of segments, ready to be cut by any of a comparison's planes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...geometry.mask import Mask, joint_box
from ...geometry.planar.cutting import Cutter, cutter_of, instances_cutter
from ...geometry.planar.planes import Planes
from ...geometry.planar.section import Section
from ...geometry.segmentation import Pair, Segment
from ...options import Options
from ...runtime.exceptions import InputError
from ...runtime.threads import Workers
from ..pair import measured_instances, measured_shapes
from .pair import SIDES


@dataclass(frozen=True, eq=False)
class Stack:
    pair: Pair
    planes: Planes
    indices: list[int]
    """The planes that may cut either side."""
    cutters: Sequence[Cutter]
    least_mm2: float
    dropped: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    """By plane and side, how many specks and pinholes were too small."""

    def sections(self, index: int) -> list[Section]:
        sections = [cut(index) for cut in self.cutters]
        for side, section in enumerate(sections if self.least_mm2 else ()):
            sections[side] = kept = section.without_specks(self.least_mm2)
            specks = len(section.outer) - len(kept.outer)
            self.dropped[index, side] = specks, len(section.rings) - len(kept.rings) - specks
        return sections

    def name_of(self, side: str, label: int) -> str:
        """The instance that a section's label stands for."""
        instances = getattr(self.pair, side).instances
        return instances[label - 1].name if instances else ""


def stack_of(pair: Pair, planes: Planes, options: Options) -> Stack:
    shapes, cutters = measured_shapes(pair, options), []
    present = [shape for shape in shapes if shape]
    masks = [shape for shape in present if isinstance(shape, Mask)]
    one_lattice = len(masks) == len(present) and (len(masks) < 2 or bool(joint_box(masks)))
    whole_pixels = one_lattice and (pair.limit is None or all(map(pair.limit.follows, masks)))
    if options.instances:
        reference, candidate = (_with_objects(s, options) for s in (pair.reference, pair.candidate))
        pair = replace(pair, reference=reference, candidate=candidate)
    for side, shape in zip(SIDES, shapes, strict=True):
        try:
            if shape and getattr(pair, side).instances:
                parts = measured_instances(getattr(pair, side), options)
                cutters.append(instances_cutter(shape, *parts, planes, pair.limit, whole_pixels))
            else:
                cutters.append(cutter_of(shape, planes, pair.limit, whole_pixels))
        except InputError as error:
            raise InputError(f'Segment "{pair.name}" of the {side}: {error}') from None
    indices = np.flatnonzero(np.any([planes.meeting(shape) for shape in present], axis=0)).tolist()
    return Stack(pair, planes, indices, cutters, options.min_region_mm2)


def _with_objects(segment: Segment | None, options: Options) -> Segment | None:
    """A binary mask, with its components as its instances."""
    if segment is None or segment.shape is None or segment.instances:
        return segment
    from ..lesions.components import separate_shapes  # SciPy's import is slow.

    shapes = separate_shapes(segment.shape, options.connectivity, Workers())
    return replace(segment, instances=tuple(Segment("", shape) for shape in shapes))
