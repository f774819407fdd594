"""The figures of docs/sliding.md: python benchmarks/bench_sliding.py [METHOD ...]"""

import sys

import numpy as np

from adapt import Adapter
from adapt.sliding.skill import SLIDE
from adapt.sliding.table import strike

NOISE_M = 0.003
SEEDS, SCORED = range(100, 108), (8, 16)


def scores(method, seed):
    """By `SCORED`, the mean error, and the share of goals within the stated 90% interval."""
    adapter, rng = Adapter(SLIDE, method, max(SCORED), seed), np.random.default_rng(seed)
    goals = SLIDE.goals.even(64)
    for spent in range(max(SCORED) + 1):
        if spent:
            trial = adapter.ask()
            stop = strike(trial.parameters[None], trial.goal[None], seed)[0]
            adapter.tell(stop + rng.normal(0, NOISE_M, 2))
        if spent in SCORED:
            stops = strike(adapter.policy().parameters(goals), goals, seed)
            errors = np.linalg.norm(stops - goals, axis=1)
            yield errors.mean(), (errors <= adapter.expected_error(goals, 0.9)).mean()


if __name__ == "__main__":
    print(f"mean error (share within the 90% interval) after {SCORED} trials")
    for method in sys.argv[1:] or ["gauss_newton", "residual", "newton"]:
        means = np.mean([list(scores(method, seed)) for seed in SEEDS], axis=0)
        cells = (f"{1000 * error:6.1f} mm ({share:4.0%})" for error, share in means)
        print(f"{method:<13}", *cells, flush=True)
