"""An arm, its gripper and what watches the ball, all through ROS 2, as a `Driver`."""

import contextlib
from collections.abc import Callable
from concurrent.futures import Future
from copy import replace

import numpy as np

from adapt.errors import SimadaptError
from adapt.ros.node import LinkLost, wait_for_all, wait_until
from adapt.ros.ros2 import Outcome, Ros2Node, Sender
from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import GRAVITY
from adapt.throwing.driving import Aborted, AnyArm, JointLog, Record, Spoiled, Trajectory
from adapt.throwing.driving.checks import check_links
from adapt.throwing.driving.records import freed
from adapt.throwing.driving.ros2_arm import Ros2Arm
from adapt.throwing.driving.ros2_config import Command, Ros2Config
from adapt.throwing.driving.ros2_sensors import BaseFrame, make_sensor
from adapt.throwing.export import Throw

_MOVE_STEP_S = 0.02  # the controller joins a slow move's points by quintics, as it was planned
_AFTER_LANDING_S = 0.3
_GRIPPER_S = 10.0
_SETTLE_S = 0.5


class Ros2Driver:
    """Use it in a ``with`` block. It connects, and checks all that it can, before anything moves.

    Args:
        arm: the model, as the tuning folder has it.
    """

    def __init__(self, config: Ros2Config, arm: AnyArm) -> None:
        self._grips = not isinstance(arm, Arm) or arm.tool == "gripper"
        if self._grips and not config.open.name:
            raise SimadaptError(
                "a gripper needs driver.open.name=, the topic, service or action that opens it, "
                "and its driver.open.fields="
            )
        self._config, self._model = config, arm
        self.node = node = Ros2Node("simadapt", config.use_sim_time, config.python)
        with contextlib.ExitStack() as unless_ready:
            unless_ready.callback(node.close)
            self._arm = Ros2Arm(node, config, arm.joint_names)
            self._base = BaseFrame(
                node, config.frame, arm.frame_turn if isinstance(arm, Arm) else 0
            )
            self._sensor = make_sensor(node, config, self._base)
            closing = replace(config.close, name=config.close.name or config.open.name)
            given = {"open": config.open, "close": closing, "load": config.load}
            if config.close == Command():
                del given["close"]
            self._commands = {key: _Command(node, key, c) for key, c in given.items() if c.name}
            self._loaded: bool | None = None
            if config.loaded:
                node.subscribe(config.loaded, "std_msgs/msg/Bool", self._take_loaded)
            wait_for_all(self._lacking, config.connect_s)
            if config.frame and config.check_links:
                self._check_links()
            unless_ready.pop_all()

    def positions(self) -> dict[str, float]:
        return self._arm.positions()

    def move(self, trajectory: Trajectory) -> JointLog:
        every = max(1, round(_MOVE_STEP_S / trajectory.t[1]))
        # Without the first point, the controller sets out from wherever it holds the arm.
        rows = np.arange(len(trajectory.t) - 1, 0, -every)[::-1]
        parts = {name: getattr(trajectory, name)[rows] for name in ("t", "q", "qd", "qdd")}
        sent = replace(trajectory, **parts)
        return self._arm.finish(sent, *self._arm.start(sent, timed=False))

    def load(self, by_hand: Callable[[], None]) -> None:
        config = self._config
        if "close" in self._commands:
            self._complete("open", _GRIPPER_S)
        if config.load.name:
            self._complete("load", config.load_s)
        if config.loaded and not self._arm.wait(lambda: self._loaded, config.load_s):
            raise Aborted(f"no ball came in {config.load_s:g} s, says {config.loaded}")
        if not (config.load.name or config.loaded):
            by_hand()
        if "close" in self._commands:
            # A gripper that stalls on the ball may report that as a failure, or never report.
            closing = self._commands["close"].send()
            self._arm.wait(lambda: False, config.grip_s)
            if closing.done() and closing.result().failure == "rejected":
                raise Aborted("the gripper rejected driver.close")
        else:
            self._arm.wait(lambda: False, _SETTLE_S)

    def throw(self, throw: Throw) -> Record:
        arm, sensor, node = self._arm, self._sensor, self.node
        if lacking := self._lacking():
            raise Aborted("; ".join(lacking))
        self._loaded = None  # the next ball must be announced anew
        start_s, goal = arm.start(throw, timed=True)
        ours_s = start_s - arm.ahead_s
        release_s, opening = ours_s + throw.release_time_s, None
        if self._grips and not goal.done():
            opening = self._commands["open"].send(release_s)
        try:
            arm.wait(lambda: goal.done() or node.now() > release_s - _SETTLE_S, np.inf)
            if sensor:
                sensor.begin()
            joints = arm.finish(throw, start_s, goal)
        except BaseException:
            self.stop()
            raise
        record = Record()
        if sensor:
            landed_s = release_s + _flight_s(throw) + _AFTER_LANDING_S
            arm.wait(lambda: sensor.is_done(landed_s), landed_s + sensor.patience_s - node.now())
            record = sensor.end(ours_s)
        if opening:
            late_s = self._outcome("open", opening, _GRIPPER_S).sent_s - release_s
            if late_s > self._config.late_s:
                raise Spoiled(f"the gripper was told to open {1e3 * late_s:.1f} ms late")
        return replace(record, joints=joints)

    def stop(self) -> None:
        """Cancel the motion. A gripper that has not yet opened keeps the ball."""
        self._arm.stop()
        for command in self._commands.values():
            command.withdraw()

    def __enter__(self) -> Ros2Driver:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.node.close()

    def _lacking(self) -> list[str]:
        lacking = self._arm.lacking() + (self._sensor.lacking() if self._sensor else [])
        return lacking + [cause for each in self._commands.values() for cause in each.lacking()]

    def _take_loaded(self, message: object) -> None:
        self._loaded = vars(message)["data"]

    def _complete(self, key: str, timeout_s: float) -> None:
        self._outcome(key, self._commands[key].send(), timeout_s)

    def _outcome(self, key: str, sent: Future[Outcome], timeout_s: float) -> Outcome:
        if not self._arm.wait(sent.done, timeout_s):
            raise Aborted(f"driver.{key} did not end in {timeout_s:g} s")
        outcome = sent.result()
        if outcome.failure or not getattr(outcome.response, "success", True):
            why = outcome.failure or getattr(outcome.response, "message", "")
            raise Aborted(f"driver.{key} failed" + f": {why}" * bool(why))
        return outcome

    def _check_links(self) -> None:
        def locate(link: str) -> np.ndarray | None:
            poses = (self._base.pose(name) for name in (self._config.prefix + link, link))
            return next((pose[:3, 3] for pose in poses if pose is not None), None)

        # The first links to be known are the fixed ones, which alone say little.
        positions = self._arm.positions()
        wait_until(lambda: check_links(self._model, positions, locate) > 2, 2, 0.1)


