"""Whole studies: their rows, their failures, and what is measured again."""

import errno
import json
import os
import threading
from pathlib import Path

import nibabel
import numpy as np
import PIL
import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.cli.main import main
from SegQualityLib.study import conclusion, open_study, run_study
from SegQualityLib.study.execution import measuring, store
from Testing.support.cohorts import (
    comparable,
    measure_in_this_process,
    outputs_of,
    write_boxes,
    write_cohort,
    write_named_boxes,
)


@pytest.fixture
def measured(monkeypatch):
    return measure_in_this_process(monkeypatch)


@pytest.fixture(autouse=True)
def without_report(monkeypatch, measured):
    monkeypatch.setattr(conclusion, "find_spec", lambda name: None)


def rows_of(study, case, method, table="results"):
    return [r for r in study.table(table) if (r["case"], r["method"]) == (case, method)]


def test_rows_are_those_of_compare_and_the_study_opens_again(tmp_path):
    options = {"percentiles": (90,), "tolerances": {"1": 1, "2": 2}}
    run_study(*write_cohort(tmp_path), **options)
    study = open_study(tmp_path / "out/study.json")
    assert (study.options, study.methods, study.failed) == (
        sq.Options(**options),
        ["near", "far"],
        0,
    )
    for case in study.cases:
        for method in study.methods:
            alone = sq.compare(*study.files(case, method), **options)
            names = [column.name for column in alone.columns]
            assert comparable(rows_of(study, case, method), names) == comparable(alone.rows, names)
    assert list(study.rows[0]) == ["case", "method", *names, "message"]
    assert study.summary[0]["mean"] == pytest.approx((1 + 7 / 9 + 6 / 10) / 3)
    assert [(row["method"], row["mean_rank"]) for row in study.ranking] == [("near", 1), ("far", 2)]


def test_without_jinja2_the_tables_are_written_and_a_note_says_why_there_is_no_report(tmp_path):
    study = run_study(*write_cohort(tmp_path, 1))
    assert (study.report, len(study.rows)) == (None, 4)
    assert "jinja2" in study.notes[-1]


def test_broken_missing_and_empty_files_cost_only_their_own_rows(tmp_path):
    arguments = write_cohort(tmp_path, 5)
    (tmp_path / "truth/c0.nrrd").write_text("junk")
    (tmp_path / "near/c1.nii.gz").write_bytes(b"")
    (tmp_path / "near/c2.nii.gz").unlink()
    write_boxes(tmp_path / "near/c3.nii.gz", labels=())
    study = run_study(*arguments)
    statuses = [[row["status"] for row in rows_of(study, f"c{n}", "near")] for n in range(5)]
    assert statuses == [["error"], ["error"], ["missed"] * 2, ["missed"] * 2, ["ok"] * 2]
    assert f"truth{os.sep}c0.nrrd" in rows_of(study, "c0", "far")[0]["message"]
    assert str(tmp_path) not in (study.folder / "results.csv").read_text()
    counts = [study.summary[0][name] for name in ("ok", "missed", "error", "excluded")]
    assert (counts, study.failed) == ([1, 3, 1, 1], 3)
    assert [(row["method"], row["failed"]) for row in study.ranking] == [("far", 0), ("near", 2)]
    assert study.files("c2", "near")[1] is None


