"""What a study found, in sentences: who is best, where it is weak, and what to check."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from ..columns import Row
from ..results.table import Table
from ..scoring import oddities
from ..scoring.misses import badness
from ..scoring.scores import Scores
from ..scoring.standings import significant_wins
from ..wording import counted
from .presenting import Shown, grouped, in_prose, leading, p_clause

RESULT, WEAKNESS, RATERS, DATA = "Result", "Weak points", "Raters", "Check the data"
_FEWEST_FOR_SIGNIFICANCE = 6
_WEAKEST = 3


def findings(
    scores: Scores,
    tables: Mapping[str, Table],
    measures: Mapping[str, Shown],
    by: str | None,
    in_pixels: Collection[str] = (),
) -> dict[str, list[str]]:
    """The sentences under each heading that has any. The cases `in_pixels` have no pixel size."""
    found = {RESULT: [], WEAKNESS: [], RATERS: [*_raters(tables)], DATA: [*_data(scores)]}
    if 0 < len(in_pixels) < scores.kept.sum():
        found[DATA].append(
            f"In {in_prose([*in_pixels])}, the reference has no pixel size, so pixels are mixed "
            "with the other cases' millimetres. Give those files a pixel size."
        )
    elif in_pixels:
        found[DATA].append(
            "The images have no pixel size, so lengths are in pixels, even in columns that say mm. "
            "Set spacing."
        )
    if by and scores.segments:
        lead = leading(measures, by)
        best = tables["ranking"][0]["method"] if "ranking" in tables else scores.methods[0]
        found[RESULT] = [*_lead(tables, measures[by]), *_scores(scores, tables, lead, best)]
        found[WEAKNESS] = [*_weaknesses(scores, tables, lead, measures[by], best)]
    return {heading: sentences for heading, sentences in found.items() if sentences}


def _lead(tables: Mapping[str, Table], by: Shown) -> Iterator[str]:
    if not (ranking := tables.get("ranking")):
        return
    firsts, title = [row["method"] for row in ranking if row["rank"] == 1], by.column.title
    if len(firsts) > 1:
        yield f"No method is best: {in_prose(firsts)} share the first place by {title}."
        return
    best, cases = firsts[0], ranking[0]["cases"]
    first = f"{best} ranks first by {title}"
    if cases < _FEWEST_FOR_SIGNIFICANCE:
        yield f"{first}, but no lead can be significant in {counted(cases, 'case')}."
        return
    tests = {
        row["other_method" if row["method"] == best else "method"]: row
        for row in tables["overall_tests"]
        if row["measure"] == by.name and best in (row["method"], row["other_method"])
    }
    wins, others = significant_wins(tests.values()), [row["method"] for row in ranking[1:]]
    told = {m: f"{m} ({p_clause(tests[m]['p_holm'])})" if m in tests else m for m in others}
    beaten = in_prose([told[method] for method in others if (best, method) in wins])
    if close := [told[method] for method in others if (best, method) not in wins]:
        yield f"{first}, but is not significantly better than {in_prose(close, word='or')}."
        if beaten:
            yield f"It is significantly better than {beaten}."
    else:
        yield f"{best} is best by {title}, and significantly better than {beaten}."


def _scores(
    scores: Scores, tables: Mapping[str, Table], lead: Sequence[Shown], best: str
) -> Iterator[str]:
    rows = {row["measure"]: row for row in tables["overall"] if row["method"] == best}
    if not rows[lead[0].name]["in_mean"]:
        yield f"Neither {best} nor the reference has a structure that could be scored."
        return
    told = [f"{m.column.title} of {m.with_unit(rows[m.name]['median'])}" for m in lead]
    together = "With each case's segments taken together, " if len(scores.segments) > 1 else ""
    yield f"{together}{best} has a median {in_prose(told)}."
    if rates := [row for row in tables.get("pass_rates", ()) if row["method"] == best]:
        passed, judged = (sum(row[name] for row in rates) for name in ("passed", "judged"))
        yield f"It keeps the limits in {passed} of {counted(judged, 'structure')}."


def _weaknesses(
    scores: Scores, tables: Mapping[str, Table], lead: Sequence[Shown], by: Shown, best: str
) -> Iterator[str]:
    first = lead[0]
    rows = [r for r in tables["summary"] if (r["method"], r["measure"]) == (best, first.name)]
    found = [row for row in rows if row["ok"]]
    if len(found) > 1:
        medians = np.array([row["median"] for row in found])
        if weak := _weakest(first, [*map(_named, found)], medians):
            yield f"By median {first.column.title}, {best} is weakest on {weak}."
    elif found:
        segment = next(s for s in scores.segments if s.name == found[0]["segment"])
        values = scores.counted(segment, first.column)[scores.methods.index(best)]
        if weak := _weakest(first, scores.cases, np.where(scores.kept, values, np.nan)):
            yield f"By {first.column.title}, {best} is weakest in {weak}."
    for status, verb in (("missed", "missed"), ("spurious", "drew a spurious")):
        if lost := sorted((row for row in rows if row[status]), key=lambda row: -row[status]):
            told = [f"{_named(row)} in {counted(row[status], 'case')}" for row in lost]
            yield f"{best} {verb} {in_prose(told, 4)}."
    overall = grouped(tables.get("overall_tests", ()), "measure")
    for measure in lead:
        if winners := _beating(best, overall[(measure.name,)]):
            title = measure.column.title
            yield f"By {title}, {best} is significantly worse than {in_prose(winners)}."
    tests = grouped((r for r in tables.get("tests", ()) if r["measure"] == by.name), "segment")
    losses = defaultdict(list)
    for own in tests.values() if len(scores.segments) > 1 else ():
        for winner in _beating(best, own):
            losses[winner].append(_named(own[0]))
    for winner, names in losses.items():
        yield f"By {by.column.title}, {winner} is significantly better on {in_prose(names, 4)}."
    biased = [r for r in tables.get("biases", ()) if r["method"] == best and r["finding"]]
    yield from (row["finding"] for row in sorted(biased, key=lambda r: -abs(r["mean_mm"]))[:2])


def _weakest(measure: Shown, names: Sequence[str], values: np.ndarray) -> str:
    """The worst few of the worse half, with their values. None is as good as the best."""
    bad = badness(measure.column, values)
    worst = (-bad).argsort(kind="stable")[: min(_WEAKEST, np.count_nonzero(~np.isnan(bad)) // 2)]
    weak = (n for n in worst if bad[n] > np.nanmin(bad))
    return in_prose([f"{names[n]} ({measure.with_unit(values[n])})" for n in weak])


def _beating(method: str, tests: Sequence[Row]) -> list[str]:
    return sorted(winner for winner, loser in significant_wins(tests) if loser == method)


def _raters(tables: Mapping[str, Table]) -> Iterator[str]:
    if not (agreement := tables.get("agreement")):
        return
    from ..scoring.parity import AS_GOOD, UNDECIDED, WORSE  # It imports SciPy, which is slow.

    rows = sorted((row for row in agreement if row["cases"]), key=lambda row: row["median_dice"])
    told = [f"{row['median_dice']:.3f} on {_named(row)}" for row in rows]
    if len({f"{row['median_dice']:.3f}" for row in rows}) > 1:
        yield f"The median Dice between raters runs from {told[0]} to {told[-1]}."
    elif told:
        yield f"The median Dice between raters is {rows[0]['median_dice']:.3f}."
    verbs = {
        AS_GOOD: "is as good as a rater",
        WORSE: "is worse than the raters",
        UNDECIDED: "is neither clearly as good as a rater nor clearly worse",
    }
    for (name, role), own in grouped(tables["raters"], "rater", "role").items():
        for (standing,), alike in grouped(own, "standing").items():
            if standing in verbs and (role == "candidate" or standing == WORSE):
                where = f" on {in_prose([*map(_named, alike)], 4)}" if len(agreement) > 1 else ""
                index = f" (Williams index {own[0]['williams_index']:.2f})" if not where else ""
                verb = verbs[standing] if role == "candidate" else "is worse than the other raters"
                yield f"{name} {verb}{where}{index}."


def _data(scores: Scores) -> Iterator[str]:
    if excluded := int((~scores.kept).sum()):
        yield f"Left out for every method: {counted(excluded, 'case')} with an unusable reference."
    for what, marked in (("no file", scores.undelivered), ("an unusable file", scores.unreadable)):
        counts = zip(scores.methods, marked.sum(axis=1), strict=True)
        if told := [f"{method} in {counted(count, 'case')}" for method, count in counts if count]:
            yield f"Counted as missed, for {what}: {in_prose(told)}."
    if not scores.segments:
        return
    never = defaultdict(list)
    for segment, methods in oddities.never_found(scores).items():
        every = len(methods) == len(scores.methods) > 1
        never["Every method" if every else in_prose(methods)].append(_named({"segment": segment}))
    for who, segments in never.items():
        yield f"{who} missed {in_prose(segments)} in every case. Check the names and label values."
    if strays := [_named({"segment": name}) for name in oddities.never_in_reference(scores)]:
        yield f"No reference has {in_prose(strays)}, which counts against the methods that do."
    if overlap := scores.measures.get("dice"):
        if cases := oddities.failed_by_all(scores, overlap):
            yield (
                f"In {in_prose(cases)}, no method reaches half the usual Dice. Check that the "
                "files belong together."
            )
        for method, other in oddities.copies(scores, overlap):
            yield f"{method} always scores as {other or 'the reference would'}. It may be a copy."


def _named(row: Row) -> str:
    """A bare label value would read as a count."""
    return f"label {row['segment']}" if row["segment"].isdigit() else row["segment"]
