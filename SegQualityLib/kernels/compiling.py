"""The decorators that every kernel uses."""

import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Numba compiles a function anew for each constant or other integer type that it is given."""


@cache
def _sources_stamp(folder: Path) -> str:
    files = sorted({*folder.glob("*.*"), *Path(__file__).parent.glob("*.*")})
    return f"{zlib.crc32(b''.join(file.read_bytes() for file in files)):08x}"


class _Cache(FunctionCache):
    """Numba's cache on disk, made quick to open and safe to fail."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, which takes longer than a small comparison.
        rtsys.initialize(context)
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any], **flags: Any) -> Any:
    """Compile for calls from Python: without the GIL, and cached on disk where that is possible."""
    # Numba's cache looks only at the function's own file, and would miss a change to its parts.
    function.__qualname__ += f"_{_sources_stamp(Path(function.__code__.co_filename).parent)}"
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **flags)(function)
    with suppress(RuntimeError):  # Numba found no folder that it may write to.
        compiled._cache = _Cache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, which LLVM inlines and Python cannot call."""
    return numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)


def routine(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel that allocates nothing, and so counts no references to arrays.

    The `inline` parts that it calls are compiled the same way, so none of them may return an array.
    """
    flags = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(error_model="numpy", **flags)(function)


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
