"""The decorators that every kernel uses."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core import event

from .caching import keep_on_disk
from .formulas import formula, is_straight
from .shortcuts import KernelCompiler, PartCompiler

as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Numba compiles a function anew for each constant or other integer type that it is given."""

# A process that is forked while another thread compiles would wait for that thread for ever.
with suppress(ImportError, AttributeError):  # Windows has no fork.
    from numba.core.compiler_lock import global_compiler_lock as _lock

    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def kernel(function: Callable[..., Any], nogil: bool = True, **flags: bool) -> Any:
    """Compile for calls from Python: without the GIL, and cached on disk where that is possible."""
    hints = _hints(no_cfunc_wrapper=True, **flags)
    compiled = numba.njit(
        function, error_model="numpy", nogil=nogil, pipeline_class=KernelCompiler, **hints
    )
    keep_on_disk(compiled, function)
    return compiled


def bare_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` that, like a `routine`, allocates nothing and counts no references."""
    return kernel(function, _nrt=False)


def brief_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` that keeps the GIL, as it mostly ends sooner than a thread would get that back."""
    return kernel(function, nogil=False)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, which is inlined and which Python cannot call."""
    if is_straight(function):
        return formula(function)
    hints = _hints(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return numba.njit(function, error_model="numpy", pipeline_class=PartCompiler, **hints)


def routine(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel that allocates nothing, and so counts no references to arrays.

    The `inline` parts that it calls are compiled the same way, so none of them may return an array.
    """
    hints = _hints(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return numba.njit(function, error_model="numpy", pipeline_class=KernelCompiler, **hints)


def _hints(**flags: bool) -> dict[str, bool]:
    """Those of the flags that this Numba knows. They are private, and only save time."""
    return {name: value for name, value in flags.items() if hasattr(_known_flags(), name)}


@cache
def _known_flags() -> Any:
    with suppress(AttributeError):
        return numba.njit(lambda: None).targetdescr.options
    return None


@contextmanager
def announcing(announce: Callable[[], object]) -> Iterator[None]:
    """Call `announce` once, from any thread, if a kernel in the block is not yet compiled."""
    pending = [announce]

    class Listener(event.Listener):
        def on_start(self, started: Any) -> None:
            while pending:
                pending.pop()()

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
