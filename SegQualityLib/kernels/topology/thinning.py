"""Thinning to a skeleton: Lee, Kashyap and Chu (1994) in 3D, and Zhang and Suen (1984) in 2D.

Both give scikit-image's very voxels. A pass lists the border voxels that could go, and then takes
them away in rising order. Here the border is found 64 voxels at a time, and a voxel that could not
go is not looked at again until a neighbour has gone.
"""

import numpy as np

from ..compiling import as_int, bare_kernel, inline
from ..pointers import Pointer, numbers
from .bits import count_of, is_one_piece, keeps_euler_number, lowest, neighbourhood, word_at

USUAL, CAREFUL, PLANAR = range(3)
"""Just before a voxel goes, `USUAL` checks again only that its neighbours stay connected. That can
eat a branch two voxels wide from its end, or a whole piece. `CAREFUL` checks everything again."""

_CONNECTED, _SIMPLE = 1, 2
_MEMORY_BITS = 12
_MEMORY = 1 << _MEMORY_BITS
"""How many neighbourhoods are remembered, each followed by its verdict in two bits."""


def _planar_passes() -> np.ndarray:
    """For the 3 x 3 bits round a pixel, in which of the two passes it goes, as bits 1 and 2."""
    clockwise = np.array([0, 1, 2, 5, 8, 7, 6, 3])
    rings = np.arange(256)[:, None] >> np.arange(8) & 1
    north, east, south, west = rings[:, 1::2].T
    one_arc = (rings < np.roll(rings, 1, axis=1)).sum(axis=1) == 1
    free = one_arc & (rings.sum(axis=1) >= 2) & (rings.sum(axis=1) <= 6)
    passes = free * (3 - (east & south & (north | west)) - 2 * (north & west & (east | south)))
    # scikit-image departs from the paper at tips and steps, to keep diagonals and small squares.
    passes[[48, 129]] = 0
    passes[[3, 6, 11, 12, 14, 131, 134, 161, 194, 198]] = 1
    passes[[24, 26, 56, 96, 104, 108, 176, 192, 224]] = 2
    passes[[10, 40, 130, 160]] = 3
    table = np.zeros(512, np.uint8)
    table[rings @ (1 << clockwise)] = passes
    return table


_PASSES = _planar_passes()


@inline
def _verdict(memory: Pointer, around: int) -> int:
    """`_SIMPLE` is for a border voxel that ends no line, and whose loss changes no topology."""
    slot = around * 0x9E3779B1 >> 32 - _MEMORY_BITS & _MEMORY - 1
    if memory[slot] >> 2 != around:
        connected = is_one_piece(around)
        simple = connected & (count_of(around) > 1) & keeps_euler_number(around)
        memory[slot] = around << 2 | _CONNECTED * connected | _SIMPLE * simple
    return memory[slot]


@inline
def _take(voxels: Pointer, stuck: Pointer, voxel: int, plane: int, row: int, planes: int) -> None:
    """Clear the voxel's bit in the words, and its neighbours' in the bytes of `stuck`."""
    voxels[voxel >> 6] &= ~(1 << (voxel & 63))
    first, others = voxel - 1 >> 3, ~(7 << (voxel - 1 & 7))
    for p in range(-planes, planes + 1):
        for r in range(-1, 2):
            at = first + p * (plane >> 3) + r * (row >> 3)
            stuck[at] &= others
            stuck[at + 1] &= others >> 8


def thin(
    words: np.ndarray, count: int, plane: int, row: int, rule: int
) -> tuple[np.ndarray, np.ndarray]:
    """What is left of `count` voxels, as the bytes of their bits and as their rising numbers.

    With `PLANAR`, they lie in one plane.
    """
    bits = np.concatenate([words, np.zeros(len(words), np.int64)])
    octets, room = bits.view(np.uint8), np.empty(_MEMORY + len(words) + count, np.int64)
    left = _thin(bits, octets, room, plane, row, rule)
    return octets, room[len(room) - count :][:left]


@bare_kernel
def _thin(
    bits: np.ndarray, bits_as_bytes: np.ndarray, room: np.ndarray, plane: int, row: int, rule: int
) -> int:
    """The second half of `bits` marks the voxels that cannot go as their neighbours now stand."""
    words = len(bits) // 2
    voxels, stuck = numbers(bits, 0), numbers(bits, words)
    octets, stuck_octets = numbers(bits_as_bytes, 0), numbers(bits_as_bytes, 8 * words)
    memory, live, listed = numbers(room, 0), numbers(room, _MEMORY), numbers(room, _MEMORY + words)
    for slot in range(_MEMORY):
        memory[slot] = -1
    alive = 0
    for index in range(words):
        live[alive] = index
        alive += voxels[index] != 0
    sides, needed = (-row, row, 1, -1, plane, -plane), _SIMPLE if rule == CAREFUL else _CONNECTED
    turn, turns, idle = 0, 2 if rule == PLANAR else 6, 0
    while idle < turns:
        count = kept = 0
        for at in range(alive):
            index = live[kept] = live[at]
            kept += voxels[index] != 0
            border, first = voxels[index] & ~stuck[index], 64 * index
            if border and rule == PLANAR:
                inner = word_at(voxels, first - 1) & word_at(voxels, first + 1)
                border &= ~(inner & word_at(voxels, first - row) & word_at(voxels, first + row))
            elif border:
                border &= ~word_at(voxels, first + sides[turn])
            while border:
                voxel = listed[count] = first + lowest(border)
                around = neighbourhood(octets, voxel, plane, row)
                if rule == PLANAR:
                    passes = as_int(_PASSES[around >> 9 & 511])
                else:
                    passes = -(_verdict(memory, around) >> 1 & 1)
                stuck[index] |= border & -border & -as_int(passes == 0)
                border, count = border & border - 1, count + (passes >> turn & 1)
        alive, idle, turn = kept, idle + 1, (turn + 1) % turns
        for at in range(count):
            voxel = listed[at]
            if rule == PLANAR:
                _take(voxels, stuck_octets, voxel, plane, row, as_int(0))
                idle = 0
            elif _verdict(memory, neighbourhood(octets, voxel, plane, row)) & needed:
                _take(voxels, stuck_octets, voxel, plane, row, as_int(1))
                idle = 0
    count = 0
    for at in range(alive):
        word = voxels[live[at]]
        while word:
            listed[count] = 64 * live[at] + lowest(word)
            word, count = word & word - 1, count + 1
    return count
