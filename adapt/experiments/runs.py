"""A run: one method adapts a policy in a world, and is scored along the way."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.experiments.evaluation import Evaluation, Terms, World
from adapt.experiments.settings import Plans
from adapt.progress import progress
from adapt.storage import load_stored, save_stored
from adapt.tuning.loop import Adaptation

FORMAT_VERSION = 2
# The usual comparisons, then the ends of RWPL's iterations, so that curves meet at equal trials.
_SCORED_AT = {4, 9, 16, *range(25, 154, 16), 200, 300, 500, 700, 1000, 1500}
_FEW, _SCORED_AMONG_FEW = 50, {5, 8, 12}  # a budget, and the further scores of runs within it


@dataclass(frozen=True)
class Run:
    seed: int
    curve: dict[int, Evaluation]
    """By the trials spent, from 0."""
    policy: Any
    missed: int
    """Of the trials that the method spent."""
    chosen: np.ndarray
    """The parameters of DNN2 that RWPL searched; empty for other methods."""
    terms: Terms

    @property
    def trials(self) -> int:
        return max(self.curve)

    def save(self, folder: Path) -> None:
        self.policy.save(folder)
        meta = {"seed": self.seed, "missed": self.missed, "trials": list(self.curve)}
        outcomes = np.array([evaluation.outcomes for evaluation in self.curve.values()])
        arrays = {"goals": self.curve[0].goals, "outcomes": outcomes, "chosen": self.chosen}
        if singles := [e.singles.outcomes for e in self.curve.values() if e.singles]:
            arrays["singles"] = np.array(singles)
        save_stored(folder, "run", FORMAT_VERSION, meta | {"terms": asdict(self.terms)}, arrays)

    @classmethod
    def load(cls, folder: Path, load_policy: Callable[[Path], Any]) -> Run:
        meta, arrays = load_stored(folder, "run", FORMAT_VERSION)
        goals, aims = arrays["goals"], arrays["outcomes"]
        singles = [Evaluation(goals, outcomes) for outcomes in arrays.get("singles", [])]
        scored = (Evaluation(goals, *pair) for pair in itertools.zip_longest(aims, singles))
        curve = dict(zip(meta.read("trials", list[int]), scored, strict=True))
        policy, terms = load_policy(folder), meta.read("terms", Terms)
        return cls(meta["seed"], curve, policy, meta["missed"], arrays["chosen"], terms)


Runs = dict[str, list[Run]]
"""By method, a run for each seed."""


def spend(adaptation: Adaptation, world: World, rng: np.random.Generator) -> Iterator[int]:
    """Spend the budget in `world`, yielding the trials so far after each batch."""
    while trials := adaptation.ask():
        adaptation.tell(trials, world.play(adaptation.start, trials, rng))
        yield adaptation.spent


def run_method(
    adaptation: Adaptation,
    world: World,
    seed: int,
    unadapted: Evaluation | None = None,
    on_trials: Callable[[int], object] = lambda count: None,
) -> Run:
    """`unadapted` saves scoring the start policy again; `on_trials` hears of each batch."""
    curve, before = {0: unadapted or world.evaluate(adaptation.start)}, 0
    scored_at = _SCORED_AT | (_SCORED_AMONG_FEW if adaptation.budget <= _FEW else set())
    for spent in spend(adaptation, world, np.random.default_rng([seed, 2])):
        if spent in scored_at or spent - before > 1 or spent == adaptation.budget:
            curve[spent] = world.evaluate(adaptation.policy())
        on_trials(spent - before)
        before = spent
    missed = int(np.isnan(adaptation.outcomes).any(1).sum())
    chosen = getattr(adaptation.method, "chosen", np.array([], int))
    return Run(seed, curve, adaptation.policy(), missed, chosen, world.terms)


def run_methods(
    plans: Plans,
    starts: Mapping[int, Mapping[str, Any]],
    make_world: Callable[[Any, int], World],
    loop: Callable[..., Adaptation],
) -> Runs:
    """Every method on every seed.

    Args:
        plans: The methods.
        starts: By seed and then by method, the policy to start from.
        make_world: From a start policy and a seed, the world to adapt in.
        loop: The skill's kind of `Adaptation`.
    """
    results: Runs = {name: [] for name in plans}
    total = len(starts) * sum(budget for _, budget in plans.values())
    # The cores go to the simulation: the matrices here are too small to gain from them.
    with progress(None, "trials", total) as bar, threadpool_limits(1):
        for seed, by_method in starts.items():
            world = make_world(next(iter(by_method.values())), seed)
            distinct = {id(start): start for start in by_method.values()}
            unadapted = {key: world.evaluate(start) for key, start in distinct.items()}
            for name, (factory, budget) in plans.items():
                start = by_method[name]
                adaptation = loop(factory, start, budget, seed)
                run = run_method(adaptation, world, seed, unadapted[id(start)], bar.update)
                results[name].append(run)
    return results
