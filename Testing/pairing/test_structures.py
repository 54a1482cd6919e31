"""The table of structures: names, unions, tolerances and verdicts."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.cli.main import main
from SegQualityLib.files.segments import named_segment
from SegQualityLib.pairing import CannotPair
from Testing.support.inputs import bar, bars, named, read

TABLE = """name,aliases,members,tolerance_mm,min_dice,max_hd95_mm
Parotid_L,Lt Parotid|Parotid-Lt|*parotis*links,,2.85,0.8,5
Lungs,,Lung_L+Lung_R,1,0.95,
*,,,2,,
"""


def cells(result, *names):
    return [tuple(row[name] for name in ("segment", *names)) for row in result.segment_rows]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "site.csv").write_text(TABLE)
    return tmp_path / "site.csv"


@pytest.mark.parametrize("alias", ["parotid l", "LT_PAROTID", "Gl. Parotis (links)"])
def test_rows_take_the_structures_names_tolerances_and_verdicts(table, alias):
    reference = bars(**{alias: 1}, Lung_L=20, Lung_R=30, Cord=45)
    candidate = bars(Cord=46, Lungs=(20, 20), **{"Parotid-Lt": 4})
    result = sq.compare(reference, candidate, structures=table)
    assert cells(result, "dice", "tolerance_mm", "verdict", "failed_limits") == [
        ("Parotid_L", 0.7, 2.85, "fail", "min_dice"),
        ("Lungs", 1, 1, "pass", ""),
        ("Cord", 0.9, 2, "", ""),
    ]
    plain = sq.compare(bar(1), bar(4), spacing=1, tolerances=2.85).rows[0]
    assert result.rows[0]["surface_dice"] == plain["surface_dice_2.85mm"]
    assert result.verdict == "fail"


def test_without_the_defaults_other_segments_are_left_out_and_listed():
    rows = [{"name": "A"}, {"name": "B"}, {"name": "Both", "members": "l+r"}]
    result = sq.compare(bars(a=1, l=20, r=30, couch=45), bars(x=1, X=2), structures=rows)
    assert cells(result, "status") == [("A", "missed"), ("B", "absent"), ("Both", "missed")]
    (note,) = (note for note in result.notes if note.kind == "not_in_structures")
    assert "couch, x, X." in note


def test_an_alias_that_fits_two_segments_is_an_error_that_names_both(table):
    twice = bars(**{"Parotis links": 1, "Parotis alt links": 20})
    with pytest.raises(CannotPair, match='candidate, "Parotis links" and "Parotis alt links"'):
        sq.compare(bars(Parotid_L=1), twice, structures=table)
    rows = [{"name": "A", "aliases": "x*"}, {"name": "B", "aliases": "*y"}]
    with pytest.raises(CannotPair, match='"xy" fits the structures A and B'):
        sq.compare(bars(xy=1), bars(A=1), structures=rows)


def test_an_empty_template_and_a_row_of_its_own_are_no_rivals():
    rows = [{"name": "Cord", "aliases": "cord*"}, {"name": "Cord_PRV"}]
    reference = bars(Cord=None, cord2=1, cord_prv=20)
    result = sq.compare(reference, bars(Cord=1, Cord_PRV=20), structures=rows)
    assert cells(result, "dice") == [("Cord", 1), ("Cord_PRV", 1)]


def test_a_value_is_an_alias_only_for_a_label_without_a_name():
    rows = [{"name": "Liver", "aliases": 1}, {"name": "Spleen", "aliases": [2]}]
    result = sq.compare(bars(Spleen=20), bar(1) + bar(20, value=2), structures=rows, spacing=1)
    assert cells(result, "status") == [("Liver", "spurious"), ("Spleen", "ok")]


def test_members_may_be_aliased_rows_patterns_or_unions():
    rows = [
        {"name": "L", "aliases": "left"},
        {"name": "Ribs", "members": "rib*"},
        {"name": "All", "members": "L+Ribs"},
    ]
    result = sq.compare(bars(left=1, rib1=11, rib2=21), bars(All=(1, 30)), structures=rows)
    assert cells(result, "dice", "hd_mm")[2] == ("All", 1, 0)


def test_other_options_take_either_name_and_win_over_the_table(table):
    inputs = bars(**{"Lt Parotid": 1}, Cord=20), bars(gland=1, Cord=20)
    for word in ("Lt Parotid", "Parotid_L"):
        options = {"pairs": {word: "gland"}, "segments": word, "tolerances": {word: 7}}
        result = sq.compare(*inputs, structures=table, **options)
        assert cells(result, "dice", "tolerance_mm") == [("Parotid_L", 1, 7)]
    result = sq.compare(inputs[0], inputs[0], tolerances={"*": 3, "Cord": 1})
    assert cells(result, "tolerance_mm") == [("Lt Parotid", 3), ("Cord", 1)]


def test_what_the_reference_lacks_fails_unless_it_is_skipped():
    rows = [{"name": "Lungs", "members": "l+r"}, {"name": "*", "min_dice": 0.9}]
    inputs = bars(l=1, eye=None, cord=45), bars(l=1, r=11, eye=30)
    assert cells(sq.compare(*inputs, structures=rows), "status", "failed_limits") == [
        ("Lungs", "ok", "min_dice"),
        ("l", "ok", ""),
        ("eye", "spurious", "spurious"),
        ("cord", "missed", "missed"),
        ("r", "spurious", "spurious"),
    ]
    assert cells(sq.compare(*inputs, structures=rows, unannotated="skip"), "status", "verdict") == [
        ("Lungs", "ok", "pass"),
        ("l", "ok", "pass"),
        ("eye", "absent", ""),
        ("cord", "missed", "fail"),
        ("r", "absent", ""),
    ]


def test_a_limit_computes_its_column_and_a_value_on_the_limit_passes():
    limits = {"max_hd90_mm": 2, "min_surface_dice_3mm": 1, "max_lesions_missed": 0, "min_dice": 0.8}
    rows = [{"name": "*", **limits}, {"name": "b", "min_dice": "none", "max_hd90_mm": 2.5}]
    result = sq.compare(bars(a=1, b=20), bars(a=3, b=23), structures=rows, metrics="overlap")
    assert cells(result, "failed_limits") == [("b", "max_hd90_mm"), ("a", "")]
    again = sq.compare(bars(a=1, b=20), bars(a=3, b=23), **json.loads(json.dumps(result.settings)))
    assert str(again.rows) == str(result.rows)
    with pytest.raises(sq.InputError, match=r"min_dise, .* Did you mean dice"):
        sq.compare(bars(a=1), bars(a=1), structures=[{"name": "a", "min_dise": 1}])


def test_slices_take_each_structures_path_tolerance_and_never_pass_a_limit_unmeasured():
    rows = [
        {"name": "1", "path_tolerance_mm": 1.01, "max_added_path_mm": 0},
        {"name": "2", "max_added_path_mm": 0},
        {"name": "3", "max_masd_mm": 9},
    ]
    inputs = [sum(bar(at + 15 * n, value=n + 1) for n in range(3)) for at in (1, 2)]
    result = sq.compare_slices(*inputs, spacing=1, structures=rows)
    assert cells(result, "verdict") == [("1", "pass"), ("2", "fail"), ("3", "")]
    assert any(note.kind == "unjudged_limit" for note in result.notes)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffName;Aliases;Tolerance (mm);Min Dice;Notes\r\nEye, left;a | b;2,85;80%;ok\r\n;;;;",
        "Ours\n\nname\taliases\ttolerance_mm\tmin_dice\tmembers\nEye, left\ta|b\t2.85 mm\t.8\t-",
    ],
)
def test_the_table_reads_the_same_however_a_spreadsheet_saves_it(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8", newline="")
    expected = {"name": "Eye, left", "aliases": ["a", "b"], "tolerance_mm": 2.85, "min_dice": 0.8}
    assert sq.Options(structures=tmp_path / "t.csv").structures == [expected]


def test_a_name_with_a_comma_is_found_without_it_and_suggested_so():
    drawn = bars(**{"Eye, left": 1})
    table = [{"name": "OS", "aliases": ["Eye, left"]}]
    suggested = sq.compare_raters([drawn, drawn], structures=table).tolerances
    assert suggested[0]["aliases"] == "Eye left"
    assert cells(sq.compare(drawn, drawn, structures=suggested), "dice") == [("OS", 1)]


def test_a_data_frame_is_a_table():
    rows = [{"name": "a", "aliases": ["b"], "max_added_path_mm": 1.125}, {"name": "c"}]
    frame = pytest.importorskip("pandas").DataFrame(rows)
    assert sq.Options(structures=frame).structures == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("organ,min_dice\na,1", "no header with the column name"),
        ("name,tolerence_mm\na,1", "column tolerence_mm is unknown"),
        ("name,dice\na,1", "column dice is unknown"),
        ("name,tolerance_mm\na,2,85", "in row 2, 85 has no heading"),
        ("name;max_false_positive_mm3\na;1,000", "two readings"),
        ("name;max_false_positive_mm3\na;1.200", "two readings"),
        ("name,aliases\na,x\nb,X", "rows 2 and 3 both have X"),
        ("name,DSC\na,0.8", "column DSC is unknown"),
        ('name,aliases\na,"Lt Parotid, Parotid-Lt"', r"in row 2, .* put \| between names"),
        ("name,aliases\na,b|c;d", "aliases has c;d, which may be one name or several"),
        ("name,members\na,1|2", r"put \+ between names"),
        ("name,min_dice\n,1", "the name is missing"),
        ("name,min_dice\na,high", "min_dice is high; use a number"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(sq.InputError, match=message):
        sq.Options(structures=tmp_path / "t.csv")


@pytest.mark.parametrize(("limit", "status"), [(0.8, 0), (0.81, 1), (math.nan, 0)])
def test_the_command_ends_with_1_if_a_row_fails(tmp_path, capsys, limit, status):
    (tmp_path / "t.csv").write_text(f"name,min_dice\n*,{limit}")
    paths = [str(tmp_path / f"{at}.nrrd") for at in (1, 3)]
    for path, at in zip(paths, (1, 3), strict=True):
        sitk.WriteImage(sitk.GetImageFromArray(bar(at)), path)
    flags = ["--structures", str(tmp_path / "t.csv")]
    assert main(["compare", *paths, *flags]) == status
    assert ("min_dice" in capsys.readouterr().out) == bool(status)


def test_a_table_that_fits_nothing_does_not_pass_in_silence():
    rows = [{"name": "Parotid", "min_dice": 0.5}]
    with pytest.raises(sq.InputError, match="only 1, and no names"):
        sq.compare(bar(1), bar(2), spacing=1, structures=rows)
    result = sq.compare(bars(body=1), bars(body=2), structures=rows)
    assert result.verdict == ""
    assert [note.kind for note in result.notes] == ["not_in_structures", "no_verdict"]
    assert "them: body. Add" in result.notes[0]


def test_a_union_of_everything_needs_no_name_in_common():
    result = sq.compare(bars(infarct=1), bars(stroke=2), structures=[{"name": "a", "members": "*"}])
    assert cells(result, "dice") == [("a", 0.9)]


def test_two_structures_of_the_table_never_pair_by_a_code_that_they_share():
    left, right = (named([name, "x"], codes=["kidney", None]) for name in ("left", "right"))
    result = sq.compare(left, right, structures=[{"name": "left"}, {"name": "right"}])
    assert cells(result, "status") == [("left", "missed"), ("right", "spurious")]


def test_one_table_gives_a_renamed_and_thinned_cohort_the_clean_rows(data):
    folder, random = data / "head_neck_cohort", np.random.default_rng(0)
    names = sq.Options(label_names=folder / "dataset.json").label_names
    spellings = {v: [name, f"{name} old", f"ROI {v}"] for v, name in names.items()}
    table = [{"name": a, "aliases": [f"{a} old*", c]} for a, _, c in spellings.values()]
    for case in sorted((folder / "oncologist").iterdir())[:4]:
        inputs = [read(folder / rater / case.name) for rater in ("oncologist", "radiographer")]
        clean = sq.compare(*inputs, label_names=names).rows
        drawn = [segment for segment in inputs[0].segments if random.random() < 0.8]
        disturbed = []
        for each, segments in zip(inputs, (drawn, inputs[1].segments[::-1]), strict=True):
            spelt = (str(random.choice(spellings[str(s.value)])) for s in segments)
            own = (named_segment(n, s.shape) for n, s in zip(spelt, segments, strict=True))
            disturbed.append(replace(each, segments=tuple(own)))
        rows = sq.compare(*disturbed, structures=table, unannotated="skip").rows
        expected = [row for row in clean if row["segment"] in {names[s.name] for s in drawn}]
        scored = [
            {name: row[name] for name in clean[0]} for row in rows if row["status"] != "absent"
        ]
        np.testing.assert_equal(scored, expected)
