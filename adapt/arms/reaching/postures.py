"""Inverse kinematics for a tool that points down."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from adapt.arms.reaching.manipulator import Manipulator

DOWN = np.array([0.0, 0.0, -1.0])
_LEVER_M = 0.3  # makes an error of direction comparable with one of position


def pointing(
    arm: Manipulator, position: np.ndarray, near: np.ndarray, direction: np.ndarray = DOWN
) -> np.ndarray | None:
    """Joints (J,) that put the tool at `position` (3,), or None if there are none about `near`.

    This is Newton's method with damping, within the joints' ranges. It ignores collisions.
    """
    joints, count = near.clip(arm.low, arm.high), len(near)
    for _ in range(40):
        point, axis = arm.tool(joints)
        error = np.append(position - point, _LEVER_M * (direction - axis))
        if (squared := error @ error) < 1e-13:
            return joints
        both = np.array([point, point + _LEVER_M * axis])
        at_point, ahead = arm.jacobians(joints, both, np.full(2, count))
        rows = np.hstack([at_point, ahead - at_point])
        pushed = rows @ error
        rows[((joints <= arm.low) & (pushed < 0)) | ((joints >= arm.high) & (pushed > 0))] = 0
        step = rows @ np.linalg.solve(rows.T @ rows + (0.1 * squared + 1e-9) * np.eye(6), error)
        joints = (joints + step).clip(arm.low, arm.high)
    return None


def working_posture(arm: Manipulator, position: np.ndarray) -> np.ndarray | None:
    """Joints (J,) that point the tool down at `position` (3,), elbow up; None if out of reach.

    The arm's `home` is preferred, and then postures that are high and far from the joints' limits.
    """
    low, high = arm.low.clip(-np.pi), arm.high.clip(max=np.pi)
    guesses = np.random.default_rng(0).uniform(low, high, (40, len(low)))
    homes = [facing(arm, position, arm.home)] if arm.tool(arm.home)[1] @ DOWN > 0.9 else []
    for seeds in homes, guesses:
        found = [pointing(arm, position, seed) for seed in seeds]
        clear = [q for q in found if q is not None and arm.own_gap(q) >= arm.clearance_m]
        if clear:
            return max(clear, key=lambda joints: _comfort(arm, joints))
    return None


def facing(arm: Manipulator, position: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """`joints` (J,) with the first one turned, if it is upright, to face `position` (3,)."""
    point, data = arm.tool(joints)[0], arm.posed(joints)
    now, wanted = (np.array([point, position]) - data.xanchor[0])[:, :2] @ [1, 1j]
    turned = joints.copy()
    turned[0] += np.angle(wanted * now.conjugate()) * np.trunc(1.001 * data.xaxis[0, 2])
    return turned


def nearest_turns(arm: Manipulator, joints: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The same pose as `joints` (J,), with the whole turns that are nearest to `near`."""
    options = joints + 2 * np.pi * np.arange(-4, 5)[:, None]
    away = np.where((options >= arm.low) & (options <= arm.high), np.abs(options - near), np.inf)
    return options[away.argmin(0), np.arange(len(joints))]


def _comfort(arm: Manipulator, joints: np.ndarray) -> float:
    room = np.minimum(joints - arm.low, arm.high - joints).clip(max=1.5)
    return float(arm.posed(joints).xanchor[:, 2].mean() + 0.05 * room.sum())
