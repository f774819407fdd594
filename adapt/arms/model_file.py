"""Read an arm from MJCF, URDF or xacro, with every limit that the file states."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from adapt.arms.mjcf import MAX_XML_BYTES, check_size, checked_size
from adapt.arms.packages import expand_xacro
from adapt.arms.ratings import Rating, read_ratings
from adapt.arms.urdf import Urdf
from adapt.errors import SimadaptError

LEAST_MASS_KG = 1e-4
"""What a link without a mass is given, so that MuJoCo takes it."""

type Mimics = dict[str, tuple[str, float, float]]


@dataclass(frozen=True)
class ModelFile:
    """A model, and what its file says that MuJoCo's model has no place for."""

    model: mujoco.MjModel
    ratings: dict[str, Rating]
    """By the joint's name. Ranges and torques are in `model` instead."""
    mimics: Mimics
    """Each joint that follows another: its leader, `a` and `b` in `q = a * q_leader + b`."""
    unweighed: list[str]
    """The joints whose links have no stated mass."""
    notes: list[str]
    """Sentences on how the file was read, for the user."""


def read_model(path: Path) -> ModelFile:
    """The model in `path`, whose format is told by its content.

    Each joint's range becomes the narrowest of its own, its `safety_controller`'s, its position
    actuator's, and of those that the joints which mimic it allow.
    """
    if not path.is_file():
        raise SimadaptError(f"robot.model: there is no file {path}")
    try:
        return _read(path)
    except ValueError as error:
        cause = " ".join(re.sub(r"^(XML )?Error:? ?", "", str(error)).split())
        raise SimadaptError(f"robot.model: cannot load {path}: {cause}") from error


