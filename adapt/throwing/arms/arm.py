"""An arm with its tool, ready to throw."""

import functools
from dataclasses import dataclass

import mujoco
import numpy as np

from adapt.throwing.arms.kinematics import Chain

TOOL = "tool"
"""The body at the ball's centre: z points away from the wrist, and x the way that it throws."""


@functools.lru_cache(maxsize=8)
def _compile(xml: str) -> mujoco.MjModel:
    return mujoco.MjModel.from_xml_string(xml)


@dataclass(frozen=True)
class Arm:
    """All that a policy needs to know of its robot, as plain values that can be stored.

    Positions are in the *base frame*: that of the model, with z up and throws going along +x.
    """

    xml: str
    """Self-contained MJCF with the tool, whose `qpos0` holds the joints that do not throw."""
    joints: list[str]
    speed_limits: list[float]
    yaw_joint: str | None
    tool: str
    release_pose: list[float]
    """The joint positions that releases stay near."""
    pace: float = 1.0
    """Scales the duration of throws. Above 1, they need less torque and more room."""

    @property
    def model(self) -> mujoco.MjModel:
        """Shared between arms with the same `xml`: read it, do not change it."""
        return _compile(self.xml)

    @functools.cached_property
    def joint_names(self) -> list[str]:
        return [self.model.joint(index).name for index in range(self.model.njnt)]

    @functools.cached_property
    def throwing(self) -> list[int]:
        """Where the throwing joints stand among all joints."""
        return [self.joint_names.index(name) for name in self.joints]

    @functools.cached_property
    def ranges(self) -> np.ndarray:
        """(joints, 2) position limits, infinite for a joint that turns freely."""
        return np.where(self.model.jnt_limited[:, None], self.model.jnt_range, [-np.inf, np.inf])

    @functools.cached_property
    def torque_limits(self) -> np.ndarray:
        """(joints,), infinite where the model gives none."""
        return np.where(self.model.jnt_actfrclimited, self.model.jnt_actfrcrange[:, 1], np.inf)

    @functools.cached_property
    def _at_reference(self) -> mujoco.MjData:
        data = mujoco.MjData(self.model)
        mujoco.mj_kinematics(self.model, data)
        return data

    @functools.cached_property
    def chain(self) -> Chain:
        data = self._at_reference
        points = np.vstack([data.xanchor[self.throwing], data.body(TOOL).xpos])[:, ::2]
        links = np.diff(points, axis=0)
        signs = np.sign(data.xaxis[self.throwing, 1])
        bends = np.diff(np.arctan2(*links.T), prepend=0.0)
        offsets = bends - signs * self.model.qpos0[self.throwing]
        return Chain(points[0], np.hypot(*links.T), signs, offsets)

    @property
    def plane_y(self) -> float:
        """The y of the ball, and so of the plane of the throw, before any yaw."""
        return float(self._at_reference.body(TOOL).xpos[1])

    @property
    def pivot(self) -> np.ndarray:
        """(3,) the point of the floor that the plane turns about."""
        if self.yaw_joint is None:
            return np.zeros(3)
        return self._at_reference.joint(self.yaw_joint).xanchor * [1, 1, 0]

    def turned(self, points: np.ndarray, yaw: np.ndarray) -> np.ndarray:
        """`points` (..., 3) after the plane has turned anticlockwise by `yaw` (...)."""
        x, y, z = np.moveaxis(points - self.pivot, -1, 0)
        cos, sin = np.cos(yaw), np.sin(yaw)
        return np.stack([cos * x - sin * y, sin * x + cos * y, z], -1) + self.pivot

    def facing(
        self, targets: np.ndarray, sideways: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (x, z) in the plane, and its yaw, for `targets` (N, 3).

        `sideways` is how far to the left of the plane the ball is known to land.
        """
        if self.yaw_joint is None:
            return targets[:, ::2].copy(), np.zeros(len(targets))
        x, y, z = (targets - self.pivot).T
        beside = self.plane_y - self.pivot[1] + sideways
        ahead = np.sqrt(np.maximum(x * x + y * y - beside**2, 0))
        yaw = np.arctan2(y, x) - np.arctan2(beside, ahead)
        return np.stack([ahead + self.pivot[0], z], -1), yaw

    def in_space(self, planar: np.ndarray, yaw: np.ndarray) -> np.ndarray:
        """The points (..., 3) of the base frame that are at (x, z) in a plane turned by `yaw`."""
        return self.turned(np.insert(planar, 1, self.plane_y, axis=-1), yaw)

    def all_joints(
        self, q: np.ndarray, qd: np.ndarray, yaw: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions and speeds (N, T, joints), from the throwing joints' (N, T, 3) and yaw (N,)."""
        positions = np.tile(self.model.qpos0, (*q.shape[:2], 1))
        speeds = np.zeros_like(positions)
        positions[..., self.throwing], speeds[..., self.throwing] = q, qd
        if self.yaw_joint is not None:
            index = self.joint_names.index(self.yaw_joint)
            positions[..., index] += np.sign(self._at_reference.xaxis[index, 2]) * yaw[:, None]
        return positions, speeds
