"""What a user says about their arm and its tool."""

from dataclasses import dataclass, field
from typing import Any

from adapt.errors import SimadaptError, check_choice, check_range

PA10_JOINTS = ["S2", "E1", "W1"]
UNITS = {"speed": "rad/s", "acceleration": "rad/s^2", "jerk": "rad/s^3", "torque": "N m"}
"""Of the key `robot.KIND_limits`, for each kind."""
_MOST = {"speed": 25.0, "acceleration": 1e5, "jerk": 1e9, "torque": 1e9}


@dataclass(kw_only=True)
class LimitsConfig:
    """An arm's limits, where its model lacks them or is wrong.

    Each `KIND_limits` is one number, or a list with one for each throwing joint. It overrides
    `limits`, which overrides the model.
    """

    limits: str | None = None
    """The name of an arm in `adapt.arms.ratings.PUBLISHED`, or a MoveIt `joint_limits.yaml`."""
    speed_limits: Any = None
    acceleration_limits: Any = None
    jerk_limits: Any = None
    torque_limits: Any = None

    def __post_init__(self) -> None:
        for kind in UNITS:
            self.stated(kind, None)

    def stated(self, kind: str, count: int | None = 3) -> list[float] | None:
        """The limits of `count` throwing joints, of a `kind` in `UNITS`, if its key is set."""
        key, given = f"robot.{kind}_limits", getattr(self, f"{kind}_limits")
        if given is None:
            return None
        values = list(given) if isinstance(given, list | tuple) else [given]
        numbers = all(isinstance(v, int | float) and not isinstance(v, bool) for v in values)
        if not (numbers and values) or len(values) not in (1, count or len(values)):
            joints = {None: "throwing joint", 3: "of the three throwing joints"}.get(
                count, f"of the {count} throwing joints"
            )
            raise SimadaptError(f"{key} needs one number, or one for each {joints}, not {given}")
        for value in values:
            check_range(f"{key} ({UNITS[kind]})", value, 0.001, _MOST[kind])
        return [float(value) for value in values] * (count or 1 if len(values) == 1 else 1)


@dataclass
class RobotConfig(LimitsConfig):
    """An arm. The defaults are the PA-10, which ships as `pa10`."""

    model: str = "pa10"
    """An MJCF, URDF or xacro file."""
    joints: list[str] = field(default_factory=PA10_JOINTS.copy)
    """Three parallel joints that throw, from the base outwards. With none, the whole arm throws:
    every joint from the base to `site`."""
    site: str = "flange"
    """The site, body or link that carries the tool."""
    yaw_joint: str | None = None
    """A vertical joint below the three, which turns the plane of the throw."""
    hold: dict[str, float] = field(default_factory=dict)
    """Positions of other joints that are not to stay at the model's zero."""
    release_pose: list[float] | None = None
    """The positions of `joints` that releases stay near. None takes the pose of widest reach."""

    def __post_init__(self) -> None:
        for key in ("model", "site"):
            if not getattr(self, key):
                raise SimadaptError(f"robot.{key}= is needed")
        if self.joints and (len(self.joints) != 3 or len(set(self.joints)) != 3):
            raise SimadaptError(
                f"robot.joints must name three different joints, not {self.joints}; leave it out "
                "to throw with the whole arm"
            )
        for kind in UNITS:
            self.stated(kind, len(self.joints) or None)
        for key in ("yaw_joint", "release_pose"):
            if getattr(self, key) is not None and not self.joints:
                raise SimadaptError(f"robot.{key} needs robot.joints: a whole arm finds its own")
        if self.release_pose is not None and len(self.release_pose) != 3:
            raise SimadaptError(f"robot.release_pose needs one value for each of {self.joints}")
        for angle in self.release_pose or ():
            check_range("robot.release_pose (rad)", angle, -7, 7)
        for name, position in self.hold.items():
            check_range(f"robot.hold.{name}", position, -7, 7)

    @property
    def is_pa10(self) -> bool:
        """Whether this is the built-in arm, throwing with its usual joints."""
        return self.model == "pa10" and self.joints == PA10_JOINTS


@dataclass
class ToolConfig:
    """What holds the ball, and where."""

    kind: str = "spoon"
    """A `spoon` holds and releases the ball by contact; a `gripper` opens at the release time."""
    length_m: float = 0.25
    """From the site to the ball's centre, along the site's z axis. If three joints throw and that
    axis leaves their plane, it is taken straight away from the third joint instead."""
    mass_kg: float = 0.1
    """May be 0, where the model already has the hand."""
    offset_m: list[float] | None = None
    """The ball's centre in the frame of `robot.site`, in place of `length_m`."""
    release_delay_s: float = 0.05
    """A first guess of the time from the command until the ball is free. It is learned."""
    release_jitter_s: float = 0.007
    """The standard deviation of that time, from throw to throw."""
    ball_radius_m: float = 0.02
    """For the freed ball to clear the hand. These last three are for a whole arm alone."""

    def __post_init__(self) -> None:
        check_choice("tool", self.kind, ("spoon", "gripper"))
        check_range("tool.length_m", self.length_m, 0, 1)
        check_range("tool.release_delay_s", self.release_delay_s, 0, 0.5)
        check_range("tool.release_jitter_s", self.release_jitter_s, 0, 0.03)
        check_range("tool.ball_radius_m", self.ball_radius_m, 0.002, 0.15)
        check_range("tool.mass_kg", self.mass_kg, 0, 20)
        if self.offset_m is not None and len(self.offset_m) != 3:
            raise SimadaptError(f"tool.offset_m must be [x,y,z], not {self.offset_m}")
        for value in self.offset_m or ():
            check_range("tool.offset_m", value, -1, 1)
