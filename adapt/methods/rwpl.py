"""The paper's method: retraining, with reward-weighted policy learning on the weights of DNN2 that
changed most."""

from dataclasses import dataclass, field

import numpy as np

from adapt.errors import check_range
from adapt.learning.network import Network
from adapt.learning.retraining import TrainingConfig
from adapt.methods.protocol import Procedure, Steps, retrained_on
from adapt.skills.interfaces import Batch, MapperPolicy

FIRST_TRIALS = 9


@dataclass
class RetrainConfig:
    targets: int = 16
    """M, the evenly spread goals of each iteration."""
    iterations: int = 9
    first_training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=1e4))
    training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=3e4))

    def __post_init__(self) -> None:
        check_range("targets of an iteration", self.targets, 1, 1000)
        check_range("iterations", self.iterations, 0, 1000)

    @property
    def budget(self) -> int:
        return FIRST_TRIALS + self.iterations * self.targets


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


class Rwpl(Procedure[MapperPolicy]):
    def __init__(
        self, start: MapperPolicy, budget: int, rng: np.random.Generator, config: RwplConfig
    ) -> None:
        super().__init__(start, budget, rng)
        self.config = config
        self.chosen = np.array([], int)
        """Where theta_RL stands in DNN2's parameters."""

    def steps(self) -> Steps:
        """Algorithm 1, after the first trials that it starts from."""
        config, before = self.config, self.current.mapper
        batch, outcomes = yield self._trials_of(self.current, FIRST_TRIALS, 0)
        self.current = self._train(self.current, batch, outcomes, config.first_training)
        self.chosen = most_changed(before, self.current.mapper, config.chosen)

        tried: list[tuple[float, np.ndarray]] = []
        noise, spent = config.noise, len(outcomes)
        while True:
            theta = self.current.mapper.parameters[self.chosen]
            theta = theta + noise * self.rng.standard_normal(len(theta))
            exploring = with_values(self.current, self.chosen, theta)
            batch, outcomes = yield self._trials_of(exploring, config.targets, spent)
            reward = self._mean_distance(batch, outcomes)
            trained = self._train(exploring, batch, outcomes, config.training)
            tried.append((reward, trained.mapper.parameters[self.chosen]))
            theta = reward_weighted(tried, config.best, config.sharpness)
            self.current = with_values(trained, self.chosen, theta)
            noise, spent = noise * config.decay, spent + len(outcomes)

    def _trials_of(self, policy: MapperPolicy, count: int, spent: int) -> Batch:
        """A budget that ends inside a batch gets fewer goals, still spread over the whole box."""
        box, left = policy.goals, self.budget - spent
        goals = box.scattered(left) if 0 < left < count else box.spanning(count)
        return Batch(goals, policy.latents(goals))

    def _train(
        self, policy: MapperPolicy, batch: Batch, outcomes: np.ndarray, training: TrainingConfig
    ) -> MapperPolicy:
        return retrained_on(policy, policy.reached(batch, outcomes), batch.latents, training)

    def _mean_distance(self, batch: Batch, outcomes: np.ndarray) -> float:
        """R. A miss counts as the width of the region, so that missing never pays."""
        distances = np.linalg.norm(batch.goals - self.current.reached(batch, outcomes), axis=1)
        return float(np.nan_to_num(distances, nan=self.current.region.size.max()).mean())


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


def with_values(policy: MapperPolicy, indices: np.ndarray, values: np.ndarray) -> MapperPolicy:
    """`policy` with `values` at these `indices` of DNN2's parameters."""
    parameters = policy.mapper.parameters.copy()
    parameters[indices] = values
    return policy.with_mapper(policy.mapper.with_parameters(parameters))


METHOD, CONFIG = Rwpl, RwplConfig
