"""A triangle mesh."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..kernels.mesh import checks as meshes
from ..runtime.exceptions import InputError
from .mesh.exposure import exposed_triangles
from .mesh.raygrid import FEW_TRIANGLES
from .shape import Shape, as_array, transformed
from .solid import Solid, enclosed_by

MAX_COORDINATE_MM = 1e12


@dataclass(frozen=True, eq=False)
class Surface(Shape):
    """Triangles in RAS millimetres: (n, 3) `vertices`, and (m, 3) `triangles` of their indices.

    The mesh may be unwelded, open, inside out or wound inconsistently, and may repeat faces. The
    arrays never change.
    """

    vertices: np.ndarray
    triangles: np.ndarray
    voxel_mm: float | None = field(default=None, init=False)
    """The shortest edge of a voxel, where this mesh was made from a label map."""
    _known: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        vertices, triangles = _rows(self.vertices, "vertices"), _rows(self.triangles, "triangles")
        if triangles.size and triangles.dtype.kind not in "iu":
            raise InputError("A surface's triangles must be integers, the indices of its vertices.")
        if triangles.size and not _are_below(triangles, len(vertices)):
            raise InputError(
                f"A triangle names a vertex outside 0 to {len(vertices) - 1}. Indices start at 0."
            )
        if vertices.size and not max(vertices.max(), -vertices.min()) < MAX_COORDINATE_MM:
            raise InputError(
                "The surface has coordinates that are not finite, or are beyond "
                f"{MAX_COORDINATE_MM:g} mm. Remove those points or export the mesh again."
            )
        object.__setattr__(self, "vertices", np.require(vertices, np.float64, ["C", "A", "W"]))
        object.__setattr__(self, "triangles", np.require(triangles, np.int32, ["C", "A", "W"]))

    @classmethod
    def of_voxels(cls, vertices: np.ndarray, triangles: np.ndarray, voxel_mm: float) -> Surface:
        """A mesh made from a label map, which needs no checks and no finer sampling."""
        surface = object.__new__(cls)
        vars(surface).update(vertices=vertices, triangles=triangles, voxel_mm=voxel_mm, _known={})
        return surface

    @classmethod
    def of_pieces(cls, pieces: np.ndarray) -> Surface:
        """The unwelded mesh of (n, 3, 3) triangles."""
        return cls(pieces.reshape(-1, 3), np.arange(3 * len(pieces)).reshape(-1, 3))

    @classmethod
    def of_faces(cls, vertices: np.ndarray, triangles: np.ndarray) -> Surface:
        """The mesh of these triangles, without the vertices that none of them uses."""
        used, numbers = np.unique(triangles, return_inverse=True)
        return cls(vertices[used], numbers.reshape(-1, 3))

    def with_vertices(self, vertices: np.ndarray) -> Surface:
        surface = Surface(vertices, self.triangles)
        object.__setattr__(surface, "voxel_mm", self.voxel_mm)
        return surface

    def survey(self) -> meshes.Survey:
        if "survey" not in self._known:
            self._known["survey"] = meshes.survey(self.vertices, self.triangles)
        return self._known["survey"]

    @property
    def area_mm2(self) -> float:
        return self.survey().area

    def bounds(self) -> np.ndarray:
        return self.survey().bounds

    def surface(self) -> Surface:
        """The mesh with each face once, and without the walls that one shell buries in another."""
        if self.voxel_mm is not None:
            return self
        if "surface" not in self._known:
            self._known["surface"] = self._exposed()
        return self._known["surface"] or self

    @property
    def has_buried_walls(self) -> bool:
        """Whether `surface` leaves out walls that lie inside the solid."""
        return self.surface() is not (self._single or self)

    def solid(self) -> Solid | None:
        if "solid" not in self._known:
            self._known["solid"] = (self._single or self)._solid_as_stored
        return self._known["solid"]

    @property
    def _solid_as_stored(self) -> Solid | None:
        if "stored" not in self._known:
            self._known["stored"] = enclosed_by(self.vertices, self.triangles, self.survey())
        return self._known["stored"]

    @property
    def _single(self) -> Surface | None:
        """The mesh with each face once; None if it is that already."""
        if "single" not in self._known:
            single = None
            if self.voxel_mm is None and self._may_repeat_faces():
                from .mesh.repair import without_repeats  # SciPy's import is slow.

                if (triangles := without_repeats(self.vertices, self.triangles)) is not None:
                    single = Surface.of_faces(self.vertices, triangles)
                    single._known["single"] = None
            self._known["single"] = single
        return self._known["single"]

    def _may_repeat_faces(self) -> bool:
        """A copy that is rounded or cut otherwise leaves the mesh open, crowded or flat."""
        if meshes.may_repeat_faces(self.vertices, self.triangles):
            return True
        if (solid := self._solid_as_stored) is None:
            return True
        crowded = len(self.triangles) > 2.1 * len(self.vertices)  # Without handles, under twice.
        if self.survey().closed and not (crowded or solid.has_flat_shell):
            return False
        from .mesh.repair import has_forks

        return has_forks(solid.triangles)

    def _exposed(self) -> Surface | None:
        mesh, solid = self._single or self, self.solid()
        pieces = exposed_triangles(mesh.vertices, mesh.triangles, solid) if solid else None
        exposed = self._single if pieces is None else Surface.of_pieces(pieces)
        if exposed is not None:
            exposed._known.update(solid=solid, single=None, surface=None)
        return exposed

    def moved(self, matrix: np.ndarray) -> Surface:
        return self.with_vertices(transformed(self.vertices, matrix))


def are_large(shapes: Iterable[Shape | None]) -> bool:
    """Whether preparing these shapes may be worth a thread each: all but small meshes are."""
    sizes = (len(s.triangles) if isinstance(s, Surface) else np.inf for s in shapes if s)
    return sum(sizes) > FEW_TRIANGLES


def _are_below(indices: np.ndarray, count: int) -> bool:
    """Whether all lie from 0 to before `count`. Unsigned, a negative one is the largest."""
    unsigned = indices.view(indices.dtype.str.replace("i", "u"))
    return int(unsigned.max()) < min(count, np.iinfo(indices.dtype).max + 1)


def _rows(values: Any, name: str) -> np.ndarray:
    array = as_array(values, f"A surface's {name}")
    if not array.size:
        return array.reshape(0, 3)
    if array.ndim != 2 or array.shape[1] != 3 or array.dtype.kind not in "iuf":
        raise InputError(f"A surface's {name} must be numbers of shape (n, 3), not {array.shape}.")
    return array
