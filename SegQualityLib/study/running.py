"""`run_study`: find the cases, measure what is missing, and write the outputs."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..api.signatures import with_options
from ..options import Options
from ..options.consensus import MARGIN, Method, Rule
from ..options.fields import listed, number
from ..pipeline.mode import check_options, for_ranking, for_raters, with_limited_columns
from ..runtime.exceptions import InputError
from ..runtime.threads import Progress, running
from ..scoring.scores import ranking_measure
from ..wording import listing
from .discovery.cohort import Cohort
from .discovery.delivery import check_no_fold_lacking, check_no_folds_as_methods, only_delivered
from .discovery.folders import cohort_from_folders
from .discovery.images import with_images
from .discovery.manifest import cohort_from_manifest
from .discovery.raters import cohort_from_raters
from .discovery.subgroups import groups_of
from .execution.records import Plan, Record
from .execution.scheduling import measure_missing, worker_pool
from .execution.store import Store
from .failures import Failures
from .finished import Study
from .outputs import check_free
from .ownership import claiming

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ..api.keywords import Keywords

PathLike = str | os.PathLike[str]


@with_options
def run_study(
    references: PathLike | None = None,
    candidates: PathLike | Iterable[PathLike] | Mapping[str, PathLike] | None = None,
    output: PathLike | None = None,
    *,
    raters: Iterable[PathLike] | Mapping[str, PathLike] | None = None,
    consensus: Method | None = None,
    votes: int | None = None,
    margin: float | None = None,
    manifest: PathLike | None = None,
    images: PathLike | None = None,
    delivered_only: bool = False,
    slices: bool | None = None,
    errors: bool = False,
    subgroups: str | Sequence[str] = (),
    by: str | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    **keywords: Unpack[Keywords],
) -> Study:
    """Measure every method on every case, and write tables, statistics and a report.

    A bad file becomes an `error` row. Each case is saved as it finishes, and the same call later
    measures only what is missing or has changed.

    Parameters
    ----------
    references : path
        A folder with one file, or one folder of masks, for each case; or a pattern, such as
        ``"data/{case}/labels.nii.gz"``.
    candidates : path, list or dict
        A folder or a pattern for each method, or ``{method: folder}``. Cases pair by name. The
        folds in an nnU-Net trainer's folder are one method.
    output : path
        The folder for the tables and the report.
    raters : list or dict, optional
        Instead of the references, a folder or a pattern for each of several raters. Methods are
        scored against their consensus, and set beside them. There need be no method.
    consensus : {"vote", "staple"}, optional
        How the raters' consensus is made; see `consensus`.
    votes : int, optional
        How many raters must have a voxel; by default at least half.
    margin : float, optional
        A method is as good as a rater if the interval of its Williams index reaches 1 and lies
        above this; by default 0.9.
    manifest : path, optional
        Instead of the folders, a CSV table with the columns case, reference, candidate and method.
    images : path, optional
        A folder or a pattern of the scans, which Slicer shows under a case. A manifest can give
        them in a column image.
    delivered_only : bool
        Whether to score only the cases that every method delivered. By default a case that a
        method did not deliver counts as missed.
    slices : bool, optional
        Whether to measure volumes slice by slice. By default they are if `plane`, `step` or
        `through` is given, or if only the 2D mode has the column `by`.
    errors : bool
        Whether to write the error regions too.
    subgroups : str or list of str
        Columns of the manifest, within whose values the cases are also summarised.
    by : str, optional
        The column that ranks the methods; by default `q`.
    executor : concurrent.futures.Executor, optional
        Runs the cases, instead of this computer's cores.
    scheduler : str, optional
        The address of a Dask cluster that runs them.
    progress : callable, optional
        Called as ``progress(share, step)`` on this thread, with the share done from 0 to 1.
    cancel : threading.Event, optional
        Any thread may set it to stop the run.

    Returns
    -------
    study : Study
        `rows` and `summary`; with several methods, `ranking` and `tests` too. The tests are
        Wilcoxon's, with Holm's correction [1]_. With raters, there are `agreement`, `raters`,
        `disputed` and `tolerances`.

    Raises
    ------
    InputError
        If an input or an option cannot be used, or no case can be measured. The message names the
        cause and the remedy.
    MemoryError
        If a case does not fit into the memory even by itself. The other cases are saved.
    Cancelled
        If `cancel` was set.

    References
    ----------
    .. [1] Holm (1979), "A simple sequentially rejective multiple test procedure".

    Examples
    --------
    >>> study = run_study("truth", ["unet", "atlas"], "study")  # doctest: +SKIP
    >>> study.ranking[0]["method"]  # doctest: +SKIP
    'unet'
    """
    if output is None:
        raise InputError("A study needs a folder for its output. Give one as output.")
    if executor is not None and scheduler is not None:
        raise InputError("A study runs on an executor or on a scheduler. Give only one.")
    folder = _absolute(output)
    options = Options.from_keywords(keywords)
    by = by or options.from_protocol("by")
    plan = _plan(options, by, slices, errors)
    scans = None if images is None else _absolute(images)
    cohort = _cohort(references, candidates, manifest, raters, folder, scans)
    plan = _with_raters(plan, cohort, consensus, votes, margin)
    check_no_folds_as_methods(cohort, from_manifest=manifest is not None)
    if delivered_only:
        cohort = only_delivered(cohort)
    else:
        check_no_fold_lacking(cohort)
    if scans is not None:
        cohort = with_images(cohort, scans)
    groups = groups_of(cohort, listed(subgroups or ()))
    check_free(folder)
    store = Store(folder, plan)
    failures = Failures(cohort, plan.options)

    def check(record: Record) -> None:
        failures.add(record)
        if by is not None and "rows" in record.tables:
            ranking_measure(record.segment_rows.columns, by)

    def report(share: float, step: str) -> object:
        return progress and progress(share, failures.with_cause(step))

    with (
        claiming(folder),
        running(1, report, cancel) as workers,
        worker_pool(executor, scheduler, plan.options.threads, workers) as pool,
    ):
        measure_missing(failures.cohort, plan, store, pool, check)
        failures.check_any_measured(store)
        from .conclusion import conclude  # Neither children nor `open_study` need its libraries.

        study = conclude(folder, cohort, plan, store, groups, by, pool)
        workers.report(1.0, "Done")
    return study


def _absolute(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A study takes paths, not a {type(path).__name__}. Save it to a file.")
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def _plan(options: Options, by: str | None, slices: bool | None, errors: bool) -> Plan:
    # Workers may have another working folder.
    files = {name: _absolute(v) for name, v in options.keywords().items() if isinstance(v, Path)}
    for name, path in files.items():
        if not path.exists():
            raise InputError(f"Option {name} names {path}, which does not exist. Check the path.")
    options, slices = for_ranking(options, by, slices)
    with_limited_columns(options, "image")  # A mistyped limit is better refused before the work.
    if slices:
        check_options(options, "slices")
    if slices and errors:
        raise InputError("Error regions are measured in 3D. Leave out errors, or slices.")
    return Plan(replace(options, **files), bool(slices), bool(errors))  # type: ignore[arg-type]


def _with_raters(plan: Plan, cohort: Cohort, consensus: Any, votes: Any, margin: Any) -> Plan:
    if not cohort.raters:
        if (consensus or "vote", votes, margin) != ("vote", None, None):
            raise InputError("Only a study with raters has a consensus, votes or a margin.")
        return plan
    margin = plan.options.from_protocol("margin") if margin is None else margin
    try:
        margin = MARGIN if margin is None else number(0, 1)(margin)
    except ValueError as error:
        raise InputError(f"The margin cannot be {margin!r}: {error}.") from None
    rule = Rule.checked(consensus, votes, len(cohort.raters), plan.options)
    return replace(plan, options=for_raters(plan.options), rule=rule, margin=margin)


def _places(given: Any) -> list[Path] | dict[str, Path]:
    if isinstance(given, Mapping):
        return {str(name): _absolute(path) for name, path in given.items()}
    return [_absolute(path) for path in listed(given or ())]


def _cohort(
    references: Any,
    candidates: Any,
    manifest: PathLike | None,
    raters: Any,
    output: Path,
    images: Path | None,
) -> Cohort:
    if raters is not None:
        if references is not None or manifest is not None:
            raise InputError(
                "The raters' consensus is the reference. Leave out references and manifest."
            )
        cohort = cohort_from_raters(_places(raters), _places(candidates), output, images)
    elif manifest is not None and references is None and not candidates:
        cohort = cohort_from_manifest(_absolute(manifest))
        _check_found(cohort)
    elif manifest is None and references is not None and candidates:
        cohort = cohort_from_folders(_absolute(references), _places(candidates), output, images)
    else:
        raise InputError(
            "A study needs either a folder of references and at least one of candidates, or a "
            "manifest. Give one of the two, or raters."
        )
    if inside := next((path for path in cohort.files() if output.is_relative_to(path)), None):
        raise InputError(f"Output {output} lies in the input {inside}. Choose another folder.")
    return cohort


def _check_found(cohort: Cohort) -> None:
    """Some files may be missing; if all are, the paths are wrong."""
    references = [case.reference for case in cohort.cases]
    candidates = [path for case in cohort.cases for path in case.candidates.values() if path]
    for role, paths in (("references", references), ("candidates", candidates)):
        if not any(map(os.path.lexists, paths)):
            raise InputError(
                f"None of the manifest's {role} exists ({listing(map(str, paths), 1)}). "
                "Give paths that are absolute, or start from the manifest's own folder."
            )
