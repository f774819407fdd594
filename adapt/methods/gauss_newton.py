"""Infer how the world differs from the simulation, and try next where most is left to learn.

The skill gives the model (`Aiming.infer`): its constants under their priors, and what they cannot
explain. This method keeps the trials, and chooses the next from the model's posterior.
"""

from dataclasses import dataclass

import numpy as np

from adapt.errors import check_range
from adapt.learning.regression import most_informative
from adapt.methods.protocol import ModelMethod
from adapt.skills.interfaces import Batch, Belief, Policy


@dataclass
class GaussNewtonConfig:
    steps: int = 6
    """Of Gauss-Newton at every fit: on a simulation's constants, or on the weights of DNN2."""

    def __post_init__(self) -> None:
        check_range("gauss_newton.steps", self.steps, 0, 1000)

    @property
    def budget(self) -> int:
        return 25


class GaussNewton(ModelMethod[Belief]):
    def __init__(
        self, start: Policy, budget: int, rng: np.random.Generator, config: GaussNewtonConfig
    ) -> None:
        super().__init__(start)
        self.config = config

    def fit(self) -> Belief:
        return self.aiming.infer(self.trials, self.outcomes, self.config.steps)

    def ask(self, count: int) -> Batch:
        # Past a hundred trials one more changes little, and batches keep the total time linear.
        spent = len(self.trials)
        return plan(self.model, max(count, spent // 10 * (spent >= 100)))[0]

    def policy(self) -> Policy:
        return self.model.policy() if self.hit.any() else self.start


def plan(belief: Belief, count: int) -> tuple[Batch, np.ndarray]:
    """The `count` most instructive trials, and the deviations (M, D) over the goals after them."""
    candidates, features, from_misses = belief.candidates()
    posterior, flat = belief.history.posterior, features.reshape(-1, features.shape[2])
    appeal = (1 - 0.99 * np.exp(-(from_misses**2))).prod(1)
    covariance = flat @ posterior.covariance @ flat.T
    chosen, variance = most_informative(covariance, posterior.noise, appeal, count)
    return candidates[chosen], np.sqrt(variance)


METHOD, CONFIG = GaussNewton, GaussNewtonConfig
