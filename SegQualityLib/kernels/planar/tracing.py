"""The rings round the 4-connected regions of an image."""

import numpy as np

from ..compiling import kernel


@kernel
def count_sides(labels: np.ndarray) -> int:
    """How many sides of labelled pixels face another label. The image has a border of zeros."""
    count = 0
    for y in range(1, labels.shape[0]):
        row, below = labels[y], labels[y - 1]
        for x in range(1, labels.shape[1]):
            own, left, under = row[x], row[x - 1], below[x]
            count += (own != left) * ((own != 0) + (left != 0))
            count += (own != under) * ((own != 0) + (under != 0))
    return count


@kernel
def trace(labels: np.ndarray, corners: np.ndarray, starts: np.ndarray, owners: np.ndarray) -> int:
    """Follow the pixels' sides with the region on the left, and return the number of rings.

    `corners` gets the corner at which each side begins, with pixel centres at whole numbers.
    `owners` gets, for each ring, the outer ring of its region and its label. Row by row, an outer
    ring is first met where a run of pixels begins, and a hole where one ends.
    """
    width, pixels = labels.shape[1], labels.ravel()
    ring_before, ended = np.zeros(len(pixels), np.int32), np.zeros(len(pixels), np.bool_)
    steps, moves = (1, width, -1, -width), (1.0 + 0j, 1j, -1.0 + 0j, -1j)
    rings, count, run = 0, 0, 0
    for boundary in range(1, len(pixels)):
        if pixels[boundary] == pixels[boundary - 1]:
            continue
        for first, heading in ((boundary - 1, 1), (boundary, 3)):
            label, outer = pixels[first], heading == 3
            if label == 0 or (ring_before[first] > 0 if outer else ended[first]):
                continue
            owners[rings, 0] = rings if outer else owners[ring_before[run] - 1, 0]
            owners[rings, 1], starts[rings] = label, count
            rings += 1
            corner = complex(first % width, first // width) + (-0.5 + 0.5j if outer else 0.5 - 0.5j)
            pixel, way = first, heading
            while True:
                if way == 3:
                    ring_before[pixel] = rings
                elif way == 1:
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
