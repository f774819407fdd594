"""The paper's baseline, lazy learning: throw at a random target, retrain on that throw, repeat."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from adapt.throwing.hindsight import TrainingConfig, at_heights, retrained
from adapt.throwing.methods import Procedure, Steps, Throws
from adapt.throwing.policy import Policy


@dataclass
class LazyConfig:
    training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=0.01))

    @property
    def budget(self) -> int:
        return 200


class Lazy(Procedure):
    memory: int | None = 1
    """How many of the latest throws each retraining uses."""

    def __init__(
        self, start: Policy, budget: int, rng: np.random.Generator, config: LazyConfig
    ) -> None:
        super().__init__(start, budget, rng)
        self.config = config

    def steps(self) -> Steps:
        remembered: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=self.memory)
        while True:
            target = self.current.workspace.planar_targets.at(self.rng.random((1, 2)))
            throw, landing = yield Throws(target, self.current.latents(target))
            landing = at_heights(self.current, throw.latents, landing, throw.targets[:, 1])
            remembered.append((landing, throw.latents))
            landings, latents = map(np.vstack, zip(*remembered, strict=True))
            self.current = retrained(self.current, landings, latents, self.config.training)
