"""Read a user's MJCF or URDF file, and check that the arm in it can throw."""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

from adapt.errors import SimadaptError, check_choice
from adapt.throwing.arms.config import RobotConfig

MAX_MODEL_BYTES = 20_000_000
_PARALLEL_DEG = 0.2  # lets through the 1.57 that files write for a right angle


@dataclass(frozen=True)
class SourceModel:
    """The user's model, posed with every joint where it is held."""

    model: mujoco.MjModel
    data: mujoco.MjData
    throwing: list[int]
    tool_body: int
    tool_position: np.ndarray
    tool_axis: np.ndarray
    """The z axis of the site or link."""
    speed_limits: list[float]


def read_model(robot: RobotConfig) -> SourceModel:
    path = Path(__file__).with_name("pa10.xml") if robot.model == "pa10" else Path(robot.model)
    model = _compile(path)
    names = [name for index in range(model.njnt) if (name := model.joint(index).name)]
    for key, given in (("joints", robot.joints), ("hold", robot.hold)):
        for name in given:
            check_choice(f"robot.{key}", name, names)
    data = mujoco.MjData(model)
    for joint in map(model.joint, range(model.njnt)):
        address = joint.qposadr[0]
        low, high = joint.range if joint.limited[0] else (-np.inf, np.inf)
        held = robot.hold.get(joint.name, np.clip(data.qpos[address], low, high))
        if not low <= held <= high:
            raise SimadaptError(f"robot.hold: {joint.name} only moves from {low:.4g} to {high:.4g}")
        data.qpos[address] = held
    mujoco.mj_kinematics(model, data)

    sites = [name for index in range(model.nsite) if (name := model.site(index).name)]
    links = [name for index in range(1, model.nbody) if (name := model.body(index).name)]
    check_choice("robot.site", robot.site, sites + links)
    tool = data.site(robot.site) if robot.site in sites else data.body(robot.site)
    body = int(model.site_bodyid[tool.id]) if robot.site in sites else tool.id
    chain = _joints_above(model, body)
    throwing = [model.joint(name).id for name in robot.joints]
    for name, index in zip(robot.joints, throwing, strict=True):
        if index not in chain or model.jnt_type[index] != mujoco.mjtJoint.mjJNT_HINGE:
            raise SimadaptError(f"robot.joints: {name} is not a hinge that moves {robot.site}")
    if throwing != sorted(throwing):
        order = ",".join(model.joint(index).name for index in sorted(throwing))
        raise SimadaptError(f"robot.joints go from the base outwards: [{order}]")
    _check_axes(robot.joints, data.xaxis[throwing])
    if robot.yaw_joint is not None:
        check_choice("robot.yaw_joint", robot.yaw_joint, names)
        yaw = model.joint(robot.yaw_joint)
        upright = abs(data.xaxis[yaw.id, 2]) > np.cos(np.radians(_PARALLEL_DEG))
        hinge = yaw.type[0] == mujoco.mjtJoint.mjJNT_HINGE
        if not (upright and hinge and yaw.id in chain and yaw.id < throwing[0]):
            raise SimadaptError(
                f"robot.yaw_joint: {yaw.name} is not a vertical hinge below {robot.joints[0]}"
            )
    speeds = robot.speed_limits or _urdf_speeds(path, robot.joints)
    return SourceModel(model, data, throwing, body, tool.xpos, tool.xmat[2::3], list(speeds))


def _compile(path: Path) -> mujoco.MjModel:
    if not path.is_file():
        raise SimadaptError(f"robot.model: there is no file {path}")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise SimadaptError(f"robot.model: {path} is over {MAX_MODEL_BYTES // 10**6} MB")
    try:
        # MuJoCo chooses its reader by the exact suffix, so `.URDF` and `.mjcf` go in under another.
        readable = path.with_suffix(".xml")
        spec = mujoco.MjSpec.from_file(str(readable), {readable.name: path.read_bytes()})
        spec.compiler.fusestatic = False  # keeps a URDF's fixed links, such as its tool frame
        spec.compiler.balanceinertia = True
        spec.compiler.boundmass, spec.compiler.boundinertia = 1e-4, 1e-8
        for mesh in spec.meshes:
            mesh.file = _resolve_package(mesh.file, path)
        return spec.compile()
    except ValueError as error:
        cause = re.sub(r"^(XML )?Error:? ?", "", str(error))
        raise SimadaptError(f"robot.model: cannot load {path}: {cause}") from error


def _resolve_package(file: str, model: Path) -> str:
    """`package://NAME/rest` is `NAME/rest` or `rest` in a folder above the model, as in ROS."""
    if not file.startswith("package://"):
        return file.removeprefix("file://")
    named = Path(file.removeprefix("package://"))
    for folder in model.resolve().parents:
        for candidate in (folder / named, folder.joinpath(*named.parts[1:])):
            if candidate.is_file():
                return str(candidate)
    return file


def _joints_above(model: mujoco.MjModel, body: int) -> set[int]:
    if body == 0:
        return set()
    own = np.flatnonzero(model.jnt_bodyid == body).tolist()
    return _joints_above(model, model.body_parentid[body]).union(own)


def _check_axes(names: list[str], axes: np.ndarray) -> None:
    for name, axis in zip(names[1:], axes[1:], strict=True):
        apart = np.degrees(np.arccos(min(1.0, abs(axis @ axes[0]))))
        if apart > _PARALLEL_DEG:
            raise SimadaptError(
                f"robot.joints: the axes of {names[0]} and {name} are not parallel but {apart:.1f} "
                "degrees apart; choose other joints, or turn one between them with robot.hold"
            )
    if abs(axes[0, 2]) > np.sin(np.radians(_PARALLEL_DEG)):
        raise SimadaptError(f"robot.joints: the axis of {names[0]} is not horizontal")


def _urdf_speeds(path: Path, names: list[str]) -> list[float]:
    """MuJoCo drops a URDF's speed limits, and MJCF has none."""
    try:
        joints = ElementTree.parse(path).getroot().findall("joint")
        limits = {joint.get("name"): joint.findall("limit") for joint in joints}
        speeds = [float(limits[name][0].attrib["velocity"]) for name in names]
    except ElementTree.ParseError, LookupError, ValueError:
        speeds = [0.0]
    if not all(0 < speed < np.inf for speed in speeds):
        raise SimadaptError(f"robot.speed_limits=[..] is needed, in rad/s: {path} gives none")
    return speeds
