import numpy as np
import pytest
from vtkmodules.util.numpy_support import numpy_to_vtk

from SegQualityLib import scene
from SegQualityLib.scene import choices
from SegQualityLib.scene.display.segmentations import fill_volume
from SegQualityLib.scene.state.folder import earlier_table
from SegQualityLib.scene.tables.reporting import in_pixels
from SegQualityLib.scene.tasks import run_now
from Testing.support.application import box, labelmap_node, segmentation_node

CUBE, HALF = box((4, 4, 4), (14, 14, 14)), box((4, 4, 4), (14, 14, 9))
SPECK = box((19, 19, 19), (22, 22, 22))


def keywords(nodes, keys):
    offers = [run_now(choices.listing_choices(node, {})) for node in nodes]
    return choices.with_choices({}, *choices.chosen(offers, keys))


def scores(nodes, keys=(None, None)):
    return [row["q"] for row in scene.compare_nodes(*nodes, **keywords(nodes, keys)).rows]


def test_only_segments_pair_whatever_their_names(mrml):
    assert scores([segmentation_node(mrml, n, {n: m}) for n, m in (("a", CUBE), ("b", HALF))]) == [
        0.5
    ]


def test_chosen_segments_pair_even_where_a_name_occurs_twice(mrml):
    node = segmentation_node(mrml, "a", [("x", SPECK), ("x", CUBE), ("y", HALF)])
    keys = node.GetSegmentation().GetSegmentIDs()
    assert scores([node, node], keys[1:]) == [0.5]
    assert scores([node, labelmap_node(mrml, "b", 3 * HALF + SPECK)], (keys[1], "3")) == [0.5]
    assert scores([node, labelmap_node(mrml, "b", HALF)], (keys[1], None)) == [0.5]


def test_each_chosen_pair_keeps_its_own_result(mrml):
    nodes = [segmentation_node(mrml, "a", {"x": CUBE, "y": HALF})] * 2
    options = [keywords(nodes, keys) for keys in ("xy", "yx")]
    tables = [scene.show_result(mrml, scene.compare_nodes(*nodes, **o), []).table for o in options]
    assert [earlier_table(mrml, nodes, own, False) for own in (*options, {})] == [*tables, None]


def test_a_mask_that_was_loaded_in_colour_is_measured_in_pixels(mrml):
    picture = mrml.AddNewNodeByClass("vtkMRMLVectorVolumeNode")
    fill_volume(picture, CUBE[:, :, 8:9], np.eye(4))
    rgb = np.repeat(255 * CUBE[:, :, 8].reshape(-1, 1, order="F"), 3, axis=1)
    picture.GetImageData().GetPointData().SetScalars(numpy_to_vtk(rgb, deep=True))
    result = scene.compare_nodes(
        picture, labelmap_node(mrml, "b", box((4, 4, 0), (9, 14, 1))[:, :, :1])
    )
    assert result.rows[0]["q"] == pytest.approx(0.5) and in_pixels(result)
