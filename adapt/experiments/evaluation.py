"""A simulated target world, and the score of a policy in it."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from adapt.tuning.loop import Trials

EVALUATION_GOALS = 64


@dataclass(frozen=True)
class Terms:
    """What a skill's users call a trial, a goal and an outcome, for tables and figures."""

    trial: str = "trial"
    goal: str = "goal"
    outcome: str = "outcome"


@dataclass(frozen=True)
class Evaluation:
    """Trials that no method learns from or is charged for."""

    goals: np.ndarray
    outcomes: np.ndarray
    """(N, G) as they truly were, NaN for a miss. In a world whose trials scatter, this is the
    *aim*: the outcome that they scatter about."""
    singles: Evaluation | None = None
    """In such a world, one *single trial* at each goal."""

    @property
    def errors(self) -> np.ndarray:
        return np.linalg.norm(self.outcomes - self.goals, axis=1)

    @property
    def misses(self) -> int:
        return int(np.isnan(self.errors).sum())

    @property
    def summary(self) -> tuple[float, float]:
        """The mean and the largest error of the trials that hit. Show `misses` beside them."""
        known = self.errors[np.isfinite(self.errors)]
        return (float(known.mean()), float(known.max())) if len(known) else (np.nan, np.nan)


class World(Protocol):
    """What stands in for the robot in an experiment. No method sees it."""

    @property
    def terms(self) -> Terms: ...

    def play(self, start: Any, trials: Trials, rng: np.random.Generator) -> np.ndarray:
        """The outcomes of `trials`, which the policy `start` decodes, as they are measured."""
        ...

    def evaluate(self, policy: Any) -> Evaluation:
        """The true outcomes of `policy` on `EVALUATION_GOALS` goals."""
        ...
