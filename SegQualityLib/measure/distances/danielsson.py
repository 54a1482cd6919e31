"""Distances as Plastimatch, and so SlicerRT, reads them from Danielsson's distance map."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...geometry.limit import Limit
from ...geometry.mask import Mask, mask_of, on_one_array
from ...geometry.shape import transformed
from ...kernels.conventions.danielsson import WAY, propagate
from ...runtime.threads import Workers
from .conventions import boundary_voxels
from .directed import Directed, accuracies_mm
from .limited_cells import limited_cells
from .samples import Samples


def both_ways_by_danielsson(
    masks: Sequence[Mask], limit: Limit | None, workers: Workers
) -> list[Directed]:
    """Between the boundary voxels of two masks on one lattice; none if a side has none.

    The scans follow the axes in which the first mask was stored.
    """
    rims = [rim for mask in masks if (rim := _rim(mask, limit))]
    joint = on_one_array([*rims, *masks], 1) if len(rims) == 2 else None
    if joint is None:
        return []
    arrays, affine = joint
    axes, spacing = np.abs(masks[0].stored_axes).argmax(axis=0), masks[0].grid.spacing_mm
    forwards = [slice(None, None, step) for step in masks[0].stored_axes.sum(axis=0)]

    def directed(side: int) -> Directed:
        source, target, inside = arrays[side], arrays[1 - side], arrays[3 - side]
        stored = target.transpose(axes)[tuple(forwards)]
        ways = np.zeros(stored.shape, WAY, order="F")
        ways["squared_mm2"][~stored] = np.inf
        propagate(ways.ravel("F"), *stored.shape[:2], spacing[axes].astype(np.float32) ** 2)
        steps = ways[tuple(forwards)].transpose(np.argsort(axes))[source]["steps"]
        distances = np.linalg.norm(steps * spacing[axes], axis=1)
        outward = np.where(inside[source], -distances, distances).sum()
        worst = transformed(np.argwhere(source)[[distances.argmax()]], affine)[0]
        samples = Samples(distances, np.ones(len(distances)))
        margin_mm = accuracies_mm(spacing.min())[0]
        return Directed.of(samples, outward, [*worst.tolist(), distances.max()], margin_mm)

    return workers.map(directed, (0, 1))


def _rim(mask: Mask, limit: Limit | None) -> Mask | None:
    own = limited_cells(mask, limit)
    return mask_of(boundary_voxels(own.cells.cases, own.known).T == 1, own.cells.affine)
