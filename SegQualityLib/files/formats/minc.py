"""MINC 1 and 2. Their coordinates are RAS, which ITK's reader would take for LPS."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import nibabel
import numpy as np

from ..decoded import Decoded
from ..limits import check_geometry, check_voxels
from ..reading import Reading, unsupported
from ..values.channels import decode_slabs
from ..values.voxels import unscaled
from .streams import Stream

_SLICES = 32
"""Read at once: MINC 2 is usually packed in blocks of this side."""
_PIECE = 2**16
"""Values that are rounded at once, so that they stay in the processor's cache."""


def decode(reading: Reading) -> Decoded:
    Stream.of_file(reading.path).verify()
    try:
        image = nibabel.load(reading.path)
    except KeyError as error:
        if error.args == ("vector_dimension",):
            raise unsupported("a vector in each voxel", "Save it as NIfTI.") from None
        raise
    assert isinstance(image, nibabel.Minc1Image)
    if image.ndim not in (3, 4):
        raise unsupported(f"{image.ndim} axes", "Save it as a 3D NIfTI.")
    check_voxels(image.shape)
    affine = np.array(image.affine)[:, [2, 1, 0, 3]]  # The last axis is the fastest.
    check_geometry(np.linalg.norm(affine[:3, :3], axis=0), affine)
    axes = replace(reading.axes, channels=reading.axes.channels and "last")
    return decode_slabs(partial(_slabs, image), image.shape[::-1], affine, axes, reading.threshold)


def _slabs(image: Any) -> Iterator[np.ndarray]:
    """nibabel scales every integer to a 64-bit float, so the whole image is never asked for."""
    stored = image.get_data_dtype()

    def scaled() -> Iterator[np.ndarray]:
        for first in range(0, image.shape[0], _SLICES):
            slab = image.dataobj[first : first + _SLICES].ravel()
            yield from np.array_split(slab, 1 + slab.size // _PIECE)

    @cache
    def step() -> float:
        extent = np.ptp([(piece.min(), piece.max()) for piece in scaled()])
        return float(extent) / (2 ** (8 * stored.itemsize) - 1)

    for piece in scaled():
        is_exact = stored.kind == "f" or np.array_equal(piece, np.rint(piece))
        yield piece if is_exact else unscaled(piece, step())
