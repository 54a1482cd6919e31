"""The draft of a table of structures."""

import numpy as np
import pytest

import SegQualityLib as sq
from SegQualityLib.cli.main import main
from SegQualityLib.files.writing import write_segmentation
from SegQualityLib.pairing.drafting import Draft
from SegQualityLib.runtime.threads import Workers
from Testing.support.inputs import bars


def drafted(*cases):
    draft = Draft({})
    for case in cases:
        draft.add([bars(**names) for names in case], Workers())
    return {row["name"]: row["aliases"] for row in draft.rows()}


@pytest.mark.parametrize(
    "alias", ["Lt Parotid", "parotid-lt", "LeftParotid", "LParotid", "Parotis links", "Parotid_G"]
)
def test_spellings_of_one_side_join_and_never_take_in_the_other(alias):
    usual = [{"Parotid_L": 1, "Parotid_R": 20}]
    assert drafted(usual, usual, [{alias: 1}]) == {"Parotid_L": alias, "Parotid_R": ""}


@pytest.mark.parametrize(
    "names",
    [
        ("Parotid_L", "Parotid_R"),
        ("PAROTIDL", "PAROTIDR"),
        ("leftsubmandibulargland", "rightsubmandibulargland"),
        ("Niere li", "Kidney_R"),
        ("1", "2"),
    ],
)
def test_left_and_right_are_not_merged_even_where_they_were_swapped(names):
    assert drafted([{names[0]: 1}, {names[1]: 1}]) == dict.fromkeys(names, "")


@pytest.mark.parametrize(
    "names",
    [("CTV_high", "PTV_high"), ("vertebra_T11", "vertebra_T12"), ("Lung", "Lung_L"), ("L5", "5 L")],
)
def test_names_that_only_look_alike_stay_apart(names):
    assert drafted([{names[0]: 1}], [{names[1]: 1}]) == dict.fromkeys(names, "")


def test_overlap_joins_other_words_unless_one_input_has_both_or_the_side_varies():
    first = [{"Cord": 1, "Eye_L": 20, "Canal": 40}, {"Myelon": 2, "Auge": 20, "Cord": None}]
    second = [{"Cord": 1, "Eye_R": 20}, {"Canal": 1, "Auge": 20}]
    assert drafted(first, second) == {"Cord": "Myelon"} | dict.fromkeys(
        ["Auge", "Canal", "Eye_L", "Eye_R"], ""
    )


def test_the_commands_table_is_one_that_structures_takes(tmp_path, capsys):
    cases = {"a/1": {"Cord": 1}, "a/2": {"cord": 1}, "b/1": {"=Myelon": 2}, "b/2": {"z*": 30}}
    for name, segments in cases.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_segmentation(bars(**segments), tmp_path / f"{name}.seg.nrrd")
    (tmp_path / "b" / "3.nrrd").write_bytes(np.arange(9).tobytes())
    words = ["structures", str(tmp_path / "a"), str(tmp_path / "b")]
    assert main(words) == 0
    printed = capsys.readouterr()
    assert "Cord,'=Myelon,,,,,3,'=Myelon (1) by overlap" in printed.out
    assert "3.nrrd" in printed.err
    saving = [*words, "-o", str(tmp_path / "t.csv")]
    assert (main(saving), main(saving)) == (0, 2)
    assert (tmp_path / "t.csv").read_text("utf-8").startswith("\ufeffname,")
    assert sq.Options(structures=tmp_path / "t.csv").structures == [
        {"name": "Cord", "aliases": ["=Myelon"]},
        {"name": "z_", "aliases": ["z*"]},
    ]
