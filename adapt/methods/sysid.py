"""System identification: fit the simulation's constants by least squares, and trust it then."""

import functools
from dataclasses import dataclass

import numpy as np

from adapt.errors import check_range
from adapt.methods.protocol import ModelMethod
from adapt.skills.interfaces import Policy
from adapt.skills.solver import fit_constants


@dataclass
class SysidConfig:
    tolerance: float = 0.01
    """The error of an outcome, as a share of its scale, that costs as much as moving a constant by
    one standard deviation. It settles the constants that too few trials leave open."""

    def __post_init__(self) -> None:
        check_range("sysid.tolerance", self.tolerance, 1e-9, 10)

    @property
    def budget(self) -> int:
        return 25


class Sysid(ModelMethod[np.ndarray]):
    """The model is how many standard deviations each constant lies from its stated value."""

    def __init__(
        self, start: Policy, budget: int, rng: np.random.Generator, config: SysidConfig
    ) -> None:
        super().__init__(start)
        self.config = config

    def fit(self) -> np.ndarray:
        parameters, outcomes = self.aiming.observed(self.trials, self.outcomes)
        unit = self.config.tolerance * self.aiming.scale[:, None]

        def weigh(errors: np.ndarray) -> np.ndarray:
            return (errors / unit).reshape(outcomes.size, errors.shape[2])

        return fit_constants(self.aiming.skill, parameters, self.trials.goals, outcomes, weigh)

    def parameters(self, model: np.ndarray, goals: np.ndarray) -> np.ndarray:
        predict = functools.partial(self.aiming.skill.outcomes, deviations=model)
        return self.aiming.solve(predict, goals)


METHOD, CONFIG = Sysid, SysidConfig
