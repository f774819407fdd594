"""Score a policy on 64 targets, with throws that no method learns from or is charged for."""

from dataclasses import dataclass

import numpy as np

from adapt.throwing.domains import Domain
from adapt.throwing.policy import Policy
from adapt.throwing.safety import kinematic_faults

EVALUATION_TARGETS = 64


@dataclass(frozen=True)
class Evaluation:
    targets: np.ndarray
    landings: np.ndarray
    """(N, 3) true landings, NaN for a miss."""

    @property
    def errors(self) -> np.ndarray:
        return np.linalg.norm(self.landings - self.targets, axis=1)

    @property
    def misses(self) -> int:
        return int(np.isnan(self.errors).sum())

    @property
    def summary(self) -> tuple[float, float]:
        """The mean and the largest error of the throws that landed. Show `misses` beside them."""
        landed = self.errors[np.isfinite(self.errors)]
        return (float(landed.mean()), float(landed.max())) if len(landed) else (np.nan, np.nan)


def evaluate(policy: Policy, domain: Domain) -> Evaluation:
    """The targets are an even grid, edges included. A motion beyond the arm's limits is not
    executed, and counts as a miss."""
    targets = policy.workspace.targets.even(EVALUATION_TARGETS)
    motions = policy.motions(targets)
    safe = np.array([fault is None for fault in kinematic_faults(motions)])
    landings = np.full_like(targets, np.nan)
    if safe.any():
        landings[safe] = domain.throw(motions[safe], targets[safe, 2]).points
    return Evaluation(targets, landings)
