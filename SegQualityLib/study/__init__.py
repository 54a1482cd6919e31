"""Studies: many cases and several methods in one run, with statistics and a report."""

from .finished import Study, open_study
from .running import run_study

__all__ = ["Study", "open_study", "run_study"]
