"""A UR5 with a two-finger gripper, on position servos that have the real torque limits."""

import mujoco
import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.robots.arm import TWISTS, ArmConfig

_TORQUES_NM = (150, 150, 150, 28, 28, 28)
_MASSES_KG = (3.7, 8.4, 2.3, 1.2, 1.2, 1.1)
_STIFFNESS = (6000, 9000, 6000, 1200, 1200, 1200)
_METAL, _BLUE, _BLACK = "0.75 0.76 0.78 1", "0.45 0.65 0.82 1", "0.12 0.12 0.13 1"

# Cylinders (from, to, radius, colour) in the frame that each joint turns.
_LINKS = (
    [("0 0 0.02", "0 0 0.16", 0.06, _BLUE)],
    [
        ("0 0 0.05", "0 0 0.2", 0.06, _BLUE),
        ("0 0 0.136", "-0.425 0 0.136", 0.045, _METAL),
        ("-0.425 0 0.07", "-0.425 0 0.2", 0.06, _BLUE),
    ],
    [
        ("0 0 -0.03", "0 0 0.07", 0.055, _METAL),
        ("0 0 0.016", "-0.392 0 0.016", 0.038, _METAL),
        ("-0.392 0 -0.04", "-0.392 0 0.06", 0.04, _BLUE),
    ],
    [("0 0.055 0.109", "0 -0.05 0.109", 0.04, _BLUE)],
    [("0 -0.055 0.095", "0 0.05 0.095", 0.04, _BLUE)],
    [("0 0 0.05", "0 0 0.082", 0.036, _METAL)],
)


class Ur5:
    """Its controller cancels gravity, from the same limited torque."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._arm, self._roll = ArmConfig(), rng.uniform(-np.pi, np.pi)

    def mjcf(self) -> tuple[str, str]:
        arm, bodies, servos, pose = self._arm, "", "", ""
        for joint, cylinders in enumerate(_LINKS):
            limit, kp = _TORQUES_NM[joint], _STIFFNESS[joint]
            mass = _MASSES_KG[joint] / len(cylinders)
            bodies += f"""<body name="background/link{joint}" gravcomp="1" {pose}>
              <joint name="q{joint}" armature="0.1" actuatorgravcomp="true"
                     actuatorfrcrange="{-limit} {limit}"/>"""
            bodies += "".join(
                f'<geom type="cylinder" fromto="{a} {b}" size="{r}" rgba="{rgba}" mass="{mass}"/>'
                for a, b, r, rgba in cylinders
            )
            servos += f'<position joint="q{joint}" kp="{kp}" kv="{kp / 20}"/>'
            pose = f'pos="{arm.a[joint]} 0 {arm.d[joint]}" euler="{TWISTS[joint]} 0 0"'
        fingers = "".join(
            f'<geom type="box" size="0.007 0.012 0.04" pos="{x} 0 0.13" rgba="{_BLACK}" mass="0"/>'
            for x in (-0.03, 0.03)
        )
        gripper = f"""<body name="gripper/hand" {pose}>
          <geom type="cylinder" size="0.04 0.045" pos="0 0 0.045" rgba="{_BLACK}" mass="0"/>
          {fingers}<site name="agent" pos="0 0 {arm.tool_m}" group="3"/></body>"""
        return bodies + gripper + "</body>" * len(_LINKS), servos

    def place(self, data: mujoco.MjData, position: np.ndarray) -> None:
        joints = self._arm.inverse(position, np.array([np.pi, -1.5, 1.5, -1.5, -1.5, self._roll]))
        if joints is None:
            raise SimadaptError(f"the UR5 cannot reach {position.round(2)}: narrow task.x, y or z")
        data.qpos[:] = data.ctrl[:] = joints

    def actuate(self, data: mujoco.MjData, command: np.ndarray | None) -> None:
        data.ctrl[:] = data.qpos if command is None else command

    def state(self, data: mujoco.MjData) -> np.ndarray:
        return data.qpos.copy()
