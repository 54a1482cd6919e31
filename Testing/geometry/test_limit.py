import numpy as np
from pytest import approx

from SegQualityLib.geometry.limit import box_limit
from Testing.support import solids


def test_a_tube_of_slivers_is_cut_in_few_pieces():
    tube = solids.tube(20, 200, 100)
    inside = box_limit(np.array([[-30, -30, 50], [30, 30, 51.0]])).clipped(tube)
    assert inside.area_mm2 == approx(200 * 20 * np.sin(np.pi / 100), rel=1e-5)
    assert len(inside.triangles) < 4000  # Halving alone leaves 8,000.
