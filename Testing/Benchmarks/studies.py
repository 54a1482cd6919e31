"""Studies at full size: `python -m Testing.Benchmarks.studies [CHECK ...]`.

`cohort`, `throughput` and `memory` time the `segquality batch` command, start-up and report
included. `correctness`, which runs only if it is named, has 200 cases and 3 methods, with bad
files, kills and a cluster.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.study import open_study
from Testing.Benchmarks.inputs import cohort_files
from Testing.Benchmarks.timing import data_folder, peak_megabytes
from Testing.support.cohorts import comparable, local_cluster, outputs_of

METHODS = ("isen-20", "sanet0-20", "scan-20")


def cut_glioma_cases(folder, count, size=32):
    """Cubes cut at random from a glioma's majority vote and three algorithms' results."""
    images = {
        name: sitk.ReadImage(data_folder() / f"glioma_five_algorithms/{name}.nii.gz")
        for name in ("mav", *METHODS)
    }
    tumour = np.argwhere(sitk.GetArrayViewFromImage(images["mav"]))[:, ::-1]
    corners = np.random.default_rng(0).choice(tumour, count) - size // 2
    corners = corners.clip(0, np.array(images["mav"].GetSize()) - size)
    for (name, image), suffix in zip(images.items(), ("nii.gz", "nrrd", "mha", "nii"), strict=True):
        (folder / name).mkdir(parents=True)
        for case, corner in enumerate(corners.tolist()):
            cube = sitk.RegionOfInterest(image, [size] * 3, corner)
            sitk.WriteImage(cube, folder / name / f"case{case}.{suffix}")
    return [folder / name for name in images]


def spoil(folders):
    """In each folder: files that are cut short, junk, of no length, without labels, and gone."""
    choose = random.Random(0)
    for folder in folders:
        cut, junk, nothing, blank, gone = choose.sample(sorted(folder.iterdir()), 5)
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
        junk.write_text("not an image")
        nothing.write_bytes(b"")
        sitk.WriteImage(sitk.ReadImage(blank) * 0, blank)
        gone.unlink()


def copy_brain_cases(folder, count):
    for name in ("reference", "compare"):
        (folder / name).mkdir(parents=True)
        for case in range(count):
            source = data_folder() / f"brain_tissue/{name}.nii.gz"
            shutil.copyfile(source, folder / name / f"case{case}.nii.gz")
    return [folder / "reference", folder / "compare"]


def start_batch(folders, output, *flags):
    command = [sys.executable, "-m", "SegQualityLib", "batch", *folders, "--output", output, *flags]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def seconds_of_batch(folders, output, *flags, status=0):
    start = time.perf_counter()
    assert start_batch(folders, output, *flags).wait() == status
    return time.perf_counter() - start


def saved(output):
    return len(list(output.glob("measured/*/[!.]*.json")))


def wait_until_saved(run, output, count):
    while run.poll() is None and saved(output) < count:
        time.sleep(0.05)


def check_rows(study):
    """Every row is that of `compare`, and every error is one that `compare` raises."""
    by_pair = {}
    for row in study.rows:
        by_pair.setdefault((row["case"], row["method"]), []).append(row)
    assert len(by_pair) == len(study.cases) * len(study.methods)
    for (case, method), rows in by_pair.items():
        reference, candidate = study.files(case, method)
        try:
            alone = sq.compare(reference, candidate or sitk.ReadImage(reference) * 0)
        except (sq.InputError, RuntimeError):
            assert [row["status"] for row in rows] == ["error"], (case, method)
        else:
            names = [column.name for column in alone.columns]
            assert comparable(rows, names) == comparable(alone.rows, names), (case, method)


def correctness(folder):
    folders = cut_glioma_cases(folder, 201)
    spoil(folders)
    seconds_of_batch(folders, folder / "whole", status=1)
    study, expected = open_study(folder / "whole"), outputs_of(folder / "whole")
    check_rows(study)
    print(f"{len(study.cases)} cases, {len(study.rows)} rows, {study.failed} errors: as compare")

    output, choose, stops = folder / "killed", random.Random(), []
    for count in [*sorted(choose.sample(range(600), 7)), 600]:
        run = start_batch(folders, output)
        wait_until_saved(run, output, count)
        time.sleep(choose.random() * (3 if count == 600 else 0.2))
        run.send_signal(signal.SIGINT if len(stops) % 2 else signal.SIGKILL)
        stops.append((saved(output), run.wait()))
    seconds_of_batch(folders, output, status=1)
    assert outputs_of(output) == expected
    print(f"Stopped at (pairs saved, status) {stops} and resumed: the same files")

    output = folder / "cluster"
    with local_cluster() as cluster:
        run = start_batch(folders, output, "--scheduler", cluster.scheduler_address)
        wait_until_saved(run, output, 300)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert run.wait() == 1
    assert outputs_of(output) == expected
    print("On Dask, with a worker killed midway: the same files")


def throughput(folder, count=20):
    """On one core and on two, and against MeshMetrics on two, whose start-up is not counted.

    The command is held to its cores, so that nothing of a one-core run spills over.
    """
    folders, allowed, seconds = copy_brain_cases(folder, count), os.sched_getaffinity(0), []
    for used in (1, 2):
        os.sched_setaffinity(0, sorted(allowed)[:used])
        seconds.append(seconds_of_batch(folders, folder / f"on{used}"))
    os.sched_setaffinity(0, allowed)
    one, two = seconds
    print(f"{count} brain cases: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f}x")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        pair = [each / "case0.nii.gz" for each in folders]
        ours, theirs = two / count, max(pool.map(seconds_of_meshmetrics, [pair, pair])) / 2
    print(f"A case on two cores: {ours:.2f} s; MeshMetrics {theirs:.1f} s: {theirs / ours:.1f}x")


def memory(folder):
    def peak(count):
        folders = cut_glioma_cases(folder / str(count), count)
        output = folder / f"out{count}"
        return peak_megabytes(lambda: seconds_of_batch(folders, output, "--threads", "2"))

    few, many = peak(20), peak(200)
    print(f"All processes: {few:.0f} MB for 20 cases, {many:.0f} MB for 200: {many / few - 1:+.0%}")


def seconds_of_meshmetrics(files):
    from MeshMetrics import DistanceMetrics

    start = time.perf_counter()
    reference, candidate = map(sitk.ReadImage, files)
    for label in np.unique(sitk.GetArrayViewFromImage(reference))[1:].tolist():
        peer = DistanceMetrics()
        peer.set_input(reference == label, candidate == label)
        peer.dsc(), peer.hd(), peer.hd(95), peer.masd(), peer.assd(), peer.nsd(1), peer.nsd(2)
    return time.perf_counter() - start


EXACTA_LOOP = """
import csv, pathlib, sys, SimpleITK as sitk
from Testing.support.peers import exacta
*folders, output = map(pathlib.Path, sys.argv[1:])
with output.open("w", newline="") as file:
    for paths in zip(*(sorted(folder.iterdir()) for folder in folders)):
        images = [sitk.ReadImage(path) for path in paths]
        arrays = [sitk.GetArrayFromImage(image) for image in images]
        classes = int(max(array.max() for array in arrays)) + 1
        columns = exacta(*arrays, images[0].GetSpacing()[::-1], classes, "voxels").values()
        csv.writer(file).writerows((paths[0].name, *row) for row in zip(*(c[0] for c in columns)))
