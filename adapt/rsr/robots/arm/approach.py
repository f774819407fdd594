"""From whatever pose an arm is left in, to the top of the workspace with its tool down."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from adapt.arms.reaching.columns import Columns
from adapt.arms.reaching.postures import DOWN, nearest_turns, pointing, working_posture
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.drive import Halt

if TYPE_CHECKING:
    from adapt.arms.reaching.manipulator import Manipulator

_MOST_TILT = 0.3
_FOOT_M = 0.3  # the links this near the base cannot rise, and sweep it in any drive
_LEEWAY_M = 0.08
_SLACK_M = 0.003
_DETOURS = 40


def is_ready(arm: Manipulator, joints: np.ndarray, space: FreeSpace) -> bool:
    """Whether the tool is in the workspace, and points nearly down."""
    point, axis = arm.tool(joints)
    outside_m = np.linalg.norm(space.clip(point) - point)
    return bool(outside_m < space.task.step_m / 2 and np.linalg.norm(axis - DOWN) < _MOST_TILT)


class Approach:
    """Straight lines in joint space, tried one route for each control step until one is clear.

    Off the map, the arm travels only above the tallest obstacle that the task expects. A part that
    starts lower than that may only rise.

    Args:
        start: (J,) the joints, at rest.
        steps: (J,) the most that each joint may move in one control step.
        margin_m: the room to keep. A part that starts with less may not lose more.
    """

    def __init__(
        self,
        arm: Manipulator,
        start: np.ndarray,
        space: FreeSpace,
        steps: np.ndarray,
        margin_m: float,
    ) -> None:
        self._arm, self._space, self._steps, self._margin_m = arm, space, steps, margin_m
        self._routes, self._ahead = self._candidates(start), [start]
        self._planned = False

    def __call__(self, joints: np.ndarray, columns: Columns) -> np.ndarray | None:
        """The next target after `joints`, which is `joints` while it plans; None once there."""
        if not self._planned:
            if (route := next(self._routes, None)) is None:
                raise Halt(
                    "the arm cannot leave its pose safely: no way to the workspace is clear of the "
                    "obstacles and of itself. Move it there by hand, with its tool pointing down"
                )
            self._ahead = self._waypoints([joints, *route])
            self._planned = self._is_clear(joints, self._ahead, columns)
            return joints
        if not self._is_clear(joints, self._ahead[:4], columns, off_map=False):
            self._routes, self._planned = self._candidates(joints), False
            return joints
        return self._ahead.pop(0) if self._ahead else None

    def _candidates(self, start: np.ndarray) -> Iterator[list[np.ndarray]]:
        arm, space, rng = self._arm, self._space, np.random.default_rng(0)
        (point, axis), goals = arm.tool(start), []
        middle = np.append((space.low + space.high)[:2] / 2, space.high[2])
        above = np.append(space.clip(point)[:2], space.high[2])
        if np.linalg.norm(point - above) < 0.3 and axis @ DOWN > 0.7:
            goals.append(pointing(arm, above, start))
        for place in (above + middle) / 2, middle:
            if (posture := working_posture(arm, place)) is not None:
                rolled = pointing(arm, place, np.append(posture[:-1], start[-1]))
                goals.append(nearest_turns(arm, posture if rolled is None else rolled, start))
        if not (ends := [goal for goal in goals if goal is not None]):
            raise Halt(f"the arm cannot reach {middle.round(2)}: narrow task.x, y or z")
        lift, clear_m = [start], space.task.obstacle_height_m[1] + 0.15
        for height in np.arange(point[2] + 0.05, max(clear_m, point[2] + 0.1), 0.05):
            higher = pointing(arm, np.append(point[:2], height), lift[-1], axis)
            if higher is not None and np.abs(higher - lift[-1]).max() < 0.5:
                lift.append(higher)
        for end in ends:
            yield [end]
            yield [*lift, end]
            yield [*lift, np.append(lift[-1][0], end[1:]), end]
            yield [*lift, np.append(end[0], lift[-1][1:]), end]
        for joint, turn in itertools.product(range(1, 4), (-0.8, 0.8)):
            bent = (start + turn * np.eye(len(start))[joint]).clip(arm.low, arm.high)
            yield [bent, np.append(bent[0], ends[-1][1:]), ends[-1]]
        for end in itertools.islice(itertools.cycle(ends), _DETOURS):
            yield [*lift, rng.normal((lift[-1] + end) / 2, 0.6).clip(arm.low, arm.high), end]

    def _waypoints(self, corners: list[np.ndarray]) -> list[np.ndarray]:
        """One for each control step, with no part of the arm faster than the task's speed."""
        waypoints: list[np.ndarray] = []
        for start, end in itertools.pairwise(corners):
            places = [self._arm.spheres(q)[:, :3] for q in np.linspace(start, end, 9)]
            farthest_m = 8 * np.linalg.norm(np.diff(places, axis=0), axis=-1).max()
            count = max(farthest_m / self._space.task.step_m, *np.abs(end - start) / self._steps)
            waypoints += list(np.linspace(start, end, 1 + int(np.ceil(count)))[1:])
        return waypoints

    def _is_clear(
        self, start: np.ndarray, waypoints: list[np.ndarray], columns: Columns, off_map: bool = True
    ) -> bool:
        arm, task = self._arm, self._space.task
        first = arm.spheres(start)
        least_m = columns.gaps(first, self._margin_m) - _SLACK_M
        own_m = min(arm.own_gap(start), arm.clearance_m) - _SLACK_M
        for joints in waypoints:
            spheres = arm.spheres(joints)
            unknown = (
                (spheres[:, 2] - spheres[:, 3] < task.obstacle_height_m[1])
                & ~self._space.grid.cells(spheres)[2]
                & (np.linalg.norm(spheres[:, :2], axis=1) > _FOOT_M)
            )
            strayed = np.linalg.norm((spheres - first)[:, :2], axis=1) > _LEEWAY_M
            sank = spheres[:, 2] < first[:, 2] - 0.01
            if (
                (off_map and (unknown & (strayed | sank)).any())
                or (columns.gaps(spheres, self._margin_m) < least_m).any()
                or arm.own_gap(joints) < own_m
            ):
                return False
        return True
