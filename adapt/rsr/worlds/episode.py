"""An episode in the stand-in world: its truth for the scorer, and its `Robot` for the pipeline."""

from dataclasses import dataclass

import numpy as np

from adapt.rsr.camera import Camera
from adapt.rsr.perception import Roles
from adapt.rsr.robots import Reading
from adapt.rsr.task import Task
from adapt.rsr.worlds.layouts import Layout
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.sensor import Sensor

_SETTLING_S = 0.6


@dataclass(frozen=True, eq=False)
class Episode(Layout):
    """A layout that can be played any number of times, with the same noise each time.

    Attributes:
        calibration: the camera as the pipeline is told of it, which is slightly wrong.
        roles: the instruction, as `rsr deploy` takes it. Targets not chosen are obstacles.
    """

    index: int
    task: Task
    sensor: Sensor
    calibration: Camera
    roles: Roles
    noise_seed: int

    def begin(self) -> tuple[StandInRobot, Physics]:
        """The robot to hand to the pipeline, and the truth to keep from it."""
        physics = Physics(self.model, self.machine, self.start)
        return StandInRobot(self, physics), physics


class StandInRobot:
    """A `Robot` on simulated time. Every command, a stop too, takes effect one step late."""

    def __init__(self, episode: Episode, physics: Physics) -> None:
        self.camera = episode.calibration
        self._physics, self._sensor, self._period_s = physics, episode.sensor, episode.task.period_s
        self._rng = np.random.default_rng(episode.noise_seed)
        self._active: np.ndarray | None = None
        self._sent: np.ndarray | None = None

    def read(self) -> Reading:
        physics = self._physics
        self._advance()
        frame = self._sensor.frame(physics.model, physics.data, self._rng)
        return Reading(frame, physics.machine.state(physics.data), frame.time_s)

    def send(self, command: np.ndarray) -> None:
        self._sent = np.array(command, float)

    def stop(self) -> None:
        self._sent = None

    def settle(self) -> None:
        """Let the commands in flight play out, and the robot come to rest."""
        self._advance()
        self._physics.run(self._active, _SETTLING_S)

    def _advance(self) -> None:
        self._physics.run(self._active, self._period_s)
        self._active = self._sent
