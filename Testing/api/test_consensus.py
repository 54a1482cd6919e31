import pickle

import numpy as np
import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.measure.raters.votes import Votes
from Testing.support import solids
from Testing.support.inputs import circle, image_of, read, write_rtstruct
from Testing.support.raters import AFFINE, ball, labelmaps, opinions, staple_by_itk, voxels_of


def rates_of(shared):
    return np.array([[row["sensitivity"], row["specificity"]] for row in shared.raters])


@pytest.mark.parametrize(("count", "votes", "needed"), [(3, None, 2), (4, None, 2), (5, 5, 5)])
def test_a_vote_is_a_count_of_voxels(count, votes, needed):
    arrays = opinions(count, count)
    shared, counts = sq.consensus(labelmaps(arrays), votes=votes), np.sum(arrays, axis=0)
    assert np.array_equal(voxels_of(shared), counts >= needed)
    assert (shared.summary[0]["votes_needed"], shared.error_mm, shared.notes) == (needed, 0, ())
    assert np.array_equal(
        np.bincount(shared.votes().array.ravel())[1:], np.bincount(counts.ravel())[1:]
    )


@pytest.mark.parametrize("count", [2, 3, 7, 70])
def test_staple_equals_simpleitks(count):
    arrays = opinions(count, count)
    shared = sq.consensus([sq.Labelmap(array, AFFINE) for array in arrays], "staple")
    probabilities, rates = staple_by_itk(arrays)
    assert np.array_equal(voxels_of(shared), probabilities >= 0.5)
    assert rates_of(shared) == pytest.approx(rates, abs=1e-6)


def test_staple_equals_simpleitks_on_every_nodule(data):
    cases = sorted((data / "lung_nodule_readers/reader_1").iterdir())
    assert len(cases) == 40
    for case in cases:
        paths = [case.parents[1] / f"reader_{n}" / case.name for n in range(1, 5)]
        shared = sq.consensus(paths, "staple")
        expected, rates = staple_by_itk([sitk.GetArrayFromImage(sitk.ReadImage(p)) for p in paths])
        found = Votes(list(shared.masks["1"].values())).probabilities().array
        assert np.sort(found[found > 0.01]) == pytest.approx(np.sort(expected[expected > 0.01]))
        assert shared.segments[0].shape.count == np.sum(expected >= 0.5)
        assert rates_of(shared) == pytest.approx(rates, abs=1e-9)


def test_a_vote_equals_that_of_the_brats_toolkit(data):
    folder = data / "glioma_five_algorithms"
    shared = sq.consensus(sorted(folder.glob("*-20.nii.gz")), segments=4)
    assert sq.compare(folder / "mav.nii.gz", shared, segments=4).rows[0]["q"] == 1


def test_staple_of_raters_who_agree_or_have_nothing():
    cube = np.zeros((26, 22, 16), bool)
    cube[2:6, 2:6, 2:6] = True
    assert np.array_equal(voxels_of(sq.consensus(labelmaps([cube] * 3), "staple")), cube)
    arrays = [*opinions(0, 3), np.zeros_like(cube)]
    shared = sq.consensus(labelmaps(arrays), "staple")
    assert rates_of(shared) == pytest.approx(staple_by_itk(arrays)[1], abs=1e-6)
    assert sq.consensus(labelmaps(arrays[3:] * 2), "staple").segments[0].shape is None


