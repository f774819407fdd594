"""What a user says about their arm and its tool."""

from copy import replace
from dataclasses import dataclass, field

from adapt.errors import SimadaptError, check_choice, check_range

_PA10_JOINTS = ["S2", "E1", "W1"]


@dataclass
class RobotConfig:
    """An arm with three parallel joints. The defaults are the PA-10, which ships as `pa10`."""

    model: str = "pa10"
    """An MJCF or URDF file."""
    joints: list[str] = field(default_factory=_PA10_JOINTS.copy)
    """The joints that throw, from the base outwards."""
    site: str = "flange"
    """The site, or the link, that carries the tool."""
    speed_limits: list[float] | None = None
    """Of `joints`, in rad/s. None takes them from a URDF, or the PA-10's own."""
    torque_limits: list[float] | None = None
    """Of `joints`, in N m. None takes them from the model."""
    yaw_joint: str | None = None
    """A vertical joint below the three, which turns the plane of the throw."""
    hold: dict[str, float] = field(default_factory=dict)
    """Positions of other joints that are not to stay at the model's zero."""
    release_pose: list[float] | None = None
    """The positions of `joints` that releases stay near. None takes the pose of widest reach."""

    def __post_init__(self) -> None:
        for key in ("model", "joints", "site"):
            if not getattr(self, key):
                raise SimadaptError(f"robot.{key}= is needed")
        if len(self.joints) != 3 or len(set(self.joints)) != 3:
            raise SimadaptError(f"robot.joints must name three different joints, not {self.joints}")
        for key in ("speed_limits", "torque_limits", "release_pose"):
            values = getattr(self, key)
            if values is not None and len(values) != 3:
                raise SimadaptError(f"robot.{key} needs one value for each of {self.joints}")
        for speed in self.speed_limits or ():
            check_range("robot.speed_limits (rad/s)", speed, 0.001, 25)
        for torque in self.torque_limits or ():
            check_range("robot.torque_limits (N m)", torque, 0.001)
        for angle in self.release_pose or ():
            check_range("robot.release_pose (rad)", angle, -7, 7)
        for name, position in self.hold.items():
            check_range(f"robot.hold.{name}", position, -7, 7)

    @property
    def is_pa10(self) -> bool:
        return self.model == "pa10" and self.joints == _PA10_JOINTS

    def completed(self) -> RobotConfig:
        """With the PA-10's figures filled in. They are no defaults, lest another arm get them."""
        if not self.is_pa10:
            return self
        return replace(
            self,
            speed_limits=self.speed_limits or [1.0, 2.0, 6.28],
            release_pose=self.release_pose or [0.0, -0.785, -0.087],
        )


@dataclass
class ToolConfig:
    kind: str = "spoon"
    """A `spoon` holds and releases the ball by contact; a `gripper` opens at the release time."""
    length_m: float = 0.25
    """From the site to the ball's centre, straight away from the third joint."""
    mass_kg: float = 0.1

    def __post_init__(self) -> None:
        check_choice("tool", self.kind, ("spoon", "gripper"))
        check_range("tool.length_m", self.length_m, 0, 1)
        check_range("tool.mass_kg", self.mass_kg, 0.001, 20)
