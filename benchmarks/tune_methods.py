"""Choose every rival's settings by one rule, on seeds that no result is reported on.

    python benchmarks/tune_methods.py [METHOD ...]

A setting's score is the geometric mean of its mean errors over several worlds.

- The paper's methods are scored at the end of their budgets, on throwing in `dynamic`, the same
  with 5 mm of measuring noise, and `hard`.
- `residual`, `newton` and `sysid` are scored after 8 and 16 trials. They throw in `dynamic`, and in
  `realistic` with a spoon and with a gripper, each with physics drawn anew for every seed. They
  also adapt the four black-box skills of the tests, since one default serves every skill.

Errors are in thousandths of a goal's unit: millimetres, but for pouring.
"""

import functools
import runpy
import sys
from copy import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from adapt import Adapter
from adapt.experiments.runs import spend
from adapt.learning.retraining import TrainingConfig
from adapt.methods.catalogue import MethodSettings, method_factory, needs_mapper
from adapt.report import format_table
from adapt.throwing.arms.config import ToolConfig
from adapt.throwing.domains.catalogue import make_domain
from adapt.throwing.domains.config import HARD, REALISTIC, DomainConfig, drawn_at_random
from adapt.throwing.evaluation import ThrowingWorld, evaluate
from adapt.throwing.methods import ThrowAdaptation
from adapt.throwing.policy.pretraining import SkillConfig, pretrained_policy

SKILLS = runpy.run_path(str(Path(__file__).parents[1] / "tests/core/skills.py"))
SCORED_AT, GOALS = (8, 16), 20


def trainings(key, optimiser, rates, epochs=10):
    return [{key: TrainingConfig(optimiser, rate, epochs)} for rate in rates]


def batch_stages(rates):
    return [
        trainings("first_training", "lm", (100, 1e4, 1e6)),
        trainings("training", "lm", rates)
        + trainings("training", "lm", [300], epochs=1)
        + trainings("training", "adam", [1e-4]),
    ]


# Searched one stage after another, each from the best of the last.
STAGES = {
    "rwpl": [
        *batch_stages((0.3, 3, 30)),
        [{"noise": noise} for noise in (2e-5, 2e-4, 2e-3)] + [{"sharpness": s} for s in (1, 16)],
    ],
    "retrain": batch_stages((300, 3000, 3e4)),
    "lazy": [
        trainings("training", "lm", (0.006, 0.01, 0.03, 1))
        + trainings("training", "lm", [0.1], epochs=1)
        + trainings("training", "adam", (2e-5, 1e-4))
    ],
    "lazy_replay": [trainings("training", "lm", (3000, 3e4, 3e5), epochs=2)],
    "residual": [
        [{}, {"degree": 0}, {"degree": 2}],
        [{"smoothness": nu} for nu in (1.5, 2.5, 99)],
        [{"design": design} for design in ("variance", "scattered")],
    ],
    "newton": [
        [{"distrust": share} for share in (0.04, 0.15, 0.4, 1)],
        [{"noise": noise} for noise in (0.001, 0.003, 0.01, 0.03)],
        [{"decay": decay} for decay in (0.03, 0.07, 0.15, 0.3)],
        [{"degree": degree} for degree in (2, 3, 4, 5)],
        [{"distrust": share} for share in (0.04, 0.15, 0.4, 1)],
    ],
    "sysid": [[{"tolerance": share} for share in (0.001, 0.003, 0.01, 0.03)]],
}


@functools.cache
def start_policy(tool, seed):
    return pretrained_policy(SkillConfig(tool=ToolConfig(tool)), seed)


def thrown_to_the_end(world, name, config, seed):
    start = start_policy("spoon", seed)
    domain = make_domain(start.workspace.arm, world)
    run = ThrowAdaptation(method_factory(name, config), start, config.budget, seed)
    for _ in spend(run, ThrowingWorld(domain, world.landing_noise_m), np.random.default_rng(seed)):
        pass
    return [np.nan_to_num(evaluate(run.policy(), domain).errors, nan=1.0).mean()]


def thrown(world, tool, name, config, seed):
    start, errors = start_policy(tool, 1000), []
    domain = make_domain(start.workspace.arm, drawn_at_random(world, seed))
    targets = start.workspace.targets.spanning(GOALS)
    run = ThrowAdaptation(method_factory(name, config), start, SCORED_AT[-1], seed)
    rng = np.random.default_rng(seed)
    for spent in spend(run, ThrowingWorld(domain, world.landing_noise_m), rng):
        if spent in SCORED_AT:
            landings = domain.throw(run.policy().motions(targets), targets[:, 2]).points
            errors.append(np.nan_to_num(np.linalg.norm(landings - targets, axis=1), nan=1.0).mean())
    return errors


def adapted(skill_name, noise, name, config, seed):
    rng, errors = np.random.default_rng(seed), []
    skill, world = SKILLS[skill_name](rng)
    adapter = Adapter(skill, name, SCORED_AT[-1], seed, settings=config)
    goals, of_a_miss = skill.goals.spanning(GOALS), np.linalg.norm(skill.goals.size)
    with np.errstate(invalid="ignore"):
        for spent in range(1, SCORED_AT[-1] + 1):
            trial = adapter.ask()
            outcome = world(trial.parameters[None], trial.goal[None])[0]
            adapter.tell(outcome + rng.normal(0, noise, len(outcome)))
            if spent in SCORED_AT:
                off = world(adapter.policy().parameters(goals), goals) - goals
                errors.append(np.nan_to_num(np.linalg.norm(off, axis=1), nan=of_a_miss).mean())
    return errors


PAPERS_WORLDS = {
    "dynamic": functools.partial(thrown_to_the_end, DomainConfig()),
    "noisy": functools.partial(thrown_to_the_end, DomainConfig(landing_noise_m=0.005)),
    "hard": functools.partial(thrown_to_the_end, HARD),
}
WORLDS = {
    "dynamic": functools.partial(thrown, DomainConfig(), "spoon"),
    "realistic": functools.partial(thrown, REALISTIC, "spoon"),
    "gripper": functools.partial(thrown, REALISTIC, "gripper"),
    "putting": functools.partial(adapted, "putting", 0.003),
    "reaching": functools.partial(adapted, "reaching", 0.001),
    "lobbing": functools.partial(adapted, "lobbing", [0.01, 0.01, 0]),
    "pouring": functools.partial(adapted, "pouring", 1.0),
}


def tune(name):
    worlds, count = (PAPERS_WORLDS, 3) if needs_mapper(name) else (WORLDS, 4)
    best, results = getattr(MethodSettings(), name), {}
    for stage in STAGES[name]:
        for config in [replace(best, **changes) for changes in stage]:
            if repr(config) not in results:
                errors = [
                    1000 * np.mean([run(name, config, 1000 + seed) for seed in range(count)], 0)
                    for run in worlds.values()
                ]
                results[repr(config)] = (np.exp(np.log(errors).mean()), errors, config)
        ranked = sorted(results.values(), key=lambda result: result[0])
        best = ranked[0][2]
    rows = [
        [config, f"{score:.2f}", *(" / ".join(f"{e:.2f}" for e in each) for each in errors)]
        for score, errors, config in ranked
    ]
    print(format_table([[name, "score", *worlds], *rows]), end="\n\n", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for method in sys.argv[1:] or STAGES:
            tune(method)
