"""Drives protocols, breaks and raters on real data. The first argument is a folder to work in.

Any further arguments name the steps to run.
"""

import shutil
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import qt
import slicer

sys.path.insert(0, str(Path(__file__).parent))
import driving as user
from driving import click, data, listed, panel, settle

FOLDER = Path(sys.argv[1])
PATIENTS = "0522c0057", "0522c0161", "0522c0226"
READERS, NODULE = [f"reader_{n}" for n in range(1, 5)], "LIDC-IDRI-0001.nrrd"
ORGANS = {"Brainstem": 2, "Mandible": 11, "Parotid-Lt": 16, "Parotid-Rt": 17, "Lens-Lt": 7}


def select(box, text):
    box.setCurrentText(text)
    assert box.currentText == text
    box.activated(box.currentIndex)
    settle()


def cell(table, segment, name):
    column = [column.name for column in table.model.shown].index(name)
    index = table.model.index(listed(table).index(segment), column)
    return table.model.data(index, qt.Qt.DisplayRole)


def load(path, name):
    node = slicer.util.loadSegmentation(data(path))
    node.SetName(name)
    return node


def load_organs(rater):
    node = load(f"head_neck_cohort/{rater}/{PATIENTS[0]}.nrrd", rater)
    segments, names = node.GetSegmentation(), {f"Segment_{v}": n for n, v in ORGANS.items()}
    for key in segments.GetSegmentIDs():
        if key in names:
            segments.GetSegment(key).SetName(names[key])
        else:
            segments.RemoveSegment(key)
    return node


def blank_scan(path):
    scan = slicer.util.loadVolume(data(path), {"name": "scan"})
    slicer.util.arrayFromVolume(scan)[:] = 0
    slicer.util.arrayFromVolumeModified(scan)
    scan.GetDisplayNode().SetAutoWindowLevel(False)
    scan.GetDisplayNode().SetWindowLevel(2, 0.7)
    return scan


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def a_default_wins_over_a_protocol():
    user.open_module()
    form, bar = user.open_tab("options"), panel().protocol
    select(bar.protocol.box, "isles22")
    boxes = {box.text: box for box in form.editors["metrics"][0].findChildren("QCheckBox")}
    assert boxes["Lesions"].checked
    user.check_looks("protocol", bar.protocol.box, bar.save, boxes["Topology"])
    empty = form.editors["both_empty"][0]
    assert empty.currentText == "Perfect"
    select(empty, "Undefined")
    assert panel().context.settings.keywords() == {"protocol": "isles22", "both_empty": "undefined"}
    form.reset.click()
    assert bar.protocol.box.currentText == "None" and not boxes["Lesions"].checked
    (FOLDER / "bad.csv").write_text("organ\nliver\n")
    user.give_path(FOLDER / "bad.csv")
    bar.structures.box.activated(1)
    assert "name" in user.message() and bar.structures.box.currentText == "None"


def verdicts_follow_edits():
    rows = (f"{name},{value},0.8,6" for name, value in ORGANS.items())
    (FOLDER / "site.csv").write_text("\n".join(["name,aliases,min_dice,max_hd95_mm", *rows]))
    bar = panel().protocol
    user.give_path(FOLDER / "site.csv")
    bar.structures.box.activated(1)
    user.give_path(FOLDER / "site.json")
    click(bar.save)
    panel().options.reset.click()
    user.give_path(FOLDER / "site.json")
    bar.protocol.box.activated(bar.protocol.box.count - 1)
    assert bar.protocol.box.currentText == "site.json"
    assert bar.structures.box.currentText == "The protocol's"
    scan = blank_scan(f"head_neck_cohort/oncologist/{PATIENTS[0]}.nrrd")
    nodes = [load_organs(rater) for rater in ("oncologist", "radiographer")]
    table = user.compare(*nodes)
    assert cell(table, "Mandible", "verdict") == "✓ pass"
    click(panel().commands.live)
    user.apply_effect(user.open_editor(nodes[1], "Mandible", scan), "Margin", MarginSizeMm=3)
    assert dice(*(user.voxels(node, "Mandible", scan) for node in nodes)) < 0.8
    assert "✗ fail: min_dice" in panel().scores.score.text
    user.open_module()
    assert cell(table, "Mandible", "verdict") == "✗ fail"
    assert cell(table, "Mandible", "dice").startswith("✗ 0.")
    user.check_looks("verdicts", table.view)
    click(panel().commands.live)


