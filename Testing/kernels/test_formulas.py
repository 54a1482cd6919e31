"""A formula must mean what Numba makes of the same function."""

import math
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from SegQualityLib.kernels.compiling import inline
from SegQualityLib.kernels.formulas import formula, is_straight
from SegQualityLib.kernels.lanes import lesser

RECORD = np.dtype([("count", "i4"), ("sums", "f8", 3)])


class Span(NamedTuple):
    start: int
    size: float


@inline
def halves(a):
    return a // 2, 1 - a / 2


@inline
def clipped(a):
    return a if a > 0 else 0


def arithmetic(a, b, array, record):
    return a * b - 3, 7 // b, a % b, -a, a**2, 1 / b, np.float32(0.1) * a, (a < b) + (a <= 3)


def bits(a, b, array, record):
    word = np.uint64(a) * np.uint64(0x9E3779B97F4A7C15)
    return (
        word >> np.uint64(61),
        ~np.int32(a) << 3,
        (5 ^ int(a)) | (int(b) & 6),
        (a == b) | (a != 0),
    )


def calls(a, b, array, record):
    low, rest = halves(a)
    turned = complex(low, rest) * 1j
    return max(a, b, 2), lesser(a, b), math.sqrt(abs(a)), clipped(a), turned.real, len(array)


def tuples(a, b, array, record):
    span = Span(int(a), b * 0.5)
    return span, span.size + span[0], (halves(a) + halves(b))[1:]


def writing(a, b, array, record):
    array[1, 2] = a
    array[0][1] += b
    record.count += int(a)
    record.sums[2] = array[1, 2] * array.shape[1]
    line = array[1]
    line *= 3
    return line


def outcome(part, a, b):
    @numba.njit(error_model="numpy")
    def whole(a, b, array, records):
        return part(a, b, array, records[0])

    array, records = np.ones((2, 3)), np.zeros(1, RECORD)
    found = repr(whole(a, b, array, records)), array.tolist(), records.tobytes()
    references = sys.getrefcount(array)
    whole(a, b, array, records)
    assert sys.getrefcount(array) == references
    return found, whole.nopython_signatures[0].return_type


@pytest.mark.parametrize("function", [arithmetic, bits, calls, tuples, writing])
@pytest.mark.parametrize("numbers", [(np.int32(-7), np.uint8(3)), (np.float32(2.5), 4.0)])
def test_a_formula_has_the_values_types_and_references_of_a_function(function, numbers):
    assert is_straight(function)
    plain = numba.njit(function, error_model="numpy")
    assert outcome(formula(function), *numbers) == outcome(plain, *numbers)


@pytest.mark.parametrize("function", [lambda a, b: (a, b) == (b, a), lambda a, b: a in (b, 7)])
def test_a_choice_that_python_would_make_is_refused(function):
    part = formula(function)
    with pytest.raises((TypeError, numba.TypingError), match="cannot compare tuples"):
        numba.njit(lambda a, b: part(a, b))(5, 2)


def test_every_kind_of_branch_is_seen():
    def looping(a):
        for _ in range(3):
            a += 1
        return a

    others = lambda a: a or 1, lambda a: 1 if a else 2, lambda a: 0 < a < 1, lambda a: not a
    assert not any(map(is_straight, (looping, *others)))
