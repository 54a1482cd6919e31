"""The quick checks of a mesh, against plain NumPy and against meshes of known faults."""

import numpy as np
import pytest
from pytest import approx

import SegQualityLib as sq
from SegQualityLib.kernels.mesh import checks as meshes
from Testing.support import solids
from Testing.support.solids import ball, box, inside_out, joined


@pytest.mark.parametrize("seed", range(5))
def test_one_repeated_face_is_found_among_many(seed):
    random, mesh = np.random.default_rng(seed), ball(5, segments=4 * 3**seed)
    assert not meshes.may_repeat_faces(mesh.vertices, mesh.triangles)
    copy = random.permutation(mesh.vertices[random.choice(mesh.triangles)])
    copy[copy == 0] *= -1
    place = random.integers(len(mesh.triangles))
    triangles = np.insert(mesh.triangles, place, len(mesh.vertices) + np.arange(3), axis=0)
    assert meshes.may_repeat_faces(np.vstack([mesh.vertices, copy]), triangles)


@pytest.mark.parametrize("seed", range(5))
def test_the_triangles_that_touch_boxes_are_found_and_few_others(seed):
    random = np.random.default_rng(seed)
    mesh = solids.blob(random, segments=128)
    middles = random.choice(mesh.vertices, 1 + 2 * seed)[:, None]
    boxes = middles + random.uniform(0.01, 1, (len(middles), 2, 3)) * [[-1], [1]]
    corners = mesh.vertices[mesh.triangles][:, None]
    meet = (corners.max(axis=2) >= boxes[:, 0]) & (corners.min(axis=2) <= boxes[:, 1])
    found = meshes.touching(mesh.vertices, mesh.triangles, boxes)
    assert found[meet.all(axis=2).any(axis=1)].all() and found.mean() < 0.1


def test_each_shell_has_its_volume_and_box_however_the_vertices_are_ordered():
    ends = [[(0, 0, 0), (9, 8, 7)], [(1, 1, 1), (2, 3, 4)], [(20, 0, 0), (20.01, 0.01, 0.01)]]
    mesh = joined(box(*ends[0], 3), inside_out(box(*ends[1])), inside_out(box(*ends[2])))
    order = np.random.default_rng(0).permutation(len(mesh.vertices))
    solid = sq.Surface(mesh.vertices[order], order.argsort()[mesh.triangles]).solid()
    largest_first = np.argsort(-abs(solid.shells.volumes))
    assert solid.shells.volumes[largest_first] == approx([504, -6, 1e-6])
    assert solid.shells.boxes[largest_first] == approx(np.array(ends))
    assert not solid.has_flat_shell  # A speck is small, but not flat.


@pytest.mark.parametrize("kind", ["i1", "i2", ">i4", "i8"])
def test_a_negative_index_is_refused_in_any_type(kind):
    with pytest.raises(sq.InputError, match="outside 0 to 69999"):
        sq.Surface(np.zeros((70000, 3)), np.array([[0, 1, -128]], kind))
