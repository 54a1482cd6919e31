"""Finding the cases, in folders and in manifests."""

import pytest

from SegQualityLib import InputError
from SegQualityLib.study.discovery.folders import cohort_from_folders
from SegQualityLib.study.discovery.manifest import cohort_from_manifest
from SegQualityLib.study.discovery.subgroups import groups_of

CLEAN = """\
case,method,reference,candidate,site
01,unet,truth/a.nrrd,unet/a.nrrd,Zürich
01,atlas,truth/a.nrrd,atlas/a.nrrd,Zürich
02,unet,truth/b.nrrd,unet/b.nrrd,Oslo
"""
AS_SAVED = {
    "byte order mark": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "windows": CLEAN.replace("/", "\\").replace("\n", "\r\n"),
    "capitals": CLEAN.replace("case,method,reference", "Case,METHOD,Reference"),
    "capitals in paths": CLEAN.replace("truth/a.nrrd", "Truth/A.NRRD", 1),
    "capitals in a method": CLEAN.replace("02,unet", "02,UNet"),
    "full-width letters": CLEAN.replace("02,unet", "02,\N{FULLWIDTH LATIN SMALL LETTER U}net"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "title": "Liver study, by case,,,\n\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "header again": CLEAN + CLEAN.splitlines()[0],
    "merged cells": CLEAN.replace("truth/a.nrrd,atlas/a.nrrd,Zürich", ",atlas/a.nrrd,"),
    "blank candidate": CLEAN + "02,atlas,truth/b.nrrd,,Oslo\n",
}


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def from_text(folder, text):
    (folder / "cases.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return cohort_from_manifest(folder / "cases.csv")


def test_a_manifest_gives_paths_beside_itself_and_none_for_what_it_omits(tmp_path):
    cohort = from_text(tmp_path, CLEAN)
    assert (cohort.methods, [case.name for case in cohort.cases]) == (
        ("unet", "atlas"),
        ["01", "02"],
    )
    assert cohort.cases[1].reference == tmp_path / "truth/b.nrrd"
    assert cohort.cases[1].candidates == {"unet": tmp_path / "unet/b.nrrd", "atlas": None}
    groups = {key: list(cases) for key, cases in groups_of(cohort, ["Site"]).items()}
    assert groups == {("site", "Oslo"): [False, True], ("site", "Zürich"): [True, False]}


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_a_manifest_from_a_spreadsheet_reads_as_a_clean_one(tmp_path, text):
    touch(tmp_path, "truth/a.nrrd")
    assert from_text(tmp_path, text) == from_text(tmp_path, CLEAN)


def test_a_remark_under_the_table_is_skipped_aloud(tmp_path):
    cohort = from_text(tmp_path, CLEAN + "Three scans in all\n")
    assert len(cohort.cases) == 2
    assert cohort.notes == ("Lines of the manifest that name no file were skipped: 5.",)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("name,truth,guess\n1,a,b\n", "no header with the columns"),
        (CLEAN.splitlines()[0], "lists no files"),
        (CLEAN + "02,unet,truth/b.nrrd,other.nrrd,Oslo", r"case 02 \(line 4, 5\), is listed more"),
        (CLEAN + "02,atlas,truth/c.nrrd,other.nrrd,Oslo", "has 2 references"),
        (CLEAN + "03,atlas,,other.nrrd,Oslo", "has no references"),
        (CLEAN + ",atlas,truth/c.nrrd,other.nrrd,Oslo", "line 5, has no case"),
        (CLEAN + "03,atlas,c,1.nrrd,d,1.nrrd,Oslo", "line 5, has more cells"),
        (CLEAN.replace("01,atlas", "01b,atlas"), "cases 01 and 01b one reference"),
        (CLEAN.replace("02,unet", "02,U-Net"), "methods 'unet' and 'U-Net', but no case"),
        (CLEAN.replace("02,unet", "02,unet."), "Spell each method in one way"),
        (CLEAN.replace("02,unet", "02,unet\N{ZERO WIDTH SPACE}"), "Spell each method in one way"),
        (CLEAN.replace("site", "Case"), "two columns of one name"),
        (CLEAN.replace("Oslo", "Łódź").encode("cp1250"), "save it as UTF-8"),
    ],
)
def test_an_ambiguous_manifest_is_refused_with_its_cause(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        from_text(tmp_path, text)


def test_methods_with_like_names_are_two_if_a_case_has_both(tmp_path):
    assert from_text(tmp_path, CLEAN.replace("01,atlas", "01,u-net")).methods == ("unet", "u-net")


def test_a_subgroup_is_a_column_with_one_value_for_each_case(tmp_path):
    with pytest.raises(InputError, match=r"Subgroup age is no column .* Use site"):
        groups_of(from_text(tmp_path, CLEAN), ["age"])
    with pytest.raises(InputError, match="several values for case 01"):
        groups_of(from_text(tmp_path, CLEAN.replace("Zürich", "Bern", 1)), ["site"])


def test_cases_pair_by_name_whatever_the_extension_and_strays_are_reported(tmp_path):
    touch(
        tmp_path / "truth", "p10.nii.gz", "p2.seg.nrrd", "p3.v1.mhd", "p3.v1.raw", "p4/liver.nrrd"
    )
    touch(tmp_path / "truth", "notes.docx", "._p2.seg.nrrd", "out/results.csv")
    touch(tmp_path / "net", "P10.NRRD", "p2.stl", "p4.seg.vtm", "p4.seg/0.vtp", "p9.nii")
    cohort = cohort_from_folders(tmp_path / "truth", [tmp_path / "net"], tmp_path / "truth/out")
    partners = [(case.name, case.candidates["net"]) for case in cohort.cases]
    assert [(name, path and path.name) for name, path in partners] == [
        ("p2", "p2.stl"),
        ("p3.v1", None),
        ("p4", "p4.seg.vtm"),
        ("p10", "P10.NRRD"),
    ]
    assert cohort.notes == (
        "Skipped among the files of the references, as no known format: notes.docx.",
        "Not measured, for want of a reference: 1 file of net (p9.nii).",
    )


def test_an_accent_pairs_however_it_is_stored(tmp_path):
    touch(tmp_path, "truth/Zo\u00eb.nii", "net/Zoe\u0308.nii")
    cohort = cohort_from_folders(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out")
    assert cohort.cases[0].candidates["net"].exists()


def test_folders_of_one_name_are_told_apart_by_their_parents(tmp_path):
    touch(tmp_path, "truth/a.nii", "unet/test/a.nii", "atlas/test/a.nii")
    folders = [tmp_path / "unet/test", tmp_path / "atlas/test"]
    cohort = cohort_from_folders(tmp_path / "truth", folders, tmp_path / "out")
    assert cohort.methods == ("unet/test", "atlas/test")


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        (["truth/a.nii", "net/a_pred.nii"], "references are a.nii; the candidates are a_pred.nii"),
        (["truth/a.nii", "net/a.nii", "net/a.nrrd"], "has case a twice"),
        (["truth/read.me", "net/a.nii"], "holds no segmentation"),
        (["truth/a.nii"], "net cannot be read"),
    ],
)
def test_folders_that_cannot_be_paired_are_refused(tmp_path, files, complaint):
    touch(tmp_path, *files)
    with pytest.raises(InputError, match=complaint):
        cohort_from_folders(tmp_path / "truth", [tmp_path / "net"], tmp_path / "out")
