"""A ROS 1 base or arm as a `Robot`."""

import threading
import time
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.ros.camera import RosCamera
from adapt.ros.node import message_type, start_node, wait_until
from adapt.rsr.robots import Reading
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.robots.ros_bodies import RosArm, RosBase
from adapt.rsr.robots.ros_config import RosConfig
from adapt.rsr.task import Task

_PARTING_STOPS, _PARTING_GAP_S = 3, 0.05


class RosRobot:
    """Use it in a ``with`` block, whose end stops the robot. ``pose`` is camera-to-robot.

    A command is published at the start of the next control step. That is the latency for which
    the controller compensates, and it does not vary with the computer's speed. A stop is
    published at once.
    """

    def __init__(
        self, config: RosConfig, task: Task, pose: np.ndarray, control: DriveConfig
    ) -> None:
        self._config, self._period_s = config, task.period_s
        self._rospy = rospy = start_node("simadapt", config.python_path, config.connect_s)
        self._body = body = (
            RosBase(config, control.base)
            if task.robot == "base"
            else RosArm(config, control.arm, task.period_s)
        )
        self._state, self._state_s, self._due_s = np.zeros(0), -np.inf, 0.0
        self._held: np.ndarray | None = None
        self._lock, self._late, self._closed = threading.RLock(), False, False
        self._watchdog: threading.Timer | None = None
        try:
            self._sensor = RosCamera(rospy, config)
            self._states = rospy.Subscriber(
                body.state_topic, message_type(body.state_type), self._take_state, tcp_nodelay=True
            )
            self._commands = rospy.Publisher(
                body.command_topic, message_type(body.command_type), tcp_nodelay=True, queue_size=1
            )
        except (ValueError, rospy.ROSException) as error:
            raise SimadaptError(f"cannot use these ROS topics: {error}") from error
        if not wait_until(lambda: not self._lacking(), config.connect_s):
            raise SimadaptError(f"in {config.connect_s:g} s, {'; '.join(self._lacking())}")
        self.camera = self._sensor.calibrate(pose)
        rospy.on_shutdown(self.close)  # `rosnode kill`

    def read(self) -> Reading:
        """Wait for the next control step, and publish the command that was held for it."""
        rospy, patience_s = self._rospy, self._period_s + self._config.watchdog_s
        ticked = wait_until(lambda: rospy.get_time() >= self._due_s - 1e-6, patience_s)
        now_s = rospy.get_time()
        self._due_s = max(self._due_s, now_s - self._period_s / 4) + self._period_s
        with self._lock:
            if self._closed:
                raise Halt("the ROS node was shut down")
            if self._late or not ticked:
                raise Halt("a control step came late: ROS's clock stalled, or this computer did")
            if (age_s := now_s - self._state_s) > self._config.watchdog_s:
                raise Halt(f"{self._body.state_topic} is stale: its newest is {age_s:.2f} s old")
            if self._held is None:
                self.stop()
            else:
                self._watch(patience_s)
                self._commands.publish(self._body.move(self._held, self._state))
                self._held = None
        state = self._state
        return Reading(self._sensor.frame(), state, now_s)

    def send(self, command: np.ndarray) -> None:
        """Hold a command for the next step."""
        if not np.isfinite(command).all():
            self.stop()
            raise Halt(f"the command {command} is not finite")
        self._held = np.array(command, float)

    def stop(self) -> None:
        """Publish a stop, and drop any command that is held."""
        with self._lock:
            self._held = None
            if not self._closed:
                self._commands.publish(self._body.stop())
            self._watch(None)

    def close(self) -> None:
        """Stop, and leave the topics. Publishing is asynchronous, so the stop is given time."""
        with self._lock:
            for _ in range(0 if self._closed else _PARTING_STOPS):
                self.stop()
                time.sleep(_PARTING_GAP_S)
            self._closed = True
        for topic in (self._commands, self._states, *self._sensor.subscribers):
            topic.unregister()

    def __enter__(self) -> RosRobot:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take_state(self, message: Any) -> None:
        # Simulated time is 0 until /clock is first heard, so an earlier state has no known age.
        now_s, state = self._rospy.get_time(), self._body.state(message)
        if now_s and state is not None:
            self._state_s, self._state = now_s, state

    def _lacking(self) -> list[str]:
        lacking = self._sensor.lacking()
        if not self._rospy.get_time():
            lacking.append("/use_sim_time is set, but nothing came on /clock")
        elif not self._state.size:
            lacking.append(f"no message gave {self._body.wanted}")
        if not self._commands.get_num_connections():
            lacking.append(f"nothing listens on {self._body.command_topic}")
        return lacking

    def _watch(self, patience_s: float | None) -> None:
        """A base keeps its last speed, so a thread stops it if this one hangs."""

        def bite() -> None:
            self._late = True
            self.stop()

        if self._watchdog:
            self._watchdog.cancel()
        if patience_s:
            self._watchdog = threading.Timer(patience_s, bite)
            self._watchdog.start()
