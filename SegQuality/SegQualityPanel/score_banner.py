"""The live score in the 3D views, which stay in sight while the Segment Editor is in front."""

import slicer
import vtk

_shown = [""]


def show_score(text: str) -> None:
    """No text takes the score away."""
    layout = slicer.app.layoutManager()
    if layout is None or text == _shown[0]:
        return
    _shown[0] = text
    slicer.util.showStatusMessage(text.replace("\n", ", "))
    for index in range(layout.threeDViewCount):
        view = layout.threeDWidget(index).threeDView()
        view.cornerAnnotation().SetText(vtk.vtkCornerAnnotation.UpperLeft, text)
        view.scheduleRender()
