"""The real pip, choosing among wheels in a folder."""

import zipfile
from importlib import metadata

import pytest

from SegQualityLib import InputError
from SegQualityLib.scene.installing import plan_install

pytest.importorskip("pip")

NUMPY = metadata.version("numpy")


def plan(folder, *wheels):
    for name, version, *needs in wheels:
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
            lines += [f"Requires-Dist: {need}" for need in needs]
            wheel.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(lines))
            wheel.writestr(
                f"{name}-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any"
            )
    return plan_install("compiler", ["--isolated", "--no-index", f"--find-links={folder}"])


def test_an_older_release_is_taken_before_numpy_is_touched(tmp_path):
    chosen = plan(
        tmp_path,
        ("compiler", "1", "numpy", "backend"),
        ("compiler", "2", f"numpy>{NUMPY}"),
        ("backend", "7"),
        ("numpy", "99"),
    )
    assert (chosen.versions, chosen.other_numpy) == ({"compiler": "1", "backend": "7"}, None)
    assert "--only-binary=:all:" in chosen.pip_arguments


@pytest.mark.skipif(NUMPY.startswith("1."), reason="It needs room below the installed NumPy.")
def test_where_nothing_fits_the_nearest_numpy_is_offered(tmp_path):
    numpys = [("numpy", version) for version in ("1.97", "1.98", "1.99", "99")]
    assert plan(tmp_path, ("compiler", "1", "numpy<1.99"), *numpys).other_numpy == "1.98"


def test_a_source_archive_is_no_choice(tmp_path):
    (tmp_path / "compiler-1.tar.gz").touch()
    with pytest.raises(InputError, match="no wheel of compiler"):
        plan(tmp_path)
