"""In a scene: the table against Slicer's own closed surfaces, the models, and live mode."""

import tempfile
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_erosion
from vtkmodules.util.numpy_support import vtk_to_numpy

from SegQualityLib import scene
from SegQualityLib.scene.display.models import building_models, showing_segment
from SegQualityLib.scene.display.showing import write_tables
from SegQualityLib.scene.tasks import run_now
from Testing.Benchmarks.timing import Case, data_folder
from Testing.support.application import Application

PAIRS = {
    "ct_head_neck_raters": ("oncologist_merged.nrrd", "radiographer_merged.nrrd"),
    "ct_many_labels": ("reference_full_model.nii.gz", "compare_fast_model.nii.gz"),
    "brain_tissue": ("reference.nii.gz", "compare.nii.gz"),
    "spine_mri": ("instance_ref.nii.gz", "instance_pred.nii.gz"),
}
STROKES = 10


def table(mrml, inputs):
    return scene.show_result(mrml, scene.compare_nodes(*inputs), segments=[])


def closed_surfaces(inputs):
    for node in inputs:
        assert node.CreateClosedSurfaceRepresentation()
        node.RemoveClosedSurfaceRepresentation()


def all_models(nodes):
    nodes.remove("segment")
    for index in range(len(nodes.result.rows)):
        run_now(building_models(nodes, index))


def strokes(segmentation, name):
    """Steps that erase a ball of 5 mm radius somewhere on the segment's surface, and undo that."""
    segment = segmentation.GetSegment(segmentation.GetSegmentIdBySegmentName(name))
    layer, label = segment.GetRepresentation("Binary labelmap"), segment.GetLabelValue()
    voxels = vtk_to_numpy(layer.GetPointData().GetScalars()).reshape(layer.GetDimensions()[::-1])
    own, spacing = voxels == label, np.array(layer.GetSpacing()[::-1])
    places, rim = np.argwhere(own), np.argwhere(own > binary_erosion(own))
    centres = np.random.default_rng(0).choice(rim, STROKES // 2)
    balls = [places[np.linalg.norm((places - at) * spacing, axis=1) <= 5] for at in centres]
    for ball, value in cycle(product(balls, (0, label))):
        voxels[tuple(ball.T)] = value
        layer.Modified()
        yield


def live_cases(application, inputs):
    """Times are of `STROKES` strokes, each with its refresh, and of as many whole comparisons."""
    mrml, live = application.scene, scene.LiveComparison(*inputs)
    pairs = live.refresh().pairs
    by_size = sorted(range(len(pairs)), key=lambda n: pairs[n].shapes[1].count)
    for size, index in (("median", by_size[len(by_size) // 2]), ("largest", by_size[-1])):
        steps = strokes(inputs[1].GetSegmentation(), pairs[index].name)

        def refresh(colors, index=index, steps=steps):
            for _ in islice(steps, STROKES):
                nodes = write_tables(mrml, live.refresh(), [index])
                assert index in live.changed
                if colors:
                    run_now(showing_segment(nodes, index, move_views=False))

        def whole(colors, index=index):
            for _ in range(STROKES):
                nodes = table(mrml, inputs)
                if colors:
                    nodes.remove("segment")
                    run_now(showing_segment(nodes, index, move_views=False))

        for what, colors in (("scores", False), ("scores and colours", True)):
            yield Case(
                f"{STROKES} live refreshes of the {size} segment, {what}",
                partial(refresh, colors),
                {"whole comparisons": partial(whole, colors)},
                target=5,
            )


def cases():
    for name, files in PAIRS.items():
        with tempfile.TemporaryDirectory() as folder:
            application = Application(Path(folder))
            inputs = [application.load_segmentation(data_folder() / name / file) for file in files]
            yield Case(
                f"table, {name}",
                partial(table, application.scene, inputs),
                {"Slicer's closed surfaces": partial(closed_surfaces, inputs)},
                target=1,
            )
            yield Case(
                f"models of all segments, {name}",
                partial(all_models, table(application.scene, inputs)),
            )
            if name == "ct_head_neck_raters":
                yield from live_cases(application, inputs)
