"""Put `RosRobot` through faults, and print what a device on its topics heard, as JSON.

This is a process of its own, since rospy takes over logging and cannot be started twice. Its
argument names the clock, `wall` or `simulated`, which must agree with /use_sim_time; or is `ros2`.
"""

import json
import sys
import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
from contract import check_robot

from adapt.errors import SimadaptError
from adapt.ros.node import seconds, wait_until
from adapt.ros.transforms import TF_MESSAGE, transform_fields
from adapt.rsr.controller import ControlConfig, Controller
from adapt.rsr.controller.pilots import straight
from adapt.rsr.deployment import deploy
from adapt.rsr.perception import Roles
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.base import BaseConfig
from adapt.rsr.robots.ros import RosRobot
from adapt.rsr.robots.ros_config import Ros1Config, Ros2Config
from adapt.rsr.scene import Scene
from adapt.rsr.task import Manipulation, Navigation

CONFIG = Ros2Config if sys.argv[1] == "ros2" else Ros1Config
TOPICS, TASK = CONFIG(connect_s=30), Navigation(period_s=0.05, x=[-1, 1], y=[-1, 1])
LOOKING_DOWN = np.array([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 3], [0, 0, 0, 1.0]])
node = TOPICS.join("scenarios")
faults, heard = set(), []
JOINTS = TOPICS.joint_names(ArmConfig())
SLOW_ARM = Manipulation(period_s=0.5, speed_m_s=0.02)
GENTLE = ControlConfig(base=BaseConfig(0.25, 1.0), arm=ArmConfig(speed_limit_rad_s=0.5))


def device():
    """A camera over a robot that never moves. A pixel's grey level is its class."""
    publishers = {}

    def publish(topic, kind, **fields):
        if topic not in publishers:
            publishers[topic] = node.sender(topic, kind.replace("/", "/msg/"), depth=2)
        if topic not in faults:
            publishers[topic].send({"header": header, **fields})

    while not node.lost:
        header, size = {"stamp": node.now(), "frame_id": "eye"}, {"width": 80, "height": 60}
        grey = cv2.circle(np.zeros((60, 80), np.uint8), (52, 30), 3, 2, -1)
        cv2.circle(grey, (30, 30), 4, int("hidden" not in faults), -1)
        depth = np.full((60, 80), 3, "<f4").tobytes()
        publish(
            TOPICS.camera_info, "sensor_msgs/CameraInfo", k=[60, 0, 40, 0, 60, 30, 0, 0, 1], **size
        )
        publish(
            TOPICS.rgb, "sensor_msgs/Image", encoding="mono8", step=80, data=grey.tobytes(), **size
        )
        publish(TOPICS.depth, "sensor_msgs/Image", encoding="32FC1", step=320, data=depth, **size)
        publish(TOPICS.odometry, "nav_msgs/Odometry")
        publish(
            TOPICS.joint_states,
            "sensor_msgs/JointState",
            name=JOINTS[::-1],
            position=[0, 1, 2, 3, 4, 5],
        )
        publish(TOPICS.joint_states, "sensor_msgs/JointState", name=["finger"], position=[9])
        time.sleep(0.03)


def hear_twist(twist):
    heard.append([twist.linear.x, twist.angular.z])


def hear_trajectory(trajectory):
    heard.append([[*p.positions, seconds(p.time_from_start)] for p in trajectory.points])


def scenario(act, task=TASK, control=None, pose=LOOKING_DOWN, **settings):
    """What was heard before the robot was closed, so that closing's own stop does not count."""
    faults.clear()
    result, config = {"error": ""}, CONFIG(**{"connect_s": 30, "watchdog_s": 30} | settings)
    try:
        with RosRobot(config, task, pose, control or ControlConfig()) as robot:
            time.sleep(0.1)
            heard.clear()
            try:
                act(robot)
            finally:
                time.sleep(0.3)
                result["heard"] = list(heard)
    except (SimadaptError, ZeroDivisionError) as raised:
        result["error"] = str(raised)
    return result


