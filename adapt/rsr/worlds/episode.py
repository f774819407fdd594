"""An episode in the stand-in world: its truth for the scorer, and its `Robot` for the pipeline."""

import copy
from dataclasses import dataclass

import mujoco
import numpy as np

from adapt.rsr.camera import Camera
from adapt.rsr.perception import Roles
from adapt.rsr.robots import Reading
from adapt.rsr.task import Task
from adapt.rsr.worlds.machine import Machine
from adapt.rsr.worlds.sensor import Sensor

_SETTLING_S = 0.6


class Physics:
    """A robot among props, from rest at `start`.

    Attributes:
        touched: the class of the first thing that any part of the robot touched, or None.
    """

    def __init__(self, model: mujoco.MjModel, machine: Machine, start: np.ndarray) -> None:
        self.model, self.data, self.machine = model, mujoco.MjData(model), copy.deepcopy(machine)
        self.touched: str | None = None
        self._dims = len(start)
        # A base rolls on the plane, and an arm is bolted to it; all other props are solid.
        self._solid = model.geom_conaffinity > 0
        self._solid[model.geom("plane").id] = False
        self.place(start)
        mujoco.mj_forward(model, self.data)

    @property
    def position(self) -> np.ndarray:
        return self.data.site("agent").xpos[: self._dims].copy()

    def label(self, geom: int) -> str:
        return self.model.body(self.model.geom_bodyid[geom]).name.partition("/")[0]

    def place(self, position: np.ndarray) -> bool:
        """Put the robot there, and say whether it touches anything."""
        self.machine.place(self.data, position)
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        return bool(self._solid[self.data.contact.geom].any())

    def run(self, command: np.ndarray | None, duration_s: float) -> None:
        """Follow a command, checking for contact at every step of the physics."""
        self.machine.actuate(self.data, command)
        for _ in range(round(duration_s / self.model.opt.timestep)):
            mujoco.mj_step(self.model, self.data)
            geoms = self.data.contact.geom
            if self.touched is None and (solid := self._solid[geoms]).any():
                self.touched = self.label(geoms[solid][0])
        mujoco.mj_kinematics(self.model, self.data)


@dataclass(frozen=True, eq=False)
class Episode:
    """A layout with a start and a goal, which can be played any number of times.

    Attributes:
        roles: the instruction; it names the chosen target.
        blocked: whether the robot would touch something on the straight line to the goal.
    """

    index: int
    task: Task
    model: mujoco.MjModel
    machine: Machine
    sensor: Sensor
    calibration: Camera
    roles: Roles
    start: np.ndarray
    goal: np.ndarray
    blocked: bool
    noise_seed: int

    def begin(self) -> tuple["StandInRobot", Physics]:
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
