"""The usual outside baseline: a Gaussian process on the simulation's error, inverted to aim."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from adapt.errors import check_choice, check_range
from adapt.methods.protocol import ModelMethod
from adapt.skills.interfaces import Batch, Policy


@dataclass
class ResidualConfig:
    smoothness: float = 2.5
    """Matern's nu; above 10 it is the squared exponential."""
    degree: int = 0
    """Of a polynomial trend."""
    design: str = "variance"
    """Try the goal that the process is least sure of, or follow a `scattered` sequence."""

    def __post_init__(self) -> None:
        check_range("residual.smoothness", self.smoothness, 0.5, 100)
        check_range("residual.degree", self.degree, 0, 5)
        check_choice("residual.design", self.design, ("variance", "scattered"))

    @property
    def budget(self) -> int:
        return 25


class Residual(ModelMethod[dict[int, Any]]):
    """scikit-learn's process from the simulated outcome to its error, by marginal likelihood.

    The model is one process for each number of the outcome that has an error.
    """

    def __init__(
        self, start: Policy, budget: int, rng: np.random.Generator, config: ResidualConfig
    ) -> None:
        super().__init__(start)
        self.config = config

    def fit(self) -> dict[int, Any]:
        parameters, outcomes = self.aiming.observed(self.trials, self.outcomes)
        simulated = self.aiming.skill.outcomes(parameters, self.trials.goals)
        hit = np.isfinite(outcomes - simulated).all(1)
        errors = (outcomes - simulated)[hit]
        return {
            int(axis): self._process(simulated[hit], errors[:, axis] / self._unit[axis])
            for axis in np.flatnonzero(np.abs(errors).max(0, initial=0) > 1e-9)
        }

    def ask(self, count: int) -> Batch:
        box, aiming = self.start.goals, self.aiming
        goals = box.scattered(len(self.trials) + 1)[-1:]
        # After a miss the variance is unchanged, and would ask for the same trial again.
        if self.config.design == "variance" and self.model and self.hit[-1]:
            goals = box.spanning(105)
            simulated = aiming.skill.outcomes(self.parameters(self.model, goals), goals)
            inputs = self._scaled(np.nan_to_num(simulated))
            doubt = sum(p.predict(inputs, return_std=True)[1] ** 2 for p in self.model.values())
            goals = goals[[np.argmax(doubt * np.isfinite(simulated[:, 0]))]]
        return aiming.batch(goals, self.parameters(self.model, goals))

    def parameters(self, model: dict[int, Any], goals: np.ndarray) -> np.ndarray:
        def predict(parameters: np.ndarray, goals: np.ndarray) -> np.ndarray:
            outcomes = self.aiming.skill.outcomes(parameters, goals)
            inputs = self._scaled(np.nan_to_num(outcomes))
            for axis, process in model.items():
                outcomes[:, axis] += process.predict(inputs) * self._unit[axis]
            return outcomes

        return self.aiming.solve(predict, goals)

    def _process(self, simulated: np.ndarray, errors: np.ndarray) -> Any:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.gaussian_process import GaussianProcessRegressor, kernels

        nu = np.inf if self.config.smoothness > 10 else self.config.smoothness
        matern = kernels.Matern(np.linspace(1, 2, simulated.shape[1]), (0.2, 30), nu)
        trend = kernels.DotProduct(1.0, "fixed") ** self.config.degree
        kernel = (
            kernels.ConstantKernel(1e-3, (1e-8, 1)) * matern
            + kernels.ConstantKernel(1e-2, (1e-6, 1)) * trend
            + kernels.WhiteKernel(1e-5, (1e-9, 1e-2))
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # a bound is a valid answer
            process = GaussianProcessRegressor(kernel, n_restarts_optimizer=1, random_state=0)
            return process.fit(self._scaled(simulated), errors)

    @property
    def _unit(self) -> np.ndarray:
        """The power of ten that makes errors about as large as they are in metres."""
        return 10 ** np.round(np.log10(self.aiming.scale))

    def _scaled(self, outcomes: np.ndarray) -> np.ndarray:
        return (outcomes - self.start.goals.centre) / self.aiming.scale


METHOD, CONFIG = Residual, ResidualConfig
