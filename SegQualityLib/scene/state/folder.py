"""The nodes of one result, in one folder of the subject hierarchy.

The main table holds everything together: it keeps the record of the result, and refers to the
inputs and to every other node. So a saved scene needs nothing else.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...results.result import Result
from ...runtime.exceptions import Cancelled
from ..display.overlay import set_overlay_visibility
from ..tables import presenting
from ..tables.nodes import fill_table
from .nodes import is_in_scene, referenced, remove_node
from .record import read_record, write_record
from .reviews import restore_reviews

KIND_TITLES = {"3d": "comparison", "slices": "slices", "ranking": "ranking", "raters": "agreement"}

_KIND, _RECORD, _KEY = "SegQuality.Kind", "SegQuality.Result", "SegQuality.Key"
PAINTED_ERRORS = "SegQuality.Errors"
"""The attribute of a segmentation that was made of error regions."""
_PLANAR, _CHOSEN = "SegQuality.Planar", "SegQuality.Chosen"
_OUTPUT = "SegQualityOutput"
_INPUT = "SegQualityInput"


@dataclass(eq=False)
class ResultNodes:
    table: Any
    """The table node with the result's rows."""
    result: Result
    _record: str = field(default="", repr=False)
    overlay: tuple[int, dict[str, Any]] | None = field(default=None, repr=False)
    """The segment that the slice views showed last, and its images."""

    @classmethod
    def write(cls, mrml_scene: Any, result: Result, inputs: Mapping[str, Any]) -> ResultNodes:
        """Show `result`'s tables, in place of those of the same kind for the same inputs."""
        kind = result.kind
        title = f"{presenting.title(result)}: {KIND_TITLES[kind]}"
        roles = sorted(inputs, key=lambda role: role != "reference")
        compared = [inputs[role] for role in roles if role != "within"]
        chosen = _chosen_pair(result.settings)
        if kind == "ranking":  # A reference has one ranking, whichever candidates come and go.
            compared = compared[:1] + list(dict.fromkeys(compared[1:]))
        table = next(
            (t for t in _tables(mrml_scene) if _holds(t, kind, title, compared, chosen)), None
        )
        if table is None:
            table = mrml_scene.AddNewNodeByClass("vtkMRMLTableNode")
            table.SetAttribute(_KIND, kind)
        table.SetName(title)
        table.SetAttribute(_CHOSEN, chosen)
        table.SetAttribute(_PLANAR, "1" if getattr(result, "planar", False) else None)
        table.RemoveNodeReferenceIDs(_INPUT)
        for node in compared:
            table.AddNodeReferenceID(_INPUT, node.GetID())
        table.SetNodeReferenceID("within", inputs["within"].GetID() if "within" in inputs else None)
        nodes = cls(table, result)
        nodes._hierarchy.SetItemName(nodes.folder, title)
        nodes.store()
        return nodes

    @classmethod
    def reopen(cls, table: Any) -> ResultNodes:
        record = table.GetAttribute(_RECORD)
        nodes = cls(table, read_record(record, table.GetAttribute(_KIND)), record)
        restore_reviews(nodes)
        return nodes

    def is_held_by(self, table: Any) -> bool:
        """False once another run has replaced this result."""
        return table is self.table and table.GetAttribute(_RECORD) == self._record

    @property
    def kind(self) -> str:
        return self.table.GetAttribute(_KIND)

    @property
    def planar(self) -> bool:
        """Whether the inputs are 2D images."""
        return bool(self.table.GetAttribute(_PLANAR))

    @property
    def scene(self) -> Any:
        return self.table.GetScene()

    @property
    def inputs(self) -> list[Any]:
        """The compared nodes that still exist, the reference first."""
        return referenced(self.table, _INPUT)

    @property
    def within(self) -> Any:
        return self.table.GetNodeReference("within")

    @property
    def folder(self) -> int:
        """The folder's item in the subject hierarchy."""
        hierarchy = self._hierarchy
        item = hierarchy.GetItemByDataNode(self.table)
        folder = hierarchy.GetItemParent(item) if item else 0
        if not (folder and hierarchy.GetItemAttribute(folder, _KIND)):
            folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), self.table.GetName())
            hierarchy.SetItemAttribute(folder, _KIND, self.kind)
            self._put(self.table, folder)
        return folder

    def require(self) -> None:
        """End a task whose result has been deleted or replaced meanwhile."""
        if not (is_in_scene(self.table) and self.is_held_by(self.table)):
            raise Cancelled("The result is no longer in the scene.")

    def outputs(self, *start: str) -> dict[tuple[str, ...], Any]:
        """The other nodes, by their keys; only those whose key starts with `start`."""
        nodes = referenced(self.table, _OUTPUT)
        keyed = {tuple(node.GetAttribute(_KEY).split("\n")): node for node in nodes}
        return {key: node for key, node in keyed.items() if key[: len(start)] == start}

    def output(self, key: tuple[str, ...], class_name: str, name: str) -> Any:
        """The node with this key, which is made if there is none."""
        node = self.outputs(*key).get(key)
        if node is None:
            node = self.scene.AddNewNodeByClass(class_name, name)
            node.SetAttribute(_KEY, "\n".join(key))
            self.table.AddNodeReferenceID(_OUTPUT, node.GetID())
            if not node.GetHideFromEditors():
                self._put(node, self.folder)
        node.SetName(name)
        return node

    def remove(self, *start: str) -> None:
        for node in self.outputs(*start).values():
            remove_node(node)

    def fill_tables(self) -> None:
        fill_table(self.table, self.result.rows)
        for _, name in self.outputs("table"):
            if name not in self.result.tables:
                self.remove("table", name)
        for name, rows in self.result.tables.items():
            title = f"{self.table.GetName()}, {name}"
            fill_table(self.output(("table", name), "vtkMRMLTableNode", title), rows)

    def store(self) -> None:
        """Keep the result in the scene, with every table that has been measured so far."""
        self._record = write_record(self.result)
        self.table.SetAttribute(_RECORD, self._record)
        self.fill_tables()

    @property
    def _hierarchy(self) -> Any:
        return self.scene.GetSubjectHierarchyNode()

    def _put(self, node: Any, folder: int) -> None:
        item = self._hierarchy.GetItemByDataNode(node)
        if item:
            self._hierarchy.SetItemParent(item, folder)
        else:
            self._hierarchy.CreateItem(folder, node)