class _Command:
    """A `Command`, connected to whatever listens under its name."""

    def __init__(self, node: Ros2Node, key: str, config: Command) -> None:
        self._node, self._key, self._config = node, key, config
        self._sender: Sender | None = None

    def lacking(self) -> list[str]:
        name, config = str(self._config.name), self._config
        if not self._sender:
            kinds = {config.type} if config.type else set(self._node.listeners(name))
            if len(kinds) > 1:
                listed = " and ".join(sorted(kinds))
                raise SimadaptError(f"{name} is {listed}: choose one with driver.{self._key}.type=")
            self._sender = self._node.sender(name, kinds.pop()) if kinds else None
        if self._sender and self._sender.is_heard(config.fields):
            return []
        return [f"nothing listens on {name}, for driver.{self._key}"]

    def send(self, at_s: float | None = None) -> Future[Outcome]:
        assert self._sender
        return self._sender.send(self._config.fields or {}, at_s)

    def withdraw(self) -> None:
        with contextlib.suppress(LinkLost):
            if self._sender:
                self._sender.cancel()


def _flight_s(throw: Throw) -> float:
    """How long the ball should take from the release down to the target's height."""
    _, _, z, _, _, rise = freed(throw)
    return (rise + np.sqrt(max(rise**2 + 2 * GRAVITY * (z - throw.target[2]), 0))) / GRAVITY
