"""`Adapter` on the skills of the tests: its accuracy beside its rivals', or its speed.

python benchmarks/bench_skills.py accuracy [SKILL ...] [--seed 2000] [--seeds 20]
python benchmarks/bench_skills.py speed
"""

import argparse
import logging
import runpy
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from adapt import Adapter, Skill
from adapt.report import format_table

SKILLS = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "core" / "skills.py"))
NOISE_M = 0.003
# By name: the method, whether the skill names its constants, and when it is scored.
ROWS = {
    "gauss_newton": ("gauss_newton", True, (5, 12)),
    "gauss_newton, no constants": ("gauss_newton", False, (5, 12)),
    "residual": ("residual", True, (5, 12)),
    "newton": ("newton", True, (5, 12)),
    "sysid": ("sysid", True, (5, 12)),
    "rwpl": ("rwpl", True, (12, 153)),
}


def play(adapter: Adapter, world, rng: np.random.Generator) -> None:
    trial = adapter.ask()
    outcome = world(trial.parameters[None], trial.goal[None])[0]
    adapter.tell(outcome + rng.normal(0, NOISE_M, len(outcome)))


def one_run(name: str, row: str, seed: int) -> dict[int, tuple[float, float]]:
    """By the trials spent: the mean error, and the share of goals within the 90% interval."""
    logging.disable()
    (method, named, marks), rng = ROWS[row], np.random.default_rng(seed)
    skill, world = SKILLS[name](rng, named)
    adapter, scores = Adapter(skill, method, max(marks), seed), {}
    goals = skill.goals.at(rng.random((100, len(skill.goals.low))))
    for mark in (0, *marks):
        while adapter.spent < mark:
            play(adapter, world, rng)
        errors = np.linalg.norm(world(adapter.policy().parameters(goals), goals) - goals, axis=1)
        stated = adapter.expected_error(goals, 0.9) if method == "gauss_newton" else np.nan
        scores[mark] = errors.mean(), np.mean(errors < stated)
    return scores


def accuracy(names: list[str], seeds: range) -> None:
    marks = (0, 5, 12, 153)
    for name in names:
        table = [[f"{name}: mean error, mm", *map(str, marks), "within the 90% interval"]]
        for row, (method, _, scored) in ROWS.items():
            runs = Parallel(-1)(delayed(one_run)(name, row, seed) for seed in seeds)
            means = {mark: np.mean([run[mark] for run in runs], axis=0) for mark in runs[0]}
            cells = [f"{1000 * means[mark][0]:.1f}" if mark in means else "" for mark in marks]
            shares = ", ".join(f"{means[mark][1]:.0%}" for mark in scored)
            table.append([row, *cells, shares if method == "gauss_newton" else ""])
        print(format_table(table), end="\n\n", flush=True)


def speed() -> None:
    """Processor time outside `simulate`, so that other work on the machine does not count."""
    code = "import time; t = time.process_time(); import torch; print(time.process_time() - t)"
    torch_s = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))
    rng, inside = np.random.default_rng(0), [0.0]
    skill, world = SKILLS["curling"](rng)

    def timed(*arguments):
        began = time.process_time()
        outcomes = skill.simulate(*arguments)
        inside[0] += time.process_time() - began
        return outcomes

    def seconds(work) -> float:
        began, inside[0] = time.process_time(), 0.0
        work()
        return time.process_time() - began - inside[0]

    def peak_mb(work) -> float:
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / 1e6

    boxes = [(box.low, box.high) for box in (skill.goals, skill.parameters)]
    adapter = Adapter(Skill(*boxes, timed, skill.physics), budget=600)
    table = [["outside simulate", "s", "over import torch", "peak MB"]]

    def row(label: str, work) -> None:
        median = np.median([seconds(work) for _ in range(3)])
        table.append([label, f"{median:.3f}", f"{median / torch_s:.2f}", f"{peak_mb(work):.0f}"])

    for count in (50, 500):
        while adapter.spent < count:
            play(adapter, world, rng)
        row(f"ask and tell at {count} trials", lambda: play(adapter, world, rng))
    for count in (1000, 10_000):
        goals = skill.goals.scattered(count)
        row(f"parameters for {count} goals", lambda goals=goals: adapter.policy().parameters(goals))
    print(format_table(table))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("skills", nargs="*", default=["curling", "putting", "docking"])
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    if options.what == "speed":
        speed()
    else:
        accuracy(options.skills, range(options.seed, options.seed + options.seeds))
