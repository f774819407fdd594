"""An episode in the test world: its truth for the scorer, and its `Robot` for the controller."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from adapt.rsr.camera import Camera, Frame
from adapt.rsr.perception import Roles
from adapt.rsr.robots import Reading
from adapt.rsr.task import Task
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.layouts import Layout
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.sensor import Sensor

_SETTLING_S = 0.6


@dataclass(frozen=True, eq=False)
class Episode(Layout):
    """A layout that can be played any number of times, with the same noise each time.

    Attributes:
        config: the world's settings, as this episode's `troubles` leave them.
        calibration: the camera as the controller is told of it, which is slightly wrong.
        roles: the instruction, as `rsr deploy` takes it. Targets not chosen are obstacles.
    """

    index: int
    task: Task
    config: WorldConfig
    troubles: tuple[str, ...]
    sensor: Sensor
    calibration: Camera
    roles: Roles
    noise_seed: int

    def begin(self) -> tuple[StandInRobot, Physics]:
        """The robot to hand to the controller, and the truth to keep from it."""
        physics = Physics(self.model, self.machine, self.start, self.joints)
        return StandInRobot(self, physics), physics

    def goal_in(self, truth: Physics) -> np.ndarray | None:
        """The goal as the episode now stands, or None if the target has been taken away."""
        xy = truth.where(self.target_number)
        return None if xy is None else np.append(xy, self.goal[2:])


class StandInRobot:
    """A `Robot` on simulated time. Frames are late, and so is every command, a stop too."""

    def __init__(self, episode: Episode, physics: Physics) -> None:
        self.camera = episode.calibration
        self._physics, self._sensor, self._period_s = physics, episode.sensor, episode.task.period_s
        self._rng = np.random.default_rng(episode.noise_seed)
        self._scripts = [script(physics) for script in episode.scripts]
        self._sent: np.ndarray | None = None
        self._in_flight: deque[np.ndarray | None] = deque(
            [None] * episode.config.command_delay_steps
        )
        self._frames: deque[Frame] = deque()
        tick_s = physics.model.opt.timestep
        ticks = round(episode.config.camera.latency_s / tick_s)
        self._frames_behind, rest = divmod(ticks, round(self._period_s / tick_s))
        self._after_exposure_s = rest * tick_s

    @property
    def events_over(self) -> bool:
        """Whether all that the episode's troubles were to do has been done."""
        return not self._scripts

    def read(self) -> Reading:
        physics = self._physics
        while len(self._frames) <= self._frames_behind:
            command = self._next_command()
            physics.run(command, self._period_s - self._after_exposure_s)
            self._frames.append(self._sensor.frame(physics.model, physics.data, self._rng))
            if self._after_exposure_s:
                physics.run(command, self._after_exposure_s)
        # Just after a frame is the worst time for anything to happen.
        self._scripts = [script for script in self._scripts if next(script, True) is None]
        state = physics.machine.state(physics.data)
        return Reading(self._frames.popleft(), state, physics.data.time)

    def send(self, command: np.ndarray) -> None:
        self._sent = np.array(command, float)

    def stop(self) -> None:
        self._sent = None

    def settle(self) -> None:
        """Let the commands in flight play out, and the robot come to rest."""
        for _ in range(len(self._in_flight)):
            self._physics.run(self._next_command(), self._period_s)
        self._physics.run(self._sent, _SETTLING_S)

    def _next_command(self) -> np.ndarray | None:
        self._in_flight.append(self._sent)
        return self._in_flight.popleft()
