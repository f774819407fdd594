"""What an arm can throw safely: its release pose, its pace, and the range of its targets."""

import functools
import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import GRAVITY, fly
from adapt.throwing.encoding import decode, encode
from adapt.throwing.planning import Releases, plan_releases
from adapt.throwing.safety import faults
from adapt.throwing.targets import Box, TargetsConfig

_PACES = (1.0, 0.75, 1.4, 2.0)
_RESERVE = 1.03  # networks reproduce throws only nearly, so planned ones must be safe 3% faster
_NEAREST_M = 0.35  # ahead of the first joint: any nearer, and the ball falls on the arm
_MIN_SPAN_M = 0.25
_EXTRA_HEIGHT_M = 0.05


@dataclass(frozen=True)
class Workspace:
    arm: Arm
    targets: Box
    """(x, y, z) that a policy is for."""
    region: Box
    """(x, z) of the database: wider than the targets, because corrections aim beyond them."""

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Workspace":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        boxes = (Box(*map(np.array, stored[key].values())) for key in ("targets", "region"))
        return cls(Arm(**stored["arm"]), *boxes)

    @functools.cached_property
    def planar_targets(self) -> Box:
        """The (x, z) in the plane of the throw that the targets come to."""
        return Box.around(self.arm.facing(self.targets.grid(3, 41, 2).reshape(-1, 3))[0])


def work_out(arm: Arm, wanted: TargetsConfig) -> Workspace:
    """Fill in what the user left open, and refuse targets that the arm cannot reach."""
    if wanted.y is not None and arm.yaw_joint is None:
        raise SimadaptError("targets.y needs a joint that turns the arm: set robot.yaw_joint")
    height = arm.chain.origin[1] + arm.chain.lengths.sum()
    z = np.array(wanted.z or [0, min(0.5, round(0.32 * height, 1))], float)
    heights = z + np.array([-_EXTRA_HEIGHT_M, _EXTRA_HEIGHT_M])
    arm, near, far = _best_style(arm, heights)

    # Landings scale with the distance flown, and so do the errors that need correcting.
    release_x = arm.chain.forward(np.array(arm.release_pose), np.zeros(3))[0][0]
    flown = far - release_x
    high = max(far - 0.21 * flown, near + 0.6 * (far - near))
    low = max(high - 0.22 * flown, near + 0.3 * (far - near))
    x = wanted.x or np.round(np.array([low, high]) * 20) / 20
    side = round(0.25 * abs(x[0] - arm.pivot[0]), 2)
    y = wanted.y or ([arm.plane_y] * 2 if arm.yaw_joint is None else arm.pivot[1] + [-side, side])
    targets = Box(*np.array([x, y, z], float).T)

    planar, yaw = arm.facing(targets.grid(9, 9, 2).reshape(-1, 3))
    nearest, farthest = planar[:, 0].min(), planar[:, 0].max()
    if nearest < near or farthest > far:
        cause = _faults_at(arm, np.array([[farthest if farthest > far else nearest, z[1]]]))[0]
        raise SimadaptError(
            f"targets from {nearest:.2f} to {farthest:.2f} m away are out of reach: at heights of "
            f"{z[0]:g} to {z[1]:g} m this arm throws from {near:.2f} to {far:.2f} m"
            + (f" ({cause})" if cause else "")
        )
    for row in (yaw.argmin(), yaw.argmax()):
        turned = decode(arm, encode(arm, plan_releases(arm, planar[[row]])), yaw[[row]])
        if fault := faults(turned)[0]:
            raise SimadaptError(f"targets.y={[float(end) for end in y]} is out of reach: {fault}")
    span = [max(near, nearest - 0.15 * flown), min(far, farthest + 0.25 * flown)]
    return Workspace(arm, targets, Box(*np.array([span, heights]).T))


def _best_style(arm: Arm, heights: np.ndarray) -> tuple[Arm, float, float]:
    """The pose and pace that throw farthest, with the span of x that they cover at `heights`."""
    poses = np.array([arm.release_pose]) if arm.release_pose else _candidate_poses(arm)
    pose, rate = arm.chain.forward(poses, arm.chain.signs * arm.speed_limits)
    bounds = np.nan_to_num(fly(pose[:, :2], rate[:, :2], heights[1])[:, 0], nan=-np.inf)
    best: tuple[Arm, float, float] = (arm, 0.0, -np.inf)
    first_cause = None
    for index, pace in itertools.product(np.argsort(-bounds), _PACES):
        # A rival must be able to gain a tenth of the arm's length, or the plainer style stays.
        gain = 0.1 * arm.chain.lengths.sum()
        if bounds[index] <= max(best[2] + gain, arm.chain.origin[0] + _NEAREST_M):
            break
        styled = replace(arm, release_pose=poses[index].tolist(), pace=pace)
        near, far, cause = _safe_span(styled, heights, best[2] + gain, bounds[index] + 2 * gain)
        first_cause = first_cause or cause
        if far - near >= _MIN_SPAN_M:
            best = (styled, near, far)
    if best[2] == -np.inf:
        slow = f"at its speed limits of {arm.speed_limits} rad/s the ball falls short"
        problem = "is too slow to throw" if "speed" in (first_cause or slow) else "cannot throw"
        raise SimadaptError(
            f"this arm {problem} at targets up to {heights[1] - _EXTRA_HEIGHT_M:g} m high, which "
            f"are out of reach: {first_cause or slow}"
        )
    return best


def _candidate_poses(arm: Arm) -> np.ndarray:
    """Overarm poses within the joint ranges, whose tool faces the way that the ball moves."""
    angles = itertools.product(range(-30, 46, 15), (-45, -60, -80, 45), (-40, -48, -56))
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
    arm: Arm, heights: np.ndarray, to_beat: float, bound: float
) -> tuple[float, float, str | None]:
    """The farthest stretch of x that is safe at both heights if it ends past `to_beat`.

    Also the cause that stopped the nearest throw tried, for the message when there is none.
    """
    xs = np.linspace(bound, arm.chain.origin[0] + _NEAREST_M, 25)
    causes: list[str | None] = []

    def safe(x: float) -> bool:
        found = _faults_at(arm, np.column_stack([[x, x], heights]))
        causes.append(found[0] or found[1])
        return causes[-1] is None

    far = next((x for x in xs[xs > to_beat] if safe(x)), None)
    if far is None:
        return 0.0, -np.inf, causes[-1] if causes else None
    near = min(itertools.takewhile(safe, xs[xs < far]), default=far)
    step = xs[0] - xs[1]
    for fraction in (2, 4, 8):
        far += step / fraction * safe(far + step / fraction)
    return float(near), float(far), causes[-1] or next(filter(None, causes), None)


def _faults_at(arm: Arm, targets: np.ndarray) -> list[str | None]:
    planned = plan_releases(arm, targets)
    pose, rate = arm.chain.forward(planned.q, planned.qd)
    descent = GRAVITY * (targets[:, 0] - pose[:, 0]) / rate[:, 0] - rate[:, 1]
    if not (descent > 1).all():
        return ["the ball would not be on its way down there"] * len(targets)
    faster = Releases(planned.q, planned.qd * _RESERVE, planned.tau)
    return faults(decode(arm, encode(arm, faster)))
