"""A simulated arm as a ROS 2 node, to try `tune run` on before a real one.

    source /opt/ros/jazzy/setup.bash                                      # in both terminals
    export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=77       # in both terminals
    simadapt tune new dir=my_robot budget=10
    python examples/ros2_arm.py my_robot --camera
    simadapt tune run dir=my_robot driver=ros2 driver.use_sim_time=true driver.frame=base \
        driver.load.name=/load driver.camera.pose=tf                      # in another terminal

It behaves as ros2_control's joint_trajectory_controller does, and keeps time on /clock. The service
/load puts a ball in the tool. A tracker publishes it on /ball, and where it came down on /landing.
A gripper opens on the topic /gripper/open, the service /gripper/trigger or the action
/gripper/gripper_cmd. The faults let you see what `tune run` does about each. Ctrl-C ends it.
"""

import argparse
import contextlib
import queue
import time

import mujoco
import numpy as np
from scipy.interpolate import CubicHermiteSpline
from simulated_arm import SimulatedArm

from adapt.ros.camera import CameraTopics
from adapt.ros.node import seconds
from adapt.ros.ros2 import Ros2Node
from adapt.ros.transforms import TF_MESSAGE, transform_fields
from adapt.throwing.domains.config import HARD, REALISTIC, DomainConfig

CONTROLLER = "/joint_trajectory_controller"
DOMAINS = {"dynamic": DomainConfig(), "hard": HARD, "realistic": REALISTIC}
EPOCH_S = 1000.0
TRACKER_NOISE_M = 0.0005


