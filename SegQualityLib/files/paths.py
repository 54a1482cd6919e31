"""Inputs on disk: one file, or a folder."""

from __future__ import annotations

import difflib
import hashlib
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..geometry.segmentation import Segmentation, Source
from ..options import Options
from ..runtime.exceptions import InputError
from ..runtime.threads import Workers
from .arrays import with_plain_grid
from .folders import members_of, note_on_slices
from .formats.units import mm_per_mesh_unit
from .isolation import in_another_process
from .joining import joined
from .reading import Reading
from .segments import assemble, naming
from .suffixes import FORMATS, SUFFIXES, UNPLACED, format_by_content, suffix_of, without_suffix
from .values.channels import ExtraAxes


def load_path(path: Path, role: str, options: Options, workers: Workers) -> Segmentation:
    with naming(role, str(path)):
        try:
            path = _header_of(path.expanduser())
            members, are_slices = members_of(path) if path.is_dir() else ([], False)
            first = members[0] if members else path
            suffix = _checked_suffix(first) if are_slices or not members else ""
        except (OSError, RuntimeError) as error:
            raise InputError(f"It cannot be opened: {getattr(error, 'strerror', error)}.") from None
    if members and not are_slices:
        parts = workers.map(lambda member: load_path(member, role, options, workers), members)
        files = tuple(file for part in parts for file in part.source.files)
        source = _source(path, files, [str(part.source.sha256) for part in parts])
        return joined(source, list(map(_structure_name, members)), parts, role)
    reading = Reading(
        first.absolute(),
        suffix,
        options.threshold,
        options.spacing,
        options.mesh_space,
        mm_per_mesh_unit(options.mesh_units, role),
        ExtraAxes.of(options),
        [member.absolute() for member in members],
        options.instances,
    )
    with naming(role, str(path)):
        reading = in_another_process(reading)
        if are_slices:
            reading.decoded.notes.append(note_on_slices(members))
        source = _source(path, tuple(reading.digests), list(reading.digests.values()))
        loaded = assemble(reading.decoded, source, role, _structure_name(path))
    return with_plain_grid(loaded) if FORMATS[suffix] in UNPLACED else loaded


def _header_of(path: Path) -> Path:
    """The .hdr file of an .img file; any other path stands for itself."""
    if found := re.fullmatch(r"(.*)\.img(\.gz)?", path.name, re.IGNORECASE):
        headers = (path.with_name(found[1] + ending) for ending in (".hdr", ".hdr.gz", ".HDR"))
        return next(filter(Path.is_file, headers), path)
    return path


def _structure_name(path: Path) -> str:
    """FreeSurfer's endings are what tells `lh.pial` from `lh.white`."""
    return path.name if suffix_of(path.name) in (".pial", ".white") else without_suffix(path.name)


def _checked_suffix(path: Path) -> str:
    if not path.is_file():
        beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        nearest = difflib.get_close_matches(path.name, set(beside) - {path.name}, 1, 0.8)
        remedy = f"Did you mean {nearest[0]}?" if nearest else "Check the path."
        raise InputError(f"There is no such file. {remedy}")
    if suffix := suffix_of(path.name) or format_by_content(path):
        return suffix
    raise InputError(f"Its ending is not that of a known format. Use {', '.join(SUFFIXES)}.")


def _source(path: Path, files: tuple[Path, ...], digests: Sequence[str]) -> Source:
    """Several files have the hash of their hashes, one to a line."""
    lines = "".join(f"{digest}\n" for digest in digests).encode()
    digest = digests[0] if len(digests) == 1 else hashlib.sha256(lines).hexdigest()
    return Source(str(path), files, partial(str, digest))
