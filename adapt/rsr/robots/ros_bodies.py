"""The messages of a base and of an arm. Every command is clamped here, whoever made it."""

from typing import Any

import numpy as np

from adapt.ros.node import message_type
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.base import BaseConfig
from adapt.rsr.robots.ros_config import RosConfig


class RosBase:
    """Odometry in, and a Twist out."""

    state_type, command_type = "nav_msgs/Odometry", "geometry_msgs/Twist"

    def __init__(self, config: RosConfig, base: BaseConfig) -> None:
        self.state_topic, self.command_topic = config.odometry, config.velocity
        self.wanted = f"odometry on {config.odometry}"
        self._limits = np.array([base.speed_limit_m_s, base.turn_limit_rad_s])

    def state(self, odometry: Any) -> np.ndarray | None:
        """(x, y, heading)."""
        p, q = odometry.pose.pose.position, odometry.pose.pose.orientation
        heading = np.arctan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
        return np.array([p.x, p.y, heading])

    def move(self, command: np.ndarray, state: np.ndarray) -> Any:
        """Both speeds shrink alike, so that a clamped base keeps to its arc."""
        twist = self.stop()
        twist.linear.x, twist.angular.z = command / max(1, *np.abs(command) / self._limits)
        return twist

    def stop(self) -> Any:
        """A Twist of zeros."""
        return message_type(self.command_type)()


class RosArm:
    """JointState in, and a JointTrajectory of one point out."""

    state_type, command_type = "sensor_msgs/JointState", "trajectory_msgs/JointTrajectory"

    def __init__(self, config: RosConfig, arm: ArmConfig, period_s: float) -> None:
        self.state_topic, self.command_topic = config.joint_states, config.trajectory
        self.wanted = f"the joints {', '.join(config.joints)} on {config.joint_states}"
        self._config, self._arm, self._period_s = config, arm, period_s

    def state(self, joints: Any) -> np.ndarray | None:
        """The angles, matched by name; None for another device's message, such as a gripper's."""
        angles = dict(zip(joints.name, joints.position, strict=False))
        names = self._config.joints
        return np.array([angles[name] for name in names]) if angles.keys() >= set(names) else None

    def move(self, command: np.ndarray, state: np.ndarray) -> Any:
        """The target is given as long as the joint that has farthest to go needs."""
        needed_s = np.abs(command - state).max() / self._arm.speed_limit_rad_s
        point = message_type("trajectory_msgs/JointTrajectoryPoint")(positions=command.tolist())
        point.time_from_start = point.time_from_start.from_sec(max(self._period_s, needed_s))
        trajectory = self.stop()
        trajectory.points = [point]
        return trajectory

    def stop(self) -> Any:
        """An empty trajectory, on which ros_control stops and holds."""
        return message_type(self.command_type)(joint_names=list(self._config.joints))
