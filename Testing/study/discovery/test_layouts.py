"""Studies of folders as other programs leave them, against the same files in flat folders."""

import shutil

import pytest

import SegQualityLib as sq
from SegQualityLib.cli.main import main
from SegQualityLib.study import open_study
from SegQualityLib.study.discovery.folders import cohort_from_folders
from Testing.support.cohorts import measure_in_this_process, write_boxes
from Testing.support.inputs import write_sample
from Testing.support.more_formats import write_other, write_scan

CASES = [f"s-{number}" for number in range(4)]
FOLDS = "net/fold_{fold}/validation/{case}"
# Where a case's reference and candidate lie, and the words of the command.
LABEL_MAPS = {
    "MONAI": ("truth/{case}", "net/{case}/{case}_seg", "truth net"),
    "MONAI by pattern": ("truth/{case}", "net/{case}/{case}_x", "truth net/{case}/{case}_x.nii.gz"),
    "suffixes": ("truth/{case}_seg", "net/{case}_pred", "truth/{case}_seg net/{case}_PRED"),
    "one folder": ("net/{case}", "net/{case}_pred", "net net/{case}_pred"),
    "trainer": ("truth/{case}", FOLDS, "truth net"),
    "folds by pattern": ("truth/{case}", FOLDS, "truth net/fold_*/validation/{case}.nii.gz"),
    "folds in quotes": ("truth/{case}", FOLDS, "truth net/fold_*/validation"),
    "folds expanded": ("truth/{case}", FOLDS, "truth net/fold_0/validation net/fold_1/validation"),
}
MASKS = {
    "TotalSegmentator": ("truth/{case}/segmentations", "net/{case}", "truth net"),
    "DeepMind": ("truth/{case}/segmentations", "net/{other}/segmentations", "truth net"),
    "pattern": ("truth/{case}/gt", "net/{case}/out", "truth/{case}/gt net/{case}/out/*"),
}


@pytest.fixture(autouse=True)
def here(monkeypatch, tmp_path):
    measure_in_this_process(monkeypatch)
    monkeypatch.chdir(tmp_path)


def lay_out(folder, reference, candidate, masks=False):
    for number, case in enumerate(CASES):
        for place, shift in (reference, 0), (candidate, number):
            path = place.format(case=case, fold=number % 2, other=case.replace("-", "_"))
            files = {"/liver": [1], "/spleen": [2]} if masks else {"": [1, 2]}
            for name, labels in files.items():
                write_boxes(folder / f"{path}{name}.nii.gz", shift, labels)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def tables(folder):
    return {name: (folder / f"{name}.csv").read_bytes() for name in ("results", "summary")}


@pytest.mark.parametrize("name", [*LABEL_MAPS, *MASKS])
def test_one_command_gives_the_tables_of_flat_folders(tmp_path, monkeypatch, name):
    monkeypatch.setattr("SegQualityLib.study.report.page.start_report", lambda *_: None)
    reference, candidate, words = (LABEL_MAPS | MASKS)[name]
    lay_out(tmp_path, reference, candidate, name in MASKS)
    lay_out(tmp_path / "flat", "truth/{case}", "net/{case}", name in MASKS)
    for arguments in f"{words} -o study", "flat/truth flat/net -o flat/study":
        assert main(["batch", *arguments.split(), "--metrics", "overlap"]) == 0
    assert tables(tmp_path / "study") == tables(tmp_path / "flat/study")
    q = [row["q"] for row in open_study("study").rows]
    assert q == pytest.approx([(8 - shift) / (8 + shift) for shift in range(4) for _ in "ab"])


def test_a_planning_systems_exports_give_the_tables_of_flat_folders(tmp_path, monkeypatch):
    monkeypatch.setattr("SegQualityLib.study.report.page.start_report", lambda *_: None)
    structures = write_sample(tmp_path / "rt.dcm")
    for case in CASES:
        for name in (f"truth/{case}/RS.1", f"flat/{case}.dcm", f"net/{case}.dcm"):
            touch(tmp_path, name)
            shutil.copy(structures, name)
        write_scan(tmp_path / f"truth/{case}/CT.1", "CT")
    for references, output in ("flat", "a"), ("truth", "b"), ("truth/{case}/RS.*", "c"):
        assert main(["batch", references, "net", "-o", output, "--metrics", "overlap"]) == 0
        assert tables(tmp_path / output) == tables(tmp_path / "a")
    assert [row["dice"] for row in open_study("a").rows] == pytest.approx([1] * len(CASES))


def test_files_that_only_their_contents_tell_are_cases_where_no_others_are(tmp_path):
    touch(tmp_path, "truth/a/surf/lh.curv", "qupath/notes.json", "net/a.png")
    write_other(tmp_path / "a.white").rename(tmp_path / "truth/a/surf/lh.smoothwm")
    shutil.copy(write_other(tmp_path / "a.geojson"), "qupath/a.json")
    shutil.copy("qupath/a.json", "net/b.json")
    places = [tmp_path / "qupath", tmp_path / "net"]
    cohort = cohort_from_folders(tmp_path / "truth/{case}/surf/lh.*", places, tmp_path / "out")
    (case,) = cohort.cases
    assert case.reference == tmp_path / "truth/a/surf/lh.smoothwm"
    assert case.candidates == {"qupath": places[0] / "a.json", "net": places[1] / "a.png"}
    assert [note.split(": ")[1] for note in cohort.notes] == ["lh.curv.", "notes.json.", "b.json."]


