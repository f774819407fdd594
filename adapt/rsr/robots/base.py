"""A round differential-drive base. Points and turns in the plane are complex numbers here."""

import cmath
import statistics
from dataclasses import dataclass

import numpy as np

from adapt.errors import check_range
from adapt.rsr.robots.drive import Halt
from adapt.rsr.scene import Ball
from adapt.rsr.space import FreeSpace
from adapt.rsr.task import Task

_TURN_IN_PLACE_RAD = 0.6
_HEADING_FOUND_VARIANCE = 0.08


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
    """The position and the heading after driving an arc."""
    distance, turn = command * period_s
    chord = distance * np.sinc(turn / (2 * np.pi)) * cmath.exp(1j * (heading + turn / 2))
    return position + np.array([chord.real, chord.imag]), heading + turn


class BaseDrive:
    """Joins the camera's fixes with odometry, which carries the base while it is hidden.

    A round base shows no heading, and odometry has an origin of its own. With p the position and
    r the turn from odometry's frame to the camera's, a step d of odometry gives p' = p + r d.
    That is linear in (p, r), so a Kalman filter finds r from no prior at all, once the base has
    crept a few centimetres.
    """

    def __init__(self, task: Task, config: BaseConfig) -> None:
        self._task, self._config = task, config
        self._mean, self._covariance = np.zeros(2, complex), np.diag([1e6, 1]).astype(complex)
        self._odometry: np.ndarray | None = None
        self._heading, self._sent = 0.0, np.zeros(2)
        self._radii: list[float] = []

    def update(self, state: np.ndarray, seen: Ball | None) -> bool:
        step = 0j if self._odometry is None else complex(*(state - self._odometry)[:2])
        motion = np.array([[1, step], [0, 1]])
        slip = np.diag([(0.1 * abs(step)) ** 2, 0.003 * abs(step)])
        self._mean = motion @ self._mean
        self._covariance = motion @ self._covariance @ motion.conj().T + slip
        agreed = seen is not None and self._correct(seen)
        self._odometry, self._heading = state, state[2] + cmath.phase(self._mean[1])
        return agreed

    def _correct(self, seen: Ball) -> bool:
        surprise, radius_m = complex(*seen.center_m[:2]) - self._mean[0], self._task.agent_radius_m
        variance = self._covariance[0, 0].real + self._config.fix_noise_m**2
        if seen.radius_m < radius_m / 2 or abs(surprise) > radius_m + 3 * variance**0.5:
            return False
        # An outline that is partly hidden, or has spilt over, is off centre as well as off size.
        self._radii.append(seen.radius_m)
        variance += (2 * (seen.radius_m - statistics.median(self._radii))) ** 2
        if self._knows_heading:
            variance = max(variance, abs(surprise / 2) ** 2)
        gain = self._covariance[:, 0] / variance
        self._mean = self._mean + gain * surprise
        self._covariance = self._covariance - np.outer(gain, self._covariance[0])
        return True

    @property
    def position(self) -> np.ndarray | None:
        return self._mean[:1].view(float) if self._radii else None

    @property
    def predicted(self) -> np.ndarray:
        here = self._mean[:1].view(float)
        if not self._knows_heading:
            return here
        return advance(here, self._heading, self._sent, self._task.period_s)[0]

    @property
    def _knows_heading(self) -> bool:
        # If wheels turn and the camera sees no motion, r shrinks to zero and has no direction.
        return self._covariance[1, 1].real < _HEADING_FOUND_VARIANCE and abs(self._mean[1]) > 0.4

    def covers(self, state: np.ndarray, seen: Ball | None, points: np.ndarray) -> np.ndarray:
        center = self.predicted if seen is None else seen.center_m[:2]
        reach_m = self._task.agent_radius_m + self._task.margin_m
        return np.linalg.norm(points[:, :2] - center, axis=-1) < reach_m

    def command(self, move: np.ndarray, space: FreeSpace) -> np.ndarray:
        period_s = self._task.period_s
        if not self._knows_heading and move.any():
            self._sent = steer(self._creep(move, space), 0, period_s, self._config)
        else:
            self._sent = steer(
                move, self._heading + self._sent[1] * period_s, period_s, self._config
            )
        return self._sent

    def _creep(self, move: np.ndarray, space: FreeSpace) -> np.ndarray:
        """A short move along the base's own axis, within the room that it has on every side."""
        doubt = self._covariance[1, 1].real
        if doubt < _HEADING_FOUND_VARIANCE / 10:
            raise Halt("the base does not move as its odometry says")
        room_m = float(space.clearance(self.predicted)) + self._task.margin_m
        if self._sent[0] == 0 and room_m <= 0:
            raise Halt("the base is too near an obstacle to find its heading: move it clear")
        # The first centimetres already tell whether forward or back is nearer to the move.
        backward = doubt < 0.8 and (complex(*move) * cmath.exp(-1j * self._heading)).real < 0
        length_m = np.clip(room_m, self._task.step_m / 4, self._task.step_m) / 3
        return np.array([-length_m if backward and room_m < self._task.step_m else length_m, 0])
