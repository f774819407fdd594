"""Task-level iterative learning: correct each trial through the simulation's Jacobian.

A trial with parameters p that ends at y, short of its goal g, should have used p + J^+ (g - y).
The policy adds a polynomial in the goal, fitted to those corrections, to the simulation's own
parameters. A correction is exact only to first order, so that of a large error counts less.
"""

from dataclasses import dataclass

import numpy as np

from adapt.errors import check_range
from adapt.methods.protocol import ModelMethod
from adapt.skills.interfaces import Policy
from adapt.skills.solver import jacobian


@dataclass
class NewtonConfig:
    degree: int = 4
    """Of the polynomial."""
    decay: float = 0.15
    """How much smaller the terms of each degree are expected to be than those of the one before."""
    noise: float = 0.003
    """The error of an outcome, as a share of its scale, that is not worth correcting."""
    distrust: float = 0.15
    """The share of a trial's error that its correction is expected to leave."""

    def __post_init__(self) -> None:
        check_range("newton.degree", self.degree, 0, 6)
        for key in ("decay", "noise", "distrust"):
            check_range(f"newton.{key}", getattr(self, key), 1e-6, 1)

    @property
    def budget(self) -> int:
        return 25


class Newton(ModelMethod[np.ndarray]):
    """The model is the polynomial's coefficients, for normalised goals and parameters."""

    def __init__(
        self, start: Policy, budget: int, rng: np.random.Generator, config: NewtonConfig
    ) -> None:
        super().__init__(start)
        self.config = config
        self._powers = start.goals.monomials(config.degree)

    def fit(self) -> np.ndarray:
        aiming, config, bounds = self.aiming, self.config, self.aiming.skill.parameters
        parameters, outcomes = aiming.observed(self.trials, self.outcomes)
        hit = np.isfinite(outcomes).all(1)
        parameters, goals = parameters[hit], self.trials.goals[hit]
        errors = (goals - outcomes[hit]) / aiming.scale
        slopes = (
            jacobian(aiming.skill.outcomes, aiming.skill, parameters, goals) / aiming.scale[:, None]
        )
        better = bounds.normalise(parameters) + (np.linalg.pinv(slopes) @ errors[..., None])[..., 0]
        corrections = better - bounds.normalise(aiming.nominal(goals))
        doubt = np.hypot(config.noise, config.distrust * np.linalg.norm(errors, axis=1))[:, None]
        terms = self._terms(goals) / doubt
        return np.linalg.solve(
            terms.T @ terms + np.eye(terms.shape[1]), terms.T @ (corrections / doubt)
        )

    def parameters(self, model: np.ndarray, goals: np.ndarray) -> np.ndarray:
        bounds = self.aiming.skill.parameters
        nominal = bounds.normalise(self.aiming.nominal(goals))
        return bounds.clip(bounds.restore(nominal + self._terms(goals) @ model))

    def _terms(self, goals: np.ndarray) -> np.ndarray:
        monomials = (self.start.goals.normalise(goals)[:, None] ** self._powers).prod(2)
        return monomials * self.config.decay ** self._powers.sum(1)


METHOD, CONFIG = Newton, NewtonConfig
