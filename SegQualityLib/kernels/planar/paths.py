"""How much of a contour lies farther than a tolerance from another."""

import math

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from ..lanes import greater, lesser
from ..pointers import numbers
from .points import cross, dot, length, scaled, times
from .trees import Tree, box_gap_squared, node_count, view_of, visit


@inline
def _where(start: float, rate: float, low: float, high: float) -> tuple[float, float]:
    """The range of t in which `start + t * rate` is from `low` to `high`."""
    if rate == 0.0:
        return (-np.inf, np.inf) if low <= start <= high else (np.inf, -np.inf)
    first, second = (low - start) / rate, (high - start) / rate
    return lesser(first, second), greater(first, second)


@routine
def _covered(
    tail: complex, head: complex, size: float, tolerance: float, zero: float
) -> tuple[float, float]:
    """The part of the x axis, from 0 to `size`, that is within `tolerance` of an edge."""
    span = length(head - tail)
    along = scaled(head - tail, 1.0 / span)
    low, high = _where(-dot(tail, along), along.real, 0.0, span)
    low, high = greater(low, 0.0), lesser(high, size)
    offset, drift = cross(tail, along), -along.imag
    if greater(abs(offset + low * drift), abs(offset + high * drift)) > tolerance + zero:
        near = _where(offset, drift, -tolerance, tolerance)  # Only a tie all along has a margin.
        low, high = greater(low, near[0]), lesser(high, near[1])
    if low > high:
        low, high = np.inf, -np.inf
    for end in (tail, head):
        if abs(end.imag) <= tolerance:
            reach = math.sqrt(tolerance**2 - end.imag**2)
            if end.real + reach >= 0.0 and end.real - reach <= size:
                low, high = lesser(low, end.real - reach), greater(high, end.real + reach)
    return greater(low, 0.0), lesser(high, size)


def length_beyond(edges: np.ndarray, other: Tree, tolerance: float, zero: float) -> float:
    """The exact length of `edges` that is farther than `tolerance` from `other`."""
    return _length_beyond(edges, other, tolerance, zero, np.empty(2 * len(other.edges)))


@kernel
def _length_beyond(
    edges: np.ndarray, other: Tree, tolerance: float, zero: float, scratch: np.ndarray
) -> float:
    view, total = view_of(other), 0.0
    lows, highs = numbers(scratch, 0), numbers(scratch, view.size)  # One edge's parts, in order.
    for index in range(len(edges)):
        tail, head = edges[index, 0], edges[index, 1]
        size, middle = length(head - tail), scaled(tail + head, 0.5)
        to_axis = scaled((head - tail).conjugate(), 1.0 / size)
        reach, count, node = (size / 2.0 + tolerance + zero) ** 2, 0, as_int(0)
        while node < node_count(view):
            node, places = visit(view, node, box_gap_squared(view, node, middle) <= reach)
            for place in places:
                start, end = view.edges[view.order[place]]
                start, end = times(start - tail, to_axis), times(end - tail, to_axis)
                low, high = _covered(start, end, size, tolerance, zero)
                if low < high:
                    slot = count
                    while slot and lows[slot - 1] > low:
                        lows[slot], highs[slot] = lows[slot - 1], highs[slot - 1]
                        slot -= 1
                    lows[slot], highs[slot], count = low, high, count + 1
        reached = 0.0
        for slot in range(count + 1):
            bare = (lows[slot] if slot < count else size) - reached
            total += bare if bare > zero or not count else 0.0
            reached = greater(reached, highs[slot]) if slot < count else size
    return total
