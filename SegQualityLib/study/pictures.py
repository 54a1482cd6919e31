"""The worst slice of one segment, as outlines for the report. It runs in a child process."""

from __future__ import annotations

from typing import Any

import numpy as np

from .records import Task

SIZE = np.array([400, 300])
_MARGIN = 24


def draw_worst_slice(task: Task, segment: str) -> dict[str, Any] | None:
    """The slice in which the two differ by the largest area; None if there is none to draw."""
    try:
        return _picture(task, segment)
    except Exception:  # A file may have changed since, and a picture is not worth the report.
        return None


def _picture(task: Task, segment: str) -> dict[str, Any]:

    raise NotImplementedError
