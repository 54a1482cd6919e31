import gc
import weakref

import numpy as np
import pytest
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonTransforms import vtkThinPlateSplineTransform, vtkTransform

from SegQualityLib import InputError, scene
from SegQualityLib.pipeline import solids
from SegQualityLib.scene.tables.presenting import row_to_follow
from Testing.support.application import box, paint, put_under, segmentation_node

MASKS = {
    "a": box((2, 2, 2), (8, 8, 8)),
    "b": box((10, 2, 2), (16, 8, 8)),
    "c": box((2, 12, 2), (8, 18, 8)),
}


@pytest.fixture
def edited(mrml):
    node = segmentation_node(mrml, "edited", MASKS)
    node.GetSegmentation().CollapseBinaryLabelmaps(False)
    assert node.GetSegmentation().GetNumberOfLayers() == 1
    return node


@pytest.fixture
def measured(monkeypatch):
    """The names of the pairs that are measured."""
    names, measure = [], solids.measure_pair

    def counting(pair, *arguments):
        names.append(pair.name)
        return measure(pair, *arguments)

    monkeypatch.setattr(solids, "measure_pair", counting)
    return names


def test_only_the_painted_segment_is_measured_again_also_on_undo_and_redo(
    application, edited, measured
):
    live = scene.LiveComparison(scene.snapshot(edited), edited)
    assert [row["q"] for row in live.refresh().rows] == [1, 1, 1]
    assert not live.is_stale
    editor = application.editor(edited)
    stroke = box((10, 2, 8), (16, 8, 11))
    for action, q in (
        (lambda: paint(editor, "b", stroke, np.eye(4)), 2 / 3),
        (editor.Undo, 1),
        (editor.Redo, 2 / 3),
    ):
        measured.clear()
        action()
        assert live.is_stale
        assert [row["q"] for row in live.refresh().rows] == [1, pytest.approx(q), 1]
        assert (measured, live.changed, live.is_stale) == (["b"], [1], False)


def test_random_edits_give_the_rows_and_notes_of_a_fresh_comparison(application, edited):
    random, editor = np.random.default_rng(3), application.editor(edited)
    live = scene.LiveComparison(scene.snapshot(edited), edited, metrics="overlap,distance,lesions")
    for _ in range(12):
        if random.random() < 0.25:
            editor.Undo()
        else:
            stroke = np.ones(random.integers(1, 7, 3))
            paint(editor, random.choice(list(MASKS)), stroke, np.eye(4), random.integers(-3, 18, 3))
        ours, fresh = live.refresh(), scene.compare_nodes(live.reference, edited, **live.keywords)
        np.testing.assert_equal(list(ours.rows), list(fresh.rows))
        assert ours.notes == fresh.notes
    assert max(row["q"] for row in ours.rows) < 1


def test_moving_renaming_and_removing_are_noticed(edited):
    live = scene.LiveComparison(scene.snapshot(edited), edited)
    live.refresh()
    parent = put_under(edited, np.eye(4))
    assert live.is_stale
    assert live.refresh().rows[0]["q"] == 1 and live.changed == []
    parent.GetTransformToParent().Translate(0, 0, 2)
    assert live.is_stale
    assert live.refresh().rows[0]["q"] == pytest.approx(0.5)
    segmentation = edited.GetSegmentation()
    segmentation.GetNthSegment(0).SetName("d")
    assert live.is_stale
    segmentation.RemoveSegment(segmentation.GetNthSegmentID(1))
    assert [row["status"] for row in live.refresh().rows] == ["missed", "missed", "ok", "spurious"]


def test_a_resized_roi_is_noticed(mrml, edited):
    roi = mrml.AddNewNodeByClass("vtkMRMLMarkupsROINode")
    roi.SetCenter((0, 0, 0))
    roi.SetSize(99, 99, 99)
    live = scene.LiveComparison(edited, edited, within=roi)
    assert live.refresh().rows[0]["reference_volume_mm3"] == 216
    roi.SetSize(9, 99, 99)
    assert live.is_stale
    assert live.refresh().rows[0]["reference_volume_mm3"] == 108


def test_the_table_follows_the_edited_segment_and_else_keeps_its_selection(edited):
    rows = scene.compare_nodes(edited, edited).rows
    assert row_to_follow(rows, [0, 1], edited="b", selected="a") == 1
    assert row_to_follow(rows, [0, 1], edited="c", selected="b") == 1
    assert row_to_follow(rows, [2], edited="a", selected="b") == 2
    assert row_to_follow(rows, [], edited="a", selected="b") == 1


def test_a_snapshot_needs_a_segmentation():
    with pytest.raises(InputError, match="Segment Editor"):
        scene.snapshot(None)


def test_earlier_copies_of_a_layer_are_freed(application, edited):
    live, editor = scene.LiveComparison(scene.snapshot(edited), edited), application.editor(edited)
    first_copy = weakref.ref(live.refresh().pairs[0].shapes[1].labels.base)
    paint(editor, "b", box((10, 2, 8), (16, 8, 11)), np.eye(4))
    live.refresh()
    gc.collect()
    assert first_copy() is None


def test_an_older_transform_put_under_a_newer_one_is_noticed(edited):
    older = vtkTransform()
    older.Translate(0, 0, 2)
    live = scene.LiveComparison(scene.snapshot(edited), edited)
    inner = put_under(edited, np.eye(4))
    put_under(inner, np.eye(4))
    assert live.refresh().rows[0]["q"] == 1
    inner.SetAndObserveTransformToParent(older)
    assert live.is_stale
    assert live.refresh().rows[0]["q"] == pytest.approx(0.5)


def test_a_changed_warp_is_noticed_also_when_it_is_stored_inverted(edited):
    corners = np.array([[0.0, 0, 0], [30, 0, 0], [0, 30, 0], [0, 0, 30], [30, 30, 30]])
    warp, (before, after) = vtkThinPlateSplineTransform(), (vtkPoints(), vtkPoints())
    for points in before, after:
        points.SetData(numpy_to_vtk(corners, deep=True))
    warp.SetBasisToR()
    warp.SetSourceLandmarks(before)
    warp.SetTargetLandmarks(after)
    live = scene.LiveComparison(scene.snapshot(edited), edited, metrics="overlap")
    put_under(edited, np.eye(4)).SetAndObserveTransformFromParent(warp)
    assert live.refresh().rows[0]["q"] == pytest.approx(1, abs=1e-3)
    assert not live.is_stale
    after.SetData(numpy_to_vtk(corners + np.array([0, 0, 2]), deep=True))
    assert live.is_stale
    assert live.refresh().rows[0]["q"] == pytest.approx(0.5, abs=1e-3)


def test_the_options_of_a_live_comparison_are_fixed(edited):
    with pytest.raises(TypeError):
        scene.LiveComparison(edited, edited).keywords["tolerances"] = [3]


def test_segments_of_one_name_are_not_measured_again(mrml, measured):
    node = segmentation_node(mrml, "twins", [("a", MASKS["a"]), ("a", MASKS["b"])])
    live = scene.LiveComparison(scene.snapshot(node), node, match="order")
    live.refresh()
    live.refresh()
    assert (measured, live.changed) == (["a", "a"], [])
