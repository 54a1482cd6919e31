"""The `segquality` command as a whole process, from its start to its exit."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import SimpleITK as sitk

from Testing.Benchmarks.inputs import balls_in_a_grid
from Testing.Benchmarks.timing import Case, data_folder
from Testing.support.real_data import REAL_PAIRS

MESH_METRICS = """
import sys, SimpleITK, meshmetrics
images = [SimpleITK.ReadImage(path) for path in sys.argv[1:]]
wanted = "hd", "masd", "assd", "nsd", "dsc", "iou"
print(meshmetrics.compute_metrics_multilabel(*images, taus=(1, 2), metrics=wanted, n_jobs=2))
"""


def python(*words, **variables):
    environment = os.environ | variables
    subprocess.run([sys.executable, *words], check=True, capture_output=True, env=environment)


def first_run(*words):
    with tempfile.TemporaryDirectory() as cache:
        python("-m", "SegQualityLib", *words, NUMBA_CACHE_DIR=cache)


def cases():
    segquality = partial(python, "-m", "SegQualityLib")
    with tempfile.TemporaryDirectory() as folder:
        tiny = [Path(folder) / f"{seed}.nrrd" for seed in (0, 1)]
        for seed, path in enumerate(tiny):
            sitk.WriteImage(
                sitk.GetImageFromArray(balls_in_a_grid((24,) * 3, (1, 1, 1), seed)), path
            )
        head = [data_folder() / path for path in REAL_PAIRS["ct_head_neck_raters"]]
        for name, paths, target in ("a tiny pair", tiny, 1), ("ct_head_neck_raters", head, 5):
            theirs = {"MeshMetrics": partial(python, "-c", MESH_METRICS, *paths)}
            yield Case(f"compare: {name}", partial(segquality, "compare", *paths), theirs, target)
        yield Case("slices: ct_head_neck_raters", partial(segquality, "slices", *head))
        glioma = sorted(
            (data_folder() / "glioma_five_algorithms").iterdir(), key=lambda p: "mav" not in p.name
        )
        yield Case("rank: five gliomas", partial(segquality, "rank", *glioma))

        imports = {
            "importing numba, scipy and vtk": partial(
                python, "-c", "import numba, scipy.ndimage, vtk"
            )
        }
        meshes = sorted((data_folder() / "cortex_surfaces").glob("*.vtk"))
        firsts = {
            "label maps": ("compare", *tiny),
            "meshes": ("compare", *meshes),
            "slices": ("slices", *tiny),
        }
        for name, words in firsts.items():
            yield Case(f"first run: {name}", partial(first_run, *words), imports, 1 / 15, cold=True)
