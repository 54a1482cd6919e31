"""The rings round the 4-connected regions of an image."""

import numpy as np

from ..compiling import kernel

RIGHT, UP, LEFT, DOWN = range(4)


def trace(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Follow the pixels' sides, with the region on the left, in an image with a border of zeros.

    Returns the corner at which each side begins, with pixel centres at whole numbers; where each
    ring's corners begin; and for each ring, the outer ring of its region and its label.
    """
    pixels, width = labels.ravel(), labels.shape[1]
    sides = 2 * sum(np.count_nonzero(pixels[step:] != pixels[:-step]) for step in (1, width))
    corners, starts = np.empty(sides, complex), np.empty(sides // 4 + 1, np.int64)
    owners = np.empty((sides // 4, 2), np.int64)
    marks = np.zeros(labels.size, np.int32), np.zeros(labels.size, bool)
    count = _trace(pixels, width, *marks, corners, starts, owners)
    return corners[: starts[count]], starts[: count + 1], owners[:count]


@kernel
def _trace(
    pixels: np.ndarray,
    width: int,
    ring_before: np.ndarray,
    ended: np.ndarray,
    corners: np.ndarray,
    starts: np.ndarray,
    owners: np.ndarray,
) -> int:
    """Row by row, an outer ring is first met where a run of pixels begins, a hole where one ends.

    `ring_before` gets the ring, from 1, along a pixel's left side, and `ended` whether one has
    passed its right side. Returns the number of rings.
    """
    steps, moves = (1, width, -1, -width), (1.0 + 0j, 1j, -1.0 + 0j, -1j)
    rings, count, run = 0, 0, 0
    for boundary in range(1, len(pixels)):
        if pixels[boundary] == pixels[boundary - 1]:
            continue
        for first in range(boundary - 1, boundary + 1):
            label, outer = pixels[first], first == boundary
            heading = DOWN if outer else UP
            if label == 0 or (ring_before[first] > 0 if outer else ended[first]):
                continue
            owners[rings, 0] = rings if outer else owners[ring_before[run] - 1, 0]
            owners[rings, 1], starts[rings] = label, count
            rings += 1
            corner = complex(first % width, first // width) + (-0.5 + 0.5j if outer else 0.5 - 0.5j)
            pixel, way = first, heading
            while True:
                if way == DOWN:
                    ring_before[pixel] = rings
                elif way == UP:
                    ended[pixel] = True
                corners[count] = corner
                corner += moves[way]
                count += 1
                ahead, right = pixel + steps[way], (way + 3) % 4
                if pixels[ahead] != label:
                    way = (way + 1) % 4
                elif pixels[ahead + steps[right]] != label:
                    pixel = ahead
                else:
                    pixel, way = ahead + steps[right], right
                if pixel == first and way == heading:
                    break
        run = boundary
    starts[rings] = count
    return rings
