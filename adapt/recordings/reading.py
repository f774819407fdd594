"""Demonstrations from files: their times, and the columns that make up the motion."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from adapt.errors import SimadaptError, check_choice
from adapt.recordings import clock
from adapt.recordings.columns import Columns, find_column, read_columns

MAX_COLUMNS = 100
_COUNTER = re.compile(r"|#|(frame|seq|sample|row|index)([ _]?(id|no|number|index|#))?", re.I)
# A cell that opens as a number does, but not as a date or a time of day; or a formula's error.
_NUMBER_LIKE = re.compile(r"(?!\d+[-:/]\d|\d+\.\d+\.\d{2,4}\b)\W{0,3}\d|#[A-Z]")
_SWITCH = {"true", "false", "open", "close", "closed", "on", "off"}


@dataclass
class ReadOptions:
    """What a file may not say for itself. A column is a name, or an index from 0.

    Attributes:
        columns: The columns to fit. By default, all that hold numbers, except time.
        dt: Seconds between rows. It replaces any time column.
        time: The time column.
        time_unit: s, ms, us, ns or min.
        orientation: The 4 columns of a quaternion, or the 3 of a rotation vector, or a list of
            such lists. By default they are recognised; an empty list fits plain numbers only.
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
        if any(len(group) not in (3, 4) for group in self.orientations):
            raise SimadaptError("orientation needs 4 columns, or 3 for a rotation vector")

    @property
    def orientations(self) -> list[list[Any]]:
        """`orientation` as a list with the columns of each."""
        given = self.orientation or []
        return given if all(isinstance(each, list) for each in given) else [given]


@dataclass(frozen=True, eq=False)
class Recording:
    """One demonstration.

    Attributes:
        t: Seconds from zero, (T,).
        y: Positions in the file's order and units, (T, D).
        seen: Which of them were sampled, (T, D). The others repeat the last that was.
        file: All the columns of its file.
        indices: Which of those `y` holds.
        notes: What was assumed or left out, for the user to check.
    """

    t: np.ndarray
    y: np.ndarray
    seen: np.ndarray
    file: Columns
    indices: list[int]
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """The name of each column of `y`."""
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
            listed = ", ".join(skipped[:20]) + f" and {len(skipped) - 20} more" * (
                len(skipped) > 20
            )
            notes.append(f"Left out, as no part of the motion: {listed}; columns= overrides that.")
    if not 1 <= len(indices) <= MAX_COLUMNS:
        raise SimadaptError(
            f"{file.source} has {len(indices)} columns to fit, and 1 to {MAX_COLUMNS} are allowed: "
            "choose with columns=, and keep one sample per row"
        )
    return Recording(t, *file.samples(indices), file, indices, notes)


def _is_motion(file: Columns, index: int) -> bool:
    """Labels, counters and empty columns are not. A column of unreadable values is refused."""
    values = file.values[:, index]
    if index in file.logger.left_out:
        return False
    if not file.table:
        return bool(np.isfinite(values).any())
    if np.isfinite(values).any():  # One bad cell is an error to report later.
        steps = np.diff(values)
        counts = (steps == 1).mean() > 0.5 and (steps >= 1).all()
        return not (file.header and counts and _COUNTER.fullmatch(file.header[index]))
    cells = [row[index] for row in file.table.cells]
    words = {cell.lower() for cell in cells} - {""}
    if (len(words) > 1 and words <= _SWITCH) or (words and all(map(_is_value, cells))):
        row = next(k for k, cell in enumerate(cells) if cell)
        raise SimadaptError(
            f"{file.place(row)}: column {file.names[index]!r} holds values such as "
            f"{cells[row][:40]!r}; write them as plain numbers, or leave it out with columns="
        )
    return False


def _is_value(cell: str) -> bool:
    return not cell or bool(_NUMBER_LIKE.match(cell))
