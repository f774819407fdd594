"""Find the Python of the ROS 2 distribution whose ``setup.bash`` was sourced."""

import os
import shutil
from pathlib import Path

from adapt.errors import SimadaptError

# Humble's packages use the second layout.
_LAYOUTS = ("lib/python3.*/site-packages/rclpy", "local/lib/python3.*/dist-packages/rclpy")


def find_python() -> str:
    """The interpreter that this shell's rclpy was built for."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    for prefix in map(Path, prefixes):
        for rclpy in (found for layout in _LAYOUTS for found in prefix.glob(layout)):
            name = rclpy.parents[1].name
            # A conda or virtual environment has its own. Debian's packages use the system's,
            # which an environment of the same version may hide on PATH.
            places = [str(prefix / "bin"), "/usr/bin", os.environ.get("PATH", "")]
            if python := shutil.which(name, path=os.pathsep.join(places)):
                return python
            raise SimadaptError(f"{rclpy} needs {name}, which is not on PATH; `python=` names it")
    raise SimadaptError(
        "ROS 2 was not found: run `source /opt/ros/DISTRO/setup.bash` in this shell first"
    )
