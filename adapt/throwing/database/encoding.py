"""A throw as the paper's 67 values: a DMP for x, z and pitch of the tool, and its duration.

The layout is [w_x (20), x_0, g_x, w_z (20), z_0, g_z, w_pitch (20), pitch_0, g_pitch, tau].
"""

import functools

import numpy as np

import dmp
from adapt.throwing.arms.arm import Arm
from adapt.throwing.database.releases import Releases, joint_paths
from adapt.throwing.motion import KNOTS, RELEASE_KNOT, Motions

N_WEIGHTS = 20
N_VALUES = 3 * (N_WEIGHTS + 2) + 1
_CHUNK = 256  # throws whose intermediate arrays fit in the processor's cache
_STRETCH = (KNOTS - 1) / 100  # a motion lasts this many tau


def encode(arm: Arm, releases: Releases) -> np.ndarray:
    """The values (N, 67) of planned throws."""
    phase = np.linspace(0, 1, 101)
    poses, _ = arm.chain.forward(*joint_paths(arm, releases, phase))
    primitive = dmp.fit(phase, poses, n_weights=N_WEIGHTS, start_velocity=0.0)
    values = np.dstack([primitive.weights, primitive.start, primitive.goal])
    return np.column_stack([values.reshape(len(poses), -1), releases.tau])


def decode(arm: Arm, values: np.ndarray, yaw: np.ndarray | None = None) -> Motions:
    """Roll the DMPs out, and follow them with inverse kinematics."""
    q, qd = np.empty((2, len(values), KNOTS, 3))
    for first in range(0, len(values), _CHUNK):
        rows = slice(first, first + _CHUNK)
        poses = _roll_out(values[rows], slice(None))
        q[rows], qd[rows] = arm.chain.inverse(*poses, np.array(arm.release_pose))
    yaw = np.zeros(len(values)) if yaw is None else yaw
    return Motions(arm, q, qd, _STRETCH * values[:, -1], yaw)


def release_states(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ball's (x, z) position and velocity at release, (N, 2) each, without the whole motion."""
    pose, velocity = _roll_out(values, slice(RELEASE_KNOT, RELEASE_KNOT + 1))
    return pose[:, 0, :2], velocity[:, 0, :2]


def _roll_out(values: np.ndarray, knots: slice) -> tuple[np.ndarray, np.ndarray]:
    positions, slopes = _responses()
    # Computed with x, z and pitch as the first axis, so that each is contiguous in memory.
    dimensions = values[:, :-1].reshape(len(values), 3, N_WEIGHTS + 2).swapaxes(0, 1)
    pose = dimensions @ positions[knots].T
    velocity = dimensions / values[:, -1:] @ slopes[knots].T
    return pose.transpose(1, 2, 0), velocity.transpose(1, 2, 0)


@functools.cache
def _responses() -> tuple[np.ndarray, np.ndarray]:
    """What each of a dimension's 22 values adds to its position and slope at each knot.

    A DMP is linear in them, so it is rolled out once. It reaches its goal only nearly at rest, so
    the clock slows smoothly to a stop over the last tenth of the path.
    """
    clock = np.linspace(0, _STRETCH, KNOTS)
    fade = 2 * (_STRETCH - 1)
    u = np.clip((clock - _STRETCH) / fade + 1, 0, 1)
    phase, rate = clock - fade * (u**3 - u**4 / 2), 1 - 3 * u**2 + 2 * u**3
    unit = np.eye(N_WEIGHTS + 2)
    motion = dmp.Primitive(unit[:, :-2], unit[:, -2], unit[:, -1], 1.0).rollout(t=phase.clip(0, 1))
    slopes = motion.yd * rate[:, None]
    slopes[0] = 0  # exactly, where the rollout leaves rounding error
    return motion.y, slopes
