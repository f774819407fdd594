"""Tune a real arm with nobody typing: play each throw, measure it, and tell the folder.

Implement `Driver` for your own arm, as `ros2.Ros2Driver` does with `ros2_arm` and `ros2_sensors`.
`session.run` is the loop. It plans its moves with `approach`, refuses an arm through `checks`, asks
a person through `prompts`, and gets a landing from each `Record` through `records`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from adapt.cameras.camera import Camera, Frame
from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import Arm
from adapt.throwing.export import Throw

if TYPE_CHECKING:
    from adapt.throwing.whole_arm.arm import WholeArm

type AnyArm = Arm | WholeArm


class Aborted(SimadaptError):
    """The arm did not do as it was told. The session ends, and learns nothing from that throw."""


class Spoiled(SimadaptError):
    """A throw did no harm, but cannot be learned from. It is thrown again."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A motion from rest to rest, in the model's joint names. A `Throw` has these fields too."""

    joints: list[str]
    t: np.ndarray
    q: np.ndarray
    qd: np.ndarray
    qdd: np.ndarray
    """(T, joints) positions, speeds and accelerations at the times `t` (T,), from 0 seconds."""


class JointLog(NamedTuple):
    """What the encoders read during a trajectory, in its order of joints."""

    t: np.ndarray
    """(N,) seconds, on the trajectory's clock."""
    q: np.ndarray
    """(N, joints)."""


@dataclass(frozen=True, eq=False)
class Record:
    """What was seen of one throw. Positions are the ball's centre, in metres in the base frame.

    Give one of `landing`, `track` and `frames`. With none, the landing is asked of a person.
    """

    joints: JointLog | None = None
    landing: Sequence[float] | np.ndarray | None = None
    """(x, y, z)."""
    track: np.ndarray | None = None
    """(N, 4) rows of t, x, y, z, on the throw's clock."""
    frames: Sequence[Frame] | None = None
    """RGB-D frames from the release on, stamped on the throw's clock."""
    camera: Camera | None = None
    """The camera of `frames`, placed in the base frame."""
    missed: bool = False
    """The throw itself is known to fail, as when the ball stays in the spoon."""


class Driver(Protocol):
    """An arm that throws. Raise `Aborted` if it fails to follow, and `Spoiled` to throw again."""

    def positions(self) -> dict[str, float]:
        """Where each joint that it commands stands, by the model's name, once it is at rest."""

    def move(self, trajectory: Trajectory) -> JointLog | None:
        """Play a slow move to its end. With a log, a scaled speed is noticed before any throw."""

    def load(self, by_hand: Callable[[], None]) -> None:
        """Return when the tool holds a ball. `by_hand` waits for a person to put it there."""

    def throw(self, throw: Throw) -> Record:
        """Play a throw, opening a gripper at `throw.release_time_s`, and watch the ball land."""

    def stop(self) -> None:
        """Come to rest at once. This may be called at any time, and more than once."""
