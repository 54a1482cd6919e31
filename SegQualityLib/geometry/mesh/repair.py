"""Closing a broken mesh: weld it, drop repeated faces, wind it consistently, and cap its holes."""

import numpy as np
from scipy.spatial import KDTree

from ...kernels.mesh import checks as meshes
from ..graphs import graph_components

_CRACK = 4 * float(np.finfo(np.float32).eps)
"""Of the coordinates' size: rims that lie this close differ only by a file's rounding."""


def has_forks(triangles: np.ndarray) -> bool:
    """Whether more than two triangles meet at some edge."""
    keys = np.sort(_edges(triangles)[0])
    return bool((keys[2:] == keys[:-2]).any())


def without_repeats(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray | None:
    """The triangles, welded, with each face once and without walls between shells that touch.

    None if no face is repeated.
    """
    triangles = _renumbered(triangles, _first_twins(vertices))
    if not len(triangles):
        return None
    if len(rim := _rim(triangles)):
        triangles = _renumbered(triangles, _first_neighbours(vertices, rim))
    _, firsts, faces, copies = np.unique(
        _corner_keys(triangles), return_index=True, return_inverse=True, return_counts=True
    )
    rising = (triangles < np.roll(triangles, -1, axis=1)).sum(axis=1) == 2
    two_sided = np.abs(np.bincount(faces, np.where(rising, 1, -1))) < copies
    order = np.argsort(firsts)
    triangles, copies, two_sided = triangles[firsts[order]], copies[order], two_sided[order]
    kept = ~_recut_quads(triangles)
    if kept.all() and not (copies > 1).any():
        return None
    triangles, copies, two_sided = triangles[kept], copies[kept], two_sided[kept]
    kept = ~_walls(triangles, copies, two_sided)
    return _wound_consistently(triangles[kept], ~two_sided[kept])


def _corner_keys(faces: np.ndarray) -> np.ndarray:
    """One number for each set of corners. NumPy sorts numbers ten times as fast as rows."""
    keys, count = np.zeros(len(faces), np.int64), int(faces.max(initial=0)) + 1
    for corners in np.sort(faces).T:
        if (int(keys.max(initial=0)) + 1) * count >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * count + corners
    return keys


def _recut_quads(triangles: np.ndarray) -> np.ndarray:
    """Which triangles repeat an earlier quadrilateral, cut along its other diagonal."""
    one, other = _twofold(_edges(triangles)[0])
    halves = np.column_stack([one, other]) // 3
    corners = np.column_stack([triangles[halves[:, 0]], triangles[halves[:, 1], (other + 2) % 3]])
    _, quads, counts = np.unique(_corner_keys(corners), return_inverse=True, return_counts=True)
    twice = np.flatnonzero(counts[quads] == 2)
    later = twice[np.lexsort((halves[twice].min(axis=1), quads[twice]))][1::2]
    return np.isin(np.arange(len(triangles)), halves[later])


def _walls(triangles: np.ndarray, copies: np.ndarray, two_sided: np.ndarray) -> np.ndarray:
    """Which faces lie between two shells that touch.

    Both shells store such a face. So its patch is two-sided throughout, and ends at edges where an
    odd number of faces meet, of which it is the one stored most often.
    """
    keys = _edges(triangles)[0]
    _, edges, meeting = np.unique(keys, return_inverse=True, return_counts=True)
    patches = graph_components(np.column_stack(_twofold(keys)) // 3, len(triangles))
    stored, most = copies.repeat(3), np.zeros(len(meeting), copies.dtype)
    np.maximum.at(most, edges, stored)
    leads = (stored == most[edges]) & (np.bincount(edges, stored == most[edges])[edges] == 1)
    at_fork = (meeting[edges] > 2) & (meeting[edges] % 2 == 1)
    ends_at_fork = np.bincount(patches.repeat(3), leads & at_fork) > 0
    return (ends_at_fork & (np.bincount(patches, ~two_sided) == 0))[patches]


def closed_mesh(
    vertices: np.ndarray, triangles: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Vertices, triangles and the caps' area. The caps' vertices follow the given ones."""
    triangles = _renumbered(triangles, _first_twins(vertices))
    if meshes.survey(vertices, triangles).closed:
        return vertices, triangles, 0.0
    triangles = _wound_consistently(triangles)
    rim = _rim(triangles)
    if len(rim):
        near = _first_neighbours(vertices, rim)
        if (near != np.arange(len(vertices))).any():
            triangles = _wound_consistently(_renumbered(triangles, near))
            rim = _rim(triangles)
    return _capped(vertices, triangles, rim)


def _first_twins(vertices: np.ndarray) -> np.ndarray:
    """For each vertex, one vertex that stands for all at exactly its place."""
    order = np.lexsort(vertices.T)
    ordered = vertices[order]
    fresh = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    twins = np.empty(len(vertices), np.int32)
    twins[order] = order[fresh][np.cumsum(fresh) - 1]
    return twins


def _first_neighbours(vertices: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """As `_first_twins`, for rim vertices that lie a crack apart."""
    ends = np.unique(rim)
    shortest = np.median(np.linalg.norm(vertices[rim[:, 0]] - vertices[rim[:, 1]], axis=1))
    reach = min(_CRACK * np.abs(vertices[ends]).max(), 0.1 * shortest)
    groups = graph_components(
        KDTree(vertices[ends]).query_pairs(reach, output_type="ndarray"), len(ends)
    )
    neighbours = np.arange(len(vertices), dtype=np.int32)
    neighbours[ends] = ends[np.unique(groups, return_index=True)[1][groups]]
    return neighbours


def _renumbered(triangles: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    triangles = numbers[triangles]
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def _edges(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each side of each triangle, a key for its edge, and whether it runs the edge forwards."""
    start, end = triangles.ravel().astype(np.int64), np.roll(triangles, -1, axis=1).ravel()
    return np.minimum(start, end) << 32 | np.maximum(start, end), start < end


def _twofold(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two sides of each edge at which just two triangles meet."""
    order = np.argsort(keys)
    same = np.concatenate([[False], np.diff(keys[order]) == 0, [False]])
    twofold = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
    return order[twofold], order[twofold + 1]


def _wound_consistently(triangles: np.ndarray, voters: np.ndarray | None = None) -> np.ndarray:
    """Each patch joined by two-sided edges, wound as most of its triangles, or `voters`, are."""
    keys, forwards = _edges(triangles)
    one, other = _twofold(keys)
    clash = forwards[one] == forwards[other]
    if not clash.any():
        return triangles
    # Node 2t is triangle t as it is, and 2t + 1 is t turned over; linked nodes agree.
    links = np.column_stack([one // 3 * 2, other // 3 * 2 + clash])
    kept, turned = (
        graph_components(np.vstack([links, links ^ 1]), 2 * len(triangles)).reshape(-1, 2).T
    )
    votes = np.bincount(kept, voters, minlength=2 * len(triangles))
    turn = (votes[turned] > votes[kept]) | ((votes[turned] == votes[kept]) & (turned < kept))
    return np.where(turn[:, None], triangles[:, ::-1], triangles)


def _rim(triangles: np.ndarray) -> np.ndarray:
    """The directed edges that no opposite edge cancels, each as often as it is left over."""
    keys, forwards = _edges(triangles)
    keys, edge = np.unique(keys, return_inverse=True)
    surplus = np.bincount(edge, np.where(forwards, 1, -1)).astype(int)
    ends = np.column_stack([keys >> 32, keys & 2**32 - 1])
    return np.repeat(np.where(surplus[:, None] > 0, ends, ends[:, ::-1]), np.abs(surplus), axis=0)


def _capped(
    vertices: np.ndarray, triangles: np.ndarray, rim: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each loop of the rim gets a fan of triangles to its middle."""
    if not len(rim):
        return vertices, np.ascontiguousarray(triangles), 0.0
    loops = np.unique(graph_components(rim, len(vertices))[rim[:, 0]], return_inverse=True)[1]
    ends = vertices[rim]
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    moments = [np.bincount(loops, lengths * middle) for middle in ends.mean(axis=1).T]
    middles = np.column_stack(moments) / np.bincount(loops, lengths)[:, None]
    caps = np.column_stack([rim[:, ::-1], len(vertices) + loops]).astype(np.int32)
    vertices = np.vstack([vertices, middles])
    triangles = np.ascontiguousarray(np.vstack([triangles, caps]))
    return vertices, triangles, meshes.survey(vertices, np.ascontiguousarray(caps)).area
