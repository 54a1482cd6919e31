"""NumPy's .npy and .npz files. Nothing in them is ever unpickled."""

from __future__ import annotations

from typing import IO
from zipfile import ZipFile

from numpy.lib import format as npy

from ...runtime.exceptions import InputError
from ..arrays import decode_any_array
from ..decoded import Decoded, Entry, Voxels
from ..limits import check_voxels
from ..reading import Reading
from ..values.channels import ExtraAxes
from ..values.voxels import cropped, is_one_mask


def decode(reading: Reading) -> Decoded:
    if reading.suffix == ".npy":
        with reading.path.open("rb") as file:
            return _decode(file, reading, reading.axes)
    with ZipFile(reading.path) as archive:
        names = archive.namelist()
        if len(names) > 1:
            return _named_masks(archive, reading)
        with archive.open(names[0]) as member:
            return _decode(member, reading, reading.axes)


def _decode(file: IO[bytes], reading: Reading, axes: ExtraAxes) -> Decoded:
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    check_voxels(shape)
    if dtype.hasobject:
        raise InputError(
            "It holds pickled Python objects, which could run code and are never read. Save the "
            "array of labels by itself."
        )
    file.seek(0)
    array = npy.read_array(file, allow_pickle=False)
    return decode_any_array(array, reading.spacing, reading.threshold, axes)


def _named_masks(archive: ZipFile, reading: Reading) -> Decoded:
    names = [name.removesuffix(".npy") for name in archive.namelist()]
    several = InputError(
        f"It holds the arrays {', '.join(names)}, which are not masks of one shape. Save the "
        "labels by themselves, or one mask for each structure."
    )
    whole = Decoded(takes_spacing=True)
    for name, stored in zip(names, archive.namelist(), strict=True):
        with archive.open(stored) as member:
            try:
                one = _decode(member, reading, ExtraAxes())
            except InputError as error:
                raise InputError(f"{several} Of {name}: {error}") from None
        assert one.plain and one.grid
        layer = cropped(one.plain)
        if not is_one_mask(layer.labels) or (whole.grid and whole.grid[0] != one.grid[0]):
            raise several
        whole.grid, whole.notes = one.grid, list(dict.fromkeys(whole.notes + one.notes))
        whole.parts.append((Entry(name), Voxels(layer) if layer.labels.size else None))
    return whole
