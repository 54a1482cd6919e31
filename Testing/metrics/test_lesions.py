import numpy as np
import pytest
import SimpleITK as sitk
from pytest import approx
from scipy import ndimage

import SegQualityLib as sq
from Testing.support import peers, solids
from Testing.support.solids import ball, inside_out, joined

COUNTS = "lesions_found", "lesions_missed", "lesions_spurious"


def lesions(reference, candidate, **options):
    return sq.compare(reference, candidate, metrics="lesions", spacing=1, **options)


def counts(result):
    return [result.rows[0][name] for name in COUNTS]


def bars(*spans, labelled=False):
    array = np.zeros((60, 3, 3), np.uint8)
    for label, (start, stop) in enumerate(spans, 1):
        array[start:stop, 1, 1] = label if labelled else 1
    return array


@pytest.mark.parametrize(("connectivity", "rank"), [(6, 1), (18, 2), (26, 3)])
def test_lesions_are_scipys_connected_components(connectivity, rank):
    array = np.random.default_rng(rank).random((15, 14, 13)) < 0.12
    labels, count = ndimage.label(array, ndimage.generate_binary_structure(3, rank))
    result = lesions(array, array, connectivity=connectivity)
    assert counts(result) == [count, 0, 0]
    sizes = sorted(np.bincount(labels.ravel())[1:], reverse=True)
    assert [row["reference_volume_mm3"] for row in result.lesions] == approx(sizes)


def test_scores_count_misses_and_inventions_as_zero():
    result = lesions(bars((0, 10), (20, 24), (30, 32)), bars((0, 5), (20, 24), (40, 41), (50, 53)))
    assert counts(result) == [2, 1, 2]
    row = result.rows[0]
    assert row["lesion_f1"] == approx(2 / 3.5)
    assert row["lesion_dice"] == approx((2 / 3 + 1) / 5)
    assert row["panoptic_quality"] == approx(1 / 3.5)  # A Q of 0.5 is no match for it.
    table = [(r["status"], r["r_mm"], r["q"], r["hd_mm"]) for r in result.lesions]
    assert table[:3] == [
        ("found", 4.5, 0.5, approx(5)),
        ("found", 21.5, 1, 0),
        ("spurious", 51, 0, np.inf),
    ]
    assert result.lesions.pair_of(2).shapes[1].count == 3


def test_matching_is_for_the_best_total_not_the_best_single():
    """The best single match (Q 5/14) would shut out two others (Q 1/3 and 4/11)."""
    reference, candidate = (
        bars((0, 9), (9, 16), labelled=True),
        bars((0, 3), (3, 14), labelled=True),
    )
    result = lesions(reference, candidate, instances=True, lesion_threshold=0.1)
    assert counts(result) == [2, 0, 0]
    assert [(r["reference_label"], r["candidate_label"]) for r in result.lesions] == [
        ("1", "1"),
        ("2", "2"),
    ]
    assert result.rows[0]["panoptic_quality"] == approx((3 / 9 + 5 / 13) / 2)


def test_a_q_at_the_threshold_is_no_match():
    assert counts(lesions(bars((0, 10)), bars((0, 1)))) == [0, 1, 1]
    assert counts(lesions(bars((0, 10)), bars((0, 1)), lesion_threshold=0.09)) == [1, 0, 0]


def test_splits_and_merges_are_flagged_on_every_part():
    whole, parts = bars((0, 11), (20, 25)), bars((0, 6), (7, 11), (20, 25))
    flags = [(r["status"], r["split"], r["merged"]) for r in lesions(whole, parts).lesions]
    assert flags == [("found", True, False), ("found", False, False), ("split", True, False)]
    flags = [(r["status"], r["split"], r["merged"]) for r in lesions(parts, whole).lesions]
    assert flags == [("found", False, True), ("found", False, False), ("merged", False, True)]


