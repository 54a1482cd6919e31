"""MINC 1 and 2. Their coordinates are RAS, which ITK's reader would take for LPS."""

import nibabel
import numpy as np

from ..decoded import Decoded
from ..limits import check_geometry, check_voxels
from ..reading import Reading, unsupported
from ..values.channels import decode_in_order
from ..values.voxels import unscaled
from .streams import Stream


def decode(reading: Reading) -> Decoded:
    Stream.of_file(reading.path).verify()
    image = nibabel.load(reading.path)
    assert isinstance(image, nibabel.Minc1Image)
    if image.ndim not in (3, 4):
        raise unsupported(f"{image.ndim} axes", "Save it as a 3D NIfTI.")
    check_voxels(image.shape)
    reading.axes.check(image.shape[:-3])
    affine = np.array(image.affine)[:, [2, 1, 0, 3]]  # The last axis is the fastest.
    check_geometry(np.linalg.norm(affine[:3, :3], axis=0), affine)
    array = np.asarray(image.dataobj).T
    if (stored := image.get_data_dtype()).kind != "f" and array.dtype.kind == "f":
        array = unscaled(array, float(np.ptp(array)) / (2 ** (8 * stored.itemsize) - 1))
    return decode_in_order(array, affine, reading.axes, reading.threshold)
