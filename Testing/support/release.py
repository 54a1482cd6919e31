"""What the last release gave, and the ways in which the present code differs on purpose."""

import gzip
import json
import math
import sys
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from SegQualityLib.kernels.planar.alignment import SETTLED
from Testing.support.real_data import ROOT

FIXTURES = ROOT / "Testing" / "release" / "fixtures"


@dataclass(frozen=True)
class Change:
    """Values that need not be the release's. The names may hold `*`."""

    case: str
    table: str
    columns: str
    """Separated by spaces. `*` alone also lets the number of rows change."""
    why: str
    rows: dict = field(default_factory=dict)
    """Limits the change to the released rows that have these values."""
    by: float = math.inf
    """How far the values may move."""


_LABEL_MAPS = (
    "demo",
    "demo lesions",
    "*brain*",
    "ct_*",
    "spine_mri",
    "result.json",
    "3d study",
    "scene",
)
_ON_CELLS = "On cells, the search ends elsewhere within its accuracy, or at an equally bad place."

CHANGES = [
    Change("cortex meshes", "rows", "q_error", "A lucky last grid no longer lowers it.", by=5e-5),
    Change(
        "cortex meshes", "rows", "false_positive_mm3", "Narrower bands round otherwise.", by=1e-4
    ),
    *(
        Change(case, "*", columns, _ON_CELLS, by=by)
        for case in _LABEL_MAPS
        for columns, by in (("hd_*", 0.005), ("worst_?_mm", math.inf))
    ),
    Change(
        "demo slices",
        "summary",
        "hd_mm hd95_mm assd_mm frechet_mm frechet_keypoints_mm region_hd_mm gromov_hausdorff_mm "
        "d_mm d_mean_mm",
        "A distance means over a segment's slices what it means in one, and is no longer a mean.",
    ),
]
"""Each has an entry in the changelog. A new column or table needs none here."""


def recorded(name):
    return json.loads(gzip.decompress((FIXTURES / f"{name}.json.gz").read_bytes()))


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def assert_read_whole(table, columns):
    """`table` has exactly the values that were stored."""
    for name, values in columns.items():
        assert all(_agree(row[name], v, 0) for row, v in zip(table, values, strict=True)), name


def assert_as_released(case, table, rows, released):
    """`rows` have the released values, to single precision, apart from `CHANGES`."""
    changes = [c for c in CHANGES if fnmatchcase(case, c.case) and fnmatchcase(table, c.table)]
    if any(change.columns == "*" and not change.rows for change in changes):
        return
    assert len(rows) == len(released), f"{case}, {table}"
    differences = []
    for index, (new, old) in enumerate(zip(rows, released, strict=True)):
        free = [
            (p, c.by) for c in changes if c.rows.items() <= old.items() for p in c.columns.split()
        ]
        differences += [
            f"{case}, {table}, row {index}: {name} was {value!r}, is {new.get(name, 'gone')!r}"
            for name, value in old.items()
            if not _agree(new.get(name, "gone"), value, _tolerance(name))
            and not any(
                fnmatchcase(name, pattern) and (by == math.inf or abs(new[name] - value) <= by)
                for pattern, by in free
            )
        ]
    assert not differences, "\n".join([f"{len(differences)} values differ:", *differences[:30]])


def _tolerance(column):
    """The release was recorded on Linux. Another system's sines differ in their last digit, and
    then the search that aligns two regions may end elsewhere within its accuracy."""
    aligned = column.startswith(("gromov_hausdorff_", "d_"))
    return SETTLED if aligned and sys.platform != "linux" else 1e-6


def _agree(new, old, tolerance):
    if not (isinstance(new, float) and isinstance(old, float)):
        return new == old
    undefined = math.isnan(new) and math.isnan(old)
    return undefined or math.isclose(new, old, rel_tol=tolerance, abs_tol=tolerance)
