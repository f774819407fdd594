"""A throw as files for a robot's controller. Nothing unsafe gets past here."""

from copy import replace
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from adapt.arms.limits import first_violation
from adapt.errors import SimadaptError, check_range
from adapt.storage import write_csv, write_json
from adapt.throwing.arms.arm import Arm
from adapt.throwing.arms.config import LimitsConfig
from adapt.throwing.arms.stated import frame_note, with_limits
from adapt.throwing.motion import Motions
from adapt.throwing.policy import Policy
from adapt.throwing.safety import faults

RATE_LIMITS_HZ = (20, 50_000)
_TOLERANCE_M = 1e-6


@dataclass(frozen=True)
class Throw:
    """A timed trajectory of every joint. It starts and ends at rest, and releases on a sample."""

    target: np.ndarray
    """(3,) metres in the base frame."""
    joints: list[str]
    t: np.ndarray
    q: np.ndarray
    qd: np.ndarray
    qdd: np.ndarray
    """(T, joints) positions, speeds and accelerations at the times `t` (T,)."""
    ball: np.ndarray
    """(T, 6) position and velocity of the ball's centre while it is in the tool."""
    release_time_s: float
    expected_error_m: float | None = None
    about_arm: dict[str, Any] = field(default_factory=dict)
    """What `throw.json` says of the frame, and of what was assumed or not checked."""

    def save(self, folder: Path, name: str = "throw", **notes: Any) -> None:
        """Write `NAME.csv`, and `NAME.json` with any `notes` added."""
        header = ["t", *(f"{joint}_{kind}" for joint in self.joints for kind in ("pos", "vel"))]
        header += [f"tool_{axis}" for axis in ("x", "y", "z", "vx", "vy", "vz")]
        header += [f"{joint}_acc" for joint in self.joints]
        # Times and positions keep every digit, so the file has the differences that were checked.
        joints = np.dstack([self.q, self.qd.round(10)]).reshape(len(self.t), -1)
        rest = np.hstack([self.ball, self.qdd]).round(10)
        rows = np.column_stack([self.t, joints, rest]) + 0.0  # no negative zeros
        write_csv(folder / f"{name}.csv", header, rows.tolist())
        facts = dict(zip("xyz", self.target.round(9) + 0.0, strict=True))
        facts["release_time_s"] = self.release_time_s
        if self.expected_error_m is not None:
            facts["expected_error_m"] = self.expected_error_m
        write_json(folder / f"{name}.json", facts | self.about_arm | notes)


def export(
    motion: Motions, target: np.ndarray, rate_hz: float, expected_error: np.ndarray | None = None
) -> Throw:
    """Sample one motion at the controller's rate, or refuse it, naming the joint and the limit.

    `target` (3,) and `expected_error` (1,) are in metres, and are only recorded.
    """
    check_range("rate_hz", rate_hz, *RATE_LIMITS_HZ)
    if fault := faults(motion)[0]:
        raise SimadaptError(f"this throw is not safe: {fault}")
    release = motion.release_time[0]
    before, after = np.ceil(np.array([release, motion.duration[0] - release]) * rate_hz).astype(int)
    steps = np.arange(before + after + 1)
    played = release + (steps[None] - before) / rate_hz
    arm, t = motion.arm, steps / rate_hz
    positions, speeds = motion.sample(played)
    if fault := first_violation(t, positions[0], arm.limits()):
        raise SimadaptError(
            f"this throw is not safe at rate_hz={rate_hz:g}: {fault}; robot.acceleration_limits= "
            "and robot.jerk_limits= state the arm's own"
        )
    (q,), (qd,) = arm.all_joints(positions, speeds, motion.yaw)
    _, (qdd,) = arm.all_joints(positions, motion.accelerations(played), motion.yaw)
    (ball,) = np.dstack(motion.ball(played))
    error = None if expected_error is None else float(expected_error[0])
    return Throw(target, arm.joint_names, t, q, qd, qdd, ball, before / rate_hz, error, _about(arm))


def _about(arm: Arm) -> dict[str, Any]:
    about: dict[str, Any] = {}
    if frame := frame_note(arm):
        degrees = None if arm.frame_turn is None else round(float(np.degrees(arm.frame_turn)), 4)
        about |= {"frame": frame, "frame_turn_deg": degrees}
    for kind in ("acceleration", "jerk"):
        if assumed := arm.assumed(kind):
            about[f"assumed_{kind}_limits"] = assumed
    if arm.unweighed or np.isinf(arm.torque_limits[arm.throwing]).any():
        about["torque_checked"] = False
    return about


def keep_limits(folder: Path | str, limits: LimitsConfig) -> None:
    """Store the arm's `limits` with the policy in `folder`, which may be a tuning folder.

    Nothing else in the folder changes, and nothing at all if `limits` states none.
    """
    if limits == LimitsConfig():
        return
    folder = Path(folder)
    stored = folder / "start" if (folder / "tuning.json").exists() else folder
    Policy.load(stored)  # a folder that holds none is refused before the lock is made in it
    with FileLock(folder / ".lock"):
        policy = Policy.load(stored)
        arm = with_limits(policy.workspace.arm, limits)
        replace(policy, workspace=replace(policy.workspace, arm=arm)).save(stored)


def target_of(policy: Policy, x: float, z: float, y: float | None = None) -> np.ndarray:
    """(1, 3), refused outside the policy's range. Without `y`, the target is straight ahead."""
    arm, box = policy.workspace.arm, policy.workspace.targets
    ahead = float(box.low[1] if arm.yaw_joint is None else arm.pivot[1])
    if y is None or (arm.yaw_joint is None and abs(y - ahead) < 1e-3):
        y = ahead
    target = np.array([[x, y, z]])
    for axis, value, low, high in zip("xyz", target[0], box.low, box.high, strict=True):
        if not low - _TOLERANCE_M <= value <= high + _TOLERANCE_M:
            raise SimadaptError(f"{axis}={value:g} is outside the policy's range: {box}")
    return target


def aim(policy: Policy, x: float, z: float, y: float | None = None, rate_hz: float = 500) -> Throw:
    """The policy's throw at one target, in metres. For many at once, call `policy.motions`."""
    target = target_of(policy, x, z, y)
    return export(policy.motions(target), target[0], rate_hz, policy.expected_error(target))
