"""FreeSurfer's MGH and MGZ volumes."""

import math
from functools import partial

import numpy as np
from nibabel.freesurfer.mghformat import DATA_OFFSET, MGHHeader, header_dtype

from ..decoded import Decoded
from ..limits import check_geometry, check_voxels
from ..reading import Reading, unsupported
from ..values.channels import decode_slabs
from .streams import Stream


def decode(reading: Reading) -> Decoded:
    stream = Stream.of_file(reading.path)
    header = MGHHeader(stream.start(DATA_OFFSET)[: header_dtype.itemsize].ljust(DATA_OFFSET, b"\0"))
    sizes = header["dims"].tolist()
    if min(sizes) < 1:
        raise reading.damaged()
    check_voxels(sizes)
    try:
        dtype = header.get_data_dtype()
    except KeyError:
        raise unsupported(f"the data type {header['type']}", "Store labels as integers.") from None
    affine = np.array(header.get_affine(), float)
    check_geometry(header["delta"], affine)
    slabs = partial(stream.slabs, dtype, math.prod(sizes), DATA_OFFSET)
    return decode_slabs(slabs, sizes, affine, reading.axes, reading.threshold)
