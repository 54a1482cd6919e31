"""A mask's cells as a limit leaves them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...geometry.limit import Limit
from ...geometry.mask import Cells, Mask
from ...kernels.cells import classify

_BIT_COUNTS = np.array([known.bit_count() for known in range(256)], np.uint8)


@dataclass(frozen=True, eq=False)
class LimitedCells:
    cells: Cells
    known: np.ndarray | None
    """Which of each cell's corners lie in the limit; None without one."""

    @property
    def eighths(self) -> np.ndarray:
        """How much of each cell lies in the limit."""
        return _BIT_COUNTS[self.known]

    @property
    def is_cut(self) -> bool:
        """Whether the boundary runs through a cell that is not wholly in the limit."""
        cases = self.cells.cases
        return (
            self.known is not None and ((self.known != 255) & (cases != 0) & (cases != 255)).any()
        )


def limited_cells(mask: Mask, limit: Limit | None) -> LimitedCells:
    cells = mask.cells()
    if limit is None:
        return LimitedCells(cells, None)
    known = classify(np.array(limit.on_grid(cells.grid).T, order="C"))
    return LimitedCells(replace(cells, cases=_continued_cases()[known, cells.cases]), known)


@cache
def _continued_cases() -> np.ndarray:
    """For [known corners, case], the case with each other corner copied from the nearest known.

    The surface then runs straight through the limit's boundary instead of closing along it, and
    nothing outside the limit has any effect.
    """
    table, cases = np.zeros((256, 256), np.uint8), np.arange(256, dtype=np.uint8)
    for known in range(1, 256):
        for corner in range(8):
            sources = [other for other in range(8) if known >> other & 1]
            source = sources[np.argmin([(other ^ corner).bit_count() for other in sources])]
            table[known] |= (cases >> source & 1) << corner
    return table
