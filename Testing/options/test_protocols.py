"""Settings under a name."""

import csv
import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import SegQualityLib as sq
from SegQualityLib.cli.main import main
from SegQualityLib.options.protocol import BUILT_IN
from Testing.support.challenge_cases import tumours
from Testing.support.cohorts import measure_in_this_process, write_cohort
from Testing.support.raters import labelmaps, opinions


def through_json(settings):
    return json.loads(json.dumps(settings))


@pytest.fixture
def pair():
    return tumours(4)[:2]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_protocol_is_only_its_options(name, pair):
    settings = sq.load_protocol(name)
    by = settings.pop("by")
    named, spelt_out = (sq.compare(*pair, spacing=1, **o) for o in ({"protocol": name}, settings))
    assert str([dict(list(row.items())[:-2]) for row in named.rows]) == str(spelt_out.rows)
    assert sq.rank(pair[0], {"a": pair[1]}, spacing=1, protocol=name).by == by


def test_options_beside_a_protocol_win_and_every_output_records_both(pair, tmp_path):
    beside = {"lesion_dilation": 0, "spacing": 1, "miss_mm": None}  # The first is a default.
    result = sq.compare(*pair, protocol="BraTS2023-GLI", **beside)
    assert (result.options.lesion_dilation, result.options.miss_mm) == (0, 374)
    told = "lesion_dilation=0; spacing=[1.0]"
    assert f"Measured under the protocol brats2023-gli, with {told}." in result.notes
    result.save(tmp_path / "a.csv", "lesions")
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    assert (row["protocol"], row["beside_protocol"]) == ("brats2023-gli", told)
    assert result.settings["protocol_settings"]["lesion_dilation"] == 3


def test_saved_settings_repeat_a_result_when_its_files_are_gone(pair, tmp_path):
    (tmp_path / "t.csv").write_text("name,aliases,tolerance_mm,min_dice\nCore,1,1.5,0.2\n*,,2,")
    (tmp_path / "p.json").write_text('{"structures": "t.csv", "percentiles": 90, "spacing": 1}')
    result = sq.compare(*pair, protocol=tmp_path / "p.json", percentiles=95)
    for name in ("t.csv", "p.json"):
        with pytest.raises(sq.InputError, match="one of the inputs"):
            result.save(tmp_path / name)
    sq.save_protocol(tmp_path / "own.json", result.settings)
    result.save(tmp_path / "result.json")
    (tmp_path / "t.csv").unlink()
    (tmp_path / "p.json").unlink()
    again = sq.compare(*pair, **through_json(result.settings))
    assert (str(again.rows), again.notes) == (str(result.rows), result.notes)
    assert pickle.loads(pickle.dumps(result.options)) == again.options
    for name in ("own.json", "result.json"):
        loaded = sq.Options(protocol=tmp_path / name)
        assert replace(loaded, protocol=None, protocol_settings=None) == replace(
            result.options, protocol=None, protocol_settings=None
        )


def test_a_file_may_build_on_a_built_in_protocol(tmp_path):
    (tmp_path / "p.json").write_text('{"protocol": "BraTS2023-MET", "miss_mm": 100}')
    expected = sq.load_protocol("brats2023-met") | {"miss_mm": 100}
    assert sq.load_protocol(tmp_path / "p.json") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "neither a file nor one of brats2023-gli"),
        ("{", "not valid JSON"),
        ("[1]", "needs options and their values"),
        ('{"tolerance": 2}', r"In the protocol .*p.json: .* Did you mean tolerances"),
        ('{"miss_mm": -1}', "In the protocol .*miss_mm cannot be -1"),
        ('{"margin": 90}', "In the protocol .*margin cannot be 90"),
        ('{"consensus": "majority"}', "use one of vote, staple"),
        ('{"protocol": "p.json"}', "can build only on"),
    ],
)
def test_a_bad_protocol_is_refused_with_its_cause(tmp_path, text, message):
    if text:
        (tmp_path / "p.json").write_text(text)
    with pytest.raises(sq.InputError, match=message):
        sq.load_protocol(tmp_path / "p.json")