@pytest.mark.parametrize("broken", ["truth", "far"])
def test_a_study_in_which_nothing_can_be_read_stops_with_the_cause(tmp_path, capsys, broken):
    truth, (_, far), out = write_cohort(tmp_path, 1)
    (tmp_path / broken / "c0.nrrd").write_text("junk")
    assert main(["batch", str(truth), str(far), "-o", str(out)]) == 2
    said = capsys.readouterr().err
    assert "No case could be measured" in said and str(tmp_path / broken / "c0.nrrd") in said
    assert not [file for file in out.iterdir() if file.is_file()]


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")])
def test_a_lack_of_memory_is_no_methods_fault(tmp_path, measured, monkeypatch, error):
    truth, methods, out = write_cohort(tmp_path, 2)
    load, failures = measuring.load, [error] * 3

    def load_if_it_fits(path, *arguments):
        if path == tmp_path / "far/c0.nrrd" and failures:
            raise failures.pop()
        return load(path, *arguments)

    monkeypatch.setattr(measuring, "load", load_if_it_fits)
    with pytest.raises(MemoryError, match=r"not enough memory for 1 case \(c0\)"):
        run_study(truth, methods, out)
    measured.clear()
    run_study(truth, methods, out)  # It fails beside others once more, and then fits.
    assert set(measured) == {"near/c0", "far/c0"}
    assert outputs_of(out) == outputs_of(run_study(truth, methods, tmp_path / "whole").folder)


def test_a_segment_that_one_case_lacks_is_no_failure(tmp_path):
    arguments = write_cohort(tmp_path, 2)
    for name in ("truth/c1.nrrd", "near/c1.nii.gz"):
        write_boxes(tmp_path / name, labels=(1,))
    study = run_study(*arguments, segments=[2])
    counts = {r["method"]: (r["ok"], r["spurious"], r["absent"]) for r in study.summary}
    assert (counts, study.failed) == ({"near": (1, 0, 1), "far": (1, 1, 0)}, 0)


def test_a_name_that_one_case_lacks_is_no_failure(tmp_path):
    for folder in ("truth", "net"):
        write_named_boxes(tmp_path / folder / "a.seg.nrrd", "liver", "spleen")
        write_named_boxes(tmp_path / folder / "b.seg.nrrd", "liver")
    options = {"groups": {"organs": ["liver", "spleen"]}, "segments": ["spleen", "organs"]}
    study = run_study(tmp_path / "truth", tmp_path / "net", tmp_path / "out", **options)
    assert [row["status"] for row in study.rows] == ["ok", "ok", "absent", "ok"]
    assert study.notes[0] == "b: Neither input has spleen, which an option names."


def test_a_name_used_twice_costs_only_the_segment_that_has_no_partner(tmp_path):
    write_named_boxes(tmp_path / "truth/a.seg.nrrd", "liver", "spleen")
    write_named_boxes(tmp_path / "net/a.seg.nrrd", "liver", "liver")
    rows = run_study(tmp_path / "truth", tmp_path / "net", tmp_path / "out").rows
    found = [(row["segment"], row["status"], row["q"]) for row in rows]
    assert found == [("liver", "ok", 1), ("spleen", "missed", 0), ("liver", "spurious", 0)]


def test_only_changed_files_and_settings_are_measured_again(tmp_path, measured):
    arguments = write_cohort(tmp_path, 2)

    def measured_now(**options):
        measured.clear()
        run_study(*arguments, **options)
        return sorted(measured)

    (tmp_path / "near/c0.nii.gz").unlink()
    assert len(measured_now()) == 4
    assert measured_now(threads=1, by="hd_mm") == []
    write_boxes(tmp_path / "near/c0.nii.gz")
    assert measured_now() == ["near/c0"]

    changed = tmp_path / "far/c1.nrrd"
    before = changed.stat()
    write_boxes(changed, 1)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert changed.stat().st_size == before.st_size
    assert measured_now() == ["far/c1"]
    assert rows_of(open_study(arguments[2]), "c1", "far")[0]["q"] == 7 / 9

    write_boxes(tmp_path / "truth/c0.nrrd", 1)
    assert measured_now() == ["far/c0", "near/c0"]
    assert len(measured_now(tolerances=3)) == 4


def test_new_code_and_damaged_records_are_measured_again(tmp_path, measured, monkeypatch):
    arguments = write_cohort(tmp_path, 1)
    run_study(*arguments)
    next((tmp_path / "out").glob("measured/*/*.json")).write_text('{"outc')
    run_study(*arguments)
    assert len(measured) == 3
    monkeypatch.setattr(store, "code_digest", lambda: "another")
    run_study(*arguments)
    assert len(measured) == 5


