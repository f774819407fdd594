"""A throw as files for a robot's controller. Nothing unsafe gets past here."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from adapt.arms.limits import first_violation
from adapt.errors import SimadaptError, check_range
from adapt.learning.boxes import Box
from adapt.storage import write_csv, write_json
from adapt.throwing.arms.arm import Arm
from adapt.throwing.arms.config import LimitsConfig
from adapt.throwing.arms.stated import frame_note, with_limits
from adapt.throwing.kinds import AnyPolicy, load_saved, with_arm
from adapt.throwing.methods import motions_of
from adapt.throwing.motion import Motions
from adapt.throwing.policy import Policy
from adapt.throwing.safety import faults, flight_fault
from adapt.tuning.loop import Trials

if TYPE_CHECKING:
    from adapt.throwing.whole_arm.arm import WholeArm
    from adapt.throwing.whole_arm.learning.policy import WholeArmPolicy
    from adapt.throwing.whole_arm.planning.release import Motion

RATE_LIMITS_HZ = (20, 50_000)
_TOLERANCE_M = 1e-6
_RIM_ERROR_M = 0.06  # a bin that is seen this far outside the heights of a policy is still aimed at


@dataclass(frozen=True)
class Throw:
    """A timed trajectory of the arm's joints, from rest to rest. It releases on a sample."""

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
    """When the gripper is commanded to open."""
    expected_error_m: float | None = None
    about_arm: dict[str, Any] = field(default_factory=dict)
    """What `throw.json` says of the frame, and of what was assumed or not checked."""
    expected_scatter_m: float | None = None
    """How far single throws are expected to land from their mean; for a whole arm alone."""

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
        for key in ("expected_error_m", "expected_scatter_m"):
            if getattr(self, key) is not None:
                facts[key] = getattr(self, key)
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
    arm = motion.arm
    t, played, release_time_s = _rows(motion.release_time[0], motion.duration[0], rate_hz)
    played = played[None]
    positions, speeds = motion.sample(played)
    _check_rows(t, positions[0], arm, rate_hz)
    (q,), (qd,) = arm.all_joints(positions, speeds, motion.yaw)
    _, (qdd,) = arm.all_joints(positions, motion.accelerations(played), motion.yaw)
    (ball,) = np.dstack(motion.ball(played))
    error = None if expected_error is None else float(expected_error[0])
    names = [arm.joint_names[index] for index in arm.commanded]
    q, qd, qdd = (rows[:, arm.commanded] for rows in (q, qd, qdd))
    return Throw(target, names, t, q, qd, qdd, ball, release_time_s, error, _about(arm))


def export_trial(policy: AnyPolicy, start: AnyPolicy, trial: Trials, rate_hz: float) -> Throw:
    """The throw of one `trial`, which `start` decodes, with what `policy` expects of it."""
    if isinstance(policy, Policy):
        assert isinstance(start, Policy)
        expected = policy.expected_error(trial.goals)
        return export(motions_of(start, trial), trial.goals[0], rate_hz, expected)
    motion, opens_s = policy.executed(trial.context[0])
    # The arm's limits may have been stated anew since the trial was planned.
    if fault := policy.arm_fault(motion):
        raise SimadaptError(f"this throw is not safe: {fault}")
    return _export_whole(policy, motion, opens_s, trial.goals[0], rate_hz)


def _export_whole(
    policy: WholeArmPolicy, motion: Motion, opens_s: float, target: np.ndarray, rate_hz: float
) -> Throw:
    check_range("rate_hz", rate_hz, *RATE_LIMITS_HZ)
    arm = motion.arm
    t, played, release_time_s = _rows(opens_s, motion.spline.duration_s, rate_hz)
    q, qd, qdd = motion.spline.basis(played) @ motion.points
    _check_rows(t, q, arm, rate_hz)
    pose, velocity, _ = arm.chain.motion(q, qd, qdd)
    ball, expected = np.hstack([pose.position, velocity]), policy.expected_error(target[None])
    error = None if expected is None else float(expected[0])
    about = {"release_delay_s": round(motion.spline.free_s - opens_s, 6)} | _about(arm)
    scatter = policy.expected_scatter(motion, target[2])
    return Throw(target, arm.joints, t, q, qd, qdd, ball, release_time_s, error, about, scatter)


