"""Choose every baseline's settings by the same rule, on seeds that no result is reported on.

    python benchmarks/tune_methods.py [METHOD ...]

A setting's score is the geometric mean of its final mean error in three worlds: `dynamic`, the same
with 5 mm of measuring noise, and `hard`. Each default is within 3% of its table's best.
"""

import functools
import itertools
import sys
from copy import replace

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.experiments.runs import spend
from adapt.learning.retraining import TrainingConfig
from adapt.methods.catalogue import METHODS, MethodSettings
from adapt.report import format_table
from adapt.throwing.domains.config import HARD, DomainConfig
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.evaluation import ThrowingWorld, evaluate
from adapt.throwing.methods import ThrowAdaptation
from adapt.throwing.policy.pretraining import SkillConfig, pretrained_policy

SEEDS = (1000, 1001, 1002)
WORLDS = {"dynamic": DomainConfig(), "noisy": DomainConfig(landing_noise_m=0.005), "hard": HARD}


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
        [{"smoothness": nu, "degree": n} for nu, n in itertools.product((1.5, 2.5, 99), (1, 3))],
        [{"design": "scattered"}],
    ],
}

start_policy = functools.cache(lambda seed: pretrained_policy(SkillConfig(), seed))


def mean_error(name, config, world, seed):
    start = start_policy(seed)
    domain = MujocoDomain(start.workspace.arm, world)
    run = ThrowAdaptation(
        functools.partial(METHODS[name], config=config), start, config.budget, seed
    )
    for _ in spend(run, ThrowingWorld(domain, world.landing_noise_m), np.random.default_rng(seed)):
        pass
    return np.nan_to_num(evaluate(run.policy(), domain).errors, nan=1.0).mean()


def tune(name):
    best, results = getattr(MethodSettings(), name), {}
    for stage in STAGES[name]:
        for config in [replace(best, **changes) for changes in stage]:
            if repr(config) not in results:
                errors = [
                    1000 * np.mean([mean_error(name, config, world, seed) for seed in SEEDS])
                    for world in WORLDS.values()
                ]
                results[repr(config)] = (np.exp(np.log(errors).mean()), errors, config)
        ranked = sorted(results.values(), key=lambda result: result[0])
        best = ranked[0][2]
    rows = [[config, *(f"{e:.2f}" for e in (score, *errors))] for score, errors, config in ranked]
    print(format_table([[name, "score, mm", *WORLDS], *rows]), end="\n\n", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for method in sys.argv[1:] or STAGES:
            tune(method)
