"""A family such as a contributor would add: one file, with an integer column and a table."""

from SegQualityLib.columns import SEGMENT, Column, count_column
from SegQualityLib.metrics import DetailTable, Family, Mode

COLUMNS = (count_column("sides", "How many sides have it.", better="higher", main=True),)
SIDE_COLUMNS = (Column("side", "Side", "0 is the reference.", kind=int),)


def in_3d(pair, options):
    return {"sides": sum(shape is not None for shape in pair.shapes)}


def in_plane(pair, options):
    return {"sides": sum(section.count > 0 for section in pair.sections)}


def side_rows(pair, options, segments):
    present = [side for side, shape in enumerate(pair.shapes) if shape]
    return [({"segment": pair.name, "side": side}, None) for side in present]


SIDES = DetailTable(lambda options: (SEGMENT, *SIDE_COLUMNS), side_rows)
FAMILY = Family(
    lambda options, manner: "The sides were counted.",
    solid=Mode(lambda options: COLUMNS, in_3d, {"side_table": SIDES}),
    planar=Mode(lambda options: COLUMNS, in_plane),
)
