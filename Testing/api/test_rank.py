"""Ranking candidates."""

import json

import numpy as np
import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.cli.main import main
from Testing.support.cohorts import measure_in_this_process
from Testing.support.outlines import circle


def prism(offsets):
    """A square on each slice, moved by that slice's offset; None leaves the slice out."""
    array = np.zeros((40, 14, len(offsets)), np.uint8)
    for k, offset in enumerate(offsets):
        if offset is not None:
            array[2 + offset : 12 + offset, 2:12, k] = 1
    return sq.Labelmap(array, np.eye(4))


def order(ranking):
    return [(row["rank"], row["candidate"]) for row in ranking.rows]


def test_the_least_d_wins_and_equals_share_a_rank():
    radii = {"wide": 13, "near": 11, "twin": 11}
    ranking = sq.rank(
        [circle(10)], {name: [circle(radius)] for name, radius in radii.items()}, "d_percent"
    )
    assert order(ranking) == [(1, "near"), (1, "twin"), (3, "wide")]
    assert [row["d_percent"] for row in ranking.rows] == pytest.approx([5, 5, 15], rel=1e-3)
    assert [row["d_mean_mm"] for row in ranking.rows] == pytest.approx([1, 1, 3], rel=1e-3)
    assert ranking.results["wide"].rows[0]["q"] == pytest.approx(100 / 169)


@pytest.mark.parametrize(
    "options",
    [
        {"by": "d_percent"},
        {"by": "frechet_mm"},
        {"by": "frechet_mm", "miss_mm": 30},
        {"by": "hd_mm", "plane": "axial"},
        {"by": "assd_mm", "slices": True, "ranking": "wins"},
    ],
)
def test_leaving_out_a_hard_slice_cannot_win(options):
    candidates = {"shirks": prism([1, 1, None]), "tries": prism([1, 1, 25])}
    rows = sq.rank(prism([0, 0, 0]), candidates, **options).rows
    assert {row["candidate"]: row["rank"] for row in rows}["tries"] == 1


def test_segments_weigh_the_same_whatever_their_slices():
    reference = prism([0, 0, 0, 0])
    reference.array[20:25, 2:7, 0] = 2
    (row,) = sq.rank(reference, {"lacks 2": prism([0, 0, 0, 0])}, slices=True).rows
    assert (row["d_percent"], row["q"], row["missed_segments"]) == (50, 0.5, 1)


def test_any_column_of_either_mode_can_decide():
    candidates = {"steady": prism([2, 2, 2, 2]), "slips": prism([0, 0, 0, 6])}
    for by, options, best in [
        ("dice", {}, "slips"),
        ("hd_mm", {}, "steady"),
        ("hd_mm", {"plane": "axial"}, "steady"),
        ("d_mean_mm", {}, "slips"),
        ("surface_dice_2mm", {}, "steady"),
        ("panoptic_quality", {}, "slips"),
    ]:
        assert order(sq.rank(prism([0] * 4), candidates, by, **options))[0] == (1, best)


def test_a_saved_ranking_records_what_decided(tmp_path):
    sq.rank(prism([0, 0]), {"a": prism([1, 1])}, "d_mm").save(tmp_path / "r.json")
    saved = json.loads((tmp_path / "r.json").read_text("utf-8"))
    assert (saved["settings"]["by"], set(saved["inputs"])) == ("d_mm", {"reference", "candidate a"})


@pytest.mark.parametrize(
    ("candidates", "by", "words"),
    [
        ({}, None, "at least one"),
        (["a.nrrd", "a.nrrd"], None, "none twice"),
        ([prism([0])], None, "list of paths"),
        ({"a": prism([0, 0])}, "frechet", "frechet_mm"),
        ({"a": prism([0, 0])}, "diameter_mm", "cannot be ranked"),
        ({"late": 5}, None, "^late: "),
    ],
)
def test_bad_requests_name_the_remedy(candidates, by, words):
    with pytest.raises(sq.InputError, match=words):
        sq.rank(prism([0, 0]), candidates, by)


def test_two_real_algorithms_on_axons(data):
    manual, a, b = (data / f"axons_2d/{n}.png" for n in ("manual", "algorithm_a", "algorithm_b"))
    ranking = sq.rank(manual, [a, b], "d_percent", pairs={128: 127})
    assert order(ranking) == [(1, "algorithm_b.png"), (2, "algorithm_a.png")]
    axons = [result.rows[1] for result in ranking.results.values()]
    counts = [(row["reference_regions"], row["candidate_regions"]) for row in axons]
    assert counts == [(245, 298), (245, 244)]


def test_five_real_algorithms_on_a_glioma(data):
    files = sorted((data / "glioma_five_algorithms").glob("*-20.nii.gz"))
    ranking = sq.rank(files[0].with_name("mav.nii.gz"), files, "d_percent")
    assert [row["rank"] for row in ranking.rows] == [1, 2, 3, 4, 5]
    best = ranking.rows[0]
    slices = ranking.results[best["candidate"]].to_pandas()
    capped = slices["d_percent"].clip(upper=100).groupby(slices["segment"]).mean()
    assert best["d_percent"] == pytest.approx(capped.mean())


@pytest.mark.parametrize("by", ["precision", "q_plus", "recall", "dice"])
def test_leaving_out_a_segment_wins_in_no_ratio(by):
    reference = np.zeros((20, 8, 8), int)
    reference[1:7], reference[10:16] = 1, 2
    tries = reference.copy()
    tries[16] = 2
    ranking = sq.rank(reference, {"omits": reference == 1, "tries": tries}, by=by, spacing=1)
    assert [(row["candidate"], row["rank"]) for row in ranking.rows] == [("tries", 1), ("omits", 2)]


