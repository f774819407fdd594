"""Time to 95% beside Stable-Baselines3's CnnPolicy: python benchmarks/bench_learning.py POLICY_DIR

The folder comes from `simadapt rsr run`, and lends its scene and its segmenter. Our PPO trains for
twice as many steps each time, until it succeeds in 95% of 100 stand-in episodes. CnnPolicy, with
default settings, then gets ten times that CPU time on the Gymnasium environment's images. Both
drive as `rsr run` does, and then alone, with no guard and no waypoints.
"""

import argparse
import time
from pathlib import Path

import yaml
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback
from threadpoolctl import threadpool_limits

from adapt.report import format_table
from adapt.rsr.controller import ControlConfig, Controller
from adapt.rsr.controller.pilots import PolicyPilot
from adapt.rsr.env import ReachEnv
from adapt.rsr.evaluation.episode import play
from adapt.rsr.evaluation.scores import success_rate, with_interval
from adapt.rsr.learning.policy import Policy
from adapt.rsr.learning.training import PpoConfig, train_policy
from adapt.rsr.simulation import SimulationConfig
from adapt.rsr.simulation.observation import ViewConfig, moves
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.world import World


def drive(policy, world, act, control):
    outcomes = []
    for episode in map(world.episode, range(100)):
        pilot = PolicyPilot(act, control.waypoints)
        controller = Controller(policy, episode.calibration, episode.roles, control, pilot)
        outcomes.append(play(episode, controller))
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy", type=Path)
    folder = parser.parse_args().policy
    policy, seed = Policy.load(folder), yaml.safe_load((folder / "config.yaml").read_text())["seed"]
    task, scene, world = policy.task, policy.scene, World(policy.task, WorldConfig(), seed)
    table = [["learner", "steps", "CPU s", "success, %", "alone, %"]]

    def score(name, steps, seconds, act):
        """Adds a row, and says whether it reached 95%."""
        controls = ControlConfig(), ControlConfig("never", guard=False)
        aided, alone = (drive(policy, world, act, control) for control in controls)
        table.append([name, f"{steps:,}", f"{seconds:.1f}", *map(with_interval, (aided, alone))])
        return success_rate(aided) >= 0.95

    for steps in (75_000 * 2**doublings for doublings in range(6)):
        began = time.process_time()
        ours = train_policy(scene, task, SimulationConfig(), PpoConfig(steps=steps), seed)
        seconds = time.process_time() - began
        if score("simadapt", steps, seconds, ours):
            break

    images, began = SimulationConfig(view=ViewConfig("image")), time.process_time()
    peer, view = PPO("CnnPolicy", ReachEnv(task, scene, images), seed=seed), images.view.build()
    peer.learn(10**9, ConvertCallback(lambda *_: time.process_time() - began < 10 * seconds))
    seconds = time.process_time() - began

    def act(situation):
        actions, _ = peer.predict(view.observe(situation), deterministic=True)
        return moves(view, situation, actions)

    score("CnnPolicy", peer.num_timesteps, seconds, act)
    print(format_table(table))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
