"""Whether an arm may execute a command, and if not, which joint and limit forbid it.

An optimiser reports on its own model, at its own instants. This looks at the answer afresh, and
more finely. The rows of an export are checked once more, as they are written.
"""

import numpy as np

from adapt.arms.clearance import CLEARANCE_M
from adapt.arms.limits import first_violation
from adapt.throwing.ballistics import advance
from adapt.throwing.safety import TORQUE_SHARE
from adapt.throwing.whole_arm.planning.planner import AFTER_S, LEAVING, Planner, Task
from adapt.throwing.whole_arm.planning.release import Motion, hand_terms

MISS_M = 0.002
"""A plan that lands farther than this from its aim has failed."""
BLOCKED = "the ball's flight"
"""How a fault starts that a steeper throw may mend."""
_STEP_S = 0.01
_ARRIVAL_M = 0.15  # about its aim, where a ball may touch the bin or the table that it is meant for


def fault(planner: Planner, motion: Motion, task: Task) -> str | None:
    """The first limit that `motion` breaks, or what it or its ball comes too near."""
    return (
        arm_fault(planner, motion)
        or _ball_fault(planner, motion, task)
        or _flight_fault(planner, motion, task)
    )


def arm_fault(planner: Planner, motion: Motion) -> str | None:
    """The same for the arm alone."""
    t = np.arange(0, planner.spline.duration_s + _STEP_S, _STEP_S)
    states = planner.spline.basis(t) @ motion.points
    return (
        first_violation(t, states[0], planner.limits)
        or _torque_fault(planner, states)
        or _clearance_fault(planner, t, states[0])
    )


def _torque_fault(planner: Planner, states: np.ndarray) -> str | None:
    arm = planner.arm
    needed = np.abs(arm.inverse_dynamics(*states)[0]).max(0) + arm.friction
    limits = arm.torque_limits[arm.throwing]
    j = (needed / limits).argmax()
    if needed[j] <= TORQUE_SHARE * limits[j]:
        return None
    return f"{arm.joints[j]} needs {needed[j]:.3g} N m, and its torque limit is {limits[j]:.3g} N m"


def _clearance_fault(planner: Planner, t: np.ndarray, q: np.ndarray) -> str | None:
    gaps = planner.clearance.gaps(q)
    if gaps.sizes.min(initial=np.inf) >= CLEARANCE_M:
        return None
    other, moving = map(planner.clearance.name, gaps.geoms[worst := gaps.sizes.argmin()])
    return (
        f"{moving} comes within {100 * CLEARANCE_M:g} cm of {other}, "
        f"{t[gaps.rows[worst]]:.2f} s into the throw"
    )


def _ball_fault(planner: Planner, motion: Motion, task: Task) -> str | None:
    arm, clearance, conditions = planner.arm, planner.clearance, task.conditions
    freed = planner.spline.free_s + conditions.window(arm.release_jitter_s)[::3]
    states = motion.states(freed, conditions.lag_share)
    terms = hand_terms(arm, states, task.aim[2], conditions.drag_per_m)
    if not np.isfinite(terms).all():
        return "the ball does not get as high as the target"
    if terms[:, 3].min() < LEAVING / 2:
        return "the palm keeps pressing on the freed ball"
    if (entry := np.degrees(terms[1, 2])) < task.entry_deg:
        return f"the ball comes down at {entry:.1f} degrees, and not at {task.entry_deg:g}"
    after = np.arange(0.02, AFTER_S[-1] + 0.01, 0.02)[:, None]
    balls = advance(terms[:, 4:7], terms[:, 7:], after[..., None], conditions.drag_per_m)[0]
    q = motion.states((freed + after).ravel(), conditions.lag_share)[0]
    gaps = clearance.gaps(q, balls.reshape(-1, 3))
    struck = ~clearance.outside[gaps.geoms[:, 0]] & (gaps.sizes < min(0, clearance.grip_m - 0.01))
    if struck.any():
        return f"the freed ball strikes {clearance.name(gaps.geoms[struck.argmax(), 0])}"
    return None


def _flight_fault(planner: Planner, motion: Motion, task: Task) -> str | None:
    clearance = planner.clearance
    if not clearance.obstacle.any():
        return None
    path = motion.flight(task.aim[2], task.conditions, 0.025)
    gaps = clearance.gaps(np.tile(motion.points[-1], (len(path), 1)), path)
    # The room that a ball needs for its scatter tapers off, down to what it is meant to land on.
    left = np.linalg.norm(path[gaps.rows] - path[-1], axis=1)
    radius = planner.arm.ball_radius_m
    room = np.interp(left, [0, _ARRIVAL_M], [-2 * radius, 2 * CLEARANCE_M])
    lands_on = (gaps.normals[:, 2] > 0.9) & (gaps.points[:, 2] < task.aim[2] + CLEARANCE_M)
    struck = clearance.obstacle[gaps.geoms[:, 0]] & (gaps.sizes < room) & ~lands_on
    if struck.any():
        return f"{BLOCKED} meets {clearance.name(gaps.geoms[struck.argmax(), 0])}"
    return None
