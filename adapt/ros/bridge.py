"""A ROS 2 node that does what `adapt.ros.ros2` asks of it over a socket.

rclpy exists only for its distribution's Python, so this file runs there, as a program of its own.
It must stay valid on Python 3.10, and import nothing but ROS and the standard library.

Messages cross the socket field by field, since their layouts differ between distributions: as
dictionaries on the way in, and as namespaces on the way out. A request is (number, method,
arguments), and is answered by (number, error, value). Events use the number of the request that
asked for them, negated. When the socket closes, however that comes about, the partings are sent.
"""

from __future__ import annotations

import array
import contextlib
import importlib
import math
import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

import rclpy
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, ActionServer, CancelResponse, get_action_names_and_types
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from unique_identifier_msgs.msg import UUID

_MATCH_S = 0.1
_UNDISTURBED_S = 0.01  # before a timed message, no callback is begun that could make it late
_PARTINGS, _PARTING_GAP_S = 4, 0.05
_MOST_QUEUED_BYTES = 2**29
_FAILURES = {
    GoalStatus.STATUS_SUCCEEDED: None,
    GoalStatus.STATUS_CANCELED: "cancelled",
    GoalStatus.STATUS_ABORTED: "aborted",
}
_SCALARS: dict[str, Callable[[Any], Any]] = {"double": float, "float": float, "string": str}


def interface(kind: str) -> Any:
    """The class of a name such as ``std_srvs/srv/Trigger``."""
    package, _, name = kind.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), name)


def build(message_class: Any, fields: Any) -> Any:
    """A message with these fields. A time or a duration may be given in seconds."""
    if not isinstance(fields, dict):
        fields = dict(zip(("sec", "nanosec"), divmod(round(fields * 1e9), 10**9), strict=True))
    message, kinds = message_class(), message_class.get_fields_and_field_types()
    for name, value in fields.items():
        if name not in kinds:
            raise ValueError(f"{message_class.__name__} has no {name!r}, only {', '.join(kinds)}")
        kind = kinds[name].removeprefix("sequence<").replace("[", ",").split(",")[0].rstrip(">")
        if isinstance(value, bytes):
            value = array.array("B", value)
        elif isinstance(value, list):
            value = [_build_one(kind, item) for item in value]
        else:
            value = _build_one(kind, value)
        setattr(message, name, value)
    return message


def _build_one(kind: str, value: Any) -> Any:
    if "/" in kind:
        return build(interface(kind.replace("/", "/msg/")), value)
    return _SCALARS[kind](value) if kind in _SCALARS else value


def plain(value: Any) -> Any:
    """A message as values that need no ROS."""
    if hasattr(value, "get_fields_and_field_types"):
        names = value.get_fields_and_field_types()
        return SimpleNamespace(**{name: plain(getattr(value, name)) for name in names})
    if isinstance(value, array.array) and value.typecode == "B":
        return value.tobytes()
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _profile(depth: int, reliable: bool = True, latched: bool = False) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


class Throttle(MutuallyExclusiveCallbackGroup):
    """Lets its subscription be heard only so often. In between, the executor does not see it."""

    def __init__(self, every_s: float) -> None:
        super().__init__()
        self._every_s, self._next_s = every_s, 0.0

    def can_execute(self, entity: Any) -> bool:
        return time.monotonic() >= self._next_s and super().can_execute(entity)

    def ending_execution(self, entity: Any) -> None:
        self._next_s = time.monotonic() + self._every_s
        super().ending_execution(entity)


