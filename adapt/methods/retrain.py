"""RWPL without its RL step: the same trials and the same retraining, and nothing else."""

import numpy as np

from adapt.methods.rwpl import RetrainConfig, Rwpl, RwplConfig
from adapt.skills.interfaces import MapperPolicy


class Retrain(Rwpl):
    def __init__(
        self, start: MapperPolicy, budget: int, rng: np.random.Generator, config: RetrainConfig
    ) -> None:
        # With no parameters chosen, neither the noise nor the update has anything to act on.
        super().__init__(start, budget, rng, RwplConfig(**vars(config), chosen=0))


METHOD, CONFIG = Retrain, RetrainConfig
