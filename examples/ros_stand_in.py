"""The stand-in world as a ROS 1 node, to try `rsr deploy` on before a real robot.

    export ROS_HOSTNAME=localhost ROS_MASTER_URI=http://localhost:11311   # in both terminals
    roscore &
    python examples/ros_stand_in.py navigation --pose pose.txt
    simadapt rsr deploy policy=POLICY robot=ros pose=pose.txt     # in another terminal

It publishes frames and odometry or joint angles on the default topics, and obeys the commands.
Enter prints the truth about the episode as JSON, and lays out the next; Ctrl-D ends.
"""

import argparse
import json
import select
import sys
import time
from pathlib import Path

import numpy as np

from adapt.cameras.poses import write_pose
from adapt.ros.node import message_type, start_node, wait_until
from adapt.rsr.robots.ros_bodies import RosArm, RosBase
from adapt.rsr.robots.ros_config import RosConfig
from adapt.rsr.task import TASKS
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.world import World

TOPICS = RosConfig()
TICK_S = 0.05


class StandInNode:
    """With `lockstep` it is ROS's clock, and waits for a command before each control step."""

    def __init__(self, world: World, lockstep: bool) -> None:
        self.rospy = start_node("stand_in", TOPICS.python_path, TOPICS.connect_s)
        self.world, self.lockstep, self.is_base = world, lockstep, world.task.robot == "base"
        self.publishers, self.clock_s, self.commands, self.last = {}, 1000.0, 0, None
        body, topic = (RosBase, TOPICS.velocity) if self.is_base else (RosArm, TOPICS.trajectory)
        self.rospy.Subscriber(topic, message_type(body.command_type), self.hear, tcp_nodelay=True)

    def hear(self, command) -> None:
        self.last, self.commands = command, self.commands + 1

    def play(self, index: int) -> dict:
        """Run one episode until there is input, then let the robot come to rest."""
        episode, rng = self.world.episode(index), np.random.default_rng(index)
        _, physics = episode.begin()
        print(json.dumps({"episode": index, "target": episode.roles.target}), flush=True)
        tick_s, due, obeyed = self.world.task.period_s if self.lockstep else TICK_S, 0.0, self.last
        goal, left_s, heard = None, 0.0, self.commands
        while not select.select([sys.stdin], [], [], 0)[0]:
            self.report(episode.sensor.frame(physics.model, physics.data, rng), physics)
            if self.lockstep:
                time.sleep(0.02)  # so that the frame arrives before its time does
                self.publish("/clock", "rosgraph_msgs/Clock", clock=self.now())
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
        goal, _ = self.decode(self.last) if self.last else (None, 0)
        physics.run(goal, 0.6)
        error_m = float(np.linalg.norm(physics.position - episode.goal))
        stopped = goal is None or not goal.any()
        return {
            "blocked": episode.blocked,
            "touched": physics.touched,
            "error_m": error_m,
            "stopped": stopped,
        }

    def decode(self, command) -> tuple[np.ndarray | None, float]:
        """The setpoint, None for a stop, and the time in which to reach it."""
        if self.is_base:
            return np.array([command.linear.x, command.angular.z]), 0
        if not command.points:
            return None, 0
        return np.array(command.points[0].positions), command.points[0].time_from_start.to_sec()

    def report(self, frame, physics) -> None:
        header = message_type("std_msgs/Header")(stamp=self.now(), frame_id="camera")
        camera, state = self.world.calibration, physics.machine.state(physics.data)
        common = {"header": header, "width": camera.width, "height": camera.height}
        self.publish(
            TOPICS.camera_info, "sensor_msgs/CameraInfo", K=camera.matrix.ravel(), **common
        )
        millimetres = np.round(frame.depth * 1000).astype("<u2")
        for topic, encoding, image in (
            (TOPICS.rgb, "rgb8", frame.rgb),
            (TOPICS.depth, "16UC1", millimetres),
        ):
            pixels = {"encoding": encoding, "step": image[0].nbytes, "data": image.tobytes()}
            self.publish(topic, "sensor_msgs/Image", **pixels, **common)
        if self.is_base:
            odometry = message_type("geometry_msgs/PoseWithCovariance")()
            position, turn = odometry.pose.position, odometry.pose.orientation
            position.x, position.y = state[:2]
            turn.z, turn.w = np.sin(state[2] / 2), np.cos(state[2] / 2)
            self.publish(TOPICS.odometry, RosBase.state_type, header=header, pose=odometry)
        else:
            names, angles = zip(*sorted(zip(TOPICS.joints, state, strict=True)), strict=True)
            self.publish(
                TOPICS.joint_states, RosArm.state_type, header=header, name=names, position=angles
            )

    def now(self):
        return self.rospy.Time.from_sec(self.clock_s if self.lockstep else time.time())

    def publish(self, topic: str, kind: str, **fields) -> None:
        if topic not in self.publishers:
            self.publishers[topic] = self.rospy.Publisher(topic, message_type(kind), queue_size=1)
        self.publishers[topic].publish(**fields)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--pose", type=Path, required=True, help="where to write the camera's pose")
    parser.add_argument("--seed", type=int, default=0, help="that of `rsr run`")
    parser.add_argument("--first", type=int, default=0, help="the first episode")
    parser.add_argument("--lockstep", action="store_true", help="needs /use_sim_time")
    options = parser.parse_args()
    task = TASKS[options.task]()
    world = World(task, WorldConfig(), options.seed)
    write_pose(options.pose, world.calibration.camera_to_robot)
    node = StandInNode(world, options.lockstep)
    for index in range(options.first, sys.maxsize):
        print(json.dumps(node.play(index)), flush=True)
        if not sys.stdin.readline():
            break


if __name__ == "__main__":
    main()
