"""Any arm with a gripper, on position servos that have its torque limits."""

import functools
from xml.etree import ElementTree

import mujoco
import numpy as np

from adapt.arms.reaching.manipulator import Manipulator
from adapt.arms.reaching.postures import facing, pointing, working_posture
from adapt.errors import SimadaptError
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.worlds.machine import OutOfReach

_TORQUE_NM = 150  # where the model states none
_SATURATING_RAD = 0.025
_LAG_S = 0.05
_BLACK = "0.12 0.12 0.13 1"
_TYPICAL_PLACE = np.array([0.47, 0.0, 0.22])


class SimulatedArm:
    """Its controller cancels gravity, from the same limited torque, and a stop holds it still."""

    def __init__(self, config: ArmConfig, rng: np.random.Generator) -> None:
        self._config, arm = config, config.load()
        self._posture = _posture(arm).copy()
        ends = np.clip([-np.pi, np.pi], arm.low[-1] + 1, arm.high[-1] - 1)
        self._posture[-1] = rng.uniform(*ends)

    def mjcf(self) -> tuple[str, str, str]:
        return _mjcf(self._config.load())

    def place(self, data: mujoco.MjData, position: np.ndarray) -> None:
        arm = self._config.load()
        if (joints := pointing(arm, position, facing(arm, position, self._posture))) is None:
            raise OutOfReach(f"the arm cannot reach {position.round(2)}: narrow task.x, y or z")
        data.qpos[:] = data.ctrl[:] = joints

    def actuate(self, data: mujoco.MjData, command: np.ndarray | None) -> None:
        data.ctrl[:] = data.qpos if command is None else command

    def state(self, data: mujoco.MjData) -> np.ndarray:
        return data.qpos.copy()


@functools.lru_cache(maxsize=4)
def _posture(arm: Manipulator) -> np.ndarray:
    if (posture := working_posture(arm, _TYPICAL_PLACE)) is None:
        raise SimadaptError(f"the arm cannot reach the test world's table, at {_TYPICAL_PLACE} m")
    return posture


@functools.lru_cache(maxsize=4)
def _mjcf(arm: Manipulator) -> tuple[str, str, str]:
    """The arm's own MJCF, with the test world's names, servos and, if it has none, a gripper."""
    model, document = arm.model, ElementTree.fromstring(arm.spec.to_xml())
    hand = [model.body(body).name for body in arm.hand]
    root = document.findall("worldbody/body")[0]
    for number, body in enumerate(root.iter("body")):
        label = "gripper" if body.get("name") in hand else "background"
        body.attrib |= {"name": f"{label}/link{number}", "gravcomp": "1"}
    servos = ""
    for number, joint in enumerate(root.iter("joint")):
        torque = model.jnt_actfrcrange[number, 1] or _TORQUE_NM
        joint.attrib |= {"name": f"q{number}", "armature": "0.1", "actuatorgravcomp": "true"}
        joint.set("actuatorfrcrange", f"{-torque} {torque}")
        stiffness = torque / _SATURATING_RAD
        servos += f'<position joint="q{number}" kp="{stiffness}" kv="{stiffness * _LAG_S}"/>'
    carrier, (flange, tool) = root.findall(".//site/..")[0], root.findall(".//site")
    if hand:
        tool.set("name", "agent")
    else:
        gripper = ElementTree.fromstring(_gripper(arm.tool_m))
        gripper.attrib |= {key: value for key in ("pos", "quat") if (value := flange.get(key))}
        carrier.append(gripper)
    bodies, *meshes = (
        ElementTree.tostring(element, "unicode") for element in (root, *document.iter("mesh"))
    )
    return bodies, servos, "".join(meshes)


def _gripper(length_m: float) -> str:
    scale, look = max(length_m, 0.05) / 0.15, f'rgba="{_BLACK}" mass="0"'
    fingers = "".join(
        f'<geom type="box" size="0.007 0.012 {0.04 * scale}" pos="{x} 0 {0.13 * scale}" {look}/>'
        for x in (-0.03, 0.03)
    )
    return f"""<body name="gripper/hand">
      <geom type="cylinder" size="0.04 {0.045 * scale}" pos="0 0 {0.045 * scale}" {look}/>
      {fingers}<site name="agent" pos="0 0 {length_m}" group="3"/></body>"""
