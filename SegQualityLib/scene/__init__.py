"""MRML nodes in; tables, models and plots out. This runs in Slicer, and on `slicer-core`.

Names load on first use, so that the panel opens at once, and before Numba is installed.
"""

from typing import TYPE_CHECKING

from ..lazy import importing_on_use

if TYPE_CHECKING:
    from .comparing import compare_node_slices, compare_nodes, rank_nodes
    from .example import load_example
    from .folder import ResultNodes, restore_results
    from .live import LiveComparison
    from .segmentations import snapshot
    from .showing import show_result

_HOMES = {
    "LiveComparison": "live",
    "ResultNodes": "folder",
    "compare_node_slices": "comparing",
    "compare_nodes": "comparing",
    "load_example": "example",
    "rank_nodes": "comparing",
    "restore_results": "folder",
    "show_result": "showing",
    "snapshot": "segmentations",
}
__all__ = [
    "LiveComparison",
    "ResultNodes",
    "compare_node_slices",
    "compare_nodes",
    "load_example",
    "rank_nodes",
    "restore_results",
    "show_result",
    "snapshot",
]
__getattr__ = importing_on_use(__name__, _HOMES)
