"""`compare_raters` and `consensus`: several opinions on one case."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..files import without_suffix
from ..options import Options
from ..options.consensus import Method, Rule
from ..pipeline.raters.agreement import RatersResult, run_raters
from ..pipeline.raters.consensus import Ballot, Consensus
from ..pipeline.raters.rater_set import RaterSet
from ..runtime.exceptions import InputError
from ..runtime.threads import Progress, running
from .inputs import Input
from .signatures import with_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .keywords import Keywords

Inputs = Mapping[str, Input] | Sequence[Input] | Iterator[Input]


@with_options
def compare_raters(
    raters: Inputs,
    candidates: Inputs | Input | None = None,
    *,
    consensus: Method | None = None,
    votes: int | None = None,
    slices: bool | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    **keywords: Unpack[Keywords],
) -> RatersResult:
    """Measure how well raters agree, and whether candidates agree with them as well.

    Each input is read once, and no pair is resampled. A rater who lacks a segment disagrees, or
    with ``unannotated="skip"`` has not rated it.

    Parameters
    ----------
    raters : dict or list
        At least two inputs of `compare`, by name. In a list, files go by their names and other
        inputs by their places.
    candidates : dict, list or one input, optional
        Inputs that are judged against the raters, and are no part of their agreement.
    consensus : {"vote", "staple"}, optional
        How the consensus is made against which each one is measured; see `consensus`.
    votes : int, optional
        How many raters must have a voxel; by default at least half.
    slices : bool, optional
        Whether to measure volumes slice by slice. By default they are if `plane`, `step` or
        `through` is given.
    progress : callable, optional
        Called as ``progress(share, step)`` on this thread, with the share done from 0 to 1.
    cancel : threading.Event, optional
        Any thread may set it to stop the run.

    Returns
    -------
    result : RatersResult
        `rows` has a dict for each segment and pair. `summary` has one for each segment, with the
        conformity [1]_ and a suggested tolerance [2]_. `raters` has one for each segment and each
        rater or candidate, with the Williams index [3]_, and is measured when first read.

    Raises
    ------
    InputError
        If an input or an option cannot be used. The message names the cause and the remedy.
    Cancelled
        If `cancel` was set.

    References
    ----------
    .. [1] Kouwenhoven, Giezen and Struikmans (2009), "Measuring the similarity of target volume
           delineations independent of the number of observers".
    .. [2] Nikolov et al. (2018), "Deep learning to achieve clinically applicable segmentation of
           head and neck anatomy for radiotherapy".
    .. [3] Chalana and Kim (1997), "A methodology for evaluation of boundary detection algorithms
           on medical images".

    Examples
    --------
    >>> import numpy as np
    >>> a, b, c = np.zeros((3, 8, 4, 4), int)
    >>> a[0:4], b[1:5], c[2:6] = 1, 1, 1
    >>> result = compare_raters({"a": a, "c": c}, {"net": b}, spacing=(1, 1, 1))
    >>> result.summary[0]["dice"], result.raters[-1]["williams_index"]
    (0.5, 2.0)
    """
    named, others = _named(raters, candidates)
    options = Options.from_keywords(keywords)
    rule = Rule.checked(consensus, votes, len(named), options)
    return run_raters(named, others, rule, slices, options, progress, cancel)


@with_options
def consensus(
    raters: Inputs,
    method: Method | None = None,
    *,
    votes: int | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    **keywords: Unpack[Keywords],
) -> Consensus:
    """Make one segmentation of what several raters agree on.

    Each segment is decided by itself, so segments may overlap. Label maps on one lattice give an
    exact answer. Other inputs are sampled on a lattice, which a note states.

    Parameters
    ----------
    raters : dict or list
        At least two inputs of `compare`, by name or in a list.
    method : {"vote", "staple"}, optional
        By default the protocol's, or else a vote.
        A vote keeps what at least half of the raters have. STAPLE [1]_ weighs each rater by an
        estimated sensitivity and specificity, in the box round the raters' union.
    votes : int, optional
        How many raters must have a voxel: 1 gives their union, and all their intersection.
    progress : callable, optional
        Called as ``progress(share, step)`` on this thread, with the share done from 0 to 1.
    cancel : threading.Event, optional
        Any thread may set it to stop the run.

    Returns
    -------
    shared : Consensus
        An input for `compare`, with `save(path)`. `summary` has a dict for each segment, and after
        STAPLE `raters` has each one's rates. `vote_map` and `spread` show where they differ.

    Raises
    ------
    InputError
        If an input or an option cannot be used. The message names the cause and the remedy.
    Cancelled
        If `cancel` was set.

    References
    ----------
    .. [1] Warfield, Zou and Wells (2004), "Simultaneous truth and performance level estimation
           (STAPLE): an algorithm for the validation of image segmentation".

    Examples
    --------
    >>> import numpy as np
    >>> a, b, c = np.zeros((3, 8, 4, 4), int)
    >>> a[0:4], b[1:5], c[2:6] = 1, 1, 1
    >>> consensus([a, b, c], spacing=(1, 1, 1)).summary[0]["volume_mm3"]
    64.0
    """
    named, _ = _named(raters, None)
    options = Options.from_keywords(keywords)
    rule = Rule.checked(method, votes, len(named), options)
    with running(options.threads, progress, cancel) as workers:
        workers.report(0.0, "Reading")
        group = RaterSet(named, options, workers)
        workers.report(0.5, "Counting votes")
        shared = Ballot(group, workers, whole_voxels=True).consensus(rule, workers)
        workers.report(1.0, "Done")
    return replace(shared, notes=(*group.notes, *shared.notes))


def _named(raters: Any, candidates: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Both by the first kind of name that tells all of them apart."""
    several = Mapping | list | tuple | Iterator | ValuesView
    if not isinstance(candidates, several):
        candidates = [] if candidates is None else [candidates]
    ours = _namings(raters, "rater") if isinstance(raters, several) else []
    if not ours or len(ours[0]) < 2:
        raise InputError("Agreement needs at least two raters. Give a dict or a list of inputs.")
    theirs = _namings(candidates, "candidate")
    for named, others in (*zip(ours, theirs, strict=False), *product(ours, theirs)):
        if len(dict(named + others)) == len(named + others):
            return dict(named), dict(others)
    twice = Counter(name for name, _ in ours[-1] + theirs[-1]).most_common(1)[0][0]
    raise InputError(f"{twice} is given twice. Give each once, or give them names in a dict.")


def _namings(given: Any, role: str) -> list[list[tuple[str, Any]]]:
    """A file may go by its name, its folder's, its name with the ending, or its whole path."""
    if isinstance(given, Mapping):
        return [[(str(name), each) for name, each in given.items()]]
    given = list(given)
    if not all(isinstance(path, str | os.PathLike) for path in given):
        return [[(f"{role} {place}", each) for place, each in enumerate(given, 1)]]
    paths = [Path(path).absolute() for path in given]
    kinds = [(without_suffix(p.name), p.parent.name, p.name, str(p)) for p in paths]
    return [[(own[n], each) for own, each in zip(kinds, given, strict=True)] for n in range(4)]