def test_a_protocol_is_saved_with_plain_values_or_not_at_all(tmp_path):
    with pytest.raises(sq.InputError, match="margin cannot be 'wide'"):
        sq.save_protocol(tmp_path / "p.json", {"margin": "wide"})
    sq.save_protocol(tmp_path / "p.json", {"votes": np.int64(2), "margin": np.float32(0.75)})
    assert sq.load_protocol(tmp_path / "p.json") == {"votes": 2, "margin": 0.75}


def test_the_older_label_4_is_refused_with_a_remedy_that_works(pair):
    options = {"protocol": "brats2023-gli", "spacing": 1}
    older = np.where(pair[1] == 3, 4, pair[1])
    with pytest.raises(sq.InputError, match="candidate has label 4") as error:
        sq.compare(pair[0], older, **options)
    remedy = str(error.value).split("label_names: ")[1].split(",")[0].split()
    rows = sq.compare(pair[0], older, label_names=remedy, **options).rows
    expected = sq.compare(*pair, **options).rows
    assert [row["lesion_dice"] for row in rows] == [row["lesion_dice"] for row in expected]


def test_the_command_saves_a_protocol_and_takes_it(pair, tmp_path):
    paths = [str(tmp_path / name) for name in ("a.nrrd", "b.nrrd")]
    for path, array in zip(paths, pair, strict=True):
        sitk.WriteImage(sitk.GetImageFromArray(array), path)
    saved = str(tmp_path / "p.json")
    assert main(["compare", *paths, "--percentiles", "90", "--save-protocol", saved]) == 0
    assert sq.load_protocol(saved) == {"percentiles": [90]}
    assert main(["compare", *paths, "--protocol", saved, "-o", str(tmp_path / "r.csv")]) == 0
    assert "hd90_mm" in (tmp_path / "r.csv").read_text()


@pytest.mark.parametrize("rule", [{"consensus": "staple"}, {"votes": 3}])
def test_a_result_of_raters_is_a_protocol_with_its_consensus(rule, tmp_path):
    raters = labelmaps(opinions(0, 3))
    result = sq.compare_raters(raters, metrics="overlap", **rule)
    result.save(tmp_path / "result.json")
    sq.save_protocol(tmp_path / "own.json", result.settings)
    for path in tmp_path.iterdir():
        again = sq.compare_raters(raters, protocol=path)
        assert again.settings | {"protocol": None, "protocol_settings": None} == result.settings
        assert str(sq.consensus(raters, protocol=path).summary) == str(result.consensus.summary)
        assert sq.compare_raters(raters, protocol=path, votes=1).settings["consensus"] == "vote"


def test_a_saved_result_or_study_keeps_the_measure_that_ranks(pair, tmp_path, monkeypatch):
    sq.compare(*pair, spacing=1, protocol="isles22").save(tmp_path / "result.json")
    assert sq.load_protocol(tmp_path / "result.json")["by"] == sq.load_protocol("isles22")["by"]
    measure_in_this_process(monkeypatch)
    study = sq.run_study(*write_cohort(tmp_path, 1), by="recall", metrics="overlap")
    expected = {"metrics": ["overlap"], "by": "recall", "slices": False}
    sq.save_protocol(tmp_path / "own.json", study.settings)
    for path in (study.folder / "study.json", tmp_path / "own.json"):
        assert sq.load_protocol(path) == expected


def test_a_study_of_raters_repeats_its_consensus_margin_and_slices(tmp_path, monkeypatch):
    measure_in_this_process(monkeypatch)
    truth, others, output = write_cohort(tmp_path, 1)
    asked = {"slices": True, "votes": 3, "margin": 0.7, "metrics": "overlap"}
    first = sq.run_study(output=output, raters=[truth, *others], **asked)
    raters = ["--raters", *map(str, (truth, *others))]
    sq.save_protocol(tmp_path / "own.json", first.settings)
    protocol = ["--protocol", str(tmp_path / "own.json")]
    assert main(["batch", "-o", str(tmp_path / "again"), *protocol, *raters]) == 0
    again = sq.open_study(tmp_path / "again")
    assert again.slices
    assert [row["q"] for row in again.rater_results] == [row["q"] for row in first.rater_results]
    saved = sq.load_protocol(again.folder / "study.json")
    assert (saved["votes"], saved["margin"]) == (3, 0.7)
