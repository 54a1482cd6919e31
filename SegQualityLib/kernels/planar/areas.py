"""The exact areas that two sets of rings share and do not share."""

from typing import NamedTuple

import numpy as np

from ..compiling import as_int, inline, kernel
from ..lanes import lesser
from ..pointers import Pointer, numbers, rows
from .trees import Edge

FIRST, SECOND, BOTH = 1, 2, 3
NON_ZERO, ODD = -1, 1
"""Rules for what is inside: the bits of the winding number that count."""
_NO_FLANKS = np.empty((0, 2), complex)


class Active(NamedTuple):
    """An edge that the sweep has reached and not yet passed."""

    bottom: float
    top: float
    x: float
    """At its bottom."""
    slope: float
    first: float
    second: float
    """What crossing it adds to the winding numbers of the two sets."""


def area_parts(
    first: np.ndarray, second: np.ndarray, noise: float, rule: int = NON_ZERO
) -> tuple[float, float, float]:
    """The areas inside both, only the first and only the second of two (n, 2) arrays of edges."""
    areas = _swept(first, second, noise, rule, _NO_FLANKS)[0]
    return float(areas[BOTH]), float(areas[FIRST]), float(areas[SECOND])


def shared_edges(
    first: np.ndarray, second: np.ndarray, noise: float, rule: int = NON_ZERO
) -> np.ndarray:
    """The edges round what is inside both, in no order, with the inside on their left."""
    count = _swept(first, second, noise, rule, _NO_FLANKS)[1]
    flanks = np.empty((count, 2), complex)
    _swept(first, second, noise, rule, flanks)
    # Along each level, edges lead from where flanks arrive to where others leave.
    ends = flanks.ravel()
    order = np.lexsort((ends.real, ends.imag))
    flow = np.where(order % 2, 1, -1).cumsum()[:-1]
    levels = np.column_stack([ends[order[:-1]], ends[order[1:]]])
    levels[flow < 0] = levels[flow < 0, ::-1]
    return np.concatenate([flanks, levels.repeat(np.abs(flow), axis=0)])


def _swept(
    first: np.ndarray, second: np.ndarray, noise: float, rule: int, flanks: np.ndarray
) -> tuple[np.ndarray, int]:
    edges, areas = np.concatenate([first, second]), np.zeros(4)
    order = np.argsort(np.minimum(edges[:, 0].imag, edges[:, 1].imag), kind="stable")
    levels, room = np.unique(edges[:, 0].imag), np.empty((len(edges), len(Active._fields)))
    return areas, _sweep(edges, order, len(first), levels, noise, rule, room, areas, flanks)


@inline
def _x_at(edge: Active, y: float) -> float:
    return edge.x + (y - edge.bottom) * edge.slope


@inline
def _activated(edge: Edge, is_first: bool) -> Active:
    tail, head = edge
    low, high, winding = (tail, head, 1.0) if tail.imag < head.imag else (head, tail, -1.0)
    slope = (high.real - low.real) / (high.imag - low.imag)
    return Active(
        low.imag, high.imag, low.real, slope, winding * is_first, winding * (not is_first)
    )


@inline
def _untangle(active: Pointer, count: int, bottom: float, top: float, noise: float) -> float:
    """Sort the edges from left to right. Returns how far up from `bottom` that order holds."""
    while True:
        middle = (bottom + top) / 2.0
        for index in range(1, count):
            edge = active[index]
            while index and _x_at(active[index - 1], middle) > _x_at(edge, middle):
                active[index], active[index - 1] = active[index - 1], edge
                index -= 1
        lowest = top
        for index in range(1, count):
            left, right = active[index - 1], active[index]
            below = _x_at(right, bottom) - _x_at(left, bottom)
            above = _x_at(right, top) - _x_at(left, top)
            if below * above < 0.0 and lesser(abs(below), abs(above)) > noise:
                crossing = bottom + (top - bottom) * below / (below - above)
                lowest = lesser(lowest, crossing) if crossing > bottom else lowest
        if lowest == top:
            return top
        top = lowest


@kernel
def _sweep(
    edges: np.ndarray,
    order: np.ndarray,
    first_count: int,
    levels: np.ndarray,
    noise: float,
    rule: int,
    room: np.ndarray,
    areas: np.ndarray,
    flanks: np.ndarray,
) -> int:
    """Between two heights with no vertex or crossing between them, every part is a trapezium.

    Returns how many flanks the shared trapezia have; they are stored as far as `flanks` reaches.
    """
    waiting, active, stored = rows(edges, 0, Edge), rows(room, 0, Active), rows(flanks, 0, Edge)
    sums, count, taken, found = numbers(areas, 0), as_int(0), 0, 0
    for level in range(len(levels) - 1):
        bottom, ceiling, kept = levels[level], levels[level + 1], 0
        for index in range(count):
            active[kept] = active[index]
            kept += active[kept].top > bottom
        count = kept
        while taken < len(order):
            number = order[taken]
            edge = active[count] = _activated(waiting[number], number < first_count)
            if edge.bottom > bottom:
                break
            count += edge.top > edge.bottom
            taken += 1
        while bottom < ceiling:
            top = _untangle(active, count, bottom, ceiling, noise)
            middle, first, second, shared = (bottom + top) / 2.0, 0.0, 0.0, False
            for index in range(count):
                edge = active[index]
                first, second = first + edge.first, second + edge.second
                part = FIRST * (as_int(first) & rule != 0) + SECOND * (as_int(second) & rule != 0)
                if index + 1 < count:
                    width = _x_at(active[index + 1], middle) - _x_at(edge, middle)
                    if width <= noise:
                        continue
                    sums[part] += width * (top - bottom)
                if shared != (part == BOTH):
                    shared = not shared
                    low, high = complex(_x_at(edge, bottom), bottom), complex(_x_at(edge, top), top)
                    if found < len(flanks):
                        stored[found] = Edge(high, low) if shared else Edge(low, high)
                    found += 1
            bottom = top
    return found
