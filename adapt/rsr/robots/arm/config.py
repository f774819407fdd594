"""Which arm is driven, and how fast."""

import functools
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from adapt.errors import SimadaptError, check_range

if TYPE_CHECKING:
    from adapt.arms.reaching.manipulator import Manipulator

_UR5_A = (0, -0.425, -0.39225, 0, 0, 0)
_UR5_D = (0.089159, 0, 0, 0.10915, 0.09465, 0.0823)


@dataclass
class ArmConfig:
    """An arm's model, by default a UR5's. The agent is its tool point.

    Attributes:
        a, d: the Denavit-Hartenberg lengths of a Universal Robots arm, where there is no `model`.
        tool_m: how far beyond `site`, along its z axis, the tool point is. By default it is at the
            fingertips of a model that has fingers, and else 0.15 m beyond.
        speed_limit_rad_s: for every joint. A lower limit in `model` or `limits` holds too.
        model: an MJCF, URDF or xacro file.
        site: the site, body or link that holds the tool; by default the flange.
        limits: a built-in name, such as `panda`, or a MoveIt `joint_limits.yaml`.
        turn_deg: how far the model's frame is turned about z in the frame of the camera's pose.
        height_m: how far the model's origin is above the support plane, as on a mounting plate.
    """

    a: list[float] = field(default_factory=lambda: list(_UR5_A))
    d: list[float] = field(default_factory=lambda: list(_UR5_D))
    tool_m: float | None = None
    speed_limit_rad_s: float = math.pi
    model: str | None = None
    site: str | None = None
    limits: str | None = None
    turn_deg: float = 0.0
    height_m: float = 0.0

    def __post_init__(self) -> None:
        if not (len(self.a) == len(self.d) == 6 and max(self.a[1:3]) < 0):
            raise SimadaptError("arm.a and arm.d need six lengths, with a[1] and a[2] negative")
        for length in *self.a, *self.d:
            check_range("each of arm.a and arm.d", length, -3, 3)
        if self.model and (tuple(self.a), tuple(self.d)) != (_UR5_A, _UR5_D):
            raise SimadaptError("arm.model has its own lengths: give it, or arm.a and arm.d")
        check_range("arm.tool_m", self.tool_m or 0, 0, 1)
        check_range("arm.speed_limit_rad_s", self.speed_limit_rad_s, 1e-3, 10)
        check_range("arm.turn_deg", self.turn_deg, -360, 360)
        check_range("arm.height_m", self.height_m, -1, 2)

    def load(self) -> Manipulator:
        """The arm. It is read once, and shared by all who ask for the same."""
        source = self.model or (tuple(self.a), tuple(self.d))
        files = [Path(name) for name in (self.model, self.limits) if name]
        edited = tuple(file.stat().st_mtime_ns for file in files if file.is_file())
        mount = math.radians(self.turn_deg), self.height_m
        try:
            return _load(source, self.site, self.tool_m, self.limits, mount, edited)
        except SimadaptError as error:  # adapt.arms names the keys as throwing has them
            raise SimadaptError(str(error).replace("robot.", "arm.", 1)) from error


@functools.lru_cache(maxsize=4)
def _load(
    source: str | tuple,
    site: str | None,
    tool_m: float | None,
    limits: str | None,
    mount: tuple[float, float],
    _edited: tuple,
) -> Manipulator:
    from adapt.arms.model_file import narrow, read_model
    from adapt.arms.ratings import read_ratings
    from adapt.arms.reaching.manipulator import Manipulator
    from adapt.arms.reaching.universal_robots import UPPER_ARM, universal_robot

    file = read_model(Path(source)) if isinstance(source, str) else universal_robot(*source)
    if limits:
        for name, rating in read_ratings(limits, list(Manipulator(file, site).names)).items():
            ends = rating.get("low", -math.inf), rating.get("high", math.inf)
            try:
                narrow(file.model, file.model.joint(name).id, *ends)
            except ValueError as error:
                raise SimadaptError(f"robot.limits: {error}") from error
            own = file.ratings.setdefault(name, {})
            own["speed"] = min(own.get("speed", math.inf), rating.get("speed", math.inf))
    return Manipulator(file, site, tool_m, *mount, None if isinstance(source, str) else UPPER_ARM)
