"""A round differential-drive base."""

import cmath
from dataclasses import dataclass

import numpy as np

from adapt.errors import check_range
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.response import Response
from adapt.rsr.robots.tracker import BaseTracker, arc_between
from adapt.rsr.scene import Ball
from adapt.rsr.task import Task

_TURN_IN_PLACE_RAD = 0.6
_STILL_M = 0.002
_LEAST_PACE = 0.2
_MOST_UNANSWERED_S = 3.0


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
    """A `Drive` that first creeps along its own axis, until the tracker has found its heading.

    Args:
        radius_m: the base's own, if it is larger than the task says.
        guard: whether it keeps its arcs off obstacles.
    """

    state_names: tuple[str, ...] = ("odometry_x", "odometry_y", "odometry_heading")
    command_names: tuple[str, ...] = ("speed", "turn_rate")

    def __init__(
        self, task: Task, config: BaseConfig, radius_m: float = 0.0, guard: bool = True
    ) -> None:
        self._task, self._config, self._guard = task, config, guard
        self._radius_m = max(radius_m, task.agent_radius_m)
        self._at_rim = np.array([1, self._radius_m])
        self._tracker, self._response = BaseTracker(self._radius_m, config.fix_noise_m), Response()
        self._last: tuple[np.ndarray, float] | None = None
        self._centers: list[np.ndarray] = []
        self._leash_m: float | None = None
        self._crept_m = self._stride_m = self._moved_m = self._age_s = self._unanswered_s = 0.0
        self._told = self.confirmed = False

    def update(self, state: np.ndarray, time_s: float) -> None:
        if self._last:
            arc = arc_between(self._last[0], state)
            self._moved_m = float(np.abs(arc * self._at_rim).sum())
            self._tracker.travel(self._last[1], time_s, arc)
            self._response.measure(arc * self._at_rim)
        self._last = state.copy(), time_s
        ignored = self._told and self._moved_m < _STILL_M / 10
        self._unanswered_s = (self._unanswered_s + self._task.period_s) * ignored
        if self._unanswered_s > _MOST_UNANSWERED_S + self.delay_s:
            raise Halt("the base does not answer its commands: its odometry stands still")

    def observe(self, frame: Frame, camera: Camera) -> Camera:
        self._tracker.advance(frame.time_s)
        self._age_s = max(self._last[1] - frame.time_s, 0) if self._last else 0
        return camera

    @property
    def expected(self) -> np.ndarray | None:
        return self._tracker.at_stamp if self._tracker.found else None

    def locate(self, seen: Ball | None) -> None:
        self.confirmed = self._tracker.correct(seen)
        self._centers = [self._tracker.at_stamp] if self._tracker.found else []
        if seen and self.confirmed:
            self._centers.append(seen.center_m[:2])
        if self._tracker.slipping:
            raise Halt("the wheels slip: the base does not move as its odometry says")

    def covers(self, points: np.ndarray) -> np.ndarray:
        covered = np.zeros(len(points), bool)
        reach_m = self._radius_m + 2.5 * self._config.fix_noise_m
        for x, y in np.array(self._centers, points.dtype):
            covered |= (points[:, 0] - x) ** 2 + (points[:, 1] - y) ** 2 < reach_m**2
        return covered

    @property
    def position(self) -> np.ndarray:
        return self._tracker.pose()[:2]

    @property
    def predicted(self) -> np.ndarray:
        return self._resting_pose()[:2] if self._tracker.knows_heading else self.position

    @property
    def delay_s(self) -> float:
        return self._response.delay_steps * self._task.period_s

    @property
    def at_rest(self) -> bool:
        return bool(self._moved_m + np.abs(self._response.pending).sum() < _STILL_M)

    @property
    def travelled_m(self) -> float:
        """How far along its own axis odometry had the base when the observed frame was taken."""
        return self._tracker.travelled_m

    def prepare(self, space: FreeSpace) -> np.ndarray | None:
        if self._tracker.knows_heading:
            return None
        return self.creep(self._room_m(space, self.position))

    def creep(self, room_m: float) -> np.ndarray:
        """A short move in the base's own frame, to and fro about its start.

        It keeps to half the room that it had at first, by its own commands: the fixes that would
        say more are poor exactly when the heading takes long to find.
        """
        step_m = self._task.step_m
        if self._leash_m is None:
            if room_m <= 0:
                raise Halt("the base is too near an obstacle to find its heading: move it clear")
            self._leash_m = min(room_m / 2, step_m)
            fastest_m = self._config.speed_limit_m_s * self._task.period_s
            self._stride_m = min(step_m / 4, self._leash_m / 2, fastest_m)
        if abs(self._crept_m + self._stride_m) > 1.001 * self._leash_m:
            self._stride_m *= -1
        self._crept_m += self._stride_m
        return self._send(np.array([self._stride_m / self._task.period_s, 0]))

    def command(self, move: np.ndarray, space: FreeSpace) -> np.ndarray:
        task, pose = self._task, self._resting_pose()
        start, late_steps = pose[:2], (self.delay_s + self._age_s) / task.period_s
        # What it strays before the camera can correct it must fit in the room that it has.
        room_m = min(self._room_m(space, start), self._room_m(space, start + move))
        astray = (1 + late_steps) * (0.05 + self._tracker.drift)
        longest_m = max(room_m / astray, _LEAST_PACE * task.step_m)
        move = move / max(1, float(np.linalg.norm(move)) / longest_m)
        command = steer(move, pose[2], task.period_s, self._config)
        command[1] /= max(1, late_steps / 2)  # a turn that slips is found out only later
        # The pilot's move was straight, and the base's is an arc.
        for share in (1, 0.5, 0):
            end, _ = advance(start, pose[2], command * (share, 1), task.period_s)
            if not self._guard or space.allows(start, end):
                break
        return self._send(command * (share, 1))

    def stopped(self) -> None:
        self._response.stop()
        self._told = False

    def _send(self, command: np.ndarray) -> np.ndarray:
        motion = command * self._task.period_s * self._at_rim
        self._response.send(motion)
        self._told = bool(np.abs(motion).sum() > 5 * _STILL_M)
        return command

    def _resting_pose(self) -> np.ndarray:
        return self._tracker.pose(self._response.pending / self._at_rim)

    def _room_m(self, space: FreeSpace, position: np.ndarray) -> float:
        """From the base's own rim to the nearest thing, whatever margin `space` keeps."""
        return float(space.clearance(position)) + space.radius_m - self._radius_m
