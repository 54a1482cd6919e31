"""What other tools have of each family, for two masks. As a program: FAMILY TOOL FILE FILE."""

import sys

import numpy as np
import SimpleITK as sitk

from Testing.support import peers


def exacta(reference, candidate, spacing):
    """It has no Betti numbers, and no recall by length."""
    from exacta.functional import cldice

    masks = (mask[None].astype(np.uint8) for mask in (candidate, reference))
    return cldice(*masks, num_classes=2, include_background=False)


def scikit_image(reference, candidate, spacing):
    """Betti numbers and clDice. MetricsReloaded has only clDice, and takes it from here."""
    return peers.topology(reference, candidate)


def mesh_metrics(reference, candidate, spacing):
    from meshmetrics import DistanceMetrics

    metrics = DistanceMetrics()
    metrics.set_input(reference, candidate, spacing=tuple(spacing))
    return [metrics.biou(tolerance) for tolerance in (2, 1)]


def metrics_reloaded(reference, candidate, spacing):
    """Its widths are in voxels, from the outermost voxels' centres."""
    from MetricsReloaded.metrics.pairwise_measures import BinaryPairwiseMeasures

    masks = [mask.astype(np.uint8) for mask in (candidate, reference)]
    return [
        BinaryPairwiseMeasures(*masks, dict_args={"boundary_dist": width}).boundary_iou()
        for width in (1, 2)
    ]


def centroid_shift(reference, candidate, spacing):
    """No tool has the biases or the margin, which are nearly all the work of `direction`."""
    from MetricsReloaded.metrics.pairwise_measures import BinaryPairwiseMeasures

    return BinaryPairwiseMeasures(candidate, reference, pixdim=spacing).com_dist()


BY_FAMILY = {
    "topology": {"exacta, clDice alone": exacta, "scikit-image": scikit_image},
    "boundary": {"MeshMetrics": mesh_metrics, "MetricsReloaded": metrics_reloaded},
    "direction": {"MetricsReloaded, the shift alone": centroid_shift},
    "path": {},
}

if __name__ == "__main__":
    family, tool, *paths = sys.argv[1:]
    images = [sitk.ReadImage(path) for path in paths]
    for pair in peers.cropped_masks(*images).values():
        print(BY_FAMILY[family][tool](*(np.pad(m, 1) for m in pair), images[0].GetSpacing()[::-1]))
