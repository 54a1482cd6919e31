"""One file on its way through a format's decoder."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from ..results.notes import Note
from ..runtime.exceptions import InputError, MissingPackage, lacks_memory
from .decoded import Decoded, Voxels
from .hashes import sha256_of
from .suffixes import FORMATS
from .values.channels import ExtraAxes
from .values.voxels import cropped

OWN_GEOMETRY = Note("spacing_unused", "It has its own geometry, so spacing was not applied.")
_PACKAGES = {"PIL": "pillow"} | dict.fromkeys(("tifffile", "imagecodecs"), "tifffile imagecodecs")
_OF_FORMAT = {"minc": "nibabel h5py", "imagej_rois": "roifile shapely"}
"""Whichever is missed first, a format's packages are asked for together."""


@dataclass
class Reading:
    path: Path
    suffix: str
    threshold: float | None = None
    spacing: tuple[float, ...] | None = None
    mesh_space: str = "lps"
    mm_per_mesh_unit: float = 1.0
    axes: ExtraAxes = field(default_factory=ExtraAxes)
    series: list[Path] = field(default_factory=list)
    """All the files, where `path` is the first of a folder's."""
    instances: bool = False
    """Whether each drawn object is wanted by itself."""
    decoded: Decoded = field(default_factory=Decoded)
    digests: dict[Path, str] = field(default_factory=dict)
    """The SHA-256 of each file that was read."""
    _stamps: dict[Path, tuple[int, ...]] = field(default_factory=dict)

    def run(self) -> Reading:
        try:
            self.use(self.path)
            self.decoded = _cropped(self.decode())
            if self.spacing and not self.decoded.takes_spacing:
                self.decoded.notes.append(OWN_GEOMETRY)
            if any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
                raise InputError("It changed while it was read. Wait until it has been written.")
        except InputError:
            raise
        except ModuleNotFoundError as error:
            package = str(error.name).partition(".")[0]
            names = _OF_FORMAT.get(FORMATS[self.suffix]) or _PACKAGES.get(package, package)
            raise MissingPackage(
                f"Reading it needs {package}. Run: pip install {names}", tuple(names.split())
            ) from None
        except ImportError as error:
            cause = str(error).strip().partition("\n")[0]
            raise MissingPackage(
                f"A package that reads it cannot be loaded ({cause}). Install that again."
            ) from None
        except Exception as error:  # Each library has its own ways of failing on a damaged file.
            raise (MemoryError() if lacks_memory(error) else self.damaged()) from error
        return self

    def decode(self) -> Decoded:
        return import_module(f".formats.{FORMATS[self.suffix]}", __package__).decode(self)

    def use(self, path: Path) -> Path:
        """Decoders call this before they read a file, so that its hash is of the bytes read."""
        which = "The file" if path == self.path else f"Its part {path}"
        try:
            if not path.is_file():
                raise InputError(f"{which} is missing. Copy it along with the rest.")
            self._stamps[path] = _stamp(path)
            self.digests[path] = sha256_of(path)
        except OSError as error:
            raise InputError(f"{which} cannot be opened: {error.strerror}.") from None
        if not path.stat().st_size:
            raise InputError(f"{which} is empty. Copy or export it again.")
        return path

    def damaged(self) -> InputError:
        return InputError(
            f"The file is cut short, damaged, or not a {self.suffix} file. Copy or export it "
            "again, or give it the ending of its real format."
        )


def unsupported(feature: str, remedy: str) -> InputError:
    """The error for a sound file that uses a part of its format that is not read."""
    return InputError(f"It uses {feature}, which is not supported. {remedy}")


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _cropped(decoded: Decoded) -> Decoded:
    """Only the box that holds labels is handed back, which is usually a small part of a scan."""
    layers = {id(part.layer): part.layer for _, part in decoded.parts if isinstance(part, Voxels)}
    crops = {key: cropped(layer) for key, layer in layers.items()}
    parts = [
        (entry, replace(part, layer=crops[id(part.layer)]) if isinstance(part, Voxels) else part)
        for entry, part in decoded.parts
    ]
    return replace(decoded, plain=decoded.plain and cropped(decoded.plain), parts=parts)
