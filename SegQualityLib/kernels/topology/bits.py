"""Voxels as the bits of 64-bit words, and the 27 voxels round one as the bits of a number.

Voxel [p, r, c] is bit `MARGIN + p * plane + r * row + c`, and bit `9 p + 3 r + c` of a
neighbourhood. Rows are whole bytes, and the outermost voxels are empty.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from ..compiling import as_int, inline
from ..pointers import Pointer

MARGIN = 64
"""Empty bits before the voxels. With twice as many after, a word can be read at any neighbour."""
_CENTRE = 1 << 13
PLACES = np.indices((3, 3, 3)).reshape(3, 27)


def bits_where(chosen: np.ndarray) -> int:
    return sum(1 << int(bit) for bit in np.flatnonzero(chosen))


_P, _R, _C = (bits_where(along == 1) for along in PLACES)
"""The middle layer across each axis."""
_EDGES = bits_where((PLACES != 1).sum(axis=0) == 2)


@intrinsic
def count_of(context: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, values: builder.ctpop(values[0])


@inline
def lowest(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return count_of(~bits & bits - 1)


@inline
def word_at(words: Pointer, bit: int) -> int:
    """The 64 bits from that one on."""
    low = as_int(np.uint64(words[bit >> 6]) >> np.uint64(bit & 63))
    return low | words[(bit >> 6) + 1] << 1 << (~bit & 63)


@inline
def neighbourhood(octets: Pointer, voxel: int, plane: int, row: int) -> int:
    """From the words' bytes, and without the voxel itself."""
    around, first, shift = 0, voxel - 1 >> 3, voxel - 1 & 7
    for p in range(3):
        for r in range(3):
            at = first + (p - 1) * (plane >> 3) + (r - 1) * (row >> 3)
            around |= (
                (as_int(octets[at]) | as_int(octets[at + 1]) << 8) >> shift & 7
            ) << 9 * p + 3 * r
    return around & ~_CENTRE


@inline
def _to_sides(bits: int, middle: int, step: int) -> int:
    return bits | (bits & middle) << step | (bits & middle) >> step


@inline
def _grown(bits: int, middle: int, step: int) -> int:
    return _to_sides(bits, middle, step) | (bits << step | bits >> step) & middle


@inline
def is_one_piece(around: int) -> bool:
    """Whether the neighbours are 26-connected without the voxel; none at all count as connected."""
    reached, before = around & -around, 0
    while reached != before:
        before = reached
        reached = _grown(_grown(_grown(reached, _C, 1), _R, 3), _P, 9) & around
    return reached == around


@inline
def keeps_euler_number(around: int) -> bool:
    """Whether what the voxel's cube shares with its neighbours has the Euler number 1.

    Each neighbour's place stands for a face, an edge or a corner of the cube.
    """
    shared = _to_sides(_to_sides(_to_sides(around, _C, 1), _R, 3), _P, 9)
    return count_of(shared) - 2 * count_of(shared & _EDGES) == 1