def test_a_covered_lesion_is_merged_and_not_missed():
    parts, whole = bars((0, 6), (7, 11), (20, 24)), bars((0, 10))
    result = lesions(parts, whole)
    assert counts(result) == [1, 1, 0] and result.rows[0]["lesions_merged"] == 1
    assert result.rows[0]["lesion_f1"] == approx(1 / 2)
    table = {r["status"]: (r["covered"], r["q"], r["r_mm"]) for r in result.lesions}
    assert table == {
        "found": approx((1, 6 / 10, 2.5)),
        "merged": approx((3 / 4, 3 / 11, 8.5)),
        "missed": approx((0, 0, 21.5)),
    }
    back = lesions(whole, parts)
    assert counts(back) == [1, 0, 1] and back.rows[0]["lesions_split"] == 1


def test_a_lesion_inside_one_too_large_to_match_is_merged():
    assert [r["status"] for r in lesions(bars((5, 7)), bars((0, 40))).lesions] == [
        "spurious",
        "merged",
    ]


def test_panoptic_quality_takes_a_threshold_only_from_the_user():
    pair = bars((0, 10), (20, 30)), bars((0, 4), (20, 28))
    default, told = lesions(*pair), lesions(*pair, lesion_threshold=0.1)
    assert counts(default) == counts(told) == [2, 0, 0]
    assert default.rows[0]["panoptic_quality"] == approx(0.8 / 2)
    assert told.rows[0]["panoptic_quality"] == approx(1.2 / 2)
    for result in default, told:
        assert sq.compare(*pair, **result.settings).rows[0] == result.rows[0]


@pytest.mark.parametrize("shape", [(30, 30), (30, 30, 8)])
@pytest.mark.parametrize("value", [1, 255, 7])
def test_a_binary_masks_instances_are_its_components(shape, value):
    mask = np.random.default_rng(0).random(shape) < 0.1
    labels, count = ndimage.label(mask, np.ones((3,) * len(shape)))
    binary, options = mask * value, {"instances": True, "spacing": 1}
    for pair in (binary, labels), (labels, binary), (binary, binary):
        assert counts(sq.compare(*pair, metrics="lesions", **options)) == [count, 0, 0]
    got, right = (sq.compare_slices(a, labels, **options) for a in (binary, labels))
    assert len(got.regions) == len(right.regions)
    assert got.summary[0] == approx(right.summary[0], nan_ok=True)


def test_shells_that_overlap_are_one_lesion():
    result = sq.compare(joined(ball(5), ball(5, (4, 0, 0))), ball(6), metrics="lesions")
    assert [row["status"] for row in result.lesions] == ["found"]


def test_specks_are_dropped_and_counted():
    result = lesions(
        bars((0, 9), (20, 21)), bars((0, 9), (30, 32), (40, 41), (50, 53)), min_lesion_mm3=3
    )
    assert counts(result) == [1, 0, 1]
    assert any("1 lesions of the reference and 2 of the candidate" in note for note in result.notes)


def test_only_lesions_within_the_region_count():
    result = lesions(bars((0, 9), (40, 45)), bars((0, 9), (50, 55)), within=(-9, -9, -9, 4.5, 9, 9))
    assert counts(result) == [1, 0, 0] and result.lesions[0]["reference_volume_mm3"] == approx(5)


def test_a_region_that_splits_voxels_leaves_a_lesions_surface_as_it_is():
    reference, candidate = np.zeros((2, 20, 20, 20), np.uint8)
    reference[2:7, 2:7, 2:7], candidate[1:8, 1:8, 1:8] = 1, 1
    options = {"spacing": 1, "within": (-99, -99, -99, 99, 99, 4.4)}
    alone = solids.measured(reference, candidate, **options)
    reference[14:16, 14:16, 0:2] = candidate[14:16, 14:16, 0:2] = 1
    reference[0:2, 14:16, 14:16] = candidate[0:2, 14:16, 14:16] = 1
    row = sq.compare(reference, candidate, metrics="lesions", **options).lesions[0]
    names = "q", "hd_mm", "hd95_mm", "assd_mm"
    assert [row[name] for name in names] == approx([alone[name] for name in names], abs=1e-4)


