"""Where a skeleton's voxels lie, the links between them, and which of them another mask has."""

import numpy as np

from ..compiling import as_int, bare_kernel
from ..pointers import numbers
from ..pointers import row as row_of
from ..vectors import dot, minus, triple
from .bits import MARGIN, PLACES, bits_where, lowest, neighbourhood

_STEPS = PLACES.T - 1
"""To each neighbour."""
_DETOURS = np.array(
    [bits_where(((to == _STEPS) | (_STEPS == 0)).all(1) & (to != _STEPS).any(1)) for to in _STEPS]
)
"""For each neighbour, those that lie on the way to it."""

Box = tuple[int, ...]
"""The steps among the bits along a mask's three axes, and then its sizes with the margin."""


@bare_kernel
def locate(
    voxels: np.ndarray,
    box: Box,
    other: np.ndarray,
    other_box: Box,
    offset: tuple[int, ...],
    ijk: np.ndarray,
    held: np.ndarray,
) -> None:
    """`offset` is the index in the other mask of this one's first voxel."""
    for index in range(len(voxels)):
        bit, inside = MARGIN, True
        for axis in range(3):
            place = (voxels[index] - MARGIN) // box[axis] % box[3 + axis]
            ijk[index, axis] = place - 1
            bit += (place + offset[axis]) * other_box[axis]
            inside &= 0 <= place + offset[axis] < other_box[3 + axis]
        held[index] = inside and other[bit >> 6] >> (bit & 63) & 1 == 1


@bare_kernel
def link(
    octets: np.ndarray,
    voxels: np.ndarray,
    plane: int,
    row: int,
    ijk: np.ndarray,
    affine: np.ndarray,
    links: np.ndarray,
    lengths_mm: np.ndarray,
) -> int:
    """Link neighbours, unless that would cut a corner, and give each half of the link's length."""
    count = 0
    for tail in range(len(voxels)):
        around = neighbourhood(numbers(octets, 0), voxels[tail], plane, row)
        later, head = around >> 14 << 14, tail
        while later:
            place, later = lowest(later), later & later - 1
            if around & _DETOURS[place]:
                continue
            wanted = voxels[tail] + _STEPS[place, 0] * plane + _STEPS[place, 1] * row
            head, stop = head + 1, len(voxels)
            while head < stop:
                middle = head + stop >> 1
                early = voxels[middle] < wanted + _STEPS[place, 2]
                head, stop = middle + 1 if early else head, stop if early else middle
            step, squared = minus(row_of(ijk, head), row_of(ijk, tail)), 0.0
            for axis in range(3):
                along = dot(triple(affine, 4 * axis, as_int(1)), step)
                squared += along * along
            lengths_mm[tail] += np.sqrt(squared) / 2
            lengths_mm[head] += np.sqrt(squared) / 2
            links[count, 0], links[count, 1], count = tail, head, count + 1
    return count
