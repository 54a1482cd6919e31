"""Several raters: STAPLE against SimpleITK, all pairs against separate comparisons, and memory."""

import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.measure.raters.votes import Votes
from Testing.Benchmarks.timing import Case, data_folder

SCAN = 150, 512, 512


def in_their_box(arrays):
    box = tuple(slice(at.min(), at.max() + 1) for at in np.nonzero(np.any(arrays, axis=0)))
    return [np.ascontiguousarray(array[box], np.uint8) for array in arrays]


def staple(name, groups):
    """The whole call on arrays, and then STAPLE alone; all in the box round the raters' union."""
    images = [[sitk.GetImageFromArray(array) for array in group] for group in groups]
    maps = [[sq.Labelmap(array.T, np.eye(4)) for array in group] for group in groups]
    masks = [list(sq.consensus(group).masks["1"].values()) for group in maps]
    peer = {"SimpleITK": lambda: [sitk.STAPLE(group) >= 0.5 for group in images]}
    yield Case(f"STAPLE alone, {name}", lambda: [Votes(own).staple() for own in masks], peer, 10)
    yield Case(
        f"Consensus by STAPLE, {name}",
        lambda: [sq.consensus(group, "staple") for group in maps],
        peer,
        10,
    )


def all_pairs(name, inputs, target):
    separately = {
        "ten calls of compare": lambda: [sq.compare(*two) for two in combinations(inputs, 2)]
    }
    return Case(
        f"All pairs of five, {name}", partial(sq.compare_raters, inputs), separately, target
    )


def write_organs(path, seed):
    """Twenty ellipsoids that fill the scan to its edges, each drawn a little differently."""
    random, labels = np.random.default_rng(seed), np.zeros(SCAN, np.uint8)
    k, j, i = np.ogrid[-1:1:75j, -1:1:102j, -1:1:256j]
    for value, place in enumerate(np.ndindex(2, 5, 2), 1):
        sizes, shifts = random.normal(0.92, 0.02, 3), random.normal(0, 0.02, 3)
        inside = (
            sum(((x - s) / r) ** 2 for x, s, r in zip((k, j, i), shifts, sizes, strict=True)) < 1
        )
        box = (
            slice(at * size, (at + 1) * size) for at, size in zip(place, inside.shape, strict=True)
        )
        labels[tuple(box)][inside] = value
    sitk.WriteImage(sitk.GetImageFromArray(labels.astype(np.int16)), path, True, 1)
    return path


def array_of(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


def cases():
    gliomas = sorted((data_folder() / "glioma_five_algorithms").glob("*-20.nii.gz"))
    if gliomas:
        arrays = [array_of(path) for path in gliomas]
        yield from staple("five of a glioma", [in_their_box([array > 0 for array in arrays])])
        readers = sorted((data_folder() / "lung_nodule_readers").glob("reader_*"))
        names = sorted(path.name for path in readers[0].iterdir())
        nodules = [in_their_box([array_of(reader / name) for reader in readers]) for name in names]
        yield from staple("four of 40 nodules", nodules)
        yield all_pairs("files", gliomas, 1 / 0.6)
        yield all_pairs("arrays", [sq.Labelmap(array.T, np.eye(4)) for array in arrays], 1 / 0.6)


def crowd():
    """Too slow to repeat: `python -m Testing.Benchmarks.raters` runs it once."""
    import time

    from Testing.Benchmarks.timing import peak_megabytes

    with tempfile.TemporaryDirectory() as folder:
        paths = [write_organs(Path(folder, f"{seed}.nrrd"), seed) for seed in range(20)]
        for name, run in {
            "STAPLE": lambda: sq.consensus(paths, "staple"),
            "All pairs, and each against the others": lambda: sq.compare_raters(paths).raters,
        }.items():
            start, megabytes = time.perf_counter(), peak_megabytes(run)
            print(
                f"{name}, 20 raters: {time.perf_counter() - start:.0f} s, {megabytes:.0f} MB more"
            )


if __name__ == "__main__":
    crowd()
