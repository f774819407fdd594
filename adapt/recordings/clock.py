"""Which column of a recording is time, and its stamps in seconds."""

from datetime import datetime

import numpy as np

from adapt.errors import SimadaptError
from adapt.recordings.columns import Columns
from adapt.tables import TIME_NAME

UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
LATEST_S = 1e11  # Unix time is near 2e9 in seconds, and passed this in milliseconds in 1973.


def named_times(columns: Columns) -> list[int]:
    """The columns whose names say that they hold times."""
    return [k for k, name in enumerate(columns.header or ()) if TIME_NAME.fullmatch(name)]


def find_time(columns: Columns) -> int:
    """The column named like time; with no header, the first, if it rises as time would."""
    if columns.logger.time is not None:
        return columns.logger.time
    named = named_times(columns)
    if len(named) > 1:
        names = " and ".join(columns.names[k] for k in named)
        raise SimadaptError(f"{columns.source}: {names} could each be time; choose with time=")
    if named:
        return named[0]
    advice = "give the seconds between rows with dt=, or the time column with time="
    if columns.header:
        raise SimadaptError(f"{columns.source} has no column named time or t: {advice}")
    first = columns.numbers([0])[:, 0]
    if columns.values.shape[1] == 1 or first[-1] <= first[0] or np.diff(first).min() < 0:
        raise SimadaptError(f"{columns.source} has no header, nor time in column 0: {advice}")
    return 0


def seconds(columns: Columns, index: int, unit: str | None) -> np.ndarray:
    """Column `index` as seconds from zero. Without `unit`, its name may give one: `t [ms]`."""
    if (stamps := _dates(columns, index)) is not None:
        unit = "s"
    else:
        stamps = columns.numbers([index])[:, 0]
        match = TIME_NAME.fullmatch(columns.names[index])
        spelled = (match["unit"] or "s").casefold().replace("μ", "u") if match else "s"
        unit = unit or columns.logger.time_unit or (spelled if spelled in UNITS else "s")
    if abs(stamps[0]) * UNITS[unit] > LATEST_S:
        raise SimadaptError(
            f"{columns.place(0)}: time {stamps[0]:.6g} is too large to be in {unit}; "
            "give time_unit=ms, us or ns"
        )
    for row in np.flatnonzero(np.diff(stamps) < 0)[:1] + 1:
        raise SimadaptError(
            f"{columns.place(row)}: time runs backwards, from {stamps[row - 1]} to {stamps[row]}"
        )
    if stamps[-1] == stamps[0]:
        raise SimadaptError(f"{columns.source}: time never advances; give dt= instead")
    return (stamps - stamps[0]) * UNITS[unit]


def _dates(columns: Columns, index: int) -> np.ndarray | None:
    """Seconds since the first stamp, if the column holds text such as 2024-05-01T12:00:00.25."""
    if not columns.table or not np.isnan(columns.values[:, index]).all():
        return None
    elapsed = []
    for row, cells in enumerate(columns.table.cells):
        try:
            first = _moment(columns.table.cells[0][index])
            elapsed.append((_moment(cells[index]) - first).total_seconds())
        except ValueError, TypeError:
            raise SimadaptError(
                f"{columns.place(row)}: time {cells[index][:40]!r} is not a number, nor an "
                "ISO 8601 date and time"
            ) from None
    return np.array(elapsed)


def _moment(text: str) -> datetime:
    """A time of day alone, as a spreadsheet keeps one, counts on any one date."""
    return datetime.fromisoformat(f"2000-01-01T{text}" if text[2:3] == ":" else text)
