"""Drives the 3D tab in the desktop application. The one argument is a folder to work in."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import qt
import slicer
import vtk

sys.path.insert(0, str(Path(__file__).parent))
import driving as user
from driving import click, listed, panel, row_of, settle, shown_models

FOLDER = Path(sys.argv[1])


def table():
    return panel().volume.table


def inputs():
    return [slicer.util.getNode(f"Phantom {role}") for role in ("reference", "candidate")]


def counted_dice(name):
    scan = slicer.util.getNode("Phantom scan")
    ours, theirs = (
        slicer.util.arrayFromSegmentBinaryLabelmap(
            node, node.GetSegmentation().GetSegmentIdBySegmentName(name), scan
        )
        > 0
        for node in panel().context.inputs
    )
    return 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum())


def start_slow_comparison():
    user.type_option("sample_mm", "0.04")
    panel().ui.compareButton.click()
    user.wait_until(lambda: panel().ui.progressRow.visible)


def start_up_loads_nothing_heavy():
    assert "numba" not in sys.modules
    assert not slicer.modules.segquality.icon.isNull()
    assert not user.open_module().compareButton.enabled


def compare_lists_the_worst_first():
    ui = panel().ui
    click(ui.exampleButton)
    assert ui.pairingBox.text == "Pairing: 7 paired, 1 missed, 1 spurious"
    click(ui.compareButton)
    assert listed(table(), "status")[:3] == ["missed", "spurious", "ok"]
    assert listed(table(), "q") == sorted(listed(table(), "q"))
    assert abs(row_of(table(), "liver")["dice"] - counted_dice("liver")) < 1e-12
    assert {name.split(":")[0] for name in shown_models()} == {listed(table())[2]}
    assert ui.referenceSelector.nodeCount() == 2
    names = [column.name for column in table().model.shown]
    for _ in range(2):
        table().ui.view.horizontalHeader().sectionClicked(names.index("hd_mm"))
    assert listed(table(), "hd_mm") == sorted(listed(table(), "hd_mm"), reverse=True)


def a_row_shows_its_models_at_its_worst_point():
    user.click_segment(table(), "liver")
    parts = ("candidate by distance", "false positive", "false negative")
    assert shown_models() == {f"liver: {part}" for part in parts}
    red = slicer.util.getNode("vtkMRMLSliceNodeRed")
    assert abs(red.GetSliceOffset() - row_of(table(), "liver")["worst_s_mm"]) < 1e-6
    click(panel().ui.falseNegativeBox)
    assert shown_models() == {f"liver: {part}" for part in parts[:2]}
    for shown in (0, 1):
        click(panel().ui.inputsBox)
        assert [node.GetDisplayVisibility() for node in inputs()] == [shown, shown]


def copy_and_export_keep_every_digit():
    click(table().ui.copyButton)
    copied = list(csv.DictReader(slicer.app.clipboard().text().splitlines(), delimiter="\t"))
    assert [float(row["q"]) for row in copied] == listed(table(), "q")
    user.give_path(FOLDER / "panel.json")
    click(table().ui.exportButton)
    exported = json.loads((FOLDER / "panel.json").read_text())
    assert [row["q"] for row in exported["rows"]] == [row["q"] for row in table().model.rows]
    for node, name in zip(inputs(), ("reference", "candidate"), strict=True):
        assert slicer.util.saveNode(node, str(FOLDER / f"{name}.seg.nrrd"))


def error_regions_and_lesions_can_be_walked_through():
    ui, lists = panel().ui, panel().pieces.tables
    ui.regionsBox.collapsed = ui.lesionsBox.collapsed = False
    settle()
    red = slicer.util.getNode("vtkMRMLSliceNodeRed")
    for button, place in (
        (ui.nextRegionButton, 0),
        (ui.nextRegionButton, 1),
        (ui.previousRegionButton, 0),
    ):
        click(button)
        region = lists["errors"].model.rows[place]
        assert abs(red.GetSliceOffset() - region["s_mm"]) < 1e-6
        assert table().model.rows[table().current]["segment"] == region["segment"]
    click(ui.regionsSegmentationButton)
    made = slicer.util.getNode("Phantom candidate errors")
    assert made.GetSegmentation().GetSegmentIdBySegmentName("liver false positive")
    slicer.mrmlScene.RemoveNode(made)
    user.click_segment(lists["lesions"], "metastases")
    assert shown_models() == {f"metastases: {s} lesions" for s in ("found", "missed", "spurious")}
    ui.regionsBox.collapsed = ui.lesionsBox.collapsed = True


def cancel_keeps_the_former_result():
    before = table().model.rows
    start_slow_comparison()
    click(panel().ui.cancelButton)
    assert panel().ui.messageLabel.text == "Cancelled."
    assert table().model.rows is before and not panel().ui.progressRow.visible


def a_bad_option_is_explained():
    user.type_option("sample_mm", "<b>fine")
    click(panel().ui.compareButton)
    assert "sample_mm cannot be '<b>fine'" in panel().ui.messageLabel.text
    user.type_option("sample_mm", "")


def the_pairing_can_be_changed():
    ui = panel().ui
    ui.pairingBox.collapsed = False
    settle()
    names = [ui.pairingTable.item(n, 0).text() for n in range(ui.pairingTable.rowCount)]
    ui.pairingTable.cellWidget(names.index("gallbladder"), 1).setCurrentText("cyst")
    settle()
    ui.pairingTable.item(names.index("spine"), 0).setCheckState(qt.Qt.Unchecked)
    settle()
    assert ui.pairingBox.text == "Pairing: 7 paired"
    click(ui.compareButton)
    assert row_of(table(), "gallbladder")["candidate_segment"] == "cyst"
    assert "spine" not in listed(table())
    click(ui.pairingResetButton)
    assert ui.staleLabel.visible
    ui.pairingBox.collapsed = True


def two_segments_of_one_node():
    ui = panel().ui
    user.choose(inputs()[0], inputs()[0])
    assert not ui.pairingBox.collapsed and "one node" in ui.pairingLabel.text
    ui.pairingTable.cellWidget(0, 1).setCurrentText("spleen")
    settle()
    click(ui.compareButton)
    assert (listed(table()), listed(table(), "candidate_segment")) == (["liver"], ["spleen"])
    user.choose(*inputs())


def scores_follow_a_stroke_undo_and_redo():
    click(panel().ui.liveBox)
    user.click_segment(table(), "spleen")
    before = row_of(table(), "spleen")
    colors = slicer.util.getNode("spleen: candidate by distance")
    editor = user.open_editor(inputs()[1], "spleen")
    slicer.util.clickAndDrag(
        slicer.app.layoutManager().sliceWidget("Red"), start=(250, 60), end=(300, 70)
    )
    settle()
    painted = row_of(table(), "spleen")
    assert (
        painted["dice"] < before["dice"] and abs(painted["dice"] - counted_dice("spleen")) < 1e-12
    )
    assert slicer.util.arrayFromModelPointData(colors, "Distance (mm)").max() > before["hd_mm"]
    corner = slicer.app.layoutManager().threeDWidget(0).threeDView().cornerAnnotation()
    assert f"{painted['q']:.4f}" in corner.GetText(vtk.vtkCornerAnnotation.UpperLeft)
    for action, expected in ((editor.undo, before), (editor.redo, painted)):
        action()
        settle()
        assert row_of(table(), "spleen")["q"] == expected["q"]


def a_snapshot_shows_what_the_next_effect_changes():
    click(user.open_module().snapshotButton)
    assert set(listed(table(), "q")) == {1}
    editor = user.open_editor(inputs()[1], "aorta")
    editor.setActiveEffectByName("Margin")
    editor.activeEffect().self().onApply()
    settle()
    aorta = row_of(table(), "aorta")
    assert aorta["q_plus"] > 0.2 and aorta["q_minus"] == 0
    assert "aorta: false positive" in shown_models()
    ui = user.open_module()
    user.type_option("tolerances", "-")
    assert ui.messageLabel.visible and ui.staleLabel.visible
    user.type_option("tolerances", "3")
    assert "surface_dice_3mm" in row_of(table(), "aorta") and not ui.messageLabel.visible
    click(ui.liveBox)


def a_saved_scene_comes_back_whole():
    user.choose(*inputs())
    user.type_option("percentiles", "90 99")
    click(panel().ui.compareButton)
    user.click_segment(table(), "liver")
    rows, models = table().model.rows, shown_models()
    assert slicer.util.saveScene(str(FOLDER / "scene.mrb"))
    slicer.mrmlScene.Clear()
    settle()
    assert not table().widget.visible and panel().context.inputs == (None, None)
    slicer.util.loadScene(str(FOLDER / "scene.mrb"))
    settle()
    ui = panel().ui
    assert [ui.referenceSelector.currentNode(), ui.candidateSelector.currentNode()] == inputs()
    assert slicer.util.findChild(panel().widget, "percentilesOption").text == "90 99"
    np.testing.assert_equal(list(table().model.rows), list(rows))
    stored = slicer.util.arrayFromTableColumn(panel().context.result("3d").table, "q")
    assert stored.tolist() == [row["q"] for row in rows]
    assert shown_models() == models and rows[table().current]["segment"] == "liver"
    user.click_segment(table(), "spine")
    assert "spine: candidate by distance" in shown_models()


def the_module_can_be_reloaded():
    before = listed(table(), "q")
    slicer.util.reloadScriptedModule("SegQuality")
    settle()
    assert sorted(listed(table(), "q")) == sorted(before)
    click(panel().ui.compareButton)
    np.testing.assert_allclose(sorted(listed(table(), "q")), sorted(before), rtol=1e-14)


def an_input_can_be_deleted_in_mid_run():
    start_slow_comparison()
    slicer.mrmlScene.RemoveNode(inputs()[1])
    settle()
    ui = panel().ui
    assert ui.candidateSelector.currentNode() is None and not ui.compareButton.enabled
    assert len(listed(table())) == 9


def a_result_can_be_deleted():
    folder = panel().context.result("3d").folder
    slicer.mrmlScene.GetSubjectHierarchyNode().RemoveItem(folder)
    settle()
    assert not table().widget.visible and not shown_models()


def the_scene_can_be_closed_in_mid_run():
    slicer.util.selectModule("SampleData")
    slicer.util.findChild(slicer.util.mainWindow(), "SegQualityPhantomPushButton").click()
    user.open_module()
    start_slow_comparison()
    slicer.mrmlScene.Clear()
    settle()
    assert not slicer.util.getNodesByClass("vtkMRMLTableNode")
    assert not (panel().ui.progressRow.visible or panel().ui.messageLabel.visible)


def models_are_compared_and_can_be_hidden():
    balls = [vtk.vtkSphereSource(radius=radius, center=(40, 50, 60)) for radius in (10, 12)]
    user.choose(*(slicer.modules.models.logic().AddModel(ball()) for ball in balls))
    user.type_option("sample_mm", "")
    ui = panel().ui
    click(ui.compareButton)
    (row,) = table().model.rows
    assert abs(row["q"] - (10 / 12) ** 3) < 1e-4 and "Clear Inputs" in ui.messageLabel.text
    assert (
        abs(slicer.util.getNode("vtkMRMLSliceNodeRed").GetSliceOffset() - row["worst_s_mm"]) < 1e-6
    )
    click(ui.inputsBox)
    assert not any(node.GetDisplayVisibility() for node in panel().context.inputs)


def a_result_of_a_newer_version_is_explained():
    panel().context.result("3d").table.SetAttribute("SegQuality.Result", '{"format_version": 2}')
    settle()
    assert "newer SegQuality" in panel().ui.messageLabel.text and not table().widget.visible


def the_self_test_passes():
    slicer.selfTests["SegQuality"](msec=1)


def slicer_can_quit_in_mid_run():
    settle()
    start_slow_comparison()


user.run(
    start_up_loads_nothing_heavy,
    compare_lists_the_worst_first,
    a_row_shows_its_models_at_its_worst_point,
    copy_and_export_keep_every_digit,
    error_regions_and_lesions_can_be_walked_through,
    cancel_keeps_the_former_result,
    a_bad_option_is_explained,
    the_pairing_can_be_changed,
    two_segments_of_one_node,
    scores_follow_a_stroke_undo_and_redo,
    a_snapshot_shows_what_the_next_effect_changes,
    a_saved_scene_comes_back_whole,
    the_module_can_be_reloaded,
    an_input_can_be_deleted_in_mid_run,
    a_result_can_be_deleted,
    the_scene_can_be_closed_in_mid_run,
    models_are_compared_and_can_be_hidden,
    a_result_of_a_newer_version_is_explained,
    the_self_test_passes,
    slicer_can_quit_in_mid_run,
)
