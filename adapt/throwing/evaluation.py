"""A throwing domain as a `World`: it executes a method's throws, and scores policies."""

from dataclasses import dataclass

import numpy as np

from adapt.experiments.evaluation import EVALUATION_GOALS, Evaluation, Terms
from adapt.throwing.domains import Domain
from adapt.throwing.domains.simulation import Simulation
from adapt.throwing.methods import motions_of
from adapt.throwing.motion import Motions
from adapt.throwing.policy import Policy
from adapt.throwing.safety import kinematic_faults
from adapt.tuning.loop import Trials

TERMS = Terms("throw", "target", "landing")


@dataclass(frozen=True)
class ThrowingWorld:
    domain: Domain
    noise_m: float = 0.0
    """The standard deviation of the horizontal error in what a method is told."""
    seed: int = 0
    """Of the single throws that are scored. Every policy meets the same disturbances."""
    terms: Terms = TERMS

    def play(self, start: Policy, trials: Trials, rng: np.random.Generator) -> np.ndarray:
        landings = single_throws(self.domain, motions_of(start, trials), trials.goals[:, 2], rng)
        return landings + rng.normal(0, self.noise_m, landings.shape) * [1, 1, 0]

    def evaluate(self, policy: Policy) -> Evaluation:
        return evaluate(policy, self.domain, np.random.default_rng([self.seed, 4]))


def single_throws(
    domain: Domain, motions: Motions, heights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The true landings (N, 3) of one throw of each motion. A user's own domain needs no `rng`."""
    if isinstance(domain, Simulation):
        return domain.throw(motions, heights, rng).points
    return domain.throw(motions, heights).points


def evaluate(policy: Policy, domain: Domain, rng: np.random.Generator | None = None) -> Evaluation:
    """Score the aim on an even grid of targets, edges included; with `rng`, single throws too.

    A motion beyond the arm's limits is not executed, and counts as a miss.
    """
    targets = policy.workspace.targets.even(EVALUATION_GOALS)
    motions = policy.motions(targets)
    safe = np.array([fault is None for fault in kinematic_faults(motions)])
    scatters = isinstance(domain, Simulation) and domain.scatters and rng is not None
    aims, singles = np.full((2, *targets.shape), np.nan)
    if safe.any():
        aims[safe] = domain.throw(motions[safe], targets[safe, 2]).points
        if scatters and rng:
            singles[safe] = single_throws(domain, motions[safe], targets[safe, 2], rng)
    return Evaluation(targets, aims, Evaluation(targets, singles) if scatters else None)
