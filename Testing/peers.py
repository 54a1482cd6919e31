"""Other tools, called as their own documentation shows, for tests and benchmarks."""

import numpy as np
import SimpleITK as sitk


def labels_in(*images):
    values = [np.unique(sitk.GetArrayViewFromImage(image)) for image in images]
    return [int(value) for value in np.intersect1d(*values) if value]


def mesh_metrics(reference, candidate):
    """MeshMetrics' values for each label that both images have."""
    from meshmetrics import DistanceMetrics

    reference, candidate = (sitk.DICOMOrient(image, "RAS") for image in (reference, candidate))
    values = {}
    for label in labels_in(reference, candidate):
        metrics = DistanceMetrics()
        metrics.set_input(reference == label, candidate == label)
        values[label] = {
            "hd_mm": metrics.hd(),
            "hd95_mm": metrics.hd(95),
            "assd_mm": metrics.assd(),
            "masd_mm": metrics.masd(),
            "surface_dice_1mm": metrics.nsd(1 + 1e-4),
            "surface_dice_2mm": metrics.nsd(2 + 1e-4),
        }
    return values
