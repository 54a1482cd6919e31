"""SegQuality: measures how good a segmentation is.

Names load on first use, so that importing the package costs Slicer's start-up nothing.
"""

from typing import TYPE_CHECKING

from .exceptions import Cancelled, InputError
from .lazy import importing_on_use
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
__getattr__ = importing_on_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
