"""One pass over a label array that finds where each label is."""

import numpy as np

from .compiling import inline, kernel

_BLOCK = 16


@inline
def _all_are(row: np.ndarray, first: int, label: int) -> bool:
    differing = 0
    for step in range(_BLOCK):
        differing |= row[np.uint64(first + step)] != label
    return not differing


@kernel
def survey_labels(
    labels: np.ndarray, counts: np.ndarray, lows: np.ndarray, highs: np.ndarray
) -> None:
    """Add each non-zero label's voxels to `counts`, and grow its box `lows` to `highs`."""
    width = labels.shape[2]
    for k in range(labels.shape[0]):
        for j in range(labels.shape[1]):
            row = labels[k, j]
            brightest = row[0]
            for i in range(width):  # This vectorises, and most rows end here.
                brightest = row[i] if row[i] > brightest else brightest
            start = 0 if brightest else width
            while start < width:
                label = row[np.uint64(start)]
                stop = start + 1
                while stop + _BLOCK <= width and _all_are(row, stop, label):
                    stop += _BLOCK
                while stop < width and row[np.uint64(stop)] == label:
                    stop += 1
                if label:
                    counts[label] += stop - start
                    lows[label, 0] = min(lows[label, 0], k)
                    lows[label, 1] = min(lows[label, 1], j)
                    lows[label, 2] = min(lows[label, 2], start)
                    highs[label, 0] = k + 1
                    highs[label, 1] = max(highs[label, 1], j + 1)
                    highs[label, 2] = max(highs[label, 2], stop)
                start = stop
