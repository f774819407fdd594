"""What an arm's joints are rated for: by its maker, or in a MoveIt `joint_limits.yaml`."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from adapt.documents import MAX_DOCUMENT_BYTES, load_yaml
from adapt.errors import SimadaptError

type Rating = dict[str, float]
"""One joint's limits, any of: `low` and `high` (rad), `speed` (rad/s), `acceleration` (rad/s^2),
`jerk` (rad/s^3), `torque` (N m), and `approach`, the speed allowed for each radian that is left
before an end of its range (1/s)."""

CAUTIOUS = {"acceleration": 7.5, "jerk": 3750.0}
"""Assumed where nothing is known. They are those of a Panda's weakest joint."""

_FRANKA_TORQUES = [87] * 4 + [12] * 3  # franka_ros's joint_limits.yaml
_UR5E = {"speed": np.radians([180] * 6), "torque": [150] * 3 + [28] * 3}
_UR10E = {"speed": np.radians([120] * 2 + [180] * 4), "torque": [330, 330, 150, 54, 54, 54]}
PUBLISHED: dict[str, dict[str, Any]] = {
    # libfranka's rate_limiting.h.
    "panda": {
        "speed": [2.175] * 4 + [2.61] * 3,
        "acceleration": [15, 7.5, 10, 12.5, 15, 20, 20],
        "jerk": [7500, 3750, 5000, 6250, 7500, 10000, 10000],
        "torque": _FRANKA_TORQUES,
    },
    # An FR3's top speed falls towards the ends of its ranges. These are the positions and speeds
    # that Franka suggests as holding together.
    "fr3": {
        "low": [-2.3093, -1.5133, -2.4937, -2.7478, -2.48, 0.8521, -2.6895],
        "high": [2.3093, 1.5133, 2.4937, -0.4461, 2.48, 4.2094, 2.6895],
        "speed": [2, 1, 1.5, 1.25, 3, 1.5, 3],
        "acceleration": [10] * 7,
        "jerk": [5000] * 7,
        "torque": _FRANKA_TORQUES,
    },
    # Universal_Robots_ROS2_Description, which quotes the manuals. It says that accelerations are
    # not published, and its files differ on the large wrists' torque: 54 is the lower figure.
    "ur3e": {"speed": np.radians([180] * 3 + [360] * 3), "torque": [56, 56, 28, 12, 12, 12]},
    "ur5e": _UR5E,
    "ur7e": _UR5E,
    "ur10e": _UR10E,
    "ur12e": _UR10E,
    "ur16e": _UR10E,
    # The speeds of KUKA's data sheet, as lbr_fri_ros2_stack has them. There are no accelerations.
    "iiwa7": {
        "speed": np.radians([98, 98, 100, 130, 140, 180, 180]),
        "torque": [176, 176, 110, 110, 110, 40, 40],
    },
    "iiwa14": {
        "speed": np.radians([85, 85, 100, 75, 130, 135, 135]),
        "torque": [320, 320, 176, 176, 110, 40, 40],
    },
    # Kinova's hard_joint_limits.yaml in ros2_kortex, and the efforts of its URDF. It gives no jerk.
    "gen3": {
        "speed": [1.33] * 4 + [1.16] * 3,
        "acceleration": [4.94] * 4 + [9.5] * 3,
        "torque": [39] * 4 + [9] * 3,
    },
    # UFACTORY's manual. It has no torques, so the model's hold.
    **{
        f"xarm{count}": {
            "speed": np.radians([180] * count),
            "acceleration": np.radians([1145] * count),
            "jerk": np.radians([28647] * count),
        }
        for count in (5, 6, 7)
    },
}
"""The makers' figures for each joint, from the base outwards."""

_MOVEIT = {
    "min_position": ("position", "low"),
    "max_position": ("position", "high"),
    "max_velocity": ("velocity", "speed"),
    "max_acceleration": ("acceleration", "acceleration"),
    "max_deceleration": ("deceleration", "acceleration"),
    "max_jerk": ("jerk", "jerk"),
    "max_effort": ("effort", "torque"),
    "soft_lower_limit": ("soft", "low"),
    "soft_upper_limit": ("soft", "high"),
    "k_position": ("soft", "approach"),
}
_HARMLESS = ("angle_wraparound", "k_velocity")  # neither bounds a commanded position


def read_ratings(source: str, chain: list[str]) -> dict[str, Rating]:
    """The ratings of the joints `chain`, from base to tool. `source` is a name or a file."""
    if (figures := PUBLISHED.get(source.lower())) is not None:
        if len(chain) != len(figures["speed"]):
            raise SimadaptError(
                f"robot.limits: the {source} has {len(figures['speed'])} joints, and this model "
                f"has {len(chain)} between its base and robot.site"
            )
        return {
            name: {kind: float(values[index]) for kind, values in figures.items()}
            for index, name in enumerate(chain)
        }
    path = Path(source)
    if not path.is_file() or path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise SimadaptError(
            f"robot.limits: {source} is neither a MoveIt joint_limits.yaml nor one of "
            f"{', '.join(PUBLISHED)}"
        )
    # Universal Robots' files use xacro's tags for angles, which become plain text here.
    text = re.sub(rb"!(degrees|radians) +", rb"\1 ", path.read_bytes())
    joints = _joint_limits(load_yaml(text, path))
    if not joints.keys() & set(chain):
        raise SimadaptError(f"robot.limits: {path} has joint_limits for none of {', '.join(chain)}")
    return {name: _rating(joints[name], f"{path}: {name}") for name in chain if name in joints}


def _joint_limits(document: Any) -> dict[str, Any]:
    """The mapping under `joint_limits`, which ROS 2 nests under the name of a node."""
    if not isinstance(document, dict):
        return {}
    if isinstance(joints := document.get("joint_limits"), dict):
        return joints
    return next(filter(None, map(_joint_limits, document.values())), {})


def _rating(entry: Any, place: str) -> Rating:
    if not isinstance(entry, dict):
        raise SimadaptError(f"{place} must hold limits, such as max_velocity")
    rating: Rating = {}
    for key, value in entry.items():
        if key in _HARMLESS or str(key).startswith("has_"):
            continue
        if key not in _MOVEIT:
            raise SimadaptError(f"{place} has {key}, which is none of {', '.join(_MOVEIT)}")
        switch, kind = _MOVEIT[key]
        if not entry.get(f"has_{switch}_limits", True):
            continue
        unit, _, digits = str(value).rpartition(" ")
        try:
            number = float(digits) * {"": 1, "radians": 1, "degrees": math.pi / 180}[unit]
        except KeyError, ValueError:
            number = math.nan
        number = abs(number) if switch == "deceleration" else number
        if not (math.isfinite(number) and (number > 0 or kind in ("low", "high"))):
            raise SimadaptError(f"{place}: {key} cannot be {value}")
        rating[kind] = (max if kind == "low" else min)(number, rating.get(kind, number))
    return rating
