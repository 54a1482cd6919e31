"""In a scene: the table against Slicer's own closed surfaces, the models, and live mode."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy

from SegQualityLib import scene
from SegQualityLib.scene.models import building_models, showing_segment
from SegQualityLib.scene.showing import write_tables
from SegQualityLib.scene.tasks import run_now
from Testing.Benchmarks.timing import Case, data_folder
from Testing.scene.application import Application

PAIRS = {
    "ct_head_neck_raters": ("oncologist_merged.nrrd", "radiographer_merged.nrrd"),
    "ct_many_labels": ("reference_full_model.nii.gz", "compare_fast_model.nii.gz"),
    "brain_tissue": ("reference.nii.gz", "compare.nii.gz"),
    "spine_mri": ("instance_ref.nii.gz", "instance_pred.nii.gz"),
}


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


def live_cases(application, inputs):
    """A voxel of one segment is flipped, as a stroke would do it, before each refresh."""
    mrml, live = application.scene, scene.LiveComparison(*inputs)
    pairs = live.refresh().pairs
    by_size = sorted(range(len(pairs)), key=lambda n: pairs[n].shapes[1].count)
    for size, index in (("median", by_size[len(by_size) // 2]), ("largest", by_size[-1])):
        segmentation = inputs[1].GetSegmentation()
        segment = segmentation.GetSegment(segmentation.GetSegmentIdBySegmentName(pairs[index].name))
        layer = segment.GetRepresentation("Binary labelmap")
        voxels = vtk_to_numpy(layer.GetPointData().GetScalars())
        unedited = iter(np.flatnonzero(voxels == segment.GetLabelValue()))

        def refresh(colors, index=index, layer=layer, voxels=voxels, unedited=unedited):
            voxels[next(unedited)] = 0
            layer.Modified()
            nodes = write_tables(mrml, live.refresh(), [index])
            assert index in live.changed
            if colors:
                run_now(showing_segment(nodes, index, move_views=False))

        def whole(colors, index=index):
            nodes = table(mrml, inputs)
            if colors:
                nodes.remove("segment")
                run_now(showing_segment(nodes, index, move_views=False))

        for what, colors in (("scores", False), ("scores and colours", True)):
            yield Case(
                f"live refresh of the {size} segment, {what}",
                partial(refresh, colors),
                {"the whole comparison": partial(whole, colors)},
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