@pytest.mark.parametrize("method", ["vote", "staple"])
def test_the_order_of_raters_and_of_their_axes_changes_nothing(method):
    arrays = opinions(1, 4)
    raters = labelmaps(arrays)
    turned = AFFINE @ [[0, 0, -1, 25], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    restored = {
        name: sq.Labelmap(each.array[::-1].transpose(1, 2, 0).copy(), turned)
        for name, each in raters.items()
    }
    mixed = {"d": restored["d"], "b": raters["b"], "a": restored["a"], "c": raters["c"]}
    first, second = sq.consensus(raters, method), sq.consensus(mixed, method)
    assert np.array_equal(voxels_of(first), voxels_of(second))
    assert sq.compare(first, second).rows[0]["hd_mm"] == 0


def test_meshes_and_other_grids_give_the_label_maps_answer():
    arrays = opinions(2, 3)
    raters = labelmaps(arrays)
    exact = sq.consensus(raters)
    meshes = {name: read(each).segments[0].shape.surface() for name, each in raters.items()}
    assert np.array_equal(voxels_of(sq.consensus(meshes | {"a": raters["a"]})), voxels_of(exact))
    halved = AFFINE @ [[0.5, 0, 0, -0.25], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    finer = sq.consensus(raters | {"b": sq.Labelmap(arrays[1].repeat(2, axis=0), halved)})
    assert sq.compare(exact, finer).rows[0]["q"] == pytest.approx(1, abs=1e-6)
    assert "0.4 x 1 x 1.5 mm" in finer.notes[0]


def test_the_consensus_of_meshes_lies_within_its_stated_error():
    shared = sq.consensus([solids.ball(radius) for radius in (9, 10, 12)])
    row = sq.compare(solids.ball(10), shared).rows[0]
    assert 0 < row["hd_mm"] <= shared.error_mm < 0.25
    assert row["q"] > 0.98


def test_contours_vote_on_their_own_planes(tmp_path):
    paths = [tmp_path / f"{radius}.dcm" for radius in (8, 10, 11)]
    for path in paths:
        write_rtstruct(path, {"PTV": [circle(int(path.stem), z) for z in (1, 4, 7)]})
    row = sq.compare(paths[1], sq.consensus(paths)).rows[0]
    assert row["segment"] == "PTV"
    assert row["q"] > 0.98


def test_a_body_outline_leaves_small_structures_pixels_of_a_millimetre(data):
    path = data / "dicom/breast_rtstruct.dcm"
    shared = sq.consensus({"a": path, "b": path})
    assert shared.grid.spacing_mm == pytest.approx((1, 1, 3))
    assert sq.compare(path, shared, metrics="overlap", segments="Heart").rows[0]["q"] > 0.98


def test_rings_and_pictures_have_a_2d_consensus():
    rings = [[circle(radius, centre=(20, 20))[:, :2]] for radius in (8, 10, 11)]
    assert sq.compare(rings[1], sq.consensus(rings)).rows[0]["q"] > 0.995
    pictures = [array[:, :, 7] for array in opinions(3, 3)]
    shared = sq.consensus(pictures, spacing=0.5)
    assert sq.compare(shared, np.sum(pictures, axis=0) > 1, spacing=0.5).rows[0]["q"] == 1
    assert shared.summary[0]["area_mm2"] == np.sum(np.sum(pictures, axis=0) > 1) / 4


def test_the_spread_is_the_deviation_of_the_raters_surfaces():
    shared = sq.consensus(
        [
            solids.ball(9),
            solids.ball(10),
            solids.ball(11),
            sq.Labelmap(np.zeros((2, 2, 2)), np.eye(4)),
        ],
        unannotated="skip",
    )
    assert shared.spread().spread_mm == pytest.approx(1, abs=0.01)
    rings = [[circle(radius)[:, :2]] for radius in (8, 10, 12)]
    flat = sq.consensus(rings).spread().spread_mm
    assert flat[~np.isnan(flat)] == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("planar", [False, True])
def test_the_spread_is_greatest_where_one_rater_strays(planar):
    plain = ball(np.array([10, 10, 10.5]), 6)
    arrays = [plain, plain, plain | ball(np.array([16, 10, 10.5]), 3.5)]
    if planar:
        raters = [sq.Labelmap(a[:, :, 7:8], AFFINE @ solids.shift(0, 0, 7)) for a in arrays]
    spread = sq.consensus(raters if planar else labelmaps(arrays)).spread()
    assert spread.greatest_ras == pytest.approx(AFFINE[:3, 3] + (16, 10, 10.5), abs=1.1)
    assert spread.greatest_mm == pytest.approx(3.5 / 3**0.5, abs=0.3)
    assert np.nanmin(spread.spread_mm) == 0


def two_organs(boundaries):
    arrays = np.zeros((len(boundaries), 26, 22, 16), np.uint8)
    for array, boundary in zip(arrays, boundaries, strict=True):
        array[2:boundary, 2:9, 2:9], array[boundary:20, 2:9, 2:9] = 1, 4
    return labelmaps(arrays)


def test_overlaps_are_kept_and_nifti_refuses_them(tmp_path):
    shared = sq.consensus(two_organs([8, 10]), label_names={1: "left lobe", 4: "right"})
    shared.save(tmp_path / "c.seg.nrrd")
    again = read(tmp_path / "c.seg.nrrd").segments
    assert [(s.name, s.value, s.shape.count) for s in again] == [
        ("left lobe", 1, 8 * 49),
        ("right", 4, 12 * 49),
    ]
    assert [s.color for s in again] == [s.color for s in shared.segments]
    with pytest.raises(sq.InputError, match=r"overlaps another segment.*\.seg\.nrrd"):
        shared.save(tmp_path / "c.nii.gz")
    assert [path.name for path in tmp_path.iterdir()] == ["c.seg.nrrd"]


def test_nifti_has_its_names_beside_it(tmp_path):
    raters = two_organs([8, 9, 10])
    sq.consensus(raters, label_names={1: "left lobe", 4: "right"}).save(tmp_path / "c.nii.gz")
    rows = sq.compare(
        tmp_path / "c.nii.gz", raters["b"], label_names=tmp_path / "c.labels.csv"
    ).rows
    assert [(row["segment"], row["q"]) for row in rows] == [("left lobe", 1), ("right", 1)]


def test_the_map_of_votes_is_saved_on_the_raters_grid_and_never_over_them(tmp_path):
    arrays, paths = opinions(4, 3), [tmp_path / f"{name}.nii.gz" for name in "abc"]
    for array, path in zip(arrays, paths, strict=True):
        sitk.WriteImage(image_of(array.astype(np.uint8), AFFINE), path)
    shared = pickle.loads(pickle.dumps(sq.consensus(paths)))
    shared.vote_map().save(tmp_path / "votes.nii.gz")
    saved = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "votes.nii.gz")).T
    assert np.array_equal(saved, np.sum(arrays, axis=0))
    assert "1: 2 of 3" in (tmp_path / "votes.labels.csv").read_text()
    with pytest.raises(sq.InputError, match="one of the inputs"):
        shared.save(paths[1])


