"""Takes the manual's screenshots. The one argument is the folder for them: docs/images."""

import sys
from pathlib import Path

import slicer

sys.path.insert(0, str(Path(__file__).parent))
import driving as user
from driving import click, panel

FOLDER = Path(sys.argv[1])


def shoot(name):
    user.pause(0.5)
    slicer.util.forceRenderAllViews()
    user.pause(0.3)
    assert slicer.util.mainWindow().grab().save(str(FOLDER / f"{name}.png"))


def tidy_the_window():
    ui, window = user.open_module(), slicer.util.mainWindow()
    window.resize(1600, 860)
    window.resizeDocks([slicer.util.findChild(window, "PanelDockWidget")], [640], 1)
    slicer.util.setDataProbeVisible(False)
    slicer.util.setStatusBarVisible(False)
    slicer.util.setApplicationLogoVisible(False)
    slicer.util.setModuleHelpSectionVisible(False)
    view = slicer.util.getNode("vtkMRMLViewNode1")
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    user.settle()
    click(ui.exampleButton)


def comparison():
    click(panel().ui.compareButton)
    user.click_segment(panel().volume.table, "left kidney")
    shoot("panel")


def error_regions():
    ui = panel().ui
    ui.regionsBox.collapsed = False
    user.settle()
    click(ui.nextRegionButton)
    slicer.util.findChild(slicer.util.mainWindow(), "ScrollArea").ensureWidgetVisible(ui.lesionsBox)
    shoot("panel-regions")
    ui.regionsBox.collapsed = True


def slices():
    ui = panel().ui
    ui.tabs.setCurrentWidget(ui.slicesTab)
    click(ui.slicesButton)
    user.click_segment(panel().slices.summary, "left kidney")
    shoot("panel-slices")
    ui.tabs.setCurrentWidget(ui.volumeTab)


def live():
    user.click_segment(panel().volume.table, "spleen")
    click(panel().ui.liveBox)
    slicer.modules.markups.logic().JumpSlicesToLocation(75, -10, 30, False)
    user.open_editor(panel().context.inputs[1], "spleen").activeEffect().setCommonParameter(
        "BrushSphere", 1
    )
    red = slicer.app.layoutManager().sliceWidget("Red")
    slicer.util.clickAndDrag(red, start=(345, 175), end=(335, 200))
    user.settle()
    shoot("panel-live")


user.run(tidy_the_window, comparison, error_regions, slices, live)
