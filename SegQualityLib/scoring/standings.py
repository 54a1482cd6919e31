"""Which method is better: paired tests, and a ranking with its stability."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from ..columns import SEGMENT, Column, Row, count_column
from .misses import MISSED, SPURIOUS, badness
from .products import product
from .ranks import case_ranks, case_values, places
from .scores import Scores
from .summaries import CONFIDENCE, MEASURE, METHOD, resamples

SIGNIFICANCE = round(1 - CONFIDENCE, 9)
BEST, AHEAD, BEHIND = "best", "ahead", "behind"

TEST_COLUMNS = (
    MEASURE,
    SEGMENT,
    METHOD,
    Column("other_method", "Other method", "The method it is set against.", kind=str, main=True),
    count_column("cases", "Cases that either method's summary counts.", main=True),
    count_column("wins", "Cases in which the method is better than the other.", main=True),
    count_column("losses", "Cases in which it is worse.", main=True),
    Column("favours", "Favours", "The method with the larger rank sum.", kind=str, main=True),
    Column("p", "p", "Of the two-sided Wilcoxon signed-rank test, on the values that count."),
    Column("p_holm", "p (Holm)", "Corrected over all tests of this measure.", main=True),
)
OVERALL_TEST_COLUMNS = tuple(column for column in TEST_COLUMNS if column != SEGMENT)
RANKING_COLUMNS = (
    count_column("rank", "The place by mean rank; 1 is best.", main=True),
    METHOD,
    MEASURE,
    Column("mean_rank", "Mean rank", "The mean of its ranks in the cases.", main=True),
    count_column(
        "rank_low", f"Its best place in the {CONFIDENCE:.0%} bootstrap interval.", main=True
    ),
    count_column("rank_high", "Its worst place in that interval.", main=True),
    Column("first_share", "First in", "The share of resamples in which it is first.", main=True),
    Column("kendall_tau", "Kendall's tau", "Between the ranking and a resample's; the median."),
    count_column("cases", "Cases with a readable reference."),
    count_column("failed", "Cases that it did not deliver, or that could not be read.", main=True),
    count_column("missed", "Structures missed, those of failed cases included.", main=True),
    count_column("spurious", "Structures that the reference does not have.", main=True),
)


def paired_tests(scores: Scores, check: Callable[[], object]) -> Iterator[Row]:
    """Rows of `TEST_COLUMNS`. `check` may stop the work."""
    for measure in scores.measures.values():
        rows = []
        for segment in scores.segments:
            check()
            counted = scores.counted(segment, measure)[:, scores.kept]
            merit = -badness(measure, counted)
            for (a, first), (b, second) in combinations(enumerate(scores.methods), 2):
                heading = {"measure": measure.name, "segment": segment.name}
                if (cases := ~np.isnan(counted[[a, b]]).all(axis=0)).any():
                    advantages = _advantages(merit[a, cases], merit[b, cases])
                    rows.append(heading | _test(advantages, first, second))
        yield from _corrected(rows)


def overall_tests(scores: Scores) -> Iterator[Row]:
    """Rows of `OVERALL_TEST_COLUMNS`: one test over cases for each measure and pair of methods.

    The rule `mean` says who is ahead in a case, and the cases' values say by how much. A lead
    that they cannot tell, as between two infinite means, is the largest.
    """
    for measure in scores.measures.values():
        values = case_values(scores, measure)[:, scores.kept]
        ranks, rows = case_ranks(scores, measure, "mean"), []
        for (a, first), (b, second) in combinations(enumerate(scores.methods), 2):
            if (cases := ~np.isnan(values[[a, b]]).all(axis=0)).any():
                sizes = np.abs(_advantages(*badness(measure, values[[a, b]][:, cases])))
                sizes[sizes == 0] = 2 * sizes.max() or 1
                advantages = np.sign(ranks[b, cases] - ranks[a, cases]) * sizes
                rows.append({"measure": measure.name} | _test(advantages, first, second))
        yield from _corrected(rows)


def _corrected(rows: list[Row]) -> Iterator[Row]:
    for row, corrected in zip(rows, holm(np.array([row["p"] for row in rows])), strict=True):
        yield row | {"p_holm": corrected}


def significant_wins(tests: Iterable[Row]) -> set[tuple[str, str]]:
    """The better and the worse method of each test that is significant."""
    return {
        (row["favours"], row["other_method" if row["favours"] == row["method"] else "method"])
        for row in tests
        if row["p_holm"] <= SIGNIFICANCE
    }


def distinctions(
    measure: Column, rows: Sequence[Row], statistic: str, tests: Iterable[Row] = ()
) -> list[str]:
    """How each method stands in one segment's summary rows, given that segment's tests.

    `BEST` has the best statistic, unless all have. `AHEAD` is that, and significantly better than
    every other method. `BEHIND` is significantly worse than a best one. The rest are empty.
    """
    values = {row["method"]: row[statistic] for row in rows}
    known = {m: round(float(badness(measure, v)), 12) for m, v in values.items() if not np.isnan(v)}
    best = {method for method, value in known.items() if value == min(known.values())}
    best, wins = best if len(best) < len(known) else set(), significant_wins(tests)

    def distinction(method: str) -> str:
        if method in best:
            return AHEAD if all((method, o) in wins for o in values if o != method) else BEST
        return BEHIND if any((leader, method) in wins for leader in best) else ""

    return list(map(distinction, values))


def _advantages(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A difference that is infinite, as against rightly having nothing, is the largest."""
    differences = np.subtract(first, second, out=np.zeros(len(first)), where=first != second)
    beyond = 2 * np.abs(differences[np.isfinite(differences)]).max(initial=1)
    # Rounding lets differences that are equal but for the last bits tie, as the test expects.
    return np.round(np.clip(differences, -beyond, beyond), 12)


