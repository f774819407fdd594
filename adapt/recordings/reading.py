"""Demonstrations from files: their times, and the columns that make up the motion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from adapt.errors import SimadaptError, check_choice
from adapt.recordings import clock
from adapt.recordings.columns import Columns, find_column, read_columns

MAX_COLUMNS = 100


@dataclass
class ReadOptions:
    """What a file may not say for itself. A column is a name, or an index from 0.

    Attributes:
        columns: The columns to fit. By default, all that hold numbers, except time.
        dt: Seconds between rows. It replaces any time column.
        time: The time column.
        time_unit: s, ms, us, ns or min.
        orientation: The 4 columns of a quaternion, or the 3 of a rotation vector. By default they
            are recognised from their values; an empty list fits every column as a plain number.
        scalar_first: Whether the quaternion is w, x, y, z. By default the names say, or it is not.
    """

    columns: list[Any] | None = None
    dt: float | None = None
    time: Any = None
    time_unit: str | None = None
    orientation: list[Any] | None = None
    scalar_first: bool | None = None

    def __post_init__(self) -> None:
        if self.dt is not None and not 0 < self.dt < math.inf:
            raise SimadaptError(f"dt must be a positive number of seconds, not {self.dt}")
        if self.time_unit is not None:
            check_choice("time_unit", self.time_unit, clock.UNITS)
        if self.orientation and len(self.orientation) not in (3, 4):
            raise SimadaptError("orientation needs 4 columns, or 3 for a rotation vector")


@dataclass(frozen=True, eq=False)
class Recording:
    """One demonstration: seconds from zero (T,), and positions (T, D) in the file's order."""

    t: np.ndarray
    y: np.ndarray
    file: Columns
    indices: list[int]
    notes: list[str] = field(default_factory=list)
    """What was assumed or left out, for the user to check."""

    @property
    def names(self) -> list[str]:
        return [self.file.names[k] for k in self.indices]


def read_recordings(
    paths: str | Path | Sequence[str | Path], options: ReadOptions | None = None
) -> list[Recording]:
    """Read the demonstrations of one motion, which must all have the same columns."""
    paths = [paths] if isinstance(paths, str | Path) else paths
    files = [columns for path in paths for columns in read_columns(Path(path))]
    recordings = [_recording(columns, options or ReadOptions()) for columns in files]
    if not recordings:
        raise SimadaptError("input lists no files")
    first, *others = recordings
    for other in others:
        if list(map(str.casefold, other.names)) != list(map(str.casefold, first.names)):
            raise SimadaptError(
                f"{other.file.source} has the columns {', '.join(other.names)}, but "
                f"{first.file.source} has {', '.join(first.names)}"
            )
    return recordings


def _recording(file: Columns, options: ReadOptions) -> Recording:
    names, notes = file.names, []
    if len(file.values) < 2:
        raise SimadaptError(f"{file.source} has one row of data, and a motion needs at least two")
    times = [] if options.time is None else [find_column("time", options.time, names)]
    if options.dt is not None:
        t = np.arange(len(file.values)) * options.dt
    else:
        times = times or [clock.find_time(file)]
        t = clock.seconds(file, times[0], options.time_unit)
        if not file.header and options.time is None:
            notes.append("There is no header, so column 0 was taken for time; dt= overrides that.")

    if options.columns is not None:
        indices = sorted({find_column("columns", each, names) for each in options.columns})
    else:
        rest = [k for k in range(len(names)) if k not in times + clock.named_times(file)]
        indices = [k for k in rest if _is_motion(file, k)]
        if skipped := [names[k] for k in rest if k not in indices]:
            notes.append(
                f"Left out, for holding text, nothing or row numbers: {', '.join(skipped)}."
            )
    if not 1 <= len(indices) <= MAX_COLUMNS:
        raise SimadaptError(
            f"{file.source} has {len(indices)} columns to fit, and 1 to {MAX_COLUMNS} are allowed: "
            "choose with columns=, and keep one sample per row"
        )
    return Recording(t, file.numbers(indices), file, indices, notes)


def _is_motion(file: Columns, index: int) -> bool:
    """One bad cell is an error to report later. A column of text is only a label."""
    values = file.values[:, index]
    row_numbers = file.header and not file.header[index] and np.all(np.diff(values) == 1)
    return bool(np.isfinite(values).any() and not row_numbers)
