"""Reading every kind of input into a `Segmentation`, and writing one.

Names load on first use: the process that decodes files imports this package, and needs no Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .suffixes import SUFFIXES, suffix_of, without_suffix

if TYPE_CHECKING:
    from .loading import load
    from .writing import write_segmentation

_HOMES = {"load": "loading", "write_segmentation": "writing"}
__all__ = ["SUFFIXES", "load", "suffix_of", "without_suffix", "write_segmentation"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
