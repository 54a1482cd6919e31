"""Bare pointers into arrays, for the parts of a kernel to hand to one another.

Numba passes an array as seven or more numbers, and spells out strides and negative indices at each
use. A pointer is one number, which compiles and runs faster. It keeps nothing alive, so point only
into what a kernel was given, never into what it allocates. There is no length or negative index.

With `NUMBA_BOUNDSCHECK=1` a pointer also carries its array's ends, and raises `IndexError` beyond.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model

Pointer = Any
"""`pointer[index]` reads or writes an item."""


class _CheckedPointer(types.CPointer):
    """The array's start, the pointer's place in the array, and how many items the array has."""

    def __init__(self, item: Any) -> None:
        super().__init__(item)
        self.name = f"checked {item}*"


@register_model(_CheckedPointer)
class _CheckedPointerModel(models.StructModel):
    def __init__(self, manager: Any, kind: _CheckedPointer) -> None:
        fields = {"start": types.CPointer(kind.dtype), "first": types.intp, "count": types.intp}
        super().__init__(manager, kind, list(fields.items()))


def _checked_address(context: Any, builder: Any, pointer: Any, index: Any) -> Any:
    start, first, count = cgutils.unpack_tuple(builder, pointer, 3)
    place = builder.add(first, index)
    cgutils.do_boundscheck(context, builder, place, count)
    return builder.gep(start, [place])


@lower_builtin(operator.getitem, _CheckedPointer, types.Integer)
def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_checked_address(context, builder, *values))


@lower_builtin(operator.setitem, _CheckedPointer, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], _checked_address(context, builder, *values[:2]))


def _pointing(array: Any, item: Any, width: int, *others: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = context.make_array(array)(context, builder, values[0])
        start = builder.bitcast(given.data, context.get_value_type(types.CPointer(item)))
        if not config.BOUNDSCHECK:
            return builder.gep(start, [values[1]])
        count = builder.sdiv(given.nitems, given.nitems.type(width))
        return cgutils.make_anonymous_struct(builder, (start, values[1], count))

    pointer = _CheckedPointer(item) if config.BOUNDSCHECK else types.CPointer(item)
    return (pointer(array, types.intp, *others), lower) if array.layout == "C" else None


@intrinsic
def numbers(context: Any, array: Any, first: Any) -> Any:
    """The numbers of a contiguous array, counted as if it were flat, from `first` on."""
    return _pointing(array, array.dtype, 1)


@intrinsic
def rows(context: Any, array: Any, first: Any, kind: Any) -> Any:
    """The rows of a contiguous array from `first` on, as the named tuple `kind` of their width."""
    named = kind.instance_class
    width = len(named._fields)
    return _pointing(array, types.NamedUniTuple(array.dtype, width, named), width, kind)


def _three(context: Any, builder: Any, array: Any, values: Any) -> tuple[Any, list[Any]]:
    """A pointer's type, and the operands with which to reach each number of a row."""
    signature, lower = _pointing(array, array.dtype, 1)
    first = builder.mul(values[1], values[1].type(3))
    pointer = lower(context, builder, signature, (values[0], first))
    return signature.return_type, [(pointer, first.type(step)) for step in range(3)]


@intrinsic
def row(context: Any, array: Any, index: Any) -> Any:
    """Three numbers of a contiguous array, counted as if its shape were (n, 3)."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, places = _three(context, builder, array, values)
        read = context.get_function(operator.getitem, array.dtype(pointer, types.intp))
        return context.make_tuple(
            builder, signature.return_type, [read(builder, p) for p in places]
        )

    return (
        (types.UniTuple(array.dtype, 3)(array, types.intp), lower) if array.layout == "C" else None
    )


@intrinsic
def put(context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Set the three numbers that `row` reads."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, places = _three(context, builder, array, values)
        write = context.get_function(operator.setitem, types.none(pointer, types.intp, array.dtype))
        for at, (place, kind) in enumerate(zip(places, vector, strict=True)):
            number = context.cast(builder, builder.extract_value(values[2], at), kind, array.dtype)
            write(builder, (*place, number))
        return context.get_dummy_value()

    return (types.void(array, types.intp, vector), lower) if array.layout == "C" else None


@intrinsic
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start to fetch what `numbers(array, index)` points to. An index beyond the array is safe."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(array)(context, builder, values[0]).data
        place = builder.bitcast(builder.gep(start, [values[1]]), cgutils.voidptr_t)
        hints = [ir.IntType(32)(hint) for hint in (0, 3, 1)]  # To read, to keep, and data.
        kind = ir.FunctionType(ir.VoidType(), [given.type for given in (place, *hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, *hints])
        return context.get_dummy_value()

    return types.void(array, types.intp), lower
