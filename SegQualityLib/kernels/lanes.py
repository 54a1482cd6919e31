"""A Numba type that holds one float32 for each point of a packet, in vector registers.

Arithmetic on it is written as on numbers, and numbers mix in freely. LLVM maps it to whatever
vector instructions the processor has. `lesser`, `greater` and `where_less` also take numbers
alone, so one formula can serve a packet in single precision and a point in double.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="SegQualityLanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, _VECTOR(ir.Undefined), _INDICES(None))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """All as lanes if one is, else all as float64."""
    typed = list(zip(values, signature.args, strict=True))
    if _LANES not in signature.args:
        return [context.cast(builder, value, kind, types.float64) for value, kind in typed]
    return [
        value
        if kind == _LANES
        else _broadcast(builder, context.cast(builder, value, kind, types.float32))
        for value, kind in typed
    ]


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    @type_callable(function)
    def typing(context: Any) -> Any:
        return lambda a, b: _LANES if _LANES in (a, b) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _operands(context, builder, signature, values)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    for kinds in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(function, *kinds)(lower)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")


def _selection(kinds: tuple[Any, ...], test: str) -> Any:
    """`x if a TEST b else y`, for the operands a, b, x, y; given only two, x, y are a, b."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(test, *operands[:2]), *operands[-2:])

    return (_LANES if _LANES in kinds else types.float64)(*kinds), lower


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

    return types.boolean(_LANES, _LANES), lower


@intrinsic
def tag(context: Any, number: Any) -> Any:
    """An int32's bits in every lane: to be selected and stored, never computed with."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(builder, builder.bitcast(values[0], ir.FloatType()))

    return _LANES(types.int32), lower


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic
def load(context: Any, array: Any, row: Any) -> Any:
    """One row of a contiguous (n, WIDTH) array of 32-bit numbers."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _LANES(array, types.intp), lower


@intrinsic
def store(context: Any, array: Any, row: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, _LANES), lower
