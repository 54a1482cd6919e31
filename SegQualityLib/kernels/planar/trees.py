"""Trees of boxes over edges, and the questions that they answer."""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from .points import cross, foot, length, lower, squared, upper

LEAF_SIZE = 6
START, STOP, SKIP = 0, 1, 2


class Tree(NamedTuple):
    """Nodes lie in depth-first order, so a search needs no stack: it goes on, or it skips."""

    edges: np.ndarray
    """(n, 2): tails and heads, ring after ring. A box is stored as its diagonal."""
    order: np.ndarray
    """The edges' indices, leaf after leaf."""
    boxes: np.ndarray
    """(nodes, 2): the lowest and the highest corner."""
    links: np.ndarray
    """(nodes, 3): the node's START and STOP in `order`, and the node after its last descendant."""


class Forest(NamedTuple):
    """Trees laid end to end."""

    joined: Tree
    edge_starts: np.ndarray
    node_starts: np.ndarray


@inline
def tree_of(forest: Forest, index: int) -> Tree:
    edges = slice(forest.edge_starts[index], forest.edge_starts[index + 1])
    nodes = slice(forest.node_starts[index], forest.node_starts[index + 1])
    joined = forest.joined
    return Tree(joined.edges[edges], joined.order[edges], joined.boxes[nodes], joined.links[nodes])


def plant(edges: np.ndarray, starts: np.ndarray) -> Forest:
    """A tree for each run of edges. No run may be empty."""
    count = len(edges)
    order, links = np.empty(count, np.uint32), np.empty((2 * count, 3), np.uint32)
    boxes, node_starts = np.empty((2 * count, 2), complex), np.zeros_like(starts)
    _grow(Forest(Tree(edges, order, boxes, links), starts, node_starts), np.empty_like(links))
    used = node_starts[-1]
    return Forest(Tree(edges, order, boxes[:used].copy(), links[:used].copy()), starts, node_starts)


def single_tree(edges: np.ndarray) -> Tree:
    return plant(edges, np.array([0, len(edges)], np.int64)).joined


@kernel
def _grow(forest: Forest, pending: np.ndarray) -> None:
    for index in range(len(forest.edge_starts) - 1):
        forest.node_starts[index + 1] = len(forest.joined.boxes)
        nodes = _grow_tree(tree_of(forest, index), pending)
        forest.node_starts[index + 1] = forest.node_starts[index] + nodes


@routine
def _grow_tree(tree: Tree, pending: np.ndarray) -> int:
    edges, order, boxes, links = tree
    for edge in range(len(edges)):
        order[edge] = edge
    pending[0, START], pending[0, STOP] = 0, len(edges)
    waiting, nodes = 1, 0
    while waiting:
        waiting -= 1
        start, stop = as_int(pending[waiting, START]), as_int(pending[waiting, STOP])
        low = high = edges[order[start], 0]
        for edge in order[start:stop]:
            low = lower(low, lower(edges[edge, 0], edges[edge, 1]))
            high = upper(high, upper(edges[edge, 0], edges[edge, 1]))
        boxes[nodes, 0], boxes[nodes, 1] = low, high
        links[nodes, START], links[nodes, STOP] = start, stop
        nodes += 1
        if stop - start > LEAF_SIZE:
            middle = start + _halve(edges, order[start:stop], low, high)
            pending[waiting, START], pending[waiting, STOP] = middle, stop
            pending[waiting + 1, START], pending[waiting + 1, STOP] = start, middle
            waiting += 2
    for node in range(nodes - 1, -1, -1):
        leaf = links[node, STOP] - links[node, START] <= LEAF_SIZE
        links[node, SKIP] = node + 1 if leaf else links[links[node + 1, SKIP], SKIP]
    return nodes


@inline
def _halve(edges: np.ndarray, order: np.ndarray, low: complex, high: complex) -> int:
    """Put first the edges in the lower half of the box's longer side, and count them."""
    wide = (high - low).real > (high - low).imag
    count = 0
    for place in range(len(order)):
        edge = order[place]
        offset = edges[edge, 0] + edges[edge, 1] - low - high
        order[place] = order[count]
        order[count] = edge
        count += (offset.real if wide else offset.imag) < 0.0
    return count if 0 < count < len(order) else len(order) // 2


@inline
def visit(tree: Tree, node: int, wanted: bool) -> tuple[int, range]:
    """The next node of a search, and the places in `order` to look at: a wanted leaf's, or none."""
    start, skip = tree.links[node, START], as_int(tree.links[node, SKIP])
    stop = tree.links[node, STOP] if wanted and skip == node + 1 else start
    return node + 1 if wanted else skip, range(np.uint64(start), np.uint64(stop))


