"""Nodes become segmentations in two steps: a quick copy on the main thread, and the rest on any.

The node itself is only read. It gains no representation and fires no event.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkFiltersGeometry import vtkGeometryFilter
from vtkmodules.vtkFiltersSources import vtkCubeSource

from ...files.decoded import Decoded, Entry, Layer, Mesh, Rings, Voxels
from ...files.formats.meshes import decode_polydata, mesh_of, rings_of, text_field
from ...files.formats.units import mm_per_mesh_unit
from ...files.segments import assemble, naming
from ...files.terminology import code_of_entry
from ...files.values.colors import from_samples
from ...files.values.voxels import cropped, decode_array
from ...geometry.grid import shifted
from ...geometry.segmentation import Segmentation, Source
from ...geometry.shape import transformed
from ...options import Options
from ...results.notes import Note
from ...runtime.exceptions import InputError
from .fingerprints import combined, fingerprint
from .lattices import set_grid
from .placement import Placement, as_array, matrix_from, placement_of
from .stamps import segments_of, stamp

Decode = Callable[[Options], Decoded]

_OWN_GEOMETRY = Note(
    "own_geometry",
    "It is measured as it lies in the scene, so spacing was not applied. Set a volume's spacing "
    "in the Volumes module.",
)
_IN_PIXELS = Note(
    "no_pixel_size",
    "Its pixel size is 1, as that of a picture without one, so columns in mm are in pixels. Set a "
    "volume's spacing in the Volumes module to get millimetres.",
)
_HEADER_BYTES = 4096


@dataclass(frozen=True, eq=False)
class NodeSource(Source):
    node_id: str = ""


@dataclass(eq=False)
class NodeCopy:
    """What a node held at one moment."""

    source: NodeSource
    role: str
    stamp: tuple[Any, ...]
    placement: Placement
    decode: Decode
    layers: dict[int, Layer]
    """The copied layers of a segmentation, by the time at which each was last modified."""
    label_names: dict[int, str]
    """The names that a label map volume's own colour table gives."""
    _read: dict[tuple[Any, ...], Segmentation] = field(default_factory=dict)

    def segmentation(self, options: Options) -> Segmentation:
        key = (options.threshold, options.mesh_space, options.mesh_units, bool(options.spacing))
        if key not in self._read:
            with naming(self.role, self.source.name):
                decoded = self.decode(options)
                if options.spacing:
                    decoded = replace(decoded, notes=[*decoded.notes, _OWN_GEOMETRY])
                own = assemble(decoded, self.source, self.role, self.source.name)
                segments = tuple(
                    replace(s, shape=self.placement.shape(s.shape)) for s in own.segments
                )

            unit = own.planar and own.grid and (own.grid.spacing_mm[:2] == 1).all()

            def digest() -> str:
                return combined((s.name, fingerprint(s.shape)) for s in segments)

            self._read[key] = replace(
                own,
                source=replace(self.source, digest=digest),
                segments=segments,
                grid=self.placement.grid(own.grid),
                notes=own.notes
                + ((_IN_PIXELS.on_input(self.role, self.source.name),) if unit else ()),
            )
        return self._read[key]


def copy_node(node: Any, role: str, earlier: NodeCopy | None = None) -> NodeCopy:
    """Copy `node`, taking from an `earlier` copy what has not been modified since."""
    is_a = getattr(node, "IsA", lambda name: False)
    if not any(map(is_a, _KINDS)):
        given = "Nothing is selected" if node is None else f"It is a {type(node).__name__}"
        raise InputError(
            f"{given} as the {role}. Choose a segmentation, a label map volume or a model."
        )
    if earlier is not None and earlier.stamp == stamp(node):
        return earlier
    name = node.GetName() or node.GetID()
    layers: dict[int, Layer] = {}
    names: dict[int, str] = {}
    with naming(role, name):
        if is_a("vtkMRMLSegmentationNode"):
            decoded, layers = _of_segmentation(node, earlier.layers if earlier else {})
            decode: Decode = lambda options: decoded  # noqa: E731
        elif is_a("vtkMRMLScalarVolumeNode"):
            decode, names = _of_volume(node), _color_names(node)
        else:
            decode = _of_model(node, role) if is_a("vtkMRMLModelNode") else _of_roi(node)
        placement = placement_of(node)
    stored = node.GetStorageNode() and node.GetStorageNode().GetFullNameFromFileName()
    source = NodeSource(name, (Path(stored),) if stored else (), node_id=node.GetID())
    return NodeCopy(source, role, stamp(node), placement, decode, layers, names)


_KINDS = (
    "vtkMRMLSegmentationNode",
    "vtkMRMLScalarVolumeNode",
    "vtkMRMLModelNode",
    "vtkMRMLMarkupsROINode",
)


