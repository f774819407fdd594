"""Pose a model, and find the frames and the chains of joints in it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from adapt.arms.model_file import ModelFile, is_mimic, ranges
from adapt.errors import SimadaptError, check_choice


@dataclass(frozen=True)
class Frame:
    """A site, body or link of a posed model, in the model's frame."""

    body: int
    position: np.ndarray
    rotation: np.ndarray
    """(3, 3), whose columns are the frame's axes."""


def joint_names(model: mujoco.MjModel) -> list[str]:
    """Of the joints that have a name."""
    return [name for index in range(model.njnt) if (name := model.joint(index).name)]


def posed(file: ModelFile, hold: Mapping[str, float]) -> mujoco.MjData:
    """The model with the joints of `hold` there, and the others as near zero as they may be."""
    model, data = file.model, mujoco.MjData(file.model)
    for name in hold:
        check_choice("robot.hold", name, joint_names(model))
        if name in file.mimics:
            raise SimadaptError(f"robot.hold: {name} mimics {file.mimics[name][0]}; hold that")
    limits = ranges(model)
    for joint, (low, high) in zip(map(model.joint, range(model.njnt)), limits, strict=True):
        address = joint.qposadr[0]
        held = hold.get(joint.name, np.clip(data.qpos[address], low, high))
        if not low <= held <= high:
            raise SimadaptError(f"robot.hold: {joint.name} only moves from {low:.4g} to {high:.4g}")
        data.qpos[address] = held
    for name, (leader, ratio, offset) in file.mimics.items():
        led = ratio * data.joint(leader).qpos + offset
        data.joint(name).qpos = led.clip(*limits[model.joint(name).id])  # against rounding
    mujoco.mj_kinematics(model, data)
    return data


def frame(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> Frame:
    """The site called `name`, or else the body or link."""
    sites = [site for index in range(model.nsite) if (site := model.site(index).name)]
    links = [link for index in range(1, model.nbody) if (link := model.body(index).name)]
    check_choice("robot.site", name, sites + links)
    found = data.site(name) if name in sites else data.body(name)
    body = int(model.site_bodyid[found.id]) if name in sites else found.id
    return Frame(body, found.xpos.copy(), found.xmat.reshape(3, 3).copy())


def joints_above(model: mujoco.MjModel, body: int) -> list[int]:
    """The joints that move `body`, from the base outwards."""
    joints: list[int] = []
    while body:
        joints[:0] = np.flatnonzero(model.jnt_bodyid == body).tolist()
        body = model.body_parentid[body]
    return joints


def check_independent(file: ModelFile, moving: list[str], chain: list[int]) -> None:
    """Refuse a model that ties any of the joints `moving`, or one of `chain` to them."""
    model = file.model
    for name, (leader, *_) in file.mimics.items():
        if name in moving or (leader in moving and model.joint(name).id in chain):
            raise SimadaptError(
                f"robot.joints: {name} mimics {leader}, and a throw needs the joints that move "
                "the tool to be independent"
            )
    for coupling, bound in couplings(model):
        if tied := [name for name in moving if model.joint(name).id in bound]:
            raise SimadaptError(f"robot.model: {coupling} binds {tied[0]}, which must move freely")


def couplings(model: mujoco.MjModel) -> Iterator[tuple[str, set[int]]]:
    """Each constraint on several joints other than a mimic: its name, and the joints it binds."""

    def between(bodies: list[int]) -> set[int]:
        chains = [set(joints_above(model, body)) for body in bodies]
        return set.union(*chains) - set.intersection(*chains) if chains else set()

    def along(tendon: int) -> set[int]:
        wraps = slice(model.tendon_adr[tendon], model.tendon_adr[tendon] + model.tendon_num[tendon])
        kinds, parts = model.wrap_type[wraps], model.wrap_objid[wraps]
        sites = parts[kinds == mujoco.mjtWrap.mjWRAP_SITE.value]
        joints = parts[kinds == mujoco.mjtWrap.mjWRAP_JOINT.value]
        return set(joints.tolist()) | between(model.site_bodyid[sites].tolist())

    for index in np.flatnonzero(model.tendon_limited):
        yield f"the limited tendon {model.tendon(index).name or index}", along(index)
    for index in np.flatnonzero(model.eq_active0):
        name, kind = f"the equality {model.eq(index).name or index}", model.eq_type[index]
        parts = [int(ids[index]) for ids in (model.eq_obj1id, model.eq_obj2id) if ids[index] >= 0]
        if kind == mujoco.mjtEq.mjEQ_JOINT and not is_mimic(model, index):
            yield name, set(parts)
        elif kind == mujoco.mjtEq.mjEQ_TENDON:
            yield name, set().union(*map(along, parts))
        elif kind == mujoco.mjtEq.mjEQ_CONNECT or kind == mujoco.mjtEq.mjEQ_WELD:
            on_sites = model.eq_objtype[index] == mujoco.mjtObj.mjOBJ_SITE
            bodies = model.site_bodyid[parts].tolist() if on_sites else parts
            # A mocap body that is welded to the hand is a handle for dragging it in a viewer.
            if (model.body_mocapid[bodies] < 0).all():
                yield name, between(bodies)
