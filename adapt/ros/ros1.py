"""A node of ROS 1. rospy is imported only here, and only when it is used."""

import importlib
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.ros.node import Fields

DEBIAN_PATH = "/usr/lib/python3/dist-packages"
_PACKAGES = (
    "python3-rospy python3-sensor-msgs python3-geometry-msgs python3-nav-msgs "
    "python3-trajectory-msgs python3-tf2-msgs"
)
_BUFFER_BYTES = 2**25  # with less than an image, rospy delivers old ones however short its queue
_PARTINGS, _PARTING_GAP_S = 3, 0.05


class Ros1Node:
    """A `Node` of the master at ``ROS_MASTER_URI``.

    Args:
        python_path: where rospy is, if it is not on Python's own path.
        timeout_s: how long the master may take to answer.
    """

    def __init__(self, name: str, python_path: str = DEBIAN_PATH, timeout_s: float = 10) -> None:
        self._rospy = start_rospy(name, python_path, timeout_s)
        self._subscribers: list[Any] = []
        self._publishers: list[Ros1Publisher] = []
        self.lost: str | None = None
        self._rospy.on_shutdown(self._part)  # `rosnode kill`

    def now(self) -> float:
        return self._rospy.get_time()

    def subscribe(
        self,
        topic: str,
        kind: str,
        take: Callable[[Any], object],
        depth: int = 1,
        latched: bool = False,
    ) -> None:
        options = {"queue_size": depth, "buff_size": _BUFFER_BYTES}
        self._subscribers.append(self._join("Subscriber", topic, kind, callback=take, **options))

    def listeners(self, name: str) -> list[str]:
        kinds = dict(_import("rosgraph").Master(self._rospy.get_name()).getTopicTypes())
        kind = kinds.get(self._rospy.resolve_name(name))
        return [kind.replace("/", "/msg/")] if kind else []

    def sender(self, name: str, kind: str, depth: int = 1, latched: bool = False) -> Ros1Publisher:
        publisher = self._join("Publisher", name, kind, queue_size=depth, latch=latched)
        self._publishers.append(Ros1Publisher(publisher))
        return self._publishers[-1]

    def close(self) -> None:
        self._part()
        topics = [*self._subscribers, *(publisher.topic for publisher in self._publishers)]
        self._subscribers, self._publishers = [], []
        for topic in topics:
            topic.unregister()

    def _part(self) -> None:
        if self.lost:
            return
        self.lost = "the ROS node was shut down"
        # Publishing is asynchronous, so the partings are given time.
        for publisher in [p for p in self._publishers if p.parting is not None] * _PARTINGS:
            publisher.send(publisher.parting or {})
            time.sleep(_PARTING_GAP_S)

    def _join(self, role: str, topic: str, kind: str, **options: Any) -> Any:
        message_class = message_type(kind)
        try:
            return getattr(self._rospy, role)(topic, message_class, tcp_nodelay=True, **options)
        except (ValueError, self._rospy.ROSException) as error:
            raise SimadaptError(f"cannot use the ROS topic {topic}: {error}") from error


class Ros1Publisher:
    """A `Publisher`. Nothing outlives this process, so only `Ros1Node.close` sends its parting."""

    def __init__(self, topic: Any) -> None:
        self.topic, self._class = topic, topic.data_class
        self.parting: Fields | None = None

    def send(self, fields: Fields) -> None:
        if self.topic.impl:  # which is gone once the node is closed
            self.topic.publish(_build(self._class, fields))

    def is_heard(self) -> bool:
        return self.topic.get_num_connections() > 0

    def part_with(self, fields: Fields | None, within_s: float | None = None) -> None:
        self.parting = fields


def start_rospy(name: str, python_path: str, timeout_s: float) -> Any:
    """Make this process a node, once, and return the module rospy."""
    # Last, so that the system's NumPy and YAML do not replace this environment's.
    if python_path not in sys.path:
        sys.path.append(python_path)
    rosgraph, rospy = _import("rosgraph"), _import("rospy")
    # Without a master, init_node would wait for ever.
    usual = socket.getdefaulttimeout()
    socket.setdefaulttimeout(timeout_s)
    try:
        rosgraph.Master(name).getPid()
    except (OSError, ValueError, rosgraph.MasterException) as error:
        raise SimadaptError(
            f"no ROS master answers at {rosgraph.get_master_uri()} ({error}): start roscore, "
            "or set ROS_MASTER_URI"
        ) from error
    finally:
        socket.setdefaulttimeout(usual)
    if not rospy.core.is_initialized():
        # rospy's handler for Ctrl-C would close the topics before a stop could be sent.
        rospy.init_node(name, argv=[], anonymous=True, disable_signals=True, disable_rosout=True)
    return rospy


def message_type(kind: str) -> Any:
    """The class of a message such as ``sensor_msgs/msg/Image``; ``msg/`` may be left out."""
    package, *_, name = kind.split("/")
    return getattr(_import(f"{package}.msg"), name)


def _build(message_class: Any, fields: Fields) -> Any:
    message = message_class()
    kinds = dict(zip(message.__slots__, message._slot_types, strict=True))
    for name, value in fields.items():
        slot = name if name in kinds else name.upper()  # as CameraInfo's matrices are
        setattr(message, slot, _build_value(kinds[slot].partition("[")[0], value))
    return message


def _build_value(kind: str, value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        return [_build_value(kind, item) for item in value]
    if kind in ("time", "duration"):
        return getattr(_import("rospy"), kind.capitalize()).from_sec(value)
    return _build(message_type(kind), value) if "/" in kind else value


def _import(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SimadaptError(
            f"robot=ros needs ROS 1's Python packages ({error}): source ROS's setup.bash, set "
            f"robot.python_path=, or on Debian run `apt-get install {_PACKAGES}`"
        ) from error