def test_a_study_records_the_versions_of_the_libraries_that_read(tmp_path):
    versions = run_study(*write_cohort(tmp_path, 1)).versions
    assert (versions["pillow"], versions["nibabel"]) == (PIL.__version__, nibabel.__version__)


def test_the_data_file_beside_a_header_counts_as_input(tmp_path):
    for folder in ("truth", "net", "other"):
        write_boxes(tmp_path / folder / "a.mhd", 2 * (folder == "other"))
    arguments = tmp_path / "truth", tmp_path / "net", tmp_path / "out"
    assert run_study(*arguments).rows[0]["q"] == 1
    (tmp_path / "other/a.raw").replace(tmp_path / "net/a.raw")
    assert run_study(*arguments).rows[0]["q"] == 6 / 10


def test_a_file_that_an_option_names_counts_as_input(tmp_path):
    arguments = write_cohort(tmp_path, 1)
    names = tmp_path / "names.json"
    for organ in ("liver", "heart"):
        names.write_text(json.dumps({"1": organ, "2": "spleen"}))
        assert run_study(*arguments, label_names=str(names)).rows[0]["segment"] == organ


def test_the_region_within_counts_as_input_as_a_file_and_as_an_image(tmp_path):
    arguments, region = write_cohort(tmp_path, 1), tmp_path / "region.mhd"
    for as_option in (str, sitk.ReadImage):
        for shift, q in [(0, 5 / 8), (4, 4 / 7)]:
            write_boxes(region, shift)
            study = run_study(*arguments, within=as_option(region), metrics="overlap")
            assert rows_of(study, "c0", "far")[0]["q"] == q
    with pytest.raises(sq.InputError, match="given within as an object"):
        _ = study.options


def test_a_cancelled_study_goes_on_to_the_files_of_an_unbroken_one(tmp_path, measured):
    truth, methods, out = write_cohort(tmp_path, 4)
    cancel = threading.Event()

    def progress(share, step):
        if step.startswith("2 of 4 cases, about"):
            cancel.set()

    with pytest.raises(sq.Cancelled):
        run_study(truth, methods, out, progress=progress, cancel=cancel, threads=1)
    with pytest.raises(sq.InputError, match="no finished study"):
        open_study(out)
    measured.clear()
    run_study(truth, methods, out)
    assert sorted(measured) == ["far/c2", "far/c3", "near/c2", "near/c3"]
    assert outputs_of(out) == outputs_of(run_study(truth, methods, tmp_path / "whole").folder)


@pytest.mark.parametrize("writes", [3, 5, 7])
def test_a_full_disk_stops_the_study_and_loses_nothing(tmp_path, measured, monkeypatch, writes):
    truth, methods, out = write_cohort(tmp_path, 2)
    room, replace = iter(range(writes)), Path.replace

    def replace_while_there_is_room(scratch, target):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(scratch, target)

    with monkeypatch.context() as patch, pytest.raises(sq.InputError, match="No space left"):
        patch.setattr(Path, "replace", replace_while_there_is_room)
        run_study(truth, methods, out)
    measured.clear()
    run_study(truth, methods, out)
    assert len(measured) == max(4 - writes, 0)
    assert outputs_of(out) == outputs_of(run_study(truth, methods, tmp_path / "whole").folder)


def test_an_earlier_runs_ranking_goes_but_a_strangers_file_is_never_replaced(tmp_path):
    truth, methods, out = write_cohort(tmp_path, 1)
    run_study(truth, methods, out)
    run_study(truth, methods[0], out)
    assert not (out / "ranking.csv").exists()
    (out / "ranking.csv").write_text("mine")
    with pytest.raises(sq.InputError, match=r"ranking\.csv that no study wrote"):
        run_study(truth, methods, out)
    assert (out / "ranking.csv").read_text() == "mine"


