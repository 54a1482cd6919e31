"""A comparison that follows its nodes while they are edited."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

from .. import metrics
from ..columns import Row
from ..metrics.revising import Memory
from ..options import Options
from ..results import Result
from ..shapes.segmentation import Pair
from ..workers import Workers
from .comparing import Copies, comparing, is_node
from .fingerprints import pair_fingerprint
from .stamps import stamp
from .tasks import Task, run_now


@dataclass(frozen=True)
class _Measured:
    fingerprint: str
    outcome: tuple[Row, list[str]]
    memory: Memory


def _heading(pair: Pair) -> tuple[str, ...]:
    return tuple(pair.heading().values())


class LiveComparison:
    """Each refresh reads only the layers that were modified, and measures only changed pairs.

    After a small edit of voxels, only the distances that it can have changed are measured.
    """

    def __init__(self, reference: Any, candidate: Any, **keywords: Any) -> None:
        self.reference, self.candidate, self._keywords = reference, candidate, keywords
        self.changed: list[int] = []
        """The rows that the last refresh had to measure."""
        self._copies: Copies = {}
        self._measured: dict[tuple[str, ...], _Measured] = {}
        self._stamps: list[Any] | None = None

    @property
    def keywords(self) -> Mapping[str, Any]:
        """They are fixed, since rows are reused. Other options need another `LiveComparison`."""
        return MappingProxyType(self._keywords)

    @property
    def is_stale(self) -> bool:
        """Whether a node was modified since the last refresh read it. This is cheap to ask."""
        return self._stamps != self._stamps_now()

    def refresh(self) -> Result:
        return run_now(self.refreshing())

    def refreshing(self) -> Task[Result]:
        known, measured = self._measured, {}

        def measure(pair: Pair, options: Options, workers: Workers) -> tuple[Row, list[str]]:
            heading, shapes = _heading(pair), pair_fingerprint(pair, options)
            last = known.get(heading)
            if last and last.fingerprint == shapes:
                now = replace(last, memory=last.memory.stored_in(pair.shapes))
            else:
                memory = replace(last.memory) if last else Memory()
                now = _Measured(shapes, metrics.measure(pair, options, workers, memory), memory)
            measured[heading] = now
            return now.outcome

        stamps = self._stamps_now()
        result = yield from comparing(
            self.reference, self.candidate, self.keywords, self._copies, measure
        )
        same = {(heading, last.fingerprint) for heading, last in known.items()}
        self.changed = [
            index
            for index, pair in enumerate(result.pairs)
            if (_heading(pair), pair_fingerprint(pair, result.options)) not in same
        ]
        self._measured, self._stamps = measured, stamps
        return result

    def _stamps_now(self) -> list[Any]:
        nodes = (self.reference, self.candidate, self.keywords.get("within"))
        return [stamp(node) for node in nodes if is_node(node)]
