"""A command as the paper's values: for each joint, a DMP's weights, its start and its goal."""

import functools

import numpy as np

import dmp
from adapt.throwing.whole_arm.planning.spline import STEPS, Spline

N_WEIGHTS = 30
_PHASE = np.linspace(0, 1, STEPS + 1)


def encode(spline: Spline, commands: np.ndarray) -> np.ndarray:
    """The values (N, J (N_WEIGHTS + 2)) of `commands` (N, POINTS, J)."""
    positions = spline.grid[0] @ commands
    fitted = dmp.fit(_PHASE, positions, N_WEIGHTS, start_velocity=0.0, goal_velocity=0.0)
    return np.dstack([fitted.weights, fitted.start, fitted.goal]).reshape(len(commands), -1)


def decode(spline: Spline, values: np.ndarray) -> np.ndarray:
    """Roll the DMPs out, and follow them with commands (N, POINTS, J)."""
    return spline.fitted(_responses()) @ values.reshape(len(values), -1, N_WEIGHTS + 2).mT


@functools.cache
def _responses() -> np.ndarray:
    """What each of a joint's values adds to its positions. A DMP is linear in them."""
    unit = np.eye(N_WEIGHTS + 2)
    return dmp.Primitive(unit[:, :-2], unit[:, -2], unit[:, -1], 1.0).rollout(t=_PHASE).y
