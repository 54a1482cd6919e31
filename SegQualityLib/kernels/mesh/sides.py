"""Samples that must lie on one side of a closed mesh, so that one ray serves them all."""

import numpy as np

from ..compiling import bare_kernel
from ..pointers import numbers
from ..vectors import row, squared_gap

_LOOK_BACK = 8


def grouped(
    points: np.ndarray, distances: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One point of each group, and the weighted sum of its distances.

    No surface lies within a point's distance of it, so points whose balls overlap are on one side.
    Points on the mesh are left out. Neighbours should follow each other.
    """
    firsts, moments = np.empty(len(points), np.int64), np.empty(len(points))
    count = _group(points, distances, weights, np.zeros(_LOOK_BACK, np.int64), firsts, moments)
    return points.take(firsts[:count], axis=0), moments[:count].copy()


@bare_kernel
def _group(
    points: np.ndarray,
    distances: np.ndarray,
    weights: np.ndarray,
    recent: np.ndarray,
    firsts: np.ndarray,
    moments: np.ndarray,
) -> int:
    """Returns the number of groups."""
    count, radii, latest = 0, numbers(distances, 0), numbers(recent, 0)
    for index in range(len(points)):
        if radii[index] == 0:
            continue
        group, here = count, row(points, index)
        for other in range(index - 1, max(index - _LOOK_BACK, 0) - 1, -1):
            together = (radii[index] + radii[other]) * 0.999
            if (squared_gap(here, row(points, other)) < together**2) & (radii[other] > 0):
                group = latest[other & _LOOK_BACK - 1]
                break
        firsts[np.uint64(count)], latest[index & _LOOK_BACK - 1] = index, group
        moments[np.uint64(count)] = 0.0
        count += group == count
        moments[np.uint64(group)] += radii[index] * weights[index]
    return count
