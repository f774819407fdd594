"""When a played motion is at each point of its path, so that its rows keep their limits."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from adapt.arms.limits import Limits, first_violation, rates
from adapt.errors import SimadaptError

RAMPS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5)
"""The shares of the duration that speeding up, and again slowing down, may take."""


@dataclass(frozen=True)
class Timing:
    """A path played in `duration` seconds, with ramps from and to rest of `ramp` times that."""

    duration: float
    ramp: float = 0.0

    def phases(self, t: np.ndarray) -> np.ndarray:
        """How far along its path, from 0 to 1, the motion is at the seconds `t`: (T,)."""
        u, ramp = (t / self.duration).clip(max=1), self.ramp
        if not ramp:
            return u

        def distance(x: np.ndarray) -> np.ndarray:
            """Covered at a rate that rises from 0 to 1 as sin**2 over the ramp."""
            rising = x.clip(0, ramp)
            ramped = rising / 2 - ramp / (2 * np.pi) * np.sin(np.pi * rising / ramp)
            return ramped + (x - ramp).clip(0)

        return ((distance(u) - distance(u - 1 + ramp)) / (1 - ramp)).clip(0, 1)


def choose_timing(
    path: Callable[[np.ndarray], np.ndarray],
    times: Callable[[float], np.ndarray],
    limits: Limits,
    duration: float | None,
    dt: float | None,
) -> Timing:
    """A timing whose rows `first_violation` passes: the quickest, or one of the given duration.

    Args:
        path: From phases (T,) to the values (T, D) that `limits` bind.
        times: From a duration to the seconds of the rows.
        limits: On speed and acceleration.
        duration: Seconds, or None to let the limits choose.
        dt: The seconds between rows, if they are even. A chosen duration is a multiple of it.
    """

    def violation(timing: Timing) -> str | None:
        t = times(timing.duration)
        return first_violation(t, path(timing.phases(t)), limits)

    ramps = RAMPS if np.isfinite(limits["acceleration"]).any() else RAMPS[:1]
    if duration is not None:
        for ramp in ramps:
            if not violation(Timing(duration, ramp)):
                return Timing(duration, ramp)

    edges = np.full(2, dt) if dt else np.diff(times(1.0))[[0, -1]]
    need, ramp = min((_least_duration(path, limits, r, edges, bool(dt)), r) for r in ramps)
    if duration is None and need == 0:
        raise SimadaptError("no column that is limited moves, so the limits choose no duration")
    # The estimate comes from samples of the path, so the rows themselves have the last word.
    for margin in (1.0001, 1.001, 1.01, 1.1, 1.5, 2, 4):
        timing = Timing(math.ceil(margin * need / dt) * dt if dt else margin * need, ramp)
        if need and not violation(timing):
            break
    if duration is not None:
        raise SimadaptError(
            f"duration={duration:g} breaks the limits, which need {timing.duration:.6g} s: "
            f"{violation(Timing(duration, ramp))}"
        )
    return timing


def _least_duration(
    path: Callable[[np.ndarray], np.ndarray],
    limits: Limits,
    ramp: float,
    edges: np.ndarray,
    fixed: bool,
) -> float:
    """Speed falls as 1 / duration, and acceleration as its square.

    Without a ramp, the speed at each end is gained or lost within one row. `edges` are the lengths
    of those two rows: in seconds if `fixed`, or else in durations.
    """
    u = np.linspace(0, 1, 8001)
    (_, speed), (_, acceleration), _ = rates(u, path(Timing(1.0, ramp).phases(u)))
    speed, acceleration = np.abs(speed[3:-3]), np.abs(acceleration[3:-3])  # Not the waits at rest.
    jolt = (speed[[0, -1]] / edges[:, None] / limits["acceleration"]).max()
    return max(
        (speed / limits["speed"]).max(),
        math.sqrt((acceleration / limits["acceleration"]).max()),
        jolt if fixed else math.sqrt(jolt),
    )
