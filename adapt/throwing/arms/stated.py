"""Apply the limits that a user states for an arm, and word what is assumed in their place."""

from copy import replace
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np

from adapt.arms.kinematics import joints_above
from adapt.arms.ratings import read_ratings
from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import TOOL, Arm
from adapt.throwing.arms.config import UNITS, LimitsConfig

if TYPE_CHECKING:
    from adapt.throwing.whole_arm.arm import WholeArm

_FIELDS = {
    "speed": "speed_limits",
    "acceleration": "acceleration_limits",
    "jerk": "jerk_limits",
    "approach": "approach_gains",
}


def with_limits[A: Arm | WholeArm](arm: A, config: LimitsConfig) -> A:
    """`arm` with the limits that `config` states. Its shape, and so its throws, stay the same."""
    chain = [arm.joint_names[i] for i in joints_above(arm.model, arm.model.body(TOOL).id)]
    ratings = read_ratings(config.limits, chain) if config.limits else {}
    for kind in UNITS:
        for name, value in zip(
            arm.joints, config.stated(kind, len(arm.joints)) or (), strict=False
        ):
            ratings.setdefault(name, {})[kind] = value
    if not ratings:
        return arm
    # As text, since MuJoCo would round the rest of the model anew.
    root = ElementTree.fromstring(arm.xml)
    for joint in root.iterfind("worldbody//joint"):
        rating = ratings.get(name := joint.get("name", ""), {})
        if "torque" in rating:
            joint.set("actuatorfrcrange", f"{-rating['torque']} {rating['torque']}")
            joint.set("actuatorfrclimited", "true")
        if rating.keys() & {"low", "high"}:
            low, high = arm.ranges[arm.joint_names.index(name)].clip(-1e3, 1e3)
            low, high = max(low, rating.get("low", low)), min(high, rating.get("high", high))
            if low >= high:
                raise SimadaptError(f"robot.limits leaves {name} no room to move")
            joint.attrib |= {"range": f"{low:.6g} {high:.6g}", "limited": "true"}
    changes: dict[str, Any] = {
        field: [
            ratings.get(name, {}).get(kind, known)
            for name, known in zip(arm.joints, getattr(arm, field), strict=True)
        ]
        for kind, field in _FIELDS.items()
    }
    changes["xml"] = ElementTree.tostring(root, "unicode")
    return replace(arm, **changes)  # type: ignore[return-value]  # it keeps the kind of arm


def notes(arm: Arm | WholeArm) -> list[str]:
    """Sentences for the user on all that is assumed about `arm`, or cannot be checked."""
    said = list(arm.remarks)
    for kind in ("acceleration", "jerk"):
        if assumed := arm.assumed(kind):
            values = ", ".join(f"{name} {limit:g}" for name, limit in assumed.items())
            said.append(
                f"These {kind} limits are assumed, in {UNITS[kind]}: {values}. "
                f"robot.{kind}_limits or robot.limits states the arm's own."
            )
    if arm.unweighed:
        said.append(
            f"Torque cannot be checked: the model gives no mass for the links of "
            f"{', '.join(arm.unweighed)}. Add their inertials to it."
        )
    free = [n for n in arm.joints if np.isinf(arm.torque_limits[arm.joint_names.index(n)])]
    if free:
        said.append(
            f"The model has no torque limit for {', '.join(free)}; robot.torque_limits sets them."
        )
    if frame := frame_note(arm):
        said.append(frame)
    return said


def frame_note(arm: Arm | WholeArm) -> str | None:
    """How the base frame differs from the model's own, if it does or may."""
    if not isinstance(arm, Arm):
        return None
    if arm.frame_turn is None:
        return (
            "Positions are in the model's frame turned about z until the throwing joints' axes "
            "lie along y. If they do at zero, that is no turn."
        )
    if degrees := round(float(np.degrees(arm.frame_turn)), 2):
        return (
            f"Positions are in a frame that is turned {degrees:g} degrees anticlockwise about z "
            "from the model's, so that the throwing joints' axes lie along y."
        )
    return None
