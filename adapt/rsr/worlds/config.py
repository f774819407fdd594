"""Settings of the test world."""

import math
from dataclasses import dataclass, field

from adapt.errors import SimadaptError, check_range
from adapt.rsr.robots.arm import ArmConfig

_BRAKING_S = 0.2


@dataclass
class CameraConfig:
    """The test world's RGB-D camera.

    Attributes:
        position, looks_at, field_of_view_deg: its mount, in metres in the robot's frame, and its
            vertical field of view. Each is by default that of the task's lab.
        latency_s: how old a frame is when the controller gets it. Its stamp is true.
        depth_noise_per_m: depth's standard deviation, over its square.
        holes, edge_holes: the chance that a pixel has no depth; and where depth jumps.
        position_error_m, angle_error_rad: how far the calibration is from the truth.
        shadows: whether lights cast them, which makes rendering several times slower.
    """

    width: int = 240
    height: int = 180
    position: list[float] | None = None
    looks_at: list[float] | None = None
    field_of_view_deg: float | None = None
    latency_s: float = 0.0
    depth_noise_per_m: float = 0.0015
    holes: float = 0.01
    edge_holes: float = 0.3
    position_error_m: float = 0.005
    angle_error_rad: float = math.radians(0.3)
    shadows: bool = False

    def __post_init__(self) -> None:
        check_range("world.camera.width", self.width, 64, 2048)
        check_range("world.camera.height", self.height, 48, 0.75 * self.width)
        check_range("world.camera.latency_s", self.latency_s, 0, 5)
        for key, point in (("position", self.position), ("looks_at", self.looks_at)):
            if point is not None and not (len(point) == 3 and all(abs(v) < 100 for v in point)):
                raise SimadaptError(f"world.camera.{key} must be [x,y,z] in metres, not {point}")
        if self.position is not None:
            check_range("the height of world.camera.position", self.position[2], 0.3, 20)
        if self.field_of_view_deg is not None:
            check_range("world.camera.field_of_view_deg", self.field_of_view_deg, 10, 120)
        for key in (
            "depth_noise_per_m",
            "holes",
            "edge_holes",
            "position_error_m",
            "angle_error_rad",
        ):
            check_range(f"world.camera.{key}", getattr(self, key), 0, 1)


@dataclass
class WorldConfig:
    """The equipment, what goes wrong, and how many labelled images the segmenter gets.

    Attributes:
        troubles: the scored episodes take these in turn. Each is a name of `troubles.TROUBLES`,
            or several joined by `+`, or `none`, or `random`; `all` stands for every name.
        command_delay_steps: how many control steps late each command takes effect.
        wheel_slip: the mean share of its travel that each wheel of a base loses, unknown to the
            odometry. The share changes about once a second, by up to half of this.
        arm: the simulated arm. `rsr run` makes it the one of `control.arm`, unless it is set.
    """

    camera: CameraConfig = field(default_factory=CameraConfig)
    troubles: list[str] = field(default_factory=list)
    command_delay_steps: int = 1
    wheel_slip: float = 0.0
    arm: ArmConfig = field(default_factory=ArmConfig)
    training_images: int = 200
    validation_images: int = 50

    def __post_init__(self) -> None:
        check_range("world.training_images", self.training_images, 1, 100_000)
        check_range("world.validation_images", self.validation_images, 1, 100_000)
        check_range("world.command_delay_steps", self.command_delay_steps, 0, 20)
        check_range("world.wheel_slip", self.wheel_slip, 0, 0.6)

    def reaction_s(self, period_s: float) -> float:
        """The time from when a thing appears until a robot that stops at first sight is still."""
        return self.camera.latency_s + (1 + self.command_delay_steps) * period_s + _BRAKING_S