def _test(advantages: np.ndarray, first: str, second: str) -> Row:
    differing = advantages[advantages != 0]
    _, sizes, ties = np.unique(np.abs(differing), return_inverse=True, return_counts=True)
    signed_ranks = np.sign(differing) * (ties.cumsum() - (ties - 1) / 2)[sizes]
    lead = signed_ranks.sum()
    return {
        "method": first,
        "other_method": second,
        "cases": len(advantages),
        "wins": np.sum(differing > 0),
        "losses": np.sum(differing < 0),
        "favours": first if lead > 0 else second if lead < 0 else "",
        "p": _wilcoxon_p(signed_ranks),
    }


def _wilcoxon_p(signed_ranks: np.ndarray) -> float:
    """As SciPy 1.15 chooses its method, whichever SciPy there is."""
    count, lead = len(signed_ranks), abs(signed_ranks.sum())
    if count > (50 if len(np.unique(np.abs(signed_ranks))) == count else 13):
        return math.erfc(lead / math.sqrt(2 * np.square(signed_ranks).sum()))
    # How many changes of signs give each sum of the positive ranks, counted in halves for ties.
    ways = np.ones(1)
    for halves in np.abs(2 * signed_ranks).astype(int):
        ways = np.r_[ways, np.zeros(halves)] + np.r_[np.zeros(halves), ways]
    leads = np.arange(len(ways)) - np.abs(signed_ranks).sum()
    return float(ways[np.abs(leads) >= lead].sum() / 2**count)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's (1979) step-down correction."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def ranking(scores: Scores, measure: Column, rule: str) -> list[Row]:
    """Rows of `RANKING_COLUMNS`, best first."""
    ranks = case_ranks(scores, measure, rule)
    real, cases = places(ranks.sum(axis=1)), ranks.shape[1]
    rows: list[Row] = [
        {
            "rank": place,
            "method": scores.methods[index],
            "measure": measure.name,
            "mean_rank": ranks[index].mean(),
            "cases": cases,
            "failed": scores.failed[index].sum(),
            "missed": sum((s.status[index] == MISSED).sum() for s in scores.segments),
            "spurious": sum((s.status[index] == SPURIOUS).sum() for s in scores.segments),
        }
        for index, place in enumerate(real)
    ]
    if cases > 1:
        resampled = _resampled_places(ranks)
        tau = _median_tau(real, resampled)
        tail = (1 - CONFIDENCE) / 2
        for row, own in zip(rows, resampled, strict=True):
            row["rank_low"], row["rank_high"] = np.quantile(own, [tail, 1 - tail], method="nearest")
            row |= {"first_share": np.mean(own == 1), "kendall_tau": tau}
    return sorted(rows, key=lambda row: row["rank"])


def place_shares(scores: Scores, measure: Column, rule: str) -> np.ndarray:
    """How often each method takes each place in the resamples of `ranking`: [method, place]."""
    ranks = case_ranks(scores, measure, rule)
    every = np.arange(1, len(ranks) + 1)
    return np.mean(_resampled_places(ranks)[..., np.newaxis] == every, axis=1)


def _resampled_places(ranks: np.ndarray) -> np.ndarray:
    """Indexed [method, resample]. Ranks are halves, so their sums are exact in any order."""
    return places(product(ranks, resamples(ranks.shape[1])[1].T))


def _median_tau(real: np.ndarray, resampled: np.ndarray) -> float:
    """The median of Kendall's tau-b between the real places and each resample's."""
    if np.ptp(real) == 0:
        return np.nan
    first, second = np.triu_indices(len(real), 1)
    ours, theirs = (np.sign(each[first] - each[second]) for each in (real, resampled))
    # A resample in which all tie agrees with the ranking no more than it disagrees.
    untied = np.count_nonzero(ours) * np.count_nonzero(theirs, axis=0).clip(1)
    return float(np.median(ours @ theirs / np.sqrt(untied)))
