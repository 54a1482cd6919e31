"""Passes over the voxels of label arrays, `RUN` of them at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..cells import WORD, classify_words
from ..compiling import as_int, bare_kernel, inline
from ..pointers import numbers, row
from .bits import RUN, bit_count, bytes_at, changing, lowest_bit, matching, mirrored, spread

_VOXELS = np.dtype(
    [
        # The array's lowest address, the bytes from there to its end, and those to its voxel 0.
        ("address", "i8"),
        ("length", "i8"),
        ("first", "i8"),
        ("width", "i8"),
        ("code", "i8"),
        ("shape", "i8", 3),
        ("strides", "i8", 3),
        # From the slowest in memory to the fastest.
        ("axes", "i8", 3),
    ]
)


def voxels_of(arrays: Sequence[tuple[np.ndarray, int, tuple[int, ...]]]) -> np.ndarray:
    """Records of the voxels that have a code, from each array, its code and its axes' order.

    One kernel takes any number of these, of any type and strides. They keep no array alive.
    """
    fields: list[int] = []
    for labels, code, axes in arrays:
        (i, j, k), (a, b, c), width = labels.shape, labels.strides, labels.itemsize
        x, y, z = (i - 1) * a, (j - 1) * b, (k - 1) * c
        span = abs(x) + abs(y) + abs(z)
        first = (span - x - y - z) // 2
        address = labels.__array_interface__["data"][0] - first
        fields += address, span + width, first, width, code, i, j, k, a, b, c, *axes
    return np.array(fields, np.int64).view(_VOXELS)


@inline
def _bits_at(memory: np.ndarray, voxels: Any, at: int, step: int, left: int) -> int:
    """One bit for each of `left` voxels, or of `RUN` if that is less, from the byte `at` on."""
    width, code, count = voxels.width, voxels.code, min(left, RUN)
    lowest = at if step > 0 else at + (RUN - 1) * step
    if abs(step) == width <= 2 and 0 <= lowest <= len(memory) - RUN * width:
        if width == 1:
            run = matching(memory, lowest, np.uint8(code))
        else:
            run = matching(memory, lowest, np.uint16(code))
        return (run if step > 0 else mirrored(run)) & (1 << count) - 1
    bits = voxel = as_int(0)
    while voxel < count:
        own, differing, byte = numbers(memory, at + voxel * step), as_int(0), as_int(0)
        while byte < width:
            differing |= own[byte] ^ code >> 8 * byte & 255
            byte += 1
        bits |= (differing == 0) << voxel
        voxel += 1
    return bits


@bare_kernel
def fill_cases(
    masks: np.ndarray, boxes: np.ndarray, margin: int, cases: np.ndarray, words: np.ndarray
) -> None:
    """Fill each box of zeros with its mask's cases, in the order of the mask's memory.

    What is spread beyond a row's end is 0, and falls on the margin or on later rows.
    """
    for number in range(len(masks)):
        mask, box = masks[number], boxes[number]
        memory, (z, y, x) = bytes_at(mask.address, mask.length), row(mask.axes, 0)
        (depth, height, width), shape, strides = row(box.stored, 0), mask.shape, mask.strides
        count, step = shape[x], abs(strides[x])
        for plane in range(shape[z]):
            for line in range(shape[y]):
                at = plane * abs(strides[z]) + line * abs(strides[y])
                to = box.start + ((plane + margin) * height + line + margin) * width + margin
                for done in range(0, count, RUN):
                    bits = _bits_at(memory, mask, at + done * step, step, count - done)
                    spread(bits, cases, to + done)
        backwards = strides[z] < 0, strides[y] < 0, strides[x] < 0
        stored = depth, height, width // WORD
        classify_words(numbers(words, box.start // WORD), stored, (z, y, x), backwards)


@inline
def _shared_span(first: Any, second: Any, offset: Any, order: int) -> tuple[int, ...]:
    """Along an axis: how many places both have, and each one's first byte and step among them.

    The steps lead forwards through the first's memory.
    """
    axis = first.axes[order]
    low, high = max(offset[axis], 0), min(offset[axis] + second.shape[axis], first.shape[axis])
    ours, theirs = first.strides[axis], second.strides[axis]
    start, way = (low, as_int(1)) if ours >= 0 else (high - 1, as_int(-1))
    return high - low, start * ours, (start - offset[axis]) * theirs, way * ours, way * theirs


@bare_kernel
def count_shared(masks: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> None:
    """Count the voxels that each two masks share. The second's voxel 0 is the first's offset."""
    for pair in range(len(counts)):
        first, second, offset = masks[2 * pair], masks[2 * pair + 1], numbers(offsets, 3 * pair)
        ours = bytes_at(first.address, first.length)
        theirs = bytes_at(second.address, second.length)
        depth, our_z, their_z, our_plane, their_plane = _shared_span(
            first, second, offset, as_int(0)
        )
        height, our_y, their_y, our_line, their_line = _shared_span(
            first, second, offset, as_int(1)
        )
        width, our_x, their_x, our_step, their_step = _shared_span(first, second, offset, as_int(2))
        count = as_int(0)
        for z in range(depth):
            for y in range(height):
                here = first.first + our_z + our_y + our_x + z * our_plane + y * our_line
                there = (
                    second.first + their_z + their_y + their_x + z * their_plane + y * their_line
                )
                for x in range(0, width, RUN):
                    bits = _bits_at(ours, first, here + x * our_step, our_step, width - x)
                    other = _bits_at(theirs, second, there + x * their_step, their_step, width - x)
                    count += bit_count(bits & other)
        counts[pair] = count


@bare_kernel
def survey_labels(labels: np.ndarray, found: np.ndarray) -> None:
    """Fill in each non-zero label's row of zeros: its voxels, its box's starts and its stops."""
    (_, height, width), flat, size = labels.shape, numbers(labels, 0), labels.size
    start = k = j = line_start = as_int(0)
    at = as_int(1)
    while at <= size:  # A run of one label stops at each voxel that differs from the last.
        if at + RUN <= size:
            stops, step = changing(labels, at), as_int(RUN)
        else:
            stops, step = as_int(at == size or flat[at] != flat[at - 1]), as_int(1)
        while stops:
            stop, label = at + lowest_bit(stops), as_int(flat[start])
            stops &= stops - 1
            while label and start < stop:
                if start >= line_start + width:
                    line = np.uint64(start) // np.uint64(width)
                    k = as_int(line // np.uint64(height))
                    j, line_start = as_int(line) - k * height, as_int(line) * width
                own, i = numbers(found, 7 * label), start - line_start
                end = min(stop - line_start, width)
                if not own[0]:
                    own[1], own[2], own[3] = k, j, i
                own[0] += end - i
                own[2], own[3] = min(own[2], j), min(own[3], i)
                own[4], own[5], own[6] = k + 1, max(own[5], j + 1), max(own[6], end)
                start = line_start + end
            start = stop
        at += step