def test_a_manifests_columns_are_carried_along_as_text_and_make_subgroups(tmp_path):
    write_cohort(tmp_path)
    rows = [f"=c{n},truth/c{n}.nrrd,near/c{n}.nii.gz,{s},done" for n, s in enumerate("ABA")]
    (tmp_path / "m.csv").write_text("\n".join(["case,reference,candidate,site,status", *rows]))
    study = run_study(manifest=tmp_path / "m.csv", output=tmp_path / "out", subgroups="site")
    names = ["case", "status", "site", "manifest_status"]
    assert comparable(study.rows[:1], names) == [["=c0", "ok", "A", "done"]]
    assert "\n'=c0," in (tmp_path / "out/results.csv").read_text()
    means = {row["value"]: row["mean"] for row in study.subgroups if row["measure"] == "q"}
    assert means == pytest.approx({"A": 0.8, "B": 7 / 9})


def test_a_manifest_whose_paths_all_lead_nowhere_is_refused(tmp_path):
    write_cohort(tmp_path, 1)
    (tmp_path / "m.csv").write_text("case,reference,candidate\nc0,truth/c0.nrrd,D:\\c0.nrrd")
    with pytest.raises(sq.InputError, match="None of the manifest's candidates exists"):
        run_study(manifest=tmp_path / "m.csv", output=tmp_path / "out")


def test_a_study_that_moves_with_its_inputs_still_finds_them(tmp_path):
    run_study(*write_cohort(tmp_path / "old", 1))
    new = (tmp_path / "old").rename(tmp_path / "new").resolve()
    files = open_study(new / "out").files("c0", "far")
    assert files == (new / "truth/c0.nrrd", new / "far/c0.nrrd")


def test_lone_meshes_are_one_segment_although_each_has_its_files_name(tmp_path):
    corners = "v 0 0 0\nv {0} 0 0\nv 0 4 0\nv 0 0 4\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    for name, length in [("truth/a", 4), ("truth/b", 4), ("net/a", 2), ("net/b", 1)]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.obj").write_text(corners.format(length))
    study = run_study(tmp_path / "truth", tmp_path / "net", tmp_path / "out", metrics="overlap")
    (row,) = (row for row in study.summary if row["measure"] == "q")
    assert (row["ok"], row["mean"]) == pytest.approx((2, (1 / 2 + 1 / 4) / 2), abs=1e-3)


def test_lesions_errors_and_conventions_go_through_a_study(tmp_path):
    options = {"metrics": ("distance", "lesions"), "convention": "medpy"}
    study = run_study(*write_cohort(tmp_path, 2), errors=True, **options)
    alone = sq.compare(*study.files("c1", "far"), **options)
    for name, table in {
        "results": alone.rows,
        "lesions": alone.lesions,
        "errors": alone.errors,
    }.items():
        names = [column.name for column in table.columns]
        assert table
        assert comparable(rows_of(study, "c1", "far", name), names) == comparable(table, names)
    assert (study.slices, study.settings["convention"]) == (False, "medpy")


def test_a_2d_option_gives_the_rows_of_compare_slices(tmp_path):
    arguments = write_cohort(tmp_path, 2)
    (tmp_path / "near/c0.nii.gz").unlink()
    study = run_study(*arguments, plane="coronal")
    alone = sq.compare_slices(*study.files("c1", "far"), plane="coronal")
    for name, table in [("results", alone.rows), ("segments", alone.summary)]:
        names = [column.name for column in table.columns]
        assert comparable(rows_of(study, "c1", "far", name), names) == comparable(table, names)
    assert {row["status"] for row in rows_of(study, "c0", "near")} == {"missed"}
    assert (study.slices, study.by, "regions" in study.table_names) == (True, "q", True)


def test_a_2d_option_that_places_no_slices_leaves_a_study_in_3d(tmp_path):
    study = run_study(*write_cohort(tmp_path, 1), path_tolerance=2, alpha=0.5, frechet="continuous")
    assert not study.slices and len(study.rows) == 4
    assert any("no effect in 3D: path_tolerance" in note for note in study.notes)


