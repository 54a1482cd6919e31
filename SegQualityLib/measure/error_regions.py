"""Error regions: the connected mistakes that lie deeper than a tolerance, and the skin left over.

A point's depth is its distance from the surface of the side that lacks it. Label maps on one
lattice are taken voxel by voxel; anything else is read off the ray core's intervals, in steps.
Where either surface is farthest from the other there is always a region, however thin.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..columns import SEGMENT_COLUMNS, Column, Row, volume_column
from ..geometry.derived_limits import Intersection
from ..geometry.grid import shifted
from ..geometry.limit import MaskLimit, box_limit, voxels_at
from ..geometry.mask import Mask
from ..geometry.mesh.raygrid import RayGrid
from ..geometry.runs import Runs, spread
from ..geometry.segmentation import Pair, Segment
from ..geometry.shape import Shape
from ..kernels.rays import volumes as rays
from ..options import Options
from ..runtime.threads import Workers
from .distances.directed import ZERO_MM
from .distances.nearest import distances_mm, nearest_triangles
from .pair import SegmentPair
from .volumes import VolumeParts, joint_bounds, lone_runs, refined_parts, with_limit

COLUMNS = (
    SEGMENT_COLUMNS[0],
    Column("kind", "Kind", "false_positive or false_negative.", kind=str, main=True),
    Column("region", "Region", "Its number, largest first; 0 is the skin.", kind=int, main=True),
    Column("skin", "Skin", "Whether the row is all that lies within the tolerance.", kind=bool),
    volume_column("volume_mm3", "Volume", "The volume of the region.", better="lower", main=True),
    Column("share", "Share", "Its share of the segment's Q+ or Q-.", main=True),
    Column("depth_mm", "Depth", "Its greatest distance from the other surface.", "mm", main=True),
    *(
        Column(f"{axis}_mm", axis.upper(), f"Its deepest point along {axis.upper()}.", "mm")
        for axis in "ras"
    ),
    Column(
        "other_segment",
        "Other side has",
        "The segment that the other side put in most of it; empty for background.",
        kind=str,
        main=True,
    ),
    Column("tolerance_mm", "Tolerance", "The depth at which the skin ends.", "mm"),
)

_KINDS = "false_negative", "false_positive"
"""What the reference has alone, and what the candidate has alone."""
_PLACE = "r_mm", "a_mm", "s_mm"
_MESH_TOLERANCE_MM = 1.0
_MOST_STEPS, _MOST_CROSSINGS = 1e6, 4e6
_SPECK_ACCURACY = 1e-3
_VOTERS = 64
"""How many points of a region vote on what the other side has there."""


def error_rows(
    pair: SegmentPair, neighbours: Sequence[Sequence[Segment]], options: Options
) -> list[tuple[Row, Callable[[], Pair]]]:
    """Each row, and what makes its shape. `neighbours` has the segments of each side."""
    parts = pair.volume_parts
    if parts is None or not any(pair.shapes):
        return []
    tolerance = options.error_tolerance
    if tolerance is None:
        tolerance = _default_tolerance(pair)
    totals, voxels = (parts.reference_only, parts.candidate_only), _voxel_differences(pair)
    if voxels and not any(totals):
        return []
    pair = pair.on_own_surfaces()
    # Depths are taken at voxel centres, up to half a diagonal short of the surface.
    peaks = _peaks(pair, tolerance + (_diagonal_mm(voxels[0]) / 2 if voxels else 0))
    if not any(totals) and not peaks:
        return []
    differences = voxels or _ray_differences(pair, parts, tolerance)

    def rows_of(side: int) -> list[tuple[Row, Callable[[], Pair]]]:
        own, total = [peak for peak in peaks if peak.side == side], totals[side]
        if not total and not own:
            return []
        regions = _regions(differences[side], distances_to_side(pair, 1 - side), tolerance)
        for peak in own:
            _include(peak, regions, differences[side], pair, tolerance, exact=bool(voxels))
        regions.sort(key=lambda region: -region[0]["volume_mm3"])
        _name_neighbours(regions, neighbours[1 - side], pair.workers)
        # Steps only estimate a volume, and must not add up to more than is known to be there.
        deep = sum(row["volume_mm3"] for row, _ in regions)
        scale = total / deep if deep > total else 1.0
        for number, (row, _) in enumerate(regions, 1):
            row |= {"region": number, "volume_mm3": row["volume_mm3"] * scale}
        skin = total - deep if total > deep * (1 + 1e-12) else 0.0
        rows: list[tuple[Row, Runs | None]] = [*regions, ({"region": 0, "volume_mm3": skin}, None)]
        for row, runs in rows:
            row |= {"segment": pair.name, "kind": _KINDS[side], "tolerance_mm": tolerance}
            row |= {"skin": runs is None, "share": row["volume_mm3"] / total if total else 0.0}
        return [(row, partial(_as_pair, pair.name, runs, side)) for row, runs in rows]

    return [item for rows in pair.workers.map(rows_of, (1, 0)) for item in rows]


def _as_pair(name: str, runs: Runs | None, side: int) -> Pair:
    segment = Segment(name, runs.mask() if runs else None)
    return Pair(None, segment) if side else Pair(segment, None)


def _default_tolerance(pair: SegmentPair) -> float:
    """One voxel, by its longest edge."""
    edges = [s.grid.spacing_mm[pair.axes(s)] for s in pair.shapes if isinstance(s, Mask)]
    return float(np.max(edges)) if edges else _MESH_TOLERANCE_MM


def _voxel_differences(pair: SegmentPair) -> list[Runs] | None:
    masks = [shape for shape in pair.shapes if isinstance(shape, Mask)]
    if pair.limit is not None and not all(map(pair.limit.follows, masks)):
        return None
    return lone_runs(pair.shapes, pair.limit)


def _ray_differences(pair: SegmentPair, parts: VolumeParts, tolerance: float) -> list[Runs]:
    solids = with_limit([shape.solid() if shape else None for shape in pair.shapes], pair.limit)
    pitch = max(
        tolerance / 4,
        ((parts.reference_only + parts.candidate_only) / _MOST_STEPS) ** (1 / 3),
        math.sqrt((solids[0].area_mm2 + solids[1].area_mm2) / 2 / _MOST_CROSSINGS),
    )
    grid = RayGrid.oblique(joint_bounds(solids), pitch)
    column, line, start, stop, part = grid.sweep(solids, pair.workers, True).intervals.T
    # A lattice of cubes whose first axis runs along the rays.
    affine = np.linalg.inv(grid.frame)[:, [2, 0, 1, 3]]
    steps = np.linalg.norm(affine[:3, 0]) / np.linalg.norm(affine[:3, 1])
    affine[:3, 0] /= steps
    shape = int(steps) + 4, grid.columns + 2, grid.rows + 2
    rays_at = shape[0] * (column.astype(np.int64) + 1 + shape[1] * (line.astype(np.int64) + 1))
    starts, stops = (rays_at + np.ceil(d * steps).astype(np.int64) + 1 for d in (start, stop))
    every = Runs(starts, stops, shape, shifted(affine, np.full(3, -1))).taken(starts.argsort())
    part = part[starts.argsort()]
    return [
        every.taken((part == p) & (every.lengths > 0)) for p in (rays.FIRST_ONLY, rays.SECOND_ONLY)
    ]


def distances_to_side(pair: SegmentPair, side: int) -> Callable[[np.ndarray], np.ndarray]:
    """What gives the distances from points to that side's surface inside the limit."""
    shape = pair.shapes[side]
    if shape is not None and pair.limit is None:
        return lambda points: distances_mm(points, shape, pair.workers)
    if all(pair.shapes) and (boundary := pair.boundaries[side]):
        tree = boundary.tree
        return lambda points: nearest_triangles(tree, np.ascontiguousarray(points), pair.workers)[0]
    return lambda points: np.full(len(points), np.inf)


