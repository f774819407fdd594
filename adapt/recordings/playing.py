"""A fitted skill as a new trajectory, in the columns of its recording."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import dmp
from adapt.errors import SimadaptError
from adapt.recordings.columns import find_column
from adapt.recordings.orientation import plain_columns
from adapt.recordings.skill import Skill, reporting_dmp_errors
from adapt.storage import write_csv
from adapt.tables import MAX_BYTES

MAX_VALUES = MAX_BYTES // 8


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Seconds from zero (T,), and a column of `y` (T, D) for each name."""

    names: list[str]
    t: np.ndarray
    y: np.ndarray

    def save(self, path: Path) -> None:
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
    dt: float | None = None,
    t: np.ndarray | None = None,
) -> Trajectory:
    """Roll out at the recording's own times, every `dt` seconds, or at `t`.

    `start`, `goal` and the limits hold a value per column, or map some columns' names to values.
    A limit may also be one number. Limits bind the columns outside the orientation: they choose
    the shortest duration, or check the one that is given.
    """
    first, last = _end("start", start, skill, 0), _end("goal", goal, skill, 1)
    position, turning = skill.parts
    plain = plain_columns(len(skill.names), skill.orientation)
    position = position and position.retarget(start=first[plain], goal=last[plain])
    if max_speed is not None or max_acceleration is not None:
        limits = {"max_speed": max_speed, "max_acceleration": max_acceleration}
        duration = _limited_duration(position, duration, limits, skill.names, plain, dt)
    if dt and (duration or skill.duration) / dt * len(skill.names) > MAX_VALUES:
        raise SimadaptError(f"dt={dt:g} would give more than the limit of {MAX_VALUES:,} values")

    columns: dict[int, np.ndarray] = {}
    if position:
        motion = position.rollout(t, dt=dt, duration=duration)
        times = motion.t
        columns.update(zip(plain, motion.y.T, strict=True))
    if turning and (layout := skill.orientation):
        ends = {"start": layout.read(first), "goal": layout.read(last)}
        turn = turning.rollout(t, dt=dt, duration=duration, **ends)
        times = np.asarray(turn.t)
        values = layout.write(turn.rotation, first[layout.indices])
        columns.update(zip(layout.indices, values.T, strict=True))
    return Trajectory(skill.names, times, np.column_stack([columns[k] for k in sorted(columns)]))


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
    if skill.orientation and skill.orientation.not_unit(point[None]).size:
        names = ", ".join(skill.names[k] for k in skill.orientation.indices)
        raise SimadaptError(f"{key}: {names} must make a quaternion of unit length")
    return point


def _limited_duration(
    position: dmp.Primitive | None,
    duration: float | None,
    limits: dict[str, Any],
    names: list[str],
    plain: list[int],
    dt: float | None,
) -> float:
    bounds = {}
    for key, given in limits.items():
        each = dict.fromkeys(plain, given) if isinstance(given, int | float) else given
        values = _per_column(key, each, names, np.full(len(names), np.inf))
        if np.isfinite(np.delete(values, plain)).any():
            raise SimadaptError(f"{key} cannot limit a column of the orientation: give inf there")
        bounds[key] = values[plain]
    shortest = float(dmp.shortest_duration(position, **bounds)) if position else 0.0
    if duration is None and shortest == 0:
        raise SimadaptError("no column that is limited moves, so the limits choose no duration")
    if duration is not None and duration < shortest:
        raise SimadaptError(f"duration={duration:g} breaks the limits, which need {shortest:.6g} s")
    if duration is not None:
        return duration
    return math.ceil(shortest / dt) * dt if dt else shortest  # The last row is then the goal.
