"""`python -m Testing.Benchmarks.features`: each feature from files, through each interface.

There are no peers here. The table shows what a feature costs beside the others, and what an
interface adds.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import SegQualityLib as sq
from SegQualityLib import scene
from Testing.Benchmarks.timing import best_seconds, data_folder
from Testing.support.application import Application
from Testing.support.real_data import REAL_PAIRS

ORGANS, GLIOMAS = REAL_PAIRS["ct_many_labels"], "glioma_five_algorithms/*"
BRATS = {"protocol": "brats2023-gli", "label_names": {1: "NCR", 2: "ED", 4: "ET"}}
FEATURES = {
    "Default": ("compare", ORGANS, {}),
    **{
        f"`{family}`": ("compare", ORGANS, {"metrics": [family]})
        for family in ("overlap", "lesions", "topology", "boundary", "direction", "path")
    },
    "A convention": ("compare", ORGANS, {"convention": "monai"}),
    "Slicer's surface": ("compare", ORGANS, {"surface": "slicer"}),
    "`within` a box": ("compare", ORGANS, {"within": [-99.3, -999, -999, 20.2, 999, 999]}),
    "`align`": ("compare", ORGANS, {"align": "rigid"}),
    "Slices": ("slices", ORGANS, {}),
    "Oblique slices": ("slices", ORGANS, {"plane": [1, 0, 1]}),
    "Two grids, `ms_lesions`": ("compare", "ms_lesions/*", {}),
    "A challenge's protocol": ("compare", REAL_PAIRS["glioma"], BRATS),
    "Meshes, `cortex_surfaces`": ("compare", "cortex_surfaces/*.vtk", {}),
    "A structure set, with itself": ("compare", ["dicom/breast_rtstruct.dcm"] * 2, {}),
    "Ranking of gliomas": ("rank", GLIOMAS, {}),
    "Raters of gliomas": ("raters", GLIOMAS, {}),
}
"""The command, its files and its options."""
IN_PYTHON = {
    "compare": sq.compare,
    "slices": sq.compare_slices,
    "rank": lambda first, *others, **options: sq.rank(first, others, **options),
    "raters": lambda *inputs, **options: sq.compare_raters(inputs, **options),
}
IN_A_SCENE = {
    "compare": scene.compare_nodes,
    "slices": scene.compare_node_slices,
    "rank": lambda first, *others, **options: scene.rank_nodes(first, others, **options),
}
OUTPUTS = {
    "Error regions": ("--errors", "errors.csv", lambda result, path: result.save(path, "errors")),
    "Lesion rows": ("--lesions", "rows.csv", lambda result, path: result.save(path, "lesions")),
    "Worst slices": ("--plot", "plot.png", lambda result, path: result.plot().savefig(path)),
    "A pair's report": ("--report", "report.html", lambda result, path: result.report(path)),
}
"""The flag, its file, and the same in Python."""


def command(*words, **options):
    for name, value in options.items():
        if isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        words += (f"--{name.replace('_', '-')}", *(value if isinstance(value, list) else [value]))
    words = [sys.executable, "-m", "SegQualityLib", *map(str, words)]
    return partial(subprocess.run, words, check=True, capture_output=True)


def in_a_scene(application, kind, paths, options):
    if kind not in IN_A_SCENE or paths[0].suffix not in (".gz", ".nrrd"):
        return None
    measure = partial(IN_A_SCENE[kind], *map(application.load_segmentation, paths), **options)
    return lambda: scene.show_result(application.scene, measure(), segments=[])


def paths_of(files):
    if isinstance(files, str):
        return sorted(data_folder().glob(files))
    return [data_folder() / name for name in files]


def print_row(name, *runs):
    """Each is first run once, to compile what it needs."""
    cells = [f"{best_seconds(run, 0.8, warm=True):.2g}" if run else "" for run in runs]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    print("| Feature | Python, s | The command, s | A scene, s |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        application, organs = Application(Path(folder)), paths_of(ORGANS)
        for name, (kind, files, options) in FEATURES.items():
            paths = paths_of(files)
            print_row(
                name,
                partial(IN_PYTHON[kind], *paths, **options),
                command(kind, *paths, **options),
                in_a_scene(application, kind, paths, options),
            )
        for name, (flag, file, write) in OUTPUTS.items():
            path = Path(folder, file)
            print_row(
                name,
                lambda write=write, path=path: write(sq.compare(*organs), path),
                command("compare", *organs, flag, path),
                None,
            )
        gliomas, path = paths_of(GLIOMAS), Path(folder, "consensus.seg.nrrd")
        print_row(
            "STAPLE of gliomas, saved",
            lambda: sq.consensus(gliomas, method="staple").save(path),
            command("consensus", *gliomas, method="staple", output=path),
            None,
        )


if __name__ == "__main__":
    main()
