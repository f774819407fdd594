"""A start and a goal on a map, checked before anything drives."""

import math
from collections.abc import Sequence

import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.evaluation.contact import Solids
from adapt.rsr.planning import FreeSpace, Planner
from adapt.rsr.readers.maps import Map
from adapt.rsr.task import Task

_DETOUR = 3


class Course:
    """``start`` and ``goal`` are given in the user's frame, and kept in the scene's.

    Attributes:
        space: the map as the policy and the planner see it, for the ball with its margin.
        solids: the map at its own resolution, for the bare ball.
        route: the planner's way from the start to the goal.
        horizon: the task's, or the steps of three times that way if those are more.
    """

    def __init__(
        self, site: Map, task: Task, start: Sequence[float], goal: Sequence[float]
    ) -> None:
        self.site, self.task = site, task
        self.solids = Solids(site.scene, task.agent_radius_m)
        self.start, self.goal = self._place("start", start), self._place("goal", goal)
        scene = task.plannable(site.scene)
        self.space = FreeSpace(task, scene.grid, scene.blocked, task.agent_radius_m + task.margin_m)
        route = Planner(self.space, self.goal).route(self.start)
        if route is None:
            raise SimadaptError(
                f"there is no route from the start {list(start)} to the goal {list(goal)} for a "
                f"robot of radius {task.agent_radius_m:g} m with a margin of {task.margin_m:g} m; "
                "unknown space counts as blocked"
            )
        self.route = np.vstack([self.start, route])
        self.horizon = max(task.horizon, math.ceil(_DETOUR * length(self.route) / task.step_m))

    def touches(self, start: np.ndarray, end: np.ndarray) -> bool:
        """Whether the ball touches anything on a straight move."""
        count = math.ceil(np.linalg.norm(end - start) / (self.task.agent_radius_m / 16))
        return any(map(self.solids.touched_by, np.linspace(start, end, count + 1)))

    def _place(self, key: str, given: Sequence[float]) -> np.ndarray:
        task, scene, what = self.task, self.site.scene, f"the {key} {list(given)}"
        if len(given) != task.dims or not np.isfinite(given).all():
            form = f"[{','.join('xyz'[: task.dims])}]"
            raise SimadaptError(
                f"{key} must be {form} in metres for {task.name}, not {list(given)}"
            )
        point = self.site.to_scene(np.array(given, float))
        row, column, inside = scene.grid.cells(point)
        if not inside:
            low, high = scene.grid.bounds
            corners = self.site.from_scene(
                np.array([low, high, (low[0], high[1]), (high[0], low[1])])
            )
            (x0, y0), (x1, y1) = corners.min(axis=0), corners.max(axis=0)
            raise SimadaptError(
                f"{what} is outside the known map, which spans x {x0:.2f} to {x1:.2f} m "
                f"and y {y0:.2f} to {y1:.2f} m"
            )
        level, (low, high) = task.elevation(point), task.workspace(scene.grid, 0)
        if not task.elevation(low) <= level <= task.elevation(high):
            raise SimadaptError(f"{what} is outside the heights {task.z} that the policy knows")
        if scene.heights[row, column] > level:
            raise SimadaptError(f"{what} is inside a wall or an obstacle")
        if scene.blocked[row, column] > level:
            raise SimadaptError(f"{what} is in unknown space, which may be inside a wall")
        if self.solids.touched_by(point):
            raise SimadaptError(
                f"{what} is nearer than the robot's radius, {task.agent_radius_m:g} m, to a wall, "
                "an obstacle or unknown space"
            )
        return point


def length(path: np.ndarray) -> float:
    """Of a path ``(K, dims)``, in metres."""
    return float(np.linalg.norm(np.diff(path, axis=0), axis=-1).sum())
