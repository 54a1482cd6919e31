"""A study in which nothing can be measured stops early, and no other study does."""

import pytest

import SegQualityLib as sq
from SegQualityLib.study import conclusion, run_study
from Testing.support.cohorts import measure_in_this_process, write_boxes, write_cohort


@pytest.fixture(autouse=True)
def measured(monkeypatch):
    monkeypatch.setattr(conclusion, "find_spec", lambda name: None)
    return measure_in_this_process(monkeypatch)


def stored(out):
    return len(list(out.glob("measured/*/*.json")))


def test_a_region_that_cannot_be_read_stops_the_study_at_its_first_case(tmp_path):
    truth, (near, _), out = write_cohort(tmp_path, 6)
    (region := tmp_path / "region.nrrd").write_text("junk")
    with pytest.raises(sq.InputError, match=r"No case could be measured.*region\.nrrd: The file"):
        run_study(truth, [near], out, within=region)
    assert stored(out) == 1


def test_the_cases_that_nobody_delivered_are_not_waited_for(tmp_path):
    for case in range(8):
        write_boxes(tmp_path / f"truth/c{case}.nrrd")
    (tmp_path / "net").mkdir()
    for case in (4, 7):
        (tmp_path / f"net/c{case}.nrrd").write_text("junk")
    with pytest.raises(sq.InputError, match=r"No case could be measured.*c4\.nrrd: The file"):
        run_study(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out", threads=1)
    assert stored(tmp_path / "out") == 2


@pytest.mark.parametrize("broken", ["truth", "far"])
def test_one_good_case_after_many_bad_ones_is_a_study_also_when_it_is_run_again(tmp_path, broken):
    truth, (_, far), out = write_cohort(tmp_path, 5)
    for case in range(4):
        (tmp_path / broken / f"c{case}.nrrd").write_text("junk")
    for _ in range(2):
        steps = []
        study = run_study(truth, [far], out, threads=1, progress=lambda _, s: steps.append(s))  # noqa: B023
        assert study.failed == 4 and steps[-1] == "Done"
        assert "Failed: The file is cut short" in next(step for step in steps if "2 of 5" in step)
