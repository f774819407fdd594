"""Play episodes of the test world with a saved policy, and picture each failure.

python benchmarks/play_troubles.py nav dark_obstacle late_frames+wheel_slip --episodes 10
"""

import argparse
import time
from pathlib import Path

from adapt.report import format_table
from adapt.rsr.controller import ControlConfig
from adapt.rsr.evaluation.episode import make_controller, play
from adapt.rsr.evaluation.pictures import Storyboard
from adapt.rsr.evaluation.scores import Score, trouble_table
from adapt.rsr.learning.policy import Policy
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.troubles import expand
from adapt.rsr.worlds.world import World


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy", type=Path, help="the `out` of `rsr run`")
    parser.add_argument("troubles", nargs="+", help="entries of world.troubles")
    parser.add_argument("--episodes", type=int, default=5, help="for each entry")
    parser.add_argument("--first", type=int, default=0, help="the first episode's index")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", default="rsr", choices=["rsr", "planner", "straight"])
    parser.add_argument("--out", type=Path, default=Path("outputs/failures"))
    parser.add_argument("--arm", help="a model file, in place of the UR5")
    options = parser.parse_args()
    policy, outcomes, began = Policy.load(options.policy), [], time.process_time()
    control = ControlConfig(arm=ArmConfig(model=options.arm))
    world = World(policy.task, WorldConfig(arm=control.arm), options.seed)
    for entry in expand(options.troubles, policy.task.robot):
        world.turns = [entry]
        for index in range(options.first, options.first + options.episodes):
            episode = world.episode(index)
            story = Storyboard(policy.segmenter.classes, episode.roles, f"{entry} {index}")
            controller = make_controller(options.method, policy, episode, control)
            outcomes.append(o := play(episode, controller, story))
            if o.failure:
                print(f"{o.troubles or 'none'} {index}: {o.failure}", flush=True)
                options.out.mkdir(parents=True, exist_ok=True)
                (options.out / f"{policy.task.name}_{entry}_{index}.jpg").write_bytes(story.jpeg())
    print(format_table(trouble_table([Score(options.method, options.seed, "real", outcomes)])))
    steps_played = sum(outcome.steps for outcome in outcomes)
    print(f"{time.process_time() - began:.1f} s of CPU for {steps_played} steps")


if __name__ == "__main__":
    main()
