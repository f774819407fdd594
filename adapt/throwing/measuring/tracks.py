"""A landing from a tracker, which gives the ball's centre in three dimensions."""

import re
from pathlib import Path

import numpy as np

from adapt.errors import SimadaptError
from adapt.tables import TIME_NAME, Table, read_table
from adapt.throwing.measuring.arcs import first_flight
from adapt.throwing.measuring.landing import Landing, NoFlightError, PlannedRelease, land
from adapt.throwing.measuring.sightings import Sightings

_AXIS = re.compile(r"(?:.*[ _.:/])?([xyz])(?:[ _/]*[(\[]? *(m|cm|mm) *[)\]]?)?", re.IGNORECASE)
_UNITS = {"cm": 1e-2, "mm": 1e-3, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9, "min": 60.0}
_LOST = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_FARTHEST = 1e6
_DOUBTFUL_S = 0.2


def measure_track(
    times: np.ndarray, points: np.ndarray, z: float, plan: PlannedRelease | None = None
) -> Landing:
    """Where the first flight in a track comes down through the height `z`.

    Args:
        times: (N,) seconds, in any order. Several markers may share a time.
        points: (N, 3) metres, with z up. A row of NaN or of zeros is a lost marker.
        z: The height of the ball's centre.
        plan: With it, flights the other way are passed over.

    Raises:
        NoFlightError: Nothing flies, or not through that height.
    """
    times, points = np.asarray(times, float), np.asarray(points, float).reshape(-1, 3)
    rows = np.flatnonzero(np.isfinite(times) & (np.abs(points) < _FARTHEST).all(1) & points.any(1))
    rows = rows[times[rows].argsort(kind="stable")]
    # A tracker that has lost the marker may repeat its last place.
    rows = rows[np.diff(points[rows], axis=0, prepend=np.nan).any(1)]
    seen = Sightings(times[rows], points[rows])
    arc = first_flight(seen, plan.suits if plan else lambda arc: True)
    # In a track that is turned or in other units, a moment of a swing may pass for a flight.
    lasted = np.ptp(arc.seen.times) if arc else 0.0
    if plan and not arc and first_flight(seen):
        raise NoFlightError(
            "no flight in the track heads the way of the planned throw; is it in the arm's frame?"
        )
    if lasted < _DOUBTFUL_S and not (arc and arc.bounce_s) and (slip := _slip(seen, 2 * lasted)):
        raise NoFlightError(f"the track holds no free flight: {slip}")
    if arc:
        return land([arc], [arc.seen], z)
    if len(seen) < 5:
        cause = f"it has {len(seen)} different points, and a flight needs five"
    else:
        cause = "nothing in it falls as a ball does; it must be in seconds and metres, with z up"
    raise NoFlightError(f"the track holds no free flight: {cause}")


def read_track(path: str | Path) -> tuple[np.ndarray, np.ndarray]:
    """The times (N,) in seconds and points (N, 3) in metres of a table with `t`, `x`, `y` and `z`.

    A name may give its unit, as `x [mm]` does. With no header, those are the four columns.
    """
    table = read_table(path, text=True)
    if table.names is None and table.values.shape[1] != 4:
        raise SimadaptError(
            f"{path} has {table.values.shape[1]} columns and no header: name t, x, y and z"
        )
    found = [_column(table, axis) for axis in "txyz"]
    columns, units = [column for column, _ in found], [unit for _, unit in found]
    values = table.values[:, columns] * units
    for row, k in np.argwhere(np.isnan(values)):
        if (cell := table.cells[row][columns[k]]).casefold() not in _LOST:
            raise SimadaptError(
                f"{path} line {table.lines[row]}: {'txyz'[k]} is {cell[:40]!r}, which is no number"
            )
    return values[:, 0], values[:, 1:]


def _column(table: Table, axis: str) -> tuple[int, float]:
    """Its index, and the metres or seconds of its unit."""
    names, found = table.names or "txyz", {}
    for index, name in enumerate(names):
        if axis == "t" and (match := TIME_NAME.fullmatch(name.lstrip("%"))):
            found[index] = match["unit"]
        elif (match := _AXIS.fullmatch(name)) and match[1].lower() == axis:
            found[index] = match[2]
    # A pose has an orientation too, and an exact name settles any doubt.
    for meant in (rf"{axis}\b.*", r".*(pos(ition)?[ _.]|point|translation).*"):
        found = {k: u for k, u in found.items() if re.fullmatch(meant, names[k].lower())} or found
    if len(found) != 1:
        listed = ", ".join(names[index] for index in found or range(min(len(names), 12)))
        fault = f"several columns that could be {axis}" if found else f"no column {axis}, only"
        raise SimadaptError(f"{table.path} has {fault}: {listed}")
    index, unit = found.popitem()
    return index, _UNITS.get((unit or "").casefold(), 1.0)


def _slip(seen: Sightings, longer_s: float) -> str | None:
    """The usual slip, if any, without which there would be a flight of more than `longer_s`."""
    slips = {
        "its lengths seem to be millimetres; name the columns as in x [mm]": (1, 1e-3, [0, 1, 2]),
        "its lengths seem to be centimetres; name the columns as in x [cm]": (1, 1e-2, [0, 1, 2]),
        "its times seem to be milliseconds; name the column t [ms]": (1e-3, 1, [0, 1, 2]),
        "its times seem to be nanoseconds; name the column t [ns]": (1e-9, 1, [0, 1, 2]),
        "its y seems to point up, and z must; pose= turns a tracker's frame": (1, 1, [2, 0, 1]),
        "its z seems to point down; pose= turns a tracker's frame": (1, -1, [0, 1, 2]),
    }
    lasts = {}
    for slip, (second, metre, axes) in slips.items():
        if arc := first_flight(Sightings(second * seen.times, metre * seen.values[:, axes])):
            lasts[slip] = np.ptp(arc.seen.times)
    return max(lasts, key=lasts.__getitem__) if max(lasts.values(), default=0) > longer_s else None
