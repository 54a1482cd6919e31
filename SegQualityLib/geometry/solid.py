"""The part of space that a mesh encloses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..kernels.mesh import checks as meshes
from ..runtime.lazy import once
from ..runtime.threads import Workers
from .mesh.raygrid import winding_numbers

MAX_CAP_SHARE = 0.25
"""Of the closed surface. With larger caps, the volume would be more ours than the user's."""
_FLAT = 1e-4
"""Of its area to the power 1.5: a shell with less volume may be flat."""


@dataclass(frozen=True, eq=False)
class Solid:
    """A closed mesh that faces outwards. Inside is wherever its winding number is not 0."""

    vertices: np.ndarray
    triangles: np.ndarray
    volume_mm3: float
    """By the divergence theorem, which counts twice where shells overlap."""
    area_mm2: float
    bounds: np.ndarray
    cap_area_mm2: float = 0.0
    """What was added to close it."""

    @once
    def shells(self) -> meshes.Shells:
        mesh = self.vertices, self.triangles
        return meshes.shells_of(*mesh, meshes.survey(*mesh))

    @property
    def has_flat_shell(self) -> bool:
        """Whether a shell encloses little, as one does that has each face in both windings."""
        _, volumes, boxes = self.shells
        # A shell's own area is not known, but its box is a fair guide.
        areas = np.minimum(self.area_mm2, 4 * np.square(boxes[:, 1] - boxes[:, 0]).sum(axis=1))
        return bool((np.abs(volumes) < _FLAT * areas**1.5).any())

    def contains(self, points_ras: np.ndarray, workers: Workers) -> np.ndarray:
        workers.check()
        return winding_numbers(self, self.bounds, points_ras) != 0


def enclosed_by(vertices: np.ndarray, triangles: np.ndarray, survey: meshes.Survey) -> Solid | None:
    """The solid of any mesh; None if the mesh is too open to have one."""
    cap_area, own_vertices = 0.0, len(vertices)
    if not survey.closed:
        from .mesh.repair import closed_mesh

        vertices, triangles, cap_area = closed_mesh(vertices, triangles)
        survey = meshes.survey(vertices, triangles)
        if cap_area > MAX_CAP_SHARE * survey.area:
            return None
    shells = meshes.shells_of(vertices, triangles, survey)
    solid = Solid(vertices, triangles, 0.0, survey.area, survey.bounds, cap_area)
    volumes = np.abs(shells.volumes) * np.where(_cavities(solid, shells, own_vertices), -1, 1)
    if (wrong := volumes * shells.volumes < 0).any():
        turned = wrong[shells.of_vertices[triangles[:, :1]]]
        triangles = np.ascontiguousarray(np.where(turned, triangles[:, ::-1], triangles))
    solid = replace(solid, triangles=triangles, volume_mm3=float(volumes.sum()))
    vars(solid)["shells"] = shells._replace(volumes=volumes)
    return solid


def _cavities(mesh: Solid, pieces: meshes.Shells, own_vertices: int) -> np.ndarray:
    """Which shells are wound against the larger shells that wholly hold them."""
    shells, volumes, _ = pieces
    if not volumes.min(initial=0) < 0 < volumes.max(initial=0):
        return np.zeros(len(volumes), bool)
    signs = np.sign(volumes)
    by_size = np.argsort(-np.abs(volumes), kind="stable")
    ranks = np.argsort(by_size)
    against_largest = signs[by_size] == -signs[by_size[:1]]
    suspects = (ranks >= against_largest.argmax()) & (signs != 0)

    # One point beside each vertex, a little way into one of its triangles, so that a shell that
    # only touches its holder, as a tube's inner wall touches the outer wall's cap, counts as held.
    faces = meshes.faces_of(mesh.triangles, pieces, suspects)
    faces = faces[faces.max(axis=1) < own_vertices]
    probes, first = np.unique(faces, return_index=True)
    points = 0.999 * mesh.vertices[probes] + 0.001 * mesh.vertices[faces[first // 3]].mean(axis=1)
    owners = shells[probes]
    ranks *= len(mesh.triangles)
    around = winding_numbers(mesh, mesh.bounds, points, (shells, ranks, ranks[owners]))
    free = np.bincount(owners, around * signs[owners] >= 0, len(volumes))
    return suspects & (free == 0)
