"""A command for J joints: one quintic B-spline through wind-up, release and braking.

It is given by `POINTS` control points (POINTS, J), and starts and ends at rest. A B-spline stays
within the range of its control points, and so does each derivative. So linear bounds on the points
keep a limit at every instant, and any blend of two commands keeps the limits that both keep.
"""

import numpy as np
from scipy.interpolate import BSpline

from adapt.arms.limits import RATES

POINTS = 21
STEPS = 120
"""Of the grid of times on which dynamics are worked out."""
_DEGREE, _DURATION_S, _FREE_S = 5, 1.5, 0.9


class Spline:
    """The timing of an arm's commands, which last `stretch` times 1.5 s.

    Attributes:
        duration_s: Of every command.
        free_s: When the ball is meant to come free.
        times: (STEPS + 1,) the grid.
        grid: (3, STEPS + 1, POINTS) `basis` on it.
    """

    def __init__(self, stretch: float) -> None:
        self.duration_s, self.free_s = stretch * _DURATION_S, stretch * _FREE_S
        knots = np.pad(np.linspace(0, self.duration_s, POINTS), _DEGREE, mode="edge")
        # Three equal points at each end leave no speed and no acceleration there.
        self._basis = BSpline(knots, np.pad(np.eye(POINTS), ((2, 2), (0, 0)), "edge"), _DEGREE)
        self.times = np.linspace(0, self.duration_s, STEPS + 1)
        self.grid = self.basis(self.times)

    def basis(self, t: np.ndarray) -> np.ndarray:
        """(3, T, POINTS): times the points, the positions, speeds and accelerations at `t` (T,)."""
        moving = ((t > 0) & (t < self.duration_s))[:, None]
        t = t.clip(0, self.duration_s)
        return np.array([self._basis(t), moving * self._basis(t, 1), moving * self._basis(t, 2)])

    def derivative_points(self, kind: str) -> np.ndarray:
        """(R, POINTS): times the points, those of the derivative `kind`, one of `RATES`."""
        order = RATES.index(kind) + 1
        rows = self._basis.derivative(order).c[: POINTS + 4 - order]
        return rows[np.abs(rows).max(1) > 1e-9]

    def fitted(self, positions: np.ndarray) -> np.ndarray:
        """The points (..., POINTS, J) that come nearest to `positions` (..., STEPS + 1, J)."""
        return np.linalg.pinv(self.grid[0]) @ positions
