import csv
import math

import numpy as np
import pytest

import SegQualityLib as sq
from SegQualityLib.scene.tables import reporting
from Testing.support.application import box

TRUTH = box((2, 2, 2), (12, 12, 12)) + 2 * box((14, 2, 2), (19, 12, 12))
GUESS = box((2, 2, 2), (12, 12, 10))


def compared(**keywords):
    return sq.compare(*(sq.Labelmap(labels, np.eye(4)) for labels in (TRUTH, GUESS)), **keywords)


def test_a_miss_counts_in_the_mean():
    rows = reporting.with_volume_difference(compared().rows)
    mean = reporting.mean_row(rows)
    assert (mean["q"], mean["hd_mm"], mean["volume_difference_mm3"]) == (0.4, math.inf, -350)
    assert reporting.mean_row(rows, miss_mm=10)["hd_mm"] == pytest.approx(6)


def test_cells_are_in_cm3_and_no_flawed_score_looks_perfect():
    columns = {column.name: column for column in compared().columns}
    cells = (
        ("reference_volume_mm3", 1260.0),
        ("q", 0.9996),
        ("q", 1.0),
        ("q", 2 / 3),
        ("status", "ok"),
    )
    assert [reporting.cell_text(columns[n], v) for n, v in cells] == [
        "1.3",
        "0.9996",
        "1.000",
        "0.667",
        "",
    ]


def test_appending_keeps_the_file_s_own_cells_and_adds_new_columns(tmp_path):
    path = tmp_path / "all.csv"
    path.write_bytes(b"reference,candidate,remark,q\r\nold,older,=A1,0.25\r\n")
    reporting.export(compared(), "rows", path, append=True)
    with path.open() as file:
        rows = list(csv.DictReader(file))
    cells = [(row["remark"], row["q"], row["segment"]) for row in rows]
    assert cells == [("=A1", "0.25", ""), ("", "0.8", "1"), ("", "0.0", "2")]


@pytest.mark.parametrize("text", [b"name,age\n", b"reference;candidate;q\n", b"\xff\xfe"])
def test_nothing_is_appended_to_another_kind_of_file(tmp_path, text):
    (tmp_path / "other.csv").write_bytes(text)
    with pytest.raises(sq.InputError, match="Output"):
        reporting.export(compared(), "rows", tmp_path / "other.csv", append=True)
    assert (tmp_path / "other.csv").read_bytes() == text
