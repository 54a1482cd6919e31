"""`segquality demo`."""

from __future__ import annotations

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from ..runtime.exceptions import InputError
from . import compare, flags

SUMMARY = "Compare two generated segmentations of a made-up abdomen, or run a small study."
_CASES = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--save-inputs",
        metavar="FOLDER",
        type=Path,
        help="Keep the two segmentations there, as reference.seg.nrrd and candidate.seg.nrrd.",
    )
    parser.add_argument(
        "--study",
        metavar="FOLDER",
        type=Path,
        help=f"Instead, make {_CASES} cases with three methods in this new folder, and study them.",
    )
    compare.add_outputs(parser)
    flags.add_option_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    return _study(arguments) if arguments.study else _pair(arguments)


def _pair(arguments: argparse.Namespace) -> int:
    from ..api.phantom import phantom
    from ..files.writing import write_segmentation

    with TemporaryDirectory() as scratch:
        folder = arguments.save_inputs or Path(scratch)
        paths = folder / "reference.seg.nrrd", folder / "candidate.seg.nrrd"
        for path in paths:
            if path.exists():
                raise InputError(f"{path} exists already. Choose another folder.")
        _make(folder)
        for segmentation, path in zip(phantom(), paths, strict=True):
            write_segmentation(segmentation, path)
        arguments.reference, arguments.candidate = paths
        return compare.run(arguments)


def _study(arguments: argparse.Namespace) -> int:
    import nibabel

    from ..api.phantom import phantom_cohort
    from ..files.writing import write_segmentation
    from ..study import run_study
    from . import batch, terminal

    folder = arguments.study
    for_a_pair = (
        "save_inputs",
        "output",
        "errors",
        "lesions",
        "plot",
        "report",
        "image",
        "save_protocol",
    )
    if given := next((name for name in for_a_pair if getattr(arguments, name)), None):
        raise InputError(f"--{given.replace('_', '-')} is for one pair. Leave it out, or --study.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Choose a new or empty folder.")
    for case, (segmentations, image, affine) in enumerate(phantom_cohort(_CASES), 1):
        for name, segmentation in segmentations.items():
            write_segmentation(segmentation, _make(folder / name) / f"case{case}.seg.nrrd")
        nibabel.save(
            nibabel.Nifti1Image(image, affine), _make(folder / "scans") / f"case{case}.nii"
        )
    reference, *methods = (folder / name for name in segmentations)
    with terminal.plain_bar() as progress:
        keywords = {"images": folder / "scans", **flags.keywords_from(arguments)}
        study = run_study(reference, methods, folder / "study", progress=progress, **keywords)
    batch.print_study(study)
    return 0


def _make(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Folder {folder} cannot be made: {error.strerror}.") from error
    return folder
