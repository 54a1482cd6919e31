"""For each region or ring, the nearest one of the other side, without trying all pairs."""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from ..lanes import greater
from ..pointers import Pointer, numbers
from .frechet import ACCURACY, Room, frechet_gap, room_for
from .hausdorff import EXACT, Search, ring_gap
from .pockets import with_pockets
from .points import ALIKE, STILL, below, dot, scaled, upper
from .trees import Box, Forest, Tree, View, guess_edge, node_count, plant, view_in, view_of, visit

WAYS = 16
DIRECTIONS = np.exp(2j * np.pi * np.arange(WAYS) / WAYS)


class Family(NamedTuple):
    """One side's regions, or its outer rings."""

    forest: Forest
    extents: np.ndarray
    """How far each member reaches in each of `DIRECTIONS`."""
    atlas: Tree
    """Over the members' boxes."""
    most_edges: int
    """Of any one member."""


class Nearest(NamedTuple):
    """Members of the other side, and how far away each is."""

    member: np.ndarray
    distance: np.ndarray


def family_of(edges: np.ndarray, starts: np.ndarray) -> Family:
    forest = plant(edges, starts)
    extents = np.full((len(starts) - 1, WAYS), -np.inf)
    _extend(edges, starts, extents)
    return Family(forest, extents, forest.atlas(), int((starts[1:] - starts[:-1]).max()))


@kernel
def _extend(edges: np.ndarray, starts: np.ndarray, extents: np.ndarray) -> None:
    for member in range(len(extents)):
        own = numbers(extents, member * WAYS)
        for edge in range(starts[member], starts[member + 1]):
            point = edges[edge, 0]
            for way in range(WAYS):
                own[way] = greater(own[way], dot(point, DIRECTIONS[way]))


@routine
def _at_least(own: Pointer, others: Pointer, rival: int) -> float:
    """Shapes that reach differently far in some direction are at least that far apart."""
    bound = 0.0
    for way in range(WAYS):
        bound = greater(bound, abs(own[way] - others[rival * WAYS + way]))
    return bound


@inline
def _gather(
    box: Box, own: Pointer, atlas: View, others: Pointer, limit: float, rivals: Nearest
) -> int:
    """List those in `atlas` that may be within `limit` of a shape, each with its lower bound."""
    count, node = as_int(0), as_int(0)
    while node < node_count(atlas):
        low, high = atlas.boxes[node]
        outside = upper(low - box.low, box.high - high)
        node, places = visit(atlas, node, greater(outside.real, outside.imag) <= limit)
        for place in places:
            rival = as_int(atlas.order[place])
            bound = _at_least(own, others, rival)
            rivals.member[count], rivals.distance[count] = rival, bound
            count += bound <= limit
    return count


@inline
def _take_likeliest(rivals: Nearest, count: int) -> tuple[int, float]:
    """Remove the rival with about the least bound from the list, and return both."""
    members, bounds = rivals
    place = 0
    for index in range(count):
        place = index if below(bounds[index], bounds[place], ALIKE) else place
    rival, bound = members[place], bounds[place]
    members[place], bounds[place] = members[count - 1], bounds[count - 1]
    return rival, bound


def find_nearest(
    own: Family,
    other: Family,
    by_frechet: bool,
    known: Nearest,
    zero: float,
    nearest: Nearest,
    start: int,
    stop: int,
) -> None:
    """Fill `nearest` from `start` to `stop`, by Fréchet's or the filled Hausdorff distance.

    `known` is the other side's answer, or members -1 at distance 0 while it has none.
    """
    room = room_for(max(own.most_edges, other.most_edges) if by_frechet else 0)
    listed = Nearest(np.empty(len(other.extents), np.int64), np.empty(len(other.extents)))
    _find(
        own.forest, own.extents, other, by_frechet, known, zero, room, listed, nearest, start, stop
    )


@kernel
def _find(
    own: Forest,
    own_extents: np.ndarray,
    other: Family,
    by_frechet: bool,
    known: Nearest,
    zero: float,
    room: Room,
    listed: Nearest,
    nearest: Nearest,
    start: int,
    stop: int,
) -> None:
    atlas, others = view_of(other.atlas), numbers(other.extents, 0)
    rivals = Nearest(numbers(listed.member, 0), numbers(listed.distance, 0))
    for member in range(start, stop):
        a, extents = view_in(own, member), numbers(own_extents, member * WAYS)
        best, least, box = as_int(-1), np.inf, a.boxes[0]
        guess = guess_edge(atlas, scaled(box.low + box.high, 0.5))
        limit = _at_least(extents, others, guess) + zero
        for turn in range(2):  # The likeliest rival sets the limit for all the others.
            count, tried = _gather(box, extents, atlas, others, limit, rivals), best
            while count:
                rival, bound = _take_likeliest(rivals, count)
                if below(least, bound, ALIKE):
                    break
                count, distance = count - 1 if turn else 0, known.distance[rival]
                if rival == tried or greater(bound, distance) >= least:
                    continue
                if known.member[rival] != member:
                    b, hint = view_in(other.forest, rival), 0.99 * greater(bound, distance)
                    search = Search(not by_frechet, least, EXACT, zero)
                    gap = ring_gap(a, b, STILL, hint, as_int(-1), search)
                    if gap.distance > least:
                        continue
                    if by_frechet:
                        distance = frechet_gap(a, b, room, gap, least, zero, ACCURACY).distance
                    else:
                        distance = with_pockets(a, b, STILL, gap, zero).distance
                if distance < least - zero:
                    best, least = rival, distance
            limit = least
        nearest.member[member], nearest.distance[member] = best, least
