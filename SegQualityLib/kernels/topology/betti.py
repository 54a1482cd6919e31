"""A mask's voxels as bits, and their Betti numbers."""

import numpy as np

from ..compiling import as_int, bare_kernel, inline
from ..pointers import numbers
from .bits import count_of, lowest, word_at
from .runs import number_pieces


def pack_and_count(
    voxels: np.ndarray, first: int, steps: tuple[int, ...], plane: int, row: int, words: np.ndarray
) -> tuple[int, int, int]:
    """Set the voxels' bits, from `first` on by a step for each axis, and give their Betti numbers.

    Voxels are 26-connected and the background 6-connected; in one slice, that is 8 and 4.
    """
    runs, euler = _pack(voxels, first, steps, plane, row, words)
    moves = [(row, 0), (plane, 0), (row, 1), (plane - row, 1), (plane, 1), (plane + row, 1)]
    room = np.empty((3, runs + 1), np.int64)
    components, cavities = _count_pieces(words, np.array(moves, np.int64), room)
    return components, components + cavities - euler, cavities


@bare_kernel
def _pack(
    voxels: np.ndarray, first: int, steps: tuple[int, ...], plane: int, row: int, words: np.ndarray
) -> tuple[int, int]:
    """Gives how many runs the bits have, and their Euler number."""
    bits, width = numbers(words, 0), voxels.shape[2]
    for k in range(voxels.shape[0]):
        for j in range(voxels.shape[1]):
            line, count = numbers(voxels, (k * voxels.shape[1] + j) * width), 0
            for i in range(width):  # This vectorises, and spares the rest of the row.
                count += as_int(line[i])
            i = 0
            while count:
                if line[i]:
                    voxel = first + k * steps[0] + j * steps[1] + i * steps[2]
                    bits[voxel >> 6] |= 1 << (voxel & 63)
                    count -= 1
                i += 1
    return _runs_and_euler_number(words, plane, row)


@inline
def _runs(word: int, before: int) -> int:
    """How many runs begin in the word."""
    return count_of(word & ~(word << 1 | before >> 63 & 1))


@inline
def _runs_and_euler_number(words: np.ndarray, plane: int, row: int) -> tuple[int, int]:
    """Seen along the runs, rows are squares, with an edge between two and a corner between four."""
    bits, runs, euler, last = numbers(words, 0), 0, 0, (0, 0, 0, 0)
    for index in range(len(words) - (plane + row >> 6) - 1):
        square, beside = bits[index], word_at(bits, 64 * index + row)
        above, aslant = word_at(bits, 64 * index + plane), word_at(bits, 64 * index + plane + row)
        now = square, square | beside, square | above, square | beside | above | aslant
        runs += _runs(square, last[0])
        euler += _runs(now[3], last[3]) - _runs(now[1], last[1]) - _runs(now[2], last[2])
        last = now
    return runs, runs + euler


@bare_kernel
def _count_pieces(words: np.ndarray, moves: np.ndarray, room: np.ndarray) -> tuple[int, int]:
    """With one more of each, the runs' stops and starts are the starts and stops of the gaps."""
    starts, stops, pieces = room[0], room[1], room[2]
    begun = ended = stops[0] = 0
    for index in range(1, len(words)):
        word = words[index]
        moved = word << 1 | words[index - 1] >> 63 & 1
        rising, falling = word & ~moved, moved & ~word
        while rising:
            starts[begun] = 64 * index + lowest(rising)
            rising, begun = rising & rising - 1, begun + 1
        while falling:
            stops[ended + 1] = 64 * index + lowest(falling)
            falling, ended = falling & falling - 1, ended + 1
    starts[begun] = 64 * len(words)
    components = number_pieces(starts[:-1], stops[1:], moves[2:], pieces)
    # A gap that wraps round to the next row passes through the empty margin, and so is outside.
    return components, number_pieces(stops, starts, moves[:2], pieces) - 1
