from collections import Counter

import numpy as np
import pytest

from SegQualityLib.scoring.agreement import icc, williams_index
from SegQualityLib.scoring.parity import AS_GOOD, UNDECIDED, WORSE, standing, williams_interval
from Testing.support.raters import disagreements


def standings(trials, cases, raters, bias):
    random = np.random.default_rng(cases)
    intervals = (
        williams_interval(*disagreements(random, cases, raters, bias)) for _ in range(trials)
    )
    return Counter(standing(*interval, 0.9) for interval in intervals)


def test_the_icc_is_that_of_shrout_and_fleiss():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc(np.array(ratings, float)) == pytest.approx(0.29, abs=0.001)
    assert icc(np.array([*ratings, [0] * 4, [1, 2, np.nan, 3]])) == icc(np.array(ratings, float))


def test_disagreements_are_averaged_over_cases_before_they_are_inverted():
    own, theirs = np.array([[0.1, 0.3], [0.3, 0.5]]), np.array([[0.2], [np.nan]])
    assert williams_index(own, theirs, np.ones((1, 2))) == pytest.approx((5 + 2.5) / 2 / 5)
    assert np.isnan(williams_index(own, np.empty((2, 0)), np.ones((1, 2))))


@pytest.mark.parametrize("between", [0, np.nan], ids=["identical", "all lack it"])
def test_whoever_differs_from_raters_who_never_differ_is_worse(between):
    theirs = np.full((8, 3), between)
    assert williams_interval(np.ones((8, 3)), theirs) == (0, 0)
    assert williams_interval(np.zeros((8, 3)), theirs) == (1, 1)
    once = np.zeros((8, 3))
    once[0] = 0.1
    assert standing(*williams_interval(once, theirs), 0.9) == UNDECIDED


def test_two_raters_who_never_differ_do_not_hide_a_third():
    theirs = np.tile([0, 0.2, 0.2], (8, 1))
    assert williams_interval(np.full((8, 3), 0.1), theirs) == pytest.approx((2, 2))
    assert williams_interval(np.ones((8, 3)), theirs) == pytest.approx((0.2, 0.2))


@pytest.mark.parametrize(("cases", "raters"), [(6, 2), (10, 3), (30, 4)])
def test_a_method_drawn_like_the_raters_is_seldom_called_worse(cases, raters):
    assert standings(400, cases, raters, bias=0)[WORSE] <= 15  # 2.5% is 10, give or take 3.


def test_a_biased_method_is_called_worse_and_never_as_good():
    found = standings(100, 30, 3, bias=2)
    assert found[WORSE] >= 95
    assert not found[AS_GOOD]


def test_only_enough_cases_show_that_a_method_is_as_good():
    assert standings(20, 5, 3, bias=0) == {UNDECIDED: 20}
    assert standings(20, 400, 3, bias=0)[AS_GOOD] >= 17
