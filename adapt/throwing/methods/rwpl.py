"""The paper's method: retraining, with reward-weighted policy learning on the weights of DNN2 that
changed most."""

from copy import replace
from dataclasses import dataclass, field

import numpy as np

from adapt.errors import check_range
from adapt.throwing.hindsight import TrainingConfig, at_heights, retrained
from adapt.throwing.methods import Procedure, Steps, Throws
from adapt.throwing.network import Network
from adapt.throwing.policy import Policy

FIRST_THROWS = 9


@dataclass
class RetrainConfig:
    targets: int = 16
    """M, the evenly spread targets of each iteration."""
    iterations: int = 9
    first_training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=1e4))
    training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=3e4))

    def __post_init__(self) -> None:
        check_range("targets of an iteration", self.targets, 1, 1000)
        check_range("iterations", self.iterations, 0, 1000)

    @property
    def budget(self) -> int:
        return FIRST_THROWS + self.iterations * self.targets


@dataclass
class RwplConfig(RetrainConfig):
    first_training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=1e6))
    training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=3))
    chosen: int = 15
    """N: that many weights, and that many biases, are searched by RL."""
    noise: float = 0.0002
    decay: float = 0.8
    best: int = 3
    """How many of the best parameter sets so far the update averages."""
    sharpness: float = 4.0
    """A set weighs (the least mean distance / its own) to this power."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for key, low, high in _RANGES:
            check_range(f"rwpl.{key}", getattr(self, key), low, high)


_RANGES = [
    ("chosen", 0, 500),
    ("noise", 0, 1),
    ("decay", 0, 1),
    ("best", 1, 1000),
    ("sharpness", 0, 100),
]


class Rwpl(Procedure):
    def __init__(
        self, start: Policy, budget: int, rng: np.random.Generator, config: RwplConfig
    ) -> None:
        super().__init__(start, budget, rng)
        self.config = config
        self.chosen = np.array([], int)
        """Where theta_RL stands in DNN2's parameters."""

    def steps(self) -> Steps:
        """Algorithm 1, after the first throws that it starts from."""
        config, before = self.config, self.current.mapper
        throws, landings = yield self._throws_at(self.current, FIRST_THROWS, 0)
        self.current = self._train(self.current, throws, landings, config.first_training)
        self.chosen = most_changed(before, self.current.mapper, config.chosen)

        tried: list[tuple[float, np.ndarray]] = []
        noise, spent = config.noise, len(landings)
        while True:
            theta = self.current.mapper.parameters[self.chosen]
            theta = theta + noise * self.rng.standard_normal(len(theta))
            exploring = with_values(self.current, self.chosen, theta)
            throws, landings = yield self._throws_at(exploring, config.targets, spent)
            reward = self._mean_distance(throws, landings)
            trained = self._train(exploring, throws, landings, config.training)
            tried.append((reward, trained.mapper.parameters[self.chosen]))
            theta = reward_weighted(tried, config.best, config.sharpness)
            self.current = with_values(trained, self.chosen, theta)
            noise, spent = noise * config.decay, spent + len(landings)

    def _throws_at(self, policy: Policy, count: int, spent: int) -> Throws:
        """A budget that ends inside a batch gets fewer targets, still spread over the whole box."""
        box, left = policy.workspace.planar_targets, self.budget - spent
        targets = box.scattered(left) if 0 < left < count else box.even(count)
        return Throws(targets, policy.latents(targets))

    def _landed(self, throws: Throws, landings: np.ndarray) -> np.ndarray:
        return at_heights(self.current, throws.latents, landings, throws.targets[:, 1])

    def _train(
        self, policy: Policy, throws: Throws, landings: np.ndarray, training: TrainingConfig
    ) -> Policy:
        return retrained(policy, self._landed(throws, landings), throws.latents, training)

    def _mean_distance(self, throws: Throws, landings: np.ndarray) -> float:
        """R. A miss counts as the width of the region, so that missing never pays."""
        distances = np.linalg.norm(throws.targets - self._landed(throws, landings), axis=1)
        return float(np.nan_to_num(distances, nan=self.current.workspace.region.size[0]).mean())


def most_changed(before: Network, after: Network, count: int) -> np.ndarray:
    """The indices of the `count` weights, then of the `count` biases, that differ most."""
    order = np.argsort(-np.abs(after.parameters - before.parameters), kind="stable")
    is_bias = before.is_bias[order]
    return np.concatenate([order[~is_bias][:count], order[is_bias][:count]])


def reward_weighted(
    tried: list[tuple[float, np.ndarray]], best: int, sharpness: float
) -> np.ndarray:
    """PoWER's update. The paper's reward is a distance, so the weights fall as it grows."""
    distances, sets = zip(*sorted(tried, key=lambda entry: entry[0])[:best], strict=True)
    floored = np.maximum(distances, 1e-9)
    return np.average(sets, axis=0, weights=(floored[0] / floored) ** sharpness)


def with_values(policy: Policy, indices: np.ndarray, values: np.ndarray) -> Policy:
    parameters = policy.mapper.parameters.copy()
    parameters[indices] = values
    return replace(policy, mapper=policy.mapper.with_parameters(parameters))