def a_study_has_pass_rates():
    tab = user.open_tab("study")
    for rater in ("oncologist", "radiographer"):
        (FOLDER / rater).mkdir()
        for patient in PATIENTS:
            shutil.copy(data(f"head_neck_cohort/{rater}/{patient}.nrrd"), FOLDER / rater)
    tab.form.paths["study_references"].currentPath = str(FOLDER / "oncologist")
    tab.form.paths["study_output"].currentPath = str(FOLDER / "out")
    user.give_path(FOLDER / "radiographer")
    click(tab.form.add)
    click(tab.run)
    kept = [row["dice"] >= 0.8 and row["hd95_mm"] <= 6 for row in tab.study.rows]
    assert tab.runner.message.label.text.startswith(f"{sum(kept)} of 15 ")
    user.check_looks("study-verdicts", tab.table.view)
    click(tab.runner.message.button)
    assert sum(listed(tab.table, "passed")) == sum(kept)
    user.check_looks("pass-rates", tab.table.view)


def breaks_are_stepped_through():
    user.open_module()
    user.clear_scene()
    blank_scan("carotid_atlas/labels.nrrd")
    nodes = [slicer.util.loadLabelVolume(data("carotid_atlas/labels.nrrd")) for _ in range(2)]
    whole, cut = map(slicer.util.arrayFromVolume, nodes)
    whole[whole != 101] = 0
    cut[:] = whole
    heights = np.quantile(np.nonzero(whole)[0], [0.35, 0.7]).astype(int)
    cut[heights[0] : heights[0] + 4] = cut[heights[1] : heights[1] + 2] = 0
    for node in nodes:
        slicer.util.arrayFromVolumeModified(node)
    boxes = user.open_tab("options").editors["metrics"][0].findChildren("QCheckBox")
    for box in boxes:
        if box.text in ("Topology", "Boundary IoU", "Direction", "Added path"):
            click(box)
    (row,) = user.compare(*nodes).model.rows
    assert row["betti0_error"] == 2 and row["centreline_recall"] < 1
    user.check_looks("families")
    details = panel().scores.details
    select(details.kinds, "Breaks")
    for first, count in zip(heights, (4, 2), strict=True):
        click(details.next)
        place = (user.red_view().GetSliceOffset() - nodes[0].GetOrigin()[2]) / 1.4
        assert first - 0.5 <= abs(place) <= first + count - 0.5, (place, first)
        assert any(name.endswith("centreline") for name in user.shown_models())
        assert "broken apart" in details.description.text
        user.check_looks(f"break-{count}", details.next, details.description)


def readers_masks():
    scan = slicer.util.getNode("scan")
    return [user.voxels(slicer.util.getNode(name), "Segment_1", scan) for name in READERS]


def pair_cell(line, place):
    return panel().raters.matrix.view.item(line, place + 1)


def click_cell(line, place):
    view = panel().raters.matrix.view
    user.press(view.viewport(), qt.QPointF(view.visualItemRect(pair_cell(line, place)).center()))


def four_readers_agree():
    user.open_module()
    user.clear_scene()
    blank_scan(f"lung_nodule_readers/reader_1/{NODULE}")
    user.pick(panel().commands.more, "Compare several raters")
    tab = panel().raters
    user.check_looks("raters-empty", tab.ticked.button, tab.candidates)
    for name in READERS:
        load(f"lung_nodule_readers/{name}/{NODULE}", name)
        user.pick(tab.ticked.button, name, "As a whole")
    masks = readers_masks()
    for line, place in ((0, 1), (3, 1), (2, 3)):
        assert pair_cell(line, place).text() == f"{dice(masks[line], masks[place]):.3f}"
    assert user.shown_models() == {
        f"Segment_1: {name}" for name in (*READERS, "consensus by spread")
    }
    user.check_looks("raters", tab.matrix.view, tab.table.view, tab.to_scores, tab.description)
    click_cell(3, 1)
    assert user.overlay()["false_positive"] == (masks[3] > masks[1]).sum()
    assert not slicer.util.getNode("Segment_1: votes").GetDisplayVisibility()
    user.check_looks("raters-pair", tab.matrix.view, tab.to_scores, tab.description)
    click(tab.greatest)
    greatest = tab.nodes.result.consensus.spread().greatest_ras
    assert not user.overlay() and abs(user.red_view().GetSliceOffset() - greatest[2]) <= 1.3
    user.check_looks("raters-greatest")
    click(tab.make)
    made = user.voxels(
        slicer.util.getNode("Consensus by vote"), "Segment_1", slicer.util.getNode("scan")
    )
    assert np.array_equal(made, np.sum(masks, axis=0) >= 2)
    select(tab.method, "By STAPLE")
    click(tab.make)
    assert "Consensus by STAPLE" in user.message()


