"""Trees of boxes over edges, and the questions that they answer."""

import math
from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from ..lanes import greater
from ..pointers import Pointer, numbers, rows
from .points import ALIKE, ROUNDING, below, cross, foot, length, lower, squared, upper

LEAF_SIZE = 6


class Edge(NamedTuple):
    tail: complex
    head: complex


class Box(NamedTuple):
    low: complex
    high: complex


class Link(NamedTuple):
    start: np.uint32
    stop: np.uint32
    """The node's edges are those from `start` to `stop` in its tree's `order`."""
    skip: np.uint32
    """The node after its last descendant."""


class Tree(NamedTuple):
    """Nodes lie in depth-first order, so a search needs no stack: it goes on, or it skips."""

    edges: np.ndarray
    """(n, 2): an `Edge` a row, ring after ring."""
    order: np.ndarray
    """The edges' indices, leaf after leaf."""
    boxes: np.ndarray
    """(nodes, 2): a `Box` a row."""
    links: np.ndarray
    """(nodes, 3): a `Link` a row."""


class Forest(NamedTuple):
    """Trees laid end to end."""

    joined: Tree
    edge_starts: np.ndarray
    node_starts: np.ndarray

    def tree(self, index: int) -> Tree:
        own = slice(*self.edge_starts[index : index + 2])
        nodes = slice(*self.node_starts[index : index + 2])
        edges, order, boxes, links = self.joined
        return Tree(edges[own], order[own], boxes[nodes], links[nodes])

    def atlas(self) -> Tree:
        """A tree over the trees: its edges are the diagonals of their boxes."""
        return single_tree(self.joined.boxes[self.node_starts[:-1]])


class View(NamedTuple):
    """A `Tree` as the parts of a kernel take it."""

    edges: Pointer
    order: Pointer
    boxes: Pointer
    links: Pointer
    size: int
    """How many edges it has."""


@inline
def _view(tree: Tree, edge: int, size: int, node: int) -> View:
    edges, order, boxes, links = tree
    return View(
        rows(edges, edge, Edge),
        numbers(order, edge),
        rows(boxes, node, Box),
        rows(links, node, Link),
        size,
    )


@inline
def view_of(tree: Tree) -> View:
    return _view(tree, as_int(0), len(tree.edges), as_int(0))


@inline
def view_in(forest: Forest, index: int) -> View:
    joined, edge_starts, node_starts = forest
    start = edge_starts[index]
    return _view(joined, start, edge_starts[index + 1] - start, node_starts[index])


def plant(edges: np.ndarray, starts: np.ndarray) -> Forest:
    """A tree for each run of edges. No run may be empty."""
    count = len(edges)
    order, links = np.empty(count, np.uint32), np.empty((2 * count, 3), np.uint32)
    boxes, node_starts = np.empty((2 * count, 2), complex), np.zeros_like(starts)
    pending = np.empty(count, np.int64)
    _grow(Forest(Tree(edges, order, boxes, links), starts, node_starts), pending)
    used = node_starts[-1]
    return Forest(Tree(edges, order, boxes[:used].copy(), links[:used].copy()), starts, node_starts)


def single_tree(edges: np.ndarray) -> Tree:
    return plant(edges, np.array([0, len(edges)], np.int64)).joined


@kernel
def _grow(forest: Forest, pending: np.ndarray) -> None:
    for index in range(len(forest.edge_starts) - 1):
        nodes = _grow_tree(view_in(forest, index), numbers(pending, 0))
        forest.node_starts[index + 1] = forest.node_starts[index] + nodes


@routine
def _grow_tree(tree: View, stops: Pointer) -> int:
    """Returns how many nodes it has. `stops` is a stack: where the nodes still to come end."""
    edges, order, boxes, links, size = tree
    for edge in range(size):
        order[edge] = np.uint32(edge)
    stops[0] = size
    start, top, nodes = as_int(0), 0, 0
    while top >= 0:
        stop = stops[top]
        low = high = edges[order[start]].tail
        for place in range(start, stop):
            tail, head = edges[order[place]]
            low, high = lower(low, lower(tail, head)), upper(high, upper(tail, head))
        boxes[nodes] = Box(low, high)
        links[nodes] = Link(np.uint32(start), np.uint32(stop), np.uint32(nodes + 1))
        nodes += 1
        if stop - start > LEAF_SIZE:
            top += 1
            stops[top] = _halve(tree, start, stop, low, high)
        else:
            start, top = stop, top - 1
    for node in range(nodes - 1, -1, -1):
        first, last, skip = links[node]
        if last - first > LEAF_SIZE:
            links[node] = Link(first, last, links[links[skip].skip].skip)
    return nodes


@inline
def _halve(tree: View, start: int, stop: int, low: complex, high: complex) -> int:
    """Put first the edges in the lower half of the box's longer side. Returns where they end."""
    order, span, middle = tree.order, high - low, start
    wide, margin = below(span.imag, span.real, ALIKE), ALIKE * (span.real + span.imag)
    for place in range(start, stop):
        edge = order[place]
        tail, head = tree.edges[edge]
        offset = tail + head - low - high
        order[place] = order[middle]
        order[middle] = edge
        middle += (offset.real if wide else offset.imag) < -margin
    return middle if start < middle < stop else (start + stop) >> 1


