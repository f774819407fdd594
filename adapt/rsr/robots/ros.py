"""A base or an arm of ROS 1 or ROS 2, as a `Robot`."""

import contextlib
import threading
from typing import Any

import numpy as np

from adapt.ros.camera import RosCamera
from adapt.ros.node import LinkLost, Publisher, check_clock, wait_for_all, wait_until
from adapt.ros.transforms import Transforms
from adapt.rsr.robots import Reading
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.robots.ros_bodies import RosArm, RosBase
from adapt.rsr.robots.ros_config import RosConfig
from adapt.rsr.task import Task

_FRESH_PERIODS = 1.5  # an arm that held an older position would move back to it


class RosRobot:
    """Use it in a ``with`` block, whose end stops the robot.

    A command is published at the start of the next control step. That is the latency for which
    the controller compensates, and it does not vary with the computer's speed. A stop is
    published at once.

    Args:
        pose: ``(4, 4)`` camera-to-robot; None takes it from TF, in ``config.frame``.
    """

    def __init__(
        self, config: RosConfig, task: Task, pose: np.ndarray | None, control: DriveConfig
    ) -> None:
        self._config, self._period_s = config, task.period_s
        self._state, self._state_s, self._due_s = np.zeros(0), -np.inf, 0.0
        self._held: np.ndarray | None = None
        self._lock, self._late = threading.RLock(), False
        self._watchdog: threading.Timer | None = None
        self._publisher: Publisher | None = None
        self.node = node = config.join("simadapt")
        with contextlib.ExitStack() as unless_ready:
            unless_ready.callback(node.close)
            self._body = body = (
                RosBase(node, config, control.base)
                if task.robot == "base"
                else RosArm(config, control.arm, task.period_s)
            )
            self._sensor = sensor = RosCamera(node, config)
            # Deep, since other devices share an arm's topic.
            node.subscribe(body.state_topic, body.state_type, self._take_state, depth=10)
            wait_for_all(self._lacking, config.connect_s)
            if pose is None:
                transforms, frames = Transforms(node), (sensor.frame_id, config.frame or "")
                wait_for_all(lambda: transforms.lacking(*frames), config.connect_s)
                pose = transforms.pose(*frames)
            self.camera = sensor.calibrate(np.asarray(pose))
            check_clock(node, sensor.frame().time_s, config.rgb)
            unless_ready.pop_all()

    def read(self) -> Reading:
        """Wait for the next control step, and publish the command that was held for it."""
        node, patience_s = self.node, self._period_s + self._config.watchdog_s
        ticked = wait_until(lambda: node.lost or node.now() >= self._due_s - 1e-6, patience_s)
        now_s = node.now()
        self._due_s = max(self._due_s, now_s - self._period_s / 4) + self._period_s
        with self._lock:
            if node.lost or not self._publisher:
                raise Halt(node.lost)
            if self._late or not ticked:
                raise Halt("a control step came late: ROS's clock stalled, or this computer did")
            if (age_s := now_s - self._state_s) > self._config.watchdog_s:
                raise Halt(f"{self._body.state_topic} is stale: its newest is {age_s:.2f} s old")
            if self._held is None:
                self.stop()
            else:
                self._watch(patience_s)
                self._publisher.send(self._body.move(self._held, self._state))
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
            if self._publisher and not self.node.lost:
                with contextlib.suppress(LinkLost):  # `close` then finds another way
                    self._publisher.send(self._stop_message())
            self._watch(None)

    def close(self) -> None:
        """Stop, and leave the topics."""
        with self._lock:
            self.stop()
            if self._publisher and self._body.parting is None and not self.node.lost:
                self._publisher.part_with(self._stop_message())
            self.node.close()

    def __enter__(self) -> RosRobot:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stop_message(self) -> dict[str, Any]:
        is_fresh = self.node.now() - self._state_s <= _FRESH_PERIODS * self._period_s
        return self._body.stop(self._state if is_fresh else None)

    def _take_state(self, message: Any) -> None:
        # Simulated time is 0 until /clock is first heard, so an earlier state has no known age.
        now_s, state = self.node.now(), self._body.state(message)
        if now_s and state is not None:
            self._state_s, self._state = now_s, state

    def _lacking(self) -> list[str]:
        body, lacking = self._body, self._sensor.lacking()
        if not self.node.now():
            lacking.append("use_sim_time is set, but nothing came on /clock")
        elif not self._state.size:
            lacking.append(f"no message gave {body.wanted}")
        if not self._publisher and (kind := body.command_type()):
            self._publisher = self.node.sender(body.command_topic, kind)
        if not (self._publisher and self._publisher.is_heard()):
            lacking.append(f"nothing listens on {body.command_topic}")
        return lacking

    def _watch(self, patience_s: float | None) -> None:
        """A thread stops the robot if this one hangs, and ROS 2's bridge if all of them do."""

        def bite() -> None:
            self._late = True
            self.stop()

        if self._publisher and self._body.parting is not None:
            self._publisher.part_with(self._body.parting, patience_s)
        if self._watchdog:
            self._watchdog.cancel()
        if patience_s:
            self._watchdog = threading.Timer(patience_s, bite)
            self._watchdog.start()
