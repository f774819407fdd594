"""The limits of a motion, and the one check that stands before every export."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

RATES = ("speed", "acceleration", "jerk")
"""The first three derivatives of position, in the order that `rates` gives them."""
_PER_TIME = ("/s", "/s^2", "/s^3")
_ROUNDING = 1 + 1e-9  # a motion that is planned at a limit keeps it


@dataclass(frozen=True)
class Limits:
    """What each of the D columns of a motion may do.

    Give each limit as one value or as one for each column. Where there is none, it is infinite.
    """

    names: Sequence[str]
    low: ArrayLike = -np.inf
    high: ArrayLike = np.inf
    """The ends of the range of positions."""
    speed: ArrayLike = np.inf
    acceleration: ArrayLike = np.inf
    jerk: ArrayLike = np.inf
    """Bounds on the size of each, per second, second^2 and second^3."""
    units: str | Sequence[str] = "rad"
    """Of the positions. Only messages use them."""

    def __getitem__(self, kind: str) -> np.ndarray:
        """(D,) the field named `kind`, with a value for each column."""
        return np.broadcast_to(np.asarray(getattr(self, kind)), len(self.names))


def rates(t: np.ndarray, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Speed, acceleration and jerk as a controller finds them: by differences, from rest to rest.

    `t` is (T,) seconds, and `rows` (T, D) positions. The robot stands at the first row before the
    motion, and at the last row after it. Gives three pairs of times (K,) and values (K, D).
    """
    first, last = (t[1] - t[0], t[-1] - t[-2]) if len(t) > 1 else (1.0, 1.0)
    waits = np.arange(1, 4)
    t = np.concatenate([t[0] - first * waits[::-1], t, t[-1] + last * waits])
    values, found = np.pad(rows, ((3, 3), (0, 0)), mode="edge"), []
    for _ in RATES:
        t, values = (t[1:] + t[:-1]) / 2, np.diff(values, axis=0) / np.diff(t)[:, None]
        found.append((t, values))
    return found


def first_violation(t: ArrayLike, rows: ArrayLike, limits: Limits) -> str | None:
    """A sentence that names the first limit which a motion breaks, or None if it keeps them all.

    `t` is (T,) seconds and `rows` (T, D) positions. Pass them as they are written, after any
    rounding: at 1 kHz, a third difference magnifies rounding a billion times.
    """
    t, rows = np.asarray(t, float), np.asarray(rows, float)
    names, units = limits.names, limits["units"]
    if not (np.isfinite(t).all() and (np.diff(t) > 0).all()):
        return "its times do not increase"
    if not (finite := np.isfinite(rows).all(0)).all():
        return f"{names[finite.argmin()]} has a position that is not a number"
    least, most, low, high = rows.min(0), rows.max(0), limits["low"], limits["high"]
    if (beyond := np.maximum(low - least, most - high)).max() > 0:
        j = beyond.argmax()
        return (
            f"{names[j]} needs {least[j]:.3f} to {most[j]:.3f} {units[j]}, and its position limits "
            f"are {low[j]:.3f} to {high[j]:.3f} {units[j]}"
        )
    for kind, per_time, (times, values) in zip(RATES, _PER_TIME, rates(t, rows), strict=True):
        shares = np.abs(values) / limits[kind]
        row, j = np.unravel_index(shares.argmax(), shares.shape)
        if shares[row, j] > _ROUNDING:
            unit, when = units[j] + per_time, times[row].clip(t[0], t[-1])
            return (
                f"{names[j]} needs {abs(values[row, j]):.4g} {unit} at {when:.3f} s, and its "
                f"{kind} limit is {limits[kind][j]:.4g} {unit}"
            )
    return None
