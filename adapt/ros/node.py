"""What ROS 1 and ROS 2 have in common: a node that hears and publishes messages.

Types have ROS 2's names, such as ``sensor_msgs/msg/Image``. A message that is heard has its fields
as attributes. One that is sent is a dictionary of the fields that are not zero, in which times and
durations are seconds.
"""

import time
from collections.abc import Callable
from typing import Any, Protocol

from adapt.errors import SimadaptError

type Fields = dict[str, Any]

_POLL_S = 0.001
_SAME_CLOCK_S = 86_400


class LinkLost(SimadaptError):
    """The node can no longer reach ROS."""


class Publisher(Protocol):
    """Sends messages of one type on one topic."""

    def send(self, fields: Fields) -> object:
        """Publish at once."""

    def is_heard(self) -> bool:
        """Whether a subscriber is connected."""

    def part_with(self, fields: Fields | None, within_s: float | None = None) -> None:
        """Have this published when the node ends; None takes that back.

        ROS 2 also publishes it if this process is killed, or does not call again `within_s`.
        """


class Node(Protocol):
    """A member of a ROS graph: `ros1.Ros1Node` or `ros2.Ros2Node`."""

    @property
    def lost(self) -> str | None:
        """Why it can no longer reach ROS, if so."""

    def now(self) -> float:
        """ROS's time in seconds. Simulated time is 0 until ``/clock`` is first heard."""

    def subscribe(
        self,
        topic: str,
        kind: str,
        take: Callable[[Any], object],
        depth: int = 1,
        latched: bool = False,
    ) -> None:
        """Give each message to `take`, in another thread. Up to `depth` wait their turn."""

    def listeners(self, name: str) -> list[str]:
        """The types that subscribers of this topic expect, as far as ROS tells."""

    def sender(self, name: str, kind: str, depth: int = 1, latched: bool = False) -> Publisher:
        """Become a publisher. The last message of a `latched` one reaches later subscribers."""

    def close(self) -> None:
        """Send the partings, and leave every topic."""


def wait_until(condition: Callable[[], object], timeout_s: float, poll_s: float = _POLL_S) -> bool:
    """Whether it came true in time. This is wall time, which passes when ROS's is paused."""
    deadline = time.monotonic() + timeout_s
    while not (met := bool(condition())) and time.monotonic() < deadline:
        time.sleep(poll_s)
    return met


def wait_for_all(lacking: Callable[[], list[str]], timeout_s: float) -> None:
    """Wait until nothing is `lacking`, or refuse with all that still is."""
    if not wait_until(lambda: not lacking(), timeout_s, 0.02) and (missing := lacking()):
        raise SimadaptError(f"in {timeout_s:g} s, {'; '.join(missing)}")


def seconds(value: Any) -> float:
    """A time or a duration of either version."""
    return value.sec + value.nanosec / 1e9 if hasattr(value, "sec") else value.to_sec()


def check_clock(node: Node, stamp_s: float, topic: str) -> None:
    """Refuse a stamp that is of another clock than the node's, and not merely late."""
    if abs(node.now() - stamp_s) > _SAME_CLOCK_S:
        raise SimadaptError(
            f"{topic} is stamped {stamp_s:.1f} s, but the time is {node.now():.1f} s: "
            "use_sim_time must be true for a simulator, and false for a real robot"
        )
