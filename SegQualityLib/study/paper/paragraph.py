"""The methods paragraph: what was measured and how, in words fit for a paper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...columns import Column
from ...options import Options
from ...options.describing import under_protocol
from ...options.structures import DEFAULTS
from ...scoring.scores import Scores
from ...scoring.standings import SIGNIFICANCE
from ...scoring.summaries import CONFIDENCE, RESAMPLES, SEED
from ...scoring.verdicts import limited_column
from ...version import VERSION
from ...wording import counted, listing
from ..execution.fingerprints import versions
from ..gathering import Gathered
from ..presenting import in_prose, in_unit

_IN_PROSE = (
    "metrics",
    "label_names",
    "percentiles",
    "surface",
    "smoothing",
    "convention",
    "threads",
    "alpha",
    "ranking",
    "miss_mm",
    "protocol",
    "protocol_settings",
    "structures",
    "unlisted",
    "unannotated",
    "ignore",
    "both_empty",
    "lesion_matching",
    "lesion_dilation",
    "unscored_lesion_mm3",
)
_UNION = "|R \N{UNION} S|"
_FORMULAS = {
    "q": f"the Jaccard index, |R ∩ S| / {_UNION}; Jaccard 1912",
    "q_plus": f"|S \\ R| / {_UNION}",
    "q_minus": f"|R \\ S| / {_UNION}",
    "dice": "2 |R ∩ S| / (|R| + |S|); Dice 1945",
}


def methods_paragraph(gathered: Gathered, measures: Sequence[Column], by: Column | None) -> str:
    """It defines the `measures` that the table shows, and `by`, which ranks."""
    scores, options = gathered.scores, gathered.plan.options
    manner = (
        "in 3D" if not gathered.sliced else "slice by slice" if gathered.plan.slices else "in 2D"
    )
    who = in_prose(scores.methods, 99)
    who = f"{len(scores.methods)} methods ({who})" if len(scores.methods) > 1 else who
    who = f"{who} were compared with the reference" if scores.methods else "raters were compared"
    opening = (
        f"Segmentations by {who} {manner} in {counted(int(scores.kept.sum()), 'case')}, "
        f"using SegQuality {VERSION}{' ' + under_protocol(options) if options.protocol else ''}."
    )
    by = by if len(scores.methods) > 1 else None
    sentences = [
        *_scope(options),
        *_geometry(options, gathered.sliced),
        *_pixels(gathered),
        *gathered.sentences,
        *_definitions([*measures, *([by] if by else [])]),
        *_limits(options),
        *_other_settings(options),
        *_left_out(gathered.cohort.left_out),
        *_failures(scores),
        *_statistics(scores, by, options.ranking),
    ]
    return f"{opening} {in_unit(' '.join(sentences), gathered.length_unit)}"


def _pixels(gathered: Gathered) -> Iterator[str]:
    if gathered.length_unit == "px":
        yield "The images had no pixel size, so lengths are in pixels (px)."
    elif gathered.in_pixels:
        cases = counted(len(gathered.in_pixels), "case")
        yield f"In {cases} without a pixel size, a pixel counted as 1 mm."


def _scope(options: Options) -> Iterator[str]:
    unions = [s for s in options.declared if s.members and s.option == "structures"]
    if told := [f"{s.name} joined {' + '.join(s.members)}" for s in unions if s.members != ("*",)]:
        yield f"Of the structures, {', '.join(told)}."
    if options.ignore:
        yield f"Voxels that the reference marked as {listing(options.ignore)} were not scored."
    if options.unannotated == "skip":
        yield "A structure that a case's reference lacked was not scored in that case."
    if options.both_empty == "perfect":
        yield "A structure that neither segmentation had counted as perfect."


def _limits(options: Options) -> Iterator[str]:
    """Each structure's tolerances and limits, with those that have the same told together."""
    names: dict[str, list[str]] = {}
    for name in (s.name for s in options.declared if s.option == "structures"):
        structure = options.structure(name)
        tolerances = {
            "tolerance": structure.tolerance_mm,
            "path tolerance": structure.path_tolerance_mm,
        }
        clauses = [f"{what} {mm:g} mm" for what, mm in tolerances.items() if mm is not None]
        clauses += [
            f"{limited_column(heading)} {'≥' if heading.startswith('min_') else '≤'} {limit:g}"
            for heading, limit in structure.limits.items()
            if limit is not None
        ]
        names.setdefault(", ".join(clauses), []).append("any other" if name == DEFAULTS else name)
    if told := [f"{', '.join(own)}: {clauses}" for clauses, own in names.items() if clauses]:
        yield f"These values were set by structure ({'; '.join(told)})."
    if options.limits:
        yield (
            "A structure passed in a case if it kept all its limits, and failed if it was missed "
            f"or spurious; pass rates have {CONFIDENCE:.0%} Wilson intervals (Wilson 1927)."
        )


