"""Child processes that do the reading and measuring, so that a crash costs one call.

They are plain new interpreters. `multiprocessing` would run the user's script again in each, and
its pools do not survive the death of a worker.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from ..exceptions import Cancelled, InputError

READY = b"SegQuality worker ready\n"
IDLE_SECONDS = 20.0
"""After this a child ends unasked: on a cluster, nobody says that the study is over."""

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.child import serve; serve()"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Crashed(Exception):
    """The child died during a call."""


class Children:
    """As many children as there are threads that call at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[_Child, threading.Timer] = {}
        self._busy: set[_Child] = set()
        self._closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        """An executor that works in other processes uses the children of each."""
        return _of_this_process, ()

    def call(self, function: str, *arguments: Any) -> Any:
        """The value of one of the functions that `child.serve` offers."""
        child = self._take()
        try:
            value = child.call(function, arguments)
        except BaseException:
            with self._lock:
                self._busy.discard(child)
            child.end()
            if self._closed:
                raise Cancelled("The study was stopped.") from None
            raise
        with self._lock:
            self._busy.discard(child)
            timer = self._idle[child] = threading.Timer(IDLE_SECONDS, self._retire, [child])
            timer.daemon = True
            timer.start()
        if self._closed:
            self._retire(child)
        return value

    def close(self) -> None:
        """End every child now; calls under way raise `Cancelled`."""
        with self._lock:
            self._closed = True
            busy, idle = list(self._busy), list(self._idle)
        for child in busy:
            child.process.kill()
        for child in idle:
            self._retire(child)

    def _take(self) -> _Child:
        with self._lock:
            if self._closed:
                raise Cancelled("The study was stopped.")
            if self._idle:
                child, timer = self._idle.popitem()
                timer.cancel()
            else:
                child = _Child()
            self._busy.add(child)
            return child

    def _retire(self, child: _Child) -> None:
        with self._lock:
            timer = self._idle.pop(child, None)
        if timer is not None:
            timer.cancel()
            child.end()


_SHARED = Children()


def _of_this_process() -> Children:
    return _SHARED


class _Child:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._ready = False
        # Its own session keeps Ctrl-C from the child, whose death would be blamed on a file.
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *(str(Path(p).absolute()) for p in sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **_ONE_THREAD},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._calls = cast(IO[bytes], self.process.stdin)
        self._answers = cast(IO[bytes], self.process.stdout)

    def call(self, function: str, arguments: tuple[Any, ...]) -> Any:
        self._ready = self._ready or any(line.endswith(READY) for line in self._answers)
        if not self._ready:
            self._log.seek(0)
            said = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(
                f"A worker process did not start ({said or 'it gave no reason'}). Check that "
                f"{sys.executable} can import SegQuality's dependencies."
            )
        try:
            self._calls.write(pickle.dumps((function, arguments)))
            self._calls.flush()
            return pickle.load(self._answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise Crashed from None

    def end(self) -> None:
        """Killing reaches only Slicer's launcher; the interpreter ends with its input."""
        for stream in (self._calls, self._answers, self._log):
            with suppress(OSError):
                stream.close()
        self.process.kill()
        self.process.wait()
