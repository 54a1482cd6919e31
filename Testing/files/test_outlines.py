"""QuPath's and ImageJ's outlines cover the pixels that those programs show them on."""

import json

import numpy as np
import pytest
import shapely
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

import SegQualityLib as sq
from Testing.support.inputs import read
from Testing.support.more_formats import box, feature, write_geojson, write_rois


def area(segment):
    rings = [shapely.Polygon(ring) for ring in segment.shape.planes[0].rings]
    return sum(r.area * (-1) ** sum(o.contains(r) for o in rings if o is not r) for r in rings)


def rectangle(left, top, right, bottom, kind=ROI_TYPE.RECT, **more):
    return ImagejRoi(roitype=kind, left=left, top=top, right=right, bottom=bottom, **more)


@pytest.mark.parametrize("spacing", [None, (0.5, 2)])
def test_corners_of_pixels_have_whole_coordinates(tmp_path, spacing):
    pixels = np.zeros((12, 9), bool)
    pixels[2:9, 1:5] = True
    for path in (
        write_geojson(tmp_path / "a.geojson", feature([box(1, 2, 5, 9)])),
        write_geojson(tmp_path / "a.json", feature([box(1, 2, 5, 9)], "Tumor")),
        write_rois(tmp_path / "a.roi", rectangle(1, 2, 5, 9)),
        write_rois(tmp_path / "a.zip", ImagejRoi.frompoints(box(1, 2, 5, 9), name="0005-0003")),
    ):
        assert sq.compare(pixels, path, spacing=spacing).rows[0]["dice"] == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_the_objects_of_a_class_are_their_union(tmp_path, seed):
    rng, pixels, features = np.random.default_rng(seed), np.zeros((2, 40, 40), bool), []
    for index, (x, y, w, h) in enumerate(rng.integers(3, 20, (12, 4)).tolist()):
        own = np.zeros((40, 40), bool)
        own[y : y + h, x : x + w], own[y + 1, x + 1] = True, False
        pixels[index % 2] |= own
        rings = [box(x, y, x + w, y + h), box(x + 1, y + 1, x + 2, y + 2)]
        features.append(feature(rings, ("Tumor", "Stroma")[index % 2]))
    path = write_geojson(tmp_path / "a.geojson", *features)
    rows = sq.compare(path, {"stroma": pixels[1], "tumor": pixels[0]}).rows
    assert [row["segment"] for row in rows] == ["Tumor", "Stroma"]
    assert [row["dice"] for row in rows] == pytest.approx([1, 1])


def test_old_exports_points_and_objects_without_a_class_are_read(tmp_path):
    old = feature([box(0, 0, 2, 3)])
    old["properties"] = {"classification": {"name": "Tumor", "colorRGB": -65536}}
    others = [feature([[box(5, 5, 9, 9)]], kind="MultiPolygon"), feature([1, 1], "Dot", "Point")]
    (tmp_path / "a.geojson").write_text(json.dumps([old, *others]))
    loaded = read(tmp_path / "a.geojson")
    assert [(s.name, area(s)) for s in loaded.segments] == [("Tumor", 6), ("Unclassified", 16)]
    assert loaded.segments[0].color == (1, 0, 0)
    assert any("1 are points" in note for note in loaded.notes)


PATH = [0, 0, 0, 1, 9, 0, 1, 9, 9, 1, 0, 9, 4, 0, 2, 2, 1, 4, 2, 1, 4, 4, 1, 2, 4, 4]
SUBPIXEL = {"options": ROI_OPTIONS.SUB_PIXEL_RESOLUTION, "widthd": 2.5, "heightd": 1.5}
SUBPIXEL["version"] = 228  # Earlier formats have no such rectangles.


@pytest.mark.parametrize(
    ("roi", "expected"),
    [
        (rectangle(0, 0, 20, 10, ROI_TYPE.OVAL), np.pi * 50),
        (rectangle(0, 0, 20, 10, rounded_rect_arc_size=6), 200 - 36 + np.pi * 9),
        (rectangle(0, 0, 3, 2, **SUBPIXEL), 3.75),
        (rectangle(0, 0, 9, 9, shape_roi_size=26, multi_coordinates=np.float32(PATH)), 77),
        (ImagejRoi.frompoints([[0, 0], [4, 4], [4, 0], [0, 4]]), 8),
    ],
    ids=["oval", "rounded", "subpixel", "hole", "crossing"],
)
def test_each_kind_of_selection_has_its_area(tmp_path, roi, expected):
    (segment,) = read(write_rois(tmp_path / "a.roi", roi)).segments
    assert area(segment) == pytest.approx(expected, rel=1e-4)


