"""Whether the real arm is the model's, and did what it was told."""

from collections.abc import Callable, Mapping

import mujoco
import numpy as np
from scipy.optimize import least_squares

from adapt.arms.kinematics import joints_above
from adapt.errors import SimadaptError
from adapt.throwing.driving import Aborted, AnyArm, JointLog, Trajectory
from adapt.throwing.driving.approach import Approach
from adapt.throwing.export import Throw

_TELLING_RAD = 0.1  # a shorter motion does not show its speed
_SLOWEST = 0.95
_MOST_LOST_S = 0.1  # a soft servo smears a short motion by up to this, which looks like slowness
_MOST_LAG_S = 0.5
_MOST_STRAY_RAD = 0.25
_MOST_APART_M = 0.01


def pose_of(approach: Approach, positions: Mapping[str, float]) -> np.ndarray:
    """A driver's `positions` in the order of `approach.joints`, if the model can stand so."""
    known = approach.arm.joint_names
    if set(approach.joints) - set(positions) or set(positions) - set(known):
        raise SimadaptError(
            f"the arm has the joints {', '.join(positions)}, but the model has "
            f"{', '.join(approach.joints)}; for ROS, driver.prefix= and driver.names= rename them"
        )
    pose = np.array([positions[name] for name in approach.joints], float)
    if fault := approach.fault(pose):
        raise SimadaptError(
            f"the arm stands where its model cannot: {fault}. Move it clear, or check that the "
            "model is this arm's"
        )
    return pose


def check_at(joints: list[str], pose: np.ndarray, wanted: np.ndarray, tolerance: float) -> None:
    """Abort unless each joint of `pose` is within `tolerance` of where it is `wanted`."""
    if (apart := np.abs(pose - wanted)).max() > tolerance:
        j = apart.argmax()
        raise Aborted(f"{joints[j]} is at {pose[j]:.3f}, and should be at {wanted[j]:.3f}")


def check_links(
    arm: AnyArm, positions: Mapping[str, float], locate: Callable[[str], np.ndarray | None]
) -> int:
    """Refuse an arm whose links are not where the model puts them; gives how many were compared.

    `locate` gives the origin (3,) in the base frame of a link that it knows by name. A wrong
    length, zero or direction of a joint, or a base frame that is half a turn out, all show here.
    """
    data, compared = mujoco.MjData(arm.model), 0
    for name, position in positions.items():
        data.joint(name).qpos = position
    mujoco.mj_kinematics(arm.model, data)
    for body in map(data.body, range(arm.model.nbody)):
        number, _, link = body.name.partition(" ")
        posed = all(arm.joint_names[j] in positions for j in joints_above(arm.model, body.id))
        if number.isdigit() and posed and link and (origin := locate(link)) is not None:
            compared += 1
            if (apart := np.linalg.norm(origin - body.xpos)) > _MOST_APART_M:
                raise SimadaptError(
                    f"the robot has {link} {100 * apart:.0f} cm from where the model has it: check "
                    "the model and driver.frame, or if only its links' origins differ, set "
                    "driver.check_links=false"
                )
    return compared


def check_followed(plan: Trajectory | Throw, log: JointLog | None) -> None:
    """Abort if the arm played `plan` slowly, or strayed from it. It may lag behind.

    This fits ``log(t) = plan(pace * (t - lag))``, which catches a controller that scales its speed
    without saying so.
    """
    if log is None or len(log.t) < 5 or np.ptp(plan.q, axis=0).max() < _TELLING_RAD:
        return
    every = len(log.t) // 200 + 1
    t, q = np.asarray(log.t)[::every], np.asarray(log.q)[::every]

    def errors(timing: np.ndarray) -> np.ndarray:
        times = timing[0] * (t - timing[1])
        return (np.transpose([np.interp(times, plan.t, column) for column in plan.q.T]) - q).ravel()

    guesses = np.column_stack([np.geomspace(1, 0.02, 40), np.zeros(40)])
    guess = min(guesses, key=lambda timing: np.square(errors(timing)).sum())
    fit = least_squares(errors, guess, bounds=([0.01, -_MOST_LAG_S], [2, _MOST_LAG_S]))
    if fit.x[0] < _SLOWEST and plan.t[-1] / fit.x[0] - plan.t[-1] > _MOST_LOST_S:
        raise Aborted(
            f"the arm moved at {fit.x[0]:.0%} of the planned speed: turn its speed scaling off"
        )
    if (stray := np.abs(fit.fun).reshape(q.shape).max(0)).max() > _MOST_STRAY_RAD:
        raise Aborted(f"{plan.joints[stray.argmax()]} strayed {stray.max():.2f} from its plan")
