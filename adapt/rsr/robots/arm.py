"""A Universal Robots arm that keeps its tool pointing down."""

import cmath
import math
from dataclasses import dataclass, field

import numpy as np

from adapt.errors import SimadaptError, check_range
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.drive import Halt
from adapt.rsr.scene import Ball
from adapt.rsr.task import Task

TWISTS = (math.pi / 2, 0, 0, math.pi / 2, -math.pi / 2, 0)
"""The Denavit-Hartenberg alphas of every UR arm."""

_POSTURE_TOLERANCE_RAD = 0.15
_LINK_RADIUS_M = 0.055


@dataclass
class ArmConfig:
    """Denavit-Hartenberg lengths, by default a UR5's. The agent is `tool_m` beyond the flange."""

    a: list[float] = field(default_factory=lambda: [0, -0.425, -0.39225, 0, 0, 0])
    d: list[float] = field(default_factory=lambda: [0.089159, 0, 0, 0.10915, 0.09465, 0.0823])
    tool_m: float = 0.15
    speed_limit_rad_s: float = math.pi

    def __post_init__(self) -> None:
        if not (len(self.a) == len(self.d) == 6 and max(self.a[1:3]) < 0):
            raise SimadaptError("arm.a and arm.d need six lengths, with a[1] and a[2] negative")
        check_range("arm.tool_m", self.tool_m, 0, 1)
        check_range("arm.speed_limit_rad_s", self.speed_limit_rad_s, 1e-3, 10)

    def skeleton(self, joints: np.ndarray) -> np.ndarray:
        """Forward kinematics: the origins of the six frames, then the tool point; (7, 3)."""
        rotation, points = np.eye(3), [np.zeros(3)]
        for q, a, d, twist in zip(joints, self.a, self.d, TWISTS, strict=True):
            c, s, ct, st = math.cos(q), math.sin(q), math.cos(twist), math.sin(twist)
            points.append(points[-1] + rotation @ (a * c, a * s, d))
            rotation = rotation @ [[c, -s * ct, s * st], [s, c * ct, -c * st], [0, st, ct]]
        return np.array([*points[1:], points[-1] + self.tool_m * rotation[:, 2]])

    def inverse(self, tool: np.ndarray, near: np.ndarray) -> np.ndarray | None:
        """Joints that put the tool there, pointing down with the elbow up; None if out of reach.

        The last joint, and the number of whole turns of each, are those of `near`.
        """
        upper, fore, d = -self.a[1], -self.a[2], self.d
        x, y, z = tool
        if (across := math.hypot(x, y)) <= d[3]:
            return None
        wrist = complex(math.sqrt(across**2 - d[3] ** 2) - d[4], d[0] - z - self.tool_m - d[5])
        if abs(bend := (abs(wrist) ** 2 - upper**2 - fore**2) / (2 * upper * fore)) >= 1:
            return None
        pan, elbow = math.atan2(y, x) + math.acos(d[3] / across) + math.pi / 2, math.acos(bend)
        lift = cmath.phase(wrist / (upper + fore * cmath.exp(1j * elbow)))
        joints = np.array([pan, lift, elbow, -math.pi / 2 - lift - elbow, -math.pi / 2, near[5]])
        return joints - 2 * math.pi * np.round((joints - near) / (2 * math.pi))


class ArmDrive:
    """The joints give the gripper's position far better than the camera, which only confirms it."""

    state_names = tuple(f"joint_{n}" for n in range(1, 7))
    command_names = tuple(f"joint_target_{n}" for n in range(1, 7))

    def __init__(self, task: Task, arm: ArmConfig) -> None:
        self._task, self._arm = task, arm
        self._joints = np.zeros(6)
        self._sent: np.ndarray | None = None
        self.position = np.zeros(3)

    def update(self, state: np.ndarray, seen: Ball | None) -> bool:
        self._joints, self.position = state, self._arm.skeleton(state)[-1]
        if seen is None:
            return False
        apart_m = np.linalg.norm(seen.center_m[:2] - self.position[:2])
        return bool(apart_m < 2 * self._task.agent_radius_m)

    @property
    def predicted(self) -> np.ndarray:
        return self._arm.skeleton(self._joints if self._sent is None else self._sent)[-1]

    def expected(self, state: np.ndarray) -> np.ndarray:
        return self._arm.skeleton(state)[-1]

    def covers(self, state: np.ndarray, seen: Ball | None, points: np.ndarray) -> np.ndarray:
        skeleton, covered = self._arm.skeleton(state), np.zeros(len(points), bool)
        for start, link in zip(skeleton, np.diff(skeleton, axis=0), strict=False):
            along = np.clip((points - start) @ link / (link @ link + 1e-12), 0, 1)
            off = points - start - along[:, None] * link
            covered |= np.einsum("ij,ij->i", off, off) < _LINK_RADIUS_M**2
        return covered

    def command(self, move: np.ndarray, space: FreeSpace) -> np.ndarray:
        arm, here = self._arm, self.predicted
        if self._sent is None:
            posture = arm.inverse(here, self._joints)
            if posture is None or np.abs(posture - self._joints).max() > _POSTURE_TOLERANCE_RAD:
                raise Halt("the arm must start with its tool pointing down and its elbow up")
            self._sent = self._joints
        if np.linalg.norm(here - arm.skeleton(self._joints)[-1]) > 3 * self._task.step_m:
            return self._sent  # wait for the arm, or it would cut corners to catch up
        joints = arm.inverse(here + move, self._sent)
        if joints is None:
            raise Halt(f"the arm cannot reach {np.round(here + move, 3)}: narrow task.x, y or z")
        change, most = joints - self._sent, arm.speed_limit_rad_s * self._task.period_s
        self._sent = self._sent + change / max(1, np.abs(change).max() / most)
        return self._sent
