"""Spreadsheets of landings: what each of their columns means."""

import re
from pathlib import Path

import numpy as np

from adapt.errors import SimadaptError
from adapt.tables import Table, read_table
from adapt.throwing.tuning.measurements import Measurement

_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "inch": 0.0254, "ft": 0.3048}
_UNITS |= {
    prefix + word: _UNITS[unit]
    for prefix, unit in (("", "m"), ("centi", "cm"), ("milli", "mm"))
    for word in ("metre", "metres", "meter", "meters")
} | {"inches": 0.0254, "feet": 0.3048}
_LANDING = r"(?:(?:landing|landed|land|measured|actual|ball|impact) ?)?"
_COORDINATE = re.compile(rf"{_LANDING}([xyz]) ?{_LANDING}(?:in )?({'|'.join(_UNITS)})?")
_COUNTER = r"(?:#|no|nr|num|number|id|n)"
_MEANINGS = {
    "throw": re.compile(rf"(?:{_COUNTER} )?(?:throw|trial|attempt|shot|toss|try) ?{_COUNTER}?"),
    "missed": re.compile(r"(?:is )?(?:miss|missed|dropped|drop|lost|failed|fail|invalid)"),
    "landed": re.compile(r"(?:is )?(?:landed|valid|ok|seen)"),
    "unit": re.compile(r"units?"),
}
_YES, _NO = {"true", "yes", "y", "1", "1.0", "x", "✓"}, {"false", "no", "n", "0", "0.0", "-"}
_MISS = {"miss", "missed", "dropped", "drop", "lost", "failed", "fail"}


def read_measurements(path: Path) -> list[Measurement]:
    """A sheet with a row for each throw: `x`, `z`, and any of `y`, `missed` and `throw`.

    Other columns are listed in each measurement's `unused`, or refused if they could change
    which throw a row belongs to.
    """
    table = read_table(path, text=True)
    columns, units = _columns(table, path)
    unused = tuple(n for index, n in enumerate(table.names or ()) if index not in columns.values())
    measurements = []
    for row, line in enumerate(table.lines):
        source = f"{path}, line {line}"
        cells = {key: table.cells[row][index].strip().lower() for key, index in columns.items()}
        numbers = {key: float(table.values[row, index]) for key, index in columns.items()}
        missed = _is_miss(cells, source)
        if not cells["x"] and not missed:  # a note may say why the cell is empty
            missed = bool(_MISS & set(re.findall(r"\w+", " ".join(table.cells[row]).lower())))
            if not missed and cells.get("throw"):
                continue  # a numbered row that is still to be filled in
        if cells.get("unit", "") not in ("", *_UNITS):
            raise SimadaptError(f"{source}: the unit must be m, cm or mm, not {cells['unit']!r}")
        point = dict.fromkeys("xyz", None) | {
            axis: numbers[axis] * (units[axis] or _UNITS[cells.get("unit") or "m"])
            for axis in units
            if np.isfinite(numbers[axis])
        }
        for axis in units:
            if cells[axis] and point[axis] is None and not missed:
                raise SimadaptError(f"{source}: {axis}={cells[axis]!r} is not a number")
        number = _number(cells.get("throw", ""), numbers.get("throw", np.nan), source)
        blank = line - 1 in table.blank_lines
        measurements.append(
            Measurement(point["x"], point["z"], point["y"], missed, number, source, blank, unused)
        )
    return measurements


def _columns(table: Table, path: Path) -> tuple[dict[str, int], dict[str, float | None]]:
    """By meaning, the index of each column; and by axis, the metres in its unit if it has one."""
    columns: dict[str, int] = {}
    units: dict[str, float | None] = {}
    others = {}
    for index, name in enumerate(table.names or ()):
        words = " ".join(re.findall(r"[^\W_]+|#", name.lower()))
        key = next((key for key, form in _MEANINGS.items() if form.fullmatch(words)), None)
        if match := _COORDINATE.fullmatch(words):
            key, units[match[1]] = match[1], _UNITS.get(match[2] or "")
        # Under `miss` people also write by how much.
        is_distance = words == "miss" and np.nan_to_num(table.values[:, index] % 1).any()
        if key is None or is_distance:
            others[index] = name or f"number {index + 1}"
        elif key in columns:
            raise SimadaptError(f"{path} has two columns for {key}; one is {name!r}")
        else:
            columns[key] = index
    if "x" not in columns:
        raise SimadaptError(f"{path} needs a header row that names x and z, in metres")

    for index, name in others.items() if "throw" not in columns else ():
        values = table.values[:, index]
        counts = len(values) > 1 and (values % 1 == 0).all() and len(set(values)) == len(values)
        is_counter = re.fullmatch(rf"{_COUNTER}\.?|index|idx|run|test", name.strip().lower())
        if is_counter and (values % 1 == 0).all() and (values >= 1).all():
            columns["throw"] = index
            break
        if (
            counts
            and values.min() >= 0
            and values.max() <= 2 * len(values)
            and (np.diff(values) != 1).any()
        ):
            raise SimadaptError(
                f"{path}: the column {name!r} may number the throws. Name it `throw` if it does, "
                "and otherwise add such a column"
            )
    return columns, units


def _is_miss(cells: dict[str, str], source: str) -> bool:
    for key in ("missed", "landed"):
        if cells.get(key, "") not in _YES | _NO | _MISS | {"", "hit", "ok"}:
            raise SimadaptError(f"{source}: {key} must be true or false, not {cells[key]!r}")
    return (
        cells.get("missed") in _YES | _MISS
        or cells.get("landed") in _NO | _MISS
        or cells["x"] in _MISS
    )


def _number(cell: str, value: float, source: str) -> int | None:
    """From `3`, `3.0`, `#3` or `throw_3`."""
    if not cell:
        return None
    if value % 1 == 0:
        return int(value)
    if match := re.fullmatch(r"[a-z#_ ]*(\d{1,9})(?:\.csv)?", cell):
        return int(match[1])
    raise SimadaptError(f"{source}: {cell!r} is not the number of a throw")
