"""Parts of kernels that have no branch or loop, written straight into their callers.

Numba takes ten milliseconds or more for any function, and again for each set of types. A formula is
instead run by Python, on stand-ins that hand each operation to Numba. It means what it would mean
as a function of its own.
"""

from __future__ import annotations

import builtins
import dis
import operator
from collections.abc import Callable
from functools import cache, partial
from inspect import Parameter, Signature
from types import FunctionType, ModuleType
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_BRANCHING = frozenset([*dis.hasjrel, *dis.hasjabs, dis.opmap["UNARY_NOT"]])
_OPERATORS = (
    "add sub mul truediv floordiv mod pow and or xor lshift rshift neg invert "
    "lt le gt ge eq ne getitem setitem"
)
_functions: dict[Any, Callable[..., Any]] = {}
"""What each formula was made from."""


def is_straight(function: Callable[..., Any]) -> bool:
    return _BRANCHING.isdisjoint(function.__code__.co_code[::2])


def formula(function: Callable[..., Any]) -> Any:
    """It may call no method, compare no tuples, and index one only by a constant."""

    def define(typing: Any, *kinds: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _Run(typing, context, builder).through(function, kinds, values).code

        return _Run(typing).through(function, kinds, [None] * len(kinds)).kind(*kinds), lower

    code = function.__code__
    names = "_typing", *code.co_varnames[: code.co_argcount]
    parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    vars(define).update(__signature__=Signature(parameters), __name__=function.__name__)
    known = intrinsic(define)
    _functions[known] = function
    return known


class _Run:
    """One run of a formula. Without a builder it finds only the types."""

    def __init__(self, typing: Any, context: Any = None, builder: Any = None) -> None:
        self.typing, self.context, self.builder = typing, context, builder
        self._made: list[_Value] = []

    def through(self, function: Callable[..., Any], kinds: Any, codes: Any) -> _Value:
        result = self._packed(self._bound(function)(*map(self._unpacked, kinds, codes)))
        if self.builder and self.context.enable_nrt:
            self.context.nrt.incref(self.builder, result.kind, result.code)
            for value in self._made:
                self.context.nrt.decref(self.builder, value.kind, value.code)
        return result

    def call(self, function: Any, *operands: Any) -> Any:
        given = [*map(self._packed, operands)]
        known, signature = _resolved(self.typing, function, *(value.kind for value in given))
        if isinstance(signature.args[-1], types.StarArgTuple | types.StarArgUniTuple):
            first = len(signature.args) - 1
            given[first:] = [self._packed(operands[first:])]
        code = None
        if self.builder:
            cast = partial(self.context.cast, self.builder)
            codes = [cast(v.code, v.kind, to) for v, to in zip(given, signature.args, strict=True)]
            code = self.context.get_function(known, signature)(self.builder, codes)
        return self._new(signature.return_type, code)

    def attribute(self, value: _Value, name: str) -> Any:
        kind, code = self.typing.resolve_getattr(value.kind, name), None
        if self.builder:
            read = self.context.get_getattr(value.kind, name)
            code = read(self.context, self.builder, value.kind, value.code, name)
        return self._new(kind, code)

    def set_attribute(self, value: _Value, name: str, new: Any) -> None:
        new = self._packed(new)
        signature = self.typing.resolve_setattr(value.kind, name, new.kind)
        if self.builder:
            code = self.context.cast(self.builder, new.code, new.kind, signature.args[1])
            self.context.get_setattr(name, signature)(self.builder, (value.code, code))

    def _new(self, kind: Any, code: Any) -> Any:
        self._made.append(_Value(self, kind, code))
        return self._unpacked(kind, code)

    def _bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function, with all that it calls made a part of this run."""
        known, code = vars(builtins) | function.__globals__, function.__code__
        return FunctionType(code, {n: self._seen(known[n]) for n in code.co_names if n in known})

    def _seen(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType):
            return _Module(lambda name: self._seen(getattr(thing, name)))
        if not callable(thing) or hasattr(thing, "_fields"):
            return thing
        return self._bound(_functions[thing]) if thing in _functions else partial(self.call, thing)

    def _unpacked(self, kind: Any, code: Any) -> Any:
        """Numba's tuples become Python's."""
        if not isinstance(kind, types.BaseTuple):
            return _Value(self, kind, code)
        codes = cgutils.unpack_tuple(self.builder, code, len(kind)) if code else [None] * len(kind)
        items = tuple(map(self._unpacked, kind, codes))
        return kind.instance_class(*items) if isinstance(kind, types.BaseNamedTuple) else items

    def _packed(self, thing: Any) -> _Value:
        if isinstance(thing, _Value):
            return thing
        if not isinstance(thing, tuple):
            kind = self.typing.resolve_value_type(thing)
            code = self.builder and self.context.get_constant_generic(self.builder, kind, thing)
            return _Value(self, kind, code)
        items = [*map(self._packed, thing)]
        kind = types.BaseTuple.from_types([item.kind for item in items], type(thing))
        codes = [item.code for item in items]
        return _Value(
            self, kind, self.builder and self.context.make_tuple(self.builder, kind, codes)
        )


@cache
def _resolved(typing: Any, function: Any, *kinds: Any) -> tuple[Any, Any]:
    known = typing.resolve_value_type(function)
    return known, typing.resolve_function_type(known, kinds, {})


class _Module:
    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        return self._find(name)


class _Value:
    """Stands in for a value: its Numba type, and its LLVM code if that is being written."""

    __array_ufunc__ = None  # So that NumPy's numbers leave operators to it.

    def __init__(self, run: _Run, kind: Any, code: Any) -> None:
        vars(self).update(run=run, kind=kind, code=code)

    def __setattr__(self, name: str, new: Any) -> None:
        self.run.set_attribute(self, name, new)

    def __getattr__(self, name: str) -> Any:
        return self.run.attribute(self, name)

    def __iter__(self) -> Any:  # Or Python would read items without end.
        raise TypeError(f"A formula can unpack only tuples, not {self.kind}.")

    def __bool__(self) -> bool:  # Or `in`, and comparisons of tuples, would take it as true.
        raise TypeError("A formula cannot compare tuples, or look in one.")


def _hand_over(name: str) -> None:
    function = getattr(operator, f"__{name}__")
    setattr(_Value, f"__{name}__", lambda a, *others: a.run.call(function, a, *others))
    setattr(_Value, f"__r{name}__", lambda b, a: b.run.call(function, a, b))
    if own := getattr(operator, f"__i{name}__", None):

        def in_place(a: _Value, b: Any) -> Any:
            return a.run.call(own if a.kind.mutable else function, a, b)

        setattr(_Value, f"__i{name}__", in_place)


for _name in _OPERATORS.split():
    _hand_over(_name)
