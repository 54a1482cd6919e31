"""The decorators that every kernel uses."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def kernel(function: Callable[..., Any], **flags: Any) -> Any:
    """Compile for calls from Python: without the GIL, and cached on disk where that is possible."""
    compile_ = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **flags)
    try:
        return compile_(cache=True)(function)
    except RuntimeError:  # Numba found no folder that it may write to.
        return compile_()(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, which LLVM inlines and Python cannot call."""
    return numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)
