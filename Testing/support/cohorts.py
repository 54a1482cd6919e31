"""Small studies on disk, whose scores follow from counting voxels."""

import json
import math
import threading

import numpy as np
import SimpleITK as sitk

from SegQualityLib.runtime.pool import ChildPool
from SegQualityLib.study.execution import measuring, scheduling, worker
from Testing.support.wine import skip_under_wine

_DRAWING = threading.Lock()
"""A child draws one figure at a time; matplotlib's settings are shared by threads."""


def write_boxes(path, shift=0, labels=(1, 2)):
    """Two boxes 8 voxels long, moved along their length: Q is (8 - shift) / (8 + shift)."""
    array = np.zeros((8, 16, 20), np.uint8)
    for label in labels:
        array[2:6, 7 * label - 6 : 7 * label - 2, 2 + shift : 10 + shift] = label
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(sitk.GetImageFromArray(array), path)


def write_named_boxes(path, *names):
    write_boxes(path, labels=range(1, len(names) + 1))
    image = sitk.ReadImage(path)
    for index, name in enumerate(names):
        for key, value in {"ID": index, "Name": name, "LabelValue": index + 1, "Layer": 0}.items():
            image.SetMetaData(f"Segment{index}_{key}", str(value))
    sitk.WriteImage(image, path)


def write_cohort(folder, cases=3):
    """The arguments of `run_study`, for the methods `near` and `far`."""
    for case in range(cases):
        write_boxes(folder / f"truth/c{case}.nrrd")
        write_boxes(folder / f"near/c{case}.nii.gz", case % 3)
        write_boxes(folder / f"far/c{case}.nrrd", 3 + case % 3)
    return folder / "truth", [folder / "near", folder / "far"], folder / "out"


def measure_in_this_process(monkeypatch, figures=False):
    """Spare the children's start-up, and unless asked the paper's figures.

    The list returned gets the name of each pair measured.
    """
    measured = []

    def call(self, function, task, *arguments):
        if function == "draw_figures" and not figures:
            return {}
        if function != "measure":
            with _DRAWING:
                return worker.function(function)(task, *arguments)
        measured.extend(
            f"{method}/{task.reference.name.split('.')[0]}" for method in task.candidates
        )
        return measuring.measure_task(task)

    in_process = type("InProcess", (ChildPool,), {"call": call, "prepare": lambda *_: None})
    for module in (scheduling, worker):
        monkeypatch.setattr(module, "ChildPool", in_process)
    return measured


def outputs_of(folder):
    """Every output's text, with the folder's own name left out."""
    files, own = [file for file in folder.iterdir() if file.is_file()], json.dumps(str(folder))
    return {file.name: file.read_text(encoding="utf-8").replace(own, "") for file in files}


def local_cluster():
    """Two Dask workers that listen on this computer alone, with no dashboard."""
    from distributed import LocalCluster

    skip_under_wine("a Dask cluster never starts")
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


def comparable(rows, names):
    """The rows' values, with None for NaN, which equals nothing."""
    values = ([row[name] for name in names] for row in rows)
    return [[None if isinstance(v, float) and math.isnan(v) else v for v in row] for row in values]