def a_reader_is_judged_as_a_candidate():
    tab, (*others, own) = panel().raters, readers_masks()
    user.pick(tab.candidates, READERS[3])
    assert (tab.ticked.button.text, tab.candidates.text) == ("Raters: 3 ", "Candidates: 1 ")
    assert tab.table.model.rows[0]["raters"] == 3
    between = np.mean([1 / (1 - dice(*pair)) for pair in combinations(others, 2)])
    index = np.mean([1 / (1 - dice(own, other)) for other in others]) / between
    assert tab.matrix.view.item(3, 0).text() == f"{index:.3f}"
    assert f"Segment_1: {READERS[3]}" in user.shown_models()
    user.check_looks("raters-candidate", tab.matrix.view, tab.candidates, tab.make)
    click_cell(3, 1)
    assert user.overlay()["false_positive"] == (own > others[1]).sum()


def raters_come_back_with_the_scene():
    tab, path = panel().raters, str(FOLDER / "raters.mrb")
    before = pair_cell(0, 2).text()
    assert slicer.util.saveScene(path)
    user.clear_scene()
    assert tab.nodes is None
    slicer.util.loadScene(path)
    user.open_tab("versions")
    assert pair_cell(0, 2).text() == before and not tab.stale.widget.visible
    assert tab.candidates.text == "Candidates: 1 " and tab.matrix.view.item(3, 0).text()
    assert not hasattr(tab.nodes.result, "results"), "It was measured again unasked."
    user.check_looks("raters-reopened", tab.matrix.view)
    click_cell(0, 2)
    masks = readers_masks()
    assert user.overlay()["false_negative"] == (masks[0] > masks[2]).sum()
    click(tab.to_scores)
    assert f"{panel().scores.table.model.rows[0]['dice']:.3f}" == before
    user.open_tab("versions")
    slicer.mrmlScene.RemoveNode(slicer.util.getNode(READERS[0]))
    settle()
    assert tab.matrix.view.rowCount == 3 and not user.message()


def two_raters_of_many_organs():
    user.open_module()
    user.clear_scene()
    scan = blank_scan(f"head_neck_cohort/oncologist/{PATIENTS[0]}.nrrd")
    nodes = [load_organs(rater) for rater in ("oncologist", "radiographer")]
    user.pick(panel().commands.more, "Compare several raters")
    tab = panel().raters
    for node in nodes:
        user.pick(tab.ticked.button, node.GetName(), "As a whole")
    user.click_segment(tab.table, "Mandible")
    expected = dice(*(user.voxels(node, "Mandible", scan) for node in nodes))
    assert pair_cell(0, 1).text() == f"{expected:.3f}"
    assert "Mandible: oncologist" in user.shown_models()
    user.check_looks("raters-organs", tab.matrix.view, tab.description)
    user.apply_effect(user.open_editor(nodes[1], "Lens-Lt", scan), "Margin", MarginSizeMm=3)
    user.open_module()
    assert tab.stale.widget.visible and not user.shown_models()
    click(tab.as_versions)
    assert panel().versions.widget.visible and not tab.widget.visible


STEPS = (
    a_default_wins_over_a_protocol,
    verdicts_follow_edits,
    a_study_has_pass_rates,
    breaks_are_stepped_through,
    four_readers_agree,
    a_reader_is_judged_as_a_candidate,
    raters_come_back_with_the_scene,
    two_raters_of_many_organs,
)
user.run(*(step for step in STEPS if step.__name__ in sys.argv[2:] or not sys.argv[2:]))