def _read(path: Path) -> ModelFile:
    checked_size(path, MAX_XML_BYTES)
    text, notes = path.read_bytes(), []
    if b"<xacro:" in text or path.suffix.lower() == ".xacro":
        text = expand_xacro(path)
        notes.append(
            f"{path.name} was expanded by xacro, which evaluates the Python expressions in it: "
            "use only xacro files that you trust."
        )
    root = re.search(rb"<(robot|mujoco)\b", re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", text))
    if root and root[1] == b"robot":
        urdf = Urdf(text, path)
        ratings, mimics = urdf.ratings(), urdf.mimics()
        model = _compile(urdf.spec())
        links = urdf.weighed_links()
        masses = model.body_mass * [model.body(i).name in links for i in range(model.nbody)]
        notes += urdf.notes
    else:
        check_size(path)
        # MuJoCo chooses its reader by the exact suffix, so `.XML` and `.mjcf` go in under another.
        readable = path.with_suffix(".xml")
        model = _compile(mujoco.MjSpec.from_file(str(readable), {readable.name: text}))
        ratings, mimics, masses = {}, _joint_equalities(model), model.body_mass
        _keep_servo_ranges(model)
    if model.opt.gravity[:2].any() or model.opt.gravity[2] > 0:
        raise ValueError("its gravity is not along -z: turn the arm in the model instead")
    names = [model.joint(index).name for index in range(model.njnt)]
    for index, name in enumerate(names):
        rating = ratings.get(name, {})
        narrow(model, index, rating.pop("low", -np.inf), rating.pop("high", np.inf))
    mimics = _tie(model, names, mimics, ratings)
    stated = np.bincount(model.body_weldid, masses * (masses > LEAST_MASS_KG), model.nbody)
    unweighed = [
        name for name, body in zip(names, model.jnt_bodyid, strict=True) if not stated[body]
    ]
    return ModelFile(model, ratings, mimics, unweighed, notes)


def _compile(spec: mujoco.MjSpec) -> mujoco.MjModel:
    spec.compiler.fusestatic = False  # keeps a URDF's fixed links, such as its tool frame
    spec.compiler.balanceinertia = True
    spec.compiler.boundmass, spec.compiler.boundinertia = LEAST_MASS_KG, 1e-8
    spec.memory = -1  # MuJoCo's default, whatever the file asks for
    return spec.compile()


def ranges(model: mujoco.MjModel) -> np.ndarray:
    """(joints, 2) position limits, infinite for a joint that turns freely."""
    return np.where(model.jnt_limited[:, None], model.jnt_range, [-np.inf, np.inf])


def narrow(model: mujoco.MjModel, joint: int, low: float, high: float) -> None:
    """Keep the range of `joint` within [low, high] too. Raises `ValueError` if nothing is left."""
    own = ranges(model)[joint]
    low, high = max(low, own[0]), min(high, own[1])
    if low >= high:
        raise ValueError(f"the limits of {model.joint(joint).name} leave it no room to move")
    if np.isfinite([low, high]).any():
        model.jnt_limited[joint], model.jnt_range[joint] = True, np.clip([low, high], -1e3, 1e3)


def narrow_to_ratings(model: mujoco.MjModel, source: str, chain: list[int]) -> None:
    """Keep the joints `chain` within the ranges of `source` too, as `read_ratings` takes it."""
    for name, rating in read_ratings(source, [model.joint(i).name for i in chain]).items():
        try:
            narrow(
                model, model.joint(name).id, rating.get("low", -np.inf), rating.get("high", np.inf)
            )
        except ValueError as error:
            raise SimadaptError(f"robot.limits: {error}") from error


def position_servos(model: mujoco.MjModel) -> dict[int, tuple[float, float]]:
    """By joint, the stiffness (N m/rad) and damping (N m s/rad) of its position actuator."""
    return {
        int(servo.trnid[0]): tuple((-servo.biasprm[1:3] * servo.gear[0] ** 2).tolist())
        for servo in map(model.actuator, range(model.nu))
        if _is_position_servo(servo)
    }


def _is_position_servo(actuator: Any) -> bool:
    on_joint = actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT
    return bool(on_joint and actuator.gainprm[0] == -actuator.biasprm[1] > 0)


def _keep_servo_ranges(model: mujoco.MjModel) -> None:
    for servo in map(model.actuator, range(model.nu)):
        if _is_position_servo(servo) and servo.ctrllimited[0]:
            narrow(model, servo.trnid[0], *np.sort(servo.ctrlrange / servo.gear[0]))


def is_mimic(model: mujoco.MjModel, equality: int) -> bool:
    """Whether an equality constraint makes one joint follow another along a line."""
    of_joints = model.eq_type[equality] == mujoco.mjtEq.mjEQ_JOINT
    return bool(of_joints and model.eq_obj2id[equality] >= 0) and not (
        model.eq_data[equality, 2:5].any()
    )


def _joint_equalities(model: mujoco.MjModel) -> Mimics:
    found = {}
    for index in np.flatnonzero(model.eq_active0):
        if is_mimic(model, index):
            follower, leader = (model.joint(i[index]) for i in (model.eq_obj1id, model.eq_obj2id))
            offset, ratio = model.eq_data[index, :2].tolist()
            offset += follower.qpos0[0] - ratio * leader.qpos0[0]
            found[follower.name] = (leader.name, ratio, float(offset))
    return found


def _tie(
    model: mujoco.MjModel, names: list[str], mimics: Mimics, ratings: dict[str, Rating]
) -> Mimics:
    """Refer each follower to a joint that follows none, and hand its limits on to that joint."""
    tied = {}
    for name, (leader, ratio, offset) in mimics.items():
        for _ in mimics:
            if leader in mimics:
                leader, further, shift = mimics[leader]
                ratio, offset = ratio * further, offset + ratio * shift
        if leader in mimics or leader not in names:
            raise ValueError(f"{name} mimics {leader}, which is no joint that moves by itself")
        tied[name] = (leader, ratio, offset)
        if ratio:
            own = ranges(model)[names.index(name)]
            narrow(model, names.index(leader), *np.sort((own - offset) / ratio))
            led = ratings.setdefault(leader, {})
            for kind, limit in ratings.get(name, {}).items():
                scaled = limit if kind == "approach" else limit / abs(ratio)
                led[kind] = min(scaled, led.get(kind, np.inf))
    return tied
