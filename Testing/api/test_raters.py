import json
import math
import pickle
import threading
from itertools import combinations

import numpy as np
import pytest

import SegQualityLib as sq
from SegQualityLib.geometry.segmentation import Segment, Segmentation, Source
from SegQualityLib.measure.raters import indexed
from SegQualityLib.pipeline.raters import rater_set
from Testing.support import solids
from Testing.support.inputs import circle, read
from Testing.support.raters import AFFINE, labelmaps, opinions


def dice(first, second):
    return 2 * np.sum(first & second) / (first.sum() + second.sum())


def named(**arrays):
    shapes = {name: read(sq.Labelmap(a, AFFINE)).segments[0].shape for name, a in arrays.items()}
    return Segmentation(
        Source("drawn"), tuple(Segment(n, s, named=True) for n, s in shapes.items())
    )


def assert_same(row, expected, without=("candidate_segment",)):
    shared = {name: value for name, value in expected.items() if name not in without}
    assert {name: row[name] for name in shared} == pytest.approx(shared, nan_ok=True)


def test_conformity_volumes_and_williams_index_are_counts_of_voxels():
    *arrays, net = opinions(0, 5)
    result = sq.compare_raters(labelmaps(arrays), {"net": sq.Labelmap(net, AFFINE)})
    pairs, (summary,) = list(combinations(arrays, 2)), result.summary
    shared, union = (sum(np.sum(join(a, b)) for a, b in pairs) for join in (np.minimum, np.maximum))
    assert summary["conformity"] == pytest.approx(shared / union, rel=1e-12)
    assert summary["dice"] == pytest.approx(np.mean([dice(*pair) for pair in pairs]))
    assert summary["volume_sd_mm3"] == pytest.approx(
        1.2 * np.std(np.sum(arrays, (1, 2, 3)), ddof=1)
    )
    assert len(result.rows) == 6 + 4
    for row, own in zip(result.raters, [*arrays, net], strict=True):
        group = [array for array in arrays if array is not own]
        between = np.mean([1 / (1 - dice(*pair)) for pair in combinations(group, 2)])
        with_it = np.mean([1 / (1 - dice(own, array)) for array in group])
        assert row["williams_index"] == pytest.approx(with_it / between)
        assert row["dice"] == pytest.approx(dice(np.sum(group, axis=0) >= 2, own))
    assert [row["role"] for row in result.raters] == ["rater"] * 4 + ["candidate"]


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"within": (0, 0, 0, 7.1, 30, 30), "tolerances": {1: 0.5}},
        {"groups": {"both": "1+2"}, "label_names": {1: "upper"}, "segments": ["both", "upper"]},
        {"structures": [{"name": "x", "aliases": "2", "min_dice": 0.99}, {"name": "lacking"}]},
        {"instances": True, "metrics": "overlap,lesions"},
        {"plane": "coronal"},
        {"protocol": "brats2023-gli", "miss_mm": 100},
    ],
)
def test_two_raters_give_the_rows_of_compare(keywords):
    raters = labelmaps([array * (1 + (np.arange(16) > 7)) for array in opinions(1, 2)])
    compare = sq.compare_slices if "plane" in keywords else sq.compare
    expected = compare(*raters.values(), **keywords).segment_rows
    result = sq.compare_raters(raters, **keywords)
    for row, own in zip(result.rows, expected, strict=True):
        assert_same(row, own)
    assert [row["dice"] for row in result.raters[::2]] == pytest.approx(
        [row["dice"] for row in expected], nan_ok=True
    )


