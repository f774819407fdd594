"""Solved throws over all that an arm can reach, and the way from them to any other throw."""

import functools
from copy import replace
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.storage import Stored
from adapt.throwing.whole_arm.arm import WholeArm
from adapt.throwing.whole_arm.planning.planner import Attempt, Planner, Task
from adapt.throwing.whole_arm.planning.postures import first_guesses
from adapt.throwing.whole_arm.planning.release import Motion
from adapt.throwing.whole_arm.planning.safety import BLOCKED, MISS_M, fault
from adapt.throwing.whole_arm.planning.spline import POINTS
from adapt.throwing.whole_arm.sector import Targets, polar
from adapt.throwing.whole_arm.servos import Servos

STARTS = 10
_STEADY_M = 0.004  # a throw that misses by no more over its window needs no longer search
_STEEPER_DEG, _STEEPEST_DEG = 5, 80


@dataclass(frozen=True)
class Repertoire:
    """A whole arm, its targets, and its throws on a grid of distances and heights.

    All of them go along one `bearing`, and belong to one family: neighbours are alike.
    """

    arm: WholeArm
    targets: Targets
    entry_deg: float
    """How steeply every ball comes down, at least."""
    bearing: float
    """Radians from +x."""
    reach: tuple[float, float]
    """The least and the greatest distance that targets may have. It leaves room to correct."""
    distances: np.ndarray
    heights: np.ndarray
    """(D,) and (H,) metres, rising."""
    commands: np.ndarray
    """(D, H, POINTS, J)"""

    @functools.cached_property
    def planner(self) -> Planner:
        return Planner(self.arm)

    @property
    def coverage(self) -> str:
        """The range that it covers, in words."""
        low, high = self.heights[[0, -1]]
        heights = f"z = {low:g} m" if low == high else f"z from {low:g} to {high:g} m"
        return f"distances from {self.reach[0]:.2f} to {self.reach[1]:.2f} m, at {heights}"

    def launches(self, commands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ball's position and velocity (N, 3) at the release of `commands`, without lag."""
        spline = self.planner.spline
        states = (spline.basis(np.array([spline.free_s]))[:, 0] @ commands).swapaxes(0, 1)
        pose, velocity, _ = self.arm.chain.motion(*states)
        return pose.position, velocity

    def drafts(self, aims: np.ndarray) -> np.ndarray:
        """(N, POINTS, J) commands that land near `aims` (N, 3): blended, and turned at the base."""
        distance, bearing = polar(aims, self.arm.pivot, self.bearing)
        along, up = (
            np.array([np.interp(values, nodes, one) for one in np.eye(len(nodes))])
            for values, nodes in ((distance, self.distances), (aims[:, 2], self.heights))
        )
        blend = (along[:, None] * up).reshape(-1, len(aims)).T
        commands = np.tensordot(blend, self.commands.reshape(-1, *self.commands.shape[2:]), 1)
        return commands + (bearing - self.bearing)[:, None, None] * self.arm.turning

    def throw(self, task: Task, servos: Servos, afresh: bool = False) -> Motion:
        """A checked throw for `task`. With `afresh`, other postures are tried if this one fails.

        Raises:
            SimadaptError: None was found.
        """
        task = replace(task, entry_deg=max(task.entry_deg, self.entry_deg))
        found, cause = settle(self.planner, task, servos, self.drafts(task.aim[None])[0])
        if cause and afresh and (other := cold_solve(self.planner, task, servos)):
            return other[0].motion
        if cause:
            x, y, z = task.aim.round(3) + 0.0
            raise SimadaptError(f"no safe throw was found at x={x:g} y={y:g} z={z:g}: {cause}")
        return found.motion

    def packed(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The facts and the arrays to store."""
        facts = {"whole_arm": asdict(self.arm), "targets": asdict(self.targets)}
        facts |= {key: getattr(self, key) for key in ("entry_deg", "bearing", "reach")}
        return facts, {key: getattr(self, key) for key in ("distances", "heights", "commands")}

    @classmethod
    def from_stored(cls, meta: Stored, arrays: Stored) -> Repertoire:
        """The inverse of `packed`."""
        arm, targets = meta.read("whole_arm", WholeArm), meta.read("targets", Targets)
        try:
            np.broadcast(arm.limits()["jerk"], arm.chain.is_hinge, [*map(bool, arm.actuators)])
        except (ValueError, KeyError) as error:
            raise meta.damaged("whole_arm", "does not describe an arm") from error
        distances, heights, commands = (arrays[key] for key in ("distances", "heights", "commands"))
        if commands.shape != (distances.size, heights.size, POINTS, len(arm.joints)):
            raise arrays.damaged("commands", "do not fit the arm")
        entry_deg, bearing = meta.read("entry_deg", float), meta.read("bearing", float)
        reach = meta.read("reach", tuple[float, float])
        return cls(arm, targets, entry_deg, bearing, reach, distances, heights, commands)


def settle(
    planner: Planner,
    task: Task,
    servos: Servos,
    guess: np.ndarray,
    turns: tuple[float, float] = (0, 0),
) -> tuple[Attempt, str | None]:
    """The throw for `task` that lies near `guess`, and what is wrong with it, if anything.

    A flight that meets an obstacle is made steeper until it clears it.
    """
    found = planner.solve(task, servos, guess, 4, turns=turns)
    asked = task
    first = cause = _failure(planner, found, asked)
    for done in range(10):
        if not cause and (done or found.settled or np.linalg.norm(found.misses) < _STEADY_M):
            break
        if cause and cause.startswith(BLOCKED):
            first = cause
            task = replace(task, entry_deg=max(task.entry_deg, found.entry_deg) + _STEEPER_DEG)
        found = planner.solve(task, servos, found.points, 25, exact=False, turns=turns)
        found = planner.solve(task, servos, found.points, 10, turns=turns)
        cause = _failure(planner, found, asked)
        steepest = task.entry_deg > min(_STEEPEST_DEG, found.entry_deg + 1)
        if cause and (steepest or not cause.startswith(BLOCKED)):
            return found, first if first and first.startswith(BLOCKED) else cause
    return found, cause


def cold_solve(
    planner: Planner, task: Task, servos: Servos, turns: tuple[float, float] = (0, 0)
) -> list[Attempt]:
    """The checked throws for `task` that `STARTS` first guesses lead to, the best first."""
    _, (bearing,) = polar(task.aim[None], planner.arm.pivot, 0)
    found = []
    for guess in first_guesses(planner, bearing, task.aim[2], task.entry_deg, STARTS)[0]:
        still = np.tile(guess[POINTS // 2], (POINTS, 1))
        rough = planner.solve(task, None, guess, 30, anchor=still, exact=False, turns=turns)
        if np.isfinite(rough.cost):
            attempt, cause = settle(planner, task, servos, rough.points, turns)
            found += [] if cause else [(rough.cost + attempt.cost, attempt)]
    return [attempt for _, attempt in sorted(found, key=lambda pair: pair[0])]


def _failure(planner: Planner, attempt: Attempt, task: Task) -> str | None:
    if attempt.miss_m > MISS_M:
        return "the arm cannot throw there within its limits"
    return fault(planner, attempt.motion, task)
