import numpy as np
import pytest
import SimpleITK as sitk
from pytest import approx

import SegQualityLib as sq
from Testing.support import peers, solids
from Testing.support.challenge_cases import tumours
from Testing.support.real_data import REAL_PAIRS

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

TOOLS = {"medpy": "medpy", "monai": "monai", "deepmind": "surface_distance"}


def assert_agrees(convention, images):
    pytest.importorskip(TOOLS[convention])
    rows = {row["segment"]: row for row in sq.compare(*images, convention=convention).rows}
    for label, masks in peers.cropped_masks(*images).items():
        expected = getattr(peers, convention)(*masks, images[0].GetSpacing()[::-1])
        assert {name: rows[str(label)][name] for name in expected} == approx(expected, abs=1e-4)
        assert rows[str(label)]["convention"] == convention


@pytest.mark.parametrize("convention", TOOLS)
@pytest.mark.parametrize(("seed", "spacing"), [(0, (1, 1, 1)), (1, (0.6, 0.9, 3.3))])
def test_a_convention_gives_its_tools_values(convention, seed, spacing):
    random = np.random.default_rng(seed)
    images = [sitk.GetImageFromArray(array) for array in solids.cloudy_pair(random, labels=2)]
    for image in images:
        image.SetSpacing(spacing)
    assert_agrees(convention, images)


@pytest.mark.parametrize("convention", TOOLS)
@pytest.mark.parametrize("name", [name for name in REAL_PAIRS if name != "failed brain"])
def test_a_convention_gives_its_tools_values_on_real_pairs(convention, name, data):
    assert_agrees(convention, [sitk.ReadImage(data / path) for path in REAL_PAIRS[name]])


def test_monais_convention_gives_what_monai_1_6_gave():
    """This one needs no PyTorch."""
    reference, candidate = np.zeros((2, 12, 14, 9), bool)
    reference[1:9, 2:9, 1:6] = candidate[3:12, 1:13, 2:5] = candidate[0, 0, 8] = True
    row = solids.measured(reference, candidate, spacing=(0.6, 0.9, 3.3), convention="monai")
    expected = {
        "hd_mm": 10.080178,
        "hd95_mm": 3.6,
        "assd_mm": 1.810163,
        "surface_dice_1mm": 0.352809,
    }
    assert {name: row[name] for name in expected} == approx(expected, abs=1e-5)


@pytest.mark.parametrize("convention", [*TOOLS, "slicerrt"])
def test_a_cut_adds_no_boundary_under_any_convention(convention):
    partial, whole = np.zeros((2, 12, 12, 12), int)
    partial[3:9, 3:9, 5:7], whole[3:9, 3:9] = 1, 1
    options = {"spacing": (1, 1, 1), "within": "annotated_slices", "convention": convention}
    assert solids.measured(partial, whole, **options)["hd_mm"] == 0
    assert solids.measured(partial, np.roll(whole, 1, 0), **options)["hd_mm"] == approx(1)


def test_a_convention_is_refused_where_its_tool_has_no_answer():
    cube = np.ones((3, 3, 3), int)
    for other in solids.ball(2), sq.Labelmap(cube, solids.shift(0.5, 0, 0)):
        with pytest.raises(sq.InputError, match="on one grid"):
            sq.compare(sq.Labelmap(cube, np.eye(4)), other, convention="medpy")


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        (0, (23.436083, 3.365837, 10.135093)),
        (1, (17.0, 3.104154, 12.474937)),  # Exact distances give a lower average here, and in 4.
        (2, (4.582576, 1.627929, 3.370829)),
        (4, (21.470911, 2.287706, 8.251314)),
        (9, (16.319084, 4.20384, 12.410398)),
    ],
)
def test_slicerrts_convention_gives_what_plastimatch_1_9_4_gave(seed, expected):
    """From `plastimatch dice --hausdorff`, on the masks with an empty border."""
    *inputs, spacing = tumours(seed)
    turn = np.eye(4)[[1, 2, 0, 3]] * (-1, 1, -1, 1)  # It scans the voxels as they are stored.
    for affine in (np.diag([*spacing, 1]), turn * (*spacing, 1)):
        row = solids.measured(*(sq.Labelmap(x > 0, affine) for x in inputs), convention="slicerrt")
        assert (row["hd_mm"], row["masd_mm"], row["hd95_mm"]) == approx(expected, abs=1e-6)


def test_slicerrts_95_percent_follows_plastimatch_where_its_distances_are_too_long(data):
    paths = (
        data / f"ct_head_neck_raters/{who}_merged.nrrd" for who in ("oncologist", "radiographer")
    )
    (row,) = sq.compare(*paths, segments=17, convention="slicerrt").rows
    expected = 12.478109, 0.94902, 3.625753
    assert (row["hd_mm"], row["masd_mm"], row["hd95_mm"]) == approx(expected, abs=1e-6)


def test_slicerrts_other_columns_are_monais_where_its_distances_are_exact():
    reference, candidate = np.zeros((2, 12, 14, 9), bool)
    reference[1:9, 2:9, 1:6] = candidate[3:12, 1:7, 2:5] = True
    ours, theirs = (
        solids.measured(reference, candidate, spacing=(0.6, 0.9, 3.3), convention=convention)
        for convention in ("slicerrt", "monai")
    )
    names = [name for name in ours if name.endswith("mm") and name != "hd95_mm"]
    assert [ours[n] for n in names] == approx([theirs[n] for n in names], nan_ok=True)