def test_a_meshs_lesions_are_its_shells_with_their_cavities():
    hollow = joined(ball(6), inside_out(ball(3)))
    result = sq.compare(
        joined(hollow, ball(2, (20, 0, 0))), joined(ball(6), ball(1, (0, 20, 0))), metrics="lesions"
    )
    assert counts(result) == [1, 1, 1]
    assert result.lesions[0]["q"] == approx(7 / 8, abs=1e-4)


def test_two_grids_give_what_one_gives():
    first, second = (a == 5 for a in solids.cloudy_pair(np.random.default_rng(0), labels=5))
    finer = sq.Labelmap(
        second.repeat(2, axis=0), np.diag([0.5, 1, 1, 1]) @ solids.shift(-0.5, 0, 0)
    )
    one, two = (
        lesions(first, second),
        sq.compare(sq.Labelmap(first, np.eye(4)), finer, metrics="lesions"),
    )
    assert counts(one)[0] > 2 and two.rows[0] == approx(one.rows[0], abs=1e-4)


@pytest.mark.parametrize("threshold", [0.1, 0.5])
@pytest.mark.parametrize("instances", [True, False])
def test_the_spine_scores_as_in_panoptica(data, threshold, instances):
    pytest.importorskip("panoptica")
    kind = "instance" if instances else "semantic"
    arrays = [
        sitk.GetArrayFromImage(sitk.ReadImage(data / f"spine_mri/{kind}_{side}.nii.gz"))
        for side in ("ref", "pred")
    ]
    rows = lesions(*arrays, instances=instances, lesion_threshold=threshold).rows
    for row in rows:
        masks = arrays if instances else [(a == int(row["segment"])).astype("u1") for a in arrays]
        expected = peers.panoptica(*masks, threshold, instances)
        row["lesions_missed"] += row["lesions_merged"]
        row["lesions_spurious"] += row["lesions_split"]
        assert {name: row[name] for name in expected} == approx(expected)


def test_the_spine_has_panopticas_published_scores(data):
    """Its tutorial finds 19 of 22 instances at an IoU of 0.5, and gives their mean IoU and Dice."""
    paths = data / "spine_mri/instance_ref.nii.gz", data / "spine_mri/instance_pred.nii.gz"
    result = sq.compare(*paths, metrics="lesions", instances=True, lesion_threshold=0.5)
    assert counts(result) == [19, 3, 3]
    assert result.rows[0]["panoptic_quality"] == approx(0.8328184295330796 * 19 / 22)
    assert result.rows[0]["lesion_dice"] == approx(0.900292616009954 * 19 / 25)


def test_removed_and_added_lesions_are_exactly_those_reported(data):
    image = sitk.ReadImage(data / "ms_lesions/consensus_1mm.nii.gz")
    reference = sitk.GetArrayFromImage(image) > 0
    labels, count = ndimage.label(reference, np.ones((3, 3, 3)))
    removed = np.random.default_rng(0).choice(count, 12, replace=False) + 1
    candidate = reference & ~np.isin(labels, removed)
    added = [(3, 3, 3 + 4 * n) for n in range(7)]
    candidate[tuple(np.transpose(added))] = True
    result = lesions(reference, candidate)
    assert counts(result) == [250 - 12, 12, 7]
    for status, places in (
        ("missed", ndimage.center_of_mass(reference, labels, removed)),
        ("spurious", added),
    ):
        found = [(r["r_mm"], r["a_mm"], r["s_mm"]) for r in result.lesions if r["status"] == status]
        assert np.sort(found, axis=0) == approx(np.sort(places, axis=0))


def test_lesions_are_matched_across_real_grids(data):
    paths = data / "ms_lesions/consensus_native.nii.gz", data / "ms_lesions/consensus_1mm.nii.gz"
    result = sq.compare(*paths, metrics="lesions")
    (found, missed, spurious), row = counts(result), result.rows[0]
    assert found + missed + row["lesions_merged"] == 266 and found > 220
    assert found + spurious + row["lesions_split"] == 250
    assert [r["covered"] for r in result.lesions if r["status"] == "missed"] == [0] * 9
