"""A fitted skill as a new trajectory, in the columns of its recording."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from adapt.arms.limits import Limits, first_violation
from adapt.errors import SimadaptError
from adapt.recordings.columns import MAX_VALUES, find_column
from adapt.recordings.skill import Skill, reporting_dmp_errors
from adapt.recordings.timing import Timing, choose_timing
from adapt.storage import write_csv
from dmp.core.motion import sample_times

TURN_RATE = 1.0  # rad/s


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Seconds from zero (T,), and a column of `y` (T, D) for each name."""

    names: list[str]
    t: np.ndarray
    y: np.ndarray

    def save(self, path: Path) -> None:
        """Write a CSV file, with every digit: rounding would add to the rows' differences."""
        write_csv(path, ["t", *self.names], map(np.ndarray.tolist, np.c_[self.t, self.y]))


@reporting_dmp_errors()
def play(
    skill: Skill,
    *,
    start: Any = None,
    goal: Any = None,
    duration: float | None = None,
    max_speed: Any = None,
    max_acceleration: Any = None,
    max_turn_rate: float | None = None,
    dt: float | None = None,
    t: np.ndarray | None = None,
) -> Trajectory:
    """Roll a skill out. Limits choose the shortest duration, or check the one that is given.

    Args:
        skill: What to play.
        start: A value for each column, or a mapping from some columns' names to values.
        goal: The same for the last row.
        duration: Seconds. By default as recorded, or as the limits allow.
        max_speed: Per second: one number, or as `start`. It binds the columns outside orientations.
        max_acceleration: The same per second squared, counted from rest and to rest.
        max_turn_rate: Rad/s, for each orientation. It is `TURN_RATE` if a speed is limited, or if
            a limit chooses the duration.
        dt: Seconds between rows. By default, the rows are at the recording's own times.
        t: The seconds of the rows instead, (T,).
    """
    if max_turn_rate is None and (max_speed is not None or (max_acceleration and not duration)):
        max_turn_rate = TURN_RATE
    limits = _limits(skill, max_speed, max_acceleration, max_turn_rate)
    limited = any(each is not None for each in (max_speed, max_acceleration, max_turn_rate))
    skill = skill.retarget(_end("start", start, skill, 0), _end("goal", goal, skill, 1))

    def times(seconds: float) -> np.ndarray:
        if dt and seconds / dt * len(skill.names) > MAX_VALUES:
            raise SimadaptError(
                f"dt={dt:g} over {seconds:g} s would give more than the limit of "
                f"{MAX_VALUES:,} values"
            )
        return np.unique(sample_times(t, dt, skill.clock.times, float(seconds))[0])

    def path(phases: np.ndarray) -> np.ndarray:
        return _limited_values(skill, skill.rows(phases))

    if duration is not None and not 0 < duration < np.inf:
        raise SimadaptError(f"duration must be a positive number, not {duration}")
    timing = Timing(duration or skill.duration)
    if limited:
        timing = choose_timing(path, times, limits, duration, dt)
    seconds = times(timing.duration)
    rows = skill.rows(timing.phases(seconds))
    if violation := first_violation(seconds, _limited_values(skill, rows), limits):
        raise SimadaptError(f"the motion cannot be played: {violation}")
    if t is not None:  # The caller's times may repeat, and come in any order.
        rows, seconds = rows[np.searchsorted(seconds, t)], np.asarray(t, float)
    return Trajectory(skill.names, seconds, rows)


def _limited_values(skill: Skill, rows: np.ndarray) -> np.ndarray:
    """The plain columns of `rows`, then the angle that each orientation has turned through."""
    angles = []
    for columns in skill.orientations:
        path = columns.read(rows)
        steps = (path[:-1].inv() * path[1:]).magnitude() if len(rows) > 1 else []
        angles.append(np.cumsum(np.r_[0.0, steps]))
    return np.column_stack([rows[:, skill.plain], *angles])


def _limits(skill: Skill, speed: Any, acceleration: Any, turn_rate: float | None) -> Limits:
    """The limits of the columns of `_limited_values`."""
    if turn_rate is not None and not turn_rate > 0:
        raise SimadaptError(f"max_turn_rate must be positive, not {turn_rate}")
    turns = [f"the orientation of {skill.names[each.indices[0]]}" for each in skill.orientations]

    def bounds(key: str, given: Any, of_turns: float) -> np.ndarray:
        each = dict.fromkeys(skill.plain, given) if isinstance(given, int | float) else given
        values = _per_column(key, each, skill.names, np.full(len(skill.names), np.inf))
        if values.min() <= 0:
            raise SimadaptError(f"{key} must be positive, not {values.min():g}")
        if np.isfinite(np.delete(values, skill.plain)).any():
            raise SimadaptError(
                f"{key} cannot limit a column of the orientation: give inf there, and max_turn_rate"
            )
        return np.r_[values[skill.plain], [of_turns] * len(turns)]

    return Limits(
        [skill.names[k] for k in skill.plain] + turns,
        speed=bounds("max_speed", speed, turn_rate or np.inf),
        acceleration=bounds("max_acceleration", acceleration, np.inf),
        units=["units"] * len(skill.plain) + ["rad"] * len(turns),
    )


def _per_column(key: str, given: Any, names: list[str], default: np.ndarray) -> np.ndarray:
    values = default.astype(float)
    if isinstance(given, Mapping):
        indices = [find_column(key, name, names) for name in given]
        given = list(given.values())
    else:
        indices = [] if given is None else list(range(len(names)))
    try:
        numbers = np.array([] if given is None else given, float, ndmin=1)
    except TypeError, ValueError:
        numbers = np.array([np.nan])
    if np.isnan(numbers).any():
        raise SimadaptError(f"{key} must hold numbers, not {given}")
    if numbers.shape != (len(indices),):
        raise SimadaptError(
            f"{key} needs {len(names)} values ({', '.join(names)}), not {numbers.size}; "
            f'or change some only, as in "{key}={{{names[0]}:0.5}}"'
        )
    values[indices] = numbers
    return values


def _end(key: str, given: Any, skill: Skill, row: int) -> np.ndarray:
    point = _per_column(key, given, skill.names, skill.ends[row])
    if not np.isfinite(point).all():
        raise SimadaptError(f"{key} must be finite, not {given}")
    for columns in skill.orientations:
        if columns.not_unit(point[None]).size:
            names = ", ".join(skill.names[k] for k in columns.indices)
            raise SimadaptError(f"{key}: {names} must make a quaternion of unit length")
    return point
