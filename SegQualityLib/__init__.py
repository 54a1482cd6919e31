"""SegQuality: measures how good a segmentation is.

Names load on first use, so that importing the package costs Slicer's start-up nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .exceptions import Cancelled, InputError
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .comparison import compare
    from .metrics.frechet import frechet_distance
    from .options import Options
    from .ranking import rank
    from .results import Result
    from .shapes.labelmap import Labelmap
    from .shapes.surface import Surface
    from .slicing import compare_slices
    from .study import Study, open_study, run_study

_HOMES = {
    "compare": "comparison",
    "compare_slices": "slicing",
    "frechet_distance": "metrics.frechet",
    "rank": "ranking",
    "run_study": "study",
    "open_study": "study",
    "Study": "study",
    "Options": "options",
    "Result": "results",
    "Labelmap": "shapes.labelmap",
    "Surface": "shapes.surface",
}
__all__ = [
    "Cancelled",
    "InputError",
    "Labelmap",
    "Options",
    "Result",
    "Study",
    "Surface",
    "__version__",
    "compare",
    "compare_slices",
    "frechet_distance",
    "open_study",
    "rank",
    "run_study",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