def restore_results(mrml_scene: Any) -> list[ResultNodes]:
    """The results in a scene that was reopened, with their tables back at full precision."""
    results = [ResultNodes.reopen(table) for table in _tables(mrml_scene)]
    for nodes in results:
        nodes.fill_tables()
    return results


def drawn_nodes(mrml_scene: Any) -> list[Any]:
    """What results have made to be looked at, and not to be measured."""
    nodes = (node for table in _tables(mrml_scene) for node in referenced(table, _OUTPUT))
    return [node for node in nodes if not node.GetAttribute(_KEY).startswith("case")]


def hide_results(mrml_scene: Any) -> None:
    """Hide what any result draws, so that the views show one thing at a time."""
    segmentations = mrml_scene.GetNodesByClass("vtkMRMLSegmentationNode")
    painted = [node for node in segmentations if node.GetAttribute(PAINTED_ERRORS)]
    for node in (*drawn_nodes(mrml_scene), *painted):
        if node.IsA("vtkMRMLDisplayableNode"):
            node.SetDisplayVisibility(False)
    set_overlay_visibility(mrml_scene, False)


def earlier_table(
    mrml_scene: Any, inputs: Sequence[Any], keywords: Mapping[str, Any], by_slices: bool
) -> Any:
    """The table of the result that these inputs and chosen segments have had; None if none."""
    for table in _tables(mrml_scene):
        kind = table.GetAttribute(_KIND)
        whole = kind == "3d" or table.GetAttribute(_PLANAR)
        fits = kind == "slices" if by_slices else whole
        if fits and _holds(table, kind, "", list(inputs), _chosen_pair(keywords)):
            return table
    return None


def remove_results_of(node: Any) -> None:
    """Remove the results of which the node is an input, with their folders."""
    for table in _tables(node.GetScene()):
        if node in referenced(table, _INPUT):
            hierarchy = node.GetScene().GetSubjectHierarchyNode()
            folder = hierarchy.GetItemParent(hierarchy.GetItemByDataNode(table))
            for gone in (*referenced(table, _OUTPUT), table):
                remove_node(gone)
            if hierarchy.GetItemAttribute(folder, _KIND) and not hierarchy.GetNumberOfItemChildren(
                folder
            ):
                hierarchy.RemoveItem(folder)


def _chosen_pair(keywords: Mapping[str, Any]) -> str | None:
    """The segments that were compared alone. Each such pair keeps a result of its own."""
    return json.dumps(keywords.get("pairs")) if keywords.get("match") == "pairs" else None


def _tables(mrml_scene: Any) -> Iterator[Any]:
    tables = list(mrml_scene.GetNodesByClass("vtkMRMLTableNode"))
    return (table for table in tables if table.GetAttribute(_RECORD))


def _holds(table: Any, kind: str, title: str, compared: list[Any], chosen: str | None) -> bool:
    """Results of files have no input nodes, and are known by their title.

    A scene has one result of raters, whichever of them come and go.
    """
    count = {"ranking": 1, "raters": 0}.get(kind)
    same_inputs = referenced(table, _INPUT)[:count] == compared[:count]
    same = same_inputs and (compared or table.GetName() == title)
    return bool(same) and (table.GetAttribute(_KIND), table.GetAttribute(_CHOSEN)) == (kind, chosen)
