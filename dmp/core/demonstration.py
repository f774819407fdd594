"""Checks on a demonstration, and the gaps and jumps in its samples."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


def find_gaps(t: Array) -> NDArray[np.intp]:
    """Return the samples followed by a wait of over ten usual ones, and 2% of the duration."""
    waits = np.diff(t)
    long = np.flatnonzero(waits > 0.02 * (t[-1] - t[0]))
    if len(long) in (0, len(waits)):
        return long[:0]
    return long[waits[long] > 10 * np.median(waits[waits > 0])]


def bridged(t: Array, y: Array) -> tuple[Array, Array]:
    """Add samples on a straight line across each long gap, where a fit would be free to swing.

    Across a gap of less than an eighth of the sampled time, its own smooth curve does better.
    """
    if not len(gaps := find_gaps(t)):
        return t, y
    waits = np.diff(t)
    if not len(gaps := gaps[8 * waits[gaps] > t[-1] - waits[gaps].sum()]):
        return t, y
    step = max(np.median(waits[waits > 0]), t[-1] / max(len(t), 2000))
    counts = (waits[gaps] / step).astype(int)
    before = np.repeat(gaps, counts)
    shares = np.concatenate([np.arange(1, count + 1) / (count + 1) for count in counts])
    added = y[..., before, :] + shares[:, None] * (y[..., before + 1, :] - y[..., before, :])
    times = np.insert(t, before + 1, t[before] + shares * waits[before])
    return times, np.insert(y, before + 1, added, axis=-2)


def find_jumps(t: Array, y: Array) -> NDArray[np.intp]:
    """Return the samples after which one dimension, (T,), jumps as a tracker does and no body can.

    A jump is over 1% of the range, and five times both the steps around it and nine in ten of all
    the steps that move. So neither a quick move nor the steps of a switch count.
    """
    steps = np.abs(np.diff(y))
    if len(steps) < 10 or steps.max() <= 4 * steps.mean():
        return np.empty(0, np.intp)
    waits = np.diff(t)
    if (usual := np.median(waits)) > 0:
        steps /= np.maximum(waits / usual, 1)
    moving = np.sort(steps[steps > 0])
    large = np.flatnonzero(steps > max(5 * moving[int(0.9 * len(moving))], 0.01 * np.ptp(y)))
    around = steps[(large[:, None] + np.arange(-5, 6)).clip(1, len(steps) - 2)]
    jumps: NDArray[np.intp] = large[steps[large] > 5 * np.median(around, axis=1)]
    return jumps
