"""The model of a Universal Robots arm, from its Denavit-Hartenberg lengths alone."""

import math
from collections.abc import Sequence

import mujoco

from adapt.arms.model_file import ModelFile

UPPER_ARM = 2
"""This link runs beside the line between its joints, and the lengths do not say how far."""

_JOINTS = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
_TWISTS = (math.pi / 2, 0, 0, math.pi / 2, -math.pi / 2, 0)
_TORQUES_NM = (150, 150, 150, 28, 28, 28)
_MASSES_KG = (3.7, 8.4, 2.3, 1.2, 1.2, 1.1)
_METAL, _BLUE = "0.75 0.76 0.78 1", "0.45 0.65 0.82 1"


def universal_robot(a: Sequence[float], d: Sequence[float]) -> ModelFile:
    """An arm with the six lengths `a` and `d` in metres, in the frame that UR calls `base`.

    Its tubes, housings, masses and torques are a UR5's. A longer arm's upper arm is scaled up.
    """
    bodies, pose = "", ""
    for index, cylinders in enumerate(_cylinders(a, d)):
        torque, turn = _TORQUES_NM[index], math.pi if index == 2 else 2 * math.pi
        bodies += f"""<body name="link_{index + 1}" {pose}>
          <joint name="{_JOINTS[index]}_joint" range="{-turn} {turn}"
                 actuatorfrcrange="{-torque} {torque}"/>"""
        bodies += "".join(
            f'<geom type="cylinder" fromto="{ends}" size="{radius}" rgba="{rgba}" '
            f'mass="{_MASSES_KG[index] / len(cylinders)}"/>'
            for ends, radius, rgba in cylinders
        )
        pose = f'pos="{a[index]} 0 {d[index]}" euler="{_TWISTS[index]} 0 0"'
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><compiler angle="radian"/>
        <worldbody>{bodies}<site name="flange" {pose}/>{"</body>" * len(_JOINTS)}</worldbody>
        <keyframe><key qpos="3.1416 -1.5708 1.5708 -1.5708 -1.5708 0"/></keyframe></mujoco>"""
    )
    return ModelFile(model, {}, {}, [], [])


def _cylinders(a: Sequence[float], d: Sequence[float]) -> list[list[tuple[str, float, str]]]:
    """For each link, its cylinders' two ends, radius and colour, in the frame of its joint."""
    k = max(1, a[1] / -0.425)
    return [
        [(f"0 0 0.02 0 0 {d[0] + 0.07 * k}", 0.06 * k, _BLUE)],
        [
            (f"0 0 0.05 0 0 {0.2 * k}", 0.06 * k, _BLUE),
            (f"0 0 {0.136 * k} {a[1]} 0 {0.136 * k}", 0.045 * k, _METAL),
            (f"{a[1]} 0 0.07 {a[1]} 0 {0.2 * k}", 0.06 * k, _BLUE),
        ],
        [
            ("0 0 -0.03 0 0 0.07", 0.055, _METAL),
            (f"0 0 0.016 {a[2]} 0 0.016", 0.038, _METAL),
            (f"{a[2]} 0 -0.04 {a[2]} 0 {d[3] - 0.05}", 0.04, _BLUE),
        ],
        [(f"0 0.055 {d[3]} 0 -0.05 {d[3]}", 0.04, _BLUE)],
        [(f"0 -0.055 {d[4]} 0 0.05 {d[4]}", 0.04, _BLUE)],
        [(f"0 0 0.049 0 0 {d[5]}", 0.036, _METAL)],
    ]
