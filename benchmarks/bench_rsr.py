"""Speed of Real-Sim-Real's training: python benchmarks/bench_rsr.py POLICY_DIR [POLICY_DIR ...]

Each folder comes from `simadapt rsr run`. Everything runs on one thread, and is timed in CPU time,
so that other work on the machine counts for less.
"""

import argparse
import time
from pathlib import Path

from stable_baselines3 import PPO
from threadpoolctl import threadpool_limits

from adapt.report import format_table
from adapt.rsr.env import ReachEnv
from adapt.rsr.learning.policy import Policy
from adapt.rsr.learning.training import PpoConfig, train_policy
from adapt.rsr.simulation import SimulationConfig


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", type=Path, nargs="+")
    table = [["task", "training steps/s", "stock PPO"]]
    with threadpool_limits(1):
        for policy in map(Policy.load, parser.parse_args().policies):
            stock, ours = stock_training_rate(policy), training_rate(policy)
            table.append([policy.task.name, f"{ours:,.0f}", f"{stock:,.0f}"])
    print(format_table(table))


if __name__ == "__main__":
    main()
