"""What a command does: where the arm really goes, and where the ball lands if it is freed when."""

import functools
from dataclasses import dataclass

import numpy as np

from adapt.throwing.ballistics import GRAVITY, advance, fly
from adapt.throwing.whole_arm.arm import WholeArm
from adapt.throwing.whole_arm.planning.spline import Spline
from adapt.throwing.whole_arm.servos import Lag, Servos

USUAL_DRAG = 0.007
"""Per metre: a smooth 40 mm ball of 50 g in air."""
DELAY_DOUBT_S = 0.02
"""The standard deviation of a user's guess of the gripper's delay."""
WINDOW = np.linspace(-2, 2, 7)
"""The instants that stand for a window, in standard deviations from its middle."""
WEIGHTS = np.exp(-(WINDOW**2) / 2) / np.exp(-(WINDOW**2) / 2).sum()
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True)
class Conditions:
    """The world that a throw is planned for."""

    delay_s: float
    """From the command to the gripper until the ball is free."""
    delay_doubt_s: float = DELAY_DOUBT_S
    """The standard deviation of what is not yet known of that delay."""
    drag_per_m: float = USUAL_DRAG
    lag_share: float = 1.0
    """How much of the lag that its `Servos` predict the arm has."""

    def window(self, jitter_s: float) -> np.ndarray:
        """(7,) seconds from the planned release: the jitter, and the doubt about the delay."""
        return WINDOW * np.clip(np.hypot(jitter_s, self.delay_doubt_s), 0.014, 0.03)


class Motion:
    """The motion of `arm` on its `servos`, under the command `points` (POINTS, J).

    With no servos, it follows the command exactly.
    """

    def __init__(
        self, arm: WholeArm, spline: Spline, servos: Servos | None, points: np.ndarray
    ) -> None:
        self.arm, self.spline, self.points = arm, spline, points
        self.command = spline.grid @ points
        self.lag = servos and Lag(arm, servos, self.command, spline.times[1])

    def states(self, t: np.ndarray, lag_share: float) -> np.ndarray:
        """(3, T, J) the joints' positions, speeds and accelerations at `t` (T,) seconds."""
        states = self.spline.basis(t) @ self.points
        return states - lag_share * self._at(t, self.lag.states) if self.lag else states

    def slopes(self, t: np.ndarray, lag_share: float) -> np.ndarray:
        """(3, T, J, POINTS J) how `states` move with the flattened points."""
        one = np.eye(self.points.shape[1])
        slopes = (self.spline.basis(t)[:, :, None, :, None] * one[:, None]).reshape(
            3, len(t), len(one), -1
        )
        return slopes - lag_share * self._at(t, self._lag_slopes) if self.lag else slopes

    def ball(self, t: np.ndarray, lag_share: float) -> tuple[np.ndarray, np.ndarray]:
        """The position and velocity (T, 3) of a ball that is still held at `t` (T,)."""
        pose, velocity, _ = self.arm.chain.motion(*self.states(t, lag_share))
        return pose.position, velocity

    def landings(self, t: np.ndarray, height: float, conditions: Conditions) -> np.ndarray:
        """(T, 3) where a ball that is freed at each of `t` comes down through `height`."""
        position, velocity = self.ball(t, conditions.lag_share)
        return fly(position, velocity, np.array(height), conditions.drag_per_m)

    def scatter(self, height: float, conditions: Conditions) -> float:
        """The root mean square distance of landings from their mean, for the gripper's jitter.

        It is averaged over what the true delay may be.
        """
        weights = _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
        late = conditions.delay_doubt_s * WINDOW[:, None] + self.arm.release_jitter_s * _NODES
        points = self.landings(self.spline.free_s + late.ravel(), height, conditions)
        points = points.reshape(*late.shape, 3)
        squares = ((points - (weights @ points)[:, None]) ** 2).sum(2) @ weights
        return float(WEIGHTS @ np.sqrt(np.nan_to_num(squares, nan=0.01)))

    def flight(self, height: float, conditions: Conditions, step_m: float) -> np.ndarray:
        """(N, 3) the ball's path down to `height`, at points that are at most `step_m` apart."""
        position, velocity = self.ball(np.array([self.spline.free_s]), conditions.lag_share)
        rise = velocity[0, 2]
        fall = np.sqrt(max(rise**2 + 2 * GRAVITY * (position[0, 2] - height), 0))
        times = np.arange(
            0, 1.3 * (rise + fall) / GRAVITY, step_m / np.hypot(fall, np.linalg.norm(velocity))
        )
        path, velocities = advance(position, velocity, times[:, None], conditions.drag_per_m)
        return path[(path[:, 2] >= height) | (velocities[:, 2] > 0)]

    @functools.cached_property
    def _lag_slopes(self) -> np.ndarray:
        assert self.lag
        return self.lag.slopes(self.spline.grid)

    def _at(self, t: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`values` (3, STEPS + 1, ...) on the grid, interpolated to `t`."""
        place = (t / self.spline.times[1]).clip(0, values.shape[1] - 1.000001)
        before = place.astype(int)
        share = (place - before).reshape(-1, *[1] * (values.ndim - 2))
        return (1 - share) * values[:, before] + share * values[:, before + 1]


def hand_terms(arm: WholeArm, states: np.ndarray, height: float, drag_per_m: float) -> np.ndarray:
    """(N, 10) for a ball that is freed in the joint `states` (3, N, J).

    The columns are its landing's x and y; how steeply it comes down there, in radians; its
    acceleration away from the palm, in m/s^2; and its position and velocity as it comes free.
    """
    pose, velocity, acceleration = arm.chain.motion(*states)
    landing = fly(pose.position, velocity, np.array(height), drag_per_m)
    # Drag only steepens the descent, so it is left out of that angle.
    fall = np.sqrt((velocity[:, 2] ** 2 + 2 * GRAVITY * (pose.position[:, 2] - height)).clip(0))
    entry = np.arctan2(fall, np.hypot(velocity[:, 0], velocity[:, 1]))
    leaving = np.vecdot([0, 0, -GRAVITY] - acceleration, pose.direction)
    return np.column_stack([landing[:, :2], entry, leaving, pose.position, velocity])