class ArmNode:
    def __init__(self, node: Ros2Node, world: SimulatedArm, options: argparse.Namespace) -> None:
        self.node, self.world, self.options = node, world, options
        self.names = [options.prefix + name for name in world.joints]
        self.senders, self.last_s, self.events = {}, {}, queue.SimpleQueue()
        self.held, self.goal, self.throws = world.q.copy(), None, 0
        self.has_landed = self.is_gripped = self.is_loaded = self.is_throw = False

        self.epoch_s = EPOCH_S if options.wall is None else time.time() + options.wall

        def queued(handle):
            return lambda message: self.events.put((handle, message))

        follow = "control_msgs/action/FollowJointTrajectory"
        node.serve(f"{CONTROLLER}/follow_joint_trajectory", follow, queued(self.take_goal))
        trigger, done = "std_srvs/srv/Trigger", {"success": True}
        node.serve("/load", trigger, queued(self.load), done)
        node.subscribe("/gripper/open", "std_msgs/msg/Empty", queued(self.open))
        node.serve("/gripper/trigger", trigger, queued(self.open), done)
        node.serve("/gripper/gripper_cmd", "control_msgs/action/GripperCommand", queued(self.grip))
        # The model's frame, which TF calls `base`, may be turned against the base frame.
        turn = getattr(world.arm, "frame_turn", 0) or 0
        cos, sin = np.cos(turn), np.sin(turn)
        turned = np.array([[cos, -sin, 0, 0], [sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
        links = [
            transform_fields(turned, "lab", "base"),
            transform_fields(world.camera.camera_to_robot, "camera", "lab"),
        ]
        node.sender("/tf_static", TF_MESSAGE, latched=True).send({"transforms": links})
        for topic in ("/ball", "/landing"):
            self.senders[topic] = node.sender(topic, "geometry_msgs/msg/PointStamped", depth=100)

    def run(self) -> None:
        world, options, due_s = self.world, self.options, 0.0
        while True:
            # Time passes in single steps while a command to open may come.
            steps = 1 if self.is_gripped and self.goal else 8 if world.has_ball else 20
            if options.wall is None:
                due_s = max(due_s + steps * world.step_s / options.pace, time.time())
            else:
                behind_s = time.time() + options.wall - self.now()
                steps = max(steps, int(behind_s / world.step_s))
                due_s = self.now() + steps * world.step_s - options.wall
            time.sleep(max(0, due_s - time.time()))
            while not self.events.empty():
                handle, message = self.events.get()
                handle(message)
            for _ in range(steps):
                self.step()
            self.report()

    def take_goal(self, event) -> None:
        goal, request = event
        if self.goal and (request or goal == self.goal[0]):
            self.end(False, say="cancelled")
        if not request:
            return
        plan = request.trajectory
        if sorted(plan.joint_names) != sorted(self.names):
            return self.node.finish(goal, False, {"error_code": -2})
        order = [plan.joint_names.index(name) for name in self.names]
        start_s = seconds(plan.header.stamp) or self.now()
        t = [start_s + seconds(point.time_from_start) for point in plan.points]
        q = [np.take(point.positions, order) for point in plan.points]
        qd = [np.take(point.velocities, order) for point in plan.points]
        if t[0] > self.now():  # it gets to the first point in the time that is left
            t, q, qd = [self.now(), *t], [self.held, *q], [0 * self.held, *qd]
        self.goal = goal, CubicHermiteSpline(t, q, qd), start_s
        self.throws, self.is_throw, self.is_loaded = (
            self.throws + self.is_loaded,
            self.is_loaded,
            False,
        )
        print("throwing" if self.is_throw else "moving", flush=True)

    def end(self, succeeded: bool, say: str, **result) -> None:
        if not succeeded:
            self.held = self.world.q.copy()
        self.node.finish(self.goal[0], succeeded, result)
        self.goal = None
        print(say, flush=True)

    def load(self, _) -> None:
        self.world.load()
        self.is_loaded = True
        self.has_landed, self.is_gripped = False, self.world.is_gripper

    def open(self, _) -> None:
        self.world.open()
        self.is_gripped = False
        print("opened", flush=True)

    def grip(self, event) -> None:
        goal, request = event
        if request:
            if request.command.position > 0.02:
                self.open(None)
            self.node.finish(goal, True, {"reached_goal": True})

    def step(self) -> None:
        world, options, speed, before = self.world, self.options, 0, self.world.ball.copy()
        if self.goal:
            _, spline, start_s = self.goal
            late_s = world.domain.command_delay_s - world.step_s / 2
            t = start_s + options.scaling * (self.now() - late_s - start_s)
            within = np.clip(t, spline.x[0], spline.x[-1])
            self.held, speed = spline(within), options.scaling * spline(within, 1)
            if self.is_throw and self.throws == options.abort and t > (start_s + spline.x[-1]) / 2:
                self.end(False, "aborted", error_code=-4)
            elif t > spline.x[-1]:
                self.end(True, "done")
        world.step(self.held, speed)
        height = world.floor_z + 0.05
        if world.has_ball and not self.has_landed and world.ball[2] < height <= before[2]:
            share = (before[2] - height) / (before[2] - world.ball[2])
            self.publish_point("/landing", before + share * (world.ball - before))
            self.has_landed = True
        if world.has_ball and self.is_due("tracker", 125):
            self.publish_point("/ball", world.ball + world.rng.normal(0, TRACKER_NOISE_M, 3))
        # Drawing is slow, so the camera idles while there is little to see.
        is_busy = np.linalg.norm(world.ball_velocity) > 0.5
        if options.camera and self.is_due("camera", 60 if is_busy else 2):
            self.publish_frame()

    def report(self) -> None:
        world = self.world
        if self.options.wall is None:
            self.publish("/clock", "rosgraph_msgs/msg/Clock", {"clock": self.now()})
        if self.is_due("joints", 250):
            joints = {"header": self.header(), "name": self.names, "position": world.q}
            self.publish("/joint_states", "sensor_msgs/msg/JointState", joints)
        if self.is_due("state", 5):
            kind = "control_msgs/msg/JointTrajectoryControllerState"
            self.publish(f"{CONTROLLER}/controller_state", kind, {"joint_names": self.names})
            self.publish("/tf", TF_MESSAGE, {"transforms": list(self.links())})
            if not self.options.quiet_scaling:
                topic = "/speed_scaling_state_broadcaster/speed_scaling"
                self.publish(topic, "std_msgs/msg/Float64", {"data": 100 * self.options.scaling})

    def links(self):
        mujoco.mj_kinematics(self.world.model, self.world.data)
        for body in map(self.world.data.body, range(self.world.model.nbody)):
            number, _, link = body.name.partition(" ")
            if number.isdigit() and link not in ("", "base"):
                pose = np.eye(4)
                pose[:3] = np.column_stack([body.xmat.reshape(3, 3), body.xpos])
                yield transform_fields(pose, self.options.prefix + link, "lab", self.now())

    def publish_frame(self) -> None:
        frame, camera, topics = self.world.frame(), self.world.camera, CameraTopics()
        common = {"header": self.header("camera"), "width": camera.width, "height": camera.height}
        info = common | {"k": camera.matrix.ravel()}
        self.publish(topics.camera_info, "sensor_msgs/msg/CameraInfo", info)
        millimetres = np.round(frame.depth * 1000).astype("<u2")
        images = (topics.rgb, "rgb8", frame.rgb), (topics.depth, "16UC1", millimetres)
        for topic, encoding, image in images:
            pixels = {"encoding": encoding, "step": image[0].nbytes, "data": image.tobytes()}
            self.publish(topic, "sensor_msgs/msg/Image", common | pixels)

    def publish_point(self, topic: str, point: np.ndarray) -> None:
        fields = {"header": self.header("lab"), "point": dict(zip("xyz", point, strict=True))}
        self.senders[topic].send(fields)

    def publish(self, topic: str, kind: str, fields: dict) -> None:
        if topic not in self.senders:
            self.senders[topic] = self.node.sender(topic, kind, depth=30)
        self.senders[topic].send(fields)

    def is_due(self, name: str, rate_hz: float) -> bool:
        """Whether a new period of this rate has begun since it was last due."""
        due = int(self.now() * rate_hz) > int(self.last_s.get(name, 0) * rate_hz)
        if due:
            self.last_s[name] = self.now()
        return due

    def header(self, frame: str = "") -> dict:
        return {"stamp": self.now(), "frame_id": frame}

    def now(self) -> float:
        return self.epoch_s + self.world.time_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", help="the tuning folder, whose arm it simulates")
    parser.add_argument("--domain", choices=DOMAINS, default="dynamic")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--camera", action="store_true", help="publish RGB-D frames too")
    parser.add_argument("--pace", type=float, default=1.0, help="at most this many times real time")
    parser.add_argument("--wall", type=float, help="no /clock, but wall time plus these seconds")
    parser.add_argument("--prefix", default="", help="put before the names of joints and links")
    faults = parser.add_argument_group("faults")
    faults.add_argument("--scaling", type=float, default=1.0, help="scale the speed by this")
    faults.add_argument("--quiet-scaling", action="store_true", help="and do not publish it")
    faults.add_argument("--abort", type=int, help="abort the throw of this number halfway")
    options = parser.parse_args()
    world = SimulatedArm(options.folder, DOMAINS[options.domain], options.seed)
    with Ros2Node("simulated_arm") as node, contextlib.suppress(KeyboardInterrupt):
        arm = ArmNode(node, world, options)
        print("ready", flush=True)
        arm.run()


if __name__ == "__main__":
    main()
