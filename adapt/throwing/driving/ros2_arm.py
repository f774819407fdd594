"""An arm under ros2_control's joint_trajectory_controller."""

import contextlib
import itertools
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.ros.node import Fields, LinkLost, check_clock, seconds, wait_until
from adapt.ros.ros2 import Outcome, Ros2Node
from adapt.throwing.driving import Aborted, JointLog, Spoiled, Trajectory
from adapt.throwing.driving.ros2_config import Ros2Config
from adapt.throwing.export import Throw

FOLLOW = "control_msgs/action/FollowJointTrajectory"
_ERRORS = {
    -1: "the goal is not valid",
    -2: "its joints are others",
    -3: "the goal came too late",
    -4: "the arm left the path's tolerance",
    -5: "the arm ended outside the goal's tolerance",
}
_KEPT_STATES = 120_000  # two minutes at 1 kHz
_QUEUED = 100  # a longer backlog would pass for a clock that is behind
_STATUS_S = 0.05
_LATENCY_S = 0.005
_STILL_S, _STILL_RAD, _SETTLING_S = 0.15, 0.003, 5.0
_OVERTIME, _OVERTIME_S = 1.5, 3.0


class Ros2Arm:
    """Its joints have the model's names, `joints`, on this side, and ROS's on the other."""

    def __init__(self, node: Ros2Node, config: Ros2Config, joints: list[str]) -> None:
        self._node, self._config = node, config
        self._in_ros = {name: config.prefix + name for name in joints} | (config.names or {})
        if unknown := self._in_ros.keys() - joints:
            raise SimadaptError(f"driver.names: the model has no joint {unknown.pop()!r}")
        self._in_model = {theirs: ours for ours, theirs in self._in_ros.items()}
        self._states: deque[tuple[float, dict[str, float]]] = deque(maxlen=_KEPT_STATES)
        self._ahead_s: deque[float] = deque(maxlen=5000)
        self._others: set[str] = set()
        self._commanded: list[str] = []
        self._heard_s, self._scalings = time.monotonic(), dict[str, float]()
        controller = config.controller.rstrip("/")
        self._action = node.sender(f"{controller}/follow_joint_trajectory", FOLLOW).guard()
        node.subscribe(config.joint_states, "sensor_msgs/msg/JointState", self._take_state, _QUEUED)
        self._state_topic = f"{controller}/controller_state"
        node.subscribe(self._state_topic, None, self._take_controller_state, every_s=_STATUS_S)
        node.subscribe(
            config.speed_scaling, "std_msgs/msg/Float64", self._take_scaling, every_s=_STATUS_S
        )

    def lacking(self) -> list[str]:
        """What keeps it from moving."""
        lacking = [] if self._action.is_heard() else [f"no controller offers {self._action.name}"]
        if not self._node.now():
            lacking.append("use_sim_time is set, but nothing came on /clock")
        elif not self._states and self._others:
            lacking.append(
                f"{self._config.joint_states} has the joints {', '.join(sorted(self._others))}, "
                f"and not {', '.join(self._in_model)}; driver.prefix= and driver.names= rename them"
            )
        elif not self._states:
            lacking.append(f"nothing came on {self._config.joint_states}")
        if not self._commanded and self._node.publishers(self._state_topic):
            lacking.append(f"nothing came on {self._state_topic}: is the controller active?")
        return lacking

    def now(self) -> float:
        """The time on the controller's clock, which on another computer may differ from ours."""
        return self._node.now() + self.ahead_s

    @property
    def ahead_s(self) -> float:
        """How far that clock is ahead of ours, as the quickest of its last messages shows."""
        ahead_s = max(self._ahead_s.copy())
        return 0.0 if self._config.use_sim_time or -_LATENCY_S < ahead_s < 0 else ahead_s

    def wait(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """Whether it came true within this much of ROS's time. Aborts if the arm falls silent."""
        until_s, config = self._node.now() + timeout_s, self._config
        while not wait_until(condition, 0.02, 0.002):
            if self._node.lost:
                raise LinkLost(self._node.lost)
            if time.monotonic() - self._heard_s > config.watchdog_s:
                raise Aborted(f"the link to the arm was lost: {config.joint_states} fell silent")
            if self._node.now() > until_s:
                return False
        return True

    def positions(self) -> dict[str, float]:
        """Of the joints that the controller commands, once they have stood still for a moment."""
        check_clock(self._node, self._states[-1][0], self._config.joint_states)
        since_s = self._states[-1][0]

        def is_still() -> bool:
            recent = self._since(max(since_s, self._states[-1][0] - 2 * _STILL_S))
            pairs = [(q, recent[-1][1].get(name)) for _, s in recent for name, q in s.items()]
            moved = max(abs(q - last) for q, last in pairs if last is not None)
            return recent[-1][0] - since_s >= _STILL_S and moved < _STILL_RAD

        if not self.wait(is_still, _SETTLING_S):
            raise Aborted("the arm does not come to rest: is something else moving it?")
        self._check_scaling()
        newest = {name: q for _, state in self._since(since_s) for name, q in state.items()}
        names = [self._in_model.get(name, name) for name in self._commanded] or newest
        return {name: newest.get(name, math.nan) for name in names}

    def start(self, plan: Trajectory | Throw, timed: bool) -> tuple[float, Future[Outcome]]:
        """Send a plan. Gives when it starts on the controller's clock: exactly, if `timed`."""
        self._check_scaling()
        goal = self._goal(plan)
        if not timed:
            return self.now(), self._action.send({"trajectory": goal})
        before_s = self._node.now()
        self._action.is_heard({"trajectory": goal})  # to learn how long the bridge needs for it
        start_s = round(self.now() + 2 * (self._node.now() - before_s) + self._config.lead_s, 2)
        goal["header"] = {"stamp": start_s}
        # A controller that gets a trajectory after its start jumps to the middle of it.
        by_s = start_s - self.ahead_s - self._config.lead_s / 2
        return start_s, self._action.send({"trajectory": goal}, by_s=by_s)

    def finish(self, plan: Trajectory | Throw, start_s: float, goal: Future[Outcome]) -> JointLog:
        """Wait for the end of a plan that was started, and give what the encoders read."""
        allowed_s = start_s - self.now() + _OVERTIME * plan.t[-1] + _OVERTIME_S

        def has_ended() -> bool:
            self._check_scaling()
            return goal.done()

        if not self.wait(has_ended, allowed_s):
            raise Aborted(
                f"the controller took over {allowed_s:.1f} s for a motion of {plan.t[-1]:.1f} s: "
                "is it paused, or scaling its speed?"
            )
        outcome = goal.result()
        if outcome.failure == "late":
            raise Spoiled("this computer could not send it in time; raise driver.lead_s")
        if outcome.failure == "rejected":
            raise Aborted(f"{self._config.controller} rejected the motion; its own log says why")
        if outcome.failure or outcome.response.error_code:
            why = outcome.response.error_string or _ERRORS.get(outcome.response.error_code)
            ending = outcome.failure or "aborted"
            raise Aborted(f"the controller {ending} the motion" + f": {why}" * bool(why))
        states = [(t, s) for t, s in self._since(start_s - _STILL_S) if s.keys() >= {*plan.joints}]
        q = np.reshape(
            [[s[name] for name in plan.joints] for _, s in states], (-1, len(plan.joints))
        )
        return JointLog(np.array([t for t, _ in states]) - start_s, q)

    def stop(self) -> None:
        """Cancel the goal, on which the controller holds its position."""
        with contextlib.suppress(LinkLost):
            self._action.cancel()

    def _goal(self, plan: Trajectory | Throw) -> Fields:
        # A controller wants all of its joints, so those that are no part of the plan stay put.
        names = [self._in_ros[name] for name in plan.joints]
        idle = [name for name in self._commanded if name not in names]
        newest = {
            n: q for _, s in self._since(self._states[-1][0] - _STILL_S) for n, q in s.items()
        }
        held = np.tile([newest[self._in_model[name]] for name in idle], (len(plan.t), 1))
        still = np.zeros_like(held)
        columns = (
            np.hstack([plan.q, held]),
            np.hstack([plan.qd, still]),
            np.hstack([plan.qdd, still]),
        )
        keys = ("time_from_start", "positions", "velocities", "accelerations")
        points = [dict(zip(keys, row, strict=True)) for row in zip(plan.t, *columns, strict=True)]
        return {"joint_names": names + idle, "points": points}

    def _since(self, time_s: float) -> list[tuple[float, dict[str, float]]]:
        states = self._states.copy()
        recent = itertools.takewhile(lambda state: state[0] >= time_s, reversed(states))
        return list(recent)[::-1]

    def _check_scaling(self) -> None:
        for topic, scaling in self._scalings.copy().items():
            if abs(scaling - 1) > 0.005:
                raise Aborted(
                    f"the controller is scaling its speed to {scaling:.0%}, says {topic}; a throw "
                    "needs 100%"
                )

    def _take_state(self, message: Any) -> None:
        named = zip(message.name, message.position, strict=False)
        state = {self._in_model[name]: q for name, q in named if name in self._in_model}
        if not state:
            self._others.update(message.name)
        elif now_s := self._node.now():
            stamp_s = seconds(message.header.stamp) or now_s
            self._ahead_s.append(stamp_s - now_s)
            self._states.append((stamp_s, state))
            self._heard_s = time.monotonic()

    def _take_controller_state(self, message: Any) -> None:
        self._commanded = message.joint_names
        # Humble has no such field, and a controller that does not scale may leave it at zero.
        if factor := getattr(message, "speed_scaling_factor", 0):
            self._scalings[self._state_topic] = factor

    def _take_scaling(self, message: Any) -> None:
        self._scalings[self._config.speed_scaling] = message.data / (100 if message.data > 1 else 1)
