"""The same episodes in process and through ROS.

    source /opt/ros/jazzy/setup.bash
    export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=77
    python benchmarks/bench_ros.py POLICY_DIR --ros2 [--episodes 20] [--seed 0] [--lockstep]

Without --ros2 it uses ROS 1, and needs a running roscore. The test world is a node of its own
(examples/ros_stand_in.py), and `--seed` is that of the `rsr run` that made the policy. It runs in
real time, or with --lockstep as fast or as slowly as the computer can; ROS 1 then needs
/use_sim_time. Use a graph that no real robot is connected to.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from adapt.cameras.poses import read_pose
from adapt.report import format_table
from adapt.rsr.deployment.session import LiveConfig, load_policy, run_episode
from adapt.rsr.evaluation.episode import make_controller, play
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.ros import RosRobot
from adapt.rsr.robots.ros_config import Ros1Config, Ros2Config, RosConfig
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.world import World

NODE = Path(__file__).parents[1] / "examples" / "ros_stand_in.py"


def through_ros(node: subprocess.Popen, folder: Path, config: LiveConfig, ros: RosConfig) -> dict:
    """Deploy for the node's current episode, and ask it for the truth."""
    config.target = json.loads(node.stdout.readline())["target"]
    policy, roles = load_policy(config)
    pose = read_pose(folder / "pose.txt")
    with (
        tempfile.TemporaryDirectory() as log,
        RosRobot(ros, policy.task, pose, config.control) as robot,
    ):
        try:
            claimed = run_episode(robot, policy, roles, config, Path(log)) > 0
        except Halt as halt:
            claimed = False
            print(halt, file=sys.stderr)
    print(file=node.stdin, flush=True)
    truth = json.loads(node.stdout.readline()) | {"claimed": claimed}
    print(truth, file=sys.stderr)
    return truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy")
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ros2", action="store_true")
    parser.add_argument("--lockstep", action="store_true")
    options = parser.parse_args()
    ros = Ros2Config(use_sim_time=options.lockstep) if options.ros2 else Ros1Config()
    if options.lockstep:
        ros.connect_s = ros.watchdog_s = 60
    config = LiveConfig(policy=options.policy)
    policy, _ = load_policy(config)
    task, pipes = policy.task, {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder:
        arguments = [task.name, "--pose", f"{folder}/pose.txt", "--seed", str(options.seed)]
        arguments += ["--ros2"] * options.ros2 + ["--lockstep"] * options.lockstep
        with subprocess.Popen([sys.executable, NODE, *arguments], **pipes) as node:
            truths = [through_ros(node, Path(folder), config, ros) for _ in range(options.episodes)]
            node.communicate()
    world = World(task, WorldConfig(), options.seed)
    episodes = map(world.episode, range(options.episodes))
    outcomes = [play(e, make_controller("rsr", policy, e, config.control)) for e in episodes]

    def succeeded(truth: dict) -> bool:
        return truth["claimed"] and not truth["touched"] and truth["error_m"] <= task.tolerance_m

    results = {
        "in process": [(not o.failure, o.collided, o.error_m) for o in outcomes],
        "through ROS": [(succeeded(t), bool(t["touched"]), t["error_m"]) for t in truths],
    }
    table = [("", "episodes", "successes", "contacts", "mean error, mm")]
    for name, rows in results.items():
        successes, contacts, error_m = map(sum, zip(*rows, strict=True))
        table.append((name, len(rows), successes, contacts, f"{1e3 * error_m / len(rows):.1f}"))
    print(format_table(table))


if __name__ == "__main__":
    main()
