"""Lesions: a segment's separate pieces, matched and scored each by itself."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ..columns import SEGMENT_COLUMNS, Column, Row, count_column, distance_column
from ..geometry.segmentation import Pair, Segment
from ..measure.batches import batches_of, cost_of
from ..measure.distances.conventions import CONVENTIONS
from ..measure.pair import SegmentPair
from ..options import Options
from ..wording import counted
from . import DetailTable, Family, Manner, Mode, distance, overlap

if TYPE_CHECKING:
    from ..measure.lesions.components import Components
    from ..measure.lesions.matching import Lesion, Lesions


_COLUMNS = (
    count_column("lesions_found", "Lesions with a match.", better="higher", main=True),
    *(
        count_column(
            f"lesions_{status}",
            meaning,
            better="lower",
            main=True,
            charges=status if status in ("missed", "spurious") else None,
        )
        for status, meaning in {
            "missed": "The reference's lesions that have no match, and are not merged.",
            "spurious": "The candidate's lesions that have no match, and are not split.",
            "merged": "The reference's lesions that have no match, but that the candidate covers.",
            "split": "The candidate's lesions that have no match, but are part of a lesion.",
        }.items()
    ),
    Column(
        "lesion_f1",
        "Lesion F1",
        "Lesions found, over the mean number of lesions on the two sides.",
        better="higher",
        main=True,
    ),
    Column(
        "lesion_dice",
        "Lesion Dice",
        "The mean Dice of the lesions, those without a match counting 0.",
        better="higher",
        main=True,
    ),
    Column(
        "panoptic_quality",
        "Panoptic quality",
        "The sum of the Q of matches above 0.5, over the mean number of lesions.",
        better="higher",
    ),
    distance_column(
        "lesion_hd95_mm",
        "Lesion HD95",
        "The mean HD95 of the lesions, those without a match counting miss_mm.",
        main=True,
    ),
    Column(
        "aji",
        "AJI",
        "The aggregated Jaccard index: what each reference lesion shares with its best partner, "
        "over their unions and the candidate lesions left.",
        better="higher",
    ),
    Column(
        "average_precision",
        "Average precision",
        "Matches over matches and unmatched lesions, averaged over the Q thresholds 0.5 to 0.95.",
        better="higher",
    ),
    count_column(
        "lesion_count_error",
        "By how many the two sides' numbers of lesions differ.",
        better="lower",
    ),
    Column(
        "lesion_volume_error_mm3",
        "Lesion volume error",
        "By how much the two sides' total lesion volumes differ; in 2D it is an area.",
        "mm³",
        "lower",
    ),
)
_LESION_COLUMNS = (
    SEGMENT_COLUMNS[0],
    Column("lesion", "Lesion", "Its number in the segment, largest first.", kind=int, main=True),
    Column("status", "Status", "found, missed, spurious, merged or split.", kind=str, main=True),
    Column("reference_label", "Reference label", "With instances, its label there.", kind=str),
    Column("candidate_label", "Candidate label", "With instances, its label there.", kind=str),
    *(replace(column, main=True) for column in overlap.SIZE_COLUMNS),
    *(
        Column(f"{axis}_mm", axis.upper(), f"Its centre along {axis.upper()}.", "mm")
        for axis in "ras"
    ),
    Column("covered", "Covered", "The share of it that the other side covers.", main=True),
    Column("split", "Split", "Whether its reference is in several candidate lesions.", kind=bool),
    Column("merged", "Merged", "Whether its candidate holds several reference lesions.", kind=bool),
    *overlap.RATIO_COLUMNS,
)


def columns(options: Options) -> tuple[Column, ...]:
    if not options.unscored_lesion_mm3:
        return _COLUMNS
    # A segment whose lesions are all unscored is missed at no cost.
    return tuple(replace(column, charges=column.charges or "missed") for column in _COLUMNS)


def lesion_columns(options: Options) -> tuple[Column, ...]:
    return _LESION_COLUMNS + distance.columns(options)


def measure(pair: SegmentPair, options: Options) -> Row:
    lesions = pair.lesions
    if lesions is None:
        return {}
    separate = lesions.one_to_one
    volumes = [
        side.volumes_mm3[kept] for side, kept in zip(separate.sides, separate.kept, strict=True)
    ]
    q, mean_count = lesions.q[lesions.matches], lesions.mean_count
    row: Row = {
        "lesions_found": len(q),
        **{f"lesions_{status}": len(own) for status, own in lesions.unmatched.items()},
        "lesion_count_error": abs(len(volumes[0]) - len(volumes[1])),
        "lesion_volume_error_mm3": abs(volumes[0].sum() - volumes[1].sum()) / pair.thickness_mm,
    }
    if not mean_count:
        perfect = options.both_empty == "perfect"
        return {c.name: float(c.better == "higher") for c in _COLUMNS if perfect} | row
    count = 2 * mean_count - len(q)
    return row | {
        "lesion_f1": len(q) / mean_count,
        "lesion_dice": np.sum(2 * q / (1 + q)) / count,
        "lesion_hd95_mm": _summed_hd95_mm(pair, lesions, count - len(q), options) / count,
        "panoptic_quality": _panoptic_quality(separate, options),
        "aji": _aggregated_jaccard(separate),
        "average_precision": _average_precision(separate),
    }


def _summed_hd95_mm(
    pair: SegmentPair, lesions: Lesions, unmatched: float, options: Options
) -> float:
    if unmatched and options.miss_mm is None:
        return math.inf

    from ..measure.lesions.groups import cut_out  # SciPy's import is slow.

    sides = [cut_out(side) for side in lesions.sides]
    wholes = [side.volumes_mm3.sum() for side in lesions.one_to_one.sides]

    matches = lesions.links[lesions.matches].tolist()

    def hd95_mm(single: SegmentPair) -> float:
        samples = [way.samples for way in single.distances]
        return CONVENTIONS[options.convention].percentile(samples, 95) if samples else math.nan

    def is_whole(ends: list[int]) -> bool:
        sizes = (side.volumes_mm3[end] for side, end in zip(sides, ends, strict=True))
        return all(map(math.isclose, sizes, wholes))

    found = [hd95_mm(pair) for ends in matches if is_whole(ends)]
    parts = [_shapes_of(pair, sides, ends) for ends in matches if not is_whole(ends)]

    def of_batch(batch: list[int]) -> list[float]:
        singles = [SegmentPair(parts[index], options, pair.workers) for index in batch]
        SegmentPair.distances_together(singles)
        return [*map(hd95_mm, singles)]

    batches = batches_of(range(len(parts)), parts, [*map(cost_of, parts)])
    found += chain(*pair.workers.map(of_batch, batches))
    return math.fsum(found) + unmatched * (options.miss_mm or 0)


def _panoptic_quality(lesions: Lesions, options: Options) -> float:
    """After Kirillov et al. (2019), Panoptic Segmentation."""
    return lesions.q[lesions.matches_above(options.panoptic_match_q)].sum() / lesions.mean_count


def _aggregated_jaccard(lesions: Lesions) -> float:
    """After Kumar et al. (2017): each reference lesion takes the candidate's with the best Q."""
    by_q = np.argsort(-lesions.q, kind="stable")
    best = by_q[np.unique(lesions.links[by_q, 0], return_index=True)[1]]
    taken, shared = lesions.links[best, 1], lesions.shared_mm3[best].sum()
    ours, theirs = (s.volumes_mm3 * k for s, k in zip(lesions.sides, lesions.kept, strict=True))
    return shared / (ours.sum() + theirs[taken].sum() - shared + np.delete(theirs, taken).sum())


