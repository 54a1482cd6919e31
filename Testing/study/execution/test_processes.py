"""Studies in real processes, which crash, are killed, and leave clusters."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.runtime.child import Child
from SegQualityLib.study import run_study
from SegQualityLib.study.execution import scheduling
from Testing.support.cohorts import local_cluster, measure_in_this_process, outputs_of, write_cohort
from Testing.support.wine import skip_under_wine

ROOT = Path(sq.__file__).parents[1]
ABORTING_READER = """
import os, sys
fatal = (os.path.join("truth", "c0.nrrd"), os.path.join("far", "c1.nrrd"))
sys.addaudithook(lambda event, of: event == "open" and str(of[0]).endswith(fatal) and os.abort())
"""


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """The inputs, and the outputs of an unbroken run."""
    truth, methods, out = write_cohort(tmp_path_factory.mktemp("cohort"), 12)
    (methods[0] / "c4.nii.gz").write_text("junk")
    with pytest.MonkeyPatch.context() as patch:
        measure_in_this_process(patch)
        run_study(truth, methods, out)
    return truth, methods, outputs_of(out)


def test_a_reader_that_kills_its_worker_is_blamed_and_tried_again_next_time(tmp_path, monkeypatch):
    arguments = write_cohort(tmp_path, 2)
    (tmp_path / "sitecustomize.py").write_text(ABORTING_READER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    study = run_study(*arguments, threads=1)
    assert [(r["case"], r["method"], r["status"], r["message"][:9]) for r in study.rows] == [
        ("c0", "near", "error", "Reference"),
        ("c0", "far", "error", "Reference"),
        *[("c1", "near", "ok", "")] * 2,
        ("c1", "far", "error", "Candidate"),
    ]
    assert [(row["method"], row["missed"]) for row in study.ranking] == [("near", 0), ("far", 2)]
    (tmp_path / "sitecustomize.py").unlink()
    measure_in_this_process(monkeypatch)
    assert run_study(*arguments).failed == 0


def test_a_script_with_no_main_guard_is_killed_and_then_finishes_its_study(tmp_path, cohort):
    truth, methods, expected = cohort
    script = tmp_path / "script.py"
    script.write_text(
        f"import sys, time; sys.path.insert(0, {str(ROOT)!r}); import SegQualityLib as sq\n"
        "def progress(share, step):\n"
        "    if step.startswith(sys.argv[1]): print(step, flush=True); time.sleep(600)\n"
        "sq.run_study(sys.argv[2], sys.argv[3:], 'out', threads=1, progress=progress)\n"
    )
    with subprocess.Popen(
        [sys.executable, script, "5 of", truth, *methods], cwd=tmp_path, stdout=subprocess.PIPE
    ) as run:
        step = run.stdout.readline()
        try:
            with pytest.raises(sq.InputError, match="still running"):
                run_study(truth, methods, tmp_path / "out")
        finally:
            run.kill()
    assert step.startswith(b"5 of 12 cases")
    steps = []
    run_study(truth, methods, tmp_path / "out", threads=1, progress=lambda _, s: steps.append(s))
    assert "4 of 12 cases" in steps  # The fifth has a broken file.
    assert outputs_of(tmp_path / "out") == expected


def test_a_child_ends_with_its_parents_pipe():
    child = Child(scheduling._WORKER)
    child.process.stdin.close()
    try:
        assert child.process.wait(120) == 0
    finally:
        child.end()


def test_a_missing_package_is_no_methods_fault(tmp_path, monkeypatch):
    truth, methods, out = write_cohort(tmp_path, 2)
    stored = tmp_path / "far/c0.nrrd"
    sitk.WriteImage(sitk.ReadImage(stored), stored.with_suffix(".tif"))
    stored.unlink()
    (tmp_path / "absent").mkdir()
    (tmp_path / "absent/tifffile.py").write_text("raise ModuleNotFoundError(name='tifffile')")
    monkeypatch.syspath_prepend(tmp_path / "absent")
    with pytest.raises(sq.InputError, match=r"c0\.tif.*pip install tifffile") as caught:
        run_study(truth, methods, out)
    assert "tifffile" in caught.value.packages and not (out / "summary.csv").exists()


def test_a_process_pool_gives_the_same_files_and_stays_usable(tmp_path, cohort):
    skip_under_wine("Python's own process pool hangs")
    truth, methods, expected = cohort
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        run_study(truth, methods, tmp_path, executor=pool, threads=1)
        assert pool.submit(abs, -1).result() == 1
    assert outputs_of(tmp_path) == expected


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_files(tmp_path, cohort):
    pytest.importorskip("distributed")
    truth, methods, expected = cohort
    with local_cluster() as cluster:
        victims = [cluster.workers[0].pid]

        def progress(share, step):
            if step.startswith("1 of"):
                os.kill(victims.pop(), 9)

        address = cluster.scheduler_address
        run_study(truth, methods, tmp_path, scheduler=address, progress=progress, threads=1)
    assert not victims
    assert outputs_of(tmp_path) == expected


def test_an_executors_failure_is_no_methods_fault(tmp_path):
    with (
        ThreadPoolExecutor(1, initializer=time.sleep, initargs=("never",)) as broken,
        pytest.raises(sq.InputError, match="The executor failed"),
    ):
        run_study(*write_cohort(tmp_path, 3), executor=broken)
    assert not list(tmp_path.glob("out/**/*.json"))


def test_a_worker_that_cannot_start_is_no_files_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduling, "_WORKER", "a_missing_library")
    with pytest.raises(sq.InputError, match=r"did not start .*a_missing_library"):
        run_study(*write_cohort(tmp_path, 1))


def test_the_command_leaves_numba_and_matplotlib_to_its_children(tmp_path):
    truth, methods, out = write_cohort(tmp_path, 1)
    script = (
        "import sys; from SegQualityLib.cli.main import main; main(sys.argv[1:]); "
        "print({'numba', 'matplotlib', 'scipy'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", script, "batch", truth, *methods, "-o", out]
    assert subprocess.check_output(command, cwd=ROOT).split()[-1] == b"set()"
    assert (out / "report.html").exists() and (out / "paper/distributions.pdf").exists()
