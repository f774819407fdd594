"""Optimise a command by sequential quadratic programming.

The cost is the squared miss over a window of release times, which keeps the held ball on states
that all land on the target (Liu and Billard, "Tube Acceleration"), and a slight pull towards a
given throw. Each step is a Gauss-Newton step with Levenberg-Marquardt damping, solved by DAQP.
Position, speed, acceleration and jerk are linear in the control points, and hold exactly. All other
limits are made linear anew at each step, and pay a steep price for their worst breach.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import daqp
import numpy as np

from adapt.arms.clearance import CLEARANCE_M
from adapt.arms.limits import RATES
from adapt.throwing.ballistics import GRAVITY
from adapt.throwing.whole_arm.arm import WholeArm
from adapt.throwing.whole_arm.planning.clearance import Clearance
from adapt.throwing.whole_arm.planning.release import WEIGHTS, Conditions, Motion, hand_terms
from adapt.throwing.whole_arm.planning.spline import POINTS, Spline
from adapt.throwing.whole_arm.servos import Servos

LEAVING = 2.0
"""The least acceleration of the freed ball away from the palm, in m/s^2."""
AFTER_S = np.array([0.04, 0.08, 0.12, 0.17, 0.23, 0.3])
"""When, after it is freed, the ball is held against the arm."""

# The plan keeps more room than the check asks for, since it looks at fewer instants.
_RATE_SHARE, _TORQUE_SHARE, _POSITION_MARGIN = 0.99, 0.92, 0.02
_SELF_M, _OUTSIDE_M, _BALL_M = 1.5 * CLEARANCE_M, 4 * CLEARANCE_M, 0.012
_PULL = 2e-5  # m^2 for a change of the whole size of the limits
_EXACT = 20  # how much more the middle of the window counts than the window
_SETTLED_M = 2e-4
_NUDGE = 1e-6


@dataclass(frozen=True)
class Task:
    """What a throw is to do."""

    aim: np.ndarray
    """(3,) where the ball's centre is to come down."""
    conditions: Conditions
    entry_deg: float = 0.0
    """How steeply, at least."""


@dataclass(frozen=True)
class Bound:
    """Values (R,) that must not be negative, weighed so that they compare with metres of miss."""

    values: np.ndarray
    slopes: Callable[[], np.ndarray]
    """Gives (R, POINTS J)."""

    @property
    def breach(self) -> float:
        return float(-self.values.min(initial=0))


