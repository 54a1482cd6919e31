"""One comparison's worst slices, and how a result shows itself."""

import numpy as np
import pytest
from PIL import Image

import SegQualityLib as sq
from SegQualityLib.cli.main import main
from SegQualityLib.pipeline.pictures.gallery import worst_slices
from SegQualityLib.study import open_study
from Testing.support.cohorts import measure_in_this_process, write_boxes


@pytest.fixture(scope="module")
def arrays():
    """At S 3 the candidate lacks most, at S 5 it adds most, and at S 7 it strays farthest."""
    reference = np.zeros((40, 30, 10), np.uint8)
    reference[5:20, 5:20, 1:9] = 1
    candidate = reference.copy()
    candidate[8:16, 8:16, 3], candidate[20:22, 5:20, 5], candidate[20:35, 9, 7] = 0, 1, 1
    return reference, candidate


@pytest.mark.parametrize("count", [1, 3, 12])
def test_no_title_is_cut_off(count):
    labels = np.arange(1, count + 1).repeat(36).reshape(-1, 3, 3)
    pair = (sq.Labelmap(own, np.eye(4)) for own in (labels, np.roll(labels, 1, 0)))
    figure = sq.compare(*pair, metrics="overlap").plot()
    figure.draw_without_rendering()
    assert max(axes.title.get_window_extent().y1 for axes in figure.axes) < figure.bbox.y1


@pytest.mark.parametrize("shift_mm", [0, 0.01])  # Off the lattice, every slice is cut.
def test_each_measure_has_its_own_worst_slice(arrays, shift_mm):
    moved = np.eye(4)
    moved[0, 3] = shift_mm
    result = sq.compare(sq.Labelmap(arrays[0], np.eye(4)), sq.Labelmap(arrays[1], moved))
    pictures = {by: next(worst_slices(result, by=by))[2] for by in ("q", "q_plus", "hd95_mm")}
    assert [picture.place for picture in pictures.values()] == ["S 3 mm", "S 5 mm", "S 7 mm"]
    errors = np.asarray(pictures["q"].errors)
    hole_mm2 = np.mean(errors == 1) * pictures["q"].width_mm ** 2
    assert hole_mm2 == pytest.approx(64, rel=0.05)


def test_a_2d_image_stands_as_viewers_show_it_over_its_own_pixels(tmp_path):
    reference = np.zeros((40, 60), np.uint8)
    reference[5:35, 10:50] = 255
    candidate = reference.copy()
    candidate[5:15, 10:20] = 0
    for name, array in {"a": reference, "b": candidate}.items():
        Image.fromarray(array).save(tmp_path / f"{name}.png")
    result = sq.compare(tmp_path / "a.png", tmp_path / "b.png", spacing=(2, 3))
    ((_, _, picture),) = worst_slices(result, tmp_path / "b.png")
    errors = np.asarray(picture.errors)
    scan = np.asarray(picture.scan.resize(errors.shape))
    assert np.max(np.nonzero(errors == 1)) < len(errors) / 2 and not picture.sides
    assert np.median(scan[errors == 1]) == 0 and np.median(scan[errors == 3]) > 150


def test_a_result_is_short_in_the_console_and_a_table_in_jupyter(arrays):
    for result in (
        sq.compare(*arrays, spacing=1, label_names={1: "<b>"}),
        sq.compare_slices(*arrays, spacing=1, label_names={1: "<b>"}, metrics="overlap"),
        sq.rank(arrays[0], {"<b>": arrays[1]}, spacing=1),
    ):
        assert len(repr(result)) < 200
        assert "<td>&lt;b&gt;</td>" in result._repr_html_()


def test_the_command_draws_a_plot_and_writes_a_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_boxes(tmp_path / "a.nrrd")
    write_boxes(tmp_path / "b.nrrd", 2, labels=(1,))
    words = ["compare", "a.nrrd", "b.nrrd", "--plot", "p.png", "--report", "r.html", "--image"]
    assert main([*words, "a.nrrd"]) == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("data:image/jpeg") == 2 and tmp_path.name not in page
    assert page.index("<small>missed") < page.index("<small>Q 0.6000")
    assert Image.open("p.png").width > Image.open("p.png").height
    assert main([*words, "r.html"]) == 2 and "r.html" in capsys.readouterr().err


def test_a_result_writes_its_report_in_its_own_unit_and_never_over_an_input(arrays, tmp_path):
    result = sq.compare(*(array[..., 3] for array in arrays))
    result.report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert f"<small>Q {1 - 64 / 225:.4f}" in page and page.count("data:image/png") == 1
    assert "HD (px)" in page and "(mm)" not in page
    write_boxes(tmp_path / "a.nrrd")
    with pytest.raises(sq.InputError, match="one of the inputs"):
        sq.compare(tmp_path / "a.nrrd", tmp_path / "a.nrrd").report(tmp_path / "a.nrrd")


def test_the_demo_makes_a_study_that_the_careful_method_wins(tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    monkeypatch.setattr("SegQualityLib.cli.demo._CASES", 2)
    words = ["demo", "--study", str(tmp_path), "--segments", "spleen", "--metrics", "overlap"]
    assert main(words) == 0
    study = open_study(tmp_path / "study")
    assert study.ranking[0]["method"] == "careful" and study.image("case2").exists()
    assert main(words) == 2
