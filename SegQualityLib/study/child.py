"""The program that a child process runs."""

import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from typing import IO, Any

from ..files.isolation import prepare
from .processes import READY


def serve() -> None:
    """Answer calls until the parent closes the pipe or dies."""
    # The pipes move aside first, so that nothing a reader prints can get into them.
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would hold patient data.

    prepare()
    from .measuring import measure_task
    from .pictures import draw_worst_slice

    functions: dict[str, Callable[..., Any]] = {"measure": measure_task, "draw": draw_worst_slice}
    inbox: queue.SimpleQueue[tuple[str, tuple[Any, ...]]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls, inbox), daemon=True).start()
    answers.write(READY)
    while True:
        answers.flush()
        name, arguments = inbox.get()
        answers.write(pickle.dumps(functions[name](*arguments)))


def _listen(calls: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            inbox.put(pickle.load(calls))
    finally:
        os._exit(0)
