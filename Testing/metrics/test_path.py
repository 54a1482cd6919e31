"""The added path in the 3D row."""

import math

import numpy as np
import pytest

import SegQualityLib as sq
from Testing.support import solids


def path_of(*inputs, **options):
    return sq.compare(*inputs, metrics="path", **options).rows[0]["added_path_mm"]


def test_each_slice_that_the_candidate_lacks_adds_its_contour():
    arrays = np.zeros((2, 12, 12, 12), np.uint8)
    arrays[0, 1:11, 1:7, 2:9] = arrays[1, 1:11, 1:7, 5:12] = 1
    contour = 2 * (9 + 5) + 4 * 0.5**0.5
    assert path_of(*(sq.Labelmap(a, np.eye(4)) for a in arrays)) == pytest.approx(3 * contour)
    empty = sq.Labelmap(0 * arrays[1], np.eye(4))
    assert path_of(sq.Labelmap(arrays[0], np.eye(4)), empty) == pytest.approx(7 * contour)


def test_it_is_among_the_columns_that_the_command_and_the_panel_show():
    result = sq.compare(solids.ball(3), solids.ball(4), metrics="path")
    assert "added_path_mm" in [column.name for column in result.rows.columns if column.main]


@pytest.mark.parametrize(
    "options", [{}, {"path_tolerance": 1.1}, {"within": (0, 0, 0, 9.3, 9, 99)}]
)
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_it_is_the_sum_over_the_stored_slices(order, options):
    arrays = np.random.default_rng(0).random((2, 9, 10, 11)) < 0.6
    maps = [sq.Labelmap(array, np.diag([1, -0.8, 2, 1])[:, [*order, 3]]) for array in arrays]
    maps = [sq.Labelmap(m.array, solids.shift(0, 8, 0) @ m.affine) for m in maps]
    rows = sq.compare_slices(*maps, **options).rows
    assert path_of(*maps, **options) == pytest.approx(sum(r["added_path_mm"] for r in rows))


def test_a_structure_has_its_own_tolerance_and_limit():
    tubes = solids.tube(10, 4.5, 256).moved(solids.shift(0, 0, 0.1)), solids.tube(11, 30, 256)
    tubes = tubes[0], tubes[1].moved(solids.shift(0, 0, -5))
    heights = tubes[0].bounds()[:, 2]
    slices = math.floor(heights[1]) - math.floor(heights[0])
    for tolerance, length, verdict in (0.9, slices * 20 * math.pi, "fail"), (1.1, 0, "pass"):
        structures = [{"name": "*", "path_tolerance_mm": tolerance, "max_added_path_mm": 1}]
        row = sq.compare(*tubes, structures=structures).rows[0]
        assert (row["added_path_mm"], row["verdict"]) == (pytest.approx(length, rel=1e-4), verdict)


def test_an_open_sheet_has_no_path_and_a_note():
    sheet = sq.Surface([[0, 0, 0], [9, 0, 0], [0, 9, 3]], [[0, 1, 2]])
    result = sq.compare(solids.ball(5), sheet, metrics="path")
    assert math.isnan(result.rows[0]["added_path_mm"])
    assert "no_path" in [note.kind for note in result.notes]