class Planner:
    """Plans the commands of one `arm`, which are control points (POINTS, J) of its `spline`."""

    def __init__(self, arm: WholeArm) -> None:
        self.arm, self.limits = arm, arm.limits()
        self.spline, self.clearance = Spline(arm.stretch), Clearance(arm)
        shares = np.vstack(
            [
                np.kron(self.spline.derivative_points(kind), np.diag(1 / self.limits[kind]))
                for kind in RATES
            ]
        )
        self._shares = shares / _RATE_SHARE
        position, _, acceleration = self.spline.grid
        jerk = np.diff(acceleration, axis=0) / self.spline.times[1]
        rough = (acceleration.T @ acceleration + 0.05**2 * jerk.T @ jerk) / len(position)
        self._metric = np.kron(rough, np.diag(1 / self.limits["acceleration"].clip(max=20) ** 2))
        self._metric += np.kron(position.T @ position / len(position), np.eye(len(arm.joints)))

    def solve(
        self,
        task: Task,
        servos: Servos | None,
        guess: np.ndarray,
        steps: int,
        anchor: np.ndarray | None = None,
        exact: bool = True,
        turns: tuple[float, float] = (0, 0),
    ) -> Attempt:
        """Improve `guess` by at most `steps`. The answer may still be bad: see `safety.fault`.

        Args:
            task: What the throw is to do.
            servos: Whose lag it allows for.
            guess: Where to start.
            steps: It stops sooner once it has settled.
            anchor: The throw that it is pulled towards; by default the guess.
            exact: Whether the middle of the window must land on the aim. That slows a far search.
            turns: The least and the greatest turn about the base that it must leave room for.
        """
        bounds = self._position_bounds(turns)
        points = self.within_limits(guess, turns)
        anchor = points if anchor is None else anchor
        attempt = functools.partial(Attempt, self, task, servos, anchor, exact)
        best, damping = attempt(points), 1e-4 if exact else 1e-2
        settled = (_EXACT * _SETTLED_M) ** 2 if exact else (3 * _SETTLED_M) ** 2
        for _ in range(steps if np.isfinite(best.cost) else 0):
            step, hoped = self._step(best, bounds, damping)
            tried = attempt(best.points + step)
            gain = best.cost - tried.cost
            if gain > 0:
                damping *= 0.25 if gain > 0.5 * (best.cost - hoped) else 1.5
                best = tried
            else:
                damping = 8 * max(damping, 1e-4)
            # Settled, if what the step itself added to the cost no longer matters.
            if abs(tried.cost - hoped) < settled + 0.02 * hoped * exact and damping < 1e-3:
                best.settled = True
                break
        return best

    def within_limits(self, points: np.ndarray, turns: tuple[float, float] = (0, 0)) -> np.ndarray:
        """The nearest points that keep the limits of position, speed, acceleration and jerk."""
        (low, high), flat = self._position_bounds(turns), points.ravel()
        shares = self._shares @ flat
        if max(np.abs(shares).max() - 1, (low - flat).max(), (flat - high).max()) < 1e-5:
            return points
        upper, lower = np.r_[high - flat, 1 - shares], np.r_[low - flat, -1 - shares]
        step = daqp.solve(self._metric, np.zeros(len(flat)), self._shares, upper, lower)[0]
        return points + step.reshape(points.shape)

    def pull(self, change: np.ndarray) -> float:
        """The cost of a throw that is `change` (POINTS, J) away from its anchor."""
        return float(_PULL * change.ravel() @ self._metric @ change.ravel())

    def _position_bounds(self, turns: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
        moves = np.outer(turns, self.arm.turning)
        low = self.limits["low"].clip(-1e3) + _POSITION_MARGIN - moves.min(0)
        high = self.limits["high"].clip(max=1e3) - _POSITION_MARGIN - moves.max(0)
        middle = (low + high) / 2
        return np.tile(np.minimum(low, middle), POINTS), np.tile(np.maximum(high, middle), POINTS)

    def _step(
        self, at: Attempt, bounds: tuple[np.ndarray, np.ndarray], damping: float
    ) -> tuple[np.ndarray, float]:
        """The step that is best if all is linear, and the cost that it would then lead to."""
        flat, slopes = at.points.ravel(), at.miss_slopes
        size, count = len(flat), len(at.bounds)
        # Each bound has one slack variable, which follow the step's own.
        hessian, gradient = np.eye(size + count), np.zeros(size + count)
        hessian[:size, :size] = slopes.T @ slopes + (_PULL + damping) * self._metric
        gradient[:size] = slopes.T @ at.misses + _PULL * self._metric @ (flat - at.anchor.ravel())
        shares = self._shares @ flat
        rows = [np.pad(self._shares, ((0, 0), (0, count)))]
        lower = [bounds[0] - flat, np.zeros(count), -1 - shares]
        upper = [bounds[1] - flat, np.full(count, 1e30), 1 - shares]
        for slack, bound, bound_slopes in zip(
            np.eye(count), at.bounds, at.bound_slopes, strict=True
        ):
            rows.append(np.hstack([bound_slopes, np.tile(slack, (len(bound_slopes), 1))]))
            lower.append(-bound.values)
            upper.append(np.full(len(bound_slopes), 1e30))
        found, _, status, _ = daqp.solve(
            1e4 * hessian, 1e4 * gradient, np.vstack(rows), *map(np.concatenate, (upper, lower))
        )
        if status < 1:
            return np.zeros_like(at.points), -np.inf
        step, slacks = found[:size].reshape(at.points.shape), found[size:]
        misses = at.misses + slopes @ found[:size]
        return step, misses @ misses + slacks @ slacks + self.pull(at.points + step - at.anchor)


class Attempt:
    """A command for a task, with its cost. Slopes are in the flattened points.

    Attributes:
        motion: What the arm does.
        miss_m: How far from the aim the ball lands if it is freed on time.
        cost: In square metres; infinite if the ball never gets as high as the aim.
        settled: Whether the planner found that further steps would gain nothing.
    """

    def __init__(
        self,
        planner: Planner,
        task: Task,
        servos: Servos | None,
        anchor: np.ndarray,
        exact: bool,
        points: np.ndarray,
    ) -> None:
        self.planner, self.task, self.anchor, self.points = planner, task, anchor, points
        arm, spline, conditions = planner.arm, planner.spline, task.conditions
        self.motion = Motion(arm, spline, servos, points)
        self._times = spline.free_s + conditions.window(arm.release_jitter_s)
        self._states = self.motion.states(self._times, conditions.lag_share)
        self._terms = hand_terms(arm, self._states, task.aim[2], conditions.drag_per_m)
        self._weights = np.sqrt(WEIGHTS)[:, None]
        self._weights[len(WEIGHTS) // 2] += _EXACT * exact
        errors = self._terms[:, :2] - task.aim[:2]
        self.misses = (self._weights * errors).ravel()
        self.miss_m = float(np.nan_to_num(np.linalg.norm(errors[len(errors) // 2]), nan=np.inf))
        self.cost, self.settled = np.inf, False
        self.bounds: list[Bound] = []
        if np.isfinite(errors).all():
            entry, leaving = self._terms[:, 2:4].T
            self.bounds = [
                Bound(entry - np.radians(task.entry_deg + 0.5), lambda: self._slopes[:, 2]),
                Bound(0.02 * (leaving - LEAVING), lambda: 0.02 * self._slopes[:, 3]),
                self._torques(),
                self._arm_gaps(),
                self._ball_gaps(),
            ]
            self.cost = self.misses @ self.misses + planner.pull(points - anchor)
            self.cost += sum(bound.breach**2 for bound in self.bounds)

    @property
    def entry_deg(self) -> float:
        """How steeply the ball comes down."""
        return float(np.degrees(self._terms[:, 2].min()))

    @functools.cached_property
    def miss_slopes(self) -> np.ndarray:
        return (self._weights[..., None] * self._slopes[:, :2]).reshape(len(self.misses), -1)

    @functools.cached_property
    def bound_slopes(self) -> list[np.ndarray]:
        return [bound.slopes() for bound in self.bounds]

    @functools.cached_property
    def _slopes(self) -> np.ndarray:
        """(7, 10, POINTS J) of `hand_terms` over the window."""
        conditions, (_, count, size) = self.task.conditions, self._states.shape
        nudges = _NUDGE * np.eye(3 * size).reshape(-1, 3, size).swapaxes(0, 1)
        nudged = (self._states[:, :, None] + nudges[:, None]).reshape(3, -1, size)
        terms = hand_terms(self.planner.arm, nudged, self.task.aim[2], conditions.drag_per_m)
        by_state = np.nan_to_num(terms.reshape(count, 3 * size, -1) - self._terms[:, None]) / _NUDGE
        by_point = self.motion.slopes(self._times, conditions.lag_share)
        return by_state.mT @ by_point.swapaxes(0, 1).reshape(count, 3 * size, -1)

    def _torques(self) -> Bound:
        arm, states = self.planner.arm, self.motion.command[:, ::2]
        limits = arm.torque_limits[arm.throwing]
        torques, masses = arm.inverse_dynamics(*states)
        shares = (np.abs(torques) + arm.friction) / limits
        rows, joints = np.nonzero(shares > 0.75 * _TORQUE_SHARE)

        def slopes() -> np.ndarray:
            size, (times, which) = len(limits), np.unique(rows, return_inverse=True)
            nudges = _NUDGE * np.eye(2 * size, 3 * size).reshape(-1, 3, size).swapaxes(0, 1)
            nudged = (states[:, times, None] + nudges[:, None]).reshape(3, -1, size)
            moved = arm.inverse_dynamics(*nudged)[0].reshape(len(times), 2, size, size)
            by_state = (moved[which, :, :, joints] - torques[rows, joints, None, None]) / _NUDGE
            by_state = np.hstack([by_state, masses[rows, None, joints]])
            basis = self.planner.spline.grid[:, 2 * rows].transpose(1, 2, 0)
            sizes = np.sign(torques[rows, joints]) / limits[joints]
            return -sizes[:, None] * (basis @ by_state).reshape(len(rows), self.points.size)

        return Bound(_TORQUE_SHARE - shares[rows, joints], slopes)

    def _arm_gaps(self) -> Bound:
        clearance, q = self.planner.clearance, self.motion.command[0, ::2]
        gaps = clearance.gaps(q)
        by_joint = clearance.slopes(q, gaps)
        wanted = np.where(clearance.outside[gaps.geoms[:, 0]], _OUTSIDE_M, _SELF_M)
        # No motion widens a gap such as that between the shoulder and the floor.
        kept = (np.abs(by_joint).max(1, initial=0) > 0.01) & (gaps.sizes < wanted + 0.015)
        basis = self.planner.spline.grid[0, 2 * gaps.rows[kept], :, None]
        return Bound(
            3 * (gaps.sizes - wanted)[kept],
            lambda: 3 * (basis * by_joint[kept, None]).reshape(len(basis), self.points.size),
        )

    def _ball_gaps(self) -> Bound:
        clearance, share = self.planner.clearance, self.task.conditions.lag_share
        freed, after = (part.ravel() for part in np.meshgrid([0, 3, 6], AFTER_S))
        times, after = self._times[freed] + after, after[:, None]
        balls = self._terms[freed, 4:7] + after * self._terms[freed, 7:]
        balls[:, 2] -= GRAVITY * after[:, 0] ** 2 / 2
        q = self.motion.states(times, share)[0]
        gaps = clearance.gaps(q, balls)
        on_arm = ~clearance.outside[gaps.geoms[:, 0]]
        gaps = type(gaps)(*(part[on_arm] for part in gaps))

        def slopes() -> np.ndarray:
            release = self._slopes[freed[gaps.rows]]
            ball = release[:, 4:7] + after[gaps.rows, None] * release[:, 7:]
            arm = self.motion.slopes(times, share)[0, gaps.rows]
            return 3 * (np.vecmat(gaps.normals, ball) + np.vecmat(clearance.slopes(q, gaps), arm))

        return Bound(3 * (gaps.sizes - min(_BALL_M, clearance.grip_m - 0.002)), slopes)