@inline
def box_gap_squared(tree: Tree, node: int, point: complex) -> float:
    return squared(upper(upper(tree.boxes[node, 0] - point, point - tree.boxes[node, 1]), 0j))


@inline
def edge_foot(edges: np.ndarray, edge: int, point: complex) -> complex:
    return foot(point, edges[np.uint64(edge), 0], edges[np.uint64(edge), 1])


@inline
def edge_gap_squared(edges: np.ndarray, edge: int, point: complex) -> float:
    return squared(point - edge_foot(edges, edge, point))


@routine
def guess_edge(tree: Tree, point: complex) -> int:
    """An edge that is likely to be near."""
    node = as_int(0)
    while tree.links[node, SKIP] != node + 1:
        second = as_int(tree.links[node + 1, SKIP])
        nearer = box_gap_squared(tree, second, point) < box_gap_squared(tree, node + 1, point)
        node = second if nearer else node + 1
    return as_int(tree.order[tree.links[node, START]])


@routine
def slide(edges: np.ndarray, point: complex, edge: int) -> tuple[int, float]:
    """Go along the ring from `edge` while that comes nearer: the edge and its squared distance."""
    least = edge_gap_squared(edges, edge, point)
    first = edge
    for step in (1, -1):
        while 0 <= edge + step < len(edges):
            gap = edge_gap_squared(edges, edge + step, point)
            if gap >= least:
                break
            edge, least = edge + step, gap
        if edge != first:
            break
    return edge, least


@routine
def nearest_edge(tree: Tree, point: complex, edge: int, least: float) -> tuple[int, float]:
    """The nearest edge and its squared distance, given those of any edge."""
    node = as_int(0)
    while node < len(tree.links):
        node, places = visit(tree, node, box_gap_squared(tree, node, point) < least)
        for place in places:
            other = as_int(tree.order[place])
            gap = edge_gap_squared(tree.edges, other, point)
            if gap < least:
                edge, least = other, gap
    return edge, least


@routine
def encloses(tree: Tree, point: complex) -> bool:
    """Whether a ray from the point crosses the rings an odd number of times."""
    inside, node = False, as_int(0)
    while node < len(tree.links):
        low, high = tree.boxes[node, 0], tree.boxes[node, 1]
        on_ray = low.imag <= point.imag < high.imag and point.real <= high.real
        node, places = visit(tree, node, on_ray)
        for place in places:
            edge = as_int(tree.order[place])
            tail, head = tree.edges[edge, 0] - point, tree.edges[edge, 1] - point
            if (tail.imag > 0.0) != (head.imag > 0.0):
                inside ^= (cross(tail, head) > 0.0) == (head.imag > 0.0)
    return inside


@routine
def may_cross(tree: Tree, start: complex, end: complex) -> bool:
    """Whether a line meets an edge. One that it runs along may count as met."""
    low, high, along, node = lower(start, end), upper(start, end), end - start, as_int(0)
    while node < len(tree.links):
        apart = upper(tree.boxes[node, 0] - high, low - tree.boxes[node, 1])
        node, places = visit(tree, node, max(apart.real, apart.imag) <= 0.0)
        for place in places:
            tail, head = tree.edges[tree.order[place], 0], tree.edges[tree.order[place], 1]
            astride = cross(along, tail - start) * cross(along, head - start) <= 0.0
            if astride and cross(head - tail, start - tail) * cross(head - tail, end - tail) <= 0.0:
                return True
    return False


@kernel
def longest_chord(tree: Tree) -> complex:
    """The vector between the two vertices that are farthest apart."""
    chord, end = 0j, tree.edges[0, 0]
    for turn in range(-2, len(tree.edges)):  # Two hops between far ends give a bound to prune by.
        point = end if turn < 0 else tree.edges[turn, 0]
        node = as_int(0)
        while node < len(tree.links):
            reach = upper(point - tree.boxes[node, 0], tree.boxes[node, 1] - point)
            node, places = visit(tree, node, squared(reach) > squared(chord))
            for place in places:
                edge = as_int(tree.order[place])
                if squared(tree.edges[edge, 0] - point) > squared(chord):
                    end = tree.edges[edge, 0]
                    chord = end - point
    return chord


@kernel
def distances_to(tree: Tree, points: np.ndarray, distances: np.ndarray) -> None:
    """Each point's distance to the nearest edge. Points that follow a ring go fastest."""
    edge = as_int(0)
    for index, point in enumerate(points):
        if index == 0 or length(point - points[index - 1]) > 2.0 * distances[index - 1]:
            edge = guess_edge(tree, point)
        edge, least = slide(tree.edges, point, edge)
        edge, least = nearest_edge(tree, point, edge, least)
        distances[index] = least**0.5
