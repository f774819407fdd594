"""What landings say of the world that a whole arm throws in.

    landing = the plan's physics(command, delay, drag, lag) + release errors + noise

The first part goes back into the planner. Release errors are those of the ball's speed, direction
and place as it comes free, each a smooth function of the goal; they become a shift of the aim. All
but the delay are nearly linear. A good throw hardly shows its delay until the ball leaves outside
the window, so delays are compared on a grid, by their evidence.
"""

import itertools
from copy import replace
from typing import TYPE_CHECKING

import numpy as np

from adapt.learning.boxes import Field
from adapt.learning.change import regress_in_time
from adapt.learning.regression import regress
from adapt.skills.interfaces import Batch
from adapt.skills.skill import Physics
from adapt.throwing import readings
from adapt.throwing.ballistics import fly
from adapt.throwing.whole_arm.planning.release import DELAY_DOUBT_S, USUAL_DRAG

if TYPE_CHECKING:
    from adapt.throwing.whole_arm.learning.policy import WholeArmPolicy

GRID = (7, 13, 3)
"""Of a policy's fields, over its goals."""
CAUSES = {
    "drag_per_m": 0.02,
    "release_speed_share": 0.03,
    "release_angle_rad": 0.03,
    "release_heading_rad": 0.03,
    "release_x_m": 0.02,
    "release_y_m": 0.02,
    "release_z_m": 0.02,
}
"""What may move a landing, and a large change of each."""
_DRAG, _LAG = 0, len(CAUSES)  # among the features
_DELAYS = np.linspace(-0.09, 0.09, 19)  # seconds from the guess
_CANDIDATES = 75
_MISS_RADIUS_M = 0.1
_DELAY = 3  # its place in a latent vector
_REQUEST = 7  # numbers of a latent vector, before the throw as it was executed


def effects(
    position: np.ndarray, velocity: np.ndarray, heights: np.ndarray, policy: WholeArmPolicy
) -> np.ndarray:
    """(N, 2, causes) how far each of `CAUSES` moves the landings of these launches (N, 3)."""
    drag, step = policy.conditions.drag_per_m, 1e-3
    shifted, turned = _changes(velocity)
    moved = fly(position + step * shifted, velocity + step * turned, heights, drag)
    plain, moved[_DRAG] = (
        moved[_DRAG].copy(),
        fly(position, velocity, heights, drag + step * CAUSES["drag_per_m"]),
    )
    return np.nan_to_num(moved - plain)[..., :2].transpose(1, 2, 0) / step


