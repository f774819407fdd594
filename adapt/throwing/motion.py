"""A batch of timed joint trajectories: what a domain, or a real robot, is asked to execute."""

from dataclasses import dataclass

import numpy as np

from adapt.throwing.arms.arm import Arm

KNOTS = 111
RELEASE_KNOT = 60


@dataclass(frozen=True)
class Motions:
    """The throwing joints at `KNOTS` evenly spaced times, joined by cubic Hermite segments."""

    arm: Arm
    q: np.ndarray
    """(N, KNOTS, 3) positions."""
    qd: np.ndarray
    """(N, KNOTS, 3) speeds, zero at both ends."""
    duration: np.ndarray
    yaw: np.ndarray
    """(N,) how far the plane is turned; it does not change during a throw."""

    def __len__(self) -> int:
        return len(self.q)

    def __getitem__(self, rows: np.ndarray | slice) -> Motions:
        return Motions(self.arm, self.q[rows], self.qd[rows], self.duration[rows], self.yaw[rows])

    @property
    def release_time(self) -> np.ndarray:
        return self.duration * RELEASE_KNOT / (KNOTS - 1)

    def sample(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions and speeds (N, T, 3) at times (N, T). The arm waits before and after."""
        step = self.duration[:, None] / (KNOTS - 1)
        place = np.clip(t / step, 0, KNOTS - 1)
        knot = np.minimum(place.astype(int), KNOTS - 2)
        u, step = (place - knot)[..., None], step[..., None]
        knot += KNOTS * np.arange(len(self))[:, None]
        q, qd = self.q.reshape(-1, 3), self.qd.reshape(-1, 3)
        q0, v0, v1 = q.take(knot, 0), qd.take(knot, 0), qd.take(knot + 1, 0)
        cubic = v0 + v1 - 2 * (q.take(knot + 1, 0) - q0) / step
        square = (v1 - v0 - 3 * cubic) / 2
        return q0 + step * u * (v0 + u * (square + u * cubic)), v0 + u * (
            2 * square + 3 * u * cubic
        )

    def ball(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Position and velocity (N, T, 3) of a ball that stays in the tool, in the base frame."""
        pose, rate = self.arm.chain.forward(*self.sample(t))
        yaw = self.yaw[:, None]
        position = self.arm.in_space(pose[..., :2], yaw)
        return position, self.arm.in_space(pose[..., :2] + rate[..., :2], yaw) - position
