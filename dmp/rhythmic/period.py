"""Finding the period of a repeated motion."""

from collections.abc import Callable

import numpy as np

from dmp.arrays import Array
from dmp.errors import DMPError

MAX_MISMATCH = 0.25  # Unrelated stretches of a recording mismatch by about 1.


def find_period(t: Array, y: Array, residual: Callable[[float], float]) -> float:
    """Return the shortest lag at which ``y`` repeats, refined to minimise ``residual(period)``.

    The strongest frequency would not do: a figure of eight may be dominated by its second harmonic.
    """
    from scipy.optimize import minimize_scalar

    grid = np.linspace(0, t[-1], max(len(t), 2048))
    columns = np.moveaxis(y, -2, -1).reshape(-1, len(t))
    mismatch = _mismatch(np.array([np.interp(grid, t, column) for column in columns]))

    # One candidate per valley, for lags that leave half a period to compare.
    near = np.concatenate([[False], mismatch[: 2 * len(grid) // 3] < MAX_MISMATCH, [False]])
    valleys = np.flatnonzero(np.diff(near)).reshape(-1, 2)[1:]
    lags = [a + k for a, b in valleys if (k := mismatch[a:b].argmin()) < b - a - 1]
    if not lags:
        raise DMPError("the motion does not repeat at least one and a half times: give its period")
    best = mismatch[lags].min()
    rough = next(grid[lag] for lag in lags if mismatch[lag] <= 2 * best + 0.01)

    # A wider bracket would let the last cycle slip onto its neighbour.
    slack = rough * min(0.05, 0.25 * rough / t[-1])
    bounds = (rough - slack, rough + slack)
    return float(minimize_scalar(residual, bounds=bounds, options={"xatol": 1e-9 * rough}).x)


def _mismatch(signals: Array) -> Array:
    """Return, for each lag, the squared difference from the delayed signals over their energy."""
    count = signals.shape[-1]
    signals = signals - signals[:, :1]
    signals -= signals.mean(-1, keepdims=True)
    power = (np.abs(np.fft.rfft(signals, 2 * count)) ** 2).sum(0)
    products = np.fft.irfft(power)[:count]
    energy = (signals**2).sum(0)
    overlap = (np.cumsum(energy) + np.cumsum(energy[::-1]))[::-1]
    mismatch: Array = 1 - 2 * products / np.maximum(overlap, np.finfo(float).tiny)
    return mismatch
