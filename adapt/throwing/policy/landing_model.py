"""Where throws really land: the start policy's belief, plus what differing physics adds.

Servos, the tool and the ball all act before the ball is free, so they can only change its
velocity and position at release, and by amounts that depend on the throw, above all on its speed.
The rest is ballistics, which is known. So the error in x is modelled as

    sum over causes of  (how far that cause moves this landing) * (a smooth function of the throw)

which is linear in unknown weights, and nearly one-dimensional however wide the targets are.
"""

from collections.abc import Callable
from copy import replace
from typing import TYPE_CHECKING

import numpy as np

from adapt.learning.boxes import Box, Field
from adapt.learning.change import regress_in_time
from adapt.learning.network import levenberg_marquardt
from adapt.skills.interfaces import Batch
from adapt.skills.skill import Physics
from adapt.throwing import readings
from adapt.throwing.ballistics import GRAVITY, fly
from adapt.throwing.database.encoding import release_states
from adapt.throwing.policy.landings import kinematic_landings, landing_metric

if TYPE_CHECKING:
    from adapt.throwing.policy.aiming import AimTable
    from adapt.throwing.policy.policy import Policy

_CANDIDATES, _FORECAST, _REFIT = (57, 3), (29, 5), (12, 3)  # grids over x and z
_BEYOND_M = 0.25
_MISS_RADIUS = 0.1  # of the region's half width: throws this near to a miss probably miss too
# For each constant: the index of its feature, its value in the kinematic domain, and its unit.
_CONSTANTS = {
    "release_speed_share": (0, 1, 0.06),
    "release_angle_rad": (5, 0, 0.08),
    "release_x_m": (10, 0, 0.03),
    "release_z_m": (12, 0, 0.03),
    "drag_per_m": (14, 0, 0.02),
}
_WAVES = np.arange(1, 33)
_HALF_PERIOD = 3.0  # in units where the speeds of the region run from -1 to 1
# Hypotheses on what is left after a quadratic in speed: (share of the speed, smoothness, length).
_ROUGHNESS = [
    (share, *shape)
    for shape, shares in (((6.0, 1.2), (0.001, 0.005, 0.025)), ((1.5, 1.0), (0.001, 0.004, 0.016)))
    for share in shares
]
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(3)


