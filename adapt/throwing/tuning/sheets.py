"""Spreadsheets of landings, and which throws their rows belong to."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from adapt.errors import SimadaptError
from adapt.tables import read_table
from adapt.throwing.policy import Policy, kinematic_landings
from adapt.throwing.tuning.log import Entry, Log
from adapt.throwing.tuning.measurements import Measurement

_UNITS = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}
_COLUMN = re.compile(r"(?:landing[ _]?)?([xyz])[ _(\[/]*([a-z]*)[)\]]?")
_YES, _NO = {"true", "yes", "y", "1", "x", "miss", "missed"}, {"false", "no", "n", "0", ""}


def read_measurements(path: Path) -> list[Measurement]:
    """A spreadsheet with a row for each throw: `x`, `z`, and any of `y`, `missed` and `throw`."""
    table = read_table(path, text=True)
    columns: dict[str, tuple[int, float]] = {}
    for index, name in enumerate(table.names or ()):
        key, unit = name.strip().lower(), ""
        if match := _COLUMN.fullmatch(key):
            key, unit = match.groups()
        if key in ("x", "y", "z", "missed", "throw") and unit in _UNITS:
            if key in columns:
                raise SimadaptError(f"{path} has two columns for {key}")
            columns[key] = (index, _UNITS[unit])
        elif match and unit in ("in", "inch", "ft"):
            raise SimadaptError(f"{path}: the column {name!r} must be in m, cm or mm")
    if "x" not in columns:
        raise SimadaptError(f"{path} needs a header row that names x and z, in metres")

    measurements = []
    for cells, values, line in zip(table.cells, table.values, table.lines, strict=True):
        source, numbers = f"{path}, line {line}", {}
        flag = cells[columns["missed"][0]].lower() if "missed" in columns else ""
        if flag not in _YES | _NO:
            raise SimadaptError(f"{source}: missed must be true or false, not {flag!r}")
        missed = flag in _YES or cells[columns["x"][0]].lower() in ("miss", "missed")
        for key, (index, unit_m) in columns.items():
            if key != "missed" and np.isfinite(values[index]):
                numbers[key] = float(values[index]) * unit_m
            elif key != "missed" and cells[index] and not missed:
                raise SimadaptError(f"{source}: {key}={cells[index]!r} is not a number")
        number = int(numbers["throw"]) if "throw" in numbers else None
        x, y, z = map(numbers.get, "xyz")
        measurements.append(Measurement(x, z, y, missed, number, source))
    return measurements


def untold(log: Log, measurements: Sequence[Measurement]) -> Sequence[Measurement]:
    """Drop the first rows where they repeat the end of the log, as a growing sheet's do."""

    def same(measurement: Measurement, number: int) -> bool:
        landing = log.told[number - 1].landing
        x = landing[0] if landing else None
        # Two misses look alike, so a miss needs its number or its neighbours to be known.
        known = x is not None or measurement.throw or len(measurements) > max(len(log.waiting), 1)
        return bool(known) and measurement.x == x and measurement.throw in (None, number)

    spent = len(log.told)
    for repeated in range(min(spent, len(measurements)), 0, -1):
        if all(map(same, measurements, range(spent - repeated + 1, spent + 1), strict=False)):
            measurements = measurements[repeated:]
            break
    if not measurements:
        raise SimadaptError("the file has no landing that is not in the log already")
    return measurements


def follow_their_throws(start: Policy, entries: list[Entry]) -> bool:
    """Whether longer throws landed farther, as they do unless the rows belong to others."""
    landed = [entry for entry in entries if entry.landing]
    if len(landed) < 2:
        return True
    yaw, latents = np.array([e.yaw for e in landed]), np.array([e.latent for e in landed])
    x, _, z = start.workspace.arm.turned(np.array([e.landing for e in landed]), -yaw).T
    planned = kinematic_landings(start.codec, latents, z)
    return bool(np.std(x - planned) < 0.6 * np.std(planned) + 0.02)
