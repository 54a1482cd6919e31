"""Decoding files in another process.

ITK's and VTK's readers print on some damaged files, and crash or hang on others. In a process of
their own they can do neither to the caller, which may be Slicer with unsaved work. A process is
kept for the next file, and ends with its parent.
"""

from __future__ import annotations

import atexit
import faulthandler
import gc
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime.child import Crashed
from ..runtime.exceptions import InputError
from ..runtime.pool import ChildPool
from .formats.utf8 import utf8_paths
from .suffixes import FORMATS, suffix_of

if TYPE_CHECKING:
    from .reading import Reading

MAX_PROCESSES = 4
MAX_SECONDS = 600

readers = ChildPool(__name__, MAX_PROCESSES)
atexit.register(readers.end_idle)


def prepare(paths: Sequence[os.PathLike[str] | None] = (None,)) -> None:
    """Start a process for each file ahead of need, to load while the caller does something else."""
    readers.prepare([FORMATS.get(suffix_of(os.fspath(path or "")) or "", "") for path in paths])


def in_another_process(reading: Reading) -> Reading:
    """`reading.run()`, with a crash turned into an `InputError`."""
    try:
        answer = readers.call(reading)
    except Crashed:
        raise InputError(
            "The reader gave up on it: the file is damaged. Copy or export it again."
        ) from None
    if isinstance(answer, InputError):
        raise answer
    return answer


def start(decoder: str) -> Callable[[Reading], Reading | InputError]:
    """The other process, which answers each `Reading` with itself, completed, or with an error."""
    os.chdir(Path(sys.executable).parent)  # Windows cannot remove a process's working folder.
    import_module(".reading", __package__)  # Libraries load before the first file is asked for.
    with suppress(ImportError):  # The reading will say what is missing.
        import_module(f".formats.{decoder}".rstrip("."), __package__)
    printed = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    os.dup2(printed.fileno(), 1)
    os.dup2(printed.fileno(), 2)

    def answer(reading: Reading) -> Reading | InputError:
        printed.seek(0)
        printed.truncate()
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        gc.disable()  # A slide's outlines are millions of lists, which it would search in vain.
        try:
            with utf8_paths():
                return reading.run()
        except InputError as error:
            return error
        finally:
            gc.enable()
            faulthandler.cancel_dump_traceback_later()

    return answer


def printed_by_readers() -> str:
    """In the other process, what libraries have printed since this file was begun."""
    os.lseek(2, 0, os.SEEK_SET)
    return os.read(2, 2**16).decode(errors="replace")