@inline
def node_count(tree: View) -> int:
    return as_int(tree.links[0].skip)


@inline
def visit(tree: View, node: int, wanted: bool) -> tuple[int, range]:
    """The next node of a search, and the places in `order` to look at: a wanted leaf's, or none."""
    start, stop, skip = tree.links[node]
    stop = stop if wanted and skip == node + 1 else start
    return node + 1 if wanted else as_int(skip), range(as_int(start), as_int(stop))


@inline
def box_gap_squared(tree: View, node: int, point: complex) -> float:
    low, high = tree.boxes[node]
    return squared(upper(upper(low - point, point - high), 0j))


@inline
def edge_foot(tree: View, edge: int, point: complex) -> complex:
    tail, head = tree.edges[edge]
    return foot(point, tail, head)


@inline
def edge_gap_squared(tree: View, edge: int, point: complex) -> float:
    return squared(point - edge_foot(tree, edge, point))


@inline
def edge_gap(tree: View, edge: int, point: complex) -> float:
    return math.sqrt(edge_gap_squared(tree, edge, point))


@routine
def guess_edge(tree: View, point: complex) -> int:
    """An edge that is likely to be near."""
    node = as_int(0)
    while tree.links[node].skip != node + 1:
        second = as_int(tree.links[node + 1].skip)
        nearer = below(
            box_gap_squared(tree, second, point), box_gap_squared(tree, node + 1, point), ALIKE
        )
        node = second if nearer else node + 1
    return as_int(tree.order[tree.links[node].start])


@routine
def nearest_edge(tree: View, point: complex, edge: int, near: float) -> tuple[int, float]:
    """The nearest edge and its squared distance; or another, if it is within `near` of the point.

    The search first goes along the ring from `edge`, for as long as that comes nearer.
    """
    least, first, step = edge_gap_squared(tree, edge, point), edge, 1
    while True:
        other = edge + step
        gap = edge_gap_squared(tree, other, point) if 0 <= other < tree.size else np.inf
        if below(gap, least, ROUNDING):
            edge, least = other, gap
        elif step > 0 and edge == first:
            step = -1
        else:
            break
    node, nodes = as_int(0), node_count(tree) if below(near * near, least, ROUNDING) else 0
    while node < nodes:
        node, places = visit(tree, node, box_gap_squared(tree, node, point) < least)
        for place in places:
            other = as_int(tree.order[place])
            gap = edge_gap_squared(tree, other, point)
            if below(gap, least, ROUNDING):
                edge, least = other, gap
    return edge, least


@routine
def encloses(tree: View, point: complex) -> bool:
    """Whether a ray from the point crosses the rings an odd number of times."""
    inside, node = False, as_int(0)
    while node < node_count(tree):
        low, high = tree.boxes[node]
        on_ray = low.imag <= point.imag < high.imag and point.real <= high.real
        node, places = visit(tree, node, on_ray)
        for place in places:
            tail, head = tree.edges[tree.order[place]]
            tail, head = tail - point, head - point
            if (tail.imag > 0.0) != (head.imag > 0.0):
                inside ^= (cross(tail, head) > 0.0) == (head.imag > 0.0)
    return inside


@routine
def may_cross(tree: View, start: complex, end: complex) -> bool:
    """Whether a line meets an edge. One that it runs along may count as met."""
    low, high, along, node = lower(start, end), upper(start, end), end - start, as_int(0)
    while node < node_count(tree):
        box = tree.boxes[node]
        apart = upper(box.low - high, low - box.high)
        node, places = visit(tree, node, greater(apart.real, apart.imag) <= 0.0)
        for place in places:
            tail, head = tree.edges[tree.order[place]]
            astride = cross(along, tail - start) * cross(along, head - start) <= 0.0
            if astride and cross(head - tail, start - tail) * cross(head - tail, end - tail) <= 0.0:
                return True
    return False


@routine
def longest_chord(tree: View, margin: float) -> complex:
    """The vector between the two vertices that are farthest apart, to within `margin`."""
    chord, end = 0j, tree.edges[0].tail
    for turn in range(-2, tree.size):  # Two hops between far ends give a bound to prune by.
        point = end if turn < 0 else tree.edges[turn].tail
        node = as_int(0)
        while node < node_count(tree):
            low, high = tree.boxes[node]
            reach = upper(point - low, high - point)
            node, places = visit(tree, node, squared(reach) > squared(chord))
            for place in places:
                other = tree.edges[tree.order[place]].tail
                if below(squared(chord), squared(other - point), margin):
                    end, chord = other, other - point
    return chord


@kernel
def diameter_of(tree: Tree) -> float:
    return length(longest_chord(view_of(tree), 0.0))


def distances_to(tree: Tree, points: np.ndarray) -> np.ndarray:
    """Each point's distance to the nearest edge. Points that follow a ring go fastest."""
    distances = np.empty(len(points))
    _measure(tree, points, distances)
    return distances


@kernel
def _measure(tree: Tree, points: np.ndarray, distances: np.ndarray) -> None:
    view, edge, previous, distance = view_of(tree), as_int(0), 0j, -1.0
    for index in range(len(points)):
        point = points[index]
        if length(point - previous) > 2.0 * distance:
            edge = guess_edge(view, point)
        edge, least = nearest_edge(view, point, edge, 0.0)
        distance, previous = math.sqrt(least), point
        distances[index] = distance
