import numpy as np
import pytest

from SegQualityLib import InputError, scene
from SegQualityLib.scene.display.details import listing
from SegQualityLib.scene.editing import mending
from SegQualityLib.scene.state.reviews import set_reviewed
from SegQualityLib.scene.tables.describing import describe
from SegQualityLib.scene.tasks import run_now
from Testing.support.application import box, labelmap_node, paint, put_under, segmentation_node

BODY = box((4, 4, 4), (16, 16, 14))
BUMP, DENT = box((8, 8, 14), (12, 12, 20)), box((4, 8, 6), (8, 11, 9))
ASKEW = np.array([[0, -1.0, 0, 9], [1, 0, 0, 5], [0, 0, -1, 0], [0, 0, 0, 1]])


def compared(mrml, affine=None, moved=None):
    inputs = [
        segmentation_node(mrml, "truth", {"x": BODY, "lost": BUMP}, affine),
        segmentation_node(mrml, "work", {"x": BODY + BUMP - DENT, "in the dent": DENT}, affine),
    ]
    for node in inputs if moved is not None else ():
        put_under(node, moved)
    return scene.show_result(mrml, scene.compare_nodes(*inputs), segments=[])


def region(nodes, segment, kind):
    rows = run_now(listing(nodes, "errors"))
    return [(r["segment"], r["kind"], r["skin"]) for r in rows].index((segment, kind, False))


@pytest.mark.parametrize("placed", [(None, None), (ASKEW, None), (None, ASKEW)])
@pytest.mark.parametrize(
    ("segment", "kind", "left"),
    [
        ("x", "false_positive", [(0, 36), (0, 96), (36, 0)]),
        ("x", "false_negative", [(96, 0), (0, 96), (36, 0)]),
        ("lost", "false_negative", [(96, 36), (0, 0), (36, 0)]),
    ],
)
def test_taking_the_reference_removes_that_mistake_alone(mrml, placed, segment, kind, left):
    nodes = compared(mrml, *placed)
    run_now(mending(nodes, region(nodes, segment, kind))).store()
    rows = scene.compare_nodes(*nodes.inputs).rows
    found = [(row["false_positive_mm3"], row["false_negative_mm3"]) for row in rows]
    np.testing.assert_allclose(found, left)


def test_a_segment_that_has_changed_since_is_not_mended(application):
    nodes = compared(application.scene)
    index = region(nodes, "x", "false_positive")
    paint(application.editor(nodes.inputs[1]), "x", box((0, 0, 0), (2, 2, 2)), np.eye(4))
    with pytest.raises(InputError, match="Compare again"):
        run_now(mending(nodes, index))


def test_a_volume_is_not_edited(mrml):
    inputs = labelmap_node(mrml, "a", BODY), labelmap_node(mrml, "b", BODY + BUMP)
    with pytest.raises(InputError, match="no segmentation"):
        run_now(mending(scene.show_result(mrml, scene.compare_nodes(*inputs), []), 0))


def test_a_region_is_described_in_words(mrml):
    nodes = compared(mrml, np.diag([2.0, 2, 2, 1]))
    index = region(nodes, "x", "false_positive")
    words = describe(nodes.result.errors, index, nodes.result.pairs[0], False, False)
    # The bump's five upper slices of 16 voxels lie deeper than one voxel.
    assert (
        words == "too much, superior, 0.64 cm³, 11 mm deep, 5 slices, the reference has lost there"
    )


def test_a_tick_comes_back_with_the_scene(application):
    nodes = compared(application.scene)
    index = region(nodes, "x", "false_negative")
    set_reviewed(nodes, "errors", index, True)
    (after,) = scene.restore_results(application.reopened().scene)
    assert [n for n, row in enumerate(after.result.errors) if row["reviewed"]] == [index]
