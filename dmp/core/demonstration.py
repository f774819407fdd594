"""Checks on a demonstration."""

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, finite
from dmp.errors import DMPError


def checked(t: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Return the times from zero, (T,), and the positions, (..., T, D)."""
    if isinstance(t, list | tuple) and t and np.ndim(t[0]):
        raise DMPError("t must be (T,); fit_many takes times for each demonstration")
    times, positions = finite("t", t), finite("y", y)
    if times.ndim != 1 or len(times) < 2:
        raise DMPError(f"t must have shape (T,) with at least 2 samples, not {times.shape}")
    if positions.ndim < 2 or positions.shape[-2] != len(times) or positions.size == 0:
        raise DMPError(
            f"y must have shape ({len(times)}, D) or (N, {len(times)}, D) to match t, "
            f"not {positions.shape}"
        )
    backwards = times[1:] < times[:-1]
    if backwards.any():
        k = int(backwards.argmax()) + 1
        raise DMPError(f"time runs backwards: t[{k}] = {times[k]} follows {times[k - 1]}")
    if times[-1] == times[0]:
        raise DMPError("all time stamps are equal, so the motion has no duration")
    return times - times[0], positions
