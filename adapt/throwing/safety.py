"""Whether an arm may execute a motion, and if not, which joint and limit forbid it."""

import mujoco
import numpy as np

from adapt.arms.clearance import collision, obstacle_on
from adapt.throwing.arms.arm import Arm
from adapt.throwing.arms.config import UNITS
from adapt.throwing.ballistics import advance
from adapt.throwing.motion import KNOTS, Motions

# Limits are checked at the knots; these margins cover the peaks between them.
SPEED_SHARE = 0.995
RATE_SHARE = 0.995
TORQUE_SHARE = 0.97
POSITION_MARGIN = 1e-3
# How far the spoon may lean out and in at the start. Its walls let the ball go at 45 and 65.
SPOON_TILT_DEG = (-38, 55)
_BALL_ROOM_M, _ARRIVAL_M = 0.04, 0.05  # about the flight, and above the target where it ends
_CONTROLLER_HZ = 1000  # that jerks are planned for; the export checks them at the true rate


def kinematic_faults(motions: Motions) -> list[str | None]:
    """For each motion, the first broken limit of position or speed. Quick for any batch."""
    arm = motions.arm
    extremes = np.stack([motions.q.min(1), motions.q.max(1)], 1)
    fastest = np.abs(motions.qd).max(1, keepdims=True)
    positions, speeds = arm.all_joints(extremes, np.repeat(fastest, 2, 1), motions.yaw)
    positions.sort(axis=1)  # a joint that mimics another may move against it
    low, high = arm.ranges.T
    margin = np.isin(range(len(low)), arm.throwing) * POSITION_MARGIN
    beyond = np.maximum(low + margin - positions[:, 0], positions[:, 1] - high + margin)
    share = fastest[:, 0] / arm.speed_limits
    start_pitch = arm.chain.pitches(motions.q[:, 0])[:, 2] + arm.tool_bend
    tilt = (np.degrees(start_pitch) + 270) % 360 - 180

    defined = np.isfinite(positions + speeds).all((1, 2)) & (motions.duration > 0)
    moving = np.abs(motions.qd[:, [0, -1]]).max(1) > 1e-9
    spills = (arm.tool == "spoon") & ((tilt < SPOON_TILT_DEG[0]) | (tilt > SPOON_TILT_DEG[1]))
    broken = ~defined | moving.any(1) | (share > SPEED_SHARE).any(1) | (beyond > 0).any(1) | spills

    def describe(row: int) -> str:
        if not defined[row]:
            return "the tool's path leaves the arm's reach"
        if moving[row].any():
            return f"{arm.joints[moving[row].argmax()]} does not start and end at rest"
        if share[row].max() > SPEED_SHARE:
            j = share[row].argmax()
            return (
                f"{arm.joints[j]} needs {fastest[row, 0, j]:.3g} rad/s, and its speed limit is "
                f"{arm.speed_limits[j]:.3g} rad/s"
            )
        if beyond[row].max() > 0:
            j = beyond[row].argmax()
            return (
                f"{arm.joint_names[j]} needs {positions[row, 0, j]:.3f} to "
                f"{positions[row, 1, j]:.3f} rad, and its position limits are {low[j]:.3f} to "
                f"{high[j]:.3f} rad"
            )
        return f"the spoon starts {abs(tilt[row]):.0f} degrees from level, and the ball rolls out"

    return [describe(row) if broken[row] else None for row in range(len(motions))]


