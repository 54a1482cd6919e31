"""Working the real panel as a user does. This runs inside the desktop application."""

import re
import sys
import time
import traceback
from pathlib import Path

import qt
import slicer

PATIENCE_SECONDS = 300
SLICERS_OWN = "qSlicerSubjectHierarchySegmentationsPlugin::updateAllSegmentsFromMRML"
"""Slicer 5.12 logs this on closing a scene with two segmentations, also without the module."""


def panel():
    return slicer.modules.SegQualityWidget.panel


def open_module():
    slicer.util.mainWindow().resize(1500, 960)
    slicer.util.selectModule("SegQuality")
    settle()
    return panel().ui


def wait_until(condition):
    """In Qt's own loop, in which other threads run only if the panel lets them."""
    deadline, loop = time.monotonic() + PATIENCE_SECONDS, qt.QEventLoop()
    while not condition():
        assert time.monotonic() < deadline, "The panel did not finish."
        qt.QTimer.singleShot(20, loop.quit)
        loop.exec_()


def pause(seconds):
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end)


def settle():
    """Until the panel has had nothing to do for longer than it takes to notice a change."""
    idle_since = time.monotonic()

    def long_idle():
        nonlocal idle_since
        if panel().runner.queue.active or panel().study.runner.queue.active:
            idle_since = time.monotonic()
        return time.monotonic() > idle_since + 0.3

    pause(0.15)
    idle_since = time.monotonic()
    wait_until(long_idle)


def click(button):
    assert button.enabled and button.visible, button.objectName
    button.click()
    settle()


def choose(reference, candidate):
    panel().ui.referenceSelector.setCurrentNode(reference)
    panel().ui.candidateSelector.setCurrentNode(candidate)
    settle()


def type_option(name, text):
    editor = slicer.util.findChild(panel().widget, f"{name}Option")
    editor.selectAll()
    editor.insert(text)
    settle()


def listed(table, name="segment"):
    """A column, in the order in which it is on screen."""
    return [table.model.rows[index][name] for index in table.model.order]


def row_of(table, segment):
    return next(row for row in table.model.rows if row["segment"] == segment)


def press(widget, point, double=False):
    kinds = [qt.QEvent.MouseButtonPress, qt.QEvent.MouseButtonRelease]
    kinds += [qt.QEvent.MouseButtonDblClick, qt.QEvent.MouseButtonRelease] if double else []
    left = qt.Qt.LeftButton
    for kind in kinds:
        slicer.app.sendEvent(widget, qt.QMouseEvent(kind, point, left, left, qt.Qt.NoModifier))
    settle()


def click_row(table, place, double=False):
    view, cell = table.ui.view, table.model.index(place, 0)
    view.scrollTo(cell)
    press(view.viewport(), qt.QPointF(view.visualRect(cell).center()), double)


def click_segment(table, segment):
    click_row(table, listed(table).index(segment))


def open_editor(node, segment):
    """Bring the Segment Editor to the front, ready to paint that segment."""
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.modules.SegmentEditorWidget.editor
    editor.setSegmentationNode(node)
    editor.setSourceVolumeNode(slicer.util.getNode("Phantom scan"))
    editor.setCurrentSegmentID(node.GetSegmentation().GetSegmentIdBySegmentName(segment))
    editor.setActiveEffectByName("Paint")
    settle()
    return editor


def answer_dialog(answer):
    """Give the next modal dialog to `answer`."""

    def look():
        dialog = slicer.app.activeModalWidget()
        answer(dialog) if dialog else qt.QTimer.singleShot(50, look)

    qt.QTimer.singleShot(50, look)


def give_path(path):
    def answer(dialog):
        dialog.findChild("QLineEdit", "fileNameEdit").text = str(path)
        dialog.accept()

    slicer.app.setAttribute(qt.Qt.AA_DontUseNativeDialogs)
    answer_dialog(answer)


def shown_models():
    models = slicer.util.getNodesByClass("vtkMRMLModelNode")
    return {m.GetName() for m in models if not m.GetHideFromEditors() and m.GetDisplayVisibility()}


def logged_errors():
    log = Path(slicer.app.errorLogModel().filePath).read_text(errors="replace")
    errors = re.findall(r"^\[(?:ERROR|CRITICAL|FATAL)\].*\) - +\S.*", log, re.MULTILINE)
    return [error for error in errors if SLICERS_OWN not in error]


def run(*steps):
    """Run the steps, and end the application: with 0 if all passed and no error is logged."""

    def all_steps():
        status = 0
        try:
            for step in steps:
                step()
                print(f"passed: {step.__name__}", file=sys.__stdout__, flush=True)
            pause(0.3)
            assert not logged_errors()
        except Exception:
            traceback.print_exc(file=sys.__stdout__)
            print("The log has:", *logged_errors(), sep="\n", file=sys.__stdout__)
            status = 1
        slicer.util.exit(status)

    qt.QTimer.singleShot(0, all_steps)
