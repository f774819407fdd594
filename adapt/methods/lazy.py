"""The paper's baseline, lazy learning: try a random goal, retrain on that trial, repeat."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from adapt.learning.retraining import TrainingConfig
from adapt.methods.protocol import Procedure, Steps, retrained_on
from adapt.skills.interfaces import Batch, MapperPolicy


@dataclass
class LazyConfig:
    training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=0.01))

    @property
    def budget(self) -> int:
        return 200


class Lazy(Procedure[MapperPolicy]):
    memory: int | None = 1
    """How many of the latest trials each retraining uses."""

    def __init__(
        self, start: MapperPolicy, budget: int, rng: np.random.Generator, config: LazyConfig
    ) -> None:
        super().__init__(start, budget, rng)
        self.config = config

    def steps(self) -> Steps:
        remembered: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=self.memory)
        while True:
            goal = self.current.goals.at(self.rng.random((1, len(self.current.goals.low))))
            trial, outcome = yield Batch(goal, self.current.latents(goal))
            remembered.append((self.current.reached(trial, outcome), trial.latents))
            reached, latents = map(np.vstack, zip(*remembered, strict=True))
            self.current = retrained_on(self.current, reached, latents, self.config.training)


METHOD, CONFIG = Lazy, LazyConfig
