"""Time the throwing half, each row beside its floor or peer from the same run.

python benchmarks/bench_throwing.py
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
from threadpoolctl import threadpool_limits

from adapt.cores import available_cores
from adapt.experiments.runs import spend
from adapt.methods.catalogue import method_factory
from adapt.report import format_table
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.evaluation import ThrowingWorld
from adapt.throwing.methods import ThrowAdaptation
from adapt.throwing.policy.pretraining import SkillConfig, pretrained_policy
from adapt.throwing.tuning.folder import Tuner, TuningConfig

RNG = np.random.default_rng(2027)
SIMADAPT = [sys.executable, "-m", "adapt.cli"]
ROWS = [["what", "seconds", "against", "seconds", "ratio"]]


def timed(call, repeats=5, prepare=lambda: None):
    """The least of several wall times, which is the one that other work disturbed least."""
    times = []
    for _ in range(repeats):
        prepare()
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def row(what, seconds, against, reference):
    ROWS.append([what, f"{seconds:.4g}", against, f"{reference:.4g}", f"{seconds / reference:.3g}"])


def command(*arguments, **environment):
    """Run it, and give its peak memory in MB."""
    process = subprocess.Popen(
        arguments,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_maxrss / 1024


def bare_steps(domain, motions):
    """Seconds inside `mj_step` for the steps of these throws: the loop around it is subtracted."""
    inputs = [domain.inputs(motions[i : i + 1], 0.122)[1:] for i in range(len(motions))]
    model, data = domain.model, mujoco.MjData(domain.model)
    ctrl = data.ctrl

    def loop(steps):
        for initial, control in inputs:
            mujoco.mj_setState(model, data, initial[0], mujoco.mjtState.mjSTATE_FULLPHYSICS)
            for each in control[0]:
                ctrl[:] = each
                mujoco.mj_step(model, data, steps)

    return timed(lambda: loop(1)) - timed(lambda: loop(0))


def simulation(policy):
    """Gives the seconds of one throw: bare, and in the domain on one thread."""
    targets = policy.workspace.targets.at(RNG.random((256, 3)))
    motions = policy.motions(targets)
    one, two = (MujocoDomain(policy.workspace.arm, DomainConfig(), threads) for threads in (1, 2))
    bare = bare_steps(one, motions)
    single, double = (timed(lambda d=d: d.throw(motions, targets[:, 2])) for d in (one, two))
    row("bare mj_step of 256 throws", bare, "the domain on one thread", single)
    row("256 throws on one thread", single, "on two", double)
    return bare / 256, single / 256


def learning(policy, one_throw):
    domain = MujocoDomain(policy.workspace.arm, DomainConfig())

    def run(budget):
        adaptation = ThrowAdaptation(method_factory("gauss_newton"), policy, budget, 0)
        list(spend(adaptation, ThrowingWorld(domain, 0.003), RNG))
        return adaptation

    method = run(50).method
    # Telling it of no throws makes it fit its model again.
    update = timed(
        lambda: (method.policy(), method.ask(1)),
        20,
        lambda: method.tell(method.trials[:0], method.outcomes[:0]),
    )
    row("gauss_newton update at 50 throws", update, "ten simulated throws", 10 * one_throw)
    row("gauss_newton, 250 throws", timed(lambda: run(250), 2), "25 throws", timed(lambda: run(25)))

    learned, targets = method.policy(), policy.workspace.targets.at(RNG.random((10_000, 3)))
    batch = timed(lambda: learned.motions(targets))
    row(
        "10,000 calls of Policy.motions",
        timed(lambda: [learned.motions(t[None]) for t in targets], 1),
        "one call",
        batch,
    )
    row(
        "motions for 10,000 targets",
        batch,
        "for 1,000",
        timed(lambda: learned.motions(targets[:1000])),
    )


def commands(folder, bare_throw):
    torch = timed(lambda: command(sys.executable, "-c", "import torch"))
    row("--help", timed(lambda: command(*SIMADAPT, "--help")), "import torch", torch)
    tuner = Tuner.create(folder / "robot", TuningConfig(budget=40))
    for _ in range(29):
        x, _, z = tuner.ask().target
        tuner.tell(x + RNG.normal(0, 0.003), z)
    where, aim = (
        f"dir={tuner.folder}",
        [f"policy={tuner.folder}", "x=1.5", "z=0.1", f"out={folder}/aim"],
    )
    row(
        "tune ask, 29 throws told",
        timed(lambda: command(*SIMADAPT, "tune", "ask", where)),
        "import torch",
        torch,
    )
    landing = []

    def throw_next():
        x, _, z = tuner.ask().target
        landing[:] = f"x={x + RNG.normal(0, 0.003)}", f"z={z}"

    tell = timed(lambda: command(*SIMADAPT, "tune", "tell", where, *landing), prepare=throw_next)
    row("tune tell", tell, "import torch", torch)
    row(
        "aim from that folder",
        timed(lambda: command(*SIMADAPT, "aim", *aim)),
        "import torch",
        torch,
    )

    throw, memory = [*SIMADAPT, "throw", f"out={folder}/throw"], []
    cold, cached = (
        timed(lambda: memory.append(command(*throw, SIMADAPT_CACHE=f"{folder}/cache")), 1)
        for _ in "12"
    )
    with (folder / "throw" / "curves.csv").open() as file:
        curves = [(r["method"], r["seed"], int(r["throws"])) for r in csv.DictReader(file)]
    spent = sum({(method, seed): throws for method, seed, throws in curves}.values())
    scored = len({seed for _, seed, _ in curves}) + sum(throws > 0 for *_, throws in curves)
    floor = (spent + 64 * scored) * bare_throw / available_cores()
    row(
        f"throw, cached ({memory[1]:.0f} MB)",
        cached,
        "bare mj_step of its throws, on every core",
        floor,
    )
    row(f"throw, empty cache ({memory[0]:.0f} MB)", cold, "cached", cached)


if __name__ == "__main__":
    start = pretrained_policy(SkillConfig(), 0)
    with threadpool_limits(1):
        bare, simulated = simulation(start)
    # Before the large batches: a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch), bare)
    with threadpool_limits(1):
        learning(start, simulated)
    print(format_table(ROWS))
