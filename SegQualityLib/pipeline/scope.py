"""What a comparison covers, in 3D and 2D alike: which pairs of segments, and where."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..diagnosis.field_of_view import on_reference_grid
from ..geometry.mask import Mask
from ..geometry.segmentation import Pair, Segmentation, Source
from ..geometry.surface import Surface
from ..metrics import Manner
from ..options import Options
from ..pairing import pair_segments
from ..pairing.groups import as_annotated
from ..pairing.instances import as_instances
from ..pairing.tolerances import tolerances_by_row
from ..results.notes import Note
from ..runtime.threads import Workers
from .ignoring import without_ignored
from .limits import limited
from .mode import with_limited_columns


@dataclass(frozen=True)
class Scope:
    pairs: list[Pair]
    notes: list[Note]
    """On the inputs, their pairing and the limit."""
    sources: dict[str, Source]
    options: Options
    """What to measure with: the limits' columns are added, and tolerances go by the rows' names."""


def scope_of(
    reference: Segmentation,
    candidate: Segmentation,
    options: Options,
    mode: Manner,
    workers: Workers,
) -> Scope:
    candidate = on_reference_grid(reference, candidate)
    reference, candidate, annotated, ignore_notes = without_ignored(reference, candidate, options)
    notes = [*reference.notes, *candidate.notes, *ignore_notes]
    if options.instances:
        whole = as_instances(reference, candidate, options, workers)
        pairs, pairing_notes = as_annotated([whole], options)
    else:
        pairs, pairing_notes = pair_segments(reference, candidate, options, workers)
    notes += pairing_notes
    pairs, limit_notes, sources = limited(pairs, reference, options, annotated)
    sources = {"reference": reference.source, "candidate": candidate.source, **sources}
    notes += [*limit_notes, *_notes_on_surfaces(pairs, options)]
    options, tolerance_notes = tolerances_by_row(pairs, options)
    return Scope(pairs, notes + tolerance_notes, sources, with_limited_columns(options, mode))


def _notes_on_surfaces(pairs: list[Pair], options: Options) -> Iterator[Note]:
    if options.surface != "voxels":
        return
    if {Mask, Surface} in [set(map(type, pair.shapes)) for pair in pairs]:
        yield Note(
            "label_map_against_mesh",
            "A label map is compared with a mesh. A model exported from a label map is smoothed, "
            "and so differs from its voxels, most of all for small structures. To smooth the "
            'label map in the same way, use surface="slicer".',
            remedy={"surface": "slicer"},
        )
    if options.smoothing != Options.smoothing:
        text = 'The option smoothing has no effect without surface="slicer".'
        yield Note("unused_option", text, remedy={"smoothing": None})