def driving(on_moving, **limits):
    def segmenter(frame, camera):
        return frame.rgb[..., 0].copy()

    def act(robot):
        segmenter.classes = ("floor", "robot", "target", "obstacle")
        scene = Scene(TASK.grid, np.zeros(TASK.grid.shape, np.float32))
        policy = SimpleNamespace(task=TASK, scene=scene, segmenter=segmenter)
        config = ControlConfig(**{"stale_s": 10, "lost_s": 30} | limits)
        controller = Controller(policy, robot.camera, Roles(), config, straight)
        deploy(robot, controller, lambda *_: np.any(heard) and on_moving())

    return act


def sending(command, then=lambda robot: None):
    def act(robot):
        robot.read()
        robot.send(np.array(command))
        robot.read()
        then(robot)

    return act


def stop_when_heard(robot):
    assert wait_until(lambda: heard and heard[-1] and heard[-1][0][5] == 1, 30)
    robot.stop()


def in_both_versions():
    return {
        "base contract": scenario(lambda robot: check_robot(robot, TASK)),
        "arm contract": scenario(lambda robot: check_robot(robot, Manipulation()), Manipulation()),
        "too fast": scenario(sending([5, -4]), control=GENTLE),
        "arm": scenario(sending([5, 4, 3, 2, 1, 1], stop_when_heard), SLOW_ARM, GENTLE),
    }


def through_ros2():
    def kill_the_bridge(robot):
        assert wait_until(lambda: np.any(heard), 30)
        robot.node.process.kill()
        assert wait_until(lambda: robot.node.lost, 30)
        robot.read()

    def stamped(message):
        heard.append([message.twist.linear.x, abs(seconds(message.header.stamp) - time.time())])

    def placed(robot):
        np.testing.assert_allclose(robot.camera.camera_to_robot, LOOKING_DOWN, atol=1e-9)

    node.subscribe("/stamped", "geometry_msgs/msg/TwistStamped", stamped, depth=10)
    mast = np.eye(4)
    mast[:3, 3] = 1, 2, 3
    links = [
        transform_fields(mast, "mast", "floor"),
        transform_fields(np.linalg.inv(mast) @ LOOKING_DOWN, "eye", "mast"),
    ]
    node.sender("/tf_static", TF_MESSAGE, latched=True).send({"transforms": links})
    results = in_both_versions()
    results["stamped, from TF"] = scenario(
        sending([0.1, 0], placed), pose=None, frame="floor", velocity="/stamped"
    )
    results["lost link"] = scenario(sending([0.2, 0], kill_the_bridge))
    wait_until(lambda: heard[-1] == [0, 0], 10)
    return results | {"after a lost link": heard}


def on_the_wall_clock():
    return in_both_versions() | {
        "stale frames": scenario(driving(lambda: faults.add(TOPICS.depth), stale_s=1)),
        "stale odometry": scenario(driving(lambda: faults.add(TOPICS.odometry)), watchdog_s=1),
        "lost agent": scenario(driving(lambda: faults.add("hidden"), lost_s=1)),
        "exception": scenario(driving(lambda: 1 / 0)),
        "hang": scenario(sending([0.2, 0], lambda robot: time.sleep(1.3)), watchdog_s=1),
        "not finite": scenario(sending([np.nan, 0])),
        "silent": scenario(RosRobot.read, rgb="/elsewhere", velocity="/nobody", connect_s=2),
        "shutdown": scenario(
            driving(lambda: sys.modules["rospy"].signal_shutdown("as by rosnode kill"))
        ),
    }


def on_a_simulated_clock():
    clock = node.sender("/clock", "rosgraph_msgs/msg/Clock", latched=True)

    def start_between_two_odometries():
        faults.add(TOPICS.odometry)
        time.sleep(0.2)
        clock.send({"clock": 1000})
        time.sleep(0.5)
        faults.clear()

    def read_on_time(robot):
        assert wait_until(node.now, 30)
        heard.append(robot.read().time_s)

    never = scenario(RosRobot.read, connect_s=2)
    threading.Timer(1, start_between_two_odometries).start()
    return {"never starts": never, "starts late": scenario(read_on_time)}


threading.Thread(target=device, daemon=True).start()
node.subscribe(TOPICS.velocity, "geometry_msgs/msg/Twist", hear_twist, depth=10)
node.subscribe(TOPICS.trajectory, "trajectory_msgs/msg/JointTrajectory", hear_trajectory, depth=10)
plays = {"wall": on_the_wall_clock, "simulated": on_a_simulated_clock, "ros2": through_ros2}
print(json.dumps(plays[sys.argv[1]]()))
