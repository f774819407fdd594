"""Where to throw: the user's ranges, the `Box` that they become, and a `Field` over it."""

from dataclasses import dataclass

from adapt.errors import SimadaptError, check_range
from adapt.learning.boxes import Box, Field

__all__ = ["Box", "Field", "TargetsConfig"]


@dataclass
class TargetsConfig:
    """[low, high] in metres in the base frame. What is left out comes from the arm's reach."""

    x: list[float] | None = None
    y: list[float] | None = None
    """Only with `robot.yaw_joint`."""
    z: list[float] | None = None

    def __post_init__(self) -> None:
        for axis, ends in vars(self).items():
            for end in ends or ():
                check_range(f"targets.{axis} (metres)", end, -30, 30)
            if ends is not None and (len(ends) != 2 or ends[0] > ends[1]):
                raise SimadaptError(f"targets.{axis} must be [low,high], not {list(ends)}")
