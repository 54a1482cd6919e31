"""Paths that are not ASCII, for ITK on Windows."""

import locale
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def utf8_paths() -> Iterator[None]:
    """SimpleITK hands paths to the C library in UTF-8, which on Windows expects a code page."""
    if sys.platform != "win32":
        yield
        return
    before = locale.setlocale(locale.LC_CTYPE)
    locale.setlocale(locale.LC_CTYPE, ".UTF8")
    try:
        yield
    finally:
        with suppress(locale.Error):  # A locale whose own name is not ASCII.
            locale.setlocale(locale.LC_CTYPE, before)
