"""The built-in protocols, on arrays in memory. BraTS's and ISLES's own scripts are no packages."""

from functools import partial

import numpy as np
import SimpleITK as sitk
from exacta import lesions
from PIL import Image
from stardist.matching import matching

import SegQualityLib as sq
from Testing.Benchmarks.inputs import real_images
from Testing.Benchmarks.timing import Case, data_folder
from Testing.support.challenge_cases import disturbed_lesions, disturbed_nuclei


def case(protocol, name, arrays, peer, function, target):
    ours = partial(sq.compare, *arrays, spacing=1, protocol=protocol)
    theirs = partial(function, *arrays)
    theirs()  # It may compile too.
    return Case(f"{protocol}: {name}", ours, {peer: theirs}, target)


def exacta_brats(challenge, reference, candidate):
    regions = (lesions.brats_regions(labels[None]) for labels in (candidate, reference))
    return lesions.brats2023(*regions, challenge=challenge, spacing=(1.0, 1.0, 1.0))


def exacta_overlap(reference, candidate):
    """Its nearest to ISLES's scores."""
    options = {"connectivity": 3, "num_classes": 2, "include_background": False}
    return lesions.evaluate(candidate[None], reference[None], matching="overlap", **options)


def by_stardist(reference, candidate):
    """It counts overlaps, and matches and scores them at each of the ten thresholds."""
    thresholds = np.linspace(0.5, 0.95, 10).round(2).tolist()
    return np.mean([found.accuracy for found in matching(reference, candidate, thresholds)])


def cases():
    glioma = [
        sitk.GetArrayFromImage(image).clip(0, 3).astype("u1") for image in real_images("glioma")
    ]
    brain = sitk.ReadImage(data_folder() / "ms_lesions/consensus_1mm.nii.gz")
    mask = (sitk.GetArrayFromImage(brain) > 0).astype("u1")
    many = [mask, disturbed_lesions(mask, 1)]
    for challenge, name, arrays in (
        *((challenge, "a glioma", glioma) for challenge in ("GLI", "MEN", "MET")),
        ("MET", "ms_lesions in every region", [3 * array for array in many]),
    ):
        theirs = partial(exacta_brats, challenge)
        yield case(f"brats2023-{challenge.lower()}", name, arrays, "exacta", theirs, 2)
    yield case("isles22", "ms_lesions", many, "exacta", exacta_overlap, 2)

    for file in ("dsb2018_manual.tif", "ovarian_he_algorithm.png"):
        labels = np.array(Image.open(data_folder() / "nuclei_2d" / file))
        name, both = f"{len(np.unique(labels)) - 1:,} nuclei", [labels, disturbed_nuclei(labels, 1)]
        yield case("dsb2018", name, both, "StarDist", by_stardist, 20)
