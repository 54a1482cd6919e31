"""Decoding files in another process.

ITK's and VTK's readers print on some damaged files, and crash or hang on others. In a process of
their own they can do neither to the caller, which may be Slicer with unsaved work. A process is
kept for the next file, and ends with its parent.
"""

from __future__ import annotations

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..exceptions import InputError
from .suffixes import FORMATS, suffix_of

if TYPE_CHECKING:
    from .reading import Reading

MAX_PROCESSES = 4
MAX_SECONDS = 600

_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"
_RECEIVED = b"SegQuality is reading\n"
_idle: list[subprocess.Popen[bytes]] = []
_slots = threading.Semaphore(MAX_PROCESSES)


def prepare(paths: Sequence[os.PathLike[str] | None] = (None,)) -> None:
    """Start a process for each file ahead of need, to load while the caller does something else."""
    for path in paths[len(_idle) : MAX_PROCESSES]:
        _idle.insert(0, _start(FORMATS.get(suffix_of(os.fspath(path or "")) or "", "")))


def in_another_process(reading: Reading) -> Reading:
    """`reading.run()`, with a crash turned into an `InputError`."""
    with _slots:
        process = _take()
        assert process.stdin and process.stdout
        try:
            pickle.dump(reading, process.stdin)
            process.stdin.flush()
            # Python's start-up may print before `serve` takes the pipe over.
            if not any(line.endswith(_RECEIVED) for line in process.stdout):
                raise RuntimeError(f"{sys.executable} could not be started to read files.")
            answer = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            _stop(process)
            raise InputError(
                "The reader gave up on it: the file is damaged, or too large for the memory. "
                "Copy or export it again."
            ) from None
        except BaseException:
            _stop(process)
            raise
        _idle.append(process)
    if isinstance(answer, str):
        raise InputError(answer)
    return answer


def _take() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:
            _stop(process)
        return process
    return _start()


def _start(decoder: str = "") -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [
            sys.executable,
            "-c",
            _START,
            decoder,
            *(str(Path(entry).absolute()) for entry in sys.path),
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=Path(sys.executable).parent,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


@atexit.register
def _stop_all() -> None:
    while _idle:
        _stop(_idle.pop())


if hasattr(os, "register_at_fork"):  # A forked child must not talk on its parent's pipes.
    os.register_at_fork(after_in_child=_idle.clear)


def serve(decoder: str) -> None:
    """The other process: answers each `Reading` with itself, completed, or with a message."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from . import reading  # noqa: F401  Loads NumPy before the first file is asked for.

    with os.fdopen(os.dup(1), "wb") as answers, tempfile.TemporaryFile(buffering=0) as printed:
        os.dup2(printed.fileno(), 1)
        os.dup2(printed.fileno(), 2)
        with suppress(ImportError):  # The reading will say what is missing.
            import_module(f".formats.{decoder}".rstrip("."), __package__)
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            printed.seek(0)
            printed.truncate()
            faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
            request = pickle.load(sys.stdin.buffer)
            answers.write(_RECEIVED)
            answers.flush()
            pickle.dump(_answer(request), answers, protocol=5)
            del request  # It holds the voxels.
            faulthandler.cancel_dump_traceback_later()
            answers.flush()


def _answer(reading: Reading) -> Any:
    try:
        return reading.run()
    except InputError as error:
        return str(error)


def printed_by_readers() -> str:
    """In the other process, what libraries have printed since this file was begun."""
    os.lseek(2, 0, os.SEEK_SET)
    return os.read(2, 2**16).decode(errors="replace")
