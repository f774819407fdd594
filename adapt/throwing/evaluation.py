"""A throwing domain as a `World`: it executes a method's throws, and scores policies."""

from dataclasses import dataclass

import numpy as np

from adapt.experiments.evaluation import EVALUATION_GOALS, Evaluation, Terms
from adapt.throwing.domains import Domain
from adapt.throwing.methods import motions_of
from adapt.throwing.policy import Policy
from adapt.throwing.safety import kinematic_faults
from adapt.tuning.loop import Trials

TERMS = Terms("throw", "target", "landing")


@dataclass(frozen=True)
class ThrowingWorld:
    domain: Domain
    noise_m: float = 0.0
    """The standard deviation of the horizontal error in what a method is told."""
    terms: Terms = TERMS

    def play(self, start: Policy, trials: Trials, rng: np.random.Generator) -> np.ndarray:
        landings = self.domain.throw(motions_of(start, trials), trials.goals[:, 2]).points
        return landings + rng.normal(0, self.noise_m, landings.shape) * [1, 1, 0]

    def evaluate(self, policy: Policy) -> Evaluation:
        return evaluate(policy, self.domain)


def evaluate(policy: Policy, domain: Domain) -> Evaluation:
    """Score on an even grid of targets, edges included.

    A motion beyond the arm's limits is not executed, and counts as a miss.
    """
    targets = policy.workspace.targets.even(EVALUATION_GOALS)
    motions = policy.motions(targets)
    safe = np.array([fault is None for fault in kinematic_faults(motions)])
    landings = np.full_like(targets, np.nan)
    if safe.any():
        landings[safe] = domain.throw(motions[safe], targets[safe, 2]).points
    return Evaluation(targets, landings)
