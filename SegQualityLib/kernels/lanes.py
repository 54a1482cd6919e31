"""Numba types that hold one number for each point of a packet, in vector registers.

Arithmetic on lanes is written as on numbers, and numbers mix in freely. LLVM maps it to whatever
vector instructions the processor has. `lesser`, `greater` and `where_less` also take numbers
alone, so one formula can serve a packet in either precision, and a single point.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16


class _Lanes(types.Type):
    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(name=f"SegQualityLanes({number})")


_SINGLE, _DOUBLE = _Lanes(types.float32), _Lanes(types.float64)


def _vector(lanes: _Lanes) -> Any:
    return ir.VectorType(ir.FloatType() if lanes == _SINGLE else ir.DoubleType(), WIDTH)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes))


def _lanes_among(kinds: tuple[Any, ...]) -> _Lanes | None:
    return next((kind for kind in kinds if isinstance(kind, _Lanes)), None)


def _broadcast(builder: Any, number: Any) -> Any:
    blank, zero = ir.VectorType(number.type, WIDTH)(ir.Undefined), ir.IntType(32)(0)
    first = builder.insert_element(blank, number, zero)
    return builder.shuffle_vector(first, blank, ir.VectorType(zero.type, WIDTH)(None))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """All as lanes if one is, else all as float64."""
    lanes, typed = _lanes_among(signature.args), zip(values, signature.args, strict=True)
    if lanes is None:
        return [context.cast(builder, value, kind, types.float64) for value, kind in typed]
    return [
        v if kind == lanes else _broadcast(builder, context.cast(builder, v, kind, lanes.number))
        for v, kind in typed
    ]


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    @type_callable(function)
    def typing(context: Any) -> Any:
        return lambda a, b: _lanes_among((a, b))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _operands(context, builder, signature, values)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    for kinds in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(function, *kinds)(lower)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _selection(kinds: tuple[Any, ...], test: str) -> Any:
    """`x if a TEST b else y`, for the operands a, b, x, y; given only two, x, y are a, b."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(test, *operands[:2]), *operands[-2:])

    return (_lanes_among(kinds) or types.float64)(*kinds), lower


@intrinsic
def lesser(context: Any, a: Any, b: Any) -> Any:
    return _selection((a, b), "<")


@intrinsic
def greater(context: Any, a: Any, b: Any) -> Any:
    return _selection((a, b), ">")


@intrinsic
def where_less(context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _selection((a, b, then, otherwise), "<")


@intrinsic
def any_less(context: Any, a: Any, b: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, a), lower


def _each(lanes: _Lanes, function: str) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, vector = f"llvm.{function}.v{WIDTH}f{lanes.number.bitwidth}", _vector(lanes)
        kind = ir.FunctionType(vector, [vector])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return lanes(lanes), lower


@intrinsic
def root(context: Any, lanes: Any) -> Any:
    return _each(lanes, "sqrt")


@intrinsic
def floor(context: Any, lanes: Any) -> Any:
    return _each(lanes, "floor")


@intrinsic
def middle(context: Any, lanes: Any) -> Any:
    """The number in the middle lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(values[0], ir.IntType(32)(WIDTH // 2))

    return lanes.number(lanes), lower


@intrinsic
def tag(context: Any, number: Any) -> Any:
    """An int32's bits in every single lane: to be selected and stored, never computed with."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(builder, builder.bitcast(values[0], ir.FloatType()))

    return _SINGLE(types.int32), lower


@intrinsic
def extremes(context: Any, a: Any, b: Any, c: Any) -> Any:
    """The least and the greatest, place by place, of three tuples of signed integers.

    Each tuple is one register. `min` and `max` may compile to branches.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = [ir.IntType(32)(place) for place in range(a.count)]
        vectors = [ir.VectorType(values[0].type.element, a.count)(None)] * 3
        for n, value in enumerate(values):
            for place, number in zip(places, cgutils.unpack_tuple(builder, value), strict=True):
                vectors[n] = builder.insert_element(vectors[n], number, place)
        ends = []
        for test in "<>":
            end = vectors[0]
            for other in vectors[1:]:
                end = builder.select(builder.icmp_signed(test, end, other), end, other)
            numbers = [builder.extract_element(end, place) for place in places]
            ends.append(cgutils.pack_array(builder, numbers))
        return cgutils.pack_array(builder, ends)

    return types.UniTuple(a, 2)(a, a, a), lower


def _lanes_of(array: Any) -> _Lanes:
    return _DOUBLE if array.dtype == types.float64 else _SINGLE


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    given = context.make_array(kind)(context, builder, array)
    if config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, row, builder.sdiv(given.nitems, row.type(WIDTH)))
    return builder.gep(builder.bitcast(given.data, _vector(_lanes_of(kind)).as_pointer()), [row])


@intrinsic
def load(context: Any, array: Any, row: Any) -> Any:
    """One row of a contiguous (n, WIDTH) array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _lanes_of(array)(array, types.intp), lower


@intrinsic
def store(context: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Double lanes may go into an array of singles."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        narrowed = builder.fptrunc(values[2], _vector(_lanes_of(array)))
        builder.store(narrowed, _address(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, lanes), lower
