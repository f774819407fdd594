"""The link between the policy's ball and a real body."""

from typing import Protocol

import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.planning import FreeSpace
from adapt.rsr.scene import Ball


class Halt(SimadaptError):
    """It is not safe to go on. The robot has been stopped by the time a caller sees this."""


class Drive(Protocol):
    """Tracks the agent, and turns its moves into commands, however late those take effect.

    Each control step calls `update`. A new frame then calls `observe` and `locate`. The step ends
    with a command from `prepare` or `command`, or with `stopped`.
    """

    state_names: tuple[str, ...]
    command_names: tuple[str, ...]
    """A name for each number of `Reading.state` and of a command, as the log has them."""

    def update(self, state: np.ndarray, time_s: float) -> None:
        """Take in the robot's own state, which is that of now."""

    def observe(self, frame: Frame, camera: Camera) -> Camera:
        """Turn to the time of the frame's stamp. Gives `camera` itself, or a corrected one."""

    @property
    def expected(self) -> np.ndarray | None:
        """Where the observed frame should show the agent, or None if it could be anywhere."""

    def locate(self, seen: Ball | None) -> None:
        """Take in the agent as the observed frame shows it."""

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Which of (N, 3) points of the observed frame lie on the robot."""

    @property
    def confirmed(self) -> bool:
        """Whether the observed frame showed the robot where its own state says that it was."""

    @property
    def position(self) -> np.ndarray:
        """Where the agent is now, once it has been `confirmed`."""

    @property
    def predicted(self) -> np.ndarray:
        """Where it will come to rest if it is sent nothing more."""

    @property
    def delay_s(self) -> float:
        """How long after it is sent a command takes effect, as measured so far."""

    @property
    def at_rest(self) -> bool:
        """Whether the robot is still, with no command on its way."""

    def prepare(self, space: FreeSpace) -> np.ndarray | None:
        """A command that is needed before the agent can be steered, or None once it can."""

    def command(self, move: np.ndarray, space: FreeSpace) -> np.ndarray:
        """The command that displaces the agent by `move` from `predicted`, or less if it must."""

    def stopped(self) -> None:
        """The robot is being told to stop, in place of a command."""