def test_a_spline_is_not_taken_for_its_control_points(tmp_path):
    roi = ImagejRoi.frompoints(box(1, 2, 5, 9))
    roi.options |= ROI_OPTIONS.SPLINE_FIT
    with pytest.raises(sq.InputError, match="spline"):
        read(write_rois(tmp_path / "a.roi", roi))


def test_selections_go_by_group_or_else_by_name(tmp_path):
    rois = [rectangle(n, 0, n + 1, 2, name=f"0001-{n}", group=3) for n in (0, 4)]
    loaded = read(write_rois(tmp_path / "a.zip", *rois, rectangle(0, 5, 3, 6, name="gland")))
    assert [(s.name, s.named, area(s)) for s in loaded.segments] == [
        ("3", False, 4),
        ("gland", True, 3),
    ]


def test_outlines_on_several_slices_lie_in_their_stack(tmp_path):
    stack = np.zeros((6, 12, 9), bool)
    stack[1:4, 2:9, 1:5] = True
    rois = [rectangle(1, 2, 5, 9, name=f"{z}-1", position=z + 1) for z in (1, 2, 3)]
    features = [feature([box(1, 2, 5, 9)], plane={"z": z}) for z in (1, 2, 3)]
    for path in (
        write_rois(tmp_path / "a.zip", *rois),
        write_geojson(tmp_path / "a.geojson", *features),
    ):
        row = sq.compare(stack, path, spacing=(3, 0.5, 2)).rows[0]
        assert row["dice"] == pytest.approx(1, abs=1e-3)
        with pytest.raises(sq.InputError, match="several slices"):
            read(path)


def test_frame_picks_the_outlines_of_one_time_point(tmp_path):
    features = [feature([box(0, 0, 2, t + 1)], plane={"t": t}) for t in range(3)]
    path = write_geojson(tmp_path / "a.geojson", *features)
    assert [area(read(path, frame=t).segments[0]) for t in range(3)] == [2, 4, 6]
    with pytest.raises(sq.InputError, match="Set frame"):
        read(path)


def test_outlines_past_the_limits_are_refused_unread(tmp_path, monkeypatch):
    from SegQualityLib.files import limits, paths, reading

    monkeypatch.setattr(paths, "in_another_process", reading.Reading.run)
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 10)
    monkeypatch.setattr(limits, "MAX_TRIANGLES", 10)
    for path in (
        write_geojson(tmp_path / "a.geojson"),
        write_rois(tmp_path / "a.zip", rectangle(0, 0, 1, 1)),
    ):
        with pytest.raises(sq.InputError, match="limit is 10"):
            read(path)


def test_objects_that_touch_stay_apart_as_instances(tmp_path):
    pixels = np.zeros((12, 12), "u1")
    pixels[2:9, 1:5], pixels[2:9, 5:9] = 1, 2
    cells = feature([box(1, 2, 5, 9)], "Tumor"), feature([box(5, 2, 9, 9)], "Tumor")
    path = write_geojson(tmp_path / "a.geojson", *cells)
    drawn, painted = (
        sq.compare(pixels, given, instances=True, metrics="lesions").rows[0]
        for given in (path, pixels)
    )
    assert drawn["panoptic_quality"] == pytest.approx(1, abs=1e-3) == painted["panoptic_quality"]


@pytest.mark.parametrize("key", ["objectType", "object_type"])
def test_the_region_in_which_cells_were_detected_is_not_one_of_them(tmp_path, key):
    pixels = np.zeros((20, 20), "u1")
    pixels[2:5, 2:6], pixels[10:14, 8:12] = 1, 2

    def export(region_class):
        features = [feature([box(0, 0, 20, 20)], region_class)]
        features += [feature([box(2, 2, 6, 5)]), feature([box(8, 10, 12, 14)])]
        for one, kind in zip(features, ("annotation", "cell", "detection"), strict=True):
            one["properties"][key] = kind
        return write_geojson(tmp_path / "a.geojson", *features)

    assert [area(segment) for segment in read(export(None)).segments] == [28]
    assert [area(segment) for segment in read(export("Tumor")).segments] == [400, 28]
    (segment,) = read(export("Tumor"), instances=True).segments
    assert [area(instance) for instance in segment.instances] == [12, 16]


def test_stardists_numbers_are_no_names(tmp_path):
    rois = [rectangle(5 * n, 0, 5 * n + 2, 3, name=f"001_00{n}") for n in range(3)]
    assert [area(s) for s in read(write_rois(tmp_path / "a.zip", *rois)).segments] == [18]
