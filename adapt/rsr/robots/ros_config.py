"""Settings of a ROS 1 robot."""

from dataclasses import dataclass, field

from adapt.errors import SimadaptError, check_range
from adapt.ros.camera import CameraTopics

_UR_JOINTS = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")


@dataclass
class RosConfig(CameraTopics):
    """Topics, by default those of a RealSense camera with a TurtleBot or a Universal Robots arm.

    Attributes:
        odometry, velocity: a base's Odometry, and the Twist that drives it.
        joint_states, trajectory: an arm's JointState, and the JointTrajectory that drives it.
        joints: the arm's joint names, from the base outwards.
        connect_s: how long to wait for the master, the first messages and a listener.
        watchdog_s: the robot is stopped if a control step, or its own state, is this late.
        python_path: where rospy is, if it is not on Python's own path.
    """

    odometry: str = "/odom"
    velocity: str = "/cmd_vel"
    joint_states: str = "/joint_states"
    trajectory: str = "/scaled_pos_joint_traj_controller/command"
    joints: list[str] = field(default_factory=lambda: [f"{name}_joint" for name in _UR_JOINTS])
    connect_s: float = 10.0
    watchdog_s: float = 0.5
    python_path: str = "/usr/lib/python3/dist-packages"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("robot.connect_s", self.connect_s, 0.1, 3600)
        check_range("robot.watchdog_s", self.watchdog_s, 0.01, 60)
        if len(set(self.joints)) != len(_UR_JOINTS):
            raise SimadaptError(f"robot.joints must name six different joints, not {self.joints}")
