"""Come up to the target so that the camera can vouch for it, although the robot then hides it."""

import numpy as np

from adapt.rsr.perception.finders import Sight, Target
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.drive import Halt
from adapt.rsr.task import Task

_DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)
_MOST_LOOKS = 6
_LOOK_S = 1.5


class Approach:
    """Says where to head for: the goal, or first a place from which the target can be seen.

    The target counts as checked if it was seen when the robot had all but reached it. A robot that
    comes from the camera's side hides it long before, so that one goes round and comes in from
    another side. It also stands aside if anything suggests that the target has moved.

    Attributes:
        checked: whether an arrival could now be claimed.
    """

    def __init__(self, task: Task, target: Target) -> None:
        self._task, self._target, self._radius_m = task, target, task.agent_radius_m
        self.checked = False
        self._camera = np.zeros(2)
        self._vantage: np.ndarray | None = None
        self._looks, self._looked_s = 0, 0.0

    @property
    def near_m(self) -> float:
        """From this far away, the robot is about to cover the target."""
        return self._radius_m + self._target.radius_m + 1.5 * self._task.step_m

    @property
    def _touching_m(self) -> float:
        """From this far away, the robot's rim has all but reached the target's."""
        return self._radius_m + self._target.radius_m + 0.3 * self._task.step_m

    def observe(self, agent: np.ndarray, camera: np.ndarray, radius_m: float) -> None:
        """Take in where the agent of this radius and the camera were, in the target's last view."""
        target, self._camera, self._radius_m = self._target, camera[:2], radius_m
        if target.sight is Sight.SEEN and target.goal is not None:
            self.checked = bool(np.linalg.norm((target.goal - agent)[:2]) < self._touching_m)
        self.checked &= target.sight in (Sight.SEEN, Sight.COVERED) and not target.doubtful

    def interrupt(self) -> None:
        """The robot has had to wait, and anything may have happened where the camera cannot see."""
        self.checked = False

    def destination(self, space: FreeSpace, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """`goal` itself, or the place to look from. Raises `Halt` if looking does not help."""
        target, task = self._target, self._task
        if self._vantage is not None:
            self._looked_s += task.period_s * (
                np.linalg.norm(self._vantage - position) < task.step_m
            )
            left = np.linalg.norm((self._vantage - goal)[:2]) > 4 * self.near_m
            if self._looked_s > _LOOK_S and target.sight is Sight.SEEN and not target.doubtful:
                self.checked = True  # from as near as it can be seen
            if (
                self.checked
                or left
                or self._looked_s > _LOOK_S
                or space.clearance(self._vantage) < 0
            ):
                self._vantage = None
        near = np.linalg.norm((goal - position)[:2]) < self.near_m
        unsure = target.sight is Sight.COVERED or (target.doubtful and near)
        if self._vantage is None and unsure and not self.checked:
            self._vantage, self._looked_s = self._find_vantage(space, position, goal), 0.0
        return goal if self._vantage is None else self._vantage

    def _find_vantage(
        self, space: FreeSpace, position: np.ndarray, goal: np.ndarray
    ) -> np.ndarray | None:
        self._looks += 1
        to_camera = complex(*self._camera - goal[:2])
        beside = (_DIRECTIONS * to_camera.conjugate()).real < 0.2 * abs(to_camera)
        reach_m = (self._touching_m - 0.6 * self._task.step_m) * (1 + 0.5 * ((self._looks - 1) % 3))
        places = np.tile(goal, (len(_DIRECTIONS), 1))
        places[:, :2] += (reach_m * _DIRECTIONS)[:, None].view(float)
        free = (space.clearance_along(goal, places) >= 0) & (space.clip(places) == places).all(
            axis=-1
        )
        if self._looks <= _MOST_LOOKS and (free & beside).any():
            places = places[free & beside]
            return places[np.linalg.norm(places - position, axis=-1).argmin()]
        if self._looks > _MOST_LOOKS:
            raise Halt("the target cannot be checked: the robot hides it from every side tried")
        if not self._target.doubtful:
            self.checked = True  # there is only one way in, and the target was there until hidden
        return places[free][0] if self._target.doubtful and free.any() else None
