"""The messages of a base and of an arm. Every command is clamped here, whoever made it."""

from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.ros.node import Fields, Node
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.base import BaseConfig
from adapt.rsr.robots.ros_config import RosConfig

TWIST, TWIST_STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
_HOLD_S = 0.05


class RosBase:
    """Odometry in, and a Twist or a TwistStamped out."""

    state_type = "nav_msgs/msg/Odometry"
    parting: Fields | None = {}  # noqa: RUF012
    """A base keeps its last speed, so it needs a last word. ros2_control reads no stamp as now."""

    def __init__(self, node: Node, config: RosConfig, base: BaseConfig) -> None:
        self.state_topic, self.command_topic = config.odometry, config.velocity
        self.wanted = f"odometry on {config.odometry}"
        self._node, self._stamped, self._frame = node, config.stamped, ""
        self._limits = np.array([base.speed_limit_m_s, base.turn_limit_rad_s])

    def command_type(self) -> str | None:
        """The type that the base expects; None while nothing listens."""
        if self._stamped is None:
            kinds = {TWIST, TWIST_STAMPED}.intersection(self._node.listeners(self.command_topic))
            if len(kinds) > 1:
                raise SimadaptError(
                    f"{self.command_topic} has subscribers of Twist and of TwistStamped: set "
                    "robot.stamped=true or false"
                )
            if not kinds:
                return None
            self._stamped = TWIST_STAMPED in kinds
        return TWIST_STAMPED if self._stamped else TWIST

    def state(self, odometry: Any) -> np.ndarray | None:
        """(x, y, heading)."""
        self._frame = odometry.child_frame_id
        p, q = odometry.pose.pose.position, odometry.pose.pose.orientation
        heading = np.arctan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
        return np.array([p.x, p.y, heading])

    def move(self, command: np.ndarray, state: np.ndarray) -> Fields:
        """Both speeds shrink alike, so that a clamped base keeps to its arc."""
        return self._twist(*command / max(1, *np.abs(command) / self._limits))

    def stop(self, state: np.ndarray | None) -> Fields:
        """Speeds of zero."""
        return self._twist(0.0, 0.0)

    def _twist(self, speed: float, turn: float) -> Fields:
        twist = {"linear": {"x": speed}, "angular": {"z": turn}}
        header = {"stamp": self._node.now(), "frame_id": self._frame}
        return {"header": header, "twist": twist} if self._stamped else twist


class RosArm:
    """JointState in, and a JointTrajectory of one point out."""

    state_type = "sensor_msgs/msg/JointState"
    parting: Fields | None = None
    """An arm comes to rest by itself at its last target."""

    def __init__(self, config: RosConfig, arm: ArmConfig, period_s: float) -> None:
        self.state_topic, self.command_topic = config.joint_states, config.trajectory
        self._joints, self._period_s = config.joint_names(arm), period_s
        self.wanted = f"the joints {', '.join(self._joints)} on {config.joint_states}"
        self._speeds = np.minimum(arm.load().speeds, arm.speed_limit_rad_s)
        self._held: np.ndarray | None = None

    def command_type(self) -> str | None:
        return TRAJECTORY

    def state(self, joints: Any) -> np.ndarray | None:
        """The angles, matched by name; None for another device's message, such as a gripper's."""
        named = dict(zip(joints.name, joints.position, strict=False))
        angles = np.array([named.get(name, np.nan) for name in self._joints])
        return angles if np.isfinite(angles).all() else None

    def move(self, command: np.ndarray, state: np.ndarray) -> Fields:
        """The target is given as long as the joint that has farthest to go needs."""
        self._held = None
        return self._reach(command, state, self._period_s)

    def stop(self, state: np.ndarray | None) -> Fields:
        """Hold the position at which the arm was first stopped; a new one each time would sag.

        With no fresh `state`, all that can be sent is an empty trajectory. On that ros_control
        coasts to rest, and ros2_control finishes the step that it is on.
        """
        if state is None:
            return {"joint_names": self._joints}
        # An arm that stands far from its hold has been moved by someone else, and stays there.
        reach = self._speeds * self._period_s
        if self._held is None or (np.abs(state - self._held) > reach).any():
            self._held = state
        return self._reach(self._held, state, _HOLD_S)

    def _reach(self, target: np.ndarray, state: np.ndarray, least_s: float) -> Fields:
        needed_s = (np.abs(target - state) / self._speeds).max()
        point = {"positions": target, "time_from_start": max(least_s, needed_s)}
        return {"joint_names": self._joints, "points": [point]}
