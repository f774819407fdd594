"""How near the arm, and the ball that it has freed, come to anything."""

import functools
from typing import NamedTuple

import mujoco
import numpy as np

from adapt.arms.clearance import OBSTACLE, segments, shape_name
from adapt.throwing.whole_arm.arm import WholeArm

_SEEN_M = 0.05
_FAR_BELOW = [0, 0, -100.0]


class Gaps(NamedTuple):
    """N pairs of shapes that are near each other."""

    rows: np.ndarray
    """(N,) in which of the states."""
    geoms: np.ndarray
    """(N, 2), the ball or else the farther link of the arm last."""
    sizes: np.ndarray
    """(N,) metres; negative for an overlap."""
    normals: np.ndarray
    """(N, 3) the direction in which the second must move to widen the gap."""
    points: np.ndarray
    """(N, 3)"""


@functools.lru_cache(maxsize=4)
def _with_ball(xml: str, radius_m: float) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_string(xml)
    ball = spec.worldbody.add_body()
    ball.add_freejoint()
    ball.add_geom(name="ball", size=[radius_m, 0, 0], conaffinity=0)
    for geom in spec.geoms:
        geom.margin = _SEEN_M / 2  # the margins of a pair add up
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    return spec.compile()


class Clearance:
    """Finds the gaps of less than 5 cm around `arm`.

    Attributes:
        segment: (geoms,) how many of the arm's joints move each shape.
        outside: (geoms,) which shapes are the floor or an obstacle.
        grip_m: How near the ball is to the open hand while it is still in its place.
    """

    def __init__(self, arm: WholeArm) -> None:
        self.arm, self.model = arm, _with_ball(arm.xml, arm.ball_radius_m)
        model, self._data = self.model, mujoco.MjData(self.model)
        self._ball = model.geom("ball").id
        self.segment = segments(model, arm.joints)[model.geom_bodyid]
        names = [model.body(body).name for body in model.geom_bodyid]
        self.obstacle = np.array([name.startswith(OBSTACLE) for name in names])
        self.outside = self.obstacle | (model.geom_bodyid == 0)
        q = model.qpos0[None, arm.throwing]
        held = self.gaps(q, arm.chain.pose(q).position)
        in_hand = self.segment[held.geoms[:, 0]] == len(arm.joints)
        self.grip_m = float(held.sizes[in_hand].min(initial=_SEEN_M))

    def gaps(self, q: np.ndarray, balls: np.ndarray | None = None) -> Gaps:
        """The arm's gaps at positions `q` (T, J); or with `balls` (T, 3), those of the ball."""
        model, data = self.model, self._data
        states = np.tile(model.qpos0, (len(q), 1))
        states[:, self.arm.throwing] = q
        states[:, -7:-4] = _FAR_BELOW if balls is None else balls
        found, qpos = [], data.qpos
        for qpos[:] in states:
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            near = data.contact
            found.append((near.geom.copy(), near.dist.copy(), near.frame.copy(), near.pos.copy()))
        rows = np.repeat(np.arange(len(q)), [len(sizes) for _, sizes, *_ in found])
        geoms, sizes, frames, points = map(np.concatenate, zip(*found, strict=True))
        rank = np.where(geoms == self._ball, np.inf, self.segment[geoms])
        swapped = (rank[:, 0] > rank[:, 1])[:, None]
        geoms = np.where(swapped, geoms[:, ::-1], geoms)
        normals = np.where(swapped, -frames[:, :3], frames[:, :3])
        kept = (geoms[:, 1] == self._ball) == (balls is not None)
        return Gaps(rows[kept], geoms[kept], sizes[kept], normals[kept], points[kept])

    def slopes(self, q: np.ndarray, gaps: Gaps) -> np.ndarray:
        """(N, J) how the `gaps` that were found at `q` (T, J) widen with each joint."""
        chain = self.arm.chain
        pose = chain.pose(q)
        moves = chain.slopes(pose.axes[gaps.rows], pose.anchors[gaps.rows], gaps.points)
        carried = np.arange(q.shape[1]) < self.segment[gaps.geoms][..., None]
        return np.matvec(moves, gaps.normals) * (1.0 * carried[:, 1] - carried[:, 0])

    def name(self, geom: int) -> str:
        """A shape, in words."""
        return shape_name(self.model, geom)
