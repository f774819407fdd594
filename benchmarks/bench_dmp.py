"""Time `dmp` beside movement_primitives and pydmps, and compare errors on real recordings.

    pip install cython setuptools wheel pytransform3d
    pip install --no-build-isolation movement_primitives pydmps
    python benchmarks/bench_dmp.py [--data FOLDER]

FOLDER holds the public recordings that docs/dmp.md lists. Every library gets 20 weights per
dimension and one thread. A target is judged against the peer's best setting.
"""

import argparse
import itertools
import platform
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
from movement_primitives.dmp import DMP
from pydmps.dmp_discrete import DMPs_discrete
from threadpoolctl import threadpool_limits

import dmp
from adapt.recordings import ReadOptions, read_recordings
from adapt.report import format_table

N_WEIGHTS = 20
INTEGRATORS = ("rk4-cython", "euler-cython")  # The first is movement_primitives' default.
RECORDINGS = {
    "baxter_training_data.txt": ReadOptions(columns=list(range(9, 16))),
    "sdu_ur_pose_rotvec.dat": ReadOptions(columns=[0, 1, 2], dt=0.002),
    "clfd_pouring.npy": ReadOptions(columns=[0, 1, 2], dt=0.01),
    "dmpbbo_recorded_3d.txt": ReadOptions(columns=[1, 2, 3]),
}
Fit = Callable[[np.ndarray, np.ndarray], np.ndarray]


def ours(t: np.ndarray, y: np.ndarray, place_kernels: bool = False) -> np.ndarray:
    return dmp.fit(t, y, N_WEIGHTS, place_kernels=place_kernels).rollout().y


def fit_mp(t: np.ndarray, y: np.ndarray, moving: bool = False, **options: Any) -> DMP:
    dt = t[-1] / (len(t) - 1)
    options.setdefault("int_dt", dt)  # One integration step a sample is its quickest.
    peer = DMP(y.shape[1], t[-1], dt, N_WEIGHTS, **options)
    peer.imitate(t, y, allow_final_velocity=moving)
    if moving:
        velocity = np.gradient(y, t, axis=0)
        peer.configure(start_yd=velocity[0], goal_yd=velocity[-1])
    return peer


def run_mp(t: np.ndarray, y: np.ndarray, integrator: str, **options: Any) -> np.ndarray:
    return fit_mp(t, y, **options).open_loop(step_function=integrator)[1]


def fit_pydmps(y: np.ndarray) -> DMPs_discrete:
    peer = DMPs_discrete(n_dmps=y.shape[1], n_bfs=N_WEIGHTS, dt=1 / len(y))
    peer.imitate_path(y_des=y.T)
    return peer


def run_pydmps(t: np.ndarray, y: np.ndarray) -> np.ndarray:
    return fit_pydmps(y).rollout()[0]


PEERS: list[Fit] = [*(partial(run_mp, integrator=each) for each in INTEGRATORS), run_pydmps]


def seconds(jobs: list[Callable[[], Any]], rounds: int, number: int = 1) -> np.ndarray:
    """Each job's best processor time. Taking turns spreads any other load over all of them."""
    times = [
        [timeit.timeit(job, timer=process_time, number=number) for job in jobs]
        for _ in range(rounds)
    ]
    return np.min(times, axis=0) / number


def demonstrations(count: int, samples: int) -> tuple[np.ndarray, np.ndarray]:
    t = np.linspace(0, 1, samples)
    rates, phases = np.random.default_rng(0).uniform(1, 6, (2, count, 1, 3))
    return t, np.sin(rates * t[:, None] + phases)


def step_jobs(t: np.ndarray, y: np.ndarray, goal: np.ndarray | None) -> list[Callable[[], Any]]:
    """One control step of each library, from the start of the motion."""
    position, velocity = y[0], 0 * y[0]

    def step_mp(peer: DMP, integrator: str) -> None:
        if goal is not None:
            peer.goal_y = goal
        peer.step(position, velocity, step_function=integrator)

    def step_pydmps(peer: DMPs_discrete) -> None:
        if goal is not None:
            peer.goal = goal
        peer.step()

    return [
        partial(dmp.Stepper(dmp.fit(t, y, N_WEIGHTS)).step, t[1], goal=goal),
        *(partial(step_mp, fit_mp(t, y), each) for each in INTEGRATORS),
        partial(step_pydmps, fit_pydmps(y)),
    ]


