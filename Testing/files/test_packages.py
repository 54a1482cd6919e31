"""A format whose library is missing, as in Slicer, names all that must be installed for it."""

import sys

import pytest

from SegQualityLib.files.reading import Reading
from SegQualityLib.files.suffixes import FORMATS
from SegQualityLib.runtime.exceptions import MissingPackage

NOT_IN_SLICER = ("nibabel", "h5py", "shapely", "roifile")


@pytest.mark.parametrize(
    ("suffix", "packages"),
    [
        (".mgz", {"nibabel"}),
        (".gii", {"nibabel"}),
        (".mnc", {"nibabel", "h5py"}),
        (".geojson", {"shapely"}),
        (".zip", {"roifile", "shapely"}),
    ],
)
def test_a_format_asks_for_its_packages_at_once(tmp_path, monkeypatch, suffix, packages):
    for module in [name for name in sys.modules if name.startswith(NOT_IN_SLICER)]:
        monkeypatch.delitem(sys.modules, module)
    for package in NOT_IN_SLICER:
        monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"SegQualityLib.files.formats.{FORMATS[suffix]}", False)
    (path := tmp_path / f"a{suffix}").write_text("unread")
    with pytest.raises(MissingPackage) as caught:
        Reading(path, suffix).run()
    assert set(caught.value.packages) == packages