def test_a_consensus_of_instances_says_that_it_joins_those_that_touch():
    arrays = [array * (1 + (np.arange(16) > 7)) for array in opinions(0, 3)]
    shared = sq.consensus(labelmaps(arrays), instances=True)
    assert np.array_equal(voxels_of(shared), np.count_nonzero(arrays, axis=0) >= 2)
    assert [note.kind for note in shared.notes] == ["consensus_instances"]


def test_what_any_rater_ignored_stays_marked():
    arrays = [array.astype(np.uint8) for array in opinions(5, 3)]
    arrays[1][:10] = 9
    shared = sq.consensus(labelmaps(arrays), ignore=9)
    expected = np.sum(np.equal(arrays, 1), axis=0) >= 2
    expected[:10] = False
    assert np.array_equal(voxels_of(shared), expected)
    assert np.array_equal(voxels_of(shared, 1), arrays[1] == 9)


@pytest.mark.parametrize(
    ("count", "keywords", "message"),
    [
        (1, {}, "at least two raters"),
        (3, {"votes": 4}, "With 3 raters, votes cannot be 4"),
        (3, {"method": "mean"}, "vote, staple"),
        (3, {"method": "staple", "votes": 2}, "needs no number of votes"),
        (3, {"align": "centroid"}, "into one space"),
        (3, {"pairs": {1: 1}}, "aliases in structures"),
    ],
)
def test_what_cannot_be_meant_is_refused(count, keywords, message):
    with pytest.raises(sq.InputError, match=message):
        sq.consensus(labelmaps(opinions(0, count)), **keywords)


def test_a_thin_vessel_gets_voxels_that_are_fine_across_it():
    ball = solids.ball(2)
    vessel = sq.Surface(ball.vertices * (1, 1, 30), ball.triangles)
    assert sq.compare(vessel, sq.consensus([vessel] * 2), metrics="overlap").rows[0]["q"] > 0.93
