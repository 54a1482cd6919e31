"""A node gives the rows of the file that Slicer saves it to, or loaded it from."""

import numpy as np
import pytest
import slicer
from scipy.spatial.transform import Rotation
from vtkmodules.vtkFiltersCore import vtkTriangleFilter
from vtkmodules.vtkFiltersSources import vtkCubeSource, vtkRegularPolygonSource
from vtkmodules.vtkIOGeometry import vtkSTLWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

import SegQualityLib as sq
from SegQualityLib import scene
from SegQualityLib.geometry.mesh.polydata import to_polydata
from SegQualityLib.scene.display import segmentations
from SegQualityLib.scene.inputs.reading import copy_node
from Testing.support.application import box, labelmap_node, model_node, segmentation_node
from Testing.support.wine import skip_under_wine

THICK = np.diag([0.5, 0.5, 3, 1])

ENDINGS = {
    "layers": ".seg.nrrd",
    "imported": ".seg.nrrd",
    "beyond its scan": ".seg.nrrd",
    "label map": ".nrrd",
    "surfaces": ".seg.vtm",
    "model": ".vtk",
}


def imported(application, masks, affine):
    """A new node with label maps imported into it, which leaves it without reference geometry."""
    node = application.scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    for index, (name, mask) in enumerate(masks.items()):
        volume = labelmap_node(application.scene, name, mask, affine)
        assert application.modules["Segmentations"].ImportLabelmapToSegmentationNode(volume, node)
        node.GetSegmentation().GetNthSegment(index).SetName(name)
    assert not node.GetSegmentation().GetConversionParameter("Reference image geometry")
    return node


def node_of(kind, application, masks, affine):
    mrml = application.scene
    if kind == "imported":
        return imported(application, masks, affine)
    if kind == "label map":
        return labelmap_node(mrml, kind, np.maximum(masks["a"], 2 * masks["b"]), affine)
    if kind in ("layers", "beyond its scan"):
        node = segmentation_node(mrml, kind, masks, affine)
        if kind == "beyond its scan":
            stroke = segmentations.oriented_image(masks["a"], affine, (-30, 0, 0))
            segmentations.add_segment(node, "c", None, stroke)
        return node
    surfaces = {
        name: to_polydata(sq.Labelmap(mask, affine).masks()[1].surface())
        for name, mask in masks.items()
    }
    if kind == "model":
        node = mrml.AddNewNodeByClass("vtkMRMLModelNode", kind)
        node.SetAndObservePolyData(surfaces["a"])
        return node
    node = segmentations.new_segmentation(mrml, kind)
    segmentations.empty_segmentation(node, "Closed surface", None)
    for name, surface in surfaces.items():
        segmentations.add_segment(node, name, None, surface)
    return node


def overlapping_boxes(random, shape):
    """Both hold the middle voxel, and neither reaches the sides of a volume."""
    middle = np.array(shape) // 2
    lows, highs = middle - random.integers(1, 5, (2, 3)), middle + random.integers(1, 5, (2, 3))
    return {
        n: box(low.clip(0), high, shape) for n, low, high in zip("ab", lows, highs, strict=True)
    }


def saved(node, path):
    skip_under_wine("the process now and then crashes in or after slicer-core's writers")
    path.parent.mkdir(exist_ok=True)
    storage = node.GetScene().AddNewNodeByClass(node.GetDefaultStorageNodeClassName(str(path)))
    storage.SetFileName(str(path))
    assert storage.WriteData(node)
    return path


def assert_same_rows(ours, theirs):
    assert len(ours) == len(theirs) > 0
    for column in theirs.columns:
        values = [[row[column.name] for row in table] for table in (ours, theirs)]
        if column.kind is not float:
            assert values[0] == values[1], column.name
        elif not column.name.startswith("worst"):  # Places may tie.
            np.testing.assert_allclose(*values, rtol=1e-4, atol=1e-4, err_msg=column.name)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("kind", "depth"),
    [*((kind, 12) for kind in ENDINGS), *((k, 1) for k in ENDINGS if "nrrd" in ENDINGS[k])],
)
def test_nodes_and_their_saved_files_give_the_same_rows(application, kind, depth, seed):
    random, affine = np.random.default_rng([seed, depth]), np.eye(4)
    turn = Rotation.from_rotvec(seed * random.uniform(-0.3, 0.3, 3)).as_matrix()
    affine[:3] = np.c_[turn * random.uniform([0.4, 0.4, 2], [1, 1, 3]), random.uniform(-50, 50, 3)]
    masks = [overlapping_boxes(random, (16, 14, depth)) for _ in range(2)]
    nodes = [node_of(kind, application, each, affine) for each in masks]
    calls = {sq.compare_slices: scene.compare_node_slices}
    calls |= {sq.compare: scene.compare_nodes} if depth > 1 else {}
    results = {of_files: of_nodes(*nodes) for of_files, of_nodes in calls.items()}
    paths = [application.folder / role / f"{kind}{ENDINGS[kind]}" for role in ("truth", "net")]
    files = list(map(saved, nodes, paths))
    for of_files, result in results.items():
        assert_same_rows(result.rows, of_files(*files).rows)


