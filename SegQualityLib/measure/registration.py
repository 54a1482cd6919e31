"""The rigid motion that lays surfaces on their partners, whatever the angle between them.

It minimises the mean squared distance, both ways and by area, with damped Gauss-Newton steps on
each point's distance to its nearest triangle. That finds the nearest minimum only, so it starts
from rotations all round, and follows the best few with ever more points.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.surface import Surface
from ..kernels.mesh import tree
from ..runtime.threads import Workers
from .distances.nearest import nearest_triangles

_STAGES = ((200, 10, 8), (2_000, 25, 2), (20_000, 40, 1))
"""The points on each side, the most steps, and how many of the motions go on."""
_SETTLED = 1e-7
"""Of the surfaces' size. A shorter step ends the search."""
_TIE = 1e-3
"""Of the mean squared distance. Among fits as good, the least rotation wins."""
_TURNS_IN_A_PLANE = 24
_LIKELY = 5
"""The first starts: by the segments' centres, and the four ways to lay principal axes."""


@dataclass(frozen=True)
class _Side:
    """One input's surfaces, as trees, with the areas and centroids of their triangles."""

    trees: Sequence[tree.BoxTree]
    areas: Sequence[np.ndarray]
    middles: Sequence[np.ndarray]
    of_voxels: Sequence[bool]

    @classmethod
    def of(cls, surfaces: Sequence[Surface], workers: Workers) -> _Side:
        built = workers.map(lambda s: tree.build(s.vertices, s.triangles, s.bounds()), surfaces)
        return cls(
            [each[0] for each in built],
            [each[2] for each in built],
            workers.map(lambda each: _centroids(each[0]), built),
            [surface.voxel_mm is not None for surface in surfaces],
        )

    def centres(self) -> np.ndarray:
        """Of each surface's area."""
        return np.array(
            [np.average(m, 0, a) for m, a in zip(self.middles, self.areas, strict=True)]
        )

    def samples(self, count: int) -> list[np.ndarray]:
        """Points on each surface, spread evenly by area over all of them."""
        random, step = np.random.default_rng(0), sum(map(np.sum, self.areas)) / count
        samples, start = [], step / 2
        for each, areas, of_voxels in zip(self.trees, self.areas, self.of_voxels, strict=True):
            ends = np.cumsum(areas)
            chosen = ends.searchsorted(np.arange(start, ends[-1], step))
            start = (start - ends[-1]) % step
            # How a voxel's cell is cut into triangles depends on its tilt, but its vertices do not.
            weights = random.dirichlet(np.ones(3), len(chosen))
            weights = np.eye(3)[weights.argmax(axis=1)] if of_voxels else weights
            samples.append(np.einsum("nc,ncx->nx", weights, each.vertices[each.triangles[chosen]]))
        return samples


def _centroids(mesh: tree.BoxTree) -> np.ndarray:
    a, b, c = (mesh.vertices.take(corner, axis=0) for corner in mesh.triangles.T)
    return (a + b + c) / 3


def rigid_motion(
    fixed: Sequence[Surface],
    moving: Sequence[Surface],
    workers: Workers,
    plane_axes: np.ndarray | None = None,
) -> np.ndarray:
    """The 4 x 4 matrix that lays each moving surface on the fixed one with its index.

    With `plane_axes`, whose rows are a plane's x, y and normal, it stays within that plane.
    """
    sides = _Side.of(fixed, workers), _Side.of(moving, workers)
    (centre, spread), moments = _moments(sides[0]), _moments(sides[1])
    size = float(np.sqrt(np.trace(spread)))
    freedoms = np.eye(6)
    if plane_axes is not None:
        freedoms = np.zeros((3, 6))
        freedoms[0, :3], freedoms[1:, 3:] = plane_axes[2], plane_axes[:2]
    turns = _starting_turns(sides, spread, moments[1], plane_axes)
    shifts = (centre - turns @ moments[0]) @ freedoms[:, 3:].T @ freedoms[:, 3:]
    starts = _matrices(turns, shifts)
    motions = np.concatenate([np.eye(4)[None], starts])
    for count, steps, kept in _STAGES:
        fit = _Fit(sides, [side.samples(count) for side in sides], centre, size, freedoms, workers)
        motions, costs = fit.improved(motions, steps)
        margin = _TIE * costs.min() + (10 * _SETTLED * size) ** 2
        if kept == 1 and plane_axes is None:
            # Few points can miss the small feature that the moments, which have all, do see.
            likely = starts[:_LIKELY]
            own = fit.improved(likely, 0)[1]
            if own.min() < costs.min() - margin:
                motions, costs = fit.improved(likely[[own.argmin()]], steps)
        tied = costs <= costs.min() + margin
        least_turned = np.where(tied, np.trace(motions, axis1=1, axis2=2), -np.inf).argmax()
        order = [least_turned, *np.argsort(costs, kind="stable")]
        motions = _distinct(motions[order])[:kept]
    return motions[0]