class LandingModel:
    """The features of that model, and their priors. It holds those of the rows of `table`."""

    def __init__(self, table: AimTable) -> None:
        self.table, self.start = table, (start := table.start)
        _, velocity = self._releases(start.latents(start.workspace.region.grid(2, 2).reshape(4, 2)))
        speeds = np.linalg.norm(velocity, axis=1)
        self._middle, self._half = (speeds.max() + speeds.min()) / 2, np.ptp(speeds) / 2
        self._angle = np.arctan2(velocity[:, 1], velocity[:, 0]).mean()
        self.table_believed = self.believed(table.aims, table.latents, table.aims[:, 1])
        self.table_features = self.features(table.latents, table.aims[:, 1])
        self.priors = _priors(self.table_features.shape[1])
        # What may change between two throws: all causes a little, the ball's drag, or all anew.
        causes = np.arange(self.priors.shape[1]) <= (drag := _CONSTANTS["drag_per_m"][0])
        self.jumps = np.outer([0.2, 0.05, 1.5], causes)
        self.jumps[1, drag] = 4

    def believed(self, aims: np.ndarray, latents: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The x at `heights` before any new throw. `aims` are the targets that the start policy
        makes these throws for; one that was adapted elsewhere is taken at its word."""
        x = kinematic_landings(self.start.codec, latents, heights)
        if self.start.throws:
            x += aims[:, 0] - kinematic_landings(
                self.start.codec, self.start.latents(aims), aims[:, 1]
            )
        return x

    def features(self, latents: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """(N, P) in metres per standard deviation of each cause; the rough terms come last."""
        position, velocity = self._releases(latents)
        forward, rise = velocity.T
        flight = (fly(position, velocity, heights)[:, 0] - position[:, 0]) / forward
        glide = forward / np.maximum(GRAVITY * flight - rise, 0.3)  # x gained per metre of height
        faster, steeper = flight * (forward + glide * rise), flight * (glide * forward - rise)
        t = flight[:, None] * (_NODES + 1) / 2
        falling = rise[:, None] - GRAVITY * t
        slowed = np.hypot(forward[:, None], falling) * (forward[:, None] + glide[:, None] * falling)
        drag = (slowed * (flight[:, None] - t)) @ _NODE_WEIGHTS * flight / 2

        return self._by_weight(velocity, faster, steeper, np.ones_like(drag), glide, -drag)

    def release_rows(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """`readings.release_rows` for the throws of `batch`."""
        position, velocity = (np.insert(part, 1, 0, 1) for part in self._releases(batch.latents))
        none, one = np.zeros(len(batch)), np.ones(len(batch))

        def changed(*effects: np.ndarray) -> np.ndarray:
            return self._by_weight(velocity[:, ::2], *effects)

        forward, _, rise = velocity.T
        moved = [changed(none, none, one, none, none), changed(none, none, none, one, none)]
        turned = [changed(forward, -rise, *[none] * 3), changed(rise, forward, *[none] * 3)]
        moved, turned = (np.stack([x, 0 * x, z], 1) for x, z in (moved, turned))
        # The model is of the plane alone, so what happens across it is left out.
        seen = readings.padded(batch.read())
        seen[:, readings.POSITION][:, 1] = seen[:, readings.VELOCITY][:, 1] = 0
        changes = moved, turned, changed(*[none] * 4, one)[0]
        return readings.release_rows(seen, (position, velocity, 0.0), changes)

    def _by_weight(self, velocity: np.ndarray, *effects: np.ndarray) -> np.ndarray:
        """(N, P) from the `effects` (N,) of the speed's share, the angle, x, z and the drag."""
        faster, steeper, ahead, higher, drag = (effect[:, None] for effect in effects)
        forward, rise = velocity.T
        speed = (np.hypot(forward, rise) - self._middle) / self._half
        angle = (np.arctan2(rise, forward) - self._angle) / 0.1
        one = np.ones_like(speed)
        trend = np.column_stack(
            [one, 0.5 * speed, 0.15 * speed**2, 0.1 * angle, 0.05 * angle * speed]
        )
        waves = np.sin(np.outer(speed + _HALF_PERIOD / 2, _WAVES * np.pi / _HALF_PERIOD))
        return np.column_stack(
            [
                0.06 * faster * trend,
                0.08 * steeper * trend,
                0.03 * ahead * trend[:, :2],  # the release point, or the tape measure, is off in x
                0.03 * higher * trend[:, :2],  # or in z
                0.02 * drag,
                faster * waves,
                2 * steeper * waves,
            ]
        )

    def _releases(self, latents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return release_states(self.start.codec.decode(latents))


class LandingBelief:
    """Throwing's `Belief`, from the throws of `batch`, with (x, z) `landings` at any heights."""

    def __init__(self, model: LandingModel, batch: Batch, landings: np.ndarray, steps: int) -> None:
        self.model, self.table, self.start, self.steps = model, model.table, model.start, steps
        aims = self.table.aims_of(batch.latents, batch.goals[:, 1])
        self._missed = aims[np.isnan(landings[:, 0])]
        errors = landings[:, 0] - model.believed(aims, batch.latents, landings[:, 1])
        usable = np.flatnonzero(np.isfinite(errors))
        features = model.features(batch.latents[usable], landings[usable, 1])[:, None]
        weights, least = readings.landing_weights(readings.padded(batch.read())[usable, :1])
        features, y = features * weights[..., None], errors[usable, None] * weights
        history = regress_in_time(features, y, model.priors, model.jumps, least_noise=least)
        # A start policy that was adapted elsewhere says where its throws land, not how they leave.
        if batch.read().shape[1] == readings.SIZE and len(usable) and not self.start.throws:
            history = readings.given_releases(history, *model.release_rows(batch[usable]))
        self.history, self.posterior = history.among(usable), history.posterior
        self._landed = model.table_believed + model.table_features @ self.posterior.mean

    def physics(self) -> Physics:
        mean, deviation = self.posterior.mean, np.sqrt(self.posterior.covariance.diagonal())
        return {
            name: (float(value + unit * mean[index]), float(unit * deviation[index]))
            for name, (index, value, unit) in _CONSTANTS.items()
        }

    def candidates(self) -> tuple[Batch, np.ndarray, np.ndarray]:
        targets = self.start.goals.grid(*_CANDIDATES).reshape(-1, 2)
        aims, normalise = self.table.aims_for(self._landed, targets), self.start.region.normalise
        latents = self.start.latents(aims)
        features = np.nan_to_num(self.model.features(latents, aims[:, 1]))
        apart = (normalise(aims)[:, None] - normalise(self._missed)) * [1, 0.2]
        return (
            Batch(targets, latents),
            features[:, None],
            np.linalg.norm(apart, axis=2) / _MISS_RADIUS,
        )

    def policy(self) -> Policy:
        policy = self._refit()
        return replace(policy, fields=policy.fields | {"expected_error": self.forecast(policy)})

    def forecast(self, policy: Policy) -> Field:
        """The error to expect of any policy over the targets, in metres."""
        box = self.start.goals
        targets = box.grid(*_FORECAST).reshape(-1, 2)
        latents, heights = policy.latents(targets), targets[:, 1]
        features = self.model.features(latents, heights)
        believed = self.model.believed(self.table.aims_of(latents, heights), latents, heights)
        bias = believed + features @ self.posterior.mean - targets[:, 0]
        # A last landing that fits no others is as likely the first in a changed world as wild.
        spread = np.hypot(self.posterior.deviation(features), self.history.surprise)
        error = np.hypot(bias, np.sqrt(2 / np.pi) * spread)
        return Field(box, np.nan_to_num(error, nan=box.size[0]).reshape(_FORECAST))

    def _refit(self) -> Policy:
        """DNN2, moved from the start policy's weights onto the throws that hit the targets.

        Every throw enters through the posterior, which has weighed it against the noise.
        """
        start, table, box = self.start, self.table, self.start.goals
        # Past the targets too, as far as throws reach, so that another adaptation can start here.
        reach = self._landed.reshape(table.grid.shape[:2])
        near, far = np.nanmin(reach, axis=0).max(), np.nanmax(reach, axis=0).min()
        low, high = np.clip([box.low[0] - _BEYOND_M, box.high[0] + _BEYOND_M], near, far)
        box = Box.around(np.array([box.low, box.high, [low, box.low[1]], [high, box.low[1]]]))

        def wanted(targets: np.ndarray) -> np.ndarray:
            return start.latents(table.aims_for(self._landed, targets))

        targets = box.grid(*_REFIT).reshape(-1, 2)
        latents = wanted(targets)
        metric = landing_metric(start.codec, latents, targets)
        x, mapper, damping = start.region.normalise(targets), start.mapper, 1e-4
        for _ in range(self.steps):
            mapper, damping = levenberg_marquardt(mapper, x, latents, metric, damping)
        return _trimmed(replace(start, mapper=mapper, fields={}), box, table.grid.shape[:2], wanted)


def _trimmed(
    policy: Policy, box: Box, shape: tuple[int, ...], wanted: Callable[[np.ndarray], np.ndarray]
) -> Policy:
    """`policy` with the offsets that make it throw exactly as far as the `wanted` latent vectors.

    They take up what DNN2 is too small to fit, such as the kink where the ball clears the lip.
    """
    targets = box.grid(*shape).reshape(-1, 2)

    def distance(latents: np.ndarray) -> np.ndarray:
        return kinematic_landings(policy.codec, latents, targets[:, 1])

    goal, first = distance(wanted(targets)), distance(policy.latents(targets))
    slope = ((distance(policy.latents(targets + np.array([1e-4, 0]))) - first) / 1e-4).clip(0.3)
    offsets = np.nan_to_num((goal - first) / slope)
    offsets += np.nan_to_num(
        (goal - distance(policy.latents(targets + np.outer(offsets, [1, 0])))) / slope
    )
    return replace(policy, fields={"offset": Field(box, offsets.reshape(shape))})


def _priors(count: int) -> np.ndarray:
    """The waves get the spectrum of a Matern process, for each hypothesis."""
    rows = []
    for share, smoothness, length in _ROUGHNESS:
        frequency = _WAVES * np.pi / _HALF_PERIOD
        power = (2 * smoothness / length**2 + frequency**2) ** -(smoothness + 0.5)
        waves = share * np.sqrt(2 * power / power.sum())
        rows.append(np.concatenate([np.ones(count - 2 * len(waves)), waves, waves]))
    return np.array(rows)
