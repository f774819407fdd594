"""Whether an arm may execute a motion, and if not, which joint and limit forbid it."""

import mujoco
import numpy as np

from adapt.throwing.motion import KNOTS, Motions

# Limits are checked at the knots; these margins cover the peaks between them.
SPEED_SHARE = 0.995
TORQUE_SHARE = 0.97
POSITION_MARGIN = 1e-3
# How far the spoon may lean out and in at the start. Its walls let the ball go at 45 and 65.
_SPOON_TILT_DEG = (-38, 55)


def kinematic_faults(motions: Motions) -> list[str | None]:
    """For each motion, the first broken limit that needs no dynamics. Quick for any batch."""
    arm = motions.arm
    extremes = np.stack([motions.q.min(1), motions.q.max(1)], 1)
    fastest = np.abs(motions.qd).max(1, keepdims=True)
    positions, speeds = arm.all_joints(extremes, np.repeat(fastest, 2, 1), motions.yaw)
    low, high = arm.ranges.T
    margin = np.isin(range(len(low)), arm.throwing) * POSITION_MARGIN
    beyond = np.maximum(low + margin - positions[:, 0], positions[:, 1] - high + margin)
    share = fastest[:, 0] / arm.speed_limits
    start_pitch = arm.chain.pitches(motions.q[:, 0])[:, 2]
    tilt = (np.degrees(start_pitch) + 270) % 360 - 180

    defined = np.isfinite(positions + speeds).all((1, 2)) & (motions.duration > 0)
    moving = np.abs(motions.qd[:, [0, -1]]).max(1) > 1e-9
    spills = (arm.tool == "spoon") & ((tilt < _SPOON_TILT_DEG[0]) | (tilt > _SPOON_TILT_DEG[1]))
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


def faults(motions: Motions) -> list[str | None]:
    """For each motion, the first broken limit of all: those above, clearance and torque."""
    found = kinematic_faults(motions)
    positions, speeds = motions.arm.all_joints(motions.q, motions.qd, motions.yaw)
    data = mujoco.MjData(motions.arm.model)
    for row in np.flatnonzero([fault is None for fault in found]):
        step = motions.duration[row] / (KNOTS - 1)
        found[row] = _dynamic_fault(motions, data, positions[row], speeds[row], step)
    return found


def _dynamic_fault(
    motions: Motions, data: mujoco.MjData, q: np.ndarray, qd: np.ndarray, step: float
) -> str | None:
    arm, model = motions.arm, motions.arm.model
    qdd = np.gradient(qd, step, axis=0, edge_order=2)
    torque = np.empty_like(q)
    for knot in range(KNOTS):
        data.qpos, data.qvel, data.qacc = q[knot], qd[knot], qdd[knot]
        mujoco.mj_inverse(model, data)
        if data.ncon:
            parts = [_name(model, geom) for geom in sorted(data.contact.geom[0], reverse=True)]
            return f"{parts[0]} comes within 1 cm of {parts[1]}, {knot * step:.2f} s into the throw"
        torque[knot] = data.qfrc_inverse
    needed = np.abs(torque).max(0)
    j = (needed / arm.torque_limits).argmax()
    if needed[j] > TORQUE_SHARE * arm.torque_limits[j]:
        return (
            f"{arm.joint_names[j]} needs {needed[j]:.3g} N m, and its torque limit is "
            f"{arm.torque_limits[j]:.3g} N m"
        )
    return None


def _name(model: mujoco.MjModel, geom: int) -> str:
    if model.geom(geom).name:
        return f"the {model.geom(geom).name}"
    moved = model.body(model.body_weldid[model.geom_bodyid[geom]])
    return f"the link of {model.joint(moved.jntadr[0]).name}" if moved.id else "the base"
