"""What the test world asks of a simulated robot, and of the place where it works."""

from typing import ClassVar, Protocol

import mujoco
import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.task import Task
from adapt.rsr.worlds.props import Prop
from adapt.rsr.worlds.sensor import Mount


class OutOfReach(SimadaptError):
    """The robot cannot be put where it was asked to be."""


class Machine(Protocol):
    """A robot's body and its firmware. Its bodies are named `CLASS/NAME`, and a site `agent`."""

    def mjcf(self) -> tuple[str, str, str]:
        """Its bodies, its actuators and its meshes."""

    def place(self, data: mujoco.MjData, position: np.ndarray) -> None:
        """Put the agent there, at rest, or raise `OutOfReach`."""

    def actuate(self, data: mujoco.MjData, command: np.ndarray | None) -> None:
        """Start on a command; None is a stop."""

    def state(self, data: mujoco.MjData) -> np.ndarray:
        """What its encoders say, once every control step."""


class Lab(Protocol):
    """A room or a table, with its camera and its robot."""

    classes: ClassVar[tuple[str, ...]]
    """The background, the agent and obstacles, then whatever may be the target."""
    mount: ClassVar[Mount]
    room_m: ClassVar[float]
    """The space that the agent has to spare at the start, at the goal, and along some route."""

    def machine(self, rng: np.random.Generator, wheel_slip: float = 0.0) -> Machine:
        """A new robot, with errors of its own."""

    def surroundings(self, task: Task, rng: np.random.Generator) -> list[Prop]:
        """Walls, clutter, and one to three props labelled `obstacle`."""

    def targets(
        self, task: Task, xy: np.ndarray, others: np.ndarray, rng: np.random.Generator
    ) -> list[Prop]:
        """The target at `xy`, then those not chosen, among `others`; nothing if they do not fit."""
