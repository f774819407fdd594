"""Speed of the Real-Sim-Real pipeline: python benchmarks/bench_rsr.py POLICY_DIR [POLICY_DIR ...]

Each folder comes from `simadapt rsr run`. Everything runs on one thread, and is timed in CPU time,
so that other work on the machine counts for less.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from stable_baselines3 import PPO
from threadpoolctl import threadpool_limits

from adapt.report import format_table
from adapt.rsr.controller import ControlConfig, Controller
from adapt.rsr.env import ReachEnv
from adapt.rsr.evaluation.episode import play
from adapt.rsr.learning.policy import Policy
from adapt.rsr.learning.training import PpoConfig, train_policy
from adapt.rsr.simulation import SimulationConfig
from adapt.rsr.worlds.config import CameraConfig, WorldConfig
from adapt.rsr.worlds.world import World


def training_rate(policy: Policy) -> float:
    """Steps a second, counting the making of the layouts and PPO's updates."""
    config = PpoConfig(steps=20 * 256 * 32)
    start = time.process_time()
    train_policy(policy.scene, policy.task, SimulationConfig(), config, seed=0)
    return config.steps / (time.process_time() - start)


def stock_training_rate(policy: Policy) -> float:
    """The peer: Stable-Baselines3's defaults on one copy of the Gymnasium environment."""
    ppo = PPO("MlpPolicy", ReachEnv(policy.task, policy.scene, SimulationConfig(layouts=8)), seed=0)
    start = time.process_time()
    ppo.learn(ppo.n_steps)
    return ppo.n_steps / (time.process_time() - start)


def latencies_ms(policy: Policy, episodes: int = 6) -> list[float]:
    """From a 640 x 480 frame to a command, at each step of some whole episodes."""
    times = []

    class Timed(Controller):
        def __call__(self, reading):
            start = time.process_time()
            decision = super().__call__(reading)
            times.append(1000 * (time.process_time() - start))
            return decision

    world = World(policy.task, WorldConfig(CameraConfig(640, 480)), seed=0)
    for episode in map(world.episode, range(episodes)):
        play(episode, Timed(policy, episode.calibration, episode.roles, ControlConfig()))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", type=Path, nargs="+")
    table = [["task", "training steps/s", "stock PPO", "frame to command, ms", "99th percentile"]]
    with threadpool_limits(1):
        for policy in map(Policy.load, parser.parse_args().policies):
            stock, ours = stock_training_rate(policy), training_rate(policy)
            latencies = (f"{ms:.1f}" for ms in np.percentile(latencies_ms(policy), [50, 99]))
            table.append([policy.task.name, f"{ours:,.0f}", f"{stock:,.0f}", *latencies])
    print(format_table(table))


if __name__ == "__main__":
    main()
