"""Starts and goals that a ball can join, drawn in variations of a scene."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from adapt.errors import SimadaptError
from adapt.rsr.planning import FreeSpace, ball_radius
from adapt.rsr.scene import Scene
from adapt.rsr.simulation.layouts import random_layouts, twin_layouts
from adapt.rsr.task import Task

_PAIRS_A_LAYOUT = 256
_MOST_CELLS = 8_000_000


@dataclass(frozen=True, eq=False)
class Problems:
    """A pool of episodes. `blocked` marks those whose straight line hits an obstacle.

    Attributes:
        layouts, blocked: (N,); the first says which layout of `space` each is in.
        starts, goals: (N, dims) in metres.
        twins: for each layout, the one that it may change to in an episode.
    """

    space: FreeSpace
    layouts: np.ndarray
    starts: np.ndarray
    goals: np.ndarray
    blocked: np.ndarray
    twins: np.ndarray | None = None

    @classmethod
    def around(cls, scene: Scene, task: Task, layouts: int, rng: np.random.Generator) -> Problems:
        """Line 3 of Algorithm 1: randomise the obstacles, the agent and the target of `scene`."""
        scene = scene.resampled(task.cell_m)
        count = max(1, min(layouts, _MOST_CELLS // scene.heights.size))
        heights, radius_m = random_layouts(scene, task, count, rng), ball_radius(scene, task)
        space = FreeSpace(task, scene.grid, heights, radius_m + task.margin_m)
        bare = FreeSpace(task, scene.grid, heights, radius_m)
        pairs = [joined_pairs(space, layout, rng) for layout in range(count)]
        if not pairs[0].size:
            width, length = np.ptp(scene.grid.bounds, axis=0)
            raise SimadaptError(
                f"an agent of radius {space.radius_m:.3g} m, margin included, has no room to move "
                f"in this {width:.3g} x {length:.3g} m scene: check task= and task.agent_radius_m"
            )
        blocked = [bare.clearance_along(a, b, layout) < 0 for layout, (a, b) in enumerate(pairs)]
        owners = np.repeat(np.arange(count), [pair.shape[1] for pair in pairs])
        starts, goals = np.concatenate(pairs, axis=1)
        return cls(space, owners, starts, goals, np.concatenate(blocked), twin_layouts(count))

    def draw(self, blocked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An index for each flag: of a blocked problem where it is set, else of any problem."""
        chosen = rng.integers(len(self.blocked), size=len(blocked))
        if len(self._hard):
            chosen[blocked] = rng.choice(self._hard, np.count_nonzero(blocked))
        return chosen

    @cached_property
    def _hard(self) -> np.ndarray:
        return np.flatnonzero(self.blocked)


def joined_pairs(space: FreeSpace, layout: int, rng: np.random.Generator) -> np.ndarray:
    """Starts and goals, (2, at most _PAIRS_A_LAYOUT, dims)."""
    task, grid = space.task, space.grid
    # A route exists if one does at the ceiling, since nothing overhangs in a height map.
    top = np.dstack([grid.centers(), np.full(grid.shape, space.high[-1])])[..., : task.dims]
    free = (space.clearance(top, layout) >= 0) & (space.clip(top) == top).all(axis=-1)
    if not free.any():
        return np.empty((2, 0, task.dims))
    regions = ndimage.label(free)[0][free]
    cells = rng.integers(len(regions), size=(2, _PAIRS_A_LAYOUT))
    points = top[free][cells]
    points[..., :2] += rng.uniform(-0.5, 0.5, (*cells.shape, 2)) * grid.cell_m
    points[..., 2:] = task.random_elevations(cells.shape, rng)
    points = space.clip(points)
    distance = np.linalg.norm(points[1] - points[0], axis=-1)
    keep = (space.clearance(points, layout) >= 0).all(axis=0) & np.equal(*regions[cells])
    return points[:, keep & (distance > task.step_m) & (distance < task.horizon * task.step_m / 3)]
