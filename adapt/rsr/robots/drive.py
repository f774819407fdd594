"""The link between the policy's ball and a real body."""

from typing import Protocol

import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.planning import FreeSpace
from adapt.rsr.scene import Ball


class Halt(SimadaptError):
    """It is not safe to go on. The robot has been stopped by the time a caller sees this."""


class Drive(Protocol):
    """Tracks the agent, and turns its moves into commands, which take effect one step late."""

    state_names: tuple[str, ...]
    command_names: tuple[str, ...]
    """A name for each number of `Reading.state` and of a command, as the log has them."""

    def update(self, state: np.ndarray, seen: Ball | None) -> bool:
        """Take in the robot's own state and the camera's agent; say whether the two agree."""

    @property
    def position(self) -> np.ndarray:
        """Where the agent is, once `update` has said that they agree."""

    @property
    def predicted(self) -> np.ndarray:
        """Where it will be when the next command takes effect."""

    def expected(self, state: np.ndarray) -> np.ndarray | None:
        """Roughly where the camera should find the agent, or None if it could be anywhere."""

    def covers(self, state: np.ndarray, seen: Ball | None, points: np.ndarray) -> np.ndarray:
        """Which of (N, 3) points lie on the robot."""

    def command(self, move: np.ndarray, space: FreeSpace) -> np.ndarray:
        """The command that displaces the agent by `move` from `predicted`."""
