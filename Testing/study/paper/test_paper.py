"""The files for a paper: they open in their programs, and say what the CSV files say."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

import SegQualityLib as sq
from SegQualityLib.study import conclusion, open_study, run_study
from SegQualityLib.study.paper.figures import directional_bias
from SegQualityLib.study.paper.table import Cell, ResultsTable
from Testing.support.cohorts import measure_in_this_process, write_boxes, write_cohort
from Testing.support.reports import ODD, odd_study

NUMBER = r"\d+\.\d+"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return open_study(odd_study(tmp_path_factory.mktemp("paper"), figures=True).folder)


@pytest.fixture(scope="module")
def numbers(study):
    """Those of the table in reading order, from summary.csv and overall.csv."""
    rows = {(r.get("segment"), r["method"], r["measure"]): r for r in study.summary + study.overall}
    return [
        f"{value:.{decimals}f}"
        for segment in (f"A {ODD}", "B", None)
        for method in (ODD, "far")
        for measure, decimals in (("dice", 3), ("hd95_mm", 2), ("surface_dice_3mm", 3))
        for name in ("median", "lower_quartile", "upper_quartile")
        if (value := rows[segment, method, measure][name]) < float("inf")
    ] + ["0.05"]


def run(folder, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed.")
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def compiled(folder, body):
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\pagestyle{empty}"
    (folder / "main.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    return run(folder, "pdflatex", "-halt-on-error", "main")


def test_the_markdown_table_equals_the_summary_and_marks_the_best(study, numbers):
    text = (study.folder / "paper/table.md").read_text("utf-8")
    assert re.findall(NUMBER, text) == numbers
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in text.splitlines()[2:-2]} == {7}
    best, worst = study.table().blocks[-1]
    assert (best[0].text, best[2], worst[2].mark, worst[-1].text) == (
        "Average",
        Cell("0.875 [0.750, 0.938]", True, "*"),
        "†",
        "1",
    )


def test_the_latex_compiles_with_its_references_and_equals_the_summary(study, numbers, tmp_path):
    shutil.copytree(study.folder / "paper", tmp_path, dirs_exist_ok=True)
    compiled(tmp_path, r"\input{table}")
    assert re.findall(NUMBER, run(tmp_path, "pdftotext", "-raw", "main.pdf", "-")) == numbers
    compiled(tmp_path, r"\input{methods}\bibliographystyle{plain}\bibliography{references}")
    assert "arning" not in run(tmp_path, "bibtex", "main")
    assert (tmp_path / "main.bbl").read_text().count(r"\bibitem") == 8


def test_a_long_table_goes_on_over_pages_and_splits_no_structure(tmp_path):
    blocks = [[[Cell(f"[{n}]"), Cell("0.500", True, "†")]] * 9 for n in range(10)]
    ResultsTable("Caption", ["Structure", "Dice"], blocks, "Note", 1).save(tmp_path / "table.tex")
    assert "Overfull" not in compiled(tmp_path, r"\input{table}")
    counts = [
        page.count("0.500") for page in run(tmp_path, "pdftotext", "main.pdf", "-").split("\f")
    ]
    assert sum(counts) == 90 > max(counts) and not any(count % 9 for count in counts)


def test_the_word_file_opens_in_libreoffice_and_equals_the_summary(study, numbers, tmp_path):
    profile, file = f"-env:UserInstallation={tmp_path.as_uri()}", study.folder / "paper/table.docx"
    run(tmp_path, "soffice", profile, "--headless", "--convert-to", "txt:Text", file)
    text = (tmp_path / "table.txt").read_text("utf-8")
    assert re.findall(NUMBER, text) == numbers and ODD in text


def test_a_long_word_table_splits_no_structure(tmp_path):
    blocks = [[[Cell(f"{n}"), Cell("0.500")] for _ in range(11)] for n in range(9)]
    ResultsTable("Caption", ["Structure", "Dice"], blocks, "Note", 1).save(tmp_path / "table.docx")
    profile = f"-env:UserInstallation={tmp_path.as_uri()}"
    run(tmp_path, "soffice", profile, "--headless", "--convert-to", "pdf", "table.docx")
    pages = run(tmp_path, "pdftotext", "table.pdf", "-").split("\f")
    counts = [page.count("0.500") for page in pages]
    assert sum(counts) == 99 > max(counts) and not any(count % 11 for count in counts)


def test_a_table_takes_other_measures_and_means(study):
    table = study.table(measures=["q_minus"], style="mean")
    row = next(row for row in study.summary if row["measure"] == "q_minus")
    assert table.headings == ["Structure", "Method", "Q-", "Missed"]
    assert table.rows[0][2].text == f"{row['mean']:.3f} ({row['sd']:.3f})"
    assert "<img" not in table._repr_html_()
    with pytest.raises(sq.InputError, match="no measure dize"):
        study.table(measures="dize")


def test_figures_have_a_journals_widths_and_no_type_3_fonts(study):
    for name, mm in {"distributions": 175, "rank_stability": 85, "bland_altman": 175}.items():
        with Image.open(study.folder / f"paper/{name}.png") as image:
            assert image.width / 300 * 25.4 == pytest.approx(mm, abs=0.1)
        content = (study.folder / f"paper/{name}.pdf").read_bytes()
        assert b"/FontFile2" in content and b"/Type3" not in content


def test_the_paragraph_tells_the_method_and_lists_no_label_names(study):
    text = (study.folder / "paper/methods.txt").read_text("utf-8")
    assert "in 3D in 7 cases" in text and "within 3 mm of the other" in text
    assert "label_names" not in text and "differed from the defaults" not in text


@pytest.mark.parametrize("sized", [False, True])
def test_pixels_are_never_published_as_millimetres(sized, tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    for folder, start in (("truth", 2), ("net", 5)):
        (tmp_path / folder).mkdir()
        mask = np.zeros((16, 16), np.uint8)
        mask[start : start + 8, 2:12] = 1
        sitk.WriteImage(sitk.GetImageFromArray(mask), tmp_path / folder / "b.png")
        first = tmp_path / folder / ("a.nrrd" if sized else "a.png")
        sitk.WriteImage(sitk.GetImageFromArray(mask), first)
    study = run_study(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out", miss_mm=50)
    text = "".join(
        (study.folder / "paper" / n).read_text("utf-8") for n in ("table.md", "methods.txt")
    )
    assert "in 2D in 2 cases" in text
    if sized:
        assert "In b, the reference has no pixel size" in study.findings["Check the data"][0]
        assert "In 1 case without a pixel size" in text
    else:
        assert "HD95 (px)" in text and not re.search(r"\bmm\b", text)
        assert re.search(r'"bar":\[[\d.]+,"\d+ px"', study.report.read_text("utf-8"))


def test_a_bias_in_pictures_has_four_sides_on_one_scale_and_is_in_pixels(tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    for folder, lost in (("truth", [0] * 6), ("net", [1, 2, 3] * 2)):
        (tmp_path / folder).mkdir()
        for case, rows in enumerate(lost):
            mask = np.zeros((16, 16), np.uint8)
            mask[2 + rows : 12, 2:12] = 1
            Image.fromarray(mask).save(tmp_path / folder / f"{case}.png")
    keywords = {"metrics": "direction", "label_names": {1: "5 mm spot"}}
    study = run_study(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out", **keywords)
    assert "5 mm spot ends 2.0 px short anteriorly" in " ".join(study.findings["Weak points"])
    panels = directional_bias(["net"], ["5 mm spot"], study.biases, "px").axes
    sides = [f"{side} (px)" for side in ("Right", "Left", "Anterior", "Posterior")]
    assert [axes.get_xlabel() for axes in panels] == sides
    assert len({axes.get_xlim() for axes in panels}) == 1 and panels[0].get_xlim()[0] < -2


def test_the_paragraph_on_pictures_speaks_of_no_slices_or_voxels(tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    for folder in "truth", "net":
        (tmp_path / folder).mkdir()
        Image.fromarray(np.pad(np.ones((5, 5), np.uint8), 2)).save(tmp_path / folder / "c.png")
    metrics = ["overlap", "distance", "path", "boundary"]
    run_study(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out", metrics=metrics)
    text = (tmp_path / "out/paper/methods.tex").read_text("utf-8")
    assert "between pixel centres" in text and "slice" not in text and "voxel" not in text


@pytest.mark.parametrize("shift_mm", [0, 0.3])
def test_the_paragraph_cites_the_thinning_and_tells_of_sampling(shift_mm, tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    for folder, origin in (("truth", 0), ("net", shift_mm)):
        image = sitk.GetImageFromArray(np.pad(np.ones((3, 3, 9), np.uint8), 2))
        image.SetOrigin((origin, 0, 0))
        (tmp_path / folder).mkdir()
        sitk.WriteImage(image, tmp_path / folder / "c.nrrd")
    run_study(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out", metrics="topology")
    text = (tmp_path / "out/paper/methods.tex").read_text("utf-8")
    assert r"clDice~\cite{shit2021}" in text and r"thinning~\cite{lee1994}" in text
    assert ("on no common grid were sampled" in text) == bool(shift_mm)


def test_a_changed_file_is_kept_a_stale_one_goes_and_a_strangers_is_safe(tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    truth, methods, out = write_cohort(tmp_path, 1)
    (out / "paper").mkdir(parents=True)
    (out / "paper/table.tex").write_text("mine")
    with pytest.raises(sq.InputError, match=r"paper/table\.tex that no study wrote"):
        run_study(truth, methods, out)
    (out / "paper/table.tex").rename(out / "paper/draft.tex")
    run_study(truth, methods, out)
    (out / "paper/table.md").write_text("edited")
    monkeypatch.setattr(conclusion, "find_spec", lambda name: None)
    notes = run_study(truth, methods, out).notes
    assert "paper/kept/table.1.md" in notes[-1] and "python-docx" in notes[-2]
    assert (out / "paper/kept/table.1.md").read_text() == "edited"
    assert (out / "paper/draft.tex").exists() and not (out / "paper/table.docx").exists()


@pytest.mark.parametrize("labels", [(), (1,)])
def test_one_case_with_nothing_or_everything_found_still_has_its_figures(
    labels, tmp_path, monkeypatch
):
    measure_in_this_process(monkeypatch, figures=True)
    write_boxes(tmp_path / "truth/c.nrrd", labels=(1,))
    write_boxes(tmp_path / "net/c.nrrd", labels=labels)
    study = run_study(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out")
    drawn = {file.stem for file in study.folder.glob("paper/*.pdf")}
    assert drawn == {"distributions", *(["bland_altman"] if labels else [])}
    assert study.table().rows[0][2].text == ("0.00" if labels else "∞")
