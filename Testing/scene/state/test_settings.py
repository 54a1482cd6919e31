import json
import subprocess
import sys

import pytest

from SegQualityLib import InputError, Options
from SegQualityLib.scene.comparing import ranking_measures
from SegQualityLib.scene.state.settings import Settings
from Testing.support.application import box, labelmap_node
from Testing.support.real_data import ROOT


@pytest.fixture
def settings(mrml):
    return Settings(mrml.AddNewNodeByClass("vtkMRMLScriptedModuleNode"))


def test_typed_options_are_read_as_the_command_line_reads_them(settings):
    settings.set_option("percentiles", "90, 99.5")
    settings.set_option("groups", '"both kidneys=left kidney+right kidney" all=1+2')
    settings.set_option("within", r"C:\scans\mask.nrrd")
    settings.set_option("smoothing", "0.123456789012345")
    options = Options(**settings.keywords())
    assert (options.percentiles, options.smoothing) == ((90, 99.5), 0.123456789012345)
    assert options.groups == {"both kidneys": ("left kidney", "right kidney"), "all": ("1", "2")}
    assert str(options.within) == r"C:\scans\mask.nrrd"
    settings.set_option("segments", '"open')
    with pytest.raises(InputError, match="quotation mark"):
        settings.keywords()


def test_settings_come_back_with_the_scene(application, settings):
    nodes = [labelmap_node(application.scene, name, box((1, 1, 1), (3, 3, 3))) for name in "ab"]
    settings.set_node("reference", nodes[1])
    settings.set_nodes("ranked", nodes)
    settings.set("pairing", {"pairs": {'"é" <&> %20': "\t肝"}})
    settings.set_option("tolerances", "0.1234567890123")
    reopened = application.reopened()
    after = Settings(reopened.scene.GetFirstNodeByClass("vtkMRMLScriptedModuleNode"))
    assert after.keywords() == settings.keywords()
    assert [node.GetName() for node in (after.node("reference"), *after.nodes("ranked"))] == list(
        "bab"
    )


def test_another_input_ends_the_pairing_and_a_deleted_one_is_forgotten(mrml, settings):
    node = labelmap_node(mrml, "a", box((1, 1, 1), (3, 3, 3)))
    settings.set("pairing", {"segments": ["liver"]})
    settings.set_node("candidate", node)
    assert settings.keywords() == {}
    assert settings.forget(node) and settings.node("candidate") is None
    assert not settings.forget(node)


def test_settings_of_a_newer_version_are_not_misread(settings):
    newer = {"format_version": 2, "options": {"surface": "other"}}
    settings.parameter_node.SetParameter("Settings", json.dumps(newer))
    assert settings.keywords() == {}


def test_a_study_takes_the_options_but_not_the_pairing_of_the_nodes(settings):
    with pytest.raises(InputError, match="Choose references"):
        settings.study_arguments()
    for name, value in (
        ("study_manifest", "m.csv"),
        ("study_output", "out"),
        ("pairing", {"segments": ["a"]}),
    ):
        settings.set(name, value)
    settings.set_option("surface", "slicer")
    expected = {"manifest": "m.csv", "output": "out", "surface": "slicer", "slices": None}
    assert settings.study_arguments() == expected


def test_what_the_panel_opens_with_needs_no_numba():
    modules = "example installing tasks warming state.folder state.settings inputs.stamps"
    modules += " tables.presenting display.profiles display.views"
    imports = "; ".join(f"import SegQualityLib.scene.{name}" for name in modules.split())
    script = f"import sys; sys.modules['numba'] = None; {imports}"
    ended = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_a_default_is_kept_only_where_it_overrules_the_protocol(settings):
    settings.choose_option("both_empty", "undefined")
    assert settings.keywords() == {}
    settings.set_option("protocol", "isles22")
    settings.choose_option("both_empty", "undefined")
    settings.choose_option("metrics", Options.metrics)
    options = Options.from_keywords(settings.keywords())
    assert (options.both_empty, options.metrics) == ("undefined", Options.metrics)
    assert options.lesion_matching == "overlap"
    settings.choose_option("both_empty", "perfect")
    settings.choose_option("metrics", ("lesions", "overlap"))
    assert settings.keywords() == {"protocol": "isles22"}


def test_the_default_measure_of_a_ranking_is_the_protocol_s(settings):
    settings.set_option("protocol", "isles22")
    measures = ranking_measures(settings.keywords())
    assert (measures[""], measures["q"]) == ("Dice", "Q")


def test_another_protocol_ends_the_record_of_a_study_s(settings):
    settings.set("options", {"protocol": "gone.json", "protocol_settings": {"miss_mm": 1}})
    settings.set_option("protocol", "brats2023-met")
    assert Options.from_keywords(settings.keywords()).miss_mm == 374


def test_a_saved_protocol_holds_the_table_but_not_the_pairing(settings, tmp_path):
    table, path = tmp_path / "site.csv", tmp_path / "site.json"
    table.write_text("name,min_dice\nliver,0.9\n")
    settings.apply({"structures": str(table), "percentiles": "90 99", "pairs": {"a": "b"}})
    settings.save_protocol(str(path))
    table.unlink()
    options = Options(protocol=path)
    assert (options.percentiles, options.limits, options.pairs) == ((90, 99), ["min_dice"], None)