def _geometry(options: Options, sliced: bool) -> Iterator[str]:
    sizes, edges = ("areas", "pixels' edges") if sliced else ("volumes", "voxels' faces")
    if options.surface == "slicer":
        yield (
            "Label maps were converted to 3D Slicer's closed surfaces with a smoothing factor of "
            f"{options.smoothing:g}, on which {sizes} and distances were measured."
        )
    else:
        yield (
            f"No {sizes} or distances were taken from resampled data, and the {sizes} of label "
            f"maps followed the {edges}."
        )


def _definitions(measures: Sequence[Column]) -> Iterator[str]:
    """Beyond the four ratios, the columns' own descriptions follow whatever was measured."""
    told = {
        measure.name: f"{measure.title} ("
        f"{_FORMULAS.get(measure.name) or _as_clause(measure.meaning)}"
        f"{'; Nikolov et al. 2018' if measure.name.startswith('surface_dice') else ''})"
        for measure in measures
    }
    if told:
        yield (
            "For each structure, with reference R and segmentation S, we report "
            f"{in_prose([*told.values()])}."
        )


def _as_clause(meaning: str) -> str:
    sentence = meaning.split(". ")[0].rstrip(".").replace("miss_mm", "as the worst value")
    first, space, rest = sentence.partition(" ")
    return (first.lower() if first[1:].islower() or first == "A" else first) + space + rest


def _other_settings(options: Options) -> Iterator[str]:
    usual, given = Options().settings(), options.settings()
    for name, value in options.keywords().items():
        given[name] = getattr(value, "name", None) or given.get(name)  # A file, without its folder.
    if not isinstance(options.tolerances, dict):  # The measures' names tell them.
        del given["tolerances"]
    told = [
        f"{name} = {_in_words(value)}"
        for name, value in given.items()
        if name not in _IN_PROSE and value != usual[name]
    ]
    if told:
        yield f"These settings differed from the defaults: {'; '.join(told)}."


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return listing((f"{key}: {_in_words(item)}" for key, item in value.items()), 25)
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def _left_out(cases: tuple[str, ...] | None) -> Iterator[str]:
    if cases is not None:
        yield (
            "Only the cases that every method delivered were scored, which left out "
            f"{counted(len(cases), 'further case')}."
        )


def _failures(scores: Scores) -> Iterator[str]:
    if excluded := int((~scores.kept).sum()):
        yield f"We excluded {counted(excluded, 'further case')} whose reference could not be read."
    if scores.failed.any():
        counts = zip(scores.methods, scores.failed.sum(axis=1), strict=True)
        yield (
            "Segmentations that were not delivered or could not be read "
            f"({', '.join(f'{method}: {count}' for method, count in counts)}) counted as the "
            "worst value for every structure."
        )
    if not scores.methods:
        return
    distance = (
        f"{scores.miss_mm:g} mm, the most that any counted," if scores.miss_mm else "infinity"
    )
    yield (
        f"A missed or spurious structure counted as the worst value: {distance} in distances and 0 "
        "in overlap."
    )


def _statistics(scores: Scores, by: Column | None, rule: str) -> Iterator[str]:
    if scores.segments:
        yield "Scores are summarised over the cases by their median and interquartile range."
    yield (
        f"Confidence intervals are {CONFIDENCE:.0%} percentile bootstrap intervals over cases "
        "(Efron 1979), "
        f"from {RESAMPLES} resamples with seed {SEED} in NumPy {versions()['numpy']}."
    )
    if scores.segments and "dice" in scores.measures:
        yield "Sizes were compared by their limits of agreement (Bland and Altman 1986)."
    if by is not None:
        yield (
            "Methods were compared by two-sided signed-rank tests (Wilcoxon 1945), paired over the "
            "cases in which the reference or either method had the structure, with infinite "
            "differences as the largest and zero differences dropped."
        )
        family = "all pairs of methods"
        if len(scores.segments) > 1:
            yield "The overall comparison took each case's average over its structures."
            family += ", and in the tests of single structures also over all structures"
        yield (
            f"For each measure, p-values were corrected (Holm 1979) over {family}, and "
            f"p ≤ {SIGNIFICANCE:g} was called significant."
        )
        better = "was better for more structures" if rule == "wins" else "was better on average"
        yield (
            f"In each case, a method ranked above another if its {by.title} {better}, with failed "
            "cases last; methods were ordered by their mean rank, and the same bootstrap gave the "
            "stability of that order (Wiesenfarth et al. 2021)."
        )
    if scores.signed:
        yield (
            "A directional bias was called systematic if a sign-flip test, adjusted over all of a "
            f"method's structures and directions, gave p ≤ {SIGNIFICANCE:g} and the mean's t "
            "interval excluded 0."
        )
