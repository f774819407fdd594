"""Time from a 640 x 480 frame to a command: python benchmarks/bench_control.py POLICY [POLICY ...]

Each folder comes from `simadapt rsr run`. Episodes with random troubles are recorded and then
replayed, so that the renderer is not timed. A step counts with the least CPU time of its replays,
on one thread, so that other work on the machine counts for less.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.report import format_table
from adapt.rsr.controller import Controller
from adapt.rsr.evaluation.episode import play
from adapt.rsr.learning.policy import Policy
from adapt.rsr.robots import Reading
from adapt.rsr.worlds.config import CameraConfig, WorldConfig
from adapt.rsr.worlds.episode import Episode
from adapt.rsr.worlds.world import World


def latencies_ms(policy: Policy, episode: Episode, replays: int) -> np.ndarray:
    """The time of each step of one episode."""
    readings: list[Reading] = []
    arguments = policy, episode.calibration, episode.roles
    play(episode, Controller(*arguments), lambda reading, _: readings.append(reading))
    times = np.empty((replays, len(readings)))
    for row in times:
        controller = Controller(*arguments)
        for step, reading in enumerate(readings):
            start = time.process_time()
            controller(reading)
            row[step] = time.process_time() - start
    return 1000 * times.min(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", type=Path, nargs="+")
    parser.add_argument("--episodes", type=int, default=6)
    parser.add_argument("--replays", type=int, default=3)
    options = parser.parse_args()
    table = [["task", "steps", "median, ms", "mean", "99th percentile", "a tenth of the period"]]
    with threadpool_limits(1):
        for policy in map(Policy.load, options.policies):
            world = World(policy.task, WorldConfig(CameraConfig(640, 480), troubles=["random"]), 0)
            episodes = map(world.episode, range(options.episodes))
            times = np.concatenate([latencies_ms(policy, e, options.replays) for e in episodes])
            figures = np.median(times), times.mean(), np.percentile(times, 99)
            cells = (f"{ms:.1f}" for ms in (*figures, 100 * policy.task.period_s))
            table.append([policy.task.name, str(len(times)), *cells])
    print(format_table(table))


if __name__ == "__main__":
    main()