def test_2d_images_are_studied_as_slices(tmp_path):
    for name, start in [("truth/a", 2), ("truth/b", 2), ("net/a", 4)]:
        image = np.zeros((12, 16), np.uint8)
        image[2:8, start : start + 8] = 255
        (tmp_path / name).parent.mkdir(exist_ok=True)
        sitk.WriteImage(sitk.GetImageFromArray(image), tmp_path / f"{name}.png")
    study = run_study(tmp_path / "truth", tmp_path / "net", tmp_path / "out")
    assert [(row["status"], row["q"]) for row in study.rows] == [("ok", 0.6), ("missed", 0)]
    assert (
        sum(note.startswith("a, b: Reference: It has no pixel size") for note in study.notes) == 1
    )


@pytest.mark.parametrize(
    ("keywords", "complaint"),
    [
        ({"by": "colour"}, "cannot be ranked by colour"),
        ({"manifest": "cases.csv"}, "Give one of the two"),
        ({"subgroups": "site"}, "Use a manifest"),
        ({"tolerance": 1}, "Did you mean tolerances"),
    ],
)
def test_a_mistaken_argument_is_explained(tmp_path, keywords, complaint):
    with pytest.raises(sq.InputError, match=complaint):
        run_study(*write_cohort(tmp_path, 1), **keywords)


def test_the_right_voxels_in_the_wrong_class_are_a_miss(tmp_path):
    for folder, label in ("truth", 1), ("wrong", 2), ("white", 255):
        (tmp_path / folder).mkdir()
        sitk.WriteImage(sitk.Image([3, 3, 3], sitk.sitkUInt8) + label, tmp_path / folder / "a.nrrd")
    study = sq.run_study(
        tmp_path / "truth", [tmp_path / "wrong", tmp_path / "white"], tmp_path / "o"
    )
    statuses = sorted((row["method"], row["status"]) for row in study.rows)
    assert statuses == [("white", "ok"), ("wrong", "missed"), ("wrong", "spurious")]


def test_options_that_clash_stop_a_study_before_it_starts(tmp_path):
    with pytest.raises(sq.InputError, match="is for volumes"):
        sq.run_study(tmp_path, [tmp_path], tmp_path / "o", slices=True, convention="medpy")


def test_a_255_beside_an_empty_reference_counts_against_segment_1(tmp_path):
    for folder, labels in ("truth", (1, 0)), ("white", (255, 255)):
        (tmp_path / folder).mkdir()
        for case, label in enumerate(labels):
            image = sitk.Image([3, 3, 3], sitk.sitkUInt8) + label
            sitk.WriteImage(image, tmp_path / folder / f"{case}.nrrd")
    study = sq.run_study(tmp_path / "truth", [tmp_path / "white"], tmp_path / "o")
    (row,) = (row for row in study.summary if row["measure"] == "dice")
    assert (row["segment"], row["spurious"], row["mean"]) == ("1", 1, 0.5)


@pytest.mark.parametrize(
    ("file", "images"),
    [("ct/{}.nrrd", "ct"), ("ct/{}_0000.nii.gz", "ct"), ("ct/{}/t1.mha", "ct/{case}/t1")],
)
def test_a_study_keeps_each_cases_scan(tmp_path, file, images):
    write_boxes(scan := tmp_path / file.format("c0"))
    study = open_study(run_study(*write_cohort(tmp_path, 2), images=tmp_path / images).folder)
    assert (study.image("c0"), study.image("c1")) == (scan, None)
    assert "No image was found for 1 case: c1." in study.notes


def test_a_manifest_names_the_scans_in_its_column_image(tmp_path):
    write_cohort(tmp_path, 2)
    rows = ["c0,truth/c0.nrrd,far/c0.nrrd,near/c0.nii.gz", "c1,truth/c1.nrrd,far/c1.nrrd,"]
    (tmp_path / "m.csv").write_text("\n".join(["case,reference,candidate,Image", *rows]))
    study = run_study(manifest=tmp_path / "m.csv", output=tmp_path / "out")
    assert (study.image("c0"), study.image("c1")) == (tmp_path / "near/c0.nii.gz", None)
