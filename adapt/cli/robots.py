"""The choices of `robot=` for Real-Sim-Real, which importing this gives to Hydra."""

import contextlib
import signal
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from hydra.core.config_store import ConfigStore
from omegaconf import MISSING

from adapt.cli.configs import plug_in
from adapt.rsr.deployment.session import connected
from adapt.rsr.robots import Robot
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.robots.ros import RosRobot
from adapt.rsr.robots.ros_config import Ros1Config, Ros2Config, RosConfig
from adapt.rsr.task import Task

ConfigStore.instance().store(group="robot", name="ros", node=Ros1Config, replace=True)
ConfigStore.instance().store(group="robot", name="ros2", node=Ros2Config, replace=True)
ConfigStore.instance().store(group="robot", name="own", node={"_target_": MISSING}, replace=True)


@contextlib.contextmanager
def live_robot(
    node: Any, task: Task, pose: np.ndarray | None, control: DriveConfig
) -> Iterator[Robot]:
    """The robot that `node`, the value of `robot=`, names, with its camera at `pose` (4, 4)."""
    is_ros = isinstance(node, RosConfig)
    connect = partial(RosRobot, node, pose=pose) if is_ros else plug_in("robot", node)
    with contextlib.ExitStack() as stack:
        # Each becomes an exception, so that the robot is stopped before the process ends.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield stack.enter_context(connected(connect, task=task, pose=pose, control=control))
