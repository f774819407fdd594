"""A round differential-drive base."""

import cmath
from dataclasses import dataclass

import numpy as np

from adapt.errors import check_range
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.tracker import BaseTracker
from adapt.rsr.scene import Ball
from adapt.rsr.task import Task

_TURN_IN_PLACE_RAD = 0.6


@dataclass
class BaseConfig:
    """A TurtleBot 2's limits, and the standard deviation of the camera's fix on it."""

    speed_limit_m_s: float = 0.7
    turn_limit_rad_s: float = np.pi
    fix_noise_m: float = 0.01

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            check_range(f"base.{key}", value, 1e-4, 10)


def steer(move: np.ndarray, heading: float, period_s: float, base: BaseConfig) -> np.ndarray:
    """The (speed, turn rate) that comes nearest to a holonomic move in one period.

    The base is round and the camera is not on it, so it backs up where that needs less turning.

    Args:
        move: (2,) in metres, in the frame in which `heading` is measured.
        heading: in radians from x. The result is in m/s and rad/s.
    """
    local = complex(*move) * cmath.exp(-1j * heading)
    direction = 1 if local.real >= 0 else -1
    error = cmath.phase(direction * local) if local else 0.0
    speed = direction * abs(local) * max(0, 1 - (error / _TURN_IN_PLACE_RAD) ** 2)
    limits = np.array([base.speed_limit_m_s, base.turn_limit_rad_s])
    return np.clip(np.array([speed, error]) / period_s, -limits, limits)


def advance(
    position: np.ndarray, heading: float, command: np.ndarray, period_s: float
) -> tuple[np.ndarray, float]:
    """The position and the heading after driving an arc.

    Args:
        position, heading: (2,) in metres, and radians from x.
        command: the speed in m/s and the turn rate in rad/s, held for `period_s`.
    """
    distance, turn = command * period_s
    chord = distance * np.sinc(turn / (2 * np.pi)) * cmath.exp(1j * (heading + turn / 2))
    return position + np.array([chord.real, chord.imag]), heading + turn


class BaseDrive:
    """Starts by creeping along its own axis, until the tracker has found its heading."""

    state_names: tuple[str, ...] = ("odometry_x", "odometry_y", "odometry_heading")
    command_names: tuple[str, ...] = ("speed", "turn_rate")

    def __init__(self, task: Task, config: BaseConfig) -> None:
        self._task, self._config, self._sent = task, config, np.zeros(2)
        self._tracker = BaseTracker(task.agent_radius_m, config.fix_noise_m)
        self._leash_m: float | None = None
        self._crept_m = self._stride_m = 0.0

    def update(self, state: np.ndarray, seen: Ball | None) -> bool:
        return self._tracker.update(state, seen)

    @property
    def position(self) -> np.ndarray:
        return self._tracker.position

    @property
    def predicted(self) -> np.ndarray:
        if not self._tracker.knows_heading:
            return self.position
        return advance(self.position, self._tracker.heading, self._sent, self._task.period_s)[0]

    def expected(self, state: np.ndarray) -> np.ndarray | None:
        return self.predicted if self._tracker.found else None

    def covers(self, state: np.ndarray, seen: Ball | None, points: np.ndarray) -> np.ndarray:
        center = self.predicted if seen is None else seen.center_m[:2]
        reach_m = self._task.agent_radius_m + self._task.margin_m
        return np.linalg.norm(points[:, :2] - center, axis=-1) < reach_m

    def command(self, move: np.ndarray, space: FreeSpace) -> np.ndarray:
        heading = self._tracker.heading + self._sent[1] * self._task.period_s
        if self._tracker.knows_heading:
            self._leash_m, self._crept_m = None, 0.0
        elif move.any():
            move, heading = self._creep(space), 0.0
        self._sent = steer(move, heading, self._task.period_s, self._config)
        return self._sent

    def _creep(self, space: FreeSpace) -> np.ndarray:
        """A short move in the base's own frame, to and fro about its start.

        It keeps to half the room that it had there, by its own commands: the fixes that would
        say more are poor exactly when the heading takes long to find.
        """
        step_m = self._task.step_m
        if self._tracker.slipping:
            raise Halt("the base does not move as its odometry says")
        if self._leash_m is None:
            room_m = float(space.clearance(self.position)) + self._task.margin_m
            if room_m <= 0:
                raise Halt("the base is too near an obstacle to find its heading: move it clear")
            self._leash_m = float(np.clip(room_m / 2, step_m / 8, 2 * step_m))
            self._stride_m = min(step_m / 3, self._leash_m / 2)
        if abs(self._crept_m + self._stride_m) > 1.001 * self._leash_m:
            self._stride_m *= -1
        self._crept_m += self._stride_m
        return np.array([self._stride_m, 0])
