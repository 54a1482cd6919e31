import pytest

from SegQualityLib import scene
from SegQualityLib.scene.live.comparison import LiveComparison
from SegQualityLib.scene.tables import presenting, verdicts
from Testing.support.application import box, segmentation_node

CUBE, SHIFTED = box((2, 2, 2), (12, 12, 12)), box((4, 2, 2), (14, 12, 12))
"""Their Dice is 0.8, and their Hausdorff distance 2 mm."""


@pytest.fixture
def inputs(mrml):
    sides = {"a": CUBE, "b": CUBE, "c": CUBE}, {"a": SHIFTED, "b": CUBE, "c": SHIFTED}
    return [segmentation_node(mrml, "node", masks) for masks in sides]


def test_a_failure_leads_and_its_cause_is_marked_without_colour(inputs):
    table = [{"name": "*", "min_dice": 0.7}, {"name": "c", "max_hd_mm": 1}]
    result = scene.compare_nodes(*inputs, structures=table)
    rows = result.rows
    worst = presenting.worst_first(rows, "q")[0]
    assert rows[worst]["segment"] == "c"
    cells = [verdicts.signed(rows[worst], name, "x") for name in ("verdict", "dice", "hd_mm")]
    assert cells == ["✗ x", "x", "✗ x"]
    assert presenting.score_line(result, worst).splitlines()[1] == "✗ fail: max_hd_mm"
    assert verdicts.tally(rows) == {"verdict": "2/3 ✓"}
    limited = verdicts.limited_columns(rows, result.options.limits)
    shown = presenting.shown_columns(rows, dict.fromkeys(limited, True))
    names = [column.name for column in verdicts.verdict_first(shown, limited)]
    assert names[:4] == ["segment", "verdict", "dice", "hd_mm"]


def test_live_rows_are_measured_again_once_the_table_s_file_has_changed(inputs, tmp_path):
    path = tmp_path / "site.csv"
    live = LiveComparison(*inputs, structures=str(path))
    for tolerance, verdict in ((0.5, "fail"), (2.5, "pass")):
        path.write_text(f"name,tolerance_mm,min_surface_dice\n*,{tolerance},0.99\n")
        assert live.refresh().verdict == verdict
