"""A throw as files for a robot's controller. Nothing unsafe gets past here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from adapt.errors import SimadaptError, check_range
from adapt.storage import write_csv, write_json
from adapt.throwing.motion import Motions
from adapt.throwing.policy import Policy
from adapt.throwing.safety import faults

RATE_LIMITS_HZ = (20, 50_000)
_TOLERANCE_M = 1e-6


@dataclass(frozen=True)
class Throw:
    """A timed trajectory of every joint. It starts and ends at rest, and releases on a sample."""

    target: np.ndarray
    joints: list[str]
    t: np.ndarray
    q: np.ndarray
    qd: np.ndarray
    """(T, joints), like `q`."""
    ball: np.ndarray
    """(T, 6) position and velocity of the ball's centre while it is in the tool."""
    release_time_s: float
    expected_error_m: float | None = None

    def save(self, folder: Path, name: str = "throw", **notes: Any) -> None:
        """Write `NAME.csv`, and `NAME.json` with any `notes` added."""
        header = ["t", *(f"{joint}_{kind}" for joint in self.joints for kind in ("pos", "vel"))]
        header += [f"tool_{axis}" for axis in ("x", "y", "z", "vx", "vy", "vz")]
        joints = np.dstack([self.q, self.qd]).reshape(len(self.t), -1)
        rows = np.column_stack([self.t, joints, self.ball]).round(10) + 0.0  # no negative zeros
        write_csv(folder / f"{name}.csv", header, rows.tolist())
        facts = dict(zip("xyz", self.target.round(9) + 0.0, strict=True))
        facts["release_time_s"] = self.release_time_s
        if self.expected_error_m is not None:
            facts["expected_error_m"] = self.expected_error_m
        write_json(folder / f"{name}.json", facts | notes)


def export(
    motion: Motions, target: np.ndarray, rate_hz: float, expected_error: np.ndarray | None = None
) -> Throw:
    """Sample one motion at the controller's rate, or refuse it, naming the joint and the limit."""
    check_range("rate_hz", rate_hz, *RATE_LIMITS_HZ)
    if fault := faults(motion)[0]:
        raise SimadaptError(f"this throw is not safe: {fault}")
    release = motion.release_time[0]
    before, after = np.ceil(np.array([release, motion.duration[0] - release]) * rate_hz).astype(int)
    steps = np.arange(before + after + 1)
    played = release + (steps[None] - before) / rate_hz
    q, qd = motion.arm.all_joints(*motion.sample(played), motion.yaw)
    ball = np.dstack(motion.ball(played))
    error = None if expected_error is None else float(expected_error[0])
    return Throw(
        target,
        motion.arm.joint_names,
        steps / rate_hz,
        q[0],
        qd[0],
        ball[0],
        before / rate_hz,
        error,
    )


def target_of(policy: Policy, x: float, z: float, y: float | None = None) -> np.ndarray:
    """(1, 3), refused outside the policy's range. Without `y`, the target is straight ahead."""
    arm, box = policy.workspace.arm, policy.workspace.targets
    if y is None or (arm.yaw_joint is None and abs(y - arm.plane_y) < 1e-3):
        y = arm.plane_y if arm.yaw_joint is None else float(arm.pivot[1])
    target = np.array([[x, y, z]])
    for axis, value, low, high in zip("xyz", target[0], box.low, box.high, strict=True):
        if not low - _TOLERANCE_M <= value <= high + _TOLERANCE_M:
            raise SimadaptError(f"{axis}={value:g} is outside the policy's range: {box}")
    return target


def aim(policy: Policy, x: float, z: float, y: float | None = None, rate_hz: float = 500) -> Throw:
    """The policy's throw at one target. For many at once, call `policy.motions`."""
    target = target_of(policy, x, z, y)
    return export(policy.motions(target), target[0], rate_hz, policy.expected_error(target))
