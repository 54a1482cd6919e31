"""FreeSurfer's MGH and MGZ volumes."""

import gzip
import math

import numpy as np
from nibabel.freesurfer.mghformat import MGHImage

from ..decoded import Decoded
from ..limits import check_voxels
from ..reading import Reading
from ..voxels import check_one_volume, decode_array


def decode(reading: Reading) -> Decoded:
    stored = reading.path.read_bytes()
    image = MGHImage.from_bytes(gzip.decompress(stored) if reading.suffix == ".mgz" else stored)
    check_voxels(image.shape)
    check_one_volume(math.prod(image.shape[3:]))
    array = np.asarray(image.dataobj).reshape(image.shape[:3], order="F")
    return decode_array(array, np.array(image.affine, float), reading.threshold)
