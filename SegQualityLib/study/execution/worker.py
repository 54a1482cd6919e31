"""A study's child processes: what they offer, and starting one early."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...runtime.pool import ChildPool

FIGURES = "figures"
"""The kind of child that draws them, and needs neither Numba nor a reader."""

started_early: list[ChildPool] = []
"""The next study takes these children over."""


@contextmanager
def starting_early() -> Iterator[None]:
    """Have a child load on another core, while the command imports and looks for the cases."""
    started_early.append(children := ChildPool(__name__))
    children.prepare([""])
    try:
        yield
    finally:
        started_early.clear()
        children.close()


def start(kind: str) -> Callable[..., Any]:
    """Loads what that kind of child needs. A call to it names a function and its arguments."""
    gc.disable()  # Imports make many objects and no garbage.
    if kind != FIGURES:
        from ...files.isolation import prepare

        prepare()  # A reader starts while Numba loads.
    function("draw_figures" if kind == FIGURES else "measure")
    gc.freeze()
    gc.enable()
    return lambda name, *arguments: function(name)(*arguments)


def function(name: str) -> Callable[..., Any]:
    """The function that a call names. Its libraries load only if it is asked for."""
    if name == "measure":
        from .measuring import measure_task

        return measure_task
    if name == "draw_figures":
        from ..paper.figures import draw_figures

        return draw_figures
    from ..report.pictures import draw_worst_slices

    return draw_worst_slices