def test_a_trainers_other_files_are_no_cases(tmp_path):
    touch(tmp_path, "truth/a.nii.gz", "net/plans.json", "net/fold_all/validation/a.nii.gz")
    touch(tmp_path / "net/fold_0/validation", "a.nii.gz", "a.npz", "a.pkl")
    cohort = cohort_from_folders(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out")
    assert cohort.cases[0].candidates == {"net": tmp_path / "net/fold_0/validation/a.nii.gz"}


def test_the_scan_beside_a_public_sets_masks_is_the_cases_image(tmp_path):
    touch(tmp_path, "truth/a/ct.nii.gz", "truth/a/segmentations/liver.nii.gz", "net/a.nii")
    (case,) = cohort_from_folders(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out").cases
    assert case.image == tmp_path / "truth/a/ct.nii.gz"


def test_a_folder_with_one_organs_mask_stays_a_folder(tmp_path):
    touch(tmp_path, "truth/a/liver.nii", "net/a/liver.nii")
    (case,) = cohort_from_folders(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out").cases
    assert (case.reference, case.candidates["net"]) == (tmp_path / "truth/a", tmp_path / "net/a")


def test_separators_count_where_they_alone_tell_cases_apart(tmp_path):
    touch(tmp_path, "truth/a-b.nii", "truth/a_b.nii", "net/a_b.nii")
    cohort = cohort_from_folders(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out")
    assert [case.candidates["net"] for case in cohort.cases] == [None, tmp_path / "net/a_b.nii"]


def test_folds_that_all_predict_a_test_set_are_several_methods(tmp_path):
    touch(tmp_path, "truth/a.nii", "fold_0/a.nii", "fold_1/a.nii", "x/a_p.nii", "x/a_q.nii")
    places = [tmp_path / name for name in ("fold_0", "fold_1")]
    assert cohort_from_folders(tmp_path / "truth", places, tmp_path).methods == ("fold_0", "fold_1")
    places = [tmp_path / name for name in ("x/{case}_p", "x/{case}_q")]
    methods = cohort_from_folders(tmp_path / "truth", places, tmp_path).methods
    assert methods == ("x/{case}_p", "x/{case}_q")


@pytest.mark.parametrize(
    ("candidates", "complaint"),
    [
        ({"a": "net/fold_0", "b": "net/fold_1"}, "a, b have no case in common"),
        ("net/fold_0/validation", "1 fold of a cross-validation, with only 2 of the 4 cases"),
        ("net/{case}_pred", "Nothing matches the pattern"),
        ("*/{case}.nii.gz", "has case s-0 twice"),
    ],
)
def test_folds_never_pass_for_methods_that_miss_cases(tmp_path, candidates, complaint):
    lay_out(tmp_path, "truth/{case}", FOLDS)
    shutil.copytree("truth", "copy")
    with pytest.raises(sq.InputError, match=complaint):
        sq.run_study("truth", candidates, "study")


def test_a_manifest_does_not_make_methods_of_folds(tmp_path):
    lay_out(tmp_path, "truth/{case}", "net/{case}")
    rows = [f"{c},fold_{n % 2},truth/{c}.nii.gz,net/{c}.nii.gz" for n, c in enumerate(CASES)]
    (tmp_path / "m.csv").write_text("\n".join(["case,method,reference,candidate", *rows]))
    with pytest.raises(sq.InputError, match="fold_0, fold_1 have no case in common"):
        sq.run_study(manifest="m.csv", output="study")


def test_every_output_says_that_only_delivered_cases_were_scored(tmp_path, capsys):
    lay_out(tmp_path, "truth/{case}", FOLDS)
    shutil.copytree("truth", "copy")
    words = "batch truth net/fold_1 copy -o study --delivered-only --metrics overlap"
    assert main(words.split()) == 0
    study = open_study("study")
    assert (study.cases, study.cases_left_out) == (["s-1", "s-3"], ["s-0", "s-2"])
    assert study.summary[0]["mean"] == pytest.approx((7 / 9 + 5 / 11) / 2)
    for name in study.table_names:
        assert {row["cases_left_out"] for row in study.table(name)} == {2}
    said = "Only the cases that every method delivered were scored"
    assert said in "".join(capsys.readouterr())
    assert study.report.read_text("utf-8").count(said) == 3  # The top, the notes, the paragraph.


def test_the_records_that_nnunet_writes_beside_its_predictions_need_no_note(tmp_path):
    touch(tmp_path, "truth/a.nii.gz", "net/a.nii.gz", "net/summary.json", "net/plans.json")
    assert cohort_from_folders(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out").notes == ()
