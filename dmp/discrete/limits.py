"""How fast a primitive may be played."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, spread
from dmp.discrete.primitive import Primitive
from dmp.errors import DMPError

SAMPLES_PER_BLOCK = 48  # A block is eight pieces of the basis, at most one kernel long.


def shortest_duration(
    primitive: Primitive,
    *,
    max_speed: ArrayLike | None = None,
    max_acceleration: ArrayLike | None = None,
) -> Any:
    """Return the least duration at which no dimension exceeds its limits.

    Speed falls as ``1 / duration`` and acceleration as its square, so the answer follows from
    the peaks of one rollout. Change the start or goal first, with :meth:`Primitive.retarget`.

    Args:
        primitive: A primitive or a batch.
        max_speed: One limit, or one per dimension. ``inf`` leaves a dimension free.
        max_acceleration: The same for acceleration.

    Returns:
        Seconds: a float, or an array for a batch. Zero if nothing that is limited moves.
    """
    if max_speed is None and max_acceleration is None:
        raise DMPError("give max_speed, max_acceleration or both")
    speed, acceleration = _peaks(primitive.retarget(duration=1.0))
    durations = np.maximum(
        speed / _limit("max_speed", max_speed, speed.shape),
        np.sqrt(acceleration / _limit("max_acceleration", max_acceleration, speed.shape)),
    ).max(-1)
    return durations if durations.ndim else float(durations)


def _limit(name: str, value: ArrayLike | None, shape: tuple[int, ...]) -> Array:
    given = np.inf if value is None else value
    free = spread(name, np.equal(given, np.inf), shape) > 0
    limit = spread(name, np.where(np.equal(given, np.inf), 1.0, given), shape)
    if limit.min() <= 0:
        raise DMPError(f"{name} must be positive, not {limit.min():g}")
    return np.where(free, np.inf, limit)


def _peaks(primitive: Primitive) -> Array:
    """Return the greatest speed and acceleration over a unit duration: (2, ..., D)."""
    peaks = np.zeros((2, *primitive.start.shape))
    for begin, end in pairwise(
        np.linspace(0, 1, len(primitive.basis.curves.coefficients) // 8 + 1)
    ):
        motion = primitive.rollout(np.linspace(begin, end, SAMPLES_PER_BLOCK + 1))
        rates = np.stack([motion.yd, motion.ydd])
        # Between two samples, a curve rises above both by at most 1/8 of its second difference.
        bulge = np.abs(np.diff(rates, 2, axis=-2)).max(-2) / 8
        peaks = np.maximum(peaks, np.abs(rates).max(-2) + bulge)
    return peaks
