"""The most cautious reading of the map that still leaves a way to the goal."""

from dataclasses import dataclass

import numpy as np

from adapt.rsr.perception.height_memory import HeightMemory
from adapt.rsr.planning import FreeSpace
from adapt.rsr.task import Task

_LEAST_MARGIN = 0.2
_STEPS_TO_TIGHTEN = 5


@dataclass(frozen=True, eq=False)
class Passage:
    """The space to move in.

    Attributes:
        aim: the free place nearest to the goal; None if there is no way to one near enough.
        narrow: whether the way leaves next to no room.
    """

    space: FreeSpace
    aim: np.ndarray | None
    narrow: bool = False


class Passages:
    """Chooses each step's `Passage`, as the first of these that has a way:

    1. only where the plane itself is seen, with the task's whole margin;
    2. through shadows too, where they could hide nothing taller than the task's `blind_m`;
    3. the same, with a fifth of the margin, as for a door that is barely wide enough.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._level = self._calm_steps = 0
        cube = np.indices((7,) * task.dims).reshape(task.dims, -1).T / 3 - 1
        lengths = np.linalg.norm(cube, axis=-1)
        self._near = cube[np.argsort(lengths)[: (lengths <= 1).sum()]] * task.tolerance_m / 3

    def choose(
        self,
        memory: HeightMemory,
        radius_m: float,
        position: np.ndarray,
        start: np.ndarray,
        goal: np.ndarray,
    ) -> Passage:
        """The passage from `start` to `goal`, for an agent of `radius_m` now at `position`."""
        task, blocked = self._task, memory.blocked
        # Noise opens and closes a narrow way, so a more cautious one must stay open for a while.
        self._calm_steps += 1
        first = 0 if self._calm_steps >= _STEPS_TO_TIGHTEN else self._level
        under = memory.grid.disc(position, radius_m)
        headroom_m = max(0.0, float(task.elevation(position)) - radius_m)
        for level in range(first, 3):
            heights = np.maximum(blocked, memory.shadowed) if level == 0 else blocked.copy()
            heights[under] = np.minimum(heights[under], headroom_m)
            margin_m = task.margin_m * (_LEAST_MARGIN if level == 2 else 1)
            space = FreeSpace(task, memory.grid, heights, radius_m + margin_m, task.cell_m)
            aim = self._aim(space, goal)
            inside = level == 2 or space.clearance(start) > -margin_m / 2
            if aim is None or not inside:
                continue
            roomy = level < 2 and space.joins(start, aim, task.margin_m / 2)
            if roomy or space.joins(start, aim, task.margin_m / 10):
                self._calm_steps *= level == 0 or first > 0
                self._level = level
                return Passage(space, aim, not roomy)
        self._level = 0
        return Passage(space, None)

    def _aim(self, space: FreeSpace, goal: np.ndarray) -> np.ndarray | None:
        places = goal + self._near
        free = (space.clearance(places) >= 0) & (space.clip(places) == places).all(axis=-1)
        return places[free.argmax()] if free.any() else None


def sidestep(space: FreeSpace, position: np.ndarray, camera: np.ndarray) -> np.ndarray | None:
    """A place in plain reach from which the robot no longer hides what is now behind it."""
    to_camera = complex(*(camera - np.append(position[:2], 0))[:2])
    turns = np.exp(1j * np.pi * np.array([4, -4, 3, -3, 2, -2, 1, -1, 0]) / 8)
    places = np.tile(position, (len(turns), 1))
    offsets = 2 * space.radius_m * turns * np.exp(1j * np.angle(to_camera))
    places[:, :2] += offsets[:, None].view(float)
    free = (space.clearance_along(position, places) >= 0) & (space.clip(places) == places).all(-1)
    return places[free.argmax()] if free.any() else None
