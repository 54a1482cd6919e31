"""The tree of boxes, where its boxes turn to fit long thin triangles."""

import numpy as np
import pytest
from pytest import approx

from SegQualityLib.geometry.shape import transformed
from SegQualityLib.kernels.mesh import tree
from SegQualityLib.measure.distances.nearest import distances_mm
from SegQualityLib.runtime.threads import Workers
from Testing.support import solids


@pytest.mark.parametrize("seed", range(4))
def test_distances_to_a_tilted_prism_of_needles_are_exact(seed):
    random, sides = np.random.default_rng(seed), 300
    motion = solids.rigid_motion(random, 10.0**seed)
    prism = solids.tube(5, 100, sides).moved(motion)
    axes = tree.build(prism.vertices, prism.triangles, prism.bounds())[0].axes
    assert abs(axes[2] @ motion[:3, 2]) == approx(1, abs=1e-3)

    # Opposite the middle of a side, that side is nearest.
    angles = 2 * np.pi * (random.integers(sides, size=500) + 0.5) / sides
    radii, heights = random.uniform(0, 30, 500), random.uniform(5, 95, 500)
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
    found = distances_mm(transformed(points, motion), prism, Workers())
    assert found == approx(abs(radii - 5 * np.cos(np.pi / sides)), abs=1e-5)