@pytest.mark.parametrize("geometry", ["", "1;0;0;0;0;1;0;0;0;0;1;0;0;0;0;1;0;40;0;40;0;90;"])
def test_a_node_without_its_scans_geometry_is_cut_on_its_own_slices(application, geometry):
    masks = {"cord": box((6, 6, 4), (9, 9, 9)), "canal": box((4, 4, 4), (12, 12, 9))}
    node = imported(application, masks, THICK)
    node.GetSegmentation().SetConversionParameter("Reference image geometry", geometry)
    rows = scene.compare_node_slices(node, node, segments="cord").rows
    assert [row["position_mm"] for row in rows] == pytest.approx([12, 15, 18, 21, 24])


def test_one_slice_that_was_cropped_from_a_volume_stays_a_volume(application):
    node = imported(application, {"lesion": box((4, 4, 4), (8, 8, 5))}, THICK)
    assert scene.compare_nodes(node, node).rows[0]["reference_volume_mm3"] == 2 * 2 * 3


def cube(x):
    return vtkTriangleFilter()(vtkCubeSource(center=(x, 30, 0), x_length=4, y_length=4)())


@pytest.mark.parametrize("writer", [vtkSTLWriter, vtkXMLPolyDataWriter])
@pytest.mark.parametrize("loaded_as", ["LPS", "RAS"])
def test_mesh_space_places_a_model_as_it_places_its_file(application, mrml, writer, loaded_as):
    path = application.folder / ("a.stl" if writer is vtkSTLWriter else "a.vtp")
    writer(file_name=str(path), input_data=cube(20)).Write()
    space = getattr(slicer.vtkMRMLStorageNode, f"CoordinateSystem{loaded_as}")
    model = application.modules["Models"].AddModel(str(path), space)
    made = mrml.AddNewNodeByClass("vtkMRMLModelNode", "made in the scene")
    made.SetAndObservePolyData(cube(21))
    marked = application.modules["Models"].AddModel(str(saved(made, path.with_stem("marked"))))
    for other in (made, marked):
        assert scene.compare_nodes(other, model, mesh_space="ras").rows[0]["q"] == pytest.approx(
            3 / 5, abs=1e-3
        )
        assert (scene.compare_nodes(other, model).rows[0]["q"] > 0) == (loaded_as == "RAS")


def test_a_model_of_closed_lines_is_a_contour_as_in_its_file(application, mrml):
    square = vtkRegularPolygonSource(number_of_sides=4, radius=10, generate_polygon=False)
    node = model_node(mrml, "square", square)
    (row,) = scene.compare_node_slices(node, node).rows
    assert row["reference_area_mm2"] == pytest.approx(200)


def test_spacing_is_not_ignored_in_silence(mrml):
    node = labelmap_node(mrml, "a", box((2, 2, 2), (4, 4, 4)))
    result = scene.compare_nodes(node, node, spacing=2)
    assert result.rows[0]["reference_volume_mm3"] == 8
    assert [note.kind for note in result.notes] == ["own_geometry"] * 2


def test_an_roi_that_is_inside_out_is_refused(mrml):
    node = labelmap_node(mrml, "a", box((2, 2, 2), (4, 4, 4)))
    roi = mrml.AddNewNodeByClass("vtkMRMLMarkupsROINode")
    roi.SetSize((9, 9, 9))
    roi.SetInsideOut(True)
    with pytest.raises(sq.InputError, match="Inside out"):
        scene.compare_nodes(node, node, within=roi)


def test_a_copy_is_renewed_when_a_colour_table_renames_a_label(application, mrml):
    node = segmentation_node(mrml, "a", {"liver": box((2, 2, 2), (4, 4, 4))})
    exported = mrml.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode", "exported")
    assert application.modules["Segmentations"].ExportAllSegmentsToLabelmapNode(node, exported)
    earlier = copy_node(exported, "reference")
    exported.GetDisplayNode().GetColorNode().SetColorName(1, "spleen")
    assert copy_node(exported, "reference", earlier).label_names[1] == "spleen"
