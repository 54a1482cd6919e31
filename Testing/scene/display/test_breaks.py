import pytest

from SegQualityLib import scene
from SegQualityLib.scene.display import colors
from SegQualityLib.scene.display.details import showing_detail
from SegQualityLib.scene.display.views import plane_of
from SegQualityLib.scene.tables.describing import describe
from SegQualityLib.scene.tasks import run_now
from Testing.support.application import box, segmentation_node

ROD = box((10, 10, 1), (13, 13, 23))
CUT = ROD - box((10, 10, 8), (13, 13, 11))


@pytest.mark.parametrize(
    ("masks", "color", "words"),
    [((ROD, CUT), colors.TOO_LITTLE, "broken apart"), ((CUT, ROD), colors.TOO_MUCH, "joined")],
)
def test_the_centreline_runs_through_the_gap(mrml, masks, color, words):
    view = mrml.AddNewNodeByClass("vtkMRMLSliceNode")
    result = scene.compare_nodes(*(segmentation_node(mrml, "a", {"x": mask}) for mask in masks))
    models = run_now(showing_detail(scene.show_result(mrml, result, []), "breaks", 0))
    assert models["gap"].GetMesh().GetBounds()[4:] == (7.5, 10.5)
    assert models["gap"].GetDisplayNode().GetColor() == color
    line = models["centreline"].GetMesh()
    assert line.GetBounds()[:4] == pytest.approx([11] * 4, abs=0.31)
    heights = {round(line.GetPoint(n)[2]) for n in range(line.GetNumberOfPoints())}
    assert heights >= {*range(4, 20)} and plane_of(view)[0][2] == 9
    assert words in describe(result.breaks, 0, result.pairs[0], False, False)
