"""The units of length that files name."""

import re

_MM_PER_UNIT = {
    name: mm
    for mm, names in {
        1e-9: "pm picometer",
        1e-7: "\N{LATIN SMALL LETTER A WITH RING ABOVE} angstrom",
        1e-6: "nm nanometer",
        1e-3: "um \N{GREEK SMALL LETTER MU}m micron micrometer",
        1.0: "mm millimeter",
        10.0: "cm centimeter",
        1000.0: "m meter",
    }.items()
    for name in names.split()
}


def mm_per(unit: str) -> float | None:
    """The millimetres in a metric unit, however it is spelt; None for any other."""
    name = unit.strip().replace("\\u00B5", "u").casefold()  # ImageJ escapes the micro sign.
    return _MM_PER_UNIT.get(re.sub("metre$", "meter", name.removesuffix("s")))


def mm_per_mesh_unit(units: tuple[str, ...], role: str) -> float:
    """From the option `mesh_units`. Raters and the region `within` go with the reference."""
    return _MM_PER_UNIT[units[0 if role.startswith(("reference", "within", "rater")) else -1]]
