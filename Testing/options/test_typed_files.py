"""Text as spreadsheets save it."""

import pytest

from SegQualityLib.options.typed_files import read_text, table_in

ROWS = "name,aliases\r\n{},x\r\n"


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Rückenmark|Speiseröhre|Gefäße|Médula|Cœur|肝臓", "utf-8"),
        ("é±±§§###|||***ÄaÖbÜc¿¿¿", "utf-8"),  # However little it looks like a language.
        ("Печень", "utf-8-sig"),
        ("Печень|Płuco", "utf-16"),
        ("Liver", "utf-16"),
        ("Rückenmark|Speiseröhre|Gefäße|Médula|Encéphale", "cp1252"),
        ("Játra", "cp1250"),
    ],
)
def test_text_with_one_reading_is_read(tmp_path, names, encoding):
    (tmp_path / "t.csv").write_bytes(ROWS.format(names).encode(encoding))
    assert read_text(tmp_path / "t.csv") == ROWS.format(names)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Płuco", "cp1250"),
        ("Moelle épinière", "cp1252"),  # In Prague these bytes are "épiničre".
        ("Печень", "cp1251"),
        ("Ήπαρ", "cp1253"),
        ("Karaciğer", "cp1254"),
        ("Speiseröhre", "mac_roman"),
        ("Hígado", "mac_roman"),
        ("Rückenmark", "cp850"),
        ("肝臓", "shift_jis"),
        ("肝脏", "gbk"),
    ],
)
def test_text_with_several_readings_is_refused(tmp_path, names, encoding):
    (tmp_path / "t.csv").write_bytes(ROWS.format(names).encode(encoding))
    with pytest.raises(ValueError, match="save it as UTF-8"):
        read_text(tmp_path / "t.csv")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_table_may_have_any_line_ends(end):
    assert table_in(f"name;n{end}a;1{end}", ("name",), str) == (["name", "n"], {2: ["a", "1"]})
