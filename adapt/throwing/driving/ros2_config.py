"""Settings of an arm that ROS 2 drives."""

from dataclasses import dataclass, field
from typing import Any

from adapt.errors import SimadaptError, check_range
from adapt.ros.camera import CameraTopics


@dataclass
class Command:
    """A message on a topic, a call of a service, or a goal of an action."""

    name: str | None = None
    fields: Any = None
    """Of the message, request or goal, such as `{command: {position: 0.04}}`; the rest are zero."""
    type: str | None = None
    """Such as `std_srvs/srv/SetBool`; by default, whatever listens under that name."""


@dataclass
class CameraConfig(CameraTopics):
    """An RGB-D camera. It is used if `pose` is given."""

    pose: str | None = None
    """A file with the camera's pose in the base frame, or `tf`."""


@dataclass
class Ros2Config:
    """The defaults are those of ros2_control."""

    controller: str = "/joint_trajectory_controller"
    """Has the action `follow_joint_trajectory`, and may have the topic `controller_state`."""
    joint_states: str = "/joint_states"
    prefix: str = ""
    """What ROS puts before each joint name of the model."""
    names: Any = None
    """ROS's name of each joint of the model that `prefix` does not explain."""
    speed_scaling: str = "/speed_scaling_state_broadcaster/speed_scaling"
    """A Float64 in percent, as Universal Robots publish it, or as a fraction. It may be silent."""
    frame: str | None = None
    """TF's name of the model's frame. With it, what sensors see may be in any frame of TF."""
    check_links: bool = True
    """With `frame`, compare the model's links with TF's of the same names."""

    open: Command = field(default_factory=Command)
    close: Command = field(default_factory=Command)
    """What opens and closes a gripper."""
    grip_s: float = 1.0
    """How long it then needs to take hold."""
    late_s: float = 0.003
    """A throw is repeated if the command to open leaves later than this."""
    load: Command = field(default_factory=Command)
    """What makes a feeder put a ball in the tool."""
    loaded: str | None = None
    """A Bool that is true while a ball is in the tool, and everyone is clear."""
    load_s: float = 60.0
    """How long to wait for either."""

    landing: str | None = None
    """A topic on which a landing of the ball is published."""
    track: str | None = None
    """A topic on which a tracker publishes the ball's position."""
    camera: CameraConfig = field(default_factory=CameraConfig)

    lead_s: float = 0.5
    """A throw starts this long after it is sent."""
    connect_s: float = 10.0
    watchdog_s: float = 0.5
    """The arm is stopped if its joint states are silent for this long."""
    use_sim_time: bool = False
    python: str | None = None
    """An interpreter that has rclpy; by default that of the sourced distribution."""

    def __post_init__(self) -> None:
        for key, ends in _RANGES.items():
            check_range(f"driver.{key}", getattr(self, key), *ends)
        mappings = {f"{key}.fields": getattr(self, key).fields for key in ("open", "close", "load")}
        for key, value in (mappings | {"names": self.names}).items():
            if not isinstance(value, dict | None):
                raise SimadaptError(f"driver.{key} must be like '{{name: value}}', not {value}")
        if sum(map(bool, (self.landing, self.track, self.camera.pose))) > 1:
            raise SimadaptError("give only one of driver.landing, .track and .camera.pose")
        if self.camera.pose == "tf" and not self.frame:
            raise SimadaptError("driver.camera.pose=tf needs driver.frame, the model's frame in TF")

    @property
    def is_unattended(self) -> bool:
        """Whether it can load and measure without a person."""
        loads = self.load.name or self.loaded
        return bool(loads and (self.landing or self.track or self.camera.pose))


_RANGES = {
    "grip_s": (0, 60),
    "late_s": (0, 1),
    "load_s": (0.1, 86_400),
    "lead_s": (0.1, 10),
    "connect_s": (0.1, 3600),
    "watchdog_s": (0.01, 600),
}
