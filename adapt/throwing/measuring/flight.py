"""The path of a ball that has drag and spin.

    acceleration = gravity - drag |v| v + spin x v + drift + jerk (t - t0)

The drift and the jerk stand for all that this lacks, such as a frame that is not quite level.
"""

import math
from dataclasses import dataclass

import numpy as np

from adapt.throwing.ballistics import GRAVITY

DOWN = np.array([0, 0, -GRAVITY])
POSITION, VELOCITY, DRAG = slice(0, 3), slice(3, 6), 6
SPIN, DRIFT, JERK = slice(7, 10), slice(10, 13), slice(13, 16)
SIZE = 16

_STEP_S = 0.08
_FASTEST = 60.0  # m/s: drag grows no further, so that a wild guess cannot overflow


@dataclass(frozen=True, eq=False)
class Flights:
    """A batch of flights.

    Attributes:
        time_s: t0, at which their position and velocity are given.
        values: (B, `SIZE` or more), laid out as `POSITION` to `JERK` say, in metres and seconds.
    """

    time_s: float
    values: np.ndarray

    def states(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions and velocities, each (B, N, 3), at `times` (N,)."""
        since = times - self.time_s
        steps = max(1, math.ceil(np.abs(since).max() / _STEP_S))
        grid, velocities = self._integrated(steps)
        index = np.clip(np.floor(since / _STEP_S).astype(int) + steps, 0, 2 * steps - 1)
        # A cubic through the states at both ends of each step.
        s = (since / _STEP_S + steps - index)[:, None]
        start, slope = grid[:, index], velocities[:, index] * _STEP_S
        rise, turn = grid[:, index + 1] - start - slope, velocities[:, index + 1] * _STEP_S - slope
        square, cube = 3 * rise - turn, turn - 2 * rise
        drift, jerk, t = self.values[:, None, DRIFT], self.values[:, None, JERK], since[:, None]
        return (
            start + s * (slope + s * (square + s * cube)) + t**2 * (drift / 2 + t * jerk / 6),
            (slope + s * (2 * square + 3 * s * cube)) / _STEP_S + t * (drift + t * jerk / 2),
        )

    def _integrated(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """(B, 2 `steps` + 1, 3) twice: Runge-Kutta steps from t0, back and forth at once."""
        values, dt = self.values, np.array([-_STEP_S, _STEP_S])[:, None]
        drag, turning = values[:, DRAG, None, None], np.cross(values[:, None, SPIN], np.eye(3))

        def acceleration(v: np.ndarray) -> np.ndarray:
            speed = np.minimum(np.sqrt(np.vecdot(v, v)), _FASTEST)
            return DOWN - drag * speed[..., None] * v + v @ turning

        positions, velocities = np.empty((2, len(values), 2 * steps + 1, 3))
        p, v = (np.repeat(values[:, None, part], 2, axis=1) for part in (POSITION, VELOCITY))
        for step in range(steps + 1):
            both = [steps - step, steps + step]
            positions[:, both], velocities[:, both] = p, v
            if step < steps:
                a1 = acceleration(v)
                a2 = acceleration(v + dt / 2 * a1)
                a3 = acceleration(v + dt / 2 * a2)
                a4 = acceleration(v + dt * a3)
                p = p + dt * (v + dt / 6 * (a1 + a2 + a3))
                v = v + dt / 6 * (a1 + 2 * (a2 + a3) + a4)
        return positions, velocities