def _moments(side: _Side) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the covariance of the area."""
    middles, areas = np.concatenate(side.middles), np.concatenate(side.areas)
    return np.average(middles, 0, areas), np.cov(middles.T, aweights=areas, bias=True)


def _starting_turns(
    sides: Sequence[_Side], fixed: np.ndarray, moving: np.ndarray, plane_axes: np.ndarray | None
) -> np.ndarray:
    if plane_axes is not None:
        angles = np.linspace(0, 2 * np.pi, _TURNS_IN_A_PLANE, endpoint=False)
        return Rotation.from_rotvec(angles[:, None] * plane_axes[2]).as_matrix()
    # The cube's and the icosahedron's turns serve where the principal axes are ill defined.
    groups = np.concatenate([Rotation.create_group(name).as_matrix() for name in ("D2", "O", "I")])
    onto, away = (np.linalg.eigh(spread)[1] for spread in (fixed, moving))
    turns = onto @ _distinct(groups) @ away.T * np.linalg.det(onto @ away).round()
    left, _, right = np.linalg.svd(_centred(sides[0]).T @ _centred(sides[1]))
    by_centres = left * [1, 1, np.linalg.det(left @ right).round()] @ right
    return np.concatenate([[by_centres], turns, [np.eye(3)]])


def _centred(side: _Side) -> np.ndarray:
    centres = side.centres()
    return centres - centres.mean(axis=0)


def _distinct(motions: np.ndarray) -> np.ndarray:
    """Without those that are within about a degree of an earlier one."""
    turns = motions[:, :3, :3]
    alike = np.einsum("aij,bij->ab", turns, turns) > 3 - np.radians(1) ** 2
    return motions[~np.tril(alike, -1).any(axis=1)]


def _matrices(turns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    matrices = np.tile(np.eye(4), (len(turns), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = turns, shifts
    return matrices


@dataclass(frozen=True)
class _Fit:
    """Improves several motions at once. Arrays are indexed by motion, and then by point."""

    sides: Sequence[_Side]
    samples: Sequence[Sequence[np.ndarray]]
    centre: np.ndarray
    size: float
    freedoms: np.ndarray
    """Rows: the mixtures of turning and shifting that are allowed."""
    workers: Workers

    def improved(self, motions: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The motions, and their mean squared distances."""
        motions, damping = motions.copy(), np.full(len(motions), 1e-4)
        costs, curvatures, slopes = self._linearised(motions)
        active = np.arange(len(motions))
        for _ in range(steps):
            damped = curvatures[active] + damping[active, None, None] * np.eye(len(self.freedoms))
            step = -np.linalg.solve(damped, slopes[active, :, None])[..., 0] @ self.freedoms
            turns = Rotation.from_rotvec(step[:, :3] / self.size).as_matrix()
            shifts = step[:, 3:] + self.centre - turns @ self.centre
            tried = _matrices(turns, shifts) @ motions[active]
            found = self._linearised(tried)
            better = found[0] < costs[active]
            for kept, new in zip(
                (motions, costs, curvatures, slopes), (tried, *found), strict=True
            ):
                kept[active[better]] = new[better]
            damping[active] = np.where(better, damping[active] / 10, damping[active] * 30).clip(
                1e-7
            )
            active = active[np.abs(step).max(axis=1) > _SETTLED * self.size]
            if not len(active):
                break
        return motions, costs

    def _linearised(self, motions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean squared distance, and half of its curvature and slope in each freedom."""
        back = np.linalg.inv(motions)
        (points, nearest, normals), (others, theirs, their_normals) = self.workers.map(
            lambda way: self._nearest(*way), ((0, motions), (1, back))
        )
        gaps = np.hstack([_dot(points - nearest, normals), _dot(theirs - others, their_normals)])
        places = np.hstack([points, _moved(theirs, motions)])
        normals = np.hstack([normals, their_normals @ back[:, :3, :3]])
        levers = np.cross((places - self.centre) / self.size, normals)
        rates = np.concatenate([levers, normals], axis=2) @ self.freedoms.T
        across = rates.transpose(0, 2, 1) / gaps.shape[1]
        return (gaps**2).mean(axis=1), across @ rates, (across @ gaps[..., None])[..., 0]

    def _nearest(self, side: int, motions: np.ndarray) -> tuple[np.ndarray, ...]:
        """The other side's points once moved, the nearest on this side, and the way between."""
        points, corners = [], []
        for target, samples in zip(self.sides[side].trees, self.samples[1 - side], strict=True):
            if len(samples):
                points.append(moved := _moved(samples, motions))
                found = nearest_triangles(target, moved.reshape(-1, 3), self.workers)[1]
                corners.append(target.vertices[target.triangles[found.reshape(len(motions), -1)]])
        return np.hstack(points), *_on_triangles(np.hstack(points), np.hstack(corners))


def _on_triangles(points: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest place on its triangle, and the unit vector between the two."""
    edges, offsets = np.roll(corners, -1, axis=-2) - corners, points[..., None, :] - corners
    normals = _unit(np.cross(edges[..., 0, :], edges[..., 1, :]))
    along = (_dot(offsets, edges) / _dot(edges, edges).clip(1e-300)).clip(0, 1)
    gaps = offsets - along[..., None] * edges
    gap = np.take_along_axis(gaps, _dot(gaps, gaps).argmin(axis=-1)[..., None, None], -2)[..., 0, :]
    over = _dot(np.cross(edges, offsets), normals[..., None, :]).min(axis=-1, keepdims=True) > 0
    gap = np.where(over, _dot(offsets[..., 0, :], normals)[..., None] * normals, gap)
    return points - gap, np.where(over | (_dot(gap, gap) < 1e-24)[..., None], normals, _unit(gap))


def _moved(points: np.ndarray, motions: np.ndarray) -> np.ndarray:
    return points @ motions[:, :3, :3].transpose(0, 2, 1) + motions[:, None, :3, 3]


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...x,...x->...", first, second)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors)).clip(1e-300)[..., None]
