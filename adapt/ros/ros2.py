"""A node of ROS 2, through `bridge.py`, which runs under the distribution's own Python."""

import contextlib
import itertools
import math
import os
import pickle
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.ros.distribution import find_python
from adapt.ros.node import Fields, LinkLost, seconds, wait_until

_BRIDGE = Path(__file__).with_name("bridge.py")
_PATIENCE_S = 30.0
_CANCEL = "action_msgs/srv/CancelGoal"


@dataclass(frozen=True)
class Outcome:
    """How a message, a call or a goal ended.

    Attributes:
        sent_s: when it left, in ROS's time.
        failure: ``late`` if it was not sent; for a goal also ``rejected``, ``cancelled``,
            ``aborted``, or ``lost`` by its server.
        response: a service's response, or an action's result.
    """

    sent_s: float
    failure: str | None
    response: Any


class Ros2Node:
    """A `Node` that also has services and actions. Close it, or use it in a ``with`` block.

    The bridge outlives this process just long enough to send the partings and to cancel its goals.
    If it is the bridge that dies, `close` starts another to do so.

    Args:
        use_sim_time: whether time is that of ``/clock``.
        python: the interpreter that has rclpy; by default that of the sourced distribution.
    """

    def __init__(self, name: str, use_sim_time: bool = False, python: str | None = None) -> None:
        self._python, self._use_sim_time, self._clock_s = python or find_python(), use_sim_time, 0.0
        self.lost: str | None = None
        self._numbers, self._sending, self._closed = itertools.count(1), threading.Lock(), False
        self._answers: dict[int, Future[Any]] = {}
        self._takers: dict[int, Callable[[Any], object]] = {}
        self._partings: dict[str, tuple[str, Fields]] = {}
        self._start(name)
        try:
            self.listeners("/clock")
            if use_sim_time:
                self.subscribe("/clock", "rosgraph_msgs/msg/Clock", self._take_clock)
        except BaseException:
            self.close()
            raise

    def now(self) -> float:
        return self._clock_s if self._use_sim_time else time.time()

    def subscribe(
        self,
        topic: str,
        kind: str | None,
        take: Callable[[Any], object],
        depth: int = 1,
        latched: bool = False,
        every_s: float = 0.0,
    ) -> None:
        """As `Node.subscribe`. With no `kind`, messages come in whatever type is published.

        `every_s` spares the bridge all but one message in that time, of a topic that is a status.
        """
        self._ask("subscribe", topic, kind, depth, latched, every_s, take=take)

    def listeners(self, name: str) -> list[str]:
        """The types of the subscribers, services and actions of this name."""
        return self._ask("listeners", name)

    def publishers(self, topic: str) -> int:
        """How many nodes publish this topic."""
        return self._ask("publishers", topic)

    def sender(self, name: str, kind: str, depth: int = 1, latched: bool = False) -> Sender:
        """Become a publisher, or the client of a service or an action, as `kind` says."""
        self._ask("open", name, kind, depth, latched)
        return Sender(self, name, kind)

    def serve(
        self, name: str, kind: str, take: Callable[[Any], object], response: Fields | None = None
    ) -> None:
        """Offer a service or an action, as a simulated robot does.

        `take` is given each request of a service, whose caller gets `response`. Of an action it is
        given pairs of a goal's id and the goal, or None if it is cancelled; `finish` ends it.
        """
        self._ask("serve", name, kind, response or {}, take=take)

    def finish(self, goal: bytes, succeeded: bool, result: Fields) -> None:
        """End a goal that `serve` took."""
        self._ask("finish", goal, succeeded, result)

    def close(self) -> None:
        if self._closed:
            return
        self._closed, self.lost = True, self.lost or "the ROS node was shut down"
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        try:
            self.process.wait(_PATIENCE_S / 6)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._reader.join()
        for resource in (self._connection, self._socket, self._errors):
            resource.close()
        if self.process.returncode and self._partings:
            self._part_through_another()

    def __enter__(self) -> Ros2Node:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, name: str) -> None:
        self._socket, theirs = socket.socketpair()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        # Without its checks, rclpy aborts on a field of the wrong type.
        environment = os.environ | {"ROS_PYTHON_CHECK_FIELDS": "1", "OPENBLAS_NUM_THREADS": "1"}
        arguments = [str(theirs.fileno()), name, str(int(self._use_sim_time))]
        with theirs:
            try:
                # In a session of its own, which Ctrl-C and a kill of our group do not reach.
                self.process = subprocess.Popen(
                    [self._python, _BRIDGE, *arguments],
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=self._errors,
                    stderr=self._errors,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                self._socket.close()
                self._errors.close()
                raise SimadaptError(f"cannot start {self._python}: {error.strerror}") from error
        self._connection = Connection(os.dup(self._socket.fileno()))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _post(
        self, method: str, *arguments: Any, take: Callable[[Any], object] | None = None
    ) -> tuple[int, Future[Any]]:
        number = next(self._numbers)
        self._answers[number] = answer = Future[Any]()
        if take:
            self._takers[number] = take
        content = pickle.dumps((number, method, _plain(arguments)), 5)
        with self._sending, contextlib.suppress(OSError):  # the reader finds out why
            if not self.lost:
                self._connection.send_bytes(content)
        return number, answer

    def _ask(self, method: str, name: Any, *arguments: Any, **options: Any) -> Any:
        return self._answer(self._post(method, name, *arguments, **options)[1], name)

    def _answer(self, answer: Future[Any], name: str) -> Any:
        deadline = time.monotonic() + _PATIENCE_S
        while not self.lost and time.monotonic() < deadline:
            with contextlib.suppress(TimeoutError):
                error, value = answer.result(0.05)
                if error:
                    raise SimadaptError(f"ROS 2 cannot use {name}: {error}")
                return value
        self.lost = self.lost or "the link to ROS 2 was lost: its bridge does not answer"
        raise LinkLost(self.lost)

    def _read(self) -> None:
        try:
            while True:
                number, error, value = pickle.loads(self._connection.recv_bytes())
                if number > 0:
                    self._answers.pop(number).set_result((error, value))
                elif take := self._takers.get(-number):
                    take(value)
        except EOFError, OSError:
            self._errors.seek(0)
            said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = f"its bridge, run by {self._python}, ended" + f" with: {said}" * bool(said)
        except Exception as error:  # a message that its taker cannot read
            cause = repr(error)
        self.lost = self.lost or f"the link to ROS 2 was lost: {cause}"

    def _take_clock(self, message: Any) -> None:
        self._clock_s = seconds(message.clock)

    def _part_through_another(self) -> None:
        with contextlib.suppress(SimadaptError), Ros2Node("stop", python=self._python) as other:
            for name, (kind, fields) in self._partings.items():
                sender = other.sender(name, kind)
                wait_until(sender.is_heard, _PATIENCE_S / 6, 0.01)
                sender.part_with(fields)
            other._partings.clear()  # no third, should this one die too


class Sender:
    """A `Publisher`, or the client of a service or an action."""

    def __init__(self, node: Ros2Node, name: str, kind: str) -> None:
        self._node, self.name, self.kind = node, name, kind
        self._last, self._goal = 0, b""
        self._canceller: Sender | None = None

    def is_heard(self, fields: Fields | None = None) -> bool:
        """Whether the other end is connected. Refuses `fields` that could not be sent to it."""
        if self._canceller and not self._canceller.is_heard():
            return False
        return self._node._ask("is_heard", self.name, fields or {})

    def guard(self) -> Sender:
        """Have each goal of this action cancelled if the node ends before it does."""
        self._canceller = self._node.sender(f"{self.name}/_action/cancel_goal", _CANCEL)
        return self

    def send(
        self, fields: Fields, at_s: float | None = None, by_s: float = math.inf
    ) -> Future[Outcome]:
        """Send now, or at a time of ROS's clock, which the bridge keeps; never after `by_s`."""
        node, outcome, self._goal = self._node, Future[Outcome](), uuid.uuid4().bytes

        def end(event: tuple[float, str | None, Any]) -> None:
            outcome.set_result(Outcome(*event))

        if self._canceller:
            self._canceller.part_with(self._cancel_request())
        number, answer = node._post("send", self.name, fields, at_s, by_s, self._goal, take=end)
        self._last = number
        outcome.add_done_callback(lambda _: node._takers.pop(number))
        node._answer(answer, self.name)
        return outcome

    def cancel(self) -> None:
        """Drop the last message if it still waits for its time, and cancel a guarded goal."""
        self._node._post("withdraw", self._last)
        if self._canceller and self._goal:
            request = self._canceller.name, self._cancel_request()
            self._node._post("send", *request, None, math.inf, b"")

    def part_with(self, fields: Fields | None, within_s: float | None = None) -> None:
        self._node._partings.pop(self.name, None)
        if fields is not None:
            self._node._partings[self.name] = self.kind, fields
        self._node._post("part_with", self.name, fields, within_s)

    def _cancel_request(self) -> Fields:
        return {"goal_info": {"goal_id": {"uuid": list(self._goal)}}}


def _plain(value: Any) -> Any:
    """Without NumPy's types, which the bridge's older NumPy could not read."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
