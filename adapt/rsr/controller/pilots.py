"""Ways of choosing the next move: the trained policy, and two references to compare it with."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from adapt.errors import check_choice
from adapt.rsr.planning import FreeSpace, Planner, waypoint
from adapt.rsr.simulation import Situation

WAYPOINTS = ("never", "stalled", "always")
_PATIENCE_STEPS = 15


class Pilot(Protocol):
    """Steers one episode; it may keep a history, so each episode needs a new one."""

    def __call__(self, space: FreeSpace, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """A displacement of at most one step.

        `position`, `goal` and the result are (dims,), in metres in the frame of `space`.
        """


def straight(space: FreeSpace, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """Head for the goal, whatever is in the way."""
    offset = goal - position
    return offset / max(1, float(np.linalg.norm(offset)) / space.task.step_m)


class PlannerPilot:
    """Follow the grid planner's route, planning again when the map or the goal spoils it."""

    def __init__(self) -> None:
        self._planner: Planner | None = None

    def __call__(self, space: FreeSpace, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
        ahead = self.waypoint(space, position, goal, 3 * space.task.step_m)
        return straight(space, position, position if ahead is None else ahead)

    def waypoint(
        self, space: FreeSpace, position: np.ndarray, goal: np.ndarray, lookahead_m: float
    ) -> np.ndarray | None:
        """A point in plain sight on the route, or None if there is no route."""
        planner = self._planner
        route = planner.route(position) if planner else None
        if (
            planner is None
            or np.linalg.norm(goal - planner.goal) > space.task.tolerance_m
            or (
                space is not planner.space
                and (route is None or space.clearance(route[:-1]).min() < 0)
            )
        ):
            for cell_m in dict.fromkeys([space.coarse_m, space.grid.cell_m]):
                self._planner = Planner(space, goal, cell_m=cell_m)
                if (route := self._planner.route(position)) is not None:
                    break
        if route is None:
            return None
        return waypoint(space, position, np.vstack([route[:-1], goal]), lookahead_m)


class PolicyPilot:
    """The policy drives. A planner may give it waypoints, and steers if it stalls even so.

    Args:
        waypoints: `never`, `always`, or only once the policy has `stalled`.
    """

    def __init__(
        self, policy: Callable[[Situation], np.ndarray], waypoints: str = "stalled"
    ) -> None:
        check_choice("waypoints", waypoints, WAYPOINTS)
        self._policy, self._may_plan = policy, waypoints != "never"
        self._guide = PlannerPilot() if waypoints == "always" else None
        self._path: list[np.ndarray] = []
        self._stalls = self._last_stall = self._handed_over = 0

    @property
    def guided(self) -> bool:
        """Whether the planner has been called on."""
        return self._guide is not None

    def hand_over(self) -> None:
        """Let the planner steer for a while, if it may be called on at all."""
        if self._may_plan:
            self._guide, self._handed_over = self._guide or PlannerPilot(), _PATIENCE_STEPS

    def __call__(self, space: FreeSpace, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
        task = space.task
        self._path.append(position)
        if self._may_plan and self._stalled(task.step_m, goal):
            self._stalls += self.guided
            self._guide, self._last_stall = self._guide or PlannerPilot(), len(self._path)
            if self._stalls:
                self.hand_over()
        if self._guide and self._handed_over:
            self._handed_over -= 1
            return self._guide(space, position, goal)
        if self._guide:
            # Each further stall brings the waypoints nearer, and leaves less to go wrong.
            lookahead_m = max(task.view_m / 2 * 0.5**self._stalls, 1.5 * task.step_m)
            ahead = self._guide.waypoint(space, position, goal, lookahead_m)
            goal = goal if ahead is None else ahead
        return self._policy(Situation.single(space, self._path, goal))[0]

    def _stalled(self, step_m: float, goal: np.ndarray) -> bool:
        """Whether it is back where it was a while ago, as when stuck, dithering or circling."""
        position, earlier = (
            self._path[-1],
            np.array(self._path[self._last_stall : -_PATIENCE_STEPS]),
        )
        if not len(earlier) or np.linalg.norm(goal - position) < step_m:
            return False
        return bool(np.linalg.norm(earlier - position, axis=-1).min() < step_m)


def guard(space: FreeSpace, position: np.ndarray, move: np.ndarray) -> np.ndarray:
    """The free move that is nearest to `move` and no longer: it slides along what is in the way.

    Args:
        position: where the move begins, (dims,) in metres.
        move: the wanted displacement, (dims,) in metres.
    """
    length = np.linalg.norm(move)
    nudges = np.indices((5,) * len(move)).reshape(len(move), -1).T / 2 - 1
    options = move + length * nudges * 0.75
    options = space.clip(position + options) - position
    options *= length / np.maximum(np.linalg.norm(options, axis=-1, keepdims=True), length + 1e-12)
    options = np.vstack([options[space.allows(position, position + options)], 0 * move])
    return options[np.linalg.norm(options - move, axis=-1).argmin()]
