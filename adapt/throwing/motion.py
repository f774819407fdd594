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
    """(N,) seconds."""
    yaw: np.ndarray
    """(N,) how far the plane is turned; it does not change during a throw."""

    def __len__(self) -> int:
        return len(self.q)

    def __getitem__(self, rows: np.ndarray | slice) -> Motions:
        return Motions(self.arm, self.q[rows], self.qd[rows], self.duration[rows], self.yaw[rows])

    @property
    def release_time(self) -> np.ndarray:
        """(N,) seconds from the start."""
        return self.duration * RELEASE_KNOT / (KNOTS - 1)

    def sample(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions and speeds (N, T, 3) at times (N, T). The arm waits before and after."""
        u, step, q0, v0, square, cubic = self._segments(t)
        speed = v0 + u * (2 * square + 3 * u * cubic)
        return q0 + step * u * (v0 + u * (square + u * cubic)), speed

    def accelerations(self, t: np.ndarray) -> np.ndarray:
        """(N, T, 3) at times (N, T): the derivative of `sample`'s speeds."""
        u, step, _, _, square, cubic = self._segments(t)
        playing = (t > 0) & (t < self.duration[:, None])
        return playing[..., None] * (2 * square + 6 * u * cubic) / step

    def peaks(self, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
        """Bounds (N, 3) on the acceleration and the jerk that differences at `rate_hz` find.

        The acceleration steps a little at each knot, which a faster controller sees as more jerk.
        """
        step = self.duration[:, None, None] / (KNOTS - 1)
        mean, v0, v1 = np.diff(self.q, axis=1) / step, self.qd[:, :-1], self.qd[:, 1:]
        first, last = (6 * mean - 4 * v0 - 2 * v1) / step, (2 * v0 + 4 * v1 - 6 * mean) / step
        after, before = np.pad(first, ((0,), (1,), (0,))), np.pad(last, ((0,), (1,), (0,)))
        steps = np.abs(after[:, 1:] - before[:, :-1]).max(1)
        jerk = (np.abs(last - first) / step).max(1) + 0.75 * rate_hz * steps
        return np.maximum(np.abs(first), np.abs(last)).max(1), jerk

    def _segments(self, t: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each time: its share of its segment, the segment's length, and its coefficients."""
        step = self.duration[:, None] / (KNOTS - 1)
        place = np.clip(t / step, 0, KNOTS - 1)
        knot = np.minimum(place.astype(int), KNOTS - 2)
        u, step = (place - knot)[..., None], step[..., None]
        knot += KNOTS * np.arange(len(self))[:, None]
        q, qd = self.q.reshape(-1, 3), self.qd.reshape(-1, 3)
        q0, v0, v1 = q.take(knot, 0), qd.take(knot, 0), qd.take(knot + 1, 0)
        cubic = v0 + v1 - 2 * (q.take(knot + 1, 0) - q0) / step
        return u, step, q0, v0, (v1 - v0 - 3 * cubic) / 2, cubic

    def ball(self, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Position and velocity (N, T, 3) of a ball that stays in the tool, in the base frame."""
        pose, rate = self.arm.chain.forward(*self.sample(t))
        yaw = self.yaw[:, None]
        position = self.arm.in_space(pose[..., :2], yaw)
        return position, self.arm.in_space(pose[..., :2] + rate[..., :2], yaw) - position