def _regions(
    voxels: Runs, depths_of: Callable[[np.ndarray], np.ndarray], tolerance: float
) -> list[tuple[Row, Runs]]:
    """The connected pieces deeper than the tolerance."""
    numbers = voxels.numbers()
    if not len(numbers):
        return []
    points = voxels.ras(numbers)
    depths = depths_of(points)
    chosen = np.flatnonzero(depths > tolerance * (1 + ZERO_MM))
    if not len(chosen):
        return []
    deep = voxels.of_numbers(numbers[chosen])
    pieces = deep.pieces()[0]
    # From here on, runs and points stand piece by piece.
    order, sizes = np.argsort(pieces, kind="stable"), np.bincount(pieces, deep.lengths).astype(int)
    chosen = chosen[spread((deep.lengths.cumsum() - deep.lengths)[order], deep.lengths[order])]
    deep, points, depths = deep.taken(order), points.take(chosen, axis=0), depths[chosen]
    run_ends, ends = np.bincount(pieces).cumsum(), sizes.cumsum()
    greatest = np.maximum.reduceat(depths, ends - sizes)
    deepest = np.flatnonzero(depths >= (greatest * (1 - 1e-9)).repeat(sizes))
    places = _most_central(points[deepest], ends.searchsorted(deepest, "right"))
    voxel_mm3 = deep.voxel_mm3
    return [
        (
            {
                "volume_mm3": size * voxel_mm3,
                "depth_mm": depth_mm,
                "voters": points[end - size : end : -(-size // _VOTERS)],
                **dict(zip(_PLACE, place, strict=True)),
            },
            deep.taken(slice(*runs)),
        )
        for size, end, depth_mm, place, runs in zip(
            sizes.tolist(), ends.tolist(), greatest.tolist(), places.tolist(),
            pairwise([0, *run_ends.tolist()]), strict=True,
        )
    ]  # fmt: skip


def _most_central(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each of the rising groups, the first of its points that is nearest their mean."""
    sizes = np.bincount(groups)
    means = np.column_stack([np.bincount(groups, along) / sizes for along in points.T])
    order = np.lexsort((np.square(points - means[groups]).sum(axis=1), groups))
    return points[order[sizes.cumsum() - sizes]]


class _Peak(NamedTuple):
    """The point of one surface that is farthest from the other."""

    ras: np.ndarray
    distance_mm: float
    target: int
    """The side whose surface it is far from."""
    side: int
    """The side that has the space next to it alone."""


def _peaks(pair: SegmentPair, least_mm: float) -> list[_Peak]:
    peaks = []
    for source, (largest_mm, place) in enumerate(pair.farthest):
        if largest_mm > least_mm + ZERO_MM:
            ras = np.array(place)
            side = 1 - source if _holds(pair, 1 - source, ras) else source
            peaks.append(_Peak(ras, largest_mm, 1 - source, side))
    return peaks


def _holds(pair: SegmentPair, side: int, ras: np.ndarray) -> bool:
    """Whether a point that is far from that side's boundary lies inside it."""
    shape = pair.shapes[side]
    if pair.limit is not None:
        inside = boundary.contains(ras[None]) if (boundary := pair.boundaries[side]) else None
        return inside is not None and bool(inside[0])
    return shape is not None and bool(_inside(shape, ras[None], pair.workers)[0])


def _inside(shape: Shape, points: np.ndarray, workers: Workers) -> np.ndarray:
    if isinstance(shape, Mask):
        return MaskLimit(shape).contains(points)
    solid = shape.solid()
    return solid.contains(points, workers) if solid else np.zeros(len(points), bool)


def _diagonal_mm(voxels: Runs) -> float:
    return float(np.linalg.norm(voxels.affine[:3, :3]))


def _include(
    peak: _Peak,
    regions: list[tuple[Row, Runs]],
    voxels: Runs,
    pair: SegmentPair,
    tolerance: float,
    exact: bool,
) -> None:
    """Give a peak its region: it may be a speck between the rays, or a narrow hole or crack."""
    ijk = voxels_at(peak.ras[None], voxels.affine)[0]

    def nearest_within(among: list[tuple[Row, Runs]], most_mm: float) -> tuple[Row, Runs] | None:
        if not among:
            return None
        starts, stops = (
            np.hstack([getattr(runs, end) for _, runs in among]) for end in ("starts", "stops")
        )
        along = (ijk[0] - starts % voxels.shape[0]).clip(0, stops - starts - 1)
        gaps = np.linalg.norm(voxels.ras(starts + along) - peak.ras, axis=1)
        owner = np.cumsum([len(runs.starts) for _, runs in among]).searchsorted(
            gaps.argmin(), "right"
        )
        return among[owner] if gaps.min() <= most_mm else None

    is_hole, reach_mm = peak.side == peak.target, 1.5 * _diagonal_mm(voxels)
    place = dict(zip(_PLACE, peak.ras, strict=True), depth_mm=peak.distance_mm)
    if nearest := nearest_within(regions, reach_mm + is_hole * tolerance):
        if not (exact or is_hole) and peak.distance_mm > nearest[0]["depth_mm"]:
            nearest[0].update(place)
        return
    taken = np.concatenate([np.empty(0, int), *(runs.numbers() for _, runs in regions)])
    skin = voxels.of_numbers(np.setdiff1d(voxels.numbers(), taken, assume_unique=True))
    pieces = _regions(skin, distances_to_side(pair, peak.target), tolerance)
    if nearest := nearest_within(pieces, reach_mm):
        regions.append((nearest[0] | place, nearest[1]))
        return
    box = box_limit(peak.ras + reach_mm * np.array([[-1], [1]]))
    solids = [shape.solid() if shape else None for shape in pair.shapes]
    limit = Intersection(box, pair.limit) if pair.limit else box
    parts = refined_parts(solids, limit, pair.workers, _SPECK_ACCURACY)
    volume = (parts.reference_only, parts.candidate_only)[peak.side]
    cube = np.pad(np.ones((1, 1, 1), bool), 1)
    runs = Runs.of_labels(cube, shifted(voxels.affine, ijk - 1))[0]
    regions.append((place | {"volume_mm3": volume, "voters": peak.ras[None]}, runs))


def _name_neighbours(
    regions: list[tuple[Row, Runs]], segments: Sequence[Segment], workers: Workers
) -> None:
    if not regions:
        return
    voters = [row.pop("voters") for row, _ in regions]
    points = np.vstack(voters)
    owners = np.arange(len(voters)).repeat([len(each) for each in voters])
    claimed, by_axis = np.zeros(len(points), bool), points.T.copy()
    most, names = np.zeros(len(voters)), np.full(len(voters), "", object)
    for segment in segments:
        if segment.shape is None:
            continue
        low, high = segment.shape.bounds()[:, :, None]
        near = np.flatnonzero(((by_axis >= low) & (by_axis <= high)).all(axis=0))
        if not len(near):
            continue
        near = near[_inside(segment.shape, points[near], workers)]
        claimed[near] = True
        votes = np.bincount(owners[near], minlength=len(voters))
        names[votes > most], most = segment.name, np.maximum(votes, most)
    names[most < np.bincount(owners, ~claimed)] = ""
    for (row, _), name in zip(regions, names, strict=True):
        row["other_segment"] = name
