"""Text and tables that people type or save from a spreadsheet.

A `ValueError` from here is a clause about "the file", for the caller's message.
"""

import csv
import io
import math
from collections.abc import Callable
from pathlib import Path

_UNICODE = {"utf_8", "utf_16"}
_CODE_PAGES = {"cp1252", "cp1250", "latin_1"}
"""A file does not say which it is in, so all must agree. Latin-1 dissents on a Mac's accents."""


def read_text(path: Path) -> str:
    """The text of a file in Unicode, or in a code page if that has only one reading."""
    from charset_normalizer import from_path  # Its import is slow.

    try:
        encodings = sorted(_UNICODE | _CODE_PAGES)
        readings = from_path(path, threshold=math.inf, cp_isolation=encodings)
    except OSError as error:
        raise ValueError(f"the file cannot be opened ({error.strerror})") from None
    for reading in readings:
        if reading.encoding in _UNICODE or set(reading.could_be_from_charset) >= _CODE_PAGES:
            return str(reading)
    raise ValueError(
        "the file is not text, or has characters that read differently from one country to "
        'another; save it as UTF-8, which Excel calls "CSV UTF-8"'
    )


def table_in(
    text: str, required: tuple[str, ...], key: Callable[[str], str]
) -> tuple[list[str], dict[int, list[str]]]:
    """The first row with the `required` headings, by `key`, and the rows below it by number.

    Blank rows and repeated headers are left out, and cells have no spaces around them.
    """
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = {n: [cell.strip() for cell in row] for n, row in enumerate(reader, 1)}
        except csv.Error as error:
            raise ValueError(f"the file is not a table ({error}); save it as CSV") from None
        headers = [n for n, row in rows.items() if {*map(key, required)} <= {*map(key, row)}]
        if headers:
            below = (n for n in rows if n > headers[0] and n not in headers and any(rows[n]))
            return rows[headers[0]], {n: rows[n] for n in below}
    wanted = f"columns {', '.join(required[:-1])} and" if required[1:] else "column"
    raise ValueError(
        f"the file has no header with the {wanted} {required[-1]}; add one, and save it as CSV"
    )
