"""The simulated test world as a ROS node, to try `rsr deploy` on before a real robot.

    source /opt/ros/jazzy/setup.bash                                      # in both terminals
    export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=77       # in both terminals
    python examples/ros_stand_in.py navigation --pose pose.txt --ros2
    simadapt rsr deploy policy=POLICY robot=ros2 pose=pose.txt            # in another terminal

Without --ros2 it is a node of ROS 1, for robot=ros, and needs a roscore.

It publishes frames and odometry or joint angles on the default topics, and obeys the commands.
Enter prints the truth about the episode as JSON, and lays out the next; Ctrl-D ends.
"""

import argparse
import contextlib
import json
import select
import sys
import time
from pathlib import Path

import numpy as np

from adapt.cameras.poses import write_pose
from adapt.ros.node import seconds, wait_until
from adapt.ros.transforms import TF_MESSAGE, transform_fields
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.ros_bodies import TRAJECTORY, TWIST, TWIST_STAMPED, RosArm, RosBase
from adapt.rsr.robots.ros_config import Ros1Config, Ros2Config, RosConfig
from adapt.rsr.task import TASKS
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.world import World

TICK_S = 0.05


class StandInNode:
    """With `lockstep` it is ROS's clock, and waits for a command before each control step."""

    def __init__(self, world: World, topics: RosConfig, lockstep: bool) -> None:
        self.node, self.topics = topics.join("stand_in"), topics
        self.world, self.lockstep, self.is_base = world, lockstep, world.task.robot == "base"
        self.publishers, self.clock_s, self.commands, self.last = {}, 1000.0, 0, None
        twist = TWIST_STAMPED if topics.stamped else TWIST
        topic, kind = (topics.velocity, twist) if self.is_base else (topics.trajectory, TRAJECTORY)
        self.node.subscribe(topic, kind, self.hear, depth=10)
        if isinstance(topics, Ros2Config):
            link = transform_fields(world.calibration.camera_to_robot, "camera", "world")
            self.node.sender("/tf_static", TF_MESSAGE, latched=True).send({"transforms": [link]})

    def hear(self, command) -> None:
        self.last, self.commands = command, self.commands + 1

    def play(self, index: int) -> dict:
        """Run one episode until there is input, then let the robot come to rest."""
        episode, rng = self.world.episode(index), np.random.default_rng(index)
        _, physics = episode.begin()
        print(json.dumps({"episode": index, "target": episode.roles.target}), flush=True)
        period_s = self.world.task.period_s
        tick_s, due, obeyed = period_s if self.lockstep else TICK_S, 0.0, self.last
        goal, left_s, heard = None, 0.0, self.commands
        while not select.select([sys.stdin], [], [], 0)[0]:
            self.report(episode.sensor.frame(physics.model, physics.data, rng), physics)
            if self.lockstep:
                time.sleep(0.02)  # so that the frame arrives before its time does
                self.publish("/clock", "rosgraph_msgs/msg/Clock", clock=self.now())
                if not wait_until(lambda heard=heard: self.commands > heard, 1):
                    continue
            else:
                due = max(due + tick_s, time.monotonic())
                time.sleep(max(0, due - time.monotonic()))
            if (command := self.last) is not obeyed:
                obeyed, (goal, left_s) = command, self.decode(command)
            setpoint = goal
            if left_s > tick_s:  # an arm's controller interpolates
                setpoint = physics.data.ctrl + (goal - physics.data.ctrl) * tick_s / left_s
            physics.run(setpoint, tick_s)
            self.clock_s, left_s, heard = self.clock_s + tick_s, left_s - tick_s, self.commands
        goal, left_s = self.decode(self.last) if self.last else (None, 0)
        physics.run(goal, 0.6)
        error_m = float(np.linalg.norm(physics.position - episode.goal))
        # An arm's hold is the one command that is given less than a control step.
        stopped = goal is None or (not goal.any() if self.is_base else left_s < period_s)
        return {
            "blocked": episode.blocked,
            "touched": physics.touched,
            "error_m": error_m,
            "stopped": stopped,
        }

    def decode(self, command) -> tuple[np.ndarray | None, float]:
        """The setpoint, None for a stop, and the time in which to reach it."""
        if self.is_base:
            twist = command.twist if self.topics.stamped else command
            return np.array([twist.linear.x, twist.angular.z]), 0
        if not command.points:
            return None, 0
        return np.array(command.points[0].positions), seconds(command.points[0].time_from_start)

    def report(self, frame, physics) -> None:
        header = {"stamp": self.now(), "frame_id": "camera"}
        camera, state = self.world.calibration, physics.machine.state(physics.data)
        common = {"header": header, "width": camera.width, "height": camera.height}
        self.publish(
            self.topics.camera_info, "sensor_msgs/msg/CameraInfo", k=camera.matrix.ravel(), **common
        )
        millimetres = np.round(frame.depth * 1000).astype("<u2")
        for topic, encoding, image in (
            (self.topics.rgb, "rgb8", frame.rgb),
            (self.topics.depth, "16UC1", millimetres),
        ):
            pixels = {"encoding": encoding, "step": image[0].nbytes, "data": image.tobytes()}
            self.publish(topic, "sensor_msgs/msg/Image", **pixels, **common)
        if self.is_base:
            turn = {"z": np.sin(state[2] / 2), "w": np.cos(state[2] / 2)}
            odometry = {"pose": {"position": {"x": state[0], "y": state[1]}, "orientation": turn}}
            self.publish(self.topics.odometry, RosBase.state_type, header=header, pose=odometry)
        else:
            names, angles = zip(
                *sorted(zip(self.topics.joint_names(ArmConfig()), state, strict=True)), strict=True
            )
            self.publish(
                self.topics.joint_states,
                RosArm.state_type,
                header=header,
                name=names,
                position=angles,
            )

    def now(self) -> float:
        return self.clock_s if self.lockstep else time.time()

    def publish(self, topic: str, kind: str, **fields) -> None:
        if topic not in self.publishers:
            self.publishers[topic] = self.node.sender(topic, kind)
        self.publishers[topic].send(fields)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--pose", type=Path, required=True, help="where to write the camera's pose")
    parser.add_argument("--seed", type=int, default=0, help="that of `rsr run`")
    parser.add_argument("--first", type=int, default=0, help="the first episode")
    parser.add_argument("--lockstep", action="store_true", help="needs use_sim_time")
    parser.add_argument("--ros2", action="store_true", help="it then gives the pose on TF too")
    parser.add_argument("--stamped", action="store_true", help="the base takes TwistStamped")
    options = parser.parse_args()
    task = TASKS[options.task]()
    world = World(task, WorldConfig(), options.seed)
    write_pose(options.pose, world.calibration.camera_to_robot)
    topics = (Ros2Config if options.ros2 else Ros1Config)(stamped=options.stamped)
    stand_in = StandInNode(world, topics, options.lockstep)
    with contextlib.closing(stand_in.node):
        for index in range(options.first, sys.maxsize):
            print(json.dumps(stand_in.play(index)), flush=True)
            if not sys.stdin.readline():
                break


if __name__ == "__main__":
    main()