def speed() -> None:
    t, batch = demonstrations(3000, 101)
    loops = [partial(lambda run: [run(t, y) for y in batch], run) for run in PEERS]
    rows = [
        ("batch of 3,000", 100, np.r_[seconds([partial(ours, t, batch)], 9), seconds(loops, 1)])
    ]

    stretches = (1 + k * 1e-6 for k in itertools.count())

    def with_new_stamps(run: Fit, t: np.ndarray, y: np.ndarray) -> None:
        run(t ** next(stretches), y)

    for samples in (101, 1001):
        t, (y,) = demonstrations(1, samples)
        jobs = [partial(with_new_stamps, run, t, y) for run in (ours, *PEERS)]
        rows.append((f"one of {samples:,} samples", 5, seconds(jobs, 15, 3)))

    t, (y,) = demonstrations(1, 1001)
    for name, goal in (("control step", None), ("step with a new goal", y[-1] + 0.1)):
        steps = [seconds(step_jobs(t, y, goal), 1, 1000) for _ in range(15)]
        rows.append((name, 1, np.min(steps, axis=0)))

    table = [["ms", "dmp", *(f"MP {each}" for each in INTEGRATORS), "pydmps", "ratio", "target"]]
    for name, target, times in rows:
        ratio = times[1:3].min() / times[0]
        table.append(
            [name, *(f"{1e3 * each:.4g}" for each in times), f"{ratio:.1f}", f">= {target}"]
        )
    print(format_table(table), end="\n\n")


def growth() -> None:
    jobs = [partial(ours, t, y[0]) for t, y in (demonstrations(1, 10**k) for k in (3, 4, 5, 6))]
    # A short job would catch the machine's quietest moment, so each is repeated for as long.
    repeats = [1000, 100, 10, 1]
    rounds = [
        [seconds([job], 1, n)[0] for job, n in zip(jobs, repeats, strict=True)] for _ in range(7)
    ]
    times, peaks = np.min(rounds, axis=0), []
    for job in jobs:
        tracemalloc.start()
        job()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    table = [["samples", "ms", "growth (<= 10)", "peak MB", "growth (<= 10)"]]
    for k, (time, peak) in enumerate(zip(times, peaks, strict=True)):
        ratios = [f"{each[k] / each[k - 1]:.1f}" if k else "" for each in (times, peaks)]
        table.append(
            [f"{1000 * 10**k:,}", f"{1e3 * time:.3g}", ratios[0], f"{peak / 1e6:.3g}", ratios[1]]
        )
    print(format_table(table), end="\n\n")


def placement() -> None:
    """Each call has new stamps, so that no placed basis comes from the cache."""
    stretches = (1 + k * 1e-6 for k in itertools.count())

    def run(t: np.ndarray, y: np.ndarray, placed: bool) -> None:
        ours(t ** next(stretches), y, placed)

    table = [["samples", "even, ms", "placed, ms", "ratio (<= 3)"]]
    for samples in (1000, 4000, 10_000, 100_000):
        t = np.linspace(0, 1, samples)
        y = np.tanh(30 * (t[:, None] - [0.3, 0.35, 0.7]))  # Quick moves between pauses.
        even, placed = 1e3 * seconds([partial(run, t, y, each) for each in (False, True)], 15)
        table.append([f"{samples:,}", f"{even:.3g}", f"{placed:.3g}", f"{placed / even:.1f}"])
    print(format_table(table), end="\n\n")


def peer_error(run: Fit, t: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The peers differentiate the samples, so they get them on an even grid."""
    even = np.linspace(0, t[-1], len(t))
    played = run(even, np.column_stack([np.interp(even, t, column) for column in y.T]))
    clock = np.arange(len(played)) * even[1]
    return np.column_stack([np.interp(t, clock, column) for column in played.T]) - y


def accuracy(folder: Path) -> None:
    settings = [
        partial(run_mp, integrator=integrator, moving=moving, smooth_scaling=smooth, int_dt=step)
        for integrator, moving, smooth, step in itertools.product(
            INTEGRATORS, (False, True), (False, True), (1e-3, 1e-4)
        )
    ]
    peers = ["MP default", "MP best of 16", "pydmps"]
    table = [["rms error", "dmp", "placed", *peers, "ratio (<= 0.5)", "placed"]]
    for name, options in RECORDINGS.items():
        recordings = read_recordings(folder / name, options)
        errors = [[ours(r.t, r.y, placed) - r.y for r in recordings] for placed in (False, True)]
        for run in (*settings, run_pydmps):
            errors.append([peer_error(run, each.t, each.y) for each in recordings])
        own, placed, *mp, other = (np.sqrt(np.mean(np.concatenate(each) ** 2)) for each in errors)
        figures = (f"{each:.3g}" for each in (own, placed, mp[0], np.nanmin(mp), other))
        table.append([name, *figures, *(f"{each / np.nanmin(mp):.2g}" for each in (own, placed))])
    print(format_table(table))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="the folder of recordings")
    data = parser.parse_args().data
    packages = (f"{each} {version(each)}" for each in ("numpy", "movement_primitives", "pydmps"))
    print(platform.machine(), f"Python {platform.python_version()}", *packages, sep=", ")
    with threadpool_limits(1):
        speed()
        growth()
        placement()
        if data:
            accuracy(data)
