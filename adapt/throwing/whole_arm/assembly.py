"""Make a `WholeArm` of a user's model: a standalone copy, with the fingers open and the tool on."""

from collections import Counter
from copy import replace
from pathlib import Path

import mujoco
import numpy as np

from adapt.arms.clearance import CLEARANCE_M, OBSTACLE, exclude_housings, segments
from adapt.arms.kinematics import Frame, check_independent, frame, joints_above, posed
from adapt.arms.model_file import ModelFile, narrow_to_ratings, position_servos, read_model
from adapt.arms.standalone import Standalone
from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import TOOL
from adapt.throwing.arms.assembly import TOOL_RADIUS_M
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.arms.stated import with_limits
from adapt.throwing.whole_arm.arm import WholeArm

JOINT_COUNTS = (3, 12)
_PALM_RADIUS_M = 0.025
_POSES = 100
_RUN_UP_S = 0.45  # to full speed, which a throw of the usual duration has time for


def build_whole_arm(robot: RobotConfig, tool: ToolConfig) -> WholeArm:
    """The arm of `robot.model`, from its base to `robot.site`."""
    file = read_model(path := Path(robot.model))
    model = file.model
    chain = joints_above(model, frame(model, posed(file, {}), robot.site).body)
    joints = _checked_joints(robot, file, chain)
    if robot.limits:
        narrow_to_ratings(model, robot.limits, chain)
    offset = np.array([0, 0, tool.length_m] if tool.offset_m is None else tool.offset_m, float)
    data = posed(file, _open_fingers(file, robot, chain, offset))
    site = frame(model, data, robot.site)
    copy = Standalone(model, data, site.body, np.eye(3))
    _mount(copy, tool, site, offset)
    exclude_housings(copy.spec, joints)
    _exclude_neighbours(copy.spec, joints)
    copy.spec.compile()

    speeds, accelerations, jerks, gains = (
        [file.ratings.get(name, {}).get(kind) for name in joints]
        for kind in ("speed", "acceleration", "jerk", "approach")
    )
    servos = position_servos(model)
    arm = WholeArm(
        copy.spec.to_xml(),
        joints,
        [speed or np.inf for speed in speeds],
        accelerations,
        jerks,
        gains,
        [servos.get(joint) for joint in chain],
        tool.release_jitter_s,
        tool.ball_radius_m,
        unweighed=[name for name in joints if name in file.unweighed],
        remarks=file.notes + copy.notes,
    )
    arm = with_limits(arm, robot)
    if np.isinf(arm.speed_limits).any():
        raise SimadaptError(
            f"robot.limits=NAME is needed, or else robot.speed_limits= in rad/s: {path} gives no "
            f"speed limit for {joints[np.argmax(arm.speed_limits)]}"
        )
    limits = arm.limits()
    run_up_s = np.median(limits["speed"] / limits["acceleration"])
    return replace(arm, stretch=float(np.clip(run_up_s / _RUN_UP_S, 1, 2)))


def _checked_joints(robot: RobotConfig, file: ModelFile, chain: list[int]) -> list[str]:
    joints = [file.model.joint(index).name for index in chain]
    if not JOINT_COUNTS[0] <= len(joints) <= JOINT_COUNTS[1]:
        raise SimadaptError(
            f"robot.site: {len(joints)} joints move {robot.site}, and a throw needs from "
            "{} to {}".format(*JOINT_COUNTS)
        )
    if "" in joints:
        raise SimadaptError(f"robot.model: a joint that moves {robot.site} has no name")
    check_independent(file, joints, chain)
    for name in joints:
        if name in robot.hold:
            raise SimadaptError(f"robot.hold: {name} throws, as every joint up to robot.site does")
        if followers := [other for other, (leader, *_) in file.mimics.items() if leader == name]:
            raise SimadaptError(
                f"robot.model: {followers[0]} mimics {name}; such an arm needs robot.joints="
            )
    return joints


