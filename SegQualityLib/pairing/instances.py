"""With the option `instances`, all of an input's labels are one segment."""

from __future__ import annotations

from ..geometry.segmentation import Pair, Segment, Segmentation
from ..options import Options
from ..runtime.exceptions import InputError
from ..runtime.threads import Workers
from .unions import union

INSTANCES = "instances"


def as_instances(
    reference: Segmentation, candidate: Segmentation, options: Options, workers: Workers
) -> Pair:
    """Each input's labels as the instances of one segment.

    A binary mask has no instances of its own, so its components are measured as its objects.
    """

    def joined(segmentation: Segmentation) -> Segment:
        found = [segment for segment in segmentation.segments if segment.shape]
        instances = tuple(part for segment in found for part in segment.instances or (segment,))
        whole = Segment(INSTANCES, None, instances=instances if len(instances) > 1 else ())
        shapes = [segment.shape for segment in found if segment.shape]
        # Painting the instances gives their union too, and the segment keeps it for measuring.
        vars(whole)["shape"] = whole.painted[0] if whole.painted else union(INSTANCES, shapes)
        return whole

    declared = (s for s in options.declared if s.option != "label_names")
    told = (s.members or s.aliases or s.partner is not None for s in declared)
    if options.segments or any(told):
        raise InputError(
            "With instances, all labels are one segment. Leave out segments, pairs, groups, and "
            "the aliases and members of structures."
        )
    first, second = workers.map(joined, (reference, candidate))
    return Pair(first, second)
