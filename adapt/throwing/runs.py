"""One run: a method adapts a policy in a domain, and is scored along the way."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adapt.storage import load_stored, save_stored
from adapt.throwing.adaptation import Adaptation, adapt
from adapt.throwing.domains import Domain
from adapt.throwing.evaluation import Evaluation, evaluate
from adapt.throwing.policy import Policy

FORMAT_VERSION = 1
# The usual comparisons, then the ends of RWPL's iterations, so that curves meet at equal throws.
_SCORED_AT = {4, 9, 16, *range(25, 154, 16), 200, 300, 500, 700, 1000, 1500}


@dataclass(frozen=True)
class Run:
    seed: int
    curve: dict[int, Evaluation]
    """By the throws spent, from 0."""
    policy: Policy
    missed: int
    """Of the throws that the method spent."""
    chosen: np.ndarray
    """The parameters of DNN2 that RWPL searched; empty for other methods."""

    @property
    def throws(self) -> int:
        return max(self.curve)

    def save(self, folder: Path) -> None:
        self.policy.save(folder)
        meta = {"seed": self.seed, "missed": self.missed, "throws": list(self.curve)}
        landings = np.array([evaluation.landings for evaluation in self.curve.values()])
        arrays = {"targets": self.curve[0].targets, "landings": landings, "chosen": self.chosen}
        save_stored(folder, "run", FORMAT_VERSION, meta, arrays)

    @classmethod
    def load(cls, folder: Path) -> Run:
        meta, arrays = load_stored(folder, "run", FORMAT_VERSION)
        scored = (Evaluation(arrays["targets"], landings) for landings in arrays["landings"])
        curve = dict(zip(meta["throws"], scored, strict=True))
        return cls(meta["seed"], curve, Policy.load(folder), meta["missed"], arrays["chosen"])


def run_method(
    adaptation: Adaptation,
    domain: Domain,
    seed: int,
    noise_m: float = 0.0,
    unadapted: Evaluation | None = None,
    on_throws: Callable[[int], object] = lambda count: None,
) -> Run:
    """`unadapted` saves scoring the start policy again; `on_throws` hears of each batch."""
    curve, before = {0: unadapted or evaluate(adaptation.start, domain)}, 0
    for spent in adapt(adaptation, domain, noise_m, np.random.default_rng([seed, 2])):
        if spent in _SCORED_AT or spent - before > 1 or spent == adaptation.budget:
            curve[spent] = evaluate(adaptation.policy(), domain)
        on_throws(spent - before)
        before = spent
    missed = int(np.isnan(adaptation.landings[:, 0]).sum())
    chosen = getattr(adaptation.method, "chosen", np.array([], int))
    return Run(seed, curve, adaptation.policy(), missed, chosen)