def _open_fingers(
    file: ModelFile, robot: RobotConfig, chain: list[int], offset: np.ndarray
) -> dict[str, float]:
    """`robot.hold`, and each finger at the end of its range that is farther from the ball."""
    model, hold = file.model, dict(robot.hold)
    leaders = {leader for leader, *_ in file.mimics.values()}

    def gap(joint: str, body: int, position: float) -> float:
        data = posed(file, hold | {joint: position})
        site = frame(model, data, robot.site)
        parts = [index for index in range(body, model.nbody) if _carries(model, body, index)]
        ball = site.position + site.rotation @ offset
        return float(np.linalg.norm(data.xipos[parts] - ball, axis=1).mean())

    for joint in map(model.joint, range(model.njnt)):
        body, name = int(joint.bodyid[0]), joint.name
        in_hand = joint.id not in chain and chain[-1] in joints_above(model, body)
        # A hinge that leads no others may be part of a linkage, which cannot move by itself.
        alone = joint.type[0] == mujoco.mjtJoint.mjJNT_SLIDE or name in leaders
        if in_hand and alone and joint.limited[0] and name not in {"", *hold, *file.mimics}:
            hold[name] = max((gap(name, body, end), end) for end in joint.range.tolist())[1]
    return hold


def _carries(model: mujoco.MjModel, parent: int, body: int) -> bool:
    while body > parent:
        body = model.body_parentid[body]
    return body == parent


def _mount(copy: Standalone, tool: ToolConfig, site: Frame, offset: np.ndarray) -> None:
    """Add the tool: a palm behind the ball that has its mass, and a sphere for its fingers."""
    length = float(np.linalg.norm(offset))
    outward = offset / length if offset[2] < 0.7 * length - 0.01 else np.array([0.0, 0.0, 1.0])
    turn, matrix = np.empty(4), np.empty(9)
    mujoco.mju_quatZ2Vec(turn, site.rotation @ outward)
    mujoco.mju_quat2Mat(matrix, turn)
    ball = site.position + site.rotation @ offset
    body = copy.bodies[site.body].add_body(name=TOOL, pos=copy.place(site.body, ball), quat=turn)
    palm = np.array([0, 0, -(tool.ball_radius_m + 0.015 + _PALM_RADIUS_M)])
    flange = (site.position - ball) @ matrix.reshape(3, 3)
    body.add_geom(
        name="palm",
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        fromto=[*(flange if flange[2] < palm[2] - 0.01 else palm - [0, 0, 0.01]), *palm],
        size=[_PALM_RADIUS_M, 0, 0],
        mass=tool.mass_kg,
        rgba=[0.25, 0.25, 0.28, 1],
    )
    radius = max(TOOL_RADIUS_M, tool.ball_radius_m + 0.01)
    body.add_geom(name="tool envelope", size=[radius, 0, 0], mass=0, rgba=[0] * 4, conaffinity=0)


def _exclude_neighbours(spec: mujoco.MjSpec, joints: list[str]) -> None:
    """Let links be that lie close in most poses, as those of a compact wrist do by design."""
    model = spec.compile()
    data, rng = mujoco.MjData(model), np.random.default_rng(0)
    model.geom_margin = 0.8 * CLEARANCE_M
    moved = [model.joint(name).id for name in joints]
    spans = np.where(model.jnt_limited[moved, None], model.jnt_range[moved], [-np.pi, np.pi])
    near: Counter[tuple[int, ...]] = Counter()
    for pose in rng.uniform(*spans.T, (_POSES, len(moved))):
        data.qpos[moved] = pose
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        near.update(set(map(tuple, np.sort(model.geom_bodyid[data.contact.geom]).tolist())))
    segment = segments(model, joints)
    for pair, count in near.items():
        names = [model.body(body).name for body in pair]
        outside = pair[0] == 0 or any(name.startswith(OBSTACLE) for name in names)
        close = not outside and np.ptp(segment[list(pair)]) <= 3 and count > 0.6 * _POSES
        # The base, and what only turns on it, stand on the floor or the table.
        standing = segment[list(pair)].max() <= 1 and count == _POSES
        if close or standing:
            spec.add_exclude(bodyname1=names[0], bodyname2=names[1])
