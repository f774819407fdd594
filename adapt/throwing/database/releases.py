"""Kinematic throws: the release that needs the least joint speed, with its wind-up and braking."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial

from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import launch_speed

RELEASE_PHASE = 0.6
# Per rad^2, against the squared share of the full swing. A swing that was fitted to the room
# around one pose holds only close to it.
_POSE_WEIGHT, _FITTED_POSE_WEIGHT = 2.0, 12.0
_NEWTON_STEPS = 8

# Speed, from 0 at rest to 1 at release. Positions are its integral, of degree five at most.
_WIND_UP = Polynomial([0, 0, 3, -2])
_BRAKING = {
    "spoon": Polynomial([1, 0, -6, 8, -3]),  # early, to leave the ball behind
    "gripper": Polynomial([1, 0, 0, -4, 3]),  # late, so that a late release loses little
}


@dataclass(frozen=True)
class Releases:
    """The states in which planned throws let the ball go."""

    q: np.ndarray
    qd: np.ndarray
    """(N, 3) joint positions and speeds."""
    tau: np.ndarray
    """(N,) the duration of the whole throw."""


def plan_releases(arm: Arm, targets: np.ndarray) -> Releases:
    """For (x, z) `targets` (N, 2). Rows are NaN where no release near `arm.release_pose` exists.

    The largest share of a speed limit is least when all three joints run at the same share, so
    only the pose is sought. It minimises that share squared plus its distance to the preferred
    pose. Without the second term it jumps between neighbouring targets and crosses the elbow's
    singularity, which no smooth latent space can hold.
    """
    full_speed, preferred = arm.full_swing, np.array(arm.release_pose)
    weight = _POSE_WEIGHT if arm.swing is None else _FITTED_POSE_WEIGHT

    def share(q: np.ndarray) -> np.ndarray:
        pose, rate = arm.chain.forward(q, full_speed)
        return launch_speed(pose[..., :2], rate[..., :2], targets)

    # Newton's method, with central differences on the 3 x 3 x 3 cube around each pose.
    h = 1e-3
    cube = np.array(list(itertools.product((-h, 0, h), repeat=3)))
    terms = np.hstack(
        [np.ones((27, 1)), cube, (cube[:, :, None] * cube[:, None] / 2).reshape(27, 9)]
    )
    derivatives = np.linalg.pinv(terms)
    q = np.tile(preferred, (len(targets), 1))
    for _ in range(_NEWTON_STEPS):
        around = q + cube[:, None]
        # Far out of reach the share is large; its logarithm then keeps the pose near the preferred.
        cost = 2 * np.log1p(share(around) ** 2) + weight * ((around - preferred) ** 2).sum(-1)
        fitted = (derivatives @ np.nan_to_num(cost)).T
        hessian = fitted[:, 4:].reshape(-1, 3, 3) + 1e-6 * np.eye(3)
        q -= np.linalg.solve(hessian, fitted[:, 1:4, None])[..., 0].clip(-0.2, 0.2)
    qd = share(q)[:, None] * full_speed
    speed = np.linalg.norm(arm.chain.forward(q, qd)[1][:, :2], axis=1)
    return Releases(q, qd, arm.pace * duration(speed))


def duration(speed: np.ndarray) -> np.ndarray:
    """Seconds that a throw takes at a pace of 1, from the ball's `speed` at release in m/s."""
    return 0.4 + 0.03 * speed


def speed_profile(tool: str, phase: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each joint's travel from the release pose, speed and acceleration, (T,) each.

    `phase` (T,) runs from 0 to 1 over a throw of unit duration and unit speed at release.
    """
    before = phase <= RELEASE_PHASE
    up, down = phase / RELEASE_PHASE, (phase - RELEASE_PHASE) / (1 - RELEASE_PHASE)
    braking = _BRAKING[tool]
    travel = np.where(
        before,
        RELEASE_PHASE * _WIND_UP.integ(lbnd=1)(up),
        (1 - RELEASE_PHASE) * braking.integ()(down),
    )
    acceleration = np.where(
        before, _WIND_UP.deriv()(up) / RELEASE_PHASE, braking.deriv()(down) / (1 - RELEASE_PHASE)
    )
    return travel, np.where(before, _WIND_UP(up), braking(down)), acceleration


def joint_paths(arm: Arm, releases: Releases, phase: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions and speeds (N, T, 3) at `phase` (T,), which runs from 0 to 1 over a throw."""
    travel, speed, _ = speed_profile(arm.tool, phase)
    q, qd = releases.q[:, None], releases.qd[:, None]
    return q + qd * releases.tau[:, None, None] * travel[:, None], qd * speed[:, None]
