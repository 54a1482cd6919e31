"""One case of a study, brought into the scene in place of the one before."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..columns import Row
from ..files import load
from ..files.scans import read_scan
from ..geometry.segmentation import Segmentation, Source
from ..options import Options
from ..results.notes import Note
from ..results.result import Result
from ..runtime.threads import Workers
from ..study import Study
from .display.segmentations import fill_segmentation, fill_volume, node_name
from .inputs.fingerprints import combined
from .inputs.stamps import stamp
from .state.folder import remove_results_of
from .state.nodes import is_in_scene, remove_node
from .tasks import Task, breathe, on_workers

_AS_READ = "SegQuality.Case"


@dataclass(frozen=True)
class CaseNodes:
    reference: Any
    candidate: Any
    scan: Any
    """None if the study has none, or it cannot be read."""
    keywords: dict[str, Any]
    """The study's options, as JSON can hold them."""
    notes: list[Note]
    """On the scan, and on what stays of the case before."""


def table_of(study: Study, name: str) -> Result:
    """One of the study's tables, which can be saved elsewhere but over none of its inputs."""
    cases = (study.files(case, method) for case in study.cases for method in study.methods)
    files = tuple(dict.fromkeys(path for paths in cases for path in paths if path))
    return Result(
        study.table(name),
        [note if isinstance(note, Note) else Note("study", note) for note in study.notes],
        Options.from_settings(study.settings),
        {"study": Source(str(study.folder), files)},
    )


def _is_case(node: Any) -> bool:
    """Whether the node belongs to the case that is open."""
    return bool(node.GetAttribute(_AS_READ))


def _closing_case(mrml_scene: Any) -> Task[list[Note]]:
    """Remove the open case and its results. A segmentation that may have been edited stays."""
    notes = []
    for node in [*filter(_is_case, mrml_scene.GetNodesByClass("vtkMRMLStorableNode"))]:
        if is_in_scene(node):
            remove_results_of(node)
        yield breathe
        if not is_in_scene(node):
            continue
        if node.IsA("vtkMRMLVolumeNode") or node.GetAttribute(_AS_READ) == _state(node):
            remove_node(node)
            continue
        node.RemoveAttribute(_AS_READ)
        node.SetName(mrml_scene.GenerateUniqueName(f"{node.GetName()} (kept)"))
        node.SetDisplayVisibility(False)
        notes.append(Note("kept_edits", f'"{node.GetName()}" stays in the scene, with any edits.'))
    return notes


def _state(node: Any) -> str:
    return combined(stamp(node))


def loading_case(mrml_scene: Any, study: Study, row: Row) -> Task[CaseNodes]:
    """Read the row's files as the study read them. The case before goes, with its results."""
    options, case = study.options, row["case"]
    paths, scan_path = study.files(case, row["method"]), study.image(case)
    names = {"reference": f"{case} reference", "candidate": f"{case} {row['method']}"}

    def work(workers: Workers) -> list[Segmentation]:
        workers.report(0.0, "Reading")
        return [
            load(path, role, options, workers) if path else Segmentation(Source(role), ())
            for role, path in zip(names, paths, strict=True)
        ]

    inputs = yield on_workers(work, options.threads)
    image = scan_path and (yield lambda progress, cancel: read_scan(scan_path, inputs[0].grid))
    notes, scan = (yield from _closing_case(mrml_scene)), None
    if image:
        scan = mrml_scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", f"{case} scan")
        fill_volume(scan, *image)
        scan.CreateDefaultDisplayNodes()
        scan.SetAttribute(_AS_READ, _state(scan))
    elif scan_path:
        notes.append(Note("no_image", f"The scan {scan_path} cannot be read."))
    made = []
    for name, read in zip(names.values(), inputs, strict=True):
        yield breathe
        made.append(node := mrml_scene.AddNewNodeByClass("vtkMRMLSegmentationNode", name))
        segments = [replace(segment, name=node_name(segment)) for segment in read.segments]
        fill_segmentation(node, segments, read.grid or inputs[0].grid)
        if scan:
            node.SetNodeReferenceID(node.GetReferenceImageGeometryReferenceRole(), scan.GetID())
        node.SetAttribute(_AS_READ, _state(node))
    yield breathe
    settings = options.settings()
    keywords = {name: settings[name] for name in options.changed(settings)}
    return CaseNodes(made[0], made[1], scan, keywords, notes)


def row_in(result: Result, row: Row) -> int | None:
    """Which of the segments in a case's result a study's row is about."""
    from .tables.presenting import worst_measured

    name = row.get("segment")
    same = [n for n, pair in enumerate(result.pairs) if pair.name in (name, f"Segment_{name}")]
    return worst_measured(result.segment_rows, same or None)
