"""The scan that was segmented, which is shown under the segments and never measured."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..geometry.grid import Grid
from .decoded import LPS_TO_RAS
from .formats.utf8 import utf8_paths

Scan = tuple[np.ndarray, np.ndarray]
"""The grey levels, indexed [i, j, k], and their affine."""


def read_scan(path: Path, grid: Grid | None) -> Scan | None:
    """A file or a DICOM series, or None if it cannot be read. `grid` is the reference's."""
    import SimpleITK as sitk

    try:
        with utf8_paths():
            series = sitk.ImageSeriesReader.GetGDCMSeriesFileNames
            image = sitk.ReadImage(series(str(path)) if path.is_dir() else path)
    except RuntimeError:
        return None
    array, size = sitk.GetArrayFromImage(image), image.GetDimension()
    if image.GetNumberOfComponentsPerPixel() > 1:
        array = array[..., :3].mean(axis=-1, dtype=np.float32)
    array = np.atleast_3d(array.T[(..., 0) if size > 3 else ...])
    if size == 2 and grid and grid.shape == array.shape:
        return array, grid.affine  # A picture lies where its masks were put.
    axes, kept = np.reshape(image.GetDirection(), (size, size)) * image.GetSpacing(), min(size, 3)
    affine = np.eye(4)
    affine[:kept, :kept], affine[:kept, 3] = axes[:kept, :kept], image.GetOrigin()[:kept]
    return array, LPS_TO_RAS @ affine
