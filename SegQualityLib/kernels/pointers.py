"""Bare pointers into arrays, for the parts of a kernel to hand to one another.

Numba passes an array as seven or more numbers, and spells out strides and negative indices at each
use. A pointer is one number, which compiles and runs faster. It keeps nothing alive, so point only
into what a kernel was given, never into what it allocates. There is no length or negative index.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

Pointer = Any
"""`pointer[index]` reads or writes an item."""


def _pointing(array: Any, item: Any, *others: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        first = builder.bitcast(data, context.get_value_type(signature.return_type))
        return builder.gep(first, [values[1]])

    signature = types.CPointer(item)(array, types.intp, *others)
    return (signature, lower) if array.layout == "C" else None


@intrinsic
def numbers(context: Any, array: Any, first: Any) -> Any:
    """The numbers of a contiguous array, counted as if it were flat, from `first` on."""
    return _pointing(array, array.dtype)


@intrinsic
def rows(context: Any, array: Any, first: Any, kind: Any) -> Any:
    """The rows of a contiguous array from `first` on, as the named tuple `kind` of their width."""
    named = kind.instance_class
    return _pointing(array, types.NamedUniTuple(array.dtype, len(named._fields), named), kind)