def _average_precision(lesions: Lesions) -> float:
    """As in StarDist and Cellpose, a Q that equals a threshold matches."""
    thresholds = np.linspace(0.5, 0.95, 10) - 1e-9
    found = (lesions.q[lesions.matches_above(thresholds[0]), None] > thresholds).sum(axis=0)
    return float(np.mean(found / (2 * lesions.mean_count - found)))


def _shapes_of(pair: SegmentPair, pieces: Sequence[Components], ends: Sequence[int | None]) -> Pair:
    """A lesion of each side, or of one, as a pair of segments."""
    sides = list(zip(pieces, ends, strict=True))
    reference, candidate = (None if n is None else Segment(pair.name, s.shape(n)) for s, n in sides)
    limits = (side.limit(index) for side, index in sides if index is not None)
    return Pair(reference, candidate, next(filter(None, limits), pair.limit))


def lesion_rows(pair: SegmentPair, options: Options) -> list[tuple[Row, Pair]]:
    """Each lesion's row and its two shapes, largest first."""
    lesions = pair.lesions
    if lesions is None:
        return []
    sides = lesions.sides
    centres = [side.centres_ras() for side in sides]

    def labels(side: int, index: int | None) -> str:
        parts = () if index is None else lesions.components(side, index)
        return "+".join(filter(None, (pair.instance_name(side, part) for part in parts)))

    def describe(lesion: Lesion) -> tuple[Row, Pair]:
        ends, shared = lesion.ends, lesion.shared_mm3
        volumes = [0.0 if i is None else sides[s].volumes_mm3[i] for s, i in enumerate(ends)]
        single = _shapes_of(pair, sides, ends)
        centre = centres[lesion.side][ends[lesion.side]]
        alone = (0.0 if math.isclose(v, shared) else max(0.0, v - shared) for v in volumes)
        row = {
            "segment": pair.name,
            "status": lesion.status,
            "reference_label": labels(0, ends[0]),
            "candidate_label": labels(1, ends[1]),
            "reference_volume_mm3": volumes[0],
            "candidate_volume_mm3": volumes[1],
            "covered": lesion.covered,
            "split": lesion.split,
            "merged": lesion.merged,
            **{f"{axis}_mm": at for axis, at in zip("ras", centre, strict=True)},
            **overlap.ratios(shared, *alone),
        }
        return row | distance.measure(SegmentPair(single, options, pair.workers), options), single

    listed = lesions.listed()
    listed.sort(key=lambda lesion: -sides[lesion.side].volumes_mm3[lesion.ends[lesion.side]])
    rows = pair.workers.map(describe, listed)
    return [(row | {"lesion": number}, single) for number, (row, single) in enumerate(rows, 1)]


