"""The exact areas that two sets of rings share and do not share."""

import numpy as np

from ..compiling import inline, kernel, routine

BOTTOM, TOP, X, SLOPE, WINDING, SIDE = range(6)
FIRST, SECOND, BOTH = 1, 2, 3
NON_ZERO, ODD = -1, 1
"""Rules for what is inside: the bits of the winding number that count."""


def area_parts(
    first: np.ndarray, second: np.ndarray, noise: float, rule: int = NON_ZERO
) -> tuple[float, float, float]:
    """The areas inside both, only the first and only the second of two (n, 2) arrays of edges."""
    areas = _swept(first, second, noise, rule, np.empty((0, 2), complex))[0]
    return float(areas[BOTH]), float(areas[FIRST]), float(areas[SECOND])


def shared_edges(
    first: np.ndarray, second: np.ndarray, noise: float, rule: int = NON_ZERO
) -> np.ndarray:
    """The edges round what is inside both, in no order, with the inside on their left."""
    flanks = np.empty(
        (_swept(first, second, noise, rule, np.empty((0, 2), complex))[1], 2), complex
    )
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
    levels, active = np.unique(edges[:, 0].imag), np.empty((len(edges), 6))
    return areas, _sweep(edges, order, len(first), levels, noise, rule, active, areas, flanks)


@inline
def _x_at(active: np.ndarray, index: int, y: float) -> float:
    return active[index, X] + (y - active[index, BOTTOM]) * active[index, SLOPE]


@routine
def _untangle(active: np.ndarray, bottom: float, top: float, noise: float) -> float:
    """Sort the edges from left to right. Returns how far up from `bottom` that order holds."""
    while True:
        middle = (bottom + top) / 2.0
        for index in range(1, len(active)):
            while index and _x_at(active, index - 1, middle) > _x_at(active, index, middle):
                for field in range(active.shape[1]):
                    held = active[index, field]
                    active[index, field], active[index - 1, field] = active[index - 1, field], held
                index -= 1
        lowest = top
        for index in range(1, len(active)):
            below = _x_at(active, index, bottom) - _x_at(active, index - 1, bottom)
            above = _x_at(active, index, top) - _x_at(active, index - 1, top)
            if below * above < 0.0 and min(abs(below), abs(above)) > noise:
                crossing = bottom + (top - bottom) * below / (below - above)
                lowest = min(lowest, crossing) if crossing > bottom else lowest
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
    active: np.ndarray,
    areas: np.ndarray,
    flanks: np.ndarray,
) -> int:
    """Between two heights with no vertex or crossing between them, every part is a trapezium.

    Returns how many flanks the shared trapezia have; they are stored if there is room.
    """
    count, taken, found = 0, 0, 0
    for level in range(len(levels) - 1):
        bottom, ceiling, kept = levels[level], levels[level + 1], 0
        for index in range(count):
            for field in range(active.shape[1]):
                active[kept, field] = active[index, field]
            kept += active[index, TOP] > bottom
        count = kept
        while taken < len(order):
            tail, head = edges[order[taken], 0], edges[order[taken], 1]
            low, high = (tail, head) if tail.imag < head.imag else (head, tail)
            if low.imag > bottom:
                break
            active[count, BOTTOM], active[count, TOP] = low.imag, high.imag
            active[count, X], active[count, SLOPE] = low.real, (high - low).real / (high - low).imag
            active[count, WINDING] = 1.0 if tail.imag < head.imag else -1.0
            active[count, SIDE] = order[taken] >= first_count
            count += high.imag > low.imag
            taken += 1
        while bottom < ceiling:
            top = _untangle(active[:count], bottom, ceiling, noise)
            middle, first, second, shared = (bottom + top) / 2.0, 0.0, 0.0, False
            for index in range(count):
                first += active[index, WINDING] * (1.0 - active[index, SIDE])
                second += active[index, WINDING] * active[index, SIDE]
                part = FIRST * (int(first) & rule != 0) + SECOND * (int(second) & rule != 0)
                beside = index + 1
                if beside < count:
                    width = _x_at(active, beside, middle) - _x_at(active, index, middle)
                    if width <= noise:
                        continue
                    areas[part] += width * (top - bottom)
                if shared != (part == BOTH):
                    shared = not shared
                    if found < len(flanks):
                        flanks[found, int(shared)] = complex(_x_at(active, index, bottom), bottom)
                        flanks[found, 1 - shared] = complex(_x_at(active, index, top), top)
                    found += 1
            bottom = top
    return found
