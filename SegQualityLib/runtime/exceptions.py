"""The ways in which a run ends without a result.

Running out of memory is no fault of an input, and stays Python's own `MemoryError`. The command
and the panel turn it into one message.
"""

import errno

_FAILED_ALLOCATIONS = ("bad_alloc", "bad allocation", "Failed to allocate memory")
"""How C++ and ITK say so, in the `RuntimeError` that SimpleITK raises."""


class InputError(ValueError):
    """An input or option cannot be measured; the message names it, the cause and the remedy."""


class MissingPackage(InputError):
    """Reading an input needs `packages`, named as for pip; none if one is installed but broken."""

    def __init__(self, message: str, packages: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.packages = packages


class Cancelled(Exception):
    """The run stopped because its `cancel` event was set."""


def lacks_memory(error: BaseException) -> bool:
    """Whether the error is one of the ways in which Python, the system and ITK tell of that."""
    if isinstance(error, RuntimeError):
        return any(words in str(error) for words in _FAILED_ALLOCATIONS)
    return isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
