"""Checks on a demonstration, and the sums that least squares needs from it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, finite
from dmp.errors import DMPError
from dmp.motion import BLOCK


def checked(t: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Return the times from zero, (T,), and the positions, (..., T, D)."""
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


def normal_equations(
    design: Callable[[Array], Array], s: Array, y: Array, origin: Array
) -> tuple[Array, Array]:
    """Return the means of ``b b^T``, (K, K), and of ``b (y - origin)^T``, (K, N D).

    ``b = design(s)`` holds the K curves at one sample. Measuring from ``origin``, (..., D), keeps
    a dimension that never moves exactly still, and keeps large offsets out of the rounding.
    """
    grams: Any = 0.0
    moments: Any = 0.0
    for first in range(0, len(s), BLOCK):
        block = slice(first, first + BLOCK)
        b = design(s[block])
        offsets = np.subtract(y[..., block, :].mT, origin[..., None], order="C")
        grams = grams + b.T @ b
        moments = moments + b.T @ offsets.reshape(-1, len(b)).T
    return grams / len(s), moments / len(s)
