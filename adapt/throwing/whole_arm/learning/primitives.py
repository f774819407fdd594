"""A command as the paper's values: for each joint, a DMP's weights, its start and its goal."""

import functools

import numpy as np

import dmp
from adapt.learning.codecs import Codec
from adapt.throwing.whole_arm.planning.repertoire import Repertoire
from adapt.throwing.whole_arm.planning.spline import STEPS, Spline

N_WEIGHTS = 30
TURN_RAD = 0.5
"""The turn about the base for each unit of a latent vector's last number."""
_PHASE = np.linspace(0, 1, STEPS + 1)


def encode(spline: Spline, commands: np.ndarray) -> np.ndarray:
    """The values (N, J (N_WEIGHTS + 2)) of `commands` (N, POINTS, J)."""
    positions = spline.grid[0] @ commands
    fitted = dmp.fit(_PHASE, positions, N_WEIGHTS, start_velocity=0.0, goal_velocity=0.0)
    return np.dstack([fitted.weights, fitted.start, fitted.goal]).reshape(len(commands), -1)


def decode(spline: Spline, values: np.ndarray) -> np.ndarray:
    """Roll the DMPs out, and follow them with commands (N, POINTS, J)."""
    return spline.fitted(_responses()) @ values.reshape(len(values), -1, N_WEIGHTS + 2).mT


def commands_of(workspace: Repertoire, codec: Codec, latents: np.ndarray) -> np.ndarray:
    """The commands (N, POINTS, J) of `latents`: those of `codec`, and then the turn at the base.

    The turn changes only two of a throw's values, so a codec would take it for noise.
    """
    commands = decode(workspace.planner.spline, codec.decode(latents[:, :-1]))
    return commands + TURN_RAD * latents[:, -1:, None] * workspace.arm.turning


@functools.cache
def _responses() -> np.ndarray:
    """What each of a joint's values adds to its positions. A DMP is linear in them."""
    unit = np.eye(N_WEIGHTS + 2)
    return dmp.Primitive(unit[:, :-2], unit[:, -2], unit[:, -1], 1.0).rollout(t=_PHASE).y
