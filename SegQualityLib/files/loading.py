"""Any kind of input becomes a `Segmentation` here."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.contours import contours_of
from ..geometry.labelmap import Labelmap
from ..geometry.segmentation import Segment, Segmentation, Source
from ..geometry.surface import Surface, are_large
from ..options import Options
from ..results.notes import Note
from ..runtime.exceptions import InputError
from ..runtime.threads import Workers
from .arrays import PlainGrid, decode_any_array, picture_affine, with_plain_grid
from .decoded import Decoded
from .formats.units import mm_per_mesh_unit
from .joining import joined
from .limits import check_triangles
from .paths import load_path
from .reading import OWN_GEOMETRY
from .segments import assemble, from_array, naming
from .values.channels import ExtraAxes
from .values.labels import without_names

_FEW_VOXELS = 2**20
_CROSSING = Note(
    "rings_cross",
    "Some rings cross, and what an even number of them surround counts as a hole. If they are "
    "meant as one outline, join them first.",
)


def load(source: Any, role: str, options: Options, workers: Workers | None = None) -> Segmentation:
    """Read one input. `role`, such as "reference", names it in messages.

    `workers` read a folder's files side by side, and let that be cancelled.
    """
    if isinstance(source, Segmentation):
        return source
    loaded = _load(source, type(source).__name__, role, options, workers or Workers())
    if options.label_names:  # The user's names for label values come before a header's.
        loaded = without_names(loaded)
    if table := getattr(options.label_names, "path", None):
        files = (*loaded.source.files, table)
        return replace(loaded, source=replace(loaded.source, files=files))
    return loaded


def is_small(given: Any) -> bool:
    """Whether loading it is quicker than starting a thread."""
    if isinstance(given, Segmentation):
        return True
    if isinstance(given, Surface):
        return not are_large([given])
    if _is_instance(given, "SimpleITK", "Image"):
        return bool(given.GetNumberOfPixels() < _FEW_VOXELS)
    array = given.array if isinstance(given, Labelmap) else given
    return isinstance(array, np.ndarray) and array.size < _FEW_VOXELS


def _load(given: Any, name: str, role: str, options: Options, workers: Workers) -> Segmentation:
    source = Source(name)
    if isinstance(given, str | os.PathLike):
        return load_path(Path(given), role, options, workers)
    if isinstance(given, Mapping) and not _is_array(given):
        return _from_masks(given, source, role, options, workers)
    if isinstance(given, Labelmap):
        loaded = from_array(given.array, given.affine, source, role, options)
    else:
        with naming(role, name):
            if isinstance(given, list | tuple):
                return _from_rings(given, source, options)
            if _is_array(given):
                decoded = decode_any_array(
                    _as_array(given), options.spacing, options.threshold, ExtraAxes.of(options)
                )
                return with_plain_grid(assemble(decoded, source, role))
            if isinstance(given, Surface):
                loaded = _from_surface(given, source, mm_per_mesh_unit(options.mesh_units, role))
            else:
                loaded = assemble(_decode_placed(given, role, options), source, role)
    if options.spacing:
        return replace(loaded, notes=(*loaded.notes, OWN_GEOMETRY.on_input(role, name)))
    return loaded


def _from_masks(
    masks: Mapping[Any, Any], source: Source, role: str, options: Options, workers: Workers
) -> Segmentation:
    """A key is a segment's name, or if it is a whole number its label value."""
    alone = replace(options, channels=None)
    parts = workers.map(
        lambda key: _load(masks[key], f"{source.name}[{key!r}]", role, alone, workers), masks
    )
    names = [f"Segment_{key}" if isinstance(key, Integral) else str(key) for key in masks]
    files = tuple(file for part in parts for file in part.source.files)
    loaded = joined(replace(source, files=files), names, parts, role)
    return replace(loaded, notes=tuple({note.brief: note for note in loaded.notes}.values()))


def _is_array(given: Any) -> bool:
    """Images of ITK and ANTs offer an array too, which would lose their geometry."""
    if type(given) is np.ndarray:
        return True
    is_placed = any(hasattr(given, name) for name in ("GetDirection", "direction", "dataobj"))
    protocols = ("__array__", "__array_interface__")
    offers = isinstance(given, memoryview) or any(hasattr(given, name) for name in protocols)
    return offers and not is_placed


def _as_array(given: Any) -> np.ndarray:
    if _is_instance(given, "torch", "Tensor"):
        given = given.detach().cpu()
        given = given.float() if str(given.dtype) == "torch.bfloat16" else given
    try:
        return np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"NumPy cannot view it ({error}). Give it as a NumPy array.") from None


def _from_surface(given: Surface, source: Source, mm_per_unit: float) -> Segmentation:
    check_triangles(len(given.triangles))
    surface = given if mm_per_unit == 1 else Surface(given.vertices * mm_per_unit, given.triangles)
    return Segmentation(source, (Segment("mesh", surface if len(given.triangles) else None),))


def _decode_placed(given: Any, role: str, options: Options) -> Decoded:
    """An object of another library that says where it lies."""
    if _is_instance(given, "SimpleITK", "Image"):
        from .formats.itk import decode_image

        return decode_image(given, ExtraAxes.of(options), options.threshold)
    if _is_instance(given, "nibabel.spatialimages", "SpatialImage"):
        from .formats.nifti import decode_nibabel

        return decode_nibabel(given, ExtraAxes.of(options), options.threshold)
    if _is_instance(given, "vtkmodules.vtkCommonDataModel", "vtkPolyData"):
        from .formats.meshes import decode_polydata

        return decode_polydata(given, "ras", mm_per_mesh_unit(options.mesh_units, role))
    raise InputError(
        "This kind of object cannot be measured. Give a path, an array or tensor, a SimpleITK or "
        "nibabel image, a vtkPolyData, a Labelmap, a Surface, a dict of masks or a list of 2D "
        "rings; for nodes, use scene."
    )


def _is_instance(given: Any, module: str, name: str) -> bool:
    """`isinstance`, without importing a library that the caller never has."""
    return module in sys.modules and isinstance(given, getattr(sys.modules[module], name))


def _from_rings(
    given: list[Any] | tuple[Any, ...], source: Source, options: Options
) -> Segmentation:
    """Points are (x, y), as a picture's (column, row), so rings lie where its pixels do."""
    affine = picture_affine(options.spacing)
    try:
        rings = [np.array(ring, float) for ring in given]
    except (TypeError, ValueError):
        rings = [np.empty(0)]
    if any(ring.ndim != 2 or ring.shape[1] != 2 or len(ring) < 3 for ring in rings):
        raise InputError(
            "A list must hold rings, each an (n, 2) array of at least 3 points. Put a single ring "
            "in a list of its own, and give labels as a NumPy array."
        )
    from ..geometry.planar.rings import any_cross  # Other inputs need none of the 2D kernels.

    shape = contours_of([ring @ affine[:3, :2].T for ring in rings], 1.0)
    notes = (_CROSSING,) if shape and any_cross(shape.planes[0].rings) else ()
    grid = PlainGrid((0, 0, 1), affine)
    return Segmentation(source, (Segment("rings", shape),), grid, True, notes)
