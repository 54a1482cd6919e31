"""What a study says first, and the statistics behind that."""

import numpy as np
import pytest
from scipy import stats

from SegQualityLib.columns import SEGMENT_COLUMNS, Column, distance_column
from SegQualityLib.results.table import Table
from SegQualityLib.scoring import sizes, standings, summaries
from SegQualityLib.scoring.scores import Scores
from SegQualityLib.study.findings import DATA, RESULT, WEAKNESS, findings
from SegQualityLib.study.presenting import shown_measures

DICE = Column("dice", "Dice", "", better="higher", main=True)
DISTANCE = distance_column("hd95_mm", "HD95", "", main=True)


def scores_of(dice):
    """From Dice indexed [method, case, segment], in which 0 is a miss."""
    scores = Scores([f"c{n}" for n in range(dice.shape[1])], "ABC"[: len(dice)])
    for method, case in np.ndindex(dice.shape[:2]):
        rows = [
            {"segment": f"s{n}", "status": "ok" if d else "missed", "dice": d, "hd95_mm": 9 - 9 * d}
            for n, d in enumerate(dice[method, case])
        ]
        scores.add(method, case, Table([*SEGMENT_COLUMNS, DICE, DISTANCE], rows))
    return scores


def found_in(dice):
    scores, every = scores_of(dice), np.ones(dice.shape[1], bool)
    tables = {
        "summary": Table(summaries.COLUMNS, summaries.summarise(scores, every, lambda: None)),
        "overall": Table(summaries.OVERALL_COLUMNS, summaries.overall(scores, every)),
        "ranking": standings.ranking(scores, DICE, "mean"),
        "overall_tests": list(standings.overall_tests(scores)),
    }
    shown = shown_measures([DICE, DISTANCE], tables["summary"])
    return {key: " ".join(own) for key, own in findings(scores, tables, shown, "dice").items()}


@pytest.fixture
def dice():
    return np.random.default_rng(3).uniform(0.7, 0.9, (3, 12, 4))


def test_the_overall_test_is_wilcoxons_on_the_cases_means_corrected_over_the_pairs(dice):
    means = dice.mean(axis=2)
    expected = [stats.wilcoxon(means[a], means[b]).pvalue for a, b in ((0, 1), (0, 2), (1, 2))]
    rows = [row for row in standings.overall_tests(scores_of(dice)) if row["measure"] == "dice"]
    assert [row["p"] for row in rows] == pytest.approx(expected)
    assert min(row["p_holm"] for row in rows) == pytest.approx(min(1, 3 * min(expected)))


def test_a_segment_that_all_miss_does_not_hide_a_lead_in_distance(dice):
    dice[1:] -= 0.3
    dice[..., 0] = 0
    row = next(row for row in standings.overall_tests(scores_of(dice)) if row["measure"] != "dice")
    assert (row["favours"], row["wins"], row["p"]) == ("A", 12, 2 / 2**12)


def test_a_lead_is_called_significant_only_over_those_that_it_beats(dice):
    dice[2] -= 0.3
    dice[..., 1] -= 0.2
    found = found_in(dice)
    assert "ranks first by Dice, but is not significantly better than" in found[RESULT]
    assert f"significantly better than C (p = {3 * 2 / 2**12:.3f})" in found[RESULT]
    assert "weakest on s1 (" in found[WEAKNESS] and DATA not in found


@pytest.mark.parametrize(("segments", "told"), [(1, "in c0 (0.500)."), (6, "on s0 (0.750).")])
def test_a_perfect_score_is_no_weak_point(segments, told):
    dice = np.ones((2, 8, segments))
    dice[1] = 0.3
    assert WEAKNESS not in found_in(dice)
    dice[0, : 1 if segments == 1 else 4, 0] = 0.5
    assert found_in(dice)[WEAKNESS].endswith(f"A is weakest {told}")


def test_a_leader_that_loses_in_another_measure_is_told_so(dice):
    dice[0], dice[1] = dice[2] + 0.05, dice[2] + 0.01
    dice[0, :, 0] = 0.0
    dice[1:, :, 0] = 0.01
    found = found_in(dice)
    assert found[RESULT].startswith("A is best by Dice")
    assert "By HD95, A is significantly worse than B and C." in found[WEAKNESS]


def test_what_looks_like_a_fault_of_the_data_is_told(dice):
    dice[..., 2], dice[:, 5, :2] = 0, 0.01
    dice[1] = dice[0]
    told = found_in(dice)[DATA]
    assert "Every method missed s2 in every case" in told
    assert "In c5, no method" in told and "B always scores as A" in told


@pytest.mark.parametrize("count", [2, 7, 301])
def test_the_summarys_intervals_are_scipys(count):
    dice = np.random.default_rng(count).uniform(0.1, 1, (1, count, 1)).round(2)
    row = next(summaries.summarise(scores_of(dice), np.ones(count, bool), lambda: None))
    for name, statistic in {"mean": np.mean, "median": np.median}.items():
        interval = stats.bootstrap(
            (dice.ravel(),),
            statistic,
            n_resamples=1000,
            method="percentile",
            random_state=np.random.default_rng(0),
        ).confidence_interval
        assert (row[f"{name}_low"], row[f"{name}_high"]) == pytest.approx(interval, rel=1e-12)
    assert row["lower_quartile"] == pytest.approx(np.quantile(dice, 0.25))
    assert row["sd"] == pytest.approx(dice.std(ddof=1))


def test_the_limits_of_agreement_lie_1_96_deviations_from_the_bias():
    found = sizes.bland_altman(np.array([10.0, 20, 30]), np.array([11.0, 22, 33]), relative=False)
    assert (found.bias, *found.limits) == pytest.approx((2, 0.04, 3.96))
    assert sizes.bland_altman(np.array([9.0]), np.array([11.0]), relative=True).bias == 20
