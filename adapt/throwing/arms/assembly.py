"""Check that the arm in a user's model can throw, and mount the tool on a standalone copy of it."""

from pathlib import Path

import mujoco
import numpy as np

from adapt.arms.clearance import exclude_housings, guard_tip
from adapt.arms.kinematics import Frame, check_independent, frame, joint_names, joints_above, posed
from adapt.arms.model_file import ModelFile, narrow_to_ratings, read_model
from adapt.arms.standalone import Standalone
from adapt.errors import SimadaptError, check_choice
from adapt.throwing.arms.arm import TOOL, Arm
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.arms.stated import with_limits

TOOL_RADIUS_M = 0.05
"""The sphere about the ball's centre that stands for the tool when clearance is checked."""

_PA10_SPEEDS = {"S2": 1.0, "E1": 2.0, "W1": 6.28}
_PA10_POSE = [0.0, -0.785, -0.087]
_PARALLEL_DEG = 0.2  # lets through the 1.57 that files write for a right angle
_IN_PLANE_DEG = 3.0
_UP = np.array([0.0, 0.0, 1.0])


def build_arm(robot: RobotConfig, tool: ToolConfig) -> Arm:
    """The arm of `robot.model`. Without `robot.release_pose`, its workspace chooses one."""
    path = Path(__file__).with_name("pa10.xml") if robot.model == "pa10" else Path(robot.model)
    file = read_model(path)
    model = file.model
    for name in robot.joints:
        check_choice("robot.joints", name, joint_names(model))
    site_body = frame(model, posed(file, {}), robot.site).body
    chain = joints_above(model, site_body)
    if robot.limits:  # before the pose, since held joints must keep these ranges too
        narrow_to_ratings(model, robot.limits, chain)
    data = posed(file, robot.hold)
    site = frame(model, data, robot.site)
    moving = _checked_joints(robot, file, data, chain)

    axis = data.joint(robot.joints[0]).xaxis
    left = np.array([axis[0], axis[1], 0.0]) * np.sign(axis @ [-1e-2, 1, 0])
    left /= np.linalg.norm(left)
    heading = float(np.arctan2(-left[0], left[1])) + 0.0
    # Without a yaw joint all targets lie in one plane, which is easiest to measure along x.
    turns = robot.yaw_joint is None
    rotation = np.array([np.cross(left, _UP), left, _UP]) if turns else np.eye(3)
    copy = Standalone(model, data, site.body, rotation)
    _mount(copy, tool, site, np.array([data.joint(name).xanchor for name in robot.joints]), left)
    exclude_housings(copy.spec, robot.joints)
    guard_tip(copy.spec, "tool envelope", robot.joints)
    copy.spec.compile()

    ratings = {name: {"speed": speed} for name, speed in _PA10_SPEEDS.items()}
    ratings = ratings if robot.is_pa10 else file.ratings
    speeds, accelerations, jerks, gains = (
        [ratings.get(name, {}).get(kind) for name in robot.joints]
        for kind in ("speed", "acceleration", "jerk", "approach")
    )
    arm = Arm(
        copy.spec.to_xml(),
        list(robot.joints),
        [speed or np.inf for speed in speeds],
        robot.yaw_joint,
        tool.kind,
        list(robot.release_pose or (_PA10_POSE if robot.is_pa10 else ())),
        acceleration_limits=accelerations,
        jerk_limits=jerks,
        approach_gains=gains,
        followers={
            name: (leader, ratio)
            for name, (leader, ratio, _) in file.mimics.items()
            if leader in moving and model.joint(name).bodyid[0] in copy.bodies
        },
        heading=0.0 if turns else heading,
        frame_turn=heading if turns else 0.0,
        built_in=robot.is_pa10,
        unweighed=[name for name in robot.joints if name in file.unweighed],
        remarks=file.notes + copy.notes,
    )
    arm = with_limits(arm, robot)
    if np.isinf(arm.speed_limits).any():
        raise SimadaptError(
            f"robot.speed_limits=[..] is needed, in rad/s, or else robot.limits: {path} gives none "
            f"for {arm.joints[np.argmax(arm.speed_limits)]}"
        )
    for joint, length in zip(robot.joints, arm.chain.lengths, strict=True):
        if length < 0.02:
            raise SimadaptError(f"robot.joints: the link after {joint} has no length in the plane")
    return arm


def _checked_joints(
    robot: RobotConfig, file: ModelFile, data: mujoco.MjData, chain: list[int]
) -> list[str]:
    """The throwing joints and the yaw joint, once they are known to move the tool in a plane."""
    model = file.model
    throwing = [model.joint(name).id for name in robot.joints]
    hinges = [i for i in chain if model.jnt_type[i] == mujoco.mjtJoint.mjJNT_HINGE]
    for name, index in zip(robot.joints, throwing, strict=True):
        if index not in hinges:
            raise SimadaptError(f"robot.joints: {name} is not a hinge that moves {robot.site}")
    if throwing != sorted(throwing):
        order = ",".join(model.joint(index).name for index in sorted(throwing))
        raise SimadaptError(f"robot.joints go from the base outwards: [{order}]")
    _check_axes(robot.joints, data.xaxis[throwing])
    moving = list(robot.joints)
    if robot.yaw_joint is not None:
        check_choice("robot.yaw_joint", robot.yaw_joint, joint_names(model))
        yaw = model.joint(robot.yaw_joint)
        upright = abs(data.xaxis[yaw.id, 2]) > np.cos(np.radians(_PARALLEL_DEG))
        if not (upright and yaw.id in hinges and yaw.id < throwing[0]):
            raise SimadaptError(
                f"robot.yaw_joint: {yaw.name} is not a vertical hinge below {robot.joints[0]}"
            )
        moving.append(yaw.name)
    check_independent(file, moving, chain)
    return moving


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


def _mount(
    copy: Standalone, tool: ToolConfig, site: Frame, anchors: np.ndarray, left: np.ndarray
) -> None:
    """Add the tool. `anchors` (3, 3) are the throwing joints', and `left` is the plane's normal."""
    _, elbow, wrist = anchors
    site_z = site.rotation[:, 2]
    in_plane = abs(site_z @ left) < np.sin(np.radians(_IN_PLANE_DEG))
    # Failing the site's z, the tool continues the hand, or the forearm if the hand has no length.
    choices = [site_z * in_plane, (site.position - wrist) * 50, site_z, (wrist - elbow) * 50, _UP]
    flat = (choice - (choice @ left) * left for choice in choices)
    outward = next(vector for vector in flat if np.linalg.norm(vector) > 0.5)
    outward /= np.linalg.norm(outward)
    offset = tool.length_m * (site_z if in_plane else outward)
    if tool.offset_m is not None:
        offset = site.rotation @ tool.offset_m
    axes = np.array([np.cross(left, outward), left, outward])
    body = copy.bodies[site.body].add_body(
        name=TOOL,
        pos=copy.place(site.body, site.position + offset),
        xyaxes=(axes[:2] @ copy.rotation.T).ravel(),
    )
    grip = -axes @ offset if np.linalg.norm(offset) > 0.05 else [0, 0, -0.05]
    body.add_geom(
        name="handle",
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        fromto=[*grip, -0.012, 0, -0.035],
        size=[0.007, 0, 0],
        mass=tool.mass_kg,
        rgba=[0.25, 0.25, 0.28, 1],
    )
    body.add_geom(name="tool envelope", size=[TOOL_RADIUS_M, 0, 0], mass=0, rgba=[0, 0, 0, 0])