def test_a_candidate_without_volume_does_not_win_by_having_no_error():
    cube = sq.Labelmap(np.ones((3, 3, 3), int), np.eye(4))
    candidates = {
        "sheet": sq.Surface(np.eye(3), [[0, 1, 2]]),
        "near": sq.Labelmap(np.ones((3, 3, 4), int), np.eye(4)),
    }
    assert sq.rank(cube, candidates, by="false_positive_mm3").rows[0]["candidate"] == "near"


@pytest.mark.parametrize("by", ["d_percent", "d_mm", "q", "hd_mm"])
@pytest.mark.parametrize("shape", [(9, 9), (9, 9, 9)], ids=["2D", "3D"])
def test_where_the_reference_is_empty_finding_nothing_is_best(by, shape):
    nothing, speck = np.zeros((2, *shape), np.uint8)
    speck[2:5, 2:5] = 1
    ranking = sq.rank(nothing, {"speck": speck, "nothing": nothing}, by, spacing=1)
    assert [(row["rank"], row["candidate"]) for row in ranking.rows] == [
        (1, "nothing"),
        (2, "speck"),
    ]


def test_q_decides_by_default_and_a_note_says_where_a_speck_decides_d():
    truth = np.zeros((100, 100), np.uint8)
    truth[10:30, 10:30] = 1
    speck, shifted = truth.copy(), np.roll(truth, 4, axis=1)
    speck[90, 80] = 1
    candidates = {"shifted": shifted, "speck": speck}
    by_q, by_d = (sq.rank(truth, candidates, by) for by in (None, "d_percent"))
    assert (by_q.by, order(by_q)) == ("q", [(1, "speck"), (2, "shifted")])
    assert "d_percent" in [column.name for column in by_q.columns if column.main]
    assert order(by_d) == [(1, "shifted"), (2, "speck")]
    told = [[note for note in r.notes if note.kind == "deciding_speck"] for r in (by_q, by_d)]
    assert [len(notes) for notes in told] == [0, 1]
    assert told[1][0].startswith("speck: ") and "RAS (-80, -90, 0)" in told[1][0]


def test_only_an_option_that_places_slices_or_a_2d_column_asks_for_slices():
    def kind(*by, **options):
        return sq.rank(prism([0, 0]), {"a": prism([1, 1])}, *by, **options).results["a"].kind

    assert kind() == kind(path_tolerance=2) == kind(alpha=0.5) == kind(instances=True) == "3d"
    assert kind("hd_mm", plane="axial", slices=False) == "3d"
    assert kind(slices=True) == kind(step=1) == kind("added_path_mm") == "slices"


@pytest.mark.parametrize("seed", range(8))
def test_a_ranking_equals_a_study_of_one_case(seed, tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    monkeypatch.setattr("SegQualityLib.study.conclusion.find_spec", lambda name: None)
    random, files = np.random.default_rng(seed), {}
    for name in ("truth", "a", "b", "c", "d"):
        array = np.zeros((12, 12, 40), np.uint8)
        for label in np.flatnonzero(random.random(4) < 0.75) + 1:
            k, j, i = random.integers(1, 4, 3)
            array[k : k + 6, j : j + 6, 9 * label - 9 + i : 9 * label - 4 + i] = label
        (tmp_path / name).mkdir()
        files[name] = tmp_path / name / "case.nrrd"
        sitk.WriteImage(sitk.GetImageFromArray(array), files[name])
    options = {
        "by": [None, "hd95_mm", "d_percent", "false_positive_mm3", "lesion_f1", "frechet_mm"][
            seed % 6
        ],
        "ranking": ["mean", "wins"][seed // 4],
        "miss_mm": [None, 20][seed % 2],
    }
    ranking = sq.rank(files.pop("truth"), files, **options)
    folders = [tmp_path / name for name in files]
    study = sq.run_study(tmp_path / "truth", folders, tmp_path / "out", **options)
    assert order(ranking) == [(row["rank"], row["method"]) for row in study.ranking]
    assert ranking.by == study.by


def test_the_segments_of_one_input_are_candidates(tmp_path, capsys):
    truth, tries = np.zeros((2, 12, 12, 12), np.uint8)
    truth[2:10, 2:10, 1:11], truth[0, 0, 0] = 4, 1
    tries[2:10, 2:10, 1:4], tries[2:10, 2:10, 4:11] = 1, 2
    paths = [str(tmp_path / name) for name in ("truth.nrrd", "tries.nrrd")]
    for labels, path in zip((truth, tries), paths, strict=True):
        sitk.WriteImage(sitk.GetImageFromArray(labels), path)
    rows = sq.rank(*paths, segments="liver", label_names={4: "liver", 2: "wide"}).rows
    assert [(row["candidate"], row["q"]) for row in rows] == [("wide", 0.7), ("1", 0.3)]
    assert main(["rank", *paths, "--each-segment", "--segments", "4"]) == 0
    assert "0.7000" in capsys.readouterr().out
    for keywords in ({}, {"groups": {"all": "1+4"}, "segments": "all"}):
        with pytest.raises(sq.InputError, match="one segment of the reference"):
            sq.rank(*paths, **keywords)


def test_lesions_alone_rank_by_f1_so_that_spurious_ones_cost():
    reference, careful, lavish = np.zeros((3, 40, 5, 5), np.uint8)
    reference[1:12:4, 2, 2] = careful[1:8:4, 2, 2] = lavish[1::4, 2, 2] = 1
    candidates = {"lavish": lavish, "careful": careful}
    rows = sq.rank(reference, candidates, metrics="lesions", spacing=1).rows
    assert [(row["candidate"], row["lesions_found"]) for row in rows] == [
        ("careful", 2),
        ("lavish", 3),
    ]
