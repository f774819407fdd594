"""`Aiming` for a black box, whose latent vectors are its parameters themselves."""

import functools
from collections.abc import Callable

import numpy as np

from adapt.skills.belief import Discrepancy, SimulationBelief
from adapt.skills.interfaces import Batch, Predict
from adapt.skills.policies import SolvedPolicy
from adapt.skills.skill import Skill
from adapt.skills.solver import Solver


class SimulationAiming:
    """See `Aiming` for each method. It refuses a skill that cannot reach its goals."""

    def __init__(self, skill: Skill) -> None:
        self.solver = Solver(skill)
        self.solver.check_reach()
        self.skill, self.scale = self.solver.skill, self.solver.scale

    def start(self) -> SolvedPolicy:
        """The policy that trusts the simulation as it was given."""
        return self.policy(self.nominal)

    def nominal(self, goals: np.ndarray) -> np.ndarray:
        return self.solve(self.skill.outcomes, goals)

    def solve(self, predict: Predict, goals: np.ndarray) -> np.ndarray:
        return self.solver.solve(predict, goals)

    def batch(self, goals: np.ndarray, parameters: np.ndarray) -> Batch:
        return Batch(goals, self.skill.parameters.clip(parameters))

    def observed(self, batch: Batch, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return batch.latents, outcomes

    def policy(self, parameters: Callable[[np.ndarray], np.ndarray]) -> SolvedPolicy:
        return SolvedPolicy(self, parameters)

    def infer(self, batch: Batch, outcomes: np.ndarray, steps: int) -> SimulationBelief:
        return SimulationBelief(self._discrepancy, batch, outcomes, steps, self.policy)

    @functools.cached_property
    def _discrepancy(self) -> Discrepancy:
        return Discrepancy(self.solver)
