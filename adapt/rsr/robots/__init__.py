"""What the pipeline asks of a robot, and how the policy's moves become its commands.

Implement `Robot` to drive your own, as `ros` does. The controller takes a `drive.Drive` from
`kinds.DRIVES`: `base` for a differential drive, or `arm`.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from adapt.rsr.camera import Camera, Frame


@dataclass(frozen=True, eq=False)
class Reading:
    """All that a robot tells the pipeline in one control step.

    Attributes:
        frame: the newest frame.
        state: a base's odometry (x, y, heading), from any origin; or an arm's joint angles.
        time_s: now, on the clock of `frame.time_s`. The difference is the frame's age.
    """

    frame: Frame
    state: np.ndarray
    time_s: float


class Robot(Protocol):
    """A mobile base or an arm, watched by one fixed RGB-D camera."""

    @property
    def camera(self) -> Camera:
        """The calibration, in a frame whose support plane is z = 0; an arm's base frame."""

    def read(self) -> Reading:
        """Wait for the next control step. Never wait for a frame: give the last one again."""

    def send(self, command: np.ndarray) -> None:
        """Give a base its (forward speed, turn rate), or an arm a target for each joint."""

    def stop(self) -> None:
        """Come to rest at once. This may be called at any time, and more than once."""
