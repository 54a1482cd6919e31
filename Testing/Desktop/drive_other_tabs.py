"""Drives the Slices, Ranking and Study tabs. The one argument is a folder to work in."""

import shutil
import sys
from pathlib import Path

import numpy as np
import qt
import slicer

sys.path.insert(0, str(Path(__file__).parent))
import driving as user
from driving import click, listed, panel, settle, shown_models

FOLDER = Path(sys.argv[1])


def open_tab(name):
    ui = panel().ui
    ui.tabs.setCurrentWidget(getattr(ui, name))
    settle()
    return ui


def red_view():
    return slicer.util.getNode("vtkMRMLSliceNodeRed")


def current_row(table):
    return table.model.rows[table.current]


def a_row_of_slices_moves_the_view_and_draws_both_contours():
    click(user.open_module().exampleButton)
    ui, tab = open_tab("slicesTab"), panel().slices
    click(ui.slicesButton)
    user.click_segment(tab.summary, "spleen")
    assert set(listed(tab.slices)) == {"spleen"}
    user.click_row(tab.slices, 10)
    assert abs(red_view().GetSliceOffset() - current_row(tab.slices)["position_mm"]) < 1e-6
    drawn = {f"Slice: {part}" for part in ("reference contour", "candidate contour", "distance")}
    assert shown_models() == drawn
    click(ui.keypointsBox)
    assert shown_models() - drawn == {f"Slice: {s} key points" for s in ("reference", "candidate")}


def a_click_on_the_plot_selects_its_slice():
    tab, view = panel().slices, slicer.app.layoutManager().plotWidget(0).plotView()
    panel().ui.measureBox.setCurrentText("Dice")
    settle()
    row = tab.slices.model.rows[tab.slices.model.order[4]]
    chart = view.chart()
    x, y = (
        axis.GetPoint1()[n]
        + (value - axis.GetMinimum())
        / (axis.GetMaximum() - axis.GetMinimum())
        * (axis.GetPoint2()[n] - axis.GetPoint1()[n])
        for n, axis, value in (
            (0, chart.GetAxis(1), row["position_mm"]),
            (1, chart.GetAxis(0), row["dice"]),
        )
    )
    user.press(view, qt.QPointF(x, view.height - y))
    assert current_row(tab.slices) is row
    assert abs(red_view().GetSliceOffset() - row["position_mm"]) < 1e-6


def current_slice_measures_an_oblique_plane():
    normal = np.array([0.0, 0.6, 0.8])
    red_view().SetSliceToRASByNTP(*normal, 1, 0, 0, 0, 5, 20, 0)
    click(panel().ui.currentSliceButton)
    rows = panel().context.result("slices").result.rows
    assert len(rows) == len({row["segment"] for row in rows}) > 2
    np.testing.assert_allclose([row["position_mm"] for row in rows], normal @ (0, 5, 20))
    red_view().SetOrientationToAxial()


def candidates_are_ranked():
    ui = open_tab("rankingTab")
    assert slicer.app.layoutManager().threeDWidget(0).visible
    for node in panel().context.inputs[::-1]:
        ui.rankedSelector.setCheckState(node, qt.Qt.Checked)
    for measure in ("D, by slices", "Dice"):
        ui.rankByBox.setCurrentText(measure)
        click(ui.rankButton)
        assert listed(panel().ranking.table, "candidate") == [
            "Phantom reference",
            "Phantom candidate",
        ]
    assert panel().ranking.table.model.shown[2].name == "dice"


def a_study_runs_and_a_double_click_loads_a_case():
    for node, name in zip(panel().context.inputs, ("truth", "method"), strict=True):
        (FOLDER / name).mkdir()
        assert slicer.util.saveNode(node, str(FOLDER / name / "one.seg.nrrd"))
        shutil.copy(FOLDER / name / "one.seg.nrrd", FOLDER / name / "two.seg.nrrd")
    (FOLDER / "method" / "two.seg.nrrd").write_text("cut short")
    ui, table = open_tab("studyTab"), panel().study.table
    click(ui.runStudyButton)
    assert "Choose references" in ui.studyMessageLabel.text
    ui.referencesPath.currentPath, ui.outputPath.currentPath = (
        str(FOLDER / "truth"),
        str(FOLDER / "out"),
    )
    user.give_path(FOLDER / "method")
    click(ui.addMethodButton)
    click(ui.runStudyButton)
    assert listed(table, "status")[0] == "error" and listed(table, "case").count("one") == 9
    user.click_row(table, 0, double=True)
    assert "two.seg.nrrd" in ui.messageLabel.text
    place = list(zip(listed(table, "case"), listed(table), strict=True)).index(("one", "aorta"))
    row = table.model.rows[table.model.order[place]]
    user.click_row(table, place, double=True)
    assert ui.volumeTab.visible and current_row(panel().volume.table)["q"] == row["q"]
    assert "aorta: candidate by distance" in shown_models()
    assert slicer.util.getNode("one method").GetSegmentation().GetNumberOfSegments() == 8
    yellow = slicer.util.getNode("vtkMRMLSliceNodeYellow")
    assert abs(abs(yellow.GetSliceOffset()) - abs(row["worst_r_mm"])) < 1e-6


def every_tab_comes_back_with_the_scene():
    tables = (
        panel().slices.slices,
        panel().slices.summary,
        panel().ranking.table,
        panel().study.table,
    )
    before = [list(table.model.rows) for table in tables]
    assert slicer.util.saveScene(str(FOLDER / "scene.mrb"))
    slicer.mrmlScene.Clear()
    settle()
    assert panel().study.study is None
    slicer.util.loadScene(str(FOLDER / "scene.mrb"))
    settle()
    np.testing.assert_equal([list(table.model.rows) for table in tables], before)
    assert len(panel().ui.rankedSelector.checkedNodes()) == 2
    open_tab("slicesTab")
    user.click_segment(panel().slices.summary, "liver")
    assert "Slice: distance" in shown_models()


def a_finished_study_can_be_opened():
    slicer.mrmlScene.Clear()
    ui = open_tab("studyTab")
    user.give_path(FOLDER / "out")
    click(ui.openStudyButton)
    ui.studyTableBox.setCurrentText("summary")
    assert "liver" in listed(panel().study.table)


user.run(
    a_row_of_slices_moves_the_view_and_draws_both_contours,
    a_click_on_the_plot_selects_its_slice,
    current_slice_measures_an_oblique_plane,
    candidates_are_ranked,
    a_study_runs_and_a_double_click_loads_a_case,
    every_tab_comes_back_with_the_scene,
    a_finished_study_can_be_opened,
)