@pytest.mark.parametrize("convention", ["surface", "deepmind", "monai"])
@pytest.mark.parametrize("room", [2**27, 4000])
def test_every_pair_of_many_labels_has_exactly_the_rows_of_compare(convention, room, monkeypatch):
    monkeypatch.setattr(indexed, "_MOST_VOXELS", room)
    arrays = [array * (1 + np.arange(16) // 3) for array in opinions(2, 4)]
    arrays[0][arrays[0] == 2], arrays[2][arrays[2] == 3] = 0, 0
    arrays[1] = np.asfortranarray(arrays[1])
    *raters, net = (inputs := labelmaps(arrays))
    given = {name: inputs[name] for name in raters}, {net: inputs[net]}
    result = sq.compare_raters(*given, convention=convention)
    for (first, second), own in result.results.items():
        expected = sq.compare(inputs[first], inputs[second], convention=convention).rows
        rows = {row["segment"]: row for row in own.rows}
        for row in expected:
            np.testing.assert_equal(
                rows[row["segment"]] | {"candidate_segment": ""}, row | {"candidate_segment": ""}
            )


def test_a_group_of_which_a_rater_drew_one_member_keeps_its_distances_apart():
    """That rater's member and group are one mask, which is measured against two others."""
    core, wrapped = np.zeros((2, 20, 20, 20), np.uint8)
    core[6:14, 6:14, 6:14] = 1
    wrapped[3:17, 3:17, 3:17] = 2
    wrapped[5:15, 5:15, 5:15] = 1
    raters = {"a": core, "b": wrapped}
    result = sq.compare_raters(raters, spacing=(1, 1, 1), groups={"whole": [1, 2]})
    rows = {row["segment"]: row for row in result.rows}
    assert rows["1"]["surface_dice_2mm"] == pytest.approx(1)  # Its walls lie 1 mm apart.
    assert rows["1"]["hd95_mm"] < 3**0.5
    assert rows["whole"]["surface_dice_2mm"] == 0  # These lie 3 mm apart.


def test_the_order_of_raters_and_of_their_axes_changes_nothing():
    raters = labelmaps(opinions(2, 4))
    swapped = {n: sq.Labelmap(r.array.T.copy(), AFFINE[:, [2, 1, 0, 3]]) for n, r in raters.items()}
    first = sq.compare_raters(raters)
    second = sq.compare_raters(
        {"c": swapped["c"], "a": raters["a"], "d": swapped["d"], "b": raters["b"]}
    )
    assert_same(second.summary[0], first.summary[0])
    for row, own in zip(sorted(second.raters, key=lambda r: r["rater"]), first.raters, strict=True):
        assert_same(row, own)


def test_meshes_agree_with_label_maps_within_the_error_of_q():
    raters = labelmaps(opinions(3, 3))
    faces = {name: read(each).segments[0].shape.solid() for name, each in raters.items()}
    result = sq.compare_raters({n: sq.Surface(s.vertices, s.triangles) for n, s in faces.items()})
    error = max(row["q_error"] for row in result.rows)
    exact = sq.compare_raters(raters).summary[0]
    assert result.summary[0]["conformity"] == pytest.approx(exact["conformity"], abs=error)


def test_the_suggested_tolerance_holds_95_percent_of_the_boundaries():
    balls = sq.compare_raters([solids.ball(radius) for radius in (10, 10.5, 12)])
    assert balls.summary[0]["suggested_tolerance_mm"] == pytest.approx(2, abs=0.015)
    rings = sq.compare_raters([[circle(radius)[:, :2]] for radius in (10, 10.5, 12)])
    assert rings.summary[0]["suggested_tolerance_mm"] == pytest.approx(2, abs=0.015)
    assert rings.raters[0]["dice"] == pytest.approx(200 / 244, abs=0.002)
    raters = labelmaps(opinions(4, 2))
    suggested = sq.compare_raters(raters).summary[0]["suggested_tolerance_mm"]
    row = sq.compare(*raters.values(), tolerances=[suggested * 0.985, suggested]).rows[0]
    below, at = (value for name, value in row.items() if name.startswith("surface_dice"))
    assert below < 0.95 <= at


def test_the_suggested_tolerances_are_a_table_of_structures(tmp_path):
    raters = labelmaps([array * (1 + (np.arange(16) > 7)) for array in opinions(1, 2)])
    structures = [{"name": "low", "aliases": "1|inferior", "min_dice": 0.2}, {"name": "*"}]
    result = sq.compare_raters(raters, structures=structures, groups={"both": "low+2"})
    result.save(tmp_path / "t.csv", "tolerances")
    rows = sq.compare(*raters.values(), structures=tmp_path / "t.csv").rows
    assert {row["segment"]: row["tolerance_mm"] for row in rows} == {
        row["segment"]: row["suggested_tolerance_mm"] for row in result.summary
    }
    assert all(row["surface_dice"] >= 0.95 for row in rows)
    assert rows[0]["verdict"] == "pass"


def test_segments_pair_across_all_inputs_and_a_lacking_one_counts_by_unannotated():
    a, b, c = opinions(5, 3)
    raters = {"a": named(Liver=a, Cord=a), "b": named(liver=b, Eye=b), "c": named(EYE=c, Hepar=c)}
    keywords = {"structures": [{"name": "Liver", "aliases": "hep*"}, {"name": "*"}]}
    net = {"net": named(Liver=a, Cord=b, Nose=c)}
    result = sq.compare_raters(raters, net, **keywords)
    assert [(r["segment"], r["raters"], r["drawn_by"]) for r in result.summary] == [
        ("Liver", 3, 3),
        ("Cord", 3, 1),
        ("Eye", 3, 2),
    ]
    assert result.summary[2]["dice"] == pytest.approx(dice(b, c) / 3)
    assert result.summary[2]["hd_mm"] == math.inf
    assert any("lacking in a, which counts as disagreeing" in note for note in result.notes)
    status = {row["segment"]: row["status"] for row in result.raters if row["rater"] == "net"}
    assert status == {"Liver": "ok", "Cord": "spurious", "Eye": "missed", "Nose": "spurious"}

    result = sq.compare_raters(raters, net, unannotated="skip", **keywords)
    assert [(row["segment"], row["raters"]) for row in result.summary] == [("Liver", 3), ("Eye", 2)]
    assert result.summary[1]["dice"] == pytest.approx(dice(b, c))
    assert any("lacking in a, which counts as not having rated" in note for note in result.notes)
    status = {row["segment"]: row["status"] for row in result.raters if row["rater"] == "net"}
    assert status == {"Liver": "ok", "Cord": "ok", "Eye": "missed"}
    assert sq.compare_raters(raters, segments="cord").summary[0]["drawn_by"] == 1


def test_raters_without_a_segment_in_common_have_no_pairs():
    a, b = opinions(5, 2)
    raters = labelmaps([a * 2, b * 3])
    result = sq.compare_raters(raters, unannotated="skip")
    assert (result.rows, result.summary, result.raters) == ([], [], [])
    with pytest.raises(sq.InputError, match=r"With a as the reference for b.*no name in common"):
        sq.compare_raters({"a": named(Liver=a), "b": named(Hepar=b)})


def test_labels_pair_by_overlap_and_masks_whatever_their_value():
    a, b, c = opinions(6, 3)
    expected = sq.compare_raters(labelmaps([a, b, c])).summary[0]
    assert_same(sq.compare_raters(labelmaps([a, b * 255, c])).summary[0], expected)
    assert_same(
        sq.compare_raters(labelmaps([a, b * 2, c * 7]), match="overlap").summary[0], expected
    )


def test_only_what_every_rater_annotated_is_compared():
    arrays = [array.astype(np.uint8) for array in opinions(7, 3)]
    cut = np.array(arrays)
    cut[:, :9] = cut[:, 16:] = 0
    arrays[0][:9], arrays[2][16:] = 9, 9
    found = sq.compare_raters(labelmaps(arrays), ignore=9)
    expected = sq.compare_raters(labelmaps(cut))
    assert found.summary[0]["conformity"] == expected.summary[0]["conformity"]
    assert found.raters[1]["dice"] == expected.raters[1]["dice"]


def test_each_input_is_read_once_and_the_result_pickles_and_saves(monkeypatch, tmp_path):
    roles, load, shares = [], rater_set.load, []
    monkeypatch.setattr(rater_set, "load", lambda *given: roles.append(given[1]) or load(*given))
    *raters, net = labelmaps(opinions(8, 4)).values()
    result = sq.compare_raters(
        raters, [net], consensus="staple", progress=lambda s, _: shares.append(s)
    )
    again = pickle.loads(pickle.dumps(result))
    assert (
        again.raters[3]["dice"]
        == result.raters[3]["dice"]
        == pytest.approx(sq.compare(result.consensus, net).rows[0]["dice"])
    )
    assert len(roles) == len(set(roles)) == 4
    assert shares == sorted(shares) and shares[-1] == 1
    result.save(tmp_path / "r.json")
    document = json.loads((tmp_path / "r.json").read_text())
    assert document["settings"]["consensus"] == "staple"
    assert len(document["raters"]) == len(document["inputs"]) == 4
    assert result.results["rater 1", "candidate 1"].errors is not None


def test_an_array_that_has_changed_since_gives_no_consensus():
    arrays = opinions(0, 3)
    result = sq.compare_raters(labelmaps(arrays))
    arrays[0][:12] = False
    with pytest.raises(sq.InputError, match="has changed"):
        result.table("raters")


def test_it_can_be_cancelled():
    cancel = threading.Event()
    with pytest.raises(sq.Cancelled):
        sq.compare_raters(
            labelmaps(opinions(0, 3)),
            cancel=cancel,
            progress=lambda share, _: share and cancel.set(),
        )


def lungs(*labels):
    array = np.zeros((12, 4, 4), int)
    for label in labels:
        array[4 * label - 3 : 4 * label] = label
    return sq.Labelmap(array, AFFINE)


@pytest.mark.parametrize(
    "options",
    [{"structures": [{"name": "lungs", "members": "1+2+3"}]}, {"groups": {"lungs": [1, 2, 3]}}],
)
def test_a_member_that_was_not_rated_is_no_disagreement_on_its_union(options):
    raters = {"a": lungs(1, 2), "b": lungs(1, 2), "left only": lungs(1)}
    result = sq.compare_raters(raters, {"net": lungs(1, 2, 3)}, unannotated="skip", **options)
    dices = {(r["rater"], r["other"]): r["dice"] for r in result.rows if r["segment"] == "lungs"}
    assert dices == {("a", "b"): 1, ("a", "net"): 1, ("b", "net"): 1}
    assert any("part of it is lacking in left only" in note for note in result.notes)
    assert any("no rater has 3, so it is left out for net" in note for note in result.notes)


def test_the_protocol_of_two_raters_is_not_told_as_if_one_were_wrong():
    notes = sq.compare_raters([lungs(1), lungs(1)], protocol="isles22").notes
    assert notes == ["Measured under the protocol isles22."]


def test_a_tolerance_may_go_by_an_alias():
    table = [{"name": "Lung_L", "aliases": "1|left lung"}]
    result = sq.compare_raters([lungs(1), lungs(1)], structures=table, tolerances={"left lung": 3})
    assert (result.rows[0]["tolerance_mm"], result.notes) == (3, [])


def test_an_empty_candidate_has_an_index_of_0_beside_identical_raters():
    result = sq.compare_raters([lungs(1), lungs(1)], {"empty": lungs(), "same": lungs(1)})
    assert [row["williams_index"] for row in result.raters[2:]] == [0, 1]


def test_messages_name_an_unnamed_input_once():
    picture = opinions(0, 1)[0][:, :, 7]
    notes = sq.compare_raters([picture, picture], picture).notes
    assert [note.split(":")[0] for note in notes] == [
        f"{name} ndarray" for name in ("Rater 1", "Rater 2", "Candidate 1")
    ]
    with pytest.raises(sq.InputError, match=r"With rater 1 as the reference: .* the rater 2 \("):
        sq.compare_raters([picture, picture[1:]])
    assert sq.compare_raters([lungs()] * 3).notes == ["All raters' inputs are empty."]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("x/a.npy x/b.npy y/c.npy", "a b c"),
        ("a/case.npy b/case.npy c/case.npy", "a b c"),
        ("x/a.npy x/b.npy y/a.npz", "a.npy b.npy a.npz"),
    ],
)
def test_files_go_by_what_tells_raters_and_candidates_apart(tmp_path, files, names):
    paths = [tmp_path / name for name in files.split()]
    for path, array in zip(paths, opinions(0, 3), strict=True):
        path.parent.mkdir(exist_ok=True)
        (np.save if path.suffix == ".npy" else np.savez)(path, array)
    result = sq.compare_raters(iter(paths[:2]), paths[2], spacing=(1, 1, 1))
    assert [row["rater"] for row in result.raters] == names.split()
    with pytest.raises(sq.InputError, match="is given twice"):
        sq.compare_raters([paths[0]] * 2)


def test_advice_to_set_pairs_says_what_takes_their_place():
    a, b = opinions(0, 2)
    with pytest.raises(sq.InputError, match=r"Set pairs.* its aliases in structures"):
        sq.compare_raters([named(Liver=a), named(Hepar=b)])
    swapped = lungs(1, 2).array
    swapped = sq.Labelmap(np.where(swapped, 3 - swapped, 0), AFFINE)
    (note,) = sq.compare_raters([lungs(1, 2), swapped]).notes
    assert note.endswith("its aliases in structures.") and not note.remedy