class Bridge:
    """Its public methods are the requests. All of them, and all of rclpy, run in one thread."""

    def __init__(self, connection: Connection, name: str, simulated: bool) -> None:
        self._connection, self._simulated, self._clock_s = connection, simulated, 0.0
        self._node = rclpy.create_node(name, enable_rosout=False, start_parameter_services=False)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._wake = self._node.create_guard_condition(lambda: None)
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._queued_bytes = self._written_bytes = 0
        self._wanted: list[SimpleNamespace] = []
        self._senders: dict[str, tuple[Any, Any]] = {}
        self._timed: dict[int, tuple[float, Callable[[], None]]] = {}
        self._partings: dict[str, Any] = {}
        self._deadlines: dict[str, float] = {}
        self._unanswered = 0
        self._served: dict[bytes, tuple[Any, Any]] = {}

    def subscribe(
        self, number: int, topic: str, kind: str | None, depth: int, latched: bool, every_s: float
    ) -> None:
        """Each message is an event. Without a `kind`, it is the publisher's."""
        self._node.get_publishers_info_by_topic(topic)  # refuses a name that is not valid
        wanted = SimpleNamespace(number=number, topic=topic, kind=kind and interface(kind))
        vars(wanted).update(depth=depth, latched=latched, terms=None, subscription=None)
        wanted.group = Throttle(every_s) if every_s else None
        self._wanted.append(wanted)

    def listeners(self, number: int, name: str) -> list[str]:
        """The types of the subscribers, services and actions of this name."""
        node, name = self._node, self._node.resolve_topic_name(name)
        servers = [*node.get_service_names_and_types(), *get_action_names_and_types(node)]
        kinds = [kind for served, kinds in servers if served == name for kind in kinds]
        return kinds + [info.topic_type for info in node.get_subscriptions_info_by_topic(name)]

    def publishers(self, number: int, topic: str) -> int:
        """How many there are."""
        return self._node.count_publishers(topic)

    def open(self, number: int, name: str, kind: str, depth: int, latched: bool) -> None:
        """Become a publisher, or the client of a service or an action, as `kind` says."""
        found = interface(kind)
        if name in self._senders:
            return
        if "/action/" in kind:
            self._senders[name] = ActionClient(self._node, found, name), found.Goal
        elif "/srv/" in kind:
            self._senders[name] = self._node.create_client(found, name), found.Request
        else:
            profile = _profile(depth, latched=latched)
            self._senders[name] = self._node.create_publisher(found, name, profile), found

    def is_heard(self, number: int, name: str, fields: Any) -> bool:
        """Whether the other end is connected. Refuses `fields` that could not be sent to it."""
        sender, message_class = self._senders[name]
        build(message_class, fields)
        if isinstance(sender, ActionClient):
            return sender.server_is_ready()
        if hasattr(sender, "service_is_ready"):
            return sender.service_is_ready()
        return sender.get_subscription_count() > 0

    def send(
        self, number: int, name: str, fields: Any, at_s: float | None, by_s: float, goal: bytes
    ) -> None:
        """Publish, call or set a goal, now or at a time, but never after `by_s`.

        Its one event says how that ended: when it was sent, why it failed, and the response.
        """
        message = build(self._senders[name][1], fields)

        def transmit() -> None:
            if self._now() > by_s:
                return self._tell(-number, None, (self._now(), "late", None))
            self._transmit(number, name, message, goal)

        if at_s is None:
            transmit()
        else:
            self._timed[number] = at_s, transmit

    def withdraw(self, number: int, request: int) -> None:
        """Drop a timed message that has not been sent."""
        self._timed.pop(request, None)

    def part_with(self, number: int, name: str, fields: Any, within_s: float | None) -> None:
        """Send this when the socket closes, or unless asked again `within_s`. None forgets it."""
        self._partings.pop(name, None)
        if fields is not None:
            self._partings[name] = build(self._senders[name][1], fields)
        self._deadlines[name] = time.monotonic() + (within_s or math.inf)

    def serve(self, number: int, name: str, kind: str, response: Any) -> None:
        """Offer a service, which always gives `response`, or an action, whose goals `finish` ends.

        Its events are requests, or pairs of a goal's id and the goal; None in a pair is a cancel.
        """
        found = interface(kind)

        def respond(request: Any, _: Any) -> Any:
            self._tell(-number, None, plain(request))
            return build(found.Response, response)

        def begin(handle: Any) -> None:
            self._served[bytes(handle.goal_id.uuid)] = handle, found.Result
            self._tell(-number, None, (bytes(handle.goal_id.uuid), plain(handle.request)))

        def cancel(handle: Any) -> Any:
            self._tell(-number, None, (bytes(handle.goal_id.uuid), None))
            return CancelResponse.ACCEPT

        if "/srv/" in kind:
            self._node.create_service(found, name, respond)
        else:
            callbacks = {"handle_accepted_callback": begin, "cancel_callback": cancel}
            ActionServer(self._node, found, name, lambda handle: None, **callbacks)

    def finish(self, number: int, goal: bytes, succeeded: bool, result: Any) -> None:
        """End a goal that `serve` took."""
        handle, result_class = self._served.pop(goal)

        def end(_: Any) -> Any:
            otherwise = handle.canceled if handle.is_cancel_requested else handle.abort
            (handle.succeed if succeeded else otherwise)()
            return build(result_class, result)

        handle.execute(end)

    def _transmit(self, number: int, name: str, message: Any, goal: bytes = b"") -> None:
        sender, sent_s = self._senders[name][0], self._now()

        def end(response: Any = None, failure: str | None = None) -> None:
            self._tell(-number, None, (sent_s, failure, plain(response)))

        def ended(future: Any) -> None:
            end(future.result().result, _FAILURES.get(future.result().status, "lost"))

        def answered(future: Any) -> None:
            self._unanswered -= 1
            if future.result().accepted:
                future.result().get_result_async().add_done_callback(ended)
            else:
                end(failure="rejected")

        if isinstance(sender, ActionClient):
            self._unanswered += 1
            sender.send_goal_async(message, goal_uuid=UUID(uuid=list(goal))).add_done_callback(
                answered
            )
        elif hasattr(sender, "call_async"):
            sender.call_async(message).add_done_callback(lambda done: end(done.result()))
        else:
            sender.publish(message)
            end()

    def _match(self) -> None:
        """Subscribe on the best terms that all publishers offer: best effort loses most images."""
        for wanted in self._wanted:
            found = self._node.get_publishers_info_by_topic(wanted.topic)
            if not found and (wanted.subscription or not wanted.kind):
                continue
            offers = [info.qos_profile for info in found]
            reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
            latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
            if (terms := (reliable, latched or wanted.latched)) == wanted.terms:
                continue
            wanted.terms = terms
            if wanted.subscription:
                self._node.destroy_subscription(wanted.subscription)
            wanted.subscription = self._node.create_subscription(
                wanted.kind or interface(found[0].topic_type),
                wanted.topic,
                lambda message, wanted=wanted: self._relay(wanted, message),
                _profile(wanted.depth, *terms),
                callback_group=wanted.group,
            )

    def _relay(self, wanted: SimpleNamespace, message: Any) -> None:
        if wanted.topic == "/clock":
            self._clock_s = message.clock.sec + message.clock.nanosec / 1e9
        if self._queued_bytes - self._written_bytes < _MOST_QUEUED_BYTES:
            self._tell(-wanted.number, None, plain(message))

    def _now(self) -> float:
        return self._clock_s if self._simulated else time.time()

    def _tell(self, *answer: Any) -> None:
        # Through a queue, so that a client that hangs cannot hold up its own stop.
        self._outbox.put(content := pickle.dumps(answer, 5))
        self._queued_bytes += len(content)

    def _write(self) -> None:
        with contextlib.suppress(OSError):
            while content := self._outbox.get():
                self._connection.send_bytes(content)
                self._written_bytes += len(content)

    def _read(self) -> None:
        with contextlib.suppress(Exception):  # the end, or a request that Ctrl-C cut short
            while request := pickle.loads(self._connection.recv_bytes()):
                self._requests.put(request)
                self._wake.trigger()
        self._requests.put(None)
        self._wake.trigger()

    def _answer_requests(self) -> bool:
        """Gives whether the client is still there."""
        while not self._requests.empty():
            if (request := self._requests.get()) is None:
                return False
            number, method, arguments = request
            try:
                self._tell(number, None, getattr(self, method)(number, *arguments))
            except Exception as error:  # a user's name, type or field; rclpy has no one class
                self._tell(number, str(error) or repr(error), None)
        return True

    def _send_due(self) -> float:
        """Gives how long other work may take."""
        free_s = _MATCH_S
        for number, (at_s, transmit) in list(self._timed.items()):
            if (left_s := at_s - self._now()) <= (1e-7 if self._simulated else _UNDISTURBED_S):
                time.sleep(max(left_s, 0))
                del self._timed[number]
                transmit()
            elif not self._simulated:
                free_s = min(free_s, left_s - _UNDISTURBED_S)
        return free_s

    def _part(self) -> None:
        self._deadlines.clear()
        for name, message in self._partings.items():
            self._transmit(0, name, message)

    def _run(self) -> None:
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._requests.put(None))
        matched_s = 0.0
        try:
            while self._answer_requests():
                if time.monotonic() > min(self._deadlines.values(), default=math.inf):
                    self._part()
                if time.monotonic() > matched_s + _MATCH_S:
                    self._match()
                    matched_s = time.monotonic()
                self._executor.spin_once(timeout_sec=self._send_due())
        finally:
            # More than once, and for longer while a goal is on its way: it may overtake its cancel.
            rounds = 0
            while self._partings and rounds < _PARTINGS * (10 if self._unanswered else 1):
                self._part()
                rounds, until_s = rounds + 1, time.monotonic() + _PARTING_GAP_S
                while (left_s := until_s - time.monotonic()) > 0:
                    self._executor.spin_once(timeout_sec=left_s)
            self._part()
            self._node.destroy_node()


def main() -> None:
    """The arguments are the socket's descriptor, the node's name, and 1 for simulated time."""
    descriptor, name, simulated = sys.argv[1:]
    sys.setswitchinterval(0.0005)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    Bridge(Connection(int(descriptor)), f"{name}_{os.getpid()}", simulated == "1")._run()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