def rate_faults(motions: Motions, assume: bool = True) -> list[str | None]:
    """For each motion, the first broken limit of acceleration, jerk, or speed near an end stop.

    With `assume`, the arm's assumed limits stand in for those that are not known.
    """
    arm, limits = motions.arm, motions.arm.limits(assume)
    found: list[str | None] = [None] * len(motions)
    for kind, needed in zip(("acceleration", "jerk"), motions.peaks(_CONTROLLER_HZ), strict=True):
        shares = needed / limits[kind]
        for row in np.flatnonzero((shares > RATE_SHARE).any(1)):
            j, unit = shares[row].argmax(), UNITS[kind]
            found[row] = found[row] or (
                f"{arm.joints[j]} needs {needed[row, j]:.4g} {unit}, and its {kind} limit is "
                f"{limits[kind][j]:.4g} {unit}{_advice(arm, arm.joints[j], kind)}"
            )
    for j, gain in enumerate(arm.approach_gains):
        if gain is not None:
            q, qd = motions.q[..., j], motions.qd[..., j]
            room = np.where(qd > 0, limits["high"][j] - q, q - limits["low"][j])
            for row in np.flatnonzero((np.abs(qd) > TORQUE_SHARE * gain * room).any(1)):
                found[row] = found[row] or (
                    f"{arm.joints[j]} nears the end of its range faster than its "
                    f"safety_controller's k_position of {gain:g} allows"
                )
    return found


def _advice(arm: Arm, joint: str, kind: str) -> str:
    if joint in arm.assumed(kind):
        return f", which is assumed: state the arm's own with robot.{kind}_limits= or robot.limits="
    return f" (robot.{kind}_limits)"


def faults(motions: Motions, assume: bool = True) -> list[str | None]:
    """For each motion, the first broken limit of all: those above, clearance and torque."""
    pairs = zip(kinematic_faults(motions), rate_faults(motions, assume), strict=True)
    found = [kinematic or rate for kinematic, rate in pairs]
    positions, speeds = motions.arm.all_joints(motions.q, motions.qd, motions.yaw)
    data = mujoco.MjData(motions.arm.model)
    for row in np.flatnonzero([fault is None for fault in found]):
        t = np.linspace(0, motions.duration[row], KNOTS)
        qdd = np.gradient(speeds[row], t[1], axis=0, edge_order=2)
        found[row] = dynamic_fault(motions.arm, data, t, positions[row], speeds[row], qdd)
    return found


def flight_fault(motion: Motions, target: np.ndarray, entry_deg: float) -> str | None:
    """What the ball of one `motion` meets before `target` (3,), or that it comes down too flat."""
    (position,), (velocity,) = motion.ball(motion.release_time[:, None])
    path, velocities = advance(position, velocity, np.arange(0, 3, 0.02)[:, None])
    flying = (velocities[:, 2] > 0) | (path[:, 2] > target[2] + _ARRIVAL_M)
    *level, rise = velocities[flying.sum() :][0]
    if (entry := np.degrees(np.arctan2(-rise, np.hypot(*level)))) < entry_deg:
        return f"the ball comes down at {entry:.1f} degrees, and not at {entry_deg:.1f}"
    data = mujoco.MjData(motion.arm.model)
    mujoco.mj_kinematics(motion.arm.model, data)
    side = np.cross([0, 0, 1], velocity[0]) / np.hypot(*velocity[0, :2])
    for edge in _BALL_ROOM_M * np.array([[0, 0, -1], [0, 0, 1], side, -side]):
        if met := obstacle_on(motion.arm.model, data, path[flying] + edge):
            return f"the ball's flight meets {met}"
    return None


def dynamic_fault(
    arm: Arm, data: mujoco.MjData, t: np.ndarray, q: np.ndarray, qd: np.ndarray, qdd: np.ndarray
) -> str | None:
    """The first lack of clearance or torque in the states (T, joints) at `t`. `data` is scratch."""
    model, torque = arm.model, np.empty_like(q)
    for row, time in enumerate(t):
        data.qpos, data.qvel, data.qacc = q[row], qd[row], qdd[row]
        mujoco.mj_inverse(model, data)
        if near := collision(model, data):
            return f"{near}, {time:.2f} s into the throw"
        torque[row] = data.qfrc_inverse
    needed = np.abs(torque).max(0)
    j = (needed / arm.torque_limits).argmax()
    if needed[j] > TORQUE_SHARE * arm.torque_limits[j]:
        return (
            f"{arm.joint_names[j]} needs {needed[j]:.3g} N m, and its torque limit is "
            f"{arm.torque_limits[j]:.3g} N m"
            + (", by masses that are guessed: give the model its inertials" * bool(arm.unweighed))
        )
    return None
