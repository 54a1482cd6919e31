import numpy as np
import pytest
from vtkmodules.vtkFiltersSources import vtkSphereSource

from SegQualityLib import InputError, scene
from SegQualityLib.scene import raters
from SegQualityLib.scene.comparing import checking
from SegQualityLib.scene.display.raters import showing_pair, showing_raters
from SegQualityLib.scene.display.showing import write_tables
from SegQualityLib.scene.display.views import plane_of
from SegQualityLib.scene.tasks import run_now
from SegQualityLib.scene.versions import Entry
from Testing.support.application import box, labelmap_node, model_node, segmentation_node

TOPS = {"a": 10, "b": 12, "c": 14}
BOXES = {name: box((2, 2, 2), (20, 20, top)) for name, top in TOPS.items()}
DICE = [[None, 16 / 18, 16 / 20], [16 / 18, None, 20 / 22], [16 / 20, 20 / 22, None]]
"""The boxes are 8, 10 and 12 voxels high."""


def whole_nodes(mrml):
    return [Entry(segmentation_node(mrml, name, {"x": mask})) for name, mask in BOXES.items()]


def segments_of_one_node(mrml):
    node = segmentation_node(mrml, "all", BOXES)
    return [Entry(node, name) for name in BOXES]


def mixed(mrml):
    several = segmentation_node(mrml, "b", {"y": BOXES["c"], "x": BOXES["b"]})
    first = segmentation_node(mrml, "a", {"x": BOXES["a"], "y": BOXES["c"]})
    return [Entry(first, "x"), Entry(several), Entry(labelmap_node(mrml, "c", BOXES["c"]))]


def measured(entries, method=None):
    return run_now(raters.comparing_raters(entries, {}, method))[0]


def dice_matrix(result):
    cells = raters.matrix(result, result.summary[0]["segment"])
    return [[row and pytest.approx(row["dice"]) for row in line] for line in cells]


@pytest.mark.parametrize("entries", [whole_nodes, segments_of_one_node, mixed])
def test_the_matrix_is_the_same_however_the_raters_are_held(mrml, entries):
    result = measured(entries(mrml))
    assert len(result.summary) == 1 and dice_matrix(result) == DICE


def test_too_few_raters_and_an_unclear_whole_node_are_refused(mrml):
    entries = segments_of_one_node(mrml)
    with pytest.raises(InputError, match="at least two"):
        measured([entries[0], Entry(entries[0].node, "deleted")])
    with pytest.raises(InputError, match="as a whole"):
        measured([*entries[:2], Entry(entries[0].node)])


def test_the_views_go_to_the_greatest_spread_and_then_to_a_pair(mrml):
    view = mrml.AddNewNodeByClass("vtkMRMLSliceNode")
    nodes = write_tables(mrml, measured(whole_nodes(mrml)))
    run_now(showing_raters(nodes, "x"))
    models = {node.GetName(): node for node in nodes.outputs("piece").values()}
    for name, top in TOPS.items():
        assert models[f"x: {name}"].GetMesh().GetBounds()[5] == top - 0.5
    # At the top of the middle box, the three surfaces lie at -2, 0 and 2 mm.
    assert models["x: consensus by spread"].GetMesh().GetScalarRange() == pytest.approx((0, 2))
    assert plane_of(view)[0][2] == 11
    assert models["x: votes"].GetSegmentation().GetNumberOfSegments() == 3
    for other, top in (("b", 11.5), ("c", 13.5)):
        drawn = run_now(showing_pair(nodes, {"segment": "x", "rater": "a", "other": other}))
        assert drawn["false_positive"].GetMesh().GetBounds()[4:] == (9.5, top)
    assert not any(model.GetDisplayVisibility() for model in models.values())


def test_models_of_different_names_are_raters_too(mrml):
    balls = [vtkSphereSource(radius=r, theta_resolution=40, phi_resolution=40) for r in (9, 10, 11)]
    result = measured([Entry(model_node(mrml, f"ball {n}", b)) for n, b in enumerate(balls)])
    spread = run_now(showing_raters(write_tables(mrml, result), result.summary[0]["segment"]))
    assert np.median(spread.spread_mm) == pytest.approx(1, rel=0.02)


def test_a_candidate_is_judged_and_outlined_but_has_no_vote(mrml):
    entries = segments_of_one_node(mrml)
    result, _ = run_now(raters.comparing_raters(entries, {}, None, entries[1:2]))
    (summary,) = result.summary
    assert raters.input_names(result) == ["a", "c", "b"] and summary["dice"] == DICE[0][2]
    judged = raters.williams_rows(result, summary["segment"])[2]
    assert judged["williams_index"] == pytest.approx((9 + 11) / 2 / 5)
    nodes = write_tables(mrml, result)
    run_now(showing_raters(nodes, summary["segment"]))
    models = {node.GetName(): node for node in nodes.outputs("piece").values()}
    assert models["structure: b"].GetMesh().GetBounds()[5] == TOPS["b"] - 0.5
    assert models["structure: votes"].GetSegmentation().GetNumberOfSegments() == 2
    with pytest.raises(InputError, match="at least two"):
        run_now(raters.comparing_raters(entries, {}, None, entries[1:]))


def test_the_consensus_becomes_a_node(mrml):
    entries = whole_nodes(mrml)
    node = run_now(raters.making_consensus(mrml, measured(entries)))
    assert [row["q"] for row in scene.compare_nodes(entries[1].node, node).rows] == [1]


def test_one_result_is_kept_and_comes_back_with_the_scene(application):
    entries = whole_nodes(application.scene)
    write_tables(application.scene, measured(entries[1:]))
    nodes = write_tables(application.scene, measured(entries, "staple"))
    run_now(showing_raters(nodes, "x"))
    reopened = application.reopened()
    (nodes,) = scene.restore_results(reopened.scene)
    assert raters.input_names(nodes.result) == [*TOPS] and dice_matrix(nodes.result) == DICE
    assert nodes.result.settings["consensus"] == "staple" and run_now(checking(nodes))
