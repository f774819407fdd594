"""Where to throw: the user's ranges, the `Box` that they become, and a `Field` over it."""

from dataclasses import dataclass

from adapt.errors import SimadaptError, check_range
from adapt.learning.boxes import Box, Field

__all__ = ["Box", "Field", "TargetsConfig"]

_RANGES = dict.fromkeys("xyz", ("metres", -30, 30)) | {
    "distance": ("metres", 0.05, 30),
    "bearing_deg": ("degrees", -360, 360),
}


@dataclass
class TargetsConfig:
    """[low, high] in metres in the base frame. What is left out comes from the arm's reach."""

    x: list[float] | None = None
    y: list[float] | None = None
    """With a whole arm, or with `robot.yaw_joint`."""
    z: list[float] | None = None
    distance: list[float] | None = None
    """From the first joint. With `bearing_deg`, it gives a sector of a ring in place of x and y."""
    bearing_deg: list[float] | None = None
    """Anticlockwise from +x."""
    entry_deg: float | None = None
    """The ball comes down at least this steeply. These last three need a whole arm."""

    def __post_init__(self) -> None:
        for axis, (unit, least, most) in _RANGES.items():
            ends = getattr(self, axis)
            for end in ends or ():
                check_range(f"targets.{axis} ({unit})", end, least, most)
            if ends is not None and (len(ends) != 2 or ends[0] > ends[1]):
                raise SimadaptError(f"targets.{axis} must be [low,high], not {list(ends)}")
        if self.entry_deg is not None:
            check_range("targets.entry_deg", self.entry_deg, 0, 85)
        if self.is_sector and (self.x or self.y):
            raise SimadaptError("give targets.distance and .bearing_deg, or .x and .y, not both")
        if self.bearing_deg and self.bearing_deg[1] - self.bearing_deg[0] > 360:
            raise SimadaptError("targets.bearing_deg spans more than a whole turn")

    @property
    def is_sector(self) -> bool:
        """Whether the targets are given by distance and bearing."""
        return bool(self.distance or self.bearing_deg)
