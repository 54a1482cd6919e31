"""The further families, each alone, with the images in memory and as a whole command.

Each peer is asked for all that it has of the family. It gets each label cropped beforehand, which
is not timed, and both cores. MetricsReloaded is not on PyPI: install it from its repository.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

import SegQualityLib as sq
from Testing.Benchmarks.command_line import python
from Testing.Benchmarks.inputs import balls_in_a_grid, real_images
from Testing.Benchmarks.timing import Case, data_folder
from Testing.support import family_peers, peers
from Testing.support.real_data import REAL_PAIRS
from Testing.support.vessels import BRIDGE, TREE, tubes

TARGETS = {"topology": 2, "boundary": 2}


def images_of(arrays):
    return [sitk.GetImageFromArray(np.ascontiguousarray(array, np.uint8)) for array in arrays]


def on_both_cores(function, masks, spacing):
    if len(masks) == 1:
        return [function(*masks[0], spacing)]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda pair: function(*pair, spacing), masks))


def peers_of(family, name):
    """MeshMetrics, by far the slowest, would take minutes over the largest inputs."""
    left_out = ["MeshMetrics"] if name in ("ct_head_neck_raters", "brain_tissue") else []
    left_out += [] if find_spec("MetricsReloaded") else ["MetricsReloaded"]
    tools = family_peers.BY_FAMILY[family].items()
    return {tool: function for tool, function in tools if tool.split(",")[0] not in left_out}


def pairs():
    yield "small tree", images_of([tubes(TREE), tubes([*TREE, BRIDGE])])
    for name in "ct_head_neck_raters", "ct_many_labels", "brain_tissue":
        yield name, real_images(name)
    noise = np.random.default_rng(0).normal(size=(2, 1024, 1024))
    fields = (ndimage.gaussian_filter(n, 8) for n in (noise[0], noise[0] + noise[1] / 3))
    yield "image", images_of(field > 0 for field in fields)


def cases():
    if not find_spec("MetricsReloaded"):
        print("MetricsReloaded is not installed, so its rows are left out.", file=sys.stderr)
    for name, images in pairs():
        masks = [[np.pad(m, 1) for m in pair] for pair in peers.cropped_masks(*images).values()]
        for family in family_peers.BY_FAMILY:
            tools = {
                tool: partial(on_both_cores, function, masks, images[0].GetSpacing()[::-1])
                for tool, function in peers_of(family, name).items()
            }
            for call in tools.values() if name == "small tree" else ():
                call()  # Its imports are not timed.
            ours = partial(sq.compare, *images, metrics=family)
            yield Case(f"{family}: {name}", ours, tools, TARGETS.get(family))
    for family in family_peers.BY_FAMILY:
        for edge in 100, 215:
            balls = images_of(balls_in_a_grid((edge,) * 3, (1, 1, 1), seed) for seed in (0, 1))
            yield Case(f"{family}: a ball in {edge}³", partial(sq.compare, *balls, metrics=family))
    with tempfile.TemporaryDirectory() as folder:
        small = [Path(folder) / f"{side}.nrrd" for side in (0, 1)]
        for image, path in zip(next(pairs())[1], small, strict=True):
            sitk.WriteImage(image, path)
        head = [data_folder() / path for path in REAL_PAIRS["ct_head_neck_raters"]]
        for name, paths in ("small tree", small), ("ct_head_neck_raters", head):
            for family, target in TARGETS.items():
                ours = partial(
                    python, "-m", "SegQualityLib", "compare", *paths, "--metrics", family
                )
                theirs = {
                    tool: partial(python, "-m", family_peers.__name__, family, tool, *paths)
                    for tool in peers_of(family, name)
                }
                yield Case(f"command, {family}: {name}", ours, theirs, target)
