import shutil
from itertools import combinations

import numpy as np
import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.cli.main import main
from Testing.support.cohorts import measure_in_this_process, outputs_of, write_boxes
from Testing.support.inputs import image_of, read
from Testing.support.raters import AFFINE, drawn

RATERS, CASES = ["a", "b", "c"], 7


@pytest.fixture
def arrays(tmp_path, monkeypatch):
    """Three raters and two methods; c strays in case3, and big always draws too much."""
    monkeypatch.chdir(tmp_path)
    measure_in_this_process(monkeypatch)
    random, found = np.random.default_rng(0), {}
    for name in (*RATERS, "like", "big"):
        radii = np.linspace(4, 6, CASES) + 2.5 * (name == "big")
        found[name] = [drawn(random, radius, 0.3) for radius in radii]
    found["c"][3] = np.roll(found["c"][3], 4, axis=0)
    for name, own in found.items():
        (tmp_path / name).mkdir()
        for case, array in enumerate(own):
            sitk.WriteImage(image_of(array.astype(np.uint8), AFFINE), f"{name}/case{case}.nrrd")
    return found


def apart(first, second):
    return np.mean(
        [np.sum(a ^ b) / (a.sum() + b.sum()) for a, b in zip(first, second, strict=True)]
    )


def test_methods_are_scored_against_the_consensus_and_set_beside_the_raters(arrays):
    study = sq.run_study(None, ["like", "big"], "out", raters=RATERS)
    majority = np.sum([arrays[name][0] for name in RATERS], axis=0) >= 2
    assert study.rows[0]["dice"] == pytest.approx(1 - apart([majority], arrays["like"][:1]))
    assert sq.compare(*study.files("case0", "like")).rows[0]["hd95_mm"] == pytest.approx(
        study.rows[0]["hd95_mm"]
    )

    between = np.mean([1 / apart(arrays[a], arrays[b]) for a, b in combinations(RATERS, 2)])
    judged = {row["rater"]: row for row in study.raters}
    for name in ("like", "big"):
        own = np.mean([1 / apart(arrays[rater], arrays[name]) for rater in RATERS])
        assert judged[name]["williams_index"] == pytest.approx(own / between)
    assert judged["big"]["standing"] == "worse" != judged["like"]["standing"]
    assert judged["big"]["paired_volume_icc"] < 0.5 < study.agreement[0]["volume_icc"]
    assert (len(study.pairs), len(study.rater_results)) == (CASES * 9, CASES * 3)
    assert study.disputed[0]["case"] == "case3"
    page = study.report.read_text("utf-8")
    assert (
        "the consensus of 3 raters (a, b, c)" in page
        and "data:image/png" in page.split('id="pictures"')[1]
    )


def test_the_suggested_tolerance_is_pooled_over_cases_and_ready_for_use(arrays):
    study = sq.run_study(raters=["a", "c"], output="out")
    suggested = study.agreement[0]["suggested_tolerance_mm"]
    again = sq.run_study(
        "a", "c", "again", structures="out/tolerances.csv", tolerances=suggested * 0.98
    )
    assert {row["tolerance_mm"] for row in again.rows} == {suggested}
    areas = [
        sum(read(path).segments[0].shape.surface().area_mm2 for path in again.files(case, "c"))
        for case in again.cases
    ]
    shares = [
        [v for name, v in row.items() if name.startswith("surface_dice")] for row in again.rows
    ]
    below, at = sorted(np.average(shares, axis=0, weights=areas))
    assert below < 0.95 <= at


def test_what_is_lacking_or_damaged_never_helps_and_is_told(arrays, tmp_path):
    for gone in ("a/case0", "a/case1", "b/case1", "like/case2"):
        (tmp_path / f"{gone}.nrrd").unlink()
    for damaged in ("b/case4", "like/case5"):
        (tmp_path / f"{damaged}.nrrd").write_text("damaged")
    study = sq.run_study(None, "like", "out", raters=RATERS, consensus="staple")
    status = {row["case"]: row["status"] for row in study.rows}
    assert status == {
        "case0": "ok",
        "case2": "missed",
        "case3": "ok",
        "case4": "error",
        "case5": "error",
        "case6": "ok",
    }
    assert study.failed == 2
    assert [
        row["dice"] for row in study.pairs if (row["case"], row["other"]) == ("case5", "like")
    ] == [0] * 3
    assert (study.raters[-1]["cases"], study.raters[-1]["standing"]) == (5, "undecided")
    assert study.raters[-1]["williams_index"] < 0.6
    notes = " ".join(study.notes)
    assert (
        "only one rater has them: case1" in notes and "as a has no file, in 1 case: case0" in notes
    )
    assert str(tmp_path) not in notes
    alone = sq.run_study(raters=RATERS, output="alone")
    assert [(row["case"], row["status"]) for row in alone.rows] == [("case4", "error")]


