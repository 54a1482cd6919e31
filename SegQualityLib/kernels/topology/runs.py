"""Runs of voxels that touch. A run is the voxel numbers from its start to before its stop."""

import numpy as np

from ..compiling import bare_kernel, inline


@inline
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@bare_kernel
def number_pieces(
    starts: np.ndarray, stops: np.ndarray, moves: np.ndarray, pieces: np.ndarray
) -> int:
    """Number each run's connected piece, in the order of their first runs, and count them.

    A row of `moves` is the step to a neighbouring row of voxels, and how far a run reaches past its
    ends there.
    """
    for run in range(len(starts)):
        pieces[run] = run
    for move in range(len(moves)):
        step, reach, first = moves[move, 0], moves[move, 1], 0
        for run in range(len(starts)):
            while first < len(starts) and stops[first] <= starts[run] + step - reach:
                first += 1
            other = first
            while other < len(starts) and starts[other] < stops[run] + step + reach:
                a, b = _root(pieces, np.int64(run)), _root(pieces, np.int64(other))
                pieces[max(a, b)] = min(a, b)
                other += 1
    count = 0
    for run in range(len(starts)):  # A parent precedes its children, so it is numbered first.
        is_root = pieces[run] == run
        pieces[run] = count if is_root else pieces[pieces[run]]
        count += is_root
    return count