def _sentence(options: Options, manner: Manner) -> str:
    parts = f"{options.connectivity}-connected components"
    text = f"Lesions were the {'given instance labels' if options.instances else parts}"
    if steps := options.lesion_dilation:
        text += f" (one in the reference if they joined when dilated by {counted(steps, 'voxel')})"
    if options.lesion_matching == "overlap":
        text += (
            ". Each lesion of the reference was set against all of the candidate's that touched "
            f"{'its dilation' if steps else 'it'}; for the panoptic quality they were matched one "
            f"to one, at a Q above {options.panoptic_match_q:g}."
        )
    else:
        text += (
            f", matched one to one for the best total Q above {options.lesion_match_q:.7g}, and "
            f"above {options.panoptic_match_q:.7g} for the panoptic quality."
        )
    if most := options.unscored_lesion_mm3:
        unit = "mm³" if manner == "3d" else "mm²"
        text += f" The reference's lesions of at most {most:g} {unit} were not scored."
    return text


def _table_rows(pair: SegmentPair, options: Options, _: object) -> list[tuple[Row, Any]]:
    return [(row, partial(replace, single)) for row, single in lesion_rows(pair, options)]


_TABLES = {"lesions": DetailTable(lesion_columns, _table_rows)}
FAMILY = Family(_sentence, Mode(columns, measure, _TABLES))
