"""Millimetres in a handful of throws: infer how the physics differs, refit DNN2 to that by
Gauss-Newton, and throw next where the most is left to learn."""

import functools
from copy import replace
from dataclasses import dataclass

import numpy as np

from adapt.errors import check_range
from adapt.throwing.aiming import AimTable, trimmed
from adapt.throwing.landing_model import LandingModel
from adapt.throwing.methods import Throws
from adapt.throwing.network import levenberg_marquardt
from adapt.throwing.policy import Policy, landing_metric
from adapt.throwing.regression import Posterior, most_informative
from adapt.throwing.targets import Box, Field

_CANDIDATES, _FORECAST, _REFIT = (57, 3), (29, 5), (12, 3)  # grids over x and z
_BEYOND_M = 0.25
_MISS_RADIUS = 0.1  # of the region's half width: throws this near to a miss probably miss too


@dataclass
class GaussNewtonConfig:
    steps: int = 6
    """Of Gauss-Newton on DNN2's weights, from the start policy's, at every refit."""

    def __post_init__(self) -> None:
        check_range("gauss_newton.steps", self.steps, 0, 1000)

    @property
    def budget(self) -> int:
        return 25


class GaussNewton:
    def __init__(
        self, start: Policy, budget: int, rng: np.random.Generator, config: GaussNewtonConfig
    ) -> None:
        self.start, self.config = start, config
        self.model, self.table = LandingModel(start), AimTable(start)
        aims, latents = self.table.aims, self.table.latents
        self._believed = self.model.believed(aims, latents, aims[:, 1])
        self._features = self.model.features(latents, aims[:, 1])
        self._aims, self._latents, self._landings = aims[:0], latents[:0], aims[:0]

    @functools.cached_property
    def posterior(self) -> Posterior:
        return self.model.fit(self._aims, self._latents, self._landings)

    def ask(self, count: int) -> Throws:
        # Past a hundred throws one more changes little, and batches keep the total time linear.
        return self.plan(max(count, len(self._aims) // 10 * (len(self._aims) >= 100)))[0]

    def tell(self, throws: Throws, landings: np.ndarray) -> None:
        aims = self.table.aims_of(throws.latents, throws.targets[:, 1])
        self._aims = np.vstack([self._aims, aims])
        self._latents = np.vstack([self._latents, throws.latents])
        self._landings = np.vstack([self._landings, landings])
        vars(self).pop("posterior", None)

    def plan(self, count: int) -> tuple[Throws, np.ndarray]:
        """The `count` most instructive throws, and the deviations over the targets after them."""
        targets = self.start.workspace.planar_targets.grid(*_CANDIDATES).reshape(-1, 2)
        aims = self.table.aims_for(self._landed(), targets)
        latents = self.start.latents(aims)
        features = np.nan_to_num(self.model.features(latents, aims[:, 1]))
        normalise = self.start.workspace.region.normalise
        missed = normalise(self._aims[np.isnan(self._landings[:, 0])])
        apart = np.linalg.norm((normalise(aims)[:, None] - missed) * [1, 0.2], axis=2)
        appeal = (1 - 0.99 * np.exp(-((apart / _MISS_RADIUS) ** 2))).prod(1)
        covariance = features @ self.posterior.covariance @ features.T
        chosen, variance = most_informative(covariance, self.posterior.noise, appeal, count)
        return Throws(targets[chosen], latents[chosen]), np.sqrt(variance)

    def policy(self) -> Policy:
        if not np.isfinite(self._landings[:, 0]).any():
            return self.start
        policy = self._refit()
        return replace(policy, fields=policy.fields | {"expected_error": self.forecast(policy)})

    def forecast(self, policy: Policy) -> Field:
        """The error to expect of any policy over the targets, given the throws so far."""
        box = self.start.workspace.planar_targets
        grid = box.grid(*_FORECAST)
        targets = grid.reshape(-1, 2)
        latents, heights = policy.latents(targets), targets[:, 1]
        features = self.model.features(latents, heights)
        believed = self.model.believed(self.table.aims_of(latents, heights), latents, heights)
        bias = believed + features @ self.posterior.mean - targets[:, 0]
        error = np.hypot(bias, np.sqrt(2 / np.pi) * self.posterior.deviation(features))
        return Field(box, np.nan_to_num(error, nan=box.size[0]).reshape(_FORECAST))

    def _refit(self) -> Policy:
        """DNN2, moved from the start policy's weights onto the throws that hit the targets.

        Every throw enters through the posterior, which has weighed it against the noise.
        """
        start, table, landed = self.start, self.table, self._landed()
        # Past the targets too, as far as throws reach, so that another adaptation can start here.
        reach = landed.reshape(table.grid.shape[:2])
        near, far = np.nanmin(reach, axis=0).max(), np.nanmax(reach, axis=0).min()
        box = start.workspace.planar_targets
        low, high = np.clip([box.low[0] - _BEYOND_M, box.high[0] + _BEYOND_M], near, far)
        box = Box.around(np.array([box.low, box.high, [low, box.low[1]], [high, box.low[1]]]))

        def wanted(targets: np.ndarray) -> np.ndarray:
            return start.latents(table.aims_for(landed, targets))

        targets = box.grid(*_REFIT).reshape(-1, 2)
        latents = wanted(targets)
        metric = landing_metric(start.codec, latents, targets[:, 1])
        x, mapper, damping = start.workspace.region.normalise(targets), start.mapper, 1e-4
        for _ in range(self.config.steps):
            mapper, damping = levenberg_marquardt(mapper, x, latents, metric, damping)
        return trimmed(replace(start, mapper=mapper, fields={}), box, wanted)

    def _landed(self) -> np.ndarray:
        return self._believed + self._features @ self.posterior.mean
