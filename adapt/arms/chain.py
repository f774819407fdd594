"""Forward kinematics of a serial chain for many states at once, by products of exponentials."""

from typing import NamedTuple

import mujoco
import numpy as np


class Pose(NamedTuple):
    """A chain in N states, in the model's frame."""

    axes: np.ndarray
    anchors: np.ndarray
    """(N, J, 3) of each joint."""
    position: np.ndarray
    direction: np.ndarray
    """(N, 3) the origin and the z axis of the end."""


class Chain:
    """The hinges and slides `joints` (J,) of `model`, from the base outwards to the body `end`."""

    def __init__(self, model: mujoco.MjModel, joints: np.ndarray, end: str) -> None:
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        self.axes, self.anchors = data.xaxis[joints], data.xanchor[joints]
        self.is_hinge = model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_HINGE.value
        self._zero = model.qpos0[model.jnt_qposadr[joints]]
        self._links = np.diff(np.vstack([self.anchors, data.body(end).xpos]), axis=0)
        self._direction = data.body(end).xmat[2::3].copy()
        self._skews = np.cross(np.eye(3), self.axes[:, None]) * self.is_hinge[:, None, None]

    @property
    def length(self) -> float:
        """Of all links together, in metres."""
        return float(np.linalg.norm(self._links, axis=1).sum())

    def pose(self, q: np.ndarray) -> Pose:
        """Where everything is at the positions `q` (N, J)."""
        moved = (q - self._zero)[..., None]
        angle = moved[..., None]
        turns = np.eye(3) + np.sin(angle) * self._skews
        turns += (1 - np.cos(angle)) * (self._skews @ self._skews)
        for joint in range(1, len(self.axes)):
            turns[:, joint] = turns[:, joint - 1] @ turns[:, joint]
        axes = np.matvec(turns, self.axes)
        links = np.matvec(turns, self._links) + moved * axes * ~self.is_hinge[:, None]
        ends = self.anchors[0] + links.cumsum(1)
        return Pose(axes, ends - links, ends[:, -1], turns[:, -1] @ self._direction)

    def slopes(self, axes: np.ndarray, anchors: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(N, J, 3) how `points` (N, 3) that the last link carries move with each joint."""
        return np.where(self.is_hinge[:, None], np.cross(axes, points[:, None] - anchors), axes)

    def motion(
        self, q: np.ndarray, qd: np.ndarray, qdd: np.ndarray
    ) -> tuple[Pose, np.ndarray, np.ndarray]:
        """The pose, and the end's velocity and acceleration (N, 3), in states (N, J)."""
        pose = self.pose(q)
        slopes = self.slopes(pose.axes, pose.anchors, pose.position)
        shares, spins = slopes * qd[..., None], pose.axes * (qd * self.is_hinge)[..., None]
        # Each joint's share of the velocity is turned by its own spin, and twice by those below.
        turning = np.cross(2 * spins.cumsum(1) - spins, shares)
        return pose, shares.sum(1), (slopes * qdd[..., None] + turning).sum(1)
