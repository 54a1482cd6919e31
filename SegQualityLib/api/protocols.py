"""`load_protocol` and `save_protocol`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..options import Options, read_protocol
from ..options.protocol import ARGUMENTS, checked_argument, protocol_file
from ..results import saving
from ..runtime.exceptions import InputError


def load_protocol(protocol: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings of a protocol, as plain values. Those that have their default are left out.

    Parameters
    ----------
    protocol : str or path
        The name of a built-in protocol, or a JSON file: one from `save_protocol`, a saved result
        or a study.json.

    Returns
    -------
    settings : dict
        Options by name, and any of `by`, `slices`, `consensus`, `votes` and `margin`.

    Raises
    ------
    InputError
        If there is no such protocol, or one of its settings cannot be used.

    Examples
    --------
    >>> load_protocol("brats2023-met")["miss_mm"]
    374.0
    """
    return read_protocol(protocol)[1]


def save_protocol(path: str | os.PathLike[str], settings: Mapping[str, Any]) -> None:
    """Write settings to a JSON file that the option `protocol` takes.

    The file holds the table of structures, the label names and the settings of any protocol that
    it builds on, so that it can be passed on by itself.

    Parameters
    ----------
    path : str or path
        The file to write, whose name ends in .json.
    settings : mapping
        A result's or a study's `settings`, or options with any of `by`, `slices`, `consensus`,
        `votes` and `margin`.

    Raises
    ------
    InputError
        If a setting cannot be used or cannot be stored, or the file cannot be written.
    """
    options = Options.from_settings(settings)
    stored = options.changed_settings()
    if isinstance(options.within, Path) and options.within.exists():
        stored["within"] = str(options.within.absolute())
    elif str(stored.get("within")).startswith("<"):
        raise InputError("A protocol cannot hold a mask as within. Give its file, or a box.")
    for name in ARGUMENTS:
        value = options.from_protocol(name) if settings.get(name) is None else settings[name]
        if value is not None:
            stored[name] = checked_argument(name, value)
    own = options.protocol and protocol_file(options.protocol)  # It may be brought up to date.
    tables = [file for file in options.files if file != own]
    saving.write_json(saving.checked_output(path, tables, (".json",)), stored)
