"""How much of a contour lies farther than a tolerance from another."""

import numpy as np

from ..compiling import as_int, inline, kernel, routine
from .points import cross, dot, length, scaled
from .trees import Tree, box_gap_squared, visit


@inline
def _where(start: float, rate: float, low: float, high: float) -> tuple[float, float]:
    """The range of t in which `start + t * rate` is from `low` to `high`."""
    if rate == 0.0:
        return (-np.inf, np.inf) if low <= start <= high else (np.inf, -np.inf)
    first, second = (low - start) / rate, (high - start) / rate
    return min(first, second), max(first, second)


@routine
def _covered(
    tail: complex, head: complex, size: float, tolerance: float, zero: float
) -> tuple[float, float]:
    """The part of the x axis, from 0 to `size`, that is within `tolerance` of an edge."""
    span = length(head - tail)
    along = scaled(head - tail, 1.0 / span)
    low, high = _where(-dot(tail, along), along.real, 0.0, span)
    low, high = max(low, 0.0), min(high, size)
    offset, drift = cross(tail, along), -along.imag
    if max(abs(offset + low * drift), abs(offset + high * drift)) > tolerance + zero:
        near = _where(offset, drift, -tolerance, tolerance)  # Only a tie all along has a margin.
        low, high = max(low, near[0]), min(high, near[1])
    if low > high:
        low, high = np.inf, -np.inf
    for end in (tail, head):
        if abs(end.imag) <= tolerance:
            reach = (tolerance**2 - end.imag**2) ** 0.5
            if end.real + reach >= 0.0 and end.real - reach <= size:
                low, high = min(low, end.real - reach), max(high, end.real + reach)
    return max(low, 0.0), min(high, size)


@kernel
def length_beyond(edges: np.ndarray, other: Tree, tolerance: float, zero: float) -> float:
    """The exact length of `edges` that is farther than `tolerance` from `other`."""
    lows, highs, total = np.empty(len(other.edges)), np.empty(len(other.edges)), 0.0
    for index in range(len(edges)):
        tail, head = edges[index, 0], edges[index, 1]
        size, middle = length(head - tail), scaled(tail + head, 0.5)
        to_axis = scaled((head - tail).conjugate(), 1.0 / size)
        reach, count, node = (size / 2.0 + tolerance + zero) ** 2, 0, as_int(0)
        while node < len(other.links):
            node, places = visit(other, node, box_gap_squared(other, node, middle) <= reach)
            for place in places:
                edge = as_int(other.order[place])
                ends = other.edges[edge, 0] - tail, other.edges[edge, 1] - tail
                low, high = _covered(ends[0] * to_axis, ends[1] * to_axis, size, tolerance, zero)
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
            reached = max(reached, highs[slot]) if slot < count else size
    return total
