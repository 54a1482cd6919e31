"""For each region or ring, the nearest one of the other side, without trying all pairs."""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from .frechet import ACCURACY, frechet_gap
from .pockets import region_gap
from .points import dot, scaled, still, upper
from .trees import Forest, Tree, guess_edge, plant, single_tree, tree_of, visit

DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)


class Family(NamedTuple):
    """One side's regions, or its outer rings."""

    forest: Forest
    extents: np.ndarray
    """How far each member reaches in each of `DIRECTIONS`."""
    atlas: Tree
    """Over the members' boxes."""

    def tree(self, member: int) -> Tree:
        return tree_of.py_func(self.forest, member)


class Nearest(NamedTuple):
    member: np.ndarray
    distance: np.ndarray


def family_of(edges: np.ndarray, starts: np.ndarray) -> Family:
    forest = plant(edges, starts)
    extents = np.full((len(starts) - 1, len(DIRECTIONS)), -np.inf)
    _extend(edges, starts, extents)
    return Family(forest, extents, single_tree(forest.joined.boxes[forest.node_starts[:-1]]))


@kernel
def _extend(edges: np.ndarray, starts: np.ndarray, extents: np.ndarray) -> None:
    for member in range(len(extents)):
        for point in edges[starts[member] : starts[member + 1], 0]:
            for way, direction in enumerate(DIRECTIONS):
                extents[member, way] = max(extents[member, way], dot(point, direction))


@inline
def _at_least(own: Family, member: int, other: Family, rival: int) -> float:
    """Shapes that reach differently far in some direction are at least that far apart."""
    bound = 0.0
    for way in range(len(DIRECTIONS)):
        bound = max(bound, abs(own.extents[member, way] - other.extents[rival, way]))
    return bound


@routine
def _gather(own: Family, member: int, other: Family, limit: float, found: Nearest) -> int:
    """List the members of `other` that may be within `limit`, each with its lower bound."""
    low, high, atlas = own.atlas.edges[member, 0], own.atlas.edges[member, 1], other.atlas
    count, node = 0, as_int(0)
    while node < len(atlas.links):
        outside = upper(atlas.boxes[node, 0] - low, high - atlas.boxes[node, 1])
        node, places = visit(atlas, node, max(outside.real, outside.imag) <= limit)
        for place in places:
            rival = as_int(atlas.order[place])
            found.member[count] = rival
            found.distance[count] = _at_least(own, member, other, rival)
            count += found.distance[count] <= limit
    return count


@kernel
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
    rivals = Nearest(np.empty(len(other.extents), np.int64), np.empty(len(other.extents)))
    for member in range(start, stop):
        tree = tree_of(own.forest, member)
        best, least = as_int(-1), np.inf
        guess = guess_edge(other.atlas, scaled(tree.boxes[0, 0] + tree.boxes[0, 1], 0.5))
        limit = _at_least(own, member, other, guess) + zero
        for opening in (True, False):  # The likeliest rival sets the limit for all the others.
            count, tried = _gather(own, member, other, limit, rivals), best
            while count:
                place = 0
                for index in range(count):
                    place = index if rivals.distance[index] < rivals.distance[place] else place
                rival, bound = rivals.member[place], rivals.distance[place]
                if bound >= least:
                    break
                count = 0 if opening else count - 1
                rivals.member[place] = rivals.member[count]
                rivals.distance[place] = rivals.distance[count]
                distance = known.distance[rival]
                if rival == tried or distance >= least:
                    continue
                if known.member[rival] != member:
                    against, hint = tree_of(other.forest, rival), 0.99 * max(bound, distance)
                    if by_frechet:
                        distance = frechet_gap(tree, against, hint, least, zero, ACCURACY).distance
                    else:
                        distance = region_gap(tree, against, still(), hint, least, zero).distance
                if distance < least - zero:
                    best, least = rival, distance
            limit = least
        nearest.member[member], nearest.distance[member] = best, least