def _of_segmentation(node: Any, known: dict[int, Layer]) -> tuple[Decoded, dict[int, Layer]]:
    kind = node.GetSegmentation().GetSourceRepresentationName()
    decoded, layers, to_ras = Decoded(), {}, {}
    for segment in segments_of(node):
        data = segment.GetRepresentation(kind)
        part: Voxels | Mesh | Rings | None
        if data is None or not data.GetNumberOfPoints():
            part = None
        elif kind == "Binary labelmap":
            time = data.GetMTime()
            if time not in layers:
                to_ras[time] = matrix_from(data.GetImageToWorldMatrix)
                layers[time] = known.get(time) or _own_crop(_layer(data, to_ras[time]))
            part = Voxels(layers[time], segment.GetLabelValue())
        elif kind == "Closed surface":
            part = mesh_of(data, "ras")
        elif kind == "Planar contour":
            part = rings_of(data, "ras")
        else:
            raise InputError(
                f"Its source representation, {kind}, cannot be measured. In the Segmentations "
                "module, make Binary labelmap or Closed surface the source."
            )
        value = segment.GetLabelValue() if kind == "Binary labelmap" else None
        code = code_of_entry(segment.GetTerminology())
        name = segment.GetName() or node.GetSegmentation().GetSegmentIdBySegment(segment)
        decoded.parts.append((Entry(name, value, code, segment.GetColor()), part))
    if kind == "Binary labelmap":
        set_grid(decoded, node, zip(layers.values(), to_ras.values(), strict=True))
    return decoded, layers


def _layer(image: Any, to_ras: np.ndarray) -> Layer:
    """A view of the image's own memory."""
    scalars = image.GetPointData().GetScalars()
    if scalars is None or scalars.GetNumberOfComponents() != 1:
        raise InputError("It does not hold one label for each voxel. Choose a label map.")
    labels = vtk_to_numpy(scalars).reshape(image.GetDimensions(), order="F")
    return Layer(labels, shifted(to_ras, np.array(image.GetExtent()[::2])))


def _own_crop(layer: Layer) -> Layer:
    crop = cropped(layer)
    kind = np.int32 if crop.labels.dtype.kind == "f" else crop.labels.dtype
    shared = np.may_share_memory(crop.labels, layer.labels)
    return Layer(crop.labels.astype(kind, order="K", copy=shared), crop.affine)


def _of_volume(node: Any) -> Decode:
    image = node.GetImageData()
    if image is None or not image.GetNumberOfPoints():
        return lambda options: Decoded()
    to_ras = matrix_from(node.GetIJKToRASMatrix)
    if node.IsA("vtkMRMLVectorVolumeNode") and image.GetNumberOfScalarComponents() <= 4:
        samples = vtk_to_numpy(image.GetPointData().GetScalars()).copy()
        samples = samples.reshape(*image.GetDimensions()[::-1], -1)
        affine = shifted(to_ras, np.array(image.GetExtent()[::2]))
        return lambda options: _of_picture(samples, affine, options)
    layer = _layer(image, to_ras)
    labels = layer.labels.copy(order="K")
    return lambda options: decode_array(labels, layer.affine, options.threshold)


def _of_picture(samples: np.ndarray, affine: np.ndarray, options: Options) -> Decoded:
    """A mask that was saved in colour, which Slicer loads as a vector volume."""
    if samples.dtype.kind == "f":
        raise InputError("It does not hold one label for each voxel. Choose a label map.")
    picture = from_samples(samples)
    decoded = decode_array(picture.labels.T, affine, None if picture.colored else options.threshold)
    return replace(decoded, colored=picture.colored, notes=decoded.notes + picture.notes)


def _color_names(node: Any) -> dict[int, str]:
    """Slicer's built-in tables are singletons, and their names say nothing about this volume."""
    colors = node.GetDisplayNode() and node.GetDisplayNode().GetColorNode()
    if not (colors and node.IsA("vtkMRMLLabelMapVolumeNode")) or colors.GetSingletonTag():
        return {}
    values = filter(colors.GetColorDefined, range(colors.GetNumberOfColors()))
    return {value: colors.GetColorName(value) for value in values}


def _of_model(node: Any, role: str) -> Decode:
    mesh, surface = node.GetMesh(), vtkPolyData()
    if mesh is not None and mesh.IsA("vtkPolyData"):
        surface.DeepCopy(mesh)
    elif mesh is not None:
        boundary = vtkGeometryFilter()
        boundary.SetInputData(mesh)
        boundary.Update()
        surface.DeepCopy(boundary.GetOutput())
    guessed = _was_guessed_to_be_lps(node)
    # Negating x and y once more undoes what Slicer did when it loaded the file.
    return lambda options: decode_polydata(
        surface,
        "lps" if guessed and options.mesh_space == "ras" else "ras",
        mm_per_mesh_unit(options.mesh_units, role),
    )


def _was_guessed_to_be_lps(node: Any) -> bool:
    """Whether Slicer read the model as LPS from a file that has no SPACE marker."""
    storage, mesh = node.GetStorageNode(), node.GetMesh()
    if not (mesh and storage and storage.IsA("vtkMRMLModelStorageNode")):
        return False
    if storage.GetCoordinateSystem() != storage.CoordinateSystemLPS or text_field(mesh, "SPACE"):
        return False
    with suppress(OSError), Path(storage.GetFullNameFromFileName()).open("rb") as file:
        return not re.search(rb'SPACE=(RAS|LPS)|Name="SPACE"', file.read(_HEADER_BYTES))
    return False


def _of_roi(node: Any) -> Decode:
    if node.GetInsideOut():
        raise InputError(
            "It is set to Inside out, and so has no bounds. Clear that box in the Markups module, "
            "or give a mask of the part to keep."
        )
    x, y, z = node.GetSize()
    cube = vtkCubeSource(x_length=x, y_length=y, z_length=z)
    cube.SetOutputPointsPrecision(cube.DOUBLE_PRECISION)
    cube.Update()
    box = mesh_of(cube.GetOutput(), "ras")
    to_node = as_array(node.GetObjectToNodeMatrix())
    mesh = box and Mesh(transformed(box.vertices, to_node), box.triangles)
    return lambda options: Decoded(parts=[(None, mesh)])
