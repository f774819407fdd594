"""Settings of a ROS robot."""

from dataclasses import dataclass

from adapt.errors import SimadaptError, check_range
from adapt.ros.camera import CameraTopics
from adapt.ros.node import Node
from adapt.ros.ros1 import DEBIAN_PATH, Ros1Node
from adapt.ros.ros2 import Ros2Node
from adapt.rsr.robots.arm import ArmConfig


@dataclass
class RosConfig(CameraTopics):
    """Topics, by default those of a RealSense camera with a TurtleBot or a Universal Robots arm.

    Attributes:
        odometry, velocity: a base's Odometry, and the Twist or TwistStamped that drives it.
        stamped: whether that is a TwistStamped; by default, whichever its subscriber expects.
        joint_states, trajectory: an arm's JointState, and the JointTrajectory that drives it.
        joints: the arm's joint names, from the base outwards; by default those of its model.
        frame: TF's name of the scene's frame, to take the camera's pose from TF.
        connect_s: how long to wait for the master, the first messages and a listener.
        watchdog_s: the robot is stopped if a control step, or its own state, is this late.
    """

    odometry: str = "/odom"
    velocity: str = "/cmd_vel"
    stamped: bool | None = None
    joint_states: str = "/joint_states"
    trajectory: str = "/scaled_pos_joint_traj_controller/command"
    joints: list[str] | None = None
    frame: str | None = None
    connect_s: float = 10.0
    watchdog_s: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("robot.connect_s", self.connect_s, 0.1, 3600)
        check_range("robot.watchdog_s", self.watchdog_s, 0.01, 60)

    def joint_names(self, arm: ArmConfig) -> list[str]:
        """ROS's names of the joints of `arm`."""
        own = arm.load().names
        names = list(self.joints or own)
        if not len(set(names)) == len(names) == len(own):
            raise SimadaptError(f"robot.joints must name {len(own)} different joints, not {names}")
        return names

    def join(self, name: str) -> Node:
        """Become a node. This is all that differs between the two versions of ROS."""
        raise NotImplementedError


@dataclass
class Ros1Config(RosConfig):
    """`python_path` is where rospy is, if it is not on Python's own path."""

    python_path: str = DEBIAN_PATH

    def join(self, name: str) -> Node:
        return Ros1Node(name, self.python_path, self.connect_s)


@dataclass
class Ros2Config(RosConfig):
    """Also `use_sim_time`, to follow /clock, and `python`, an interpreter that has rclpy."""

    trajectory: str = "/scaled_joint_trajectory_controller/joint_trajectory"
    use_sim_time: bool = False
    python: str | None = None

    def join(self, name: str) -> Node:
        return Ros2Node(name, self.use_sim_time, self.python)
