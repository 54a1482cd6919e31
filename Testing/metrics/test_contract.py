"""Every family, and a toy one, works in every mode and interface."""

import csv
import math
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib import scene
from SegQualityLib.cli.main import main
from SegQualityLib.files import load
from SegQualityLib.geometry.segmentation import Segmentation
from SegQualityLib.metrics import families
from SegQualityLib.options.families import FAMILIES
from SegQualityLib.scoring.misses import worst_value
from Testing.support import toy_family
from Testing.support.cohorts import measure_in_this_process

STATUSES = ["ok", "missed", "spurious", "absent"]
EVERY = {"segments": [1, 2, 3, 4]}


@pytest.fixture(params=[*FAMILIES, "toy"])
def word(request, monkeypatch):
    monkeypatch.setitem(FAMILIES, "toy", (toy_family.__name__,))  # The one line.
    return request.param


def boxes(labels, shift=0):
    array = np.zeros((8, 9, 24), np.uint8)
    for label in labels:
        array[2:6, 2 + shift : 6 + shift, 7 * label - 6 : 7 * label - 2] = label
    return array


def inputs(form):
    """A reference, and a candidate that has label 1, lacks 2 and invents 3."""
    arrays = boxes([1, 2]), boxes([1, 3], 1)
    if form == "images":
        return [array[3] for array in arrays]
    maps = [load(sq.Labelmap(array, np.eye(4)), "input", sq.Options()) for array in arrays]
    if form == "meshes":
        meshed = ([replace(s, shape=s.shape.surface()) for s in each.segments] for each in maps)
        return [Segmentation(maps[0].source, tuple(segments)) for segments in meshed]
    return maps


def own_columns(word, mode):
    """The family's columns for `solid`, `planar` or `images`."""
    modes = (
        (family.planar or family.solid) if mode == "images" else getattr(family, mode)
        for family in families([word])
    )
    return [column for own in modes if own for column in own.columns(sq.Options(metrics=word))]


def write_cases(folder):
    made = {"truth": boxes([1, 2]), "same": boxes([1, 2]), "flawed": boxes([1, 3], 1)}
    for name, array in made.items():
        (folder / name).mkdir()
        sitk.WriteImage(sitk.GetImageFromArray(array), folder / name / "case.nrrd")
    return [folder / name for name in made]


@pytest.mark.parametrize("mode", ["solid", "planar"])
@pytest.mark.parametrize("form", ["label maps", "meshes", "images"])
def test_each_status_has_a_row_of_the_declared_types(word, form, mode):
    compare = sq.compare if mode == "solid" else sq.compare_slices
    columns = own_columns(word, "images" if form == "images" else mode)
    if not columns:
        with pytest.raises(sq.InputError, match="not scored"):
            compare(*inputs(form), metrics=word, **EVERY)
        return
    result = compare(*inputs(form), metrics=word, **EVERY)
    ok, _, _, absent = rows = result.segment_rows
    assert [row["status"] for row in rows] == STATUSES
    for column in columns:
        assert all(
            r[column.name] is None or type(r[column.name]) is column.kind for r in result.rows
        )
        if column.better:
            sign = 1 if column.better == "lower" else -1
            assert math.isfinite(ok[column.name])
            assert column.charges or sign * ok[column.name] <= sign * worst_value(column)
            assert not absent[column.name] or math.isnan(absent[column.name])
    for name in result.table_names:
        assert all(
            list(row) == [c.name for c in result.table(name).columns] for row in result.table(name)
        )


@pytest.mark.parametrize("mode", ["solid", "planar"])
def test_each_measure_ranks_a_copy_above_a_flawed_candidate(word, mode):
    reference, flawed = inputs("label maps")
    for column in (column for column in own_columns(word, mode) if column.better):
        candidates = {"flawed": flawed, "same": reference}
        ranking = sq.rank(reference, candidates, column.name, slices=mode == "planar")
        assert [(r["rank"], r["candidate"]) for r in ranking.rows] == [(1, "same"), (2, "flawed")]


@pytest.mark.parametrize("mode", ["solid", "planar"])
def test_a_study_summarises_tests_and_reports_each_measure(word, mode, tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    truth, *methods = write_cases(tmp_path)
    measures = [column for column in own_columns(word, mode) if column.better]
    options = {"metrics": word, "slices": mode == "planar", **EVERY}
    if not measures:
        with pytest.raises(sq.InputError, match="not scored"):
            sq.run_study(truth, methods, tmp_path / "out", **options)
        return
    study = sq.run_study(truth, methods, tmp_path / "out", by=measures[0].name, **options)
    assert [row["method"] for row in study.ranking] == ["same", "flawed"]
    summary = {(r["measure"], r["segment"]): r for r in study.summary if r["method"] == "flawed"}
    report = study.report.read_text("utf-8")
    for column in measures:
        assert [summary[column.name, str(n)][s] for n, s in enumerate(STATUSES, 1)] == [1] * 4
        for segment, status in (("2", "missed"), ("3", "spurious")):
            if column.charges != status:
                assert summary[column.name, segment]["mean"] == worst_value(column)
        assert column.name in [row["measure"] for row in study.tests]
        assert column.meaning.split("'")[0] in report
    sentence = families([word])[0].sentence(study.options, "slices" if mode == "planar" else "3d")
    assert sentence.split("'")[0] in report


def test_the_command_saves_each_column(word, tmp_path):
    truth, _, flawed = (str(folder / "case.nrrd") for folder in write_cases(tmp_path))
    assert main(["compare", truth, flawed, "--metrics", word, "-o", str(tmp_path / "a.csv")]) == 0
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        assert {column.name for column in own_columns(word, "solid")} < set(next(csv.reader(file)))


def test_the_scene_shows_and_keeps_each_column(word, mrml):
    result = sq.compare(*inputs("label maps"), metrics=word, **EVERY)
    table = scene.show_result(mrml, result).table.GetTable()
    assert all(table.GetColumnByName(column.name) for column in own_columns(word, "solid"))
    (restored,) = scene.restore_results(mrml)
    np.testing.assert_equal(restored.result.rows, result.rows)
    assert restored.result.columns == result.columns


@pytest.mark.parametrize("word", ["toy"], indirect=True)
def test_the_toy_counts_what_it_should(word):
    result = sq.compare(*inputs("meshes"), metrics=word, **EVERY)
    assert [row["sides"] for row in result.rows] == [2, 1, 1, 0]
    assert [(r["segment"], r["side"]) for r in result.side_table] == [
        ("1", 0),
        ("1", 1),
        ("2", 0),
        ("3", 1),
    ]
    sliced = sq.compare_slices(*inputs("label maps"), metrics=word)
    assert [row["sides"] for row in sliced.summary] == [8, 4, 4]


@pytest.mark.parametrize("word", ["toy"], indirect=True)
def test_a_family_for_label_maps_is_undefined_on_meshes_with_a_note(word, monkeypatch):
    monkeypatch.setattr(toy_family, "FAMILY", replace(toy_family.FAMILY, label_maps_only=True))
    result = sq.compare(*inputs("meshes"), metrics=word, segments=1)
    assert result.rows[0]["sides"] is None
    assert [(note.kind, note.subject) for note in result.notes] == [("needs_label_maps", "1")]