"""


def cohort(folder, rounds=2):
    """Both are whole processes, timed from their start, in turns; the best round counts."""
    folders, seconds = [path.parent for path in cohort_files()[0]], []
    for output in (folder / str(number) for number in range(rounds)):
        start = time.time()
        whole = seconds_of_batch(folders, output)
        tables = max(file.stat().st_mtime for file in output.glob("*.csv")) - start
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", EXACTA_LOOP, *folders, output / "peer"], check=True)
        seconds.append((tables, whole, time.perf_counter() - start))
    tables, whole, theirs = np.min(seconds, axis=0)
    print(f"head_neck_cohort, by a loop of exacta to its one table: {theirs:.2f} s")
    print(f"  until the CSV tables are written: {tables:.2f} s: {theirs / tables:.2f}x")
    print(f"  to the exit, with report and paper: {whole:.2f} s: {theirs / whole:.2f}x")


def main():
    checks = {check.__name__: check for check in (cohort, throughput, memory, correctness)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks)[:-1], help=", ".join(checks))
    names = parser.parse_args().checks
    with tempfile.TemporaryDirectory() as scratch:
        first = Path(scratch, "compiling")
        seconds_of_batch(cut_glioma_cases(first, 2), first / "out")
        for name in names:
            checks[name](Path(scratch, name))


if __name__ == "__main__":
    main()