def _rows(release: float, duration: float, rate_hz: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The rows' times in the file and in the motion, and that of the row which is the release."""
    before, after = np.ceil(np.array([release, duration - release]) * rate_hz).astype(int)
    steps = np.arange(before + after + 1)
    return steps / rate_hz, release + (steps - before) / rate_hz, before / rate_hz


def _check_rows(t: np.ndarray, q: np.ndarray, arm: Arm | WholeArm, rate_hz: float) -> None:
    if fault := first_violation(t, q, arm.limits()):
        raise SimadaptError(
            f"this throw is not safe at rate_hz={rate_hz:g}: {fault}; robot.acceleration_limits= "
            "and robot.jerk_limits= state the arm's own"
        )


def _about(arm: Arm | WholeArm) -> dict[str, Any]:
    about: dict[str, Any] = {}
    if isinstance(arm, Arm) and (frame := frame_note(arm)):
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
    load_saved(stored)  # a folder that holds none is refused before the lock is made in it
    with FileLock(folder / ".lock"):
        policy = load_saved(stored)
        with_arm(policy, with_limits(policy.workspace.arm, limits)).save(stored)


def target_of(policy: AnyPolicy, x: float, z: float, y: float | None = None) -> np.ndarray:
    """(1, 3), refused outside the policy's range. Without `y`, the target is straight ahead."""
    targets, plane_y = policy.workspace.targets, policy.plane_y
    ahead = float(policy.workspace.arm.pivot[1] if plane_y is None else targets.low[1])
    if y is None or (plane_y is not None and abs(y - ahead) < 1e-3):
        y = ahead
    target = np.array([[x, y, z]], float)
    (goal,) = target if isinstance(targets, Box) else targets.goals_of(target)
    inside = np.abs(goal - goal.clip(targets.low, targets.high)) <= _TOLERANCE_M
    if not inside.all():
        named = ~inside if (goal == target[0]).all() else np.ones(3, bool)
        place = " ".join(f"{'xyz'[axis]}={target[0, axis]:g}" for axis in np.flatnonzero(named))
        raise SimadaptError(f"{place} is outside the policy's range: {targets}")
    return target


def aim(
    policy: AnyPolicy,
    x: float | None = None,
    z: float | None = None,
    y: float | None = None,
    rate_hz: float = 500,
    scene: Path | str | None = None,
) -> Throw:
    """The policy's throw at one target, in metres.

    With `scene`, a folder of `rsr scene`, the arm and the ball clear what it holds. The target is
    then the scene's own, unless one is given.
    """
    entry_deg = 0.0
    if scene is not None:
        from adapt.throwing.scenes import Surroundings

        surroundings = Surroundings.load(scene)
        policy = surroundings.around(policy)
        if x is None and y is None and z is None:
            if (bin_ := surroundings.target) is None:
                raise SimadaptError(
                    f"{scene} has no target: give x= y= z=, or make it with `rsr scene target=`"
                )
            x, y, z = bin_.opening.tolist()
            low, high = policy.workspace.targets.low[2], policy.workspace.targets.high[2]
            z += np.clip(np.clip(z, low, high) - z, -_RIM_ERROR_M, _RIM_ERROR_M)
            entry_deg = bin_.entry_deg(getattr(policy.workspace.arm, "ball_radius_m", 0.02))
    if x is None or z is None:
        raise SimadaptError(f"{'x' if x is None else 'z'}= is needed: the target, in metres")
    target = target_of(policy, x, z, y)
    if not isinstance(policy, Policy):
        throw = policy.throw_at(target[0], entry_deg=entry_deg, afresh=scene is not None)
        return _export_whole(policy, *throw, target[0], rate_hz)
    motion = policy.motions(target)
    if scene is not None and (fault := flight_fault(motion, target[0], entry_deg)):
        raise SimadaptError(f"this throw is not safe: {fault}; a whole arm can throw another way")
    return export(motion, target[0], rate_hz, policy.expected_error(target))
