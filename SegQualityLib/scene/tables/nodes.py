"""Rows as a table node, whose columns carry their titles, units and meanings."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import VTK_DOUBLE, VTK_INT, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkTable

from ...columns import Column
from ...results.saving import as_cell
from ...results.table import Table


def fill_table(node: Any, rows: Table) -> None:
    table = vtkTable()
    for column in rows.columns:
        table.AddColumn(_array(column, [row[column.name] for row in rows]))
    modifying = node.StartModify()
    node.SetAndObserveTable(table)
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    for column in rows.columns:
        if node.GetColumnDescription(column.name) != column.meaning:
            node.SetColumnTitle(column.name, column.title)
            node.SetColumnDescription(column.name, column.meaning)
            node.SetColumnUnitLabel(column.name, column.unit)
    node.EndModify(modifying)


def _array(column: Column, values: list[Any]) -> Any:
    if column.kind is str:
        array = vtkStringArray()
        for value in values:
            array.InsertNextValue(as_cell(value))  # Slicer saves the node as a spreadsheet's file.
    else:
        whole = column.kind is not float and None not in values
        array = numpy_to_vtk(np.array(values, float), True, VTK_INT if whole else VTK_DOUBLE)
    array.SetName(column.name)
    return array
