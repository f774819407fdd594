"""A sampled motion, the times to sample it at, and the sum of curves that gives it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dmp.arrays import Array, cast, finite, namespace, positive
from dmp.errors import DMPError

MAX_SAMPLES = 10_000_000
BLOCK = 1024  # Samples per block: memory grows with the result, not with samples x weights.


@dataclass(frozen=True, eq=False)
class Motion:
    """Positions ``y``, velocities ``yd`` and accelerations ``ydd``, (..., T, D), at times ``t``."""

    t: Array
    y: Array
    yd: Array
    ydd: Array


def time_grid(duration: float, dt: float) -> Array:
    """Return ``0, dt, 2 dt, ...`` up to the first time that is not before ``duration``."""
    steps = duration / positive("dt", dt)
    if steps >= MAX_SAMPLES:
        raise DMPError(f"{duration:g} s at dt={dt:g} is more than {MAX_SAMPLES:,} samples")
    whole = round(steps)
    if math.isclose(steps, whole, rel_tol=1e-9):
        return np.linspace(0, duration, whole + 1)
    return np.arange(math.ceil(steps) + 1, dtype=np.float64) * dt


def sample_times(
    t: Any, dt: float | None, times: Array | None, duration: Any, like: Any = None
) -> tuple[Array, Array]:
    """Choose a rollout's times: ``t``, a grid of ``dt``, or ``times`` stretched to ``duration``.

    Returns:
        The times in seconds, and the same times counted in durations.
    """
    span = duration if isinstance(duration, float) else cast(duration, like)[..., None]
    if t is not None and dt is not None:
        raise DMPError("give t or dt, not both")
    if dt is not None:
        t = time_grid(span if isinstance(span, float) else span.max().item(), dt)
    if t is None:
        own = cast(np.linspace(0, 1, 101) if times is None else times, like)
        return own * (span / own[-1]), own / own[-1]
    t = finite("t", t, like)
    if t.ndim != 1 or len(t) == 0:
        raise DMPError(f"t must have shape (T,) with T > 0, not {tuple(t.shape)}")
    if t.min() < 0:
        raise DMPError(f"t counts from the start of the motion; it cannot be {t.min().item():g}")
    return t, t / span


def superpose(
    basis: Callable[[Array], Array], coefficients: Array, t: Array, s: Array, duration: Any
) -> Motion:
    """Sum the K curves of ``basis`` at ``s``, with ``coefficients`` (..., D, K)."""
    *shape, count = coefficients.shape
    span = duration if isinstance(duration, float) else cast(duration, s)[..., None, None, None]
    per_second = span ** cast(-np.arange(3.0)[:, None], s)
    # Where the batch shares its times, one large product is far quicker than many small ones.
    rows = coefficients.reshape(-1, count) if s.ndim == 1 else coefficients

    def block(first: int) -> Any:
        values = basis(s[..., first : first + BLOCK]).swapaxes(-3, -2)
        states = (rows @ values.reshape(*s.shape[:-1], -1, count).mT).reshape(*shape, 3, -1)
        return states * per_second

    if s.shape[-1] <= BLOCK:
        states = block(0)
    else:
        states = namespace(s).empty((*shape, 3, s.shape[-1]), dtype=s.dtype, device=s.device)
        for first in range(0, s.shape[-1], BLOCK):
            states[..., first : first + BLOCK] = block(first)
    return Motion(t, *(states[..., order, :].mT for order in range(3)))
