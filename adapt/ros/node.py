"""Join a ROS 1 graph. ROS is imported only here, and only when it is used."""

import importlib
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

from adapt.errors import SimadaptError

_PACKAGES = (
    "python3-rospy python3-sensor-msgs python3-geometry-msgs python3-nav-msgs "
    "python3-trajectory-msgs"
)
_POLL_S = 0.001


def start_node(name: str, python_path: str, timeout_s: float) -> Any:
    """Become a node of the master at ``ROS_MASTER_URI``, and return the module rospy."""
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


def message_type(name: str) -> Any:
    """The class of a message such as ``sensor_msgs/Image``."""
    package, _, kind = name.partition("/")
    return getattr(_import(f"{package}.msg"), kind)


def wait_until(condition: Callable[[], object], timeout_s: float) -> bool:
    """Whether it came true in time. This is wall time, which passes when ROS's is paused."""
    deadline = time.monotonic() + timeout_s
    while not (met := bool(condition())) and time.monotonic() < deadline:
        time.sleep(_POLL_S)
    return met


def _import(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SimadaptError(
            f"robot=ros needs ROS 1's Python packages ({error}): source ROS's setup.bash, set "
            f"robot.python_path=, or on Debian run `apt-get install {_PACKAGES}`"
        ) from error