def _changes(velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(causes, N, 3) twice: how each of `CAUSES` changes a release's position and `velocity`."""
    left = np.cross([0, 0, 1], velocity)
    up = np.cross(velocity, left / np.linalg.norm(left, axis=1, keepdims=True).clip(1e-9))
    sizes = np.array(list(CAUSES.values()))[:, None, None]
    turned = sizes * np.array([0 * up, velocity, up, left, 0 * up, 0 * up, 0 * up])
    return sizes * np.eye(len(sizes), 3, -4)[:, None] + 0 * turned, turned


def _weighing(seen: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, float]:
    """(N, 2, 2) that make the noise of landings alike, and the least that it can then be."""
    weights, least = readings.landing_weights(seen[:, readings.ERRORS])
    if not least:
        return np.tile(np.eye(2), (len(seen), 1, 1)), least
    x, y = velocity[:, :2].T / np.hypot(*velocity[:, :2].T)
    return weights[..., None] * np.moveaxis([[x, y], [-y, x]], 2, 0), least


class WholeArmBelief:
    """A whole arm's `Belief`, from the throws of `batch` and their `outcomes` as goals.

    Attributes:
        conditions: The delay, the drag and the lag as they are now believed.
    """

    def __init__(
        self, start: WholeArmPolicy, batch: Batch, outcomes: np.ndarray, steps: int
    ) -> None:
        self.start, self.workspace, self.conditions = start, start.workspace, start.conditions
        hit = np.isfinite(outcomes).all(1)
        self._missed, self._count = batch.goals[~hit], len(batch)
        goals, landings = batch.goals[hit], self.workspace.targets.points(outcomes[hit])
        throws = [start.executed(latent[_REQUEST:]) for latent in batch.latents[hit]]
        self._powers = start.goals.monomials(2)[1:]
        priors, jumps = self._priors()

        # The held ball without lag and with it, at each delay: (N, delays, 2, 3) each.
        delays = (start.conditions.delay_s + _DELAYS).clip(0)
        held = [
            [motion.ball(opens + delays, share) for share in (0, 1)] for motion, opens in throws
        ]
        position, velocity = np.reshape(held, (-1, 2, 2, len(delays), 3)).transpose(2, 0, 3, 1, 4)
        doubt = max(start.conditions.delay_doubt_s, DELAY_DOUBT_S / 2)
        # Heavy tails: a guess may be far off.
        prior = -2.5 * np.log1p((_DELAYS / doubt) ** 2 / 2.4)
        shares, middle = _normalised(prior), len(delays) // 2
        seen = readings.padded(batch.read())[hit]
        weighed, least = _weighing(seen, velocity[:, middle, 1])
        for _ in range(1 + (steps > 1 and hit.any())):
            believed = replace(start, conditions=self.conditions)
            ends = fly(position, velocity, landings[:, 2, None, None], self.conditions.drag_per_m)
            lag = (ends[:, :, 1] - ends[:, :, 0])[..., :2]
            launch = position[:, middle, 1], velocity[:, middle, 1]
            features = self._features(
                goals, effects(*launch, landings[:, 2], believed), lag[:, middle]
            )
            errors = (landings + start.shifts(goals))[:, None, :2] - ends[:, :, 0, :2]
            errors = np.nan_to_num(errors - start.conditions.lag_share * lag, nan=1.0)
            errors += features[:, None, :, _DRAG] * self._deviations(believed)[_DRAG]
            features, errors = weighed @ features, errors @ weighed.mT
            if hit.any():
                shares = _normalised(prior + self._evidences(features, errors, priors))
            # A start policy that was adapted elsewhere says only where its throws land.
            if released := np.isfinite(seen).all(1).any() and not start.throws:
                states = (np.tensordot(state, shares, (1, 0)) for state in (position, velocity))
                releases = self._release_rows(goals, seen, *states)
                landed = (part / np.hypot(3 * least, 0.004) for part in (features, shares @ errors))
                both = map(np.hstack, zip(releases, landed, strict=True))
                priors = readings.plausible(priors, *both)
            self.history = regress_in_time(features, shares @ errors, priors, jumps, None, least)
            if released:
                self.history = readings.given_releases(self.history, *releases)
            self.posterior, mean = self.history.posterior, self.history.posterior.mean
            delay = float(shares @ delays)
            self.conditions = replace(
                start.conditions,
                delay_s=delay,
                delay_doubt_s=float(np.hypot(np.sqrt(shares @ (delays - delay) ** 2), 0.003)),
                drag_per_m=float(
                    np.clip(start.conditions.drag_per_m + CAUSES["drag_per_m"] * mean[_DRAG], 0, 1)
                ),
                lag_share=float(np.clip(start.conditions.lag_share + mean[_LAG], 0, 3)),
            )
        self.history = self.history.among(np.flatnonzero(hit))

    def physics(self) -> Physics:
        mean, deviation = self.posterior.mean, np.sqrt(self.posterior.covariance.diagonal().clip(0))
        found = {
            name: (float(size * mean[index]), float(size * deviation[index]))
            for index, (name, size) in enumerate(CAUSES.items())
        }
        speed, doubt = found["release_speed_share"]
        return found | {
            "release_speed_share": (1 + speed, doubt),
            "drag_per_m": (self.conditions.drag_per_m, found["drag_per_m"][1]),
            "release_delay_s": (self.conditions.delay_s, self.conditions.delay_doubt_s),
            "lag_share": (self.conditions.lag_share, float(deviation[_LAG])),
        }

    def candidates(self) -> tuple[Batch, np.ndarray, np.ndarray]:
        goals = self.start.goals.spanning(_CANDIDATES)
        apart = np.linalg.norm(goals[:, None] - self._missed, axis=2) / _MISS_RADIUS_M
        # Too early a release can look just like too late a one. Opening the gripper sooner and
        # later by turns, by as much as is in doubt, tells them apart.
        latents, sides = self.policy().latents(goals), (-1) ** self._count
        latents[:, _DELAY] += sides * self.conditions.delay_doubt_s * (self._count > 0)
        return Batch(goals, latents), self._planned_features(goals), apart

    def policy(self) -> WholeArmPolicy:
        box, doubt = self.start.goals, self.physics()["lag_share"][1]
        policy = replace(self.start, conditions=self.conditions, lag_doubt=doubt)
        goals = box.grid(*GRID).reshape(-1, 3)
        features = self._planned_features(goals)
        left = features @ (self.posterior.mean - self._deviations(policy))
        shifts = self.start.shifts(goals)[:, :2] - left
        values = {"shift_x": shifts[:, 0], "shift_y": shifts[:, 1]}
        values["expected_error"] = self._distances(features, 0 * left)
        return replace(policy, fields={k: Field(box, v.reshape(GRID)) for k, v in values.items()})

    def forecast(self, policy: WholeArmPolicy) -> Field:
        """The error to expect of any policy, in metres over the goals' first axis and z."""
        box, shape = self.start.goals, (5, 3, 3)
        goals = box.grid(*shape).reshape(-1, 3)
        targets, aims = self.workspace.targets.points(goals), policy.latents(goals)
        if policy.networks:
            free = np.array([self.workspace.planner.spline.free_s])
            aims = np.vstack(
                [
                    policy.motion(points).landings(free, height, policy.conditions)
                    for points, height in zip(policy.decode(aims), goals[:, 2], strict=True)
                ]
            )
        features = self._planned_features(goals)
        bias = (aims[:, :3] - self.start.shifts(goals) - targets)[:, :2]
        bias += features @ (self.posterior.mean - self._deviations(policy))
        errors = np.nan_to_num(self._distances(features, bias), nan=1.0).reshape(shape).mean(1)
        return Field(replace(box, low=box.low[::2], high=box.high[::2]), errors)

    def _release_rows(
        self, goals: np.ndarray, seen: np.ndarray, position: np.ndarray, velocity: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """`readings.release_rows`. The held ball's states are (N, 2, 3): without lag, and with."""
        conditions = self.start.conditions
        lags = [state[:, 1] - state[:, 0] for state in (position, velocity)]
        launch = [
            s[:, 0] + conditions.lag_share * lag
            for s, lag in zip((position, velocity), lags, strict=True)
        ]
        moved, turned = (
            self._features(goals, np.moveaxis(change, 0, 2), lag)
            for change, lag in zip(_changes(launch[1]), lags, strict=True)
        )
        drag = CAUSES["drag_per_m"] * np.eye(moved.shape[2])[_DRAG]
        planned = launch[0], launch[1], conditions.drag_per_m
        return readings.release_rows(seen, planned, (moved, turned, drag))

    def _distances(self, features: np.ndarray, bias: np.ndarray) -> np.ndarray:
        # A last landing that fits no others is as likely the first in a changed world as wild.
        variance = (self.posterior.deviation(features) ** 2).sum(1) + self.history.surprise**2 / 2
        return np.sqrt((bias**2).sum(1) + np.pi / 4 * variance)

    def _deviations(self, policy: WholeArmPolicy) -> np.ndarray:
        """The weights that stand for what `policy` plans with, beyond what the start does."""
        weights = np.zeros(_LAG + 1 + 3 * len(self._powers))
        own, start = policy.conditions, self.start.conditions
        weights[_DRAG] = (own.drag_per_m - start.drag_per_m) / CAUSES["drag_per_m"]
        weights[_LAG] = own.lag_share - start.lag_share
        return weights

    def _planned_features(self, goals: np.ndarray) -> np.ndarray:
        """Those of the repertoire's throws, whose commands alone miss by what the lag adds."""
        targets, heights = self.workspace.targets.points(goals), goals[:, 2]
        position, velocity = self.workspace.launches(self.workspace.drafts(targets))
        believed = replace(self.start, conditions=self.conditions)
        lag = targets - fly(position, velocity, heights, USUAL_DRAG)
        return self._features(goals, effects(position, velocity, heights, believed), lag[:, :2])

    def _features(self, goals: np.ndarray, moves: np.ndarray, lag: np.ndarray) -> np.ndarray:
        """(N, 2, F): `CAUSES`, the lag, and how speed, angle and heading vary with the goal."""
        trends = (self.start.goals.normalise(goals)[:, None] ** self._powers).prod(2)
        varying = moves[:, :, 1:4, None] * trends[:, None, None]
        return np.dstack(
            [moves, np.nan_to_num(lag), varying.reshape(*moves.shape[:2], 3 * len(self._powers))]
        )

    def _priors(self) -> tuple[np.ndarray, np.ndarray]:
        """Hypotheses, from a world that differs from the plan by its drag alone to a rough one."""
        degrees, priors = np.tile(self._powers.sum(1), 3), []
        lags = (0.03,) if self.start.servos.logs else (0.03, 0.5)
        for drag, lag, size, decay in itertools.product(
            (0.6, 3), lags, (0.015, 0.06, 0.25, 1.2), (0.08, 0.3)
        ):
            priors.append([drag, *[size] * (_LAG - 1), lag, *size * decay**degrees])
        # What may change between two throws: the ball's drag, all causes a little, or all anew.
        jumps = np.outer([0.03, 0.2, 1.0], np.arange(len(priors[0])) < _LAG)
        jumps[0, _DRAG] = 3
        return np.array(priors), jumps

    @staticmethod
    def _evidences(features: np.ndarray, errors: np.ndarray, priors: np.ndarray) -> np.ndarray:
        flat = features[-40:].reshape(-1, features.shape[2])
        return np.array(
            [regress(flat, y.ravel(), priors[::2]).evidence for y in errors[-40:].swapaxes(0, 1)]
        )


def _normalised(logarithms: np.ndarray) -> np.ndarray:
    return np.exp(logarithms - np.logaddexp.reduce(logarithms))