def test_a_study_of_raters_resumes_and_follows_their_files(arrays, tmp_path):
    def run(**keywords):
        return sq.run_study(None, "like", "out", raters=RATERS, **keywords)

    first, written = run().rows[0]["dice"], outputs_of(tmp_path / "out")
    (tmp_path / "out/consensus/case1.seg.nrrd").unlink()
    untouched = (tmp_path / "out/consensus/case2.seg.nrrd").stat().st_mtime_ns
    assert run().files("case1", "like")[0].exists()
    assert outputs_of(tmp_path / "out") == written
    assert (tmp_path / "out/consensus/case2.seg.nrrd").stat().st_mtime_ns == untouched
    assert run(votes=3).rows[0]["dice"] != first
    assert sq.compare(*run().files("case0", "like")).rows[0]["dice"] == pytest.approx(first)
    for name in ("a", "b"):
        shutil.copy("like/case0.nrrd", f"{name}/case0.nrrd")
    assert run().rows[0]["dice"] == 1


def test_pictures_of_0_and_1_or_255_are_one_segment_even_where_some_are_blank(arrays, tmp_path):
    for name, value in {"a": 1, "b": 255, "like": 255}.items():
        (tmp_path / f"flat_{name}").mkdir()
        for case in range(3):
            blank = (name, case) in (("a", 1), ("a", 2), ("b", 2))
            pixels = arrays[name][case][:, :, 7].astype(np.uint8) * value * (not blank)
            sitk.WriteImage(sitk.GetImageFromArray(pixels), f"flat_{name}/{case}.png")
    study = sq.run_study(None, "flat_like", "out", raters=["flat_a", "flat_b"])
    assert [(row["segment"], row["status"]) for row in study.rows] == [
        ("1", "ok"),
        ("1", "ok"),
        ("1", "spurious"),
    ]
    assert [(row["segment"], row["cases"]) for row in study.agreement] == [("1", 2)]
    assert [row["name"] for row in study.tolerances] == ["*"]
    assert sq.compare(*study.files("0", "flat_like")).rows[0]["q"] == study.rows[0]["q"]


def test_the_command_prints_the_agreement_in_2d_too(arrays, capsys):
    assert (
        main(["batch", "big", "--raters", *RATERS, "-o", "out", "--slices", "--metrics", "overlap"])
        == 0
    )
    printed = capsys.readouterr().out
    assert "Area ICC" in printed and "worse" in printed and "case3" in printed


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"raters": ["a"]}, "at least two"),
        ({"raters": ["a", "b", "a"]}, "each one's folder once"),
        ({"raters": RATERS, "references": "a"}, "consensus is the reference"),
        ({"raters": RATERS, "candidates": "a"}, "both a rater and a method"),
        ({"raters": RATERS, "margin": 2}, "margin cannot be 2"),
        ({"references": "a", "candidates": "b", "votes": 2}, "Only a study with raters"),
        ({"raters": RATERS, "output": "."}, "consensus that no study wrote"),
    ],
)
def test_what_cannot_be_meant_is_refused(arrays, tmp_path, keywords, message):
    (tmp_path / "consensus").mkdir()
    with pytest.raises(sq.InputError, match=message):
        sq.run_study(**{"output": "out"} | keywords)


def test_a_radiologist_who_is_held_out_is_about_as_good_as_the_others(data, tmp_path):
    *raters, held_out = sorted((data / "lung_nodule_readers").glob("reader_*"))
    study = sq.run_study(None, held_out, tmp_path, raters=raters, metrics="overlap")
    row = study.raters[-1]
    assert (row["rater"], row["cases"]) == ("reader_4", 40)
    assert row["williams_index"] == pytest.approx(1, abs=0.1)
    assert row["standing"] != "worse"


def test_withholding_a_file_with_a_spurious_segment_raises_no_williams_index(tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    for folder, shift in {"a": 0, "b": 2, "net": 1}.items():
        write_boxes(tmp_path / folder / "both.nrrd", shift)
        write_boxes(tmp_path / folder / "one.nrrd", shift, (1, 2) if folder == "net" else (1,))

    def index():
        raters = [tmp_path / "a", tmp_path / "b"]
        study = sq.run_study(None, tmp_path / "net", tmp_path / "out", raters=raters)
        (row,) = (r for r in study.raters if (r["segment"], r["rater"]) == ("2", "net"))
        return row["williams_index"]

    # The raters differ by 2/8, and the method by 1/8 in one case and wholly in the other.
    assert index() == pytest.approx(2 / 8 / ((1 / 8 + 1) / 2))
    (tmp_path / "net/one.nrrd").unlink()
    assert index() == pytest.approx(2 / 8 / ((1 / 8 + 1) / 2))
