import csv
import math

from SegQualityLib.columns import SEGMENT_COLUMNS, Column
from SegQualityLib.results.table import Table
from SegQualityLib.scene.display.colors import round_limit
from SegQualityLib.scene.tables import presenting

COLUMNS = (*SEGMENT_COLUMNS, Column("q", "Q", "", better="higher", main=True))
ROWS = Table(
    COLUMNS,
    (
        {"segment": name, "candidate_segment": name, "status": status, "q": q}
        for name, status, q in [
            ("10", "absent", math.nan),
            ("9", "ok", 2 / 3),
            ("=cmd", "spurious", 0),
            ("B", "ok", 0),
            ("a", "missed", 0),
        ]
    ),
)


def names(order):
    return [ROWS[index]["segment"] for index in order]


def test_missed_and_spurious_segments_lead_and_absent_ones_end():
    assert names(presenting.worst_first(ROWS)) == ["a", "=cmd", "B", "9", "10"]
    assert ROWS[presenting.worst_measured(ROWS)]["segment"] == "B"


def test_labels_sort_by_number_and_undefined_values_stay_last():
    assert names(presenting.sorted_by(ROWS, range(5), "segment", False)) == [
        "9",
        "10",
        "=cmd",
        "a",
        "B",
    ]
    for descending in (False, True):
        assert names(presenting.sorted_by(ROWS, range(5), "q", descending))[-1] == "10"


def test_copied_rows_keep_every_digit_and_no_formula():
    first, second = csv.DictReader(presenting.as_text(ROWS, [1, 2]).splitlines(), delimiter="\t")
    assert (float(first["q"]), second["segment"]) == (2 / 3, "'=cmd")


def test_long_headings_break_near_their_middle():
    columns = [Column("", "Q", ""), Column("", "HD", "", "mm"), Column("", "Surface Dice 1 mm", "")]
    assert [*map(presenting.narrow_heading, columns)] == ["Q", "HD\n(mm)", "Surface\nDice 1 mm"]


def test_a_legend_ends_on_a_round_number_beyond_the_data():
    assert [round_limit(mm) for mm in (0, 0.0034, 3, 3.01, 9.9, 24.45)] == [1, 0.004, 3, 4, 10, 30]
