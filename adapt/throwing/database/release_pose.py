"""How an arm should throw: the release pose and the pace that safely cover the most ground."""

import bisect
import itertools
from copy import replace

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import GRAVITY, fly
from adapt.throwing.database.encoding import decode, encode
from adapt.throwing.database.releases import Releases, plan_releases
from adapt.throwing.safety import faults, kinematic_faults

_PACES = {1.0: 1.0, 0.75: 1.3, 1.4: 1.3, 2.0: 1.3}  # and how many times wider each must cover
_RESERVE = 1.03  # networks reproduce throws only nearly, so planned ones must be safe 3% off
_NEAREST_M = 0.35  # ahead of the first joint: any nearer, and the ball falls on the arm
_CRISP = 3.4  # release speed over tau, in m/s^2, at which a spoon's braking peaks at 1.5 g
_MIN_SPAN_M = 0.25
_DISTANCES = 48
_MAX_POSES = 30


def widest_style(arm: Arm, heights: np.ndarray) -> tuple[Arm, float, float]:
    """`arm` with its pose and pace, and the span of x that it covers at both `heights`."""
    poses = np.array([arm.release_pose]) if arm.release_pose else _candidate_poses(arm)
    pose, rate = arm.chain.forward(poses, arm.chain.signs * arm.speed_limits)
    bounds = np.nan_to_num(fly(pose[:, :2], rate[:, :2], heights[1])[:, 0], nan=-np.inf)
    nearest, gain = arm.chain.origin[0] + _NEAREST_M, 0.1 * arm.chain.lengths.sum()
    best, to_beat, cause = None, _MIN_SPAN_M, None
    for index in np.argsort(-bounds)[:_MAX_POSES]:
        if bounds[index] - nearest <= to_beat:
            break
        posed = replace(arm, release_pose=poses[index].tolist(), pace=1.0)
        xs = np.linspace(nearest, bounds[index] + 2 * gain, _DISTANCES)
        targets = np.array(list(itertools.product(xs, heights)))
        planned = plan_releases(posed, targets)
        for pace, handicap in _PACES.items():
            styled = replace(posed, pace=pace)
            paced = replace(planned, tau=planned.tau * pace)
            span = _safe_span(styled, paced, targets, handicap * to_beat)
            if isinstance(span, tuple):
                # A rival must gain a tenth of the arm's length, or the plainer style stays.
                best, to_beat = (styled, *span), (span[1] - span[0]) / handicap + gain
            else:
                cause = cause or span
    if best is None:
        where = f"at heights up to {heights[1]:.2f} m, which are out of reach"
        if cause:
            raise SimadaptError(f"this arm cannot throw {where}: {cause}")
        raise SimadaptError(
            f"this arm is too slow to throw {where} at speed limits of {arm.speed_limits} rad/s"
        )
    return best


def _candidate_poses(arm: Arm) -> np.ndarray:
    """Overarm poses within the joint ranges, whose tool faces the way that the ball moves."""
    angles = itertools.product(range(-30, 46, 15), (-45, -60, -80, 45), (-40, -48, -56, -64))
    upper, elbow, tool = np.radians(list(angles)).T
    bends = np.stack([upper, elbow, tool - upper - elbow], 1)
    low, high = arm.ranges[arm.throwing].T
    poses = arm.chain.positions(bends, (low.clip(-np.pi * 2) + high.clip(max=np.pi * 2)) / 2)
    _, rate = arm.chain.forward(poses, arm.chain.signs * arm.speed_limits)
    askew = np.abs(np.arctan2(rate[:, 1], rate[:, 0]) + tool)
    usable = ((low < poses) & (poses < high)).all(1) & (askew < np.radians(15))
    if not usable.any():
        raise SimadaptError(
            f"the position limits of {', '.join(arm.joints)} allow no overarm throw along +x; "
            "give robot.release_pose"
        )
    return poses[usable]


def _safe_span(
    arm: Arm, planned: Releases, targets: np.ndarray, to_beat: float
) -> tuple[float, float] | str | None:
    """The widest safe span of x if it beats `to_beat`; else any cause other than a lack of speed.

    `targets` come in pairs, the low and the high one at each x.
    """
    pose, rate = arm.chain.forward(planned.q, planned.qd)
    descent = GRAVITY * (targets[:, 0] - pose[:, 0]) / rate[:, 0] - rate[:, 1]
    crisp = (np.hypot(*rate[:, :2].T) > _CRISP * planned.tau) | (arm.tool != "spoon")
    usable = ((descent > 1) & crisp).reshape(-1, 2).all(1).repeat(2)
    if not usable.any():
        return None
    slower, faster = (
        decode(
            arm,
            encode(
                arm, Releases(planned.q[usable], scale * planned.qd[usable], planned.tau[usable])
            ),
        )
        for scale in (1 / _RESERVE, _RESERVE)
    )
    found = [
        a or b for a, b in zip(kinematic_faults(faster), kinematic_faults(slower), strict=True)
    ]
    xs, free = (
        targets[usable][::2, 0],
        [not (a or b) for a, b in zip(found[::2], found[1::2], strict=True)],
    )
    stretches = [
        list(rows) for ok, rows in itertools.groupby(range(len(xs)), free.__getitem__) if ok
    ]
    rows = max(stretches, key=len, default=[0])
    if xs[rows[-1]] - xs[rows[0]] < to_beat:
        return next((fault for fault in found if fault and "speed limit" not in fault), None)

    def fault_at(row: int) -> str | None:
        return next(filter(None, faults(faster[2 * row : 2 * row + 2])), None)

    # Torque and room are slow to check, and both grow with distance: bisect for where they end.
    needed = bisect.bisect_left(xs, xs[rows[0]] + to_beat)
    if fault := fault_at(needed) or fault_at(rows[0]):
        return fault
    end = bisect.bisect_left(range(rows[-1] + 1), True, needed, key=lambda row: bool(fault_at(row)))
    return float(xs[rows[0]]), float(xs[end - 1])
