"""Studies: many cases and several methods in one run, with statistics and a report.

Names load on first use, since a study's child processes import this package too.
"""

from typing import TYPE_CHECKING

from ..runtime.lazy import importing_on_use

if TYPE_CHECKING:
    from .finished import Study, open_study
    from .running import run_study

_HOMES = {"Study": "finished", "open_study": "finished", "run_study": "running"}
__all__ = ["Study", "open_study", "run_study"]
if not TYPE_CHECKING:
    __getattr__ = importing_on_use(__name__, _HOMES)
